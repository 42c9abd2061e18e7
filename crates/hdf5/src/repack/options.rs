//! What a caller can ask of a rewrite.

use crate::proof::check_runs;
use crate::{Error, Recording};
use proftune_base::mention;
use std::ffi::OsString;
use std::time::Duration;

/// What to rewrite a file for. By default, whatever read the original can read the new file.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RepackOptions {
    /// Of programs that read the file. The layout has to suit them all, and the program that is given.
    pub recordings: Vec<Recording>,
    /// The new file's size, divided by the original's, at most. By default it is 1.25.
    pub max_size_ratio: Option<f64>,
    /// Allows lossless filters that the file does not have, as far as the program can load them.
    pub any_filter: bool,
    /// Writes the format of HDF5 1.10, whose indexes of chunks and of large groups are smaller and faster.
    pub newer_format: bool,
    /// A shell command that resets what the program changes before each run, which allows uncontained reruns.
    pub prepare: Option<OsString>,
    /// The pairs of runs that judge the new file, 2 to 100. By default, more are added while the result is open.
    pub runs: Option<u32>,
    /// No rerun goes on once this much time has passed since the call began. Nothing else is cut short.
    pub budget: Option<Duration>,
}

impl RepackOptions {
    pub(super) fn size_ratio(&self) -> f64 {
        self.max_size_ratio.unwrap_or(1.25)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        match self.size_ratio() {
            ratio if ratio >= 1.0 && ratio.is_finite() => check_runs(self.runs),
            ratio => Err(Error::Options(format!(
                "{} is {ratio}, but it takes a number from 1 up",
                mention::option("max_size_ratio")
            ))),
        }
    }
}
