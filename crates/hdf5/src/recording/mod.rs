//! Recordings: what a program asked of its caches, read as a stream, and the logs of its calls.
//!
//! A recording is a folder with a trace and a call log for each process, or with a folder of those for each rank, or one
//! such file. The recorder leaves its trace as a spool, which is distilled into operations that hold under any
//! configuration, and packed. HDF5's text trace is distilled as it is read.

mod block;
mod distill;
mod error;
mod packed;
mod ranks;
mod spool;
mod summary;
mod text_trace;

pub(crate) use block::{Block, Step};
pub(crate) use ranks::{Origin, folder_for, in_name as rank_of};
pub(crate) use summary::RunSummary;

use crate::chunks::CodecRates;
use crate::latency::Latency;
use block::BlockSource;
use distill::Distiller;
pub use error::Error;
use proftune_base::mention;
use proftune_base::progress::Reporter;
use proftune_wire::calls;
use proftune_wire::record::{SPOOL_EXTENSION, SPOOL_MAGIC, VERSION};
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Form {
    /// In this version.
    Packed(u8),
    Spool,
    Text,
}

/// The file of one process.
#[derive(Clone, Debug)]
pub(crate) struct Part {
    path: PathBuf,
    form: Form,
    /// Its own process, and any ranks that did the same.
    pub origins: Vec<Origin>,
}

impl Part {
    fn recognise(path: &Path) -> Result<Option<Part>, Error> {
        let mut start = Vec::new();
        File::open(path)
            .and_then(|file| file.take(4096).read_to_end(&mut start))
            .map_err(|source| Error::io(path, source))?;
        let version_after = |magic| match start.strip_prefix(magic).and_then(|rest| rest.first()) {
            Some(&version) if !(1..=VERSION).contains(&version) => Err(Error::newer(path, version.into())),
            version => Ok(version.copied()),
        };
        let form = (version_after(packed::MAGIC)?.map(Form::Packed))
            .or(version_after(SPOOL_MAGIC)?.map(|_| Form::Spool))
            .or(text_trace::recognises(&start).then_some(Form::Text));
        Ok(form.map(|form| Part { path: path.into(), form, origins: Vec::new() }))
    }

    pub(crate) fn read(&self) -> Result<Box<dyn BlockSource>, Error> {
        // For its blocks, and for the window that unpacks them.
        proftune_base::memory::claim(8 << 20);
        Ok(match self.form {
            Form::Spool => Box::new(Distiller::new(spool::Reader::open(&self.path)?)),
            Form::Text => Box::new(Distiller::new(text_trace::Reader::open(&self.path)?)),
            Form::Packed(version) => Box::new(packed::Reader::open(&self.path, version)?),
        })
    }

    fn packed_path(&self) -> PathBuf {
        self.path.with_extension(packed::EXTENSION)
    }
}

fn files_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.retain(|path| {
        path.is_file() && !path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
    });
    paths.sort();
    Ok(paths)
}

fn is_call_log(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == calls::EXTENSION)
}

pub(crate) fn call_logs_in(folder: &Path) -> Vec<PathBuf> {
    files_in(folder).into_iter().flatten().filter(|path| is_call_log(path)).collect()
}

/// The traces in a folder, oldest first. Other files are passed over.
fn parts_in(folder: &Path) -> Result<Vec<Part>, Error> {
    let mut parts = Vec::new();
    for path in
        files_in(folder).map_err(|source| Error::io(folder, source))?.into_iter().filter(|path| !is_call_log(path))
    {
        match Part::recognise(&path)? {
            Some(part) => parts.push(part),
            None if path.extension().is_some_and(|extension| extension == packed::EXTENSION) => {
                return Err(Error::format(&path, "the recording is damaged at its start".into()));
            }
            None => {}
        }
    }
    Ok(parts)
}

fn rank_folders(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut numbered = Vec::from_iter(paths.filter_map(|path| Some((ranks::number_of_folder(&path)?, path))));
    numbered.sort();
    numbered.into_iter().map(|(_, path)| path).filter(|path| path.is_dir()).collect()
}

fn read_folder(folder: &Path) -> Result<Recording, Error> {
    let (mut found, mut summaries) = (Recording::empty(), Vec::new());
    for folder in [folder.into()].into_iter().chain(rank_folders(folder)) {
        let (parts, logs, summary) = (parts_in(&folder)?, call_logs_in(&folder), RunSummary::read(&folder)?);
        found.is_unfinished |=
            summary.is_none() && (!logs.is_empty() || parts.iter().any(|part| part.form != Form::Text));
        found.parts.extend(parts);
        found.call_logs.extend(logs);
        summaries.extend(summary);
    }
    // Packing may have been stopped between writing one form and removing the other.
    found.parts.retain(|part| part.form != Form::Spool || !part.packed_path().exists());
    Ok(Recording { summary: RunSummary::of_ranks(&summaries), ..found })
}

/// An open recording. Opening reads only the start of each file; each replay streams the rest.
#[derive(Clone, Debug)]
pub struct Recording {
    pub(crate) parts: Vec<Part>,
    pub(crate) summary: Option<RunSummary>,
    /// `record` did not get as far as noting how the run ended.
    pub(crate) is_unfinished: bool,
    pub(crate) call_logs: Vec<PathBuf>,
    /// This and the next are what those measured, once the tuner has read them.
    pub(crate) codec_rates: CodecRates,
    pub(crate) overhead_seconds: Option<f64>,
}

impl Recording {
    fn empty() -> Self {
        let (parts, call_logs, codec_rates) = Default::default();
        Recording { parts, summary: None, is_unfinished: false, call_logs, codec_rates, overhead_seconds: None }
    }

