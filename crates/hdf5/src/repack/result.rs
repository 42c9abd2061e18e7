//! What a rewrite did and gained.

use crate::Picture;
use proftune_experiment::{Measurement, Speedup, Verdict};
use std::path::PathBuf;

/// What came of looking for a better layout.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Repacking {
    /// The original, as it was given.
    pub path: PathBuf,
    /// The new file, as it was given.
    pub out: PathBuf,
    /// If nothing was written, why not.
    pub why_not_written: Option<String>,
    /// Those that have another layout in the new file, the one that gains most first.
    pub datasets: Vec<NewLayout>,
    /// The original's size.
    pub bytes_before: u64,
    /// The new file's size, if it was written.
    pub bytes_after: Option<u64>,
    /// The time to write the new file, compare it with the original, and get it onto the disk.
    pub rewrite_seconds: f64,
    /// How many times as fast the model expects the recorded programs to be, taken together.
    pub predicted_speedup: f64,
    /// Nothing if the gain is only a prediction.
    pub verified: Option<RepackProof>,
    /// The runs after which the time saved has paid for `rewrite_seconds`, if any is saved.
    pub break_even_runs: Option<u64>,
    /// What else to know, such as why the program was not rerun.
    pub warnings: Vec<String>,
}

/// One dataset's old and new layout. A chunk is empty if the layout is contiguous.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct NewLayout {
    pub name: String,
    pub shape: Vec<u64>,
    pub old_chunk: Vec<u64>,
    pub chunk: Vec<u64>,
    /// Such as `shuffle` and `deflate 4`.
    pub old_filters: Vec<String>,
    pub filters: Vec<String>,
    /// What would create it this way, in the terms of the program that reads it.
    pub source_arguments: Vec<String>,
    /// Other ways of reading it that the model expects to suffer, the worst first.
    pub slower: Vec<SlowerAccess>,
    /// The program's selections over the new chunks, for the first of some datasets that are alike.
    #[doc(hidden)]
    pub picture: Option<Picture>,
}

/// A selection that takes longer to read from the new layout, when nothing is cached.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SlowerAccess {
    /// Its length along each dimension.
    pub selection: Vec<u64>,
    /// Its new time, divided by its old.
    pub slowdown: f64,
}

/// What the reruns on the two files showed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct RepackProof {
    /// The new file is kept only if this is a gain.
    pub verdict: Verdict,
    #[allow(missing_docs)]
    pub speedup: Speedup,
    /// The median of the runs on the original.
    pub baseline: Measurement,
    /// The same on the new file.
    pub repacked: Measurement,
    /// The pairs of runs that the verdict rests on.
    pub runs: u32,
}
