//! Settings as Python, for h5py.

use super::syntax::{Syntax, remark};
use crate::setting::{Call, Setting};
use crate::value::Value;
use crate::{CacheConfig, Settings};

/// h5py's `CacheConfig` has no attribute for these fields.
const HIDDEN_BY_H5PY: [&str; 5] =
    ["version", "open_trace_file", "close_trace_file", "trace_file_name", "metadata_write_strategy"];

pub(super) const SYNTAX: Syntax = Syntax {
    template: include_str!("tuned_cache.py.in"),
    statement,
    comment: ["# ", ""],
    declaration: |_| None,
    branch: |is_first, pattern, subject| {
        let start = if is_first { "if" } else { "elif" };
        format!("{start} fnmatch.fnmatchcase({subject}, {}):", serde_json::json!(for_fnmatch(pattern)))
    },
    nothing: Some("pass"),
    end: None,
};

/// The dictionary of the template that takes a setting, and its key there.
fn place(setting: &Setting) -> Option<(&'static str, &'static str)> {
    match setting.call {
        Call::CacheConfig { .. } if !HIDDEN_BY_H5PY.contains(&setting.name) => Some(("fields", setting.name)),
        Call::ChunkCache => Some(("options", setting.name)),
        Call::Setter { h5py: Some(method), .. } => Some(("setters", method)),
        _ => None,
    }
}

fn is_lost(setting: &Setting, value: &Value) -> bool {
    place(setting).is_none() && setting.read(&CacheConfig::default()).as_ref() != Some(value)
}

impl Settings {
    /// The settings that the code for Python has to leave out.
    #[doc(hidden)]
    pub fn beyond_h5py(&self) -> impl Iterator<Item = &'static str> {
        let entries = self.parts().flat_map(Settings::entries);
        entries.filter(|(setting, value)| is_lost(setting, value)).map(|(setting, _)| setting.name)
    }
}

fn statement(setting: &Setting, value: &Value) -> Option<String> {
    if is_lost(setting, value) {
        return Some(format!("# h5py cannot set {}; running the program under proftune can.", setting.name));
    }
    let (table, key) = place(setting)?;
    let literal = match value {
        Value::Flag(set) => (if *set { "True" } else { "False" }).into(),
        Value::Integer(number) => number.to_string(),
        Value::Real(real) if real.is_finite() => format!("{real:?}"),
        Value::Real(real) => format!("float(\"{real}\")"),
        Value::Bytes(_) => return None,
    };
    Some(format!("{table}[\"{key}\"] = {literal}{}", remark(setting, value, "  # ", "")))
}

/// Python negates a set with `!` alone, where the C library also takes `^`.
fn for_fnmatch(pattern: &str) -> String {
    let Some((before, rest)) = pattern.split_once('[') else { return pattern.into() };
    let (sign, members) = rest.strip_prefix(['^', '!']).map_or(("", rest), |members| ("!", members));
    // A `]` that comes first is a member.
    match members.char_indices().skip(1).find(|&(_, letter)| letter == ']') {
        Some((end, _)) => format!("{before}[{sign}{}{}", &members[..=end], for_fnmatch(&members[end + 1..])),
        None => pattern.into(),
    }
}
