//! Settings as Fortran.

use super::syntax::{Syntax, is_plain, remark};
use crate::setting::{Call, Risk, Setting};
use crate::value::{Kind, Value};

pub(super) const SYNTAX: Syntax = Syntax {
    template: include_str!("tuned_cache.f90.in"),
    statement,
    comment: ["! ", ""],
    declaration: interface,
    branch: |is_first, pattern, subject| {
        let start = if is_first { "if" } else { "else if" };
        format!("{start} (fnmatch({}, {subject}, 2_c_int) == 0) then", fortran_string(pattern.as_bytes()))
    },
    nothing: None,
    end: Some("end if"),
};

/// A C string, in pieces short enough for Fortran's lines.
fn fortran_string(bytes: &[u8]) -> String {
    let piece = |run: &[u8]| match run {
        [byte] if !is_plain(*byte) => format!("char({byte}) // "),
        _ => format!("'{}' // ", String::from_utf8_lossy(run)),
    };
    let lines = bytes.chunks(if bytes.iter().all(|&byte| is_plain(byte)) { 60 } else { 6 });
    let lines = lines.map(|line| line.chunk_by(|&a, &b| is_plain(a) && is_plain(b)).map(piece).collect::<String>());
    Vec::from_iter(lines).join("&\n    ") + "c_null_char"
}

fn interface(setting: &Setting) -> Option<String> {
    let Call::Setter { function, .. } = setting.call else { return None };
    let argument = match setting.kind {
        Kind::Flag => "logical(c_bool)",
        Kind::Size => "integer(c_size_t)",
        Kind::Real => "real(c_double)",
        Kind::Count | Kind::Mode(..) | Kind::Path | Kind::Shape => "integer(c_int)",
    };
    Some(format!(
        "integer(c_int) function {function}(fapl, given) bind(c, name=\"{function}\")\n  import\n  \
         integer(c_int64_t), value :: fapl\n  {argument}, value :: given\nend function"
    ))
}

fn statement(setting: &Setting, value: &Value) -> Option<String> {
    let name = setting.name;
    let literal = match value {
        Value::Flag(set) => format!(".{set}._c_bool"),
        Value::Integer(number) if setting.kind == Kind::Size => format!("{}_c_size_t", *number as i64),
        Value::Integer(number) => number.to_string(),
        Value::Real(real) if real.is_finite() => format!("{real:?}_c_double"),
        Value::Real(real) => format!("transfer({}_c_int64_t, 1.0_c_double)", real.to_bits() as i64),
        Value::Bytes(path) => {
            let (length, text) = (path.len() + 1, fortran_string(path));
            return Some(format!("config%{name}(1:{length}) = &\n    transfer({text}, c_null_char, {length})"));
        }
    };
    let code = match (&setting.call, setting.risk) {
        (Call::CacheConfig { .. }, _) => format!("config%{name} = {literal}"),
        (Call::Accelerator | Call::Preload, _) => return None,
        (Call::ChunkCache, _) => format!("{name} = {literal}"),
        (Call::Setter { function, .. }, Risk::None | Risk::OtherWriters | Risk::ChangesOutput) => {
            format!("if ({function}(fapl, {literal}) < 0) return")
        }
        (Call::Setter { function, .. }, Risk::NotInEveryBuild) => {
            format!("unused = {function}(fapl, {literal}) ! Some builds of HDF5 refuse it.")
        }
    };
    Some(code + &remark(setting, value, " ! ", ""))
}
