//! Settings as source code for a program to include.

use super::fields::{Kind, Value};
use super::other_keys::Key;
use super::validate::exact_size;
use super::{CacheConfig, Settings};

/// A form that settings can be written in. With sections, the functions for C and Fortran also take the file's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// A configuration file.
    Toml,
    /// A function `set_tuned_cache(fapl)` that compiles as C and as C++.
    C,
    /// A function `open_tuned(path, mode)` for h5py.
    Python,
    /// A module with a subroutine `set_tuned_cache(fapl, hdferr)`.
    Fortran,
}

/// h5py's `CacheConfig` has no attribute for these.
const HIDDEN_BY_H5PY: [&str; 6] =
    ["version", "open_trace_file", "close_trace_file", "trace_file_name", "metadata_write_strategy", "evict_on_close"];

/// How a language chooses among sections.
struct Branching {
    /// From whether it is the first, the pattern, and whether that is for the whole path.
    test: fn(bool, &str, bool) -> String,
    nothing: Option<&'static str>,
    end: Option<&'static str>,
}

impl Settings {
    /// These settings as text in `language`.
    pub fn emit(&self, language: Language) -> String {
        let (template, lines) = match language {
            Language::Toml => return self.to_toml(),
            Language::C => (include_str!("templates/tuned_cache.c.in"), self.code(c_line, &C_BRANCHING)),
            Language::Python => {
                (include_str!("templates/tuned_cache.py.in"), self.code(python_line, &PYTHON_BRANCHING))
            }
            Language::Fortran => {
                (include_str!("templates/tuned_cache.f90.in"), self.code(fortran_line, &FORTRAN_BRANCHING))
            }
        };
        // A template's line that starts with + is only for settings with sections, and one with - only for the others.
        let (kept, dropped) = if self.sections.is_empty() { ('-', '+') } else { ('+', '-') };
        let chosen = template
            .lines()
            .filter(|line| !line.starts_with(dropped))
            .map(|line| line.strip_prefix(kept).unwrap_or(line));
        let expand = |line: &str| match line.strip_suffix("@SETTINGS@") {
            Some(indent) => lines.iter().map(|code| format!("{indent}{code}\n")).collect(),
            None => format!("{line}\n"),
        };
        chosen.map(expand).collect()
    }

    fn code(&self, line: fn(Key, &Value) -> Option<String>, branching: &Branching) -> Vec<String> {
        let lines_of =
            |settings: &Settings| Vec::from_iter(settings.all_entries().filter_map(|(key, value)| line(key, &value)));
        let mut lines = lines_of(self);
        for (place, (pattern, section)) in self.sections.iter().enumerate() {
            lines.push((branching.test)(place == 0, pattern, pattern.contains('/')));
            let inner = lines_of(section).into_iter().flat_map(|code| Vec::from_iter(code.lines().map(String::from)));
            lines.extend(inner.chain(branching.nothing.map(Into::into)).map(|code| format!("    {code}")));
        }
        lines.extend(branching.end.filter(|_| !self.sections.is_empty()).map(Into::into));
        lines.iter().flat_map(|code| code.lines()).map(Into::into).collect()
    }
}

/// What a number means, where its digits do not say.
fn remark(key: Key, value: &Value, before: &str, after: &str) -> String {
    let meaning = match (key.kind, value) {
        (Kind::Size, Value::Integer(bytes)) => exact_size(*bytes),
        _ => key.kind.mode_name(value).map(String::from),
    };
    meaning.map(|text| format!("{before}{text}{after}")).unwrap_or_default()
}

fn is_field(key: Key) -> bool {
    super::fields::Field::index_of(key.name).is_some()
}

const C_BRANCHING: Branching = Branching {
    test: |is_first, pattern, is_whole| {
        let (start, subject) = (if is_first { "if" } else { "} else if" }, if is_whole { "path" } else { "name" });
        format!("{start} (fnmatch(\"{}\", {subject}, FNM_NOESCAPE) == 0) {{", c_string(pattern.as_bytes()))
    },
    nothing: None,
    end: Some("}"),
};

fn c_line(key: Key, value: &Value) -> Option<String> {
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

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b" ./_-*[]".contains(&byte)
}

/// Octal escapes end after three digits, so no neighbour can join one, and no trigraph or quote survives.
fn c_string(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") }).collect()
}

const PYTHON_BRANCHING: Branching = Branching {
    test: |is_first, pattern, is_whole| {
        let (start, subject) =
            (if is_first { "if" } else { "elif" }, if is_whole { "name" } else { "os.path.basename(name)" });
        format!("{start} fnmatch.fnmatchcase({subject}, {}):", serde_json::json!(pattern))
    },
    nothing: Some("pass"),
    end: None,
};

fn python_line(key: Key, value: &Value) -> Option<String> {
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

const FORTRAN_BRANCHING: Branching = Branching {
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

fn fortran_line(key: Key, value: &Value) -> Option<String> {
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
