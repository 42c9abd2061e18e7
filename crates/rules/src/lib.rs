//! The rule engine: [`Rules`] turn a [`FactBase`] into [`Findings`]. The built-in rules are data, in `builtin/`.

mod facts;
#[doc(hidden)]
pub mod needs;
mod overview;
mod rules;

pub use facts::{Fact, FactBase, Value};
pub use needs::{DataNeeded, Need};
pub use overview::{HotSpot, Overview};
pub use rules::Rules;

use std::path::PathBuf;

/// One finding, with the figures behind it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    /// The kind of finding, as a stable name for scripts, such as `cache_entry_too_large`.
    pub rule: String,
    /// What it is about: an event, a rank, a type of cache entry.
    pub subject: String,
    /// The finding, in whole sentences.
    pub message: String,
    /// The seconds by which the run could be shorter, where that can be estimated.
    pub gain: Option<f64>,
    /// Named figures. Sizes are in bytes and times in seconds.
    pub evidence: Vec<(String, f64)>,
}

/// What the rules made of some facts.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Findings {
    /// Where the time went, if the facts are of a trial that measured anything.
    pub overview: Option<Overview>,
    /// The most valuable first.
    pub advice: Vec<Advice>,
    /// What was not measured, and so could not be diagnosed.
    pub data_needed: DataNeeded,
}

/// Why rules could not be loaded or run.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("{file}:{line}: {message}")]
    Rule { file: String, line: usize, message: String },
    #[error(transparent)]
    Memory(#[from] proftune_base::memory::OutOfMemory),
}
