//! The traced functions of a program or library, from its symbols and debug information.

use super::disassembly::{Callee, Disassembly, disassemble};
use super::flags::how_to_build;
use super::landing_pads::LandingPads;
use crate::{Block, Compiler, FunctionProfile, Graph};
use addr2line::gimli;
use iced_x86::{Decoder, DecoderOptions, Instruction, Mnemonic};
use object::{
    Object, ObjectKind, ObjectSection, ObjectSegment, ObjectSymbol, ObjectSymbolTable, SectionKind, SymbolKind,
};
use proftune_base::memory;
use proftune_base::mention;
use proftune_base::units::counted;
use proftune_symbols::{Debug, DebugSections};
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Set to 1, it has the standard library's small functions traced too.
const ALL_VARIABLE: &str = "PROFTUNE_FLOW_ALL";
const SMALL_INSTRUCTIONS: u32 = 100;

fn no_debug_information() -> String {
    format!(
        "it has no debug information; compile it with the output of {}, and do not strip it",
        mention::call("flow_cflags")
    )
}

pub struct Function {
    pub profile: FunctionProfile,
    /// For each block.
    pub hooks: Vec<u64>,
}

#[derive(Default)]
pub struct Binary {
    pub functions: Vec<Function>,
    /// The offset in the file, size there and address of each segment.
    pub segments: Vec<[u64; 3]>,
    pub warnings: Vec<String>,
}

pub fn parse(bytes: &[u8]) -> Result<Binary, String> {
    let file = object::File::parse(bytes).map_err(|error| format!("the file is damaged ({error}); link it again"))?;
    if file.architecture() != object::Architecture::X86_64 || file.kind() == ObjectKind::Relocatable {
        return Err("this is not a linked x86-64 program or library".into());
    }
    let damaged = |error: &dyn ToString| format!("its debug information is damaged ({})", error.to_string());
    // For the symbols, and the tables of lines and functions that are built from these sections.
    let unpacked = |name| file.section_by_name(name)?.compressed_file_range().ok().map(|range| range.uncompressed_size);
    let debug_bytes =
        [".debug_line", ".debug_info", ".symtab"].into_iter().filter_map(unpacked).fold(0, u64::saturating_add);
    memory::claim(debug_bytes.saturating_mul(4) as usize);
    let sections = DebugSections::load(&file).map_err(|error| damaged(&error))?;
    let debug = sections.index().map_err(|error| damaged(&error))?;
    // Of several names for one function, the first in the alphabet stands for it in every build.
    let mut symbols = BTreeMap::new();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text && symbol.size() > 0) {
        let named = (symbol.name().unwrap_or_default(), symbol.size());
        symbols.entry(symbol.address()).and_modify(|known| *known = named.min(*known)).or_insert(named);
    }
    let (mut callees, pads) = (Callees::new(&file, &symbols), LandingPads::read(&file).unwrap_or_default());
    let (mut binary, mut remarks, mut covered) = (Binary::default(), BTreeMap::<String, Vec<&str>>::new(), 0);
    let traces_all = std::env::var_os(ALL_VARIABLE).is_some_and(|value| value == "1");
    let pointers = LazyCell::new(|| pointers_into_code(&file));
    for (&address, &(symbol, size)) in &symbols {
        let Some(code) = code_at(&file, address, size).filter(|_| address >= covered) else { continue };
        covered = address.saturating_add(size);
        memory::claim(48 * code.len());
        let pointed_to = || pointers.range(address..covered).copied().collect();
        let Some(disassembly) = disassemble(code, address, |call| callees.of(call), &pads, pointed_to) else {
            continue;
        };
        if !traces_all && is_small_and_standard(symbol, &disassembly) {
            continue;
        }
        let mut remark = |text: String| remarks.entry(text).or_default().push(symbol);
        match describe(symbol, address..covered, disassembly, &debug) {
            Ok((function, is_plain)) => {
                memory::push(&mut binary.functions, function);
                if !is_plain {
                    remark("built with optimisation, so the loops are not the source's; put -O0 last".into());
                }
            }
            Err(reason) => remark(format!("left out, because {reason}")),
        }
    }
    binary.warnings = Vec::from_iter(remarks.iter().map(|(text, symbols)| {
        format!("{}, such as {}: {text}", counted(symbols.len() as u64, "function"), symbols[0])
    }));
    if binary.functions.is_empty() {
        let untraced = format!("it has no traced code; {}", how_to_build());
        let lacks_lines = remarks.keys().any(|text| text.ends_with(&no_debug_information()));
        let lacks_debug = lacks_lines || symbols.is_empty();
        return Err(if lacks_debug { no_debug_information() } else { binary.warnings.pop().unwrap_or(untraced) });
    }
    let place = |segment: object::Segment| [segment.file_range().0, segment.file_range().1, segment.address()];
    binary.segments = file.segments().map(place).collect();
    Ok(binary)
}

/// Such as `vector::operator[]`. An optimised build inlines it, so its calls would be the hottest thing that is not there.
fn is_small_and_standard(symbol: &str, disassembly: &Disassembly) -> bool {
    let scope = ["_ZNK", "_ZN", "_Z"].iter().find_map(|start| symbol.strip_prefix(start)).unwrap_or_default();
    let regions = &disassembly.regions;
    ["St", "Sa", "Ss", "9__gnu_cxx", "nwmPv"].iter().any(|start| scope.starts_with(start))
        && regions.iter().map(|region| region.instructions).sum::<u32>() <= SMALL_INSTRUCTIONS
        && regions.iter().enumerate().all(|(block, region)| region.successors.iter().all(|&next| next > block))
}

