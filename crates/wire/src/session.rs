//! How the launcher instructs the recorder, and how the recorder reports back.

use super::codec::{Cursor, put_bytes, put_settings};
use proftune_settings::Settings;
use std::sync::atomic::AtomicU64;

/// The folder for tallies and notes. Each host has its own, since a mapping is not shared between hosts.
pub const SESSION_VARIABLE: &str = "PROFTUNE_SESSION";
/// The folder for spools. Without it no cache is traced.
pub const RECORD_VARIABLE: &str = "PROFTUNE_RECORD";
/// The folder for call logs. Without it no call is timed.
pub const CALLS_VARIABLE: &str = "PROFTUNE_CALLS";
/// Settings to apply, as [`settings_to_text`] writes them.
pub const SETTINGS_VARIABLE: &str = "PROFTUNE_SETTINGS";
/// When set, reads and peak memory are tallied.
pub const MEASURE_VARIABLE: &str = "PROFTUNE_MEASURE";
/// The free bytes that the spools leave on their disk. Every process of a job can keep to that without asking another.
pub const FLOOR_VARIABLE: &str = "PROFTUNE_DISK_FLOOR";
/// A file, and the one that is opened in its place.
pub const SUBSTITUTE_VARIABLES: [&str; 2] = ["PROFTUNE_ORIGINAL", "PROFTUNE_SUBSTITUTE"];

/// When set, every rank of an MPI job is known to get these variables.
pub const EVERY_RANK_VARIABLE: &str = "PROFTUNE_EVERY_RANK";

/// When set, the recorder's own file is likely to be missing on other hosts.
pub const ONE_HOST_VARIABLE: &str = "PROFTUNE_ONE_HOST";

/// The preload's `SONAME`. A program that links it by this name is accelerated.
pub const ACCELERATOR_NAME: &str = "libproftune-accelerator.so.0";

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
    /// Processes that the watcher does not answer for, such as those on other hosts.
    Unwatched,
    /// What those did that may outlast them: changes to files, programs started, and calls to servers.
    UnwatchedEffects,
    /// Opens of files whose metadata cache cannot be traced with the program's HDF5.
    Untraced,
    /// Processes whose recording stopped because a signal handler broke into it.
    Interrupted,
    /// Opens for writing without file locking, at which a setting that other writers could suffer from was left out.
    Unlocked,
    /// Opens of a substitute in place of its original.
    Substituted,
    /// Chunks that were to be written as they are stored, to a dataset that the settings gave other chunks.
    RefusedChunks,
}

/// What a timed call did.
#[derive(Clone, Copy)]
pub enum Timed {
    FirstRead,
    Reread,
    Write,
}

const COUNTERS: usize = 16;
/// Times are sorted into this many classes, by powers of two.
pub const CLASSES: usize = 32;

impl Timed {
    /// Where the tally has the number of calls in a class. Their nanoseconds come next.
    pub fn place(self, class: usize) -> usize {
        COUNTERS + 2 * (self as usize * CLASSES + class.min(CLASSES - 1))
    }
}

/// From here on, the accelerated processes of a host see each other.
pub const CENSUS_PLACE: usize = COUNTERS + 2 * 3 * CLASSES;
pub const CENSUS_LENGTH: usize = 256;
pub const TALLY_LENGTH: usize = CENSUS_PLACE + CENSUS_LENGTH;
pub type Tally = [AtomicU64; TALLY_LENGTH];

/// A fact that does not fit a counter. Each is appended to the notes in one write: a tag, a length, and the bytes.
pub enum Note {
    /// The recorder was loaded into this program.
    Program(Vec<u8>),
    /// This HDF5 file was opened for writing.
    Written(Vec<u8>),
    /// A file was opened with this libhdf5.
    Library(Vec<u8>),
    /// A launcher started this process. The text is its rank's label, a space, and its job.
    Task(Vec<u8>),
    /// An unwatched process is about to run a program. NULs part its working folder, the name, and the `PATH` to search.
    Executed(Vec<u8>),
}

impl Note {
    pub const EXECUTED_TAG: u8 = 4;

    pub fn encode(&self) -> Vec<u8> {
        let (tag, path) = match self {
            Note::Program(path) => (0, path),
            Note::Written(path) => (1, path),
            Note::Library(path) => (2, path),
            Note::Task(text) => (3, text),
            Note::Executed(words) => (Note::EXECUTED_TAG, words),
        };
        let mut out = vec![tag];
        put_bytes(&mut out, path);
        out
    }

    /// The next note of a kind that this release knows.
    pub fn decode(input: &mut Cursor) -> Option<Self> {
        loop {
            let (tag, bytes) = (input.byte()?, input.bytes()?);
            if let Some(kind) =
                [Note::Program, Note::Written, Note::Library, Note::Task, Note::Executed].get(usize::from(tag))
            {
                return Some(kind(bytes.into()));
            }
        }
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
    // A signal handler may exit from inside `malloc`, so nothing is allocated.
    let (mut file, mut status) = (std::fs::File::open("/proc/self/status").ok()?, [0; 4096]);
    std::io::Read::read(&mut file, &mut status).ok()?;
    let line = status.split(|&byte| byte == b'\n').find_map(|line| line.strip_prefix(b"VmHWM:"))?;
    Some(std::str::from_utf8(line).ok()?.split_whitespace().next()?.parse::<u64>().ok()? << 10)
}
