//! Counts that belong to another version of a function.

use std::fmt;

/// A function whose counts are for other code than that at hand.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Stale {
    pub name: String,
    pub file: String,
    /// The hash of the graph that the counts are for.
    pub hash: u64,
    /// The hash of the code at hand, or 0 if it no longer has the function.
    pub expected_hash: u64,
}

impl fmt::Display for Stale {
    fn fmt(&self, output: &mut fmt::Formatter) -> fmt::Result {
        let Stale { name, file, hash, expected_hash } = self;
        let place = if file.is_empty() { String::new() } else { format!(" in {file}") };
        let why = match expected_hash {
            0 => "the function is gone".into(),
            _ => format!("hash {hash:016x}, not {expected_hash:016x}"),
        };
        write!(output, "the profile of {name}{place} is stale ({why}) and is not used; profile the code again")
    }
}
