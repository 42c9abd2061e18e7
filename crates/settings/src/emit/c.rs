//! Settings as C.

use super::syntax::{Syntax, c_string, remark};
use crate::setting::{Call, Risk, Setting};
use crate::value::{Kind, Value};

pub(super) const SYNTAX: Syntax = Syntax {
    template: include_str!("tuned_cache.c.in"),
    statement,
    comment: ["/* ", " */"],
    declaration: |_| None,
    branch: |is_first, pattern, subject| {
        let start = if is_first { "if" } else { "} else if" };
        format!("{start} (fnmatch(\"{}\", {subject}, FNM_NOESCAPE) == 0) {{", c_string(pattern.as_bytes()))
    },
    nothing: None,
    end: Some("}"),
};

fn statement(setting: &Setting, value: &Value) -> Option<String> {
    let (name, mode) = (setting.name, setting.kind.mode_name(value));
    let literal = match (value, setting.kind, mode) {
        (_, Kind::Mode(prefix, _), Some(mode)) if prefix.starts_with("H5C_") => format!("{prefix}{mode}"),
        (_, Kind::Mode(prefix, _), Some(mode)) => format!("{prefix}{}", mode.to_ascii_uppercase()),
        (Value::Flag(set), ..) => u8::from(*set).to_string(),
        (Value::Integer(number), ..) if *number > i64::MAX.into() => format!("{number}u"),
        (Value::Integer(number), ..) => number.to_string(),
        (Value::Real(real), ..) if real.is_finite() => format!("{real:?}"),
        (Value::Real(real), ..) => real.to_string().replace("inf", "INFINITY").replace("NaN", "NAN"),
        (Value::Bytes(path), ..) => return Some(format!("strcpy(config.{name}, \"{}\");", c_string(path))),
    };
    let code = match (&setting.call, setting.risk) {
        (Call::CacheConfig { .. }, _) => format!("config.{name} = {literal};"),
        (Call::Accelerator | Call::Preload, _) => return None,
        (Call::ChunkCache, _) => format!("{name} = {literal};"),
        (Call::Setter { function, .. }, Risk::None | Risk::OtherWriters | Risk::ChangesOutput) => {
            format!("if ({function}(fapl, {literal}) < 0) return -1;")
        }
        (Call::Setter { function, .. }, Risk::NotInEveryBuild) => {
            format!("H5E_BEGIN_TRY {{ {function}(fapl, {literal}); }} H5E_END_TRY /* Some builds of HDF5 refuse it. */")
        }
    };
    Some(if mode.is_some() { code } else { code + &remark(setting, value, " /* ", " */") })
}
