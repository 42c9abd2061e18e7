//! Settings as source code for a program to include.

mod c;
mod fortran;
mod java;
mod python;

use super::Settings;
use super::fields::{Kind, Value};
use super::other_keys::Key;
use super::validate::exact_size;

/// A form that settings can be written in. With sections, the functions for C, Fortran and Java also take the file's path.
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
    /// A class `TunedCache` with a method `set(fapl)`, for bytedeco's HDF5.
    Java,
}

/// How a language sets a key, and chooses among sections.
struct Syntax {
    template: &'static str,
    line: fn(Key, &Value) -> Option<String>,
    /// From whether it is the first, the pattern, and whether that is for the whole path.
    test: fn(bool, &str, bool) -> String,
    nothing: Option<&'static str>,
    end: Option<&'static str>,
}

impl Settings {
    /// These settings as text in `language`.
    pub fn emit(&self, language: Language) -> String {
        let syntax = match language {
            Language::Toml => return self.to_toml(),
            Language::C => c::SYNTAX,
            Language::Python => python::SYNTAX,
            Language::Fortran => fortran::SYNTAX,
            Language::Java => java::SYNTAX,
        };
        let lines = self.code(&syntax);
        // A template's line that starts with + is only for settings with sections, and one with - only for the others.
        let (kept, dropped) = if self.sections.is_empty() { ('-', '+') } else { ('+', '-') };
        let chosen = syntax
            .template
            .lines()
            .filter(|line| !line.starts_with(dropped))
            .map(|line| line.strip_prefix(kept).unwrap_or(line));
        let expand = |line: &str| match line.strip_suffix("@SETTINGS@") {
            Some(indent) => lines.iter().map(|code| format!("{indent}{code}\n")).collect(),
            None => format!("{line}\n"),
        };
        chosen.map(expand).collect()
    }

    fn code(&self, syntax: &Syntax) -> Vec<String> {
        let lines_of = |settings: &Settings| {
            Vec::from_iter(settings.all_entries().filter_map(|(key, value)| (syntax.line)(key, &value)))
        };
        let mut lines = lines_of(self);
        for (place, (pattern, section)) in self.sections.iter().enumerate() {
            lines.push((syntax.test)(place == 0, pattern, pattern.contains('/')));
            let inner = lines_of(section).into_iter().flat_map(|code| Vec::from_iter(code.lines().map(String::from)));
            lines.extend(inner.chain(syntax.nothing.map(Into::into)).map(|code| format!("    {code}")));
        }
        lines.extend(syntax.end.filter(|_| !self.sections.is_empty()).map(Into::into));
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

fn is_plain(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b" ./_-*[]".contains(&byte)
}

/// Octal escapes end after three digits, so no neighbour can join one, and no trigraph or quote survives.
fn c_string(bytes: &[u8]) -> String {
    bytes.iter().map(|&byte| if is_plain(byte) { char::from(byte).into() } else { format!("\\{byte:03o}") }).collect()
}
