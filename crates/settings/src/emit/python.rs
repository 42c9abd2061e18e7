//! Settings as Python, for h5py.

use super::{Key, Settings, Syntax, Value, is_field, remark};
use crate::CacheConfig;

/// h5py's `CacheConfig` has no attribute for these.
const HIDDEN_BY_H5PY: [&str; 6] =
    ["version", "open_trace_file", "close_trace_file", "trace_file_name", "metadata_write_strategy", "evict_on_close"];

pub(super) const SYNTAX: Syntax = Syntax {
    template: include_str!("tuned_cache.py.in"),
    line,
    test: |is_first, pattern, is_whole| {
        let (start, subject) =
            (if is_first { "if" } else { "elif" }, if is_whole { "name" } else { "os.path.basename(name)" });
        format!("{start} fnmatch.fnmatchcase({subject}, {}):", serde_json::json!(pattern))
    },
    nothing: Some("pass"),
    end: None,
};

fn line(key: Key, value: &Value) -> Option<String> {
    let name = key.name;
    if HIDDEN_BY_H5PY.contains(&name) {
        let is_usual = Settings::whole(&CacheConfig::default())
            .all_entries()
            .any(|usual| (usual.0.name, &usual.1) == (name, value));
        return (!is_usual).then(|| format!("# h5py cannot set {name}; `proftune run` can."));
    }
    let literal = match value {
        Value::Flag(set) => (if *set { "True" } else { "False" }).into(),
        Value::Integer(number) => number.to_string(),
        Value::Real(real) if real.is_finite() => format!("{real:?}"),
        Value::Real(real) => format!("float(\"{real}\")"),
        Value::Bytes(_) => return None,
    };
    let table = if is_field(key) { "fields" } else { "options" };
    Some(format!("{table}[\"{name}\"] = {literal}{}", remark(key, value, "  # ", "")))
}
