//! What proftune has to say about a program, in one form whatever it came from.

/// One finding, with the figures behind it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Advice {
    /// The kind of finding, as a stable name for scripts, such as `cache_entry_too_large`.
    pub rule: String,
    /// What it is about: a type of cache entry, or a file.
    pub subject: String,
    /// The finding, in whole sentences.
    pub message: String,
    /// Named figures. Sizes are in bytes and times in seconds.
    pub evidence: Vec<(String, f64)>,
}

impl Advice {
    pub(crate) fn new(rule: &str, subject: &str, message: String, evidence: &[(&str, f64)]) -> Self {
        let evidence = evidence.iter().map(|&(name, value)| (name.into(), value)).collect();
        Advice { rule: rule.into(), subject: subject.into(), message, evidence }
    }
}
