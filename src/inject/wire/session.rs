//! How the launcher instructs the recorder, and how the recorder reports back.

use super::codec::{Cursor, put, put_bytes, put_settings};
use crate::cache::config::Settings;
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::AtomicU64;

/// The folder for tallies and notes. Each host has its own, since a mapping is not shared between hosts.
pub const SESSION_VARIABLE: &str = "PROFTUNE_SESSION";
/// The folder for spools. Without it nothing is recorded.
pub const RECORD_VARIABLE: &str = "PROFTUNE_RECORD";
/// Settings to apply, as [`settings_to_text`] writes them.
pub const SETTINGS_VARIABLE: &str = "PROFTUNE_SETTINGS";
/// When set, reads and peak memory are tallied and changed files noted.
pub const MEASURE_VARIABLE: &str = "PROFTUNE_MEASURE";

/// When set, every rank of an MPI job is known to get these variables.
pub const EVERY_RANK_VARIABLE: &str = "PROFTUNE_EVERY_RANK";

pub const TALLY_EXTENSION: &str = "tally";
pub const NOTES_EXTENSION: &str = "notes";

/// Counters that every process maps and adds to, so they survive however a process ends.
#[derive(Clone, Copy)]
pub enum Counter {
    Processes,
    Opens,
    Reads,
    /// The highest of any one process, in bytes.
    PeakResident,
    /// Opens at which the settings clashed with the program's own configuration.
    Clashes,
    /// Files left out because the program traces or logs their cache itself.
    OwnTraces,
    /// Processes whose spool could not grow.
    CutShort,
    /// Parallel opens left as they were, because ranks on other hosts may lack the settings.
    Unforwarded,
    /// Opens at which `evict_on_close` could not be applied.
    Unevicted,
}

/// What a timed call did.
#[derive(Clone, Copy)]
pub enum Timed {
    FirstRead,
    Reread,
    Write,
}

const COUNTERS: usize = 16;
/// Of times, by powers of two.
pub const CLASSES: usize = 32;

impl Timed {
    /// Where the tally has the number of calls in a class. Their nanoseconds come next.
    pub fn place(self, class: usize) -> usize {
        COUNTERS + 2 * (self as usize * CLASSES + class.min(CLASSES - 1))
    }
}

pub const TALLY_LENGTH: usize = COUNTERS + 2 * 3 * CLASSES;
pub type Tally = [AtomicU64; TALLY_LENGTH];

/// Enough of a file's metadata to tell that it changed.
pub type Stamp = [u64; 4];

pub fn stamp(metadata: &Metadata) -> Stamp {
    [metadata.ino(), metadata.len(), metadata.mtime() as u64, metadata.mtime_nsec() as u64]
}

/// A fact that does not fit a counter. Each is appended to the notes in one write.
pub enum Note {
    Program(Vec<u8>),
    /// An HDF5 file was opened; even one that is only read may then be replaced. `before` is `None` if it did not exist.
    Opened {
        path: Vec<u8>,
        before: Option<Stamp>,
        truncating: bool,
    },
}

impl Note {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = Vec::new();
        match self {
            Note::Program(path) => {
                out.push(0);
                put_bytes(&mut out, path);
            }
            Note::Opened { path, before, truncating } => {
                out.push(1);
                put_bytes(&mut out, path);
                out.extend([u8::from(*truncating), before.is_some().into()]);
                before.iter().flatten().for_each(|&number| put(&mut out, number));
            }
        }
        out
    }

    pub fn decode(input: &mut Cursor) -> Option<Self> {
        let (tag, path) = (input.byte()?, input.bytes()?.into());
        if tag == 0 {
            return Some(Note::Program(path));
        }
        let truncating = input.byte()? != 0;
        let before = match input.byte()? {
            0 => None,
            _ => Some([input.number()?, input.number()?, input.number()?, input.number()?]),
        };
        Some(Note::Opened { path, before, truncating })
    }
}

pub fn settings_to_text(settings: &Settings) -> String {
    let mut bytes = Vec::new();
    put_settings(&mut bytes, settings);
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn settings_from_text(text: &str) -> Option<Settings> {
    let pairs = (0..text.len()).step_by(2).map(|at| u8::from_str_radix(text.get(at..at + 2)?, 16).ok());
    Cursor(&pairs.collect::<Option<Vec<u8>>>()?).settings()
}

/// The peak resident memory of the calling process since its `exec`, in bytes.
///
/// `getrusage` will not do: its figure starts from the peak of the process that launched this one.
pub fn own_peak_resident() -> Option<u64> {
    let status = std::fs::read("/proc/self/status").ok()?;
    let line = status.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"VmHWM:"))?;
    Some(std::str::from_utf8(line).ok()?.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}
