//! The programs and libraries that samples fell in, and the names of their functions.

use super::{KERNEL_MODULE, routine_of_symbol};
use crate::read::tree::Routine;
use indexmap::IndexMap;
use proftune_base::{files, memory};
use proftune_symbols::{Image, SymbolTable, plain_name};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const LARGEST_MAP: u64 = 1 << 30;

/// A function, or an address whose function is known only at the end.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Frame {
    /// With its start, if it has a symbol.
    InBinary(u32, Option<u64>),
    InKernel(u64),
    /// In code that this process compiled for itself.
    Compiled(i32, u64),
    Unknown,
}

/// Where a process that compiles code lists its functions, by perf's convention.
pub fn map_of_compiled_code(process: i32) -> PathBuf {
    format!("/tmp/perf-{process}.map").into()
}

/// Not every recording has them.
type BuildId = Option<Vec<u8>>;

/// By path and build id. Each is opened when a sample first needs it.
#[derive(Default)]
pub struct Binaries(IndexMap<(String, BuildId), OnceCell<Option<Image>>>);

/// `perf record` keeps a copy of each binary, which outlasts a rebuild.
fn kept_by_perf(build_id: &[u8]) -> Option<PathBuf> {
    let digits: String = build_id.iter().map(|byte| format!("{byte:02x}")).collect();
    let cache = std::env::var_os("PERF_BUILDID_DIR")
        .map(PathBuf::from)
        .or(std::env::home_dir().map(|home| home.join(".debug")));
    Some(cache?.join(".build-id").join(digits.get(..2)?).join(&digits[2..]))
}

impl Binaries {
    /// It stands for all memory that is no file's.
    pub const ANONYMOUS: u32 = u32::MAX;

    pub fn add(&mut self, path: &str, build_id: Option<&[u8]>) -> u32 {
        if ["//anon", "/dev/zero", "/anon_hugepage", "[anon", "[heap]", "/memfd:"]
            .iter()
            .any(|mark| path.starts_with(mark))
        {
            return Self::ANONYMOUS;
        }
        memory::claim(256 + path.len());
        let entry = self.0.entry((path.into(), build_id.map(Into::into)));
        let number = entry.index() as u32;
        entry.or_default();
        number
    }

    pub fn image(&self, binary: u32) -> Option<&Image> {
        let ((path, build_id), image) = self.0.get_index(binary as usize)?;
        let open = |path: &Path| Image::open(path, build_id.as_deref());
        let kept = || {
            let folder = kept_by_perf(build_id.as_ref()?)?;
            open(&folder.join("elf")).or_else(|| open(&folder.join("vdso")))
        };
        image.get_or_init(|| path.starts_with('/').then(|| open(path.as_ref())).flatten().or_else(kept)).as_ref()
    }

    /// The files that samples fell in and that could not be read.
    pub fn missing(&self) -> impl Iterator<Item = &str> {
        let missing = self.0.iter().filter(|(_, image)| image.get().is_some_and(Option::is_none));
        missing.map(|((path, _), _)| path.as_str()).filter(|path| path.starts_with('/'))
    }

    /// `kernel` gives the symbols of the kernel that ran, and how far it lay from there. `parents` are by process.
    pub fn routines(
        &self,
        frames: &[Frame],
        kernel: impl Fn() -> (SymbolTable, u64),
        parents: &FxHashMap<i32, i32>,
    ) -> Vec<Routine> {
        let mut starts = IndexMap::<u32, Vec<u64>>::new();
        for frame in frames {
            if let &Frame::InBinary(binary, Some(start)) = frame {
                memory::push(starts.entry(binary).or_default(), start);
            }
        }
        let mut definitions = FxHashMap::default();
        for (binary, starts) in starts {
            let found = self.image(binary).map(|image| image.definitions(&starts)).unwrap_or_default();
            definitions.extend(starts.into_iter().map(|start| (binary, start)).zip(found));
        }
        let (known_kernel, mut maps) = (OnceCell::new(), FxHashMap::default());
        memory::collect(frames.iter().map(|&frame| match frame {
            Frame::InBinary(binary, start) => {
                let path = self.0.get_index(binary as usize).map_or("", |((path, _), _)| path);
                let symbol = start.and_then(|start| self.image(binary)?.functions.find(start));
                let routine = routine_of_symbol(&plain_name(symbol.map_or("", |(_, name)| name)), path);
                let (file, line) = start.and_then(|start| definitions.remove(&(binary, start))?).unwrap_or_default();
                routine.at(&file, line)
            }
            Frame::InKernel(address) => {
                let (symbols, shift) = known_kernel.get_or_init(&kernel);
                routine_of_symbol(
                    symbols.find(address.wrapping_add(*shift)).map_or("", |(_, name)| name),
                    KERNEL_MODULE,
                )
            }
            Frame::Compiled(process, address) => {
                // A forked child also runs what its parent compiled.
                let mut family = std::iter::successors(Some(process), |child| parents.get(child).copied()).take(8);
                let name = family.find_map(|process| {
                    let symbols = maps.entry(process).or_insert_with(|| compiled_code(process));
                    symbols.find(address).map(|(_, name)| name.to_owned())
                });
                routine_of_symbol(&name.unwrap_or_default(), "")
            }
            Frame::Unknown => Routine::named(""),
        }))
    }
}

/// Anyone can write to `/tmp`, so as in perf, the file must be the user's own or root's.
fn compiled_code(process: i32) -> SymbolTable {
    let (path, user) = (map_of_compiled_code(process), rustix::process::geteuid().as_raw());
    let is_trusted = path.metadata().is_ok_and(|file| file.is_file() && [0, user].contains(&file.uid()));
    let bytes = is_trusted.then(|| files::read_bytes(&path, LARGEST_MAP).ok()).flatten();
    SymbolTable::of_compiled_code(&String::from_utf8_lossy(&bytes.unwrap_or_default()))
}
