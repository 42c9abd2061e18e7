//! Settings as a TOML file.

use super::fields::{FIELDS, Field, Kind, Value};
use super::validate::exact_size;
use super::{CacheConfig, Error, Settings};
use crate::{files, units};
use std::path::Path;
use toml::de::{DeTable, DeValue};

const FORMAT: i128 = 1;
const LARGEST_FILE: u64 = 1 << 20;

impl Settings {
    /// Reads a configuration file, and checks that HDF5 accepts it over its default configuration.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = files::read_text(path, LARGEST_FILE).map_err(|source| Error::Io { path: path.into(), source })?;
        parse(&text, &path.display().to_string())
    }

    /// As [`Settings::read`], from the text of a file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        parse(text, "settings")
    }

    /// Writes a configuration file, whole or not at all.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        files::write_whole(path, self.to_toml().as_bytes()).map_err(|source| Error::Io { path: path.into(), source })
    }

    pub(super) fn to_toml(&self) -> String {
        let lines: String = self.toml_lines().map(|line| line + "\n").collect();
        format!(
            "# HDF5 metadata cache settings. A field left out keeps the program's own value.\nformat = {FORMAT}\n{lines}"
        )
    }

    pub(crate) fn toml_lines(&self) -> impl Iterator<Item = String> + '_ {
        self.entries().map(|(field, value)| format!("{} = {}", field.name, toml_value(field, &value)))
    }
}

fn toml_value(field: &Field, value: &Value) -> String {
    if let Some(mode) = field.mode_name(value) {
        return format!("\"{mode}\"");
    }
    match value {
        Value::Flag(set) => set.to_string(),
        Value::Real(real) => toml::Value::Float(*real).to_string(),
        Value::Bytes(bytes) => toml::Value::from(String::from_utf8_lossy(bytes).as_ref()).to_string(),
        // TOML's integers end at 63 bits.
        Value::Integer(number) if i64::try_from(*number).is_err() => format!("\"{number}\""),
        Value::Integer(number) => match exact_size(*number).filter(|_| field.kind == Kind::Size) {
            Some(size) => format!("{number}  # {size}"),
            None => number.to_string(),
        },
    }
}

fn parse(text: &str, origin: &str) -> Result<Settings, Error> {
    let line_at = |offset: usize| 1 + text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
    let fault = |line: usize, message: String| Error::Syntax { origin: origin.into(), line, message };
    let table = DeTable::parse(text).map_err(|error| {
        let line = line_at(error.span().map_or(0, |span| span.start));
        fault(line, format!("this is not TOML ({}); write lines such as max_size = \"8MiB\"", error.message()))
    })?;
    let mut pairs: Vec<_> = table.get_ref().iter().collect();
    // A newer format is the likelier cause of an unknown key, so it is reported first.
    pairs.sort_by_key(|(key, _)| (!key.get_ref().eq_ignore_ascii_case("format"), key.span().start));

    let mut settings = Settings::default();
    let mut lines = [None; 30];
    for (key, value) in pairs {
        let (line, name) = (line_at(key.span().start), key.get_ref().to_ascii_lowercase());
        let written = text.get(value.span()).unwrap_or_default();
        if name == "format" {
            if integer(value.get_ref()) != Some(FORMAT) {
                return Err(fault(line, format!("format is {written}, but this proftune reads format {FORMAT}")));
            }
            continue;
        }
        let index = Field::index_of(&name).ok_or_else(|| fault(line, unknown_key(&name, value.get_ref())))?;
        if let Some(first) = lines[index].replace(line) {
            return Err(fault(line, format!("{name} is already set on line {first}")));
        }
        let field = &FIELDS[index];
        field_value(field.kind, value.get_ref())
            .and_then(|value| (field.set)(&mut settings.values, &value))
            .ok_or_else(|| fault(line, format!("{name} is {written}, but it takes {}", expected(field.kind))))?;
        settings.given |= 1 << index;
    }

    settings.applied_to(&CacheConfig::default()).map_err(|violation| {
        let line_of = |name| lines[Field::index_of(name)?];
        let line = line_of(violation.field()).or_else(|| line_of(violation.related_field()?)).unwrap_or(1);
        Error::Refused { origin: origin.into(), line, violation }
    })?;
    Ok(settings)
}

fn unknown_key(key: &str, value: &DeValue) -> String {
    if value.is_table() {
        return format!("there is no section [{key}]; the fields go at the top of the file");
    }
    let names = FIELDS.iter().map(|field| field.name).chain(["format"]);
    let likeness = |name: &&str| strsim::normalized_damerau_levenshtein(key, name) + strsim::jaro_winkler(key, name);
    match names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|name| likeness(name) > 1.1) {
        Some(name) => format!("unknown key `{key}`; did you mean `{name}`?"),
        None => format!("unknown key `{key}`; `proftune config show` lists the fields"),
    }
}

fn expected(kind: Kind) -> String {
    match kind {
        Kind::Flag => "true or false".into(),
        Kind::Count => "a whole number that fits its C type".into(),
        Kind::Size => "a number of bytes, or a size such as \"8MiB\"".into(),
        Kind::Real => "a number such as 0.5".into(),
        Kind::Path => "a path of at most 1024 bytes, in quotes".into(),
        Kind::Mode(_, names) => format!("one of \"{}\", or its number", names.join("\", \"")),
    }
}

fn integer(value: &DeValue) -> Option<i128> {
    match value {
        DeValue::Integer(number) => i128::from_str_radix(number.as_str(), number.radix()).ok(),
        _ => real(value).filter(|real| real.fract() == 0.0).map(|real| real as i128),
    }
}

fn real(value: &DeValue) -> Option<f64> {
    match value {
        DeValue::Integer(_) => integer(value).map(|number| number as f64),
        DeValue::Float(number) => number.as_str().parse().ok(),
        DeValue::String(text) => text.trim().parse().ok(),
        _ => None,
    }
}

fn field_value(kind: Kind, value: &DeValue) -> Option<Value> {
    match (kind, value) {
        (Kind::Flag, DeValue::Boolean(set)) => Some(Value::Flag(*set)),
        (Kind::Flag, DeValue::String(text)) => text.trim().to_ascii_lowercase().parse().ok().map(Value::Flag),
        (Kind::Flag, _) => integer(value).filter(|number| matches!(number, 0 | 1)).map(|set| Value::Flag(set == 1)),
        (Kind::Path, _) => {
            value.as_str().filter(|path| path.len() <= 1024 && !path.contains('\0')).map(|p| Value::Bytes(p.into()))
        }
        (Kind::Real, _) => real(value).map(Value::Real),
        (Kind::Size, DeValue::String(text)) => units::parse_size(text).ok().map(|bytes| Value::Integer(bytes.into())),
        (Kind::Mode(prefix, names), DeValue::String(text)) => {
            let text = text.trim().to_ascii_lowercase().replace(['-', ' '], "_");
            let bare = text.strip_prefix(&prefix.to_ascii_lowercase()).unwrap_or(&text);
            let named = names.iter().position(|&name| name == bare).map(|number| number as i128);
            named.or_else(|| integer(value)).map(Value::Integer)
        }
        (Kind::Count | Kind::Size | Kind::Mode(..), _) => integer(value).map(Value::Integer),
    }
}
