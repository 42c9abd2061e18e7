//! What a caller can ask of the tuner.

use std::ffi::OsString;
use std::time::Duration;

/// What to tune for. The default suits the machine at hand.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TuneOptions {
    /// A bound on the resident memory of one process's caches, all files together, in bytes.
    pub memory: Option<u64>,
    /// What another machine's storage adds to each read. By default, what was measured while recording.
    pub read_latency: Option<Duration>,
    /// Trusts the model, and runs the program only to record it.
    pub no_verify: bool,
    /// A shell command that resets what the program changes before each run, which allows uncontained reruns.
    pub prepare: Option<OsString>,
    /// The pairs of runs that judge the best settings, 2 to 100. By default, more are added while the result is open.
    pub runs: Option<u32>,
    /// No rerun goes on once this much time has passed since the call began. The first run is never cut short.
    pub budget: Option<Duration>,
    /// Allows settings that change how the program's own files are stored: their chunks, compression and format.
    pub change_output: bool,
}