    /// Opens a folder made by [`record`](crate::record), one of its files, or HDF5's own text traces.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let metadata = fs::metadata(path).map_err(|source| Error::io(path, source))?;
        let found = if metadata.is_dir() {
            read_folder(path)?
        } else if metadata.is_file() && is_call_log(path) {
            Recording { call_logs: vec![path.into()], ..Recording::empty() }
        } else if metadata.is_file() {
            let parts = Vec::from_iter(Part::recognise(path)?);
            Recording { is_unfinished: parts.iter().any(|part| part.form == Form::Spool), parts, ..Recording::empty() }
        } else {
            return Err(Error::format(path, "a recording is read several times, so it cannot be a pipe".into()));
        };
        if found.parts.is_empty() && found.call_logs.is_empty() {
            let message = format!(
                "not a recording; give a folder made by {}, or a cache trace written by HDF5",
                mention::call("record")
            );
            return Err(Error::format(path, message));
        }
        Ok(Recording { parts: ranks::fold_twins(found.parts), ..found })
    }

    pub(crate) fn check_has_trace(&self) -> Result<(), super::Error> {
        let (explain, record, calls_only) =
            (mention::call("explain"), mention::call("record"), mention::option("calls_only"));
        let lack = format!(
            "this recording has only a call log, which serves {explain}; to trace the caches too, use {record} without {calls_only}"
        );
        if self.parts.is_empty() { Err(super::Error::Program(lack)) } else { Ok(()) }
    }

    /// Why it may not hold the whole run.
    pub(crate) fn warning(&self) -> Option<String> {
        let reason = match &self.summary {
            _ if self.is_unfinished => "the recording was never finished".into(),
            Some(summary) if summary.cut_short => "the recording stopped before the program did".into(),
            Some(summary) if summary.exit_status != 0 => {
                format!("the recorded run ended with status {}", summary.exit_status)
            }
            _ => return None,
        };
        Some(format!("{reason}, so this may cover only part of the program's work"))
    }

    /// What the storage added to a read and to a write while it was made, in seconds.
    pub(crate) fn latency(&self) -> Latency {
        self.summary
            .as_ref()
            .map(|run| Latency { read: run.read_latency, write: run.write_latency })
            .unwrap_or_default()
    }

    /// The caches of one process cannot have taken more than this. A run that failed may not have reported its peak.
    pub(crate) fn most_cache_memory(&self) -> Option<u64> {
        /// The code of HDF5 and the C library takes more than this alone.
        const LEAST_OTHER_MEMORY: u64 = 4 << 20;
        self.summary.as_ref().filter(|summary| summary.exit_status == 0)?.peak_resident.checked_sub(LEAST_OTHER_MEMORY)
    }

    /// The size of the MPI job, or 0, and its ranks that left no recording.
    pub(crate) fn missing_ranks(&self) -> (u32, Vec<u32>) {
        let traced = self.parts.iter().flat_map(|part| &part.origins).filter_map(|origin| origin.rank);
        let logged = self.call_logs.iter().filter(|_| self.parts.is_empty()).filter_map(|path| ranks::in_name(path));
        ranks::missing(&Vec::from_iter(traced.chain(logged)))
    }
}

/// Whether a folder already holds a recording, of one rank or of all.
pub(crate) fn exists_in(folder: &Path) -> bool {
    has_own_files(folder) || rank_folders(folder).iter().any(|rank| has_own_files(rank))
}

pub(crate) fn has_own_files(folder: &Path) -> bool {
    let ours = |path: PathBuf| {
        let is_ours = |extension: &std::ffi::OsStr| extension == packed::EXTENSION || extension == SPOOL_EXTENSION;
        path.ends_with(summary::FILE_NAME) || is_call_log(&path) || path.extension().is_some_and(is_ours)
    };
    fs::read_dir(folder).is_ok_and(|entries| entries.flatten().any(|entry| ours(entry.path())))
}

/// Whether a folder is a recording, and not some other folder with files of those names.
#[doc(hidden)]
pub fn is_recording(folder: &Path) -> bool {
    let has_parts = |folder: &Path| {
        has_own_files(folder)
            && (!call_logs_in(folder).is_empty() || parts_in(folder).is_ok_and(|parts| !parts.is_empty()))
    };
    has_parts(folder) || rank_folders(folder).iter().any(|rank| has_parts(rank))
}

/// Whether a process on this machine still has one of the folder's spools or call logs mapped. Each one's name ends in its process's id.
pub(crate) fn is_being_written(folder: &Path) -> bool {
    let is_mapped = |name: String| {
        let id = name
            .strip_suffix(SPOOL_EXTENSION)
            .or(name.strip_suffix(calls::EXTENSION))?
            .trim_end_matches('.')
            .rsplit('-')
            .next()?;
        memchr::memmem::find(&fs::read(format!("/proc/{id}/maps")).ok()?, name.as_bytes())
    };
    let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().into_string().ok().and_then(is_mapped).is_some())
}

/// Replaces a folder's spools by their packed form. After a failure the folder still opens, with nothing lost.
pub(crate) fn pack_spools(folder: &Path, reporter: &mut Reporter) -> Result<(), super::Error> {
    let mut spools = parts_in(folder)?;
    spools.retain(|part| part.form == Form::Spool);
    for spool in &spools {
        super::sweep::within_memory(|| packed::write(&mut *spool.read()?, &spool.packed_path(), reporter))?;
    }
    // Only now, since a forked child's spool refers to its parent's.
    Ok(spools
        .iter()
        .try_for_each(|spool| fs::remove_file(&spool.path).map_err(|source| Error::io(&spool.path, source)))?)
}
