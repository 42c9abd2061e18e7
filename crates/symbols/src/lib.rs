//! What a compiled program says of its own code: its symbols and its debug information.

mod image;
mod table;

pub use image::Image;
pub use table::SymbolTable;

use addr2line::gimli::{self, EndianSlice, LittleEndian};
use memmap2::Mmap;
use object::{CompressedData, CompressionFormat, Object, ObjectSection, ObjectSymbol, SymbolKind};
use proftune_base::memory;
use std::borrow::Cow;
use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Finds the lines and functions of addresses.
pub type Debug<'a> = addr2line::Context<EndianSlice<'a, LittleEndian>>;

/// A program's sections of debug information, unpacked. Those that it lacks are empty.
pub struct DebugSections<'a>(gimli::DwarfSections<Cow<'a, [u8]>>);

/// A section's contents. `object` could unpack them itself, but with a second zstd decoder.
fn unpack(section: CompressedData<'_>) -> io::Result<Cow<'_, [u8]>> {
    let decoder: Box<dyn Read> = match section.format {
        CompressionFormat::None => return Ok(section.data.into()),
        CompressionFormat::Zlib => Box::new(flate2::read::ZlibDecoder::new(section.data)),
        CompressionFormat::Zstandard => Box::new(zstd::Decoder::new(section.data)?),
        _ => return Err(io::Error::other("a section is compressed in an unknown way")),
    };
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(section.uncompressed_size as usize)?;
    decoder.take(section.uncompressed_size).read_to_end(&mut bytes)?;
    Ok(bytes.into())
}

impl<'a> DebugSections<'a> {
    /// Fails if one is damaged.
    pub fn load(file: &object::File<'a>) -> io::Result<Self> {
        let load = |id: gimli::SectionId| match file.section_by_name(id.name()) {
            Some(section) => unpack(section.compressed_data().map_err(io::Error::other)?),
            None => Ok(Cow::default()),
        };
        gimli::DwarfSections::load(load).map(DebugSections)
    }

    /// Fails if their index is damaged.
    pub fn index(&self) -> io::Result<Debug<'_>> {
        Debug::from_dwarf(self.0.borrow(|bytes| EndianSlice::new(bytes, LittleEndian))).map_err(io::Error::other)
    }
}

/// A symbol's name in the source, if it is C++'s or a Fortran module's. Any other is given as it is.
pub fn demangle(symbol: &str) -> String {
    if let Some((module, name)) = symbol.strip_prefix("__").and_then(|symbol| symbol.split_once("_MOD_")) {
        return format!("{module}::{name}");
    }
    let mangled = symbol.starts_with("_Z").then(|| cpp_demangle::Symbol::new(symbol).ok());
    mangled.flatten().and_then(|symbol| symbol.demangle().ok()).unwrap_or_else(|| symbol.into())
}

/// A function's name as `perf report` gives it: demangled, and without its parameters or Rust's hash.
pub fn plain_name(symbol: &str) -> String {
    if let Some(target) = symbol.strip_suffix("@plt") {
        return plain_name(target) + "@plt";
    }
    let has_hash = symbol.rsplit_once("17h").is_some_and(|(_, hash)| hash.as_bytes().get(16) == Some(&b'E'));
    if let Some(Ok(name)) = (has_hash || symbol.starts_with("_R")).then(|| rustc_demangle::try_demangle(symbol)) {
        return format!("{name:#}");
    }
    // The compiler's specialised copies, such as `.constprop.0`, count as the function itself.
    let options = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let mangled = symbol.split(['.', '@']).next().filter(|symbol| symbol.starts_with("_Z"));
    let parsed = mangled.and_then(|symbol| cpp_demangle::Symbol::new(symbol).ok());
    parsed
        .and_then(|symbol| symbol.demangle_with_options(&options).ok())
        .map_or_else(|| symbol.into(), |name| name.trim_end_matches(" const").into())
}

/// A place in the source. What is not known is empty, or 0.
#[derive(Clone, Debug, Default)]
#[allow(missing_docs)]
pub struct Frame {
    pub path: String,
    pub line: u32,
    pub function: String,
}

/// A program or library, or the separate file that has its debug information.
pub struct Symbols(Mmap);

fn map(path: &Path) -> Option<Mmap> {
    // SAFETY: a linker replaces a program's file, and does not shorten it.
    path.is_file().then(|| unsafe { Mmap::map(&File::open(path).ok()?) }.ok())?
}

/// Where a debugger would look. The file must be of the same build.
fn separate_file(path: &Path, file: &object::File) -> Option<Mmap> {
    let id = file.build_id().ok()?.filter(|id| id.len() > 1 && !file.has_debug_symbols())?;
    let digits: String = id.iter().map(|byte| format!("{byte:02x}")).collect();
    let by_id = PathBuf::from(format!("/usr/lib/debug/.build-id/{}/{}.debug", &digits[..2], &digits[2..]));
    let link = file.gnu_debuglink().ok()?.map(|(name, _)| OsStr::from_bytes(name));
    let beside =
        link.into_iter().flat_map(|name| [path.with_file_name(name), path.with_file_name(".debug").join(name)]);
    let is_same = |other: &Mmap| object::File::parse(&other[..]).is_ok_and(|other| other.build_id() == Ok(Some(id)));
    beside.chain([by_id]).filter_map(|path| map(&path)).find(is_same)
}

impl Symbols {
    /// `None` if the file is not a program or a library.
    pub fn open(path: &Path) -> Option<Self> {
        let own = map(path)?;
        let separate = separate_file(path, &object::File::parse(&own[..]).ok()?);
        Some(Symbols(separate.unwrap_or(own)))
    }

    /// For each return address, the call that it follows: the innermost of any inlined functions first.
    pub fn callers(&self, addresses: &[u64]) -> Vec<Vec<Frame>> {
        let Ok(file) = object::File::parse(&self.0[..]) else { return Vec::new() };
        memory::claim(
            file.section_by_name(".debug_info").map_or(0, |section| section.size().min(self.0.len() as u64) as usize),
        );
        let sections = DebugSections::load(&file).ok();
        let debug = sections.as_ref().and_then(|sections| sections.index().ok());
        let functions = file.symbols().chain(file.dynamic_symbols()).filter(|symbol| symbol.kind() == SymbolKind::Text);
        let mut functions = memory::collect(functions.filter(|symbol| symbol.size() > 0));
        functions.sort_by_key(ObjectSymbol::address);
        let describe = |call: u64| {
            let symbol = functions[..functions.partition_point(|symbol| symbol.address() <= call)].last();
            let name =
                symbol.filter(|symbol| call - symbol.address() < symbol.size()).and_then(|symbol| symbol.name().ok());
            let function = name.map(demangle).unwrap_or_default();
            let mut found = debug.as_ref().and_then(|debug| debug.find_frames(call).skip_all_loads().ok());
            let places = std::iter::from_fn(|| found.as_mut()?.next().ok()?).filter_map(|frame| frame.location);
            let places = places.filter_map(|place| Some((place.file?.to_owned(), place.line?)));
            let lineless = Frame { function: function.clone(), ..Frame::default() };
            places.map(|(path, line)| Frame { path, line, function: function.clone() }).chain([lineless]).collect()
        };
        addresses.iter().map(|address| describe(address.saturating_sub(1))).collect()
    }
}
