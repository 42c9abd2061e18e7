//! Experiments: real runs decide whether a variant of a command is better than its baseline.
//!
//! The runner knows nothing of what the variants are, nor of how they are run. An executor runs them by number.

mod evidence;
mod interval;
mod output;
mod overlay_cost;
#[doc(hidden)]
pub mod rerun;
mod runner;
#[cfg(test)]
mod simulation;
mod stream;

#[doc(hidden)]
pub use evidence::{LEAST_BYTES, LEAST_SECONDS, saves_memory};
#[doc(hidden)]
pub use output::Output;
#[doc(hidden)]
pub use runner::run;
pub(crate) use stream::StreamDigest;

/// The share of experiments in which the interval of a [`Speedup`] holds the true value.
pub const CONFIDENCE: f64 = 0.99;

/// What a run took, or the median of several.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Measurement {
    /// Calls of `pread`, for metadata and raw data together.
    pub reads: u64,
    /// User and system time, of all processes.
    pub cpu_seconds: f64,
    /// The time from start to exit.
    pub wall_seconds: f64,
    /// The peak resident memory of the largest process, in bytes.
    pub peak_rss: u64,
    /// The size of the files that a rerun wrote.
    #[doc(hidden)]
    pub output_bytes: u64,
    /// The part of the CPU time that was the kernel's.
    #[doc(hidden)]
    pub system_seconds: f64,
    /// The system calls by which a rerun read or wrote anything.
    #[doc(hidden)]
    pub io_calls: u64,
}

impl Measurement {
    #[doc(hidden)]
    pub fn new(reads: u64, cpu_seconds: f64, wall_seconds: f64, peak_rss: u64) -> Self {
        Measurement { reads, cpu_seconds, wall_seconds, peak_rss, ..Measurement::default() }
    }
}

/// What the runs say of the best variant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// It takes less time.
    Faster,
    /// It takes less memory, and is not slower unless a memory limit asks for that.
    Leaner,
    /// It gains too little to matter, or there was no variant that could be used.
    NoGain,
    /// The runs were too few or too noisy to tell.
    Inconclusive,
}

impl Verdict {
    /// Gives the name that JSON and rules use.
    pub fn name(self) -> &'static str {
        match self {
            Verdict::Faster => "faster",
            Verdict::Leaner => "leaner",
            Verdict::NoGain => "no_gain",
            Verdict::Inconclusive => "inconclusive",
        }
    }

    /// Whether the variant should be adopted.
    pub fn is_gain(self) -> bool {
        matches!(self, Verdict::Faster | Verdict::Leaner)
    }
}

/// The baseline's time divided by the variant's, with its interval at [`CONFIDENCE`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Speedup {
    pub estimate: f64,
    pub low: f64,
    pub high: f64,
}

impl Speedup {
    /// This is the baseline's speed-up over itself.
    #[doc(hidden)]
    pub const NONE: Speedup = Speedup { estimate: 1.0, low: 1.0, high: 1.0 };
}

/// The number by which an executor knows the unchanged command. The variants follow from 1, the most promising first.
#[doc(hidden)]
pub const BASELINE: usize = 0;

/// How one run ended.
#[doc(hidden)]
pub enum Run {
    Finished(Measurement, Output),
    /// Says how, in words that follow "it", such as "exited with status 1".
    Failed(String),
    TimedOut,
}

#[doc(hidden)]
pub trait Executor {
    type Error;

    /// Runs a variant from the same starting state as every other run. It may stop the run after `limit_seconds`.
    fn run(&mut self, variant: usize, limit_seconds: f64) -> Result<Run, Self::Error>;

    /// The clock that the budget is counted on. It includes the time between runs.
    fn elapsed_seconds(&self) -> f64;
}

/// What to try, and within which limits.
#[derive(Clone, Debug, Default)]
#[doc(hidden)]
pub struct Plan {
    /// The baseline is not counted.
    pub variants: usize,
    /// The pairs of runs that confirm the winner. By default, more are added while the result is open.
    pub pairs: Option<u32>,
    /// About how long the baseline takes.
    pub expected_seconds: f64,
    /// The experiment ends when the executor's clock reaches this.
    pub deadline_seconds: Option<f64>,
    /// How long a read waits for the storage in question.
    pub read_latency: f64,
    /// The part of `read_latency` that the runs do not meet, and that is therefore added to their time.
    pub added_latency: f64,
    /// If the runs go through overlays: the system time of the recorded first run, which did not.
    pub first_system_seconds: Option<f64>,
    /// By how many bytes a variant's peak memory may exceed the baseline's. Below zero, the baseline takes too much.
    pub memory_allowance: Option<f64>,
    /// It decides the order of the runs.
    pub seed: u64,
}

/// Why a variant cannot be used.
#[derive(Clone, Debug, PartialEq)]
#[doc(hidden)]
pub enum Objection {
    Failed(String),
    /// Names the part of the output.
    ChangedOutput(String),
    FarSlower,
    TooMuchMemory,
    TooMuchOutput,
}

/// The variant that was confirmed against the baseline.
#[derive(Clone, Copy, Debug)]
#[doc(hidden)]
pub struct Candidate {
    pub variant: usize,
    pub measurement: Measurement,
    /// About how many pairs would settle an inconclusive result.
    pub pairs_to_settle: u32,
}

#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Conclusion {
    pub verdict: Verdict,
    pub speedup: Speedup,
    pub baseline: Measurement,
    /// There is none if every variant was ruled out.
    pub candidate: Option<Candidate>,
    /// The pairs of runs that the verdict rests on.
    pub pairs: u32,
    pub ruled_out: Vec<(usize, Objection)>,
}

/// Why an experiment came to no conclusion.
#[derive(Debug)]
#[doc(hidden)]
pub enum Stop<E> {
    Executor(E),
    /// Says how, as [`Run::Failed`] does.
    BaselineFailed(String),
    /// The deadline came before two pairs had run.
    OutOfTime,
}
