//! The library's side of a traced run: the modules that have run, and the areas that their threads count in.

use super::module::Module;
use super::{LARGEST_PROGRAM, binary};
use crate::{FlowProfile, Source};
use memmap2::MmapMut;
use proftune_base::units::count;
use proftune_wire::flow::counter::{Area, Loaded, MOST_FRAMES, Tables};
use proftune_wire::flow::message::{MOST_TABLES, Reply, Request};
use proftune_wire::flow::table::Table;
use rustc_hash::FxHashMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::fd::FromRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

pub const STILL_RUNNING: &str = "a traced process was still running, and is counted only so far; wait for it";

/// One thread's memory, which it shares with this process.
struct Shared {
    memory: MmapMut,
    process: u64,
}

impl Shared {
    fn area(&mut self) -> &mut Area {
        // SAFETY: the mapping is aligned and as large as an area, which is made of integers.
        unsafe { &mut *self.memory.as_mut_ptr().cast() }
    }

    /// A process whose parent has not waited for it has ended too.
    fn is_running(&self) -> bool {
        let status = fs::read(format!("/proc/{}/status", self.process)).unwrap_or_default();
        let has = |line: &str| memchr::memmem::find(&status, line.as_bytes()).is_some();
        !(status.is_empty() || has("\nState:\tZ") && has("\nThreads:\t1\n"))
    }
}

#[derive(Default)]
pub struct Collector {
    modules: Vec<Module>,
    /// By path, inode and time of change: a build can replace a program during the run.
    ids: FxHashMap<(PathBuf, u64, i64, i64), usize>,
    areas: FxHashMap<u64, Shared>,
    next_area: u64,
    /// The number of areas at which those of ended processes are next looked for.
    sweep_at: usize,
    too_deep: u64,
    interrupted: u64,
    pub warnings: Vec<String>,
}

/// Its pages take memory only once written, and a full disk cannot kill the program that writes them.
fn memory_file() -> io::Result<File> {
    // SAFETY: the name is a C string, and the descriptor is new.
    match unsafe { libc::memfd_create(c"proftune-flow".as_ptr(), libc::MFD_CLOEXEC) } {
        -1 => Err(io::Error::last_os_error()),
        descriptor => Ok(unsafe { File::from_raw_fd(descriptor) }),
    }
}

/// The range of the mapping that holds an address, its offset in its file, and that file.
fn mapping_of(maps: &[u8], address: u64) -> Option<([u64; 2], u64, &Path)> {
    let hex = |text: &[u8]| u64::from_str_radix(str::from_utf8(text).ok()?, 16).ok();
    maps.split(|&byte| byte == b'\n').find_map(|line| {
        let mut fields = line.splitn(6, |&byte| byte == b' ');
        let mut ends = fields.next()?.split(|&byte| byte == b'-');
        let range = [hex(ends.next()?)?, hex(ends.next()?)?];
        let (offset, path) = (hex(fields.nth(1)?)?, fields.last()?.trim_ascii_start());
        (range[0]..range[1]).contains(&address).then_some((range, offset, Path::new(OsStr::from_bytes(path))))
    })
}

struct TableLayouts<'a>(Vec<Table<'a>>);

impl Tables for TableLayouts<'_> {
    fn by_id(&self, id: u32) -> Option<Loaded<'_>> {
        Some(Loaded { id, bias: 0, table: self.0.get(id as usize)? })
    }

    fn by_address(&self, _: u64, _: u32) -> Option<Loaded<'_>> {
        None
    }
}

impl Collector {
    pub fn table_for(&mut self, request: &Request) -> io::Result<(Reply, File)> {
        let (maps, address) = (fs::read(format!("/proc/{}/maps", request.thread))?, request.subject);
        let (code, offset, path) = mapping_of(&maps, address).ok_or(io::Error::other("traced code is in no file"))?;
        let id = self.load(path)?;
        let module = &self.modules[id];
        let bias = module.address_of(offset + (address - code[0])).map_or(0, |linked| address.wrapping_sub(linked));
        let mut file = memory_file()?;
        file.write_all(&module.layout.table().to_bytes())?;
        Ok((Reply { id: id as u64, bias, code, ..Reply::default() }, file))
    }

