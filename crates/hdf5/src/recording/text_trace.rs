//! Reads the text trace that HDF5 itself writes when `open_trace_file` is set.

use super::Error;
use super::distill::RecordSource;
use crate::EntryKind;
use proftune_settings::CacheConfig;
use proftune_settings::setting::Setting;
use proftune_settings::value::{Kind, Value};
use proftune_wire::record::{Configuration, Control, Record};
use proftune_wire::trace_line::{self, Event, Line};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

const HEADER: &[u8] = b"### HDF5 metadata cache trace file version ";
const CONFIGURE: &[u8] = b"H5AC_set_cache_auto_resize_config ";
const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// The size of the buffer in which HDF5 builds a line.
const LONGEST_LINE: u64 = 4096;

fn trimmed(text: &[u8]) -> &[u8] {
    text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text).trim_ascii()
}

pub fn recognises(start: &[u8]) -> bool {
    trimmed(start).starts_with(HEADER)
}

pub struct Reader {
    path: PathBuf,
    input: BufReader<File>,
    line: Vec<u8>,
    line_number: u64,
    stage: Stage,
}

enum Stage {
    BeforeHeader,
    BeforeConfiguration,
    Running,
    Ended,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let input = BufReader::with_capacity(1 << 16, File::open(path).map_err(|source| Error::io(path, source))?);
        Ok(Reader { path: path.into(), input, line: Vec::new(), line_number: 0, stage: Stage::BeforeHeader })
    }

    fn fault(&self, message: &str) -> Error {
        Error::Line { path: self.path.clone(), line: self.line_number, message: message.into() }
    }

    fn interpret(&mut self) -> Result<Option<Record>, Error> {
        let text = trimmed(&self.line);
        let parsed = trace_line::parse(text);
        match (parsed, &self.stage) {
            (Some(Line::Event(Event::Protect(entry) | Event::Insert(entry))), _)
                if EntryKind::from_number(entry.kind).is_none() =>
            {
                Err(self.fault("HDF5 has no such type of entry"))
            }
            (Some(Line::Event(event)), Stage::Running) => Ok(Some(Record::Event(event))),
            (Some(Line::Event(_)), _) => Err(self.fault("the line that gives the cache's configuration is missing")),
            (Some(Line::Ignored), _) => Ok(None),
            (None, _) if text.is_empty() => Ok(None),
            (None, Stage::BeforeHeader) if text.strip_prefix(HEADER) == Some(b"1 ###") => {
                self.stage = Stage::BeforeConfiguration;
                Ok(Some(Record::Control(Control::Open { path: self.path.as_os_str().as_encoded_bytes().into() })))
            }
            (None, Stage::BeforeHeader) => Err(self.fault("only version 1 of HDF5's trace can be read")),
            (None, _) if text.starts_with(CONFIGURE) && text.ends_with(b" -1") => Ok(None),
            (None, _) => match text.strip_prefix(CONFIGURE).and_then(parse_config) {
                Some(config) => {
                    config.validate().map_err(|violation| self.fault(&violation.to_string()))?;
                    self.stage = Stage::Running;
                    let configuration = Configuration { own: config.clone(), in_force: config };
                    Ok(Some(Record::Control(Control::Configure(Box::new(configuration)))))
                }
                // A program that was killed, or a disk that filled up, cuts the last line short.
                None if !self.line.ends_with(b"\n") && (self.line.len() as u64) < LONGEST_LINE => Ok(None),
                None => Err(self.fault("this is not a line of an HDF5 cache trace")),
            },
        }
    }
}

impl RecordSource for Reader {
    fn next(&mut self) -> Result<Option<Record>, Error> {
        while !matches!(self.stage, Stage::Ended) {
            self.line.clear();
            self.line_number += 1;
            let read = self.input.by_ref().take(LONGEST_LINE).read_until(b'\n', &mut self.line);
            if read.map_err(|source| Error::io(&self.path, source))? == 0 {
                self.stage = Stage::Ended;
                return Ok(Some(Record::Control(Control::Close { unix_nanos: 0 })));
            }
            if let Some(record) = self.interpret()? {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }
}

/// The trace's own switches are dropped: they are how the recording was made, not part of what is being tuned.
fn parse_config(text: &[u8]) -> Option<CacheConfig> {
    let text = String::from_utf8_lossy(text);
    let (before_name, after_name) = (text.split_once('"')?.0, text.rsplit_once('"')?.1);
    let mut words = before_name.split_whitespace().chain(after_name.split_whitespace());
    let mut fields: Vec<_> = Setting::fields().filter(|field| field.kind != Kind::Path).collect();
    // The trace prints the three flash fields before the two that cap growth.
    let caps = fields.iter().position(|field| field.name == "apply_max_increment")?;
    fields[caps..caps + 5].rotate_left(2);
    let mut config = CacheConfig::default();
    for field in fields {
        let word = words.next()?;
        let value = match field.kind {
            Kind::Flag => Value::Flag(word.parse::<u8>().ok()? != 0),
            // `%f` follows the program's locale.
            Kind::Real => Value::Real(word.replace(',', ".").parse().ok()?),
            // Sizes are printed as `int`, so a cap of 2 GiB or more shows as negative.
            Kind::Size => Value::Integer((word.parse::<i64>().ok()? as u32).into()),
            _ => Value::Integer(word.parse().ok()?),
        };
        field.write(&mut config, &value)?;
    }
    (config.open_trace_file, config.close_trace_file) = (false.into(), false.into());
    words.eq(["0"]).then_some(config)
}
