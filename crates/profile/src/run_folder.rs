//! The names in a folder that timers write to, which the writer and the reader share.
//!
//! The latest run's profiles are on top, where TAU's tools look for them. Each earlier run has a `timers-N` folder.

use std::path::{Path, PathBuf};

/// The hidden folder that says which run each process belongs to.
pub const LEDGER: &str = ".runs";
/// In the ledger, the file with the number of the run on top.
pub const TOP: &str = "top";
/// With `RANK.OBJECT`, an empty file that stands until that writer is done.
pub const UNFINISHED: &str = ".unfinished.";
/// An empty file that stands while the run on top is moved into its own folder.
pub const MOVING: &str = ".moving";
/// With a process's id, the folder in which release 0.1 put a child of `fork`, with a copy of its parent's time.
const FORK: &str = "fork-";
const RUN: &str = "timers-";

pub fn name(run: u32) -> String {
    format!("{RUN}{run}")
}

pub fn number(name: &str) -> Option<u32> {
    name.strip_prefix(RUN)?.parse().ok()
}

/// In the ledger, the folder with a file for each rank that began to time in this run.
pub fn ranks(folder: &Path, run: u32) -> PathBuf {
    folder.join(LEDGER).join(format!("{run}.ranks"))
}

pub fn is_fork(name: &str) -> bool {
    name.strip_prefix(FORK).is_some_and(|id| id.parse::<u32>().is_ok())
}

/// `None` if the profiles on top, if any, are not known to the ledger.
pub fn run_on_top(folder: &Path) -> Option<u32> {
    std::fs::read_to_string(folder.join(LEDGER).join(TOP)).ok()?.trim().parse().ok()
}
