//! Settings as Fortran.

use super::{Key, Kind, Syntax, Value, is_field, is_plain, remark};

pub(super) const SYNTAX: Syntax = Syntax {
    template: include_str!("tuned_cache.f90.in"),
    line,
    test: |is_first, pattern, is_whole| {
        let (start, subject) = (if is_first { "if" } else { "else if" }, if is_whole { "whole" } else { "name" });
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

fn line(key: Key, value: &Value) -> Option<String> {
    let name = if is_field(key) { format!("config%{}", key.name) } else { key.name.into() };
    let literal = match value {
        Value::Flag(set) if !is_field(key) => {
            return Some(format!("if (H5Pset_evict_on_close(fapl, .{set}._c_bool) < 0) return"));
        }
        Value::Flag(set) => format!(".{set}."),
        Value::Integer(number) if key.kind == Kind::Size => format!("{}_c_size_t", *number as i64),
        Value::Integer(number) => number.to_string(),
        Value::Real(real) if real.is_finite() => format!("{real:?}_c_double"),
        Value::Real(real) => format!("transfer({}_c_int64_t, 1.0_c_double)", real.to_bits() as i64),
        Value::Bytes(path) => {
            let length = path.len() + 1;
            return Some(format!(
                "{name}(1:{length}) = &\n    transfer({}, c_null_char, {length})",
                fortran_string(path)
            ));
        }
    };
    Some(format!("{name} = {literal}{}", remark(key, value, " ! ", "")))
}
