//! Settings as Python, for h5py.

use super::syntax::{Syntax, remark};
use crate::CacheConfig;
use crate::setting::{Call, Setting};
use crate::value::Value;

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

fn statement(setting: &Setting, value: &Value) -> Option<String> {
    let name = setting.name;
    let (table, key) = match setting.call {
        Call::CacheConfig { .. } if !HIDDEN_BY_H5PY.contains(&name) => ("fields", name),
        Call::ChunkCache => ("options", name),
        Call::Setter { h5py: Some(method), .. } => ("setters", method),
        _ if setting.read(&CacheConfig::default()).as_ref() == Some(value) => return None,
        _ => return Some(format!("# h5py cannot set {name}; running the program under proftune can.")),
    };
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
