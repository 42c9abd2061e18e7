//! Settings as a TOML file.

use crate::setting::Setting;
use crate::validate::exact_size;
use crate::value::{Kind, Value};
use crate::{CacheConfig, Error, Settings, spelling};
use proftune_base::{destination, files};
use std::collections::BTreeMap;
use std::path::Path;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const KIND: destination::Kind = destination::Kind::Settings(|text| Settings::parse(text).is_ok());
const FORMAT: i128 = 1;
const FILES: &str = "files";
const DATASETS: &str = "datasets";
const QUOTE_PATTERNS: &str =
    r#"a pattern goes in quotes, as in [files."*.h5"], [datasets."/group/name"] or [files."*.h5".datasets."name"]"#;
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
        destination::check_ahead(path, KIND).map_err(|source| Error::Io { path: path.into(), source })
    }

    /// Writes a configuration file, whole or not at all. It replaces no other kind of file.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        self.validate().map_err(Error::Invalid)?;
        destination::check(path, KIND)
            .and_then(|()| files::write_whole(path, self.to_toml().as_bytes()))
            .map_err(|source| Error::Io { path: path.into(), source })
    }

    pub(crate) fn to_toml(&self) -> String {
        let lines: String = self.toml_lines().into_iter().map(|line| line + "\n").collect();
        format!("# HDF5 cache settings. A field left out keeps the program's own value.\nformat = {FORMAT}\n{lines}")
    }

    /// The lines of a file, with a comment after each size.
    #[doc(hidden)]
    pub fn toml_lines(&self) -> Vec<String> {
        self.lines("", true)
    }

    /// For a sentence.
    #[doc(hidden)]
    pub fn in_one_line(&self) -> String {
        self.lines("", false).join(", ")
    }

    fn lines(&self, parent: &str, with_comments: bool) -> Vec<String> {
        let line = |(setting, value): (&Setting, &Value)| {
            let size = match (setting.kind, value) {
                (Kind::Size, Value::Integer(bytes)) if with_comments => exact_size(*bytes),
                _ => None,
            };
            let comment = size.map(|size| format!("  # {size}")).unwrap_or_default();
            format!("{} = {}{comment}", setting.name, toml_value(setting, value))
        };
        let mut lines = Vec::from_iter(self.entries().map(line));
        for (key, sections) in [(DATASETS, &self.datasets), (FILES, &self.sections)] {
            for (pattern, section) in sections {
                let table = format!("{parent}{key}.{}", serde_json::json!(pattern));
                lines.push(format!("[{table}]"));
                lines.extend(section.lines(&format!("{table}."), with_comments));
            }
        }
        lines
    }
}

fn toml_value(setting: &Setting, value: &Value) -> String {
    let text = spelling::plain_text(setting, value);
    match value {
        // TOML's integers end at 63 bits.
        Value::Integer(number) if i64::try_from(*number).is_ok() && setting.kind.mode_name(value).is_none() => text,
        Value::Flag(_) | Value::Real(_) => text,
        Value::Integer(_) | Value::Bytes(_) => toml::Value::from(text).to_string(),
    }
}

struct Source<'a> {
    text: &'a str,
    origin: &'a str,
}

fn parse(text: &str, origin: &str) -> Result<Settings, Error> {
    let source = Source { text, origin };
    let table = DeTable::parse(text).map_err(|error| {
        let at = error.span().map_or(0, |span| span.start);
        let is_heading =
            text.lines().nth(source.line_at(at) - 1).is_some_and(|line| line.trim_start().starts_with('['));
        let remedy = if is_heading { QUOTE_PATTERNS } else { "write lines such as max_size = \"8MiB\"" };
        source.fault(at, format!("this is not TOML ({}); {remedy}", error.message()))
    })?;
    // A newer format is the likelier cause of an unknown key, so it is reported first.
    let mut formats = named(table.get_ref(), "format");
    if let Some((at, value)) = formats.find(|(_, value)| spelling::integer(value.get_ref()) != Some(FORMAT)) {
        let written = text.get(value.span()).unwrap_or_default();
        return Err(source.fault(at, format!("format is {written}, but this proftune reads format {FORMAT}")));
    }
    source.settings(table.get_ref(), &["format", FILES, DATASETS], &Settings::default())
}

