//! How a message names an option or a call, which each edge spells in its own way.
//!
//! Messages go by the library's own names. An edge with others, such as a command with flags, says so at its start.

use std::sync::OnceLock;

pub struct Spelling {
    /// From the name of a field of an options struct.
    pub option: fn(&str) -> String,
    /// From the name of a function, without its prefix.
    pub call: fn(&str) -> String,
}

static CHOSEN: OnceLock<Spelling> = OnceLock::new();
static IN_C: Spelling =
    Spelling { option: |name| format!("the option `{name}`"), call: |name| format!("`proftune_{name}`") };

/// It holds for the whole process, so only a program may call it. The first call counts.
pub fn spell_with(spelling: Spelling) {
    CHOSEN.get_or_init(|| spelling);
}

pub fn option(name: &str) -> String {
    (CHOSEN.get().unwrap_or(&IN_C).option)(name)
}

pub fn call(name: &str) -> String {
    (CHOSEN.get().unwrap_or(&IN_C).call)(name)
}