fn code_at<'a>(file: &object::File<'a>, address: u64, size: u64) -> Option<&'a [u8]> {
    file.segments().find_map(|segment| segment.data_range(address, size).ok()?)
}

/// Those that the loader fills in, and those that a program at a fixed address holds as they are.
fn pointers_into_code(file: &object::File) -> BTreeSet<u64> {
    let relocated = file.dynamic_relocations().into_iter().flatten().map(|(_, relocation)| relocation.addend() as u64);
    let is_data = |section: &object::Section| matches!(section.kind(), SectionKind::Data | SectionKind::ReadOnlyData);
    let data = file.sections().filter(is_data).filter(|section| section.name().is_ok_and(|name| name.contains("data")));
    let words =
        data.flat_map(|section| section.data().unwrap_or_default().as_chunks().0).map(|&word| u64::from_le_bytes(word));
    let code =
        file.section_by_name(".text").map_or(0..0, |text| text.address()..text.address().saturating_add(text.size()));
    let held = words.filter(|_| file.kind() == ObjectKind::Executable);
    relocated.chain(held).filter(|pointer| code.contains(pointer)).collect()
}

/// By the address of a function, of its stub, or of its slot in the table of imports.
struct Callees<'a> {
    file: &'a object::File<'a>,
    known: FxHashMap<u64, Callee>,
}

impl<'a> Callees<'a> {
    fn new(file: &'a object::File<'a>, symbols: &BTreeMap<u64, (&str, u64)>) -> Self {
        let imports = file.dynamic_relocations().into_iter().flatten().filter_map(|(slot, relocation)| {
            let object::RelocationTarget::Symbol(index) = relocation.target() else { return None };
            Some((slot, file.dynamic_symbol_table()?.symbol_by_index(index).ok()?.name().ok()?))
        });
        let names = symbols.iter().map(|(&address, &(name, _))| (address, name)).chain(imports);
        Callees { file, known: names.map(|(address, name)| (address, Callee::named(name))).collect() }
    }

    fn of(&mut self, call: &Instruction) -> Callee {
        let through_slot = |known: &FxHashMap<u64, Callee>, jump: &Instruction| {
            known.get(&jump.ip_rel_memory_address()).copied().filter(|_| jump.is_ip_rel_memory_operand())
        };
        if !call.is_call_near() {
            return through_slot(&self.known, call).unwrap_or(Callee::Other);
        }
        let target = call.near_branch_target();
        let through_stub = || {
            let stub = code_at(self.file, target, 16).or_else(|| code_at(self.file, target, 8))?;
            let mut code = Decoder::with_ip(64, stub, target, DecoderOptions::NONE).into_iter();
            let jump =
                code.find(|one| one.mnemonic() != Mnemonic::Endbr64).filter(Instruction::is_jmp_near_indirect)?;
            through_slot(&self.known, &jump)
        };
        let callee = self.known.get(&target).copied().or_else(through_stub).unwrap_or(Callee::Other);
        self.known.insert(target, callee);
        callee
    }
}

/// The compiler's name and flags, as it recorded them.
fn producer(debug: &Debug, address: u64) -> Option<String> {
    let unit = debug.find_dwarf_and_unit(address).skip_all_loads()?;
    let value = unit.entries().next_dfs().ok()??.attr_value(gimli::DW_AT_producer)?;
    Some(unit.attr_string(value).ok()?.to_string_lossy().into())
}

/// Also says whether the function was built without optimisation.
fn describe(
    symbol: &str,
    code: std::ops::Range<u64>,
    disassembly: Disassembly,
    debug: &Debug,
) -> Result<(Function, bool), String> {
    let rows = Vec::from_iter(debug.find_location_range(code.start, code.end).into_iter().flatten());
    let (_, _, first) = rows.first().ok_or_else(no_debug_information)?;
    if !disassembly.has_frame_pointer {
        return Err(format!(
            "it has no frame pointer; put the output of {} after the other flags",
            mention::call("flow_cflags")
        ));
    }
    let line_at = |&address: &u64| {
        let (_, _, location) = rows[..rows.partition_point(|row| row.0 <= address)].last()?;
        location.line.filter(|&line| line > 0 && location.file == first.file)
    };
    let regions = disassembly.regions;
    let edges =
        regions.iter().enumerate().flat_map(|(from, region)| region.successors.iter().map(move |&to| (from, to)));
    let mut profile =
        FunctionProfile::new(symbol, Graph::new(regions.len(), edges).map_err(|error| error.to_string())?);
    for (block, region) in profile.blocks.iter_mut().zip(&regions) {
        let mut lines = Vec::from_iter(region.addresses.iter().filter_map(line_at));
        lines.dedup();
        let (instructions, has_call) = (Some(region.instructions), Some(region.has_call));
        *block = Block { lines, instructions, has_call, may_throw: region.may_throw };
    }
    let producer = producer(debug, code.start).unwrap_or_default();
    let is_plain = producer.split(' ').rfind(|flag| flag.starts_with("-O")).is_none_or(|level| level == "-O0");
    for (data, shape) in profile.loops.iter_mut().zip(profile.graph.loops()) {
        data.instructions = Some(shape.blocks.iter().map(|&block| regions[block].instructions).sum());
        (data.histograms, data.unroll) = (Some(Default::default()), is_plain.then_some(1));
    }
    (profile.file, profile.line) =
        (proftune_base::files::tidy_name(Path::new(first.file.unwrap_or_default())), first.line);
    profile.compiler = match producer.starts_with("GNU ") {
        true => Some(Compiler::Gcc),
        false => producer.contains("clang").then_some(Compiler::Clang),
    };
    profile.paths = Some(Default::default());
    Ok((Function { profile, hooks: regions.iter().map(|region| region.hook).collect() }, is_plain))
}
