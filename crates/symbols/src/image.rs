//! A program or library as a sampler needs it: its functions, their lines, and the tables that unwind its stack frames.

use super::table::{Entry, SymbolTable};
use super::{DebugSections, map, separate_file};
use memmap2::Mmap;
use object::{Architecture, Object, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable};
use object::{RelocationTarget, SymbolKind};
use proftune_base::memory;
use std::ops::Range;
use std::path::Path;

/// An ELF file. Addresses are those that it was linked for.
pub struct Image {
    contents: Mmap,
    /// Each segment's bytes in the file, and its address.
    segments: Vec<(Range<u64>, u64)>,
    /// Its functions, also from a separate file of debug information.
    pub functions: SymbolTable,
}

/// The stubs that lead to other libraries have no symbols, but lie in the order of their relocations.
fn stubs(file: &object::File) -> Option<Vec<(u64, String)>> {
    const SIZE: u64 = 16;
    let header = if file.architecture() == Architecture::Aarch64 { 2 * SIZE } else { SIZE };
    let start = |name| file.section_by_name(name).map(|section| section.address());
    let (first, symbols) = (start(".plt.sec").or(start(".plt")?.checked_add(header))?, file.dynamic_symbol_table()?);
    let slots = file.section_by_name(".got.plt").or_else(|| file.section_by_name(".got"))?;
    // The loader keeps the first three slots for itself.
    let first_slot = slots.address().checked_add(3 * 8)?;
    let count = file.section_by_name(".rela.plt")?.size() / 24;
    let stub = |(slot, relocation): (u64, object::Relocation)| {
        let place = Some(slot.checked_sub(first_slot)? / 8).filter(|&place| place < count)?;
        let RelocationTarget::Symbol(index) = relocation.target() else { return None };
        let name = symbols.symbol_by_index(index).ok()?.name().ok()?;
        Some((first.checked_add(place.checked_mul(SIZE)?)?, format!("{name}@plt")))
    };
    Some(memory::collect(file.dynamic_relocations()?.filter_map(stub)))
}

/// Code in assembler has labels of no kind, which perf takes too. On Arm, those with a `$` only mark code and data.
fn entries<'a>(file: &object::File<'a>) -> impl Iterator<Item = Entry<'a>> {
    let text = file.section_by_name(".text").map(|section| section.index());
    let is_code = move |symbol: &object::Symbol| match symbol.kind() {
        SymbolKind::Text => !symbol.is_undefined(),
        SymbolKind::Unknown => {
            text.is_some() && symbol.section_index() == text && symbol.name().is_ok_and(|name| !name.starts_with('$'))
        }
        _ => false,
    };
    file.symbols().chain(file.dynamic_symbols()).filter(is_code).filter_map(|symbol| {
        let (start, size, name) = (symbol.address(), symbol.size(), symbol.name().ok()?);
        Some(Entry { start, size, name, is_weak: symbol.is_weak(), is_global: symbol.is_global() })
    })
}

impl Image {
    /// Gives nothing if the file is no program or library, or is of another build than the one wanted.
    pub fn open(path: &Path, build_id: Option<&[u8]>) -> Option<Self> {
        let contents = map(path)?;
        let file = object::File::parse(&contents[..]).ok()?;
        // perf pads a short id with zeros.
        let own_id = file.build_id().ok()?.unwrap_or_default();
        if build_id.is_some_and(|wanted| own_id.is_empty() || !wanted.starts_with(&own_id[..own_id.len().min(20)])) {
            return None;
        }
        let separate = separate_file(path, &file);
        let separate = separate.as_ref().and_then(|bytes| object::File::parse(&bytes[..]).ok());
        let stubs = stubs(&file).unwrap_or_default();
        let stubs =
            stubs.iter().map(|(start, name)| Entry { start: *start, size: 16, name, is_weak: true, is_global: false });
        let all = separate.iter().flat_map(entries).chain(entries(&file)).chain(stubs);
        let functions = SymbolTable::new(memory::collect(all));
        let segments = Vec::from_iter(file.segments().map(|segment| {
            let (offset, size) = segment.file_range();
            (offset..offset.saturating_add(size), segment.address())
        }));
        drop(file);
        Some(Image { contents, segments, functions })
    }

    /// The address of the code at this offset in the file.
    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let (range, address) = self.segments.iter().find(|(range, _)| range.contains(&offset))?;
        address.checked_add(offset - range.start)
    }

    /// A section's addresses and bytes.
    pub fn section(&self, name: &str) -> Option<(Range<u64>, &[u8])> {
        let file = object::File::parse(&self.contents[..]).ok()?;
        let section = file.section_by_name(name)?;
        Some((section.address()..section.address().checked_add(section.size())?, section.data().ok()?))
    }

    /// The file and line at which each of these functions starts. The system's separate files are slow to unpack and
    /// hold none of the user's code, so only the file's own debug information is read.
    pub fn definitions(&self, starts: &[u64]) -> Vec<Option<(String, u32)>> {
        let file = object::File::parse(&self.contents[..]).ok().filter(Object::has_debug_symbols);
        let sections = file.as_ref().and_then(|file| DebugSections::load(file).ok());
        let debug = sections.as_ref().and_then(|sections| sections.index().ok());
        let definition = |&start: &u64| {
            memory::claim(1 << 16);
            let mut frames = debug.as_ref()?.find_frames(start).skip_all_loads().ok()?;
            let outermost = std::iter::from_fn(|| frames.next().ok()?).last()?.location?;
            Some((outermost.file?.into(), outermost.line?))
        };
        starts.iter().map(definition).collect()
    }
}