    fn load(&mut self, path: &Path) -> io::Result<usize> {
        let stamp = fs::metadata(path).map(|file| (file.ino(), file.mtime(), file.mtime_nsec())).unwrap_or_default();
        let key = (path.into(), stamp.0, stamp.1, stamp.2);
        if let Some(&id) = self.ids.get(&key) {
            return Ok(id);
        } else if self.modules.len() == MOST_TABLES {
            return Err(io::Error::other(format!("a run may have {MOST_TABLES} traced programs and libraries")));
        }
        let mut warn = |text: &str| self.warnings.push(format!("{}: {text}", path.display()));
        let bytes = proftune_base::files::read_bytes(path, LARGEST_PROGRAM).map_err(|error| error.to_string());
        let binary = bytes.and_then(|bytes| binary::parse(&bytes));
        binary.iter().flat_map(|binary| &binary.warnings).for_each(|warning| warn(warning));
        self.modules.push(binary.and_then(Module::new).inspect_err(|reason| warn(reason)).unwrap_or_default());
        self.ids.insert(key, self.modules.len() - 1);
        Ok(self.modules.len() - 1)
    }

    pub fn area_for(&mut self, request: &Request) -> io::Result<(Reply, File)> {
        if self.areas.len() >= self.sweep_at {
            let ended = Vec::from_iter(self.areas.extract_if(|_, shared| !shared.is_running()));
            ended.into_iter().for_each(|(_, shared)| self.close(shared));
            self.sweep_at = 2 * self.areas.len() + 1;
        }
        let file = memory_file()?;
        file.set_len(size_of::<Area>() as u64)?;
        // SAFETY: nothing shrinks the file.
        let mut shared = Shared { memory: unsafe { MmapMut::map_mut(&file) }?, process: request.process };
        self.next_area += 1;
        shared.area().id = self.next_area;
        self.areas.insert(self.next_area, shared);
        Ok((Reply::default(), file))
    }

    pub fn drain(&mut self, id: u64) -> io::Result<()> {
        let shared = self.areas.get_mut(&id).ok_or(io::Error::other("it asked about memory that it does not have"))?;
        Self::drain_into(&mut self.modules, shared.area());
        Ok(())
    }

    fn drain_into(modules: &mut [Module], area: &mut Area) {
        area.drain(|id, outcome, times| {
            _ = modules.get_mut(id as usize).map(|module| module.tally.add(outcome, times))
        });
    }

    /// Ends the calls that were under way, and takes the last counts.
    fn close(&mut self, mut shared: Shared) {
        let area = shared.area();
        // The bound is for a process that still runs.
        for _ in 0..MOST_FRAMES / 64 {
            let tables = TableLayouts(self.modules.iter().map(|module| module.layout.table()).collect());
            let is_done = area.end_calls_below(u64::MAX, &tables);
            Self::drain_into(&mut self.modules, area);
            if is_done {
                break;
            }
        }
        self.too_deep = self.too_deep.saturating_add(area.too_deep);
        self.interrupted = self.interrupted.saturating_add(area.interrupted);
    }

    pub fn finish(mut self) -> FlowProfile {
        if self.areas.values().any(Shared::is_running) {
            self.warnings.push(STILL_RUNNING.into());
        }
        std::mem::take(&mut self.areas).into_values().for_each(|shared| self.close(shared));
        let too_deep = format!("more than {} calls deep", count(MOST_FRAMES as u64));
        for (blocks, place) in [(self.too_deep, &*too_deep), (self.interrupted, "in signal handlers")] {
            self.warnings
                .extend((blocks > 0).then(|| format!("{} runs of blocks {place} are not counted", count(blocks))));
        }
        let mut profile = FlowProfile::of(Source::Traced);
        self.warnings.into_iter().for_each(|warning| profile.warn(warning));
        self.modules.into_iter().flat_map(|module| module.tally.functions).for_each(|one| profile.include(one));
        profile
    }
}
