//! Settings as C.

use super::{Key, Kind, Syntax, Value, c_string, is_field, remark};

pub(super) const SYNTAX: Syntax = Syntax {
    template: include_str!("tuned_cache.c.in"),
    line,
    test: |is_first, pattern, is_whole| {
        let (start, subject) = (if is_first { "if" } else { "} else if" }, if is_whole { "path" } else { "name" });
        format!("{start} (fnmatch(\"{}\", {subject}, FNM_NOESCAPE) == 0) {{", c_string(pattern.as_bytes()))
    },
    nothing: None,
    end: Some("}"),
};

fn line(key: Key, value: &Value) -> Option<String> {
    let name = if is_field(key) { format!("config.{}", key.name) } else { key.name.into() };
    if let (Kind::Mode(prefix, _), Some(mode)) = (key.kind, key.kind.mode_name(value)) {
        let mode = if prefix.starts_with("H5AC") { mode.to_ascii_uppercase() } else { mode.into() };
        return Some(format!("{name} = {prefix}{mode};"));
    }
    let literal = match value {
        Value::Flag(set) if !is_field(key) => {
            return Some(format!("if (H5Pset_evict_on_close(fapl, {}) < 0) return -1;", u8::from(*set)));
        }
        Value::Flag(set) => u8::from(*set).to_string(),
        Value::Integer(number) if *number > i64::MAX.into() => format!("{number}u"),
        Value::Integer(number) => number.to_string(),
        Value::Real(real) if real.is_finite() => format!("{real:?}"),
        Value::Real(real) => real.to_string().replace("inf", "INFINITY").replace("NaN", "NAN"),
        Value::Bytes(path) => return Some(format!("strcpy({name}, \"{}\");", c_string(path))),
    };
    Some(format!("{name} = {literal};{}", remark(key, value, " /* ", " */")))
}