/// The values of a key in any letter case, each after the key's offset.
fn named<'a, 'i>(table: &'a DeTable<'i>, name: &str) -> impl Iterator<Item = (usize, &'a Spanned<DeValue<'i>>)> {
    let found = table.iter().filter(move |(key, _)| key.get_ref().eq_ignore_ascii_case(name));
    found.map(|(key, value)| (key.span().start, value))
}

impl Source<'_> {
    fn line_at(&self, offset: usize) -> usize {
        1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count()
    }

    fn fault(&self, offset: usize, message: String) -> Error {
        Error::Syntax { origin: self.origin.into(), line: self.line_at(offset), message }
    }

    /// Those of one table, with the sections whose keys are among `other_keys`.
    fn settings(&self, table: &DeTable, other_keys: &[&str], outer: &Settings) -> Result<Settings, Error> {
        let mut settings = self.values(table, other_keys, Some(outer))?;
        for (at, pattern, section) in self.sections(table, DATASETS)? {
            let section = self.values(section, &[], None)?;
            settings.add_dataset_section(pattern, &section).map_err(|error| self.fault(at, error.to_string()))?;
        }
        for (at, pattern, section) in self.sections(table, FILES)? {
            let section = self.settings(section, &[DATASETS], &settings)?;
            settings.add_file_section(pattern, &section).map_err(|error| self.fault(at, error.to_string()))?;
        }
        Ok(settings)
    }

    /// Each one's offset, pattern and table, in the order of the file.
    fn sections<'a, 'i>(
        &self,
        table: &'a DeTable<'i>,
        key: &str,
    ) -> Result<Vec<(usize, &'a str, &'a DeTable<'i>)>, Error> {
        let example = if key == FILES { "*.h5" } else { "/group/name" };
        let as_table = |at, value: &'a Spanned<DeValue<'i>>| {
            let misshapen = || format!("a section is written as [{key}.\"{example}\"], with its fields below");
            value.get_ref().as_table().ok_or_else(|| self.fault(at, misshapen()))
        };
        let mut sections = Vec::new();
        for (at, value) in named(table, key) {
            for (pattern, section) in as_table(at, value)? {
                let at = pattern.span().start;
                sections.push((at, pattern.get_ref().as_ref(), as_table(at, section)?));
            }
        }
        sections.sort_by_key(|&(at, ..)| at);
        Ok(sections)
    }

    /// Those of one table, but for the keys in `skipped`. HDF5 must accept them over any `outer`.
    fn values(&self, table: &DeTable, skipped: &[&str], outer: Option<&Settings>) -> Result<Settings, Error> {
        let mut pairs: Vec<_> = table.iter().collect();
        pairs.sort_by_key(|(key, _)| key.span().start);
        let (mut settings, mut offsets) = (Settings::default(), BTreeMap::new());
        for (key, value) in pairs {
            let (at, name) = (key.span().start, key.get_ref().to_ascii_lowercase());
            if skipped.contains(&&*name) {
                continue;
            }
            let setting = spelling::setting(&name).map_err(|message| match value.get_ref().is_table() {
                true => self.fault(at, format!("there is no section [{name}] here; the fields go at the top of the file or in a section, and {QUOTE_PATTERNS}")),
                false => self.fault(at, message),
            })?;
            if let Some(first) = offsets.insert(setting.name, at) {
                return Err(self.fault(at, format!("{name} is already set on line {}", self.line_at(first))));
            }
            let written = self.text.get(value.span()).unwrap_or_default();
            let value =
                spelling::value(setting, value.get_ref(), written).map_err(|message| self.fault(at, message))?;
            settings.values.insert(setting, value);
        }
        let Some(outer) = outer else { return Ok(settings) };
        outer.under(&settings).applied_to(&CacheConfig::default()).map_err(|violation| {
            let at = offsets.get(violation.field()).or_else(|| offsets.get(violation.related_field()?));
            let line = self.line_at(at.or(offsets.values().min()).copied().unwrap_or(0));
            Error::Refused { origin: self.origin.into(), line, violation }
        })?;
        Ok(settings)
    }
}
