//! Settings as source code for a program to include.

use super::Settings;
use super::fields::{Field, Kind, Value};
use super::validate::exact_size;

/// A form that settings can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// A configuration file.
    Toml,
    /// A function `set_tuned_cache(fapl)` that compiles as C and as C++.
    C,
    /// A function `open_tuned(path, mode)` for h5py.
    Python,
}

/// h5py's `CacheConfig` has no attribute for these.
const HIDDEN_BY_H5PY: [&str; 5] =
    ["version", "open_trace_file", "close_trace_file", "trace_file_name", "metadata_write_strategy"];

impl Settings {
    /// These settings as text in `language`.
    pub fn emit(&self, language: Language) -> String {
        match language {
            Language::Toml => self.to_toml(),
            Language::C => {
                let lines: String = self.entries().map(|(field, value)| c_line(field, &value)).collect();
                include_str!("templates/tuned_cache.c.in").replace("@SETTINGS@\n", &lines)
            }
            Language::Python => {
                // An open file reports `set_initial_size` as false, which would leave `initial_size` unused.
                let sized = self.entries().any(|(field, _)| field.name == "initial_size");
                let mut lines = String::from(if sized { "    config.set_initial_size = True\n" } else { "" });
                lines.extend(self.entries().map(|(field, value)| python_line(field, &value)));
                include_str!("templates/tuned_cache.py.in").replace("@SETTINGS@\n", &lines)
            }
        }
    }
}

/// What a number means, where its digits do not say.
fn remark(field: &Field, value: &Value) -> Option<String> {
    match (field.kind, value) {
        (Kind::Size, Value::Integer(bytes)) => exact_size(*bytes),
        _ => field.mode_name(value).map(String::from),
    }
}

fn c_line(field: &Field, value: &Value) -> String {
    let name = field.name;
    if let (Kind::Mode(prefix, _), Some(mode)) = (field.kind, field.mode_name(value)) {
        let mode = if prefix.starts_with("H5AC") { mode.to_ascii_uppercase() } else { mode.into() };
        return format!("    config.{name} = {prefix}{mode};\n");
    }
    let literal = match value {
        Value::Flag(set) => u8::from(*set).to_string(),
        Value::Integer(number) if *number > i64::MAX.into() => format!("{number}u"),
        Value::Integer(number) => number.to_string(),
        Value::Real(real) if real.is_finite() => format!("{real:?}"),
        Value::Real(real) => real.to_string().replace("inf", "INFINITY").replace("NaN", "NAN"),
        Value::Bytes(path) => return format!("    strcpy(config.{name}, \"{}\");\n", c_string(path)),
    };
    let remark = remark(field, value).map(|text| format!(" /* {text} */")).unwrap_or_default();
    format!("    config.{name} = {literal};{remark}\n")
}

/// Octal escapes end after three digits, so no neighbour can join one, and no trigraph or quote survives.
fn c_string(bytes: &[u8]) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || b" ./_-".contains(&byte);
    bytes.iter().map(|&byte| if plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") }).collect()
}

fn python_line(field: &Field, value: &Value) -> String {
    let name = field.name;
    if HIDDEN_BY_H5PY.contains(&name) {
        let matters = *value != (field.get)(&Default::default());
        return if matters { format!("    # h5py cannot set {name}; `proftune run` can.\n") } else { String::new() };
    }
    let literal = match value {
        Value::Flag(set) => (if *set { "True" } else { "False" }).into(),
        Value::Integer(number) => number.to_string(),
        Value::Real(real) if real.is_finite() => format!("{real:?}"),
        Value::Real(real) => format!("float(\"{real}\")"),
        Value::Bytes(_) => return String::new(),
    };
    if name == "decrement" {
        let spelling = "\"decrement\" if hasattr(config, \"decrement\") else \"decrements\"";
        return format!("    setattr(config, {spelling}, {literal})  # h5py's spelling varies\n");
    }
    let remark = remark(field, value).map(|text| format!("  # {text}")).unwrap_or_default();
    format!("    config.{name} = {literal}{remark}\n")
}
