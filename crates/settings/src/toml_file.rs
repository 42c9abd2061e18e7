//! Settings as a TOML file.

use super::fields::{Kind, Value};
use super::other_keys::{self, Key};
use super::validate::exact_size;
use super::{CacheConfig, Error, Settings};
use proftune_base::{destination, files, units};
use std::collections::BTreeMap;
use std::path::Path;
use toml::de::{DeTable, DeValue};

const KIND: destination::Kind = destination::Kind::Settings(|text| Settings::parse(text).is_ok());
const FORMAT: i128 = 1;
const SECTIONS: &str = "files";
/// The settings reach the program in one environment variable.
const MOST_SECTIONS: usize = 50;
const LONGEST_PATTERN: usize = 255;
const LARGEST_FILE: u64 = 1 << 20;

impl Settings {
    /// Reads a configuration file, and checks that HDF5 accepts it over its default configuration.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let text = files::read_text(path, LARGEST_FILE).map_err(|source| Error::Io { path: path.into(), source })?;
        parse(&text, &path.display().to_string())
    }

    /// As [`Settings::open`], from the text of a file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        parse(text, "settings")
    }

    /// Whether a configuration file could be written at `path`, for refusing before long work.
    pub fn check_destination(path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let checked = destination::check_ahead(path, KIND);
        checked.map_err(|source| Error::Io { path: path.into(), source })
    }

    /// Writes a configuration file, whole or not at all. It replaces no other kind of file.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        destination::check(path, KIND)
            .and_then(|()| files::write_whole(path, self.to_toml().as_bytes()))
            .map_err(|source| Error::Io { path: path.into(), source })
    }

    pub(super) fn to_toml(&self) -> String {
        let lines: String = self.toml_lines().into_iter().map(|line| line + "\n").collect();
        format!("# HDF5 cache settings. A field left out keeps the program's own value.\nformat = {FORMAT}\n{lines}")
    }

    #[doc(hidden)]
    pub fn toml_lines(&self) -> Vec<String> {
        let fields = self.all_entries().map(|(field, value)| format!("{} = {}", field.name, toml_value(field, &value)));
        let sections = self.sections.iter().flat_map(|(pattern, section)| {
            [format!("[{SECTIONS}.{}]", serde_json::json!(pattern))].into_iter().chain(section.toml_lines())
        });
        fields.chain(sections).collect()
    }
}

fn toml_value(field: Key, value: &Value) -> String {
    if let Some(mode) = field.kind.mode_name(value) {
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

struct Source<'a> {
    text: &'a str,
    origin: &'a str,
}

fn parse(text: &str, origin: &str) -> Result<Settings, Error> {
    let source = Source { text, origin };
    let table = DeTable::parse(text).map_err(|error| {
        let message = format!("this is not TOML ({}); write lines such as max_size = \"8MiB\"", error.message());
        source.fault(error.span().map_or(0, |span| span.start), message)
    })?;
    let named =
        |name: &'static str| table.get_ref().iter().filter(move |(key, _)| key.get_ref().eq_ignore_ascii_case(name));
    // A newer format is the likelier cause of an unknown key, so it is reported first.
    if let Some((key, value)) = named("format").find(|(_, value)| integer(value.get_ref()) != Some(FORMAT)) {
        let written = text.get(value.span()).unwrap_or_default();
        return Err(
            source.fault(key.span().start, format!("format is {written}, but this proftune reads format {FORMAT}"))
        );
    }
    let mut settings = source.fields(table.get_ref(), &["format", SECTIONS], &Settings::default())?;
    let misshapen =
        |at: usize| source.fault(at, format!("a section is written as [{SECTIONS}.\"*.h5\"], with its fields below"));
    let mut sections = Vec::new();
    for (key, value) in named(SECTIONS) {
        sections.extend(value.get_ref().as_table().ok_or_else(|| misshapen(key.span().start))?);
    }
    sections.sort_by_key(|(pattern, _)| pattern.span().start);
    for (pattern, section) in sections {
        let (at, pattern) = (pattern.span().start, pattern.get_ref());
        if settings.sections.len() == MOST_SECTIONS
            || pattern.len() > LONGEST_PATTERN
            || pattern.contains(char::is_control)
        {
            let limits =
                format!("a file may have {MOST_SECTIONS} sections, with patterns of {LONGEST_PATTERN} printable bytes");
            return Err(source.fault(at, limits));
        }
        let section = source.fields(section.get_ref().as_table().ok_or_else(|| misshapen(at))?, &[], &settings)?;
        settings.sections.push((pattern.to_string(), section));
    }
    Ok(settings)
}

impl Source<'_> {
    fn line_at(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    fn fault(&self, offset: usize, message: String) -> Error {
        Error::Syntax { origin: self.origin.into(), line: self.line_at(offset), message }
    }

    /// Those of one table, but for the keys in `skipped`. HDF5 must accept them over `outer`.
    fn fields(&self, table: &DeTable, skipped: &[&str], outer: &Settings) -> Result<Settings, Error> {
        let mut pairs: Vec<_> = table.iter().collect();
        pairs.sort_by_key(|(key, _)| key.span().start);
        let (mut settings, mut offsets) = (Settings::default(), BTreeMap::new());
        for (key, value) in pairs {
            let (at, name) = (key.span().start, key.get_ref().to_ascii_lowercase());
            if skipped.contains(&&*name) {
                continue;
            }
            let (name, kind) = Key::all()
                .map(|key| (key.name, key.kind))
                .find(|key| key.0 == name)
                .ok_or_else(|| self.fault(at, unknown_key(&name, value.get_ref())))?;
            if let Some(first) = offsets.insert(name, at) {
                return Err(self.fault(at, format!("{name} is already set on line {}", self.line_at(first))));
            }
            let written = self.text.get(value.span()).unwrap_or_default();
            field_value(kind, value.get_ref()).and_then(|value| settings.set(name, &value)).ok_or_else(|| {
                let takes = other_keys::range_of(name).map_or_else(|| expected(kind), Into::into);
                self.fault(at, format!("{name} is {written}, but it takes {takes}"))
            })?;
        }
        outer.under(&settings).applied_to(&CacheConfig::default()).map_err(|violation| {
            let at = offsets.get(violation.field()).or_else(|| offsets.get(violation.related_field()?));
            let line = self.line_at(at.or(offsets.values().min()).copied().unwrap_or(0));
            Error::Refused { origin: self.origin.into(), line, violation }
        })?;
        Ok(settings)
    }
}

fn unknown_key(key: &str, value: &DeValue) -> String {
    if value.is_table() {
        return format!(
            "there is no section [{key}]; the fields go at the top of the file, or under [{SECTIONS}.\"PATTERN\"]"
        );
    }
    // Comparing a very long key would take seconds, and none is near a name.
    let names = Key::all().map(|key| key.name).chain(["format"]).filter(|_| key.len() <= 100);
    let likeness = |name: &&str| strsim::normalized_damerau_levenshtein(key, name) + strsim::jaro_winkler(key, name);
    match names.max_by(|a, b| likeness(a).total_cmp(&likeness(b))).filter(|name| likeness(name) > 1.1) {
        Some("format") if key == "format" => "format goes at the top of the file".into(),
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
