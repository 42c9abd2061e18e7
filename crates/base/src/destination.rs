//! Keeps an output from replacing someone's data.
//!
//! It judges by the contents, so links and other spellings of a path change nothing.

use crate::files;
use flate2::read::GzDecoder;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

const HEAD: u64 = 64 << 10;
/// The first bytes of a packed profile, once unzipped.
pub const PPK_MAGIC: &[u8] = b"\0P\0P\0K";
/// The comment in the gzip header of a profile that was converted for pprof.
pub const PPROF_COMMENT: &str = "converted by proftune";
pub const SPEEDSCOPE_OPENING: &str = r#"{"exporter":"proftune""#;
pub const CSV_HEADER: [&str; 6] = ["thread", "event", "metric", "type", "value", "group"];

/// A kind of file that proftune writes.
#[derive(Clone, Copy)]
pub enum Kind {
    Page,
    Flow,
    Ppk,
    Csv,
    Json,
    Folded,
    Pprof,
    Speedscope,
    /// With a test for a file of them that was typed by hand, which has no mark.
    Settings(fn(&str) -> bool),
}

impl PartialEq for Kind {
    fn eq(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

impl Kind {
    fn noun(self) -> &'static str {
        match self {
            Kind::Page => "a report",
            Kind::Flow => "a flow profile",
            Kind::Ppk => "a packed profile",
            Kind::Csv => "a profile exported as CSV",
            Kind::Json => "a profile exported as JSON",
            Kind::Folded => "a file of folded stacks",
            Kind::Pprof => "a profile converted for pprof",
            Kind::Speedscope => "a profile converted for speedscope",
            Kind::Settings(_) => "a file of cache settings",
        }
    }

    fn extensions(self) -> &'static [&'static str] {
        match self {
            Kind::Page => &["html", "htm"],
            Kind::Flow => &["flow"],
            Kind::Ppk => &["ppk"],
            Kind::Folded => &["folded"],
            // Any table may be someone's measurements, and any TOML file a program's input.
            Kind::Csv | Kind::Json | Kind::Pprof | Kind::Speedscope | Kind::Settings(_) => &[],
        }
    }
}

#[derive(PartialEq)]
enum Contents {
    /// No file, an empty one, or a stream.
    Nothing,
    Output(Kind),
    /// With what it is, in words.
    Data(&'static str),
    OtherText,
}

fn contents(path: &Path, wanted: Kind) -> io::Result<Contents> {
    if files::is_descriptor(path) || !fs::metadata(path).is_ok_and(|found| found.is_file()) {
        return Ok(Contents::Nothing);
    }
    let mut head = Vec::new();
    File::open(path)?.take(HEAD).read_to_end(&mut head)?;
    Ok(recognise(&head, wanted))
}

fn recognise(head: &[u8], wanted: Kind) -> Contents {
    let text = String::from_utf8_lossy(head).to_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let first = text.lines().next().unwrap_or_default();
    let opening = String::from_iter(text.chars().filter(|c| !c.is_whitespace()).take(40));
    let mut unzipped = [0; PPK_MAGIC.len()];
    let is_stack = |line: &str| line.rsplit_once(' ').is_some_and(|(_, value)| value.parse::<f64>().is_ok());
    let is_row_of_numbers =
        |line: &str| line.split([' ', ',']).all(|word| word.is_empty() || word.parse::<f64>().is_ok());
    match () {
        _ if text.is_empty() => Contents::Nothing,
        _ if head.starts_with(b"\x7fELF") || head.starts_with(b"#!") => Contents::Data("a program"),
        _ if GzDecoder::new(head).read_exact(&mut unzipped).is_ok() && unzipped == PPK_MAGIC => {
            Contents::Output(Kind::Ppk)
        }
        _ if GzDecoder::new(head).header().and_then(|header| header.comment()) == Some(PPROF_COMMENT.as_bytes()) => {
            Contents::Output(Kind::Pprof)
        }
        _ if head.contains(&0) || head.starts_with(b"\x1f\x8b") => Contents::Data("another kind of file"),
        _ if text.starts_with("<!doctype html") && text.contains(" · proftune</title>") => {
            Contents::Output(Kind::Page)
        }
        _ if text.starts_with(SPEEDSCOPE_OPENING) => Contents::Output(Kind::Speedscope),
        _ if opening.starts_with(r#"{"format":"proftune-flow""#) => Contents::Output(Kind::Flow),
        _ if text.starts_with(r#"{"format":1,"rows":["#) => Contents::Output(Kind::Json),
        _ if first == format!("\"{}\"", CSV_HEADER.join("\",\"")) => Contents::Output(Kind::Csv),
        _ if first.starts_with("# hdf5 cache settings.") => Contents::Output(Kind::Settings(|_| false)),
        _ if matches!(wanted, Kind::Settings(parses) if parses(&String::from_utf8_lossy(head))) => {
            Contents::Output(wanted)
        }
        _ if first.contains("templated_functions") || text.contains("<profile_xml") => Contents::Data("a profile"),
        _ if text.starts_with("<!doctype") || text.starts_with("<html") => Contents::OtherText,
        _ if ["thread", "event", "value"].iter().all(|word| text.contains(word))
            && text.contains("metric")
            && !is_stack(first) =>
        {
            Contents::Data("a table of measurements")
        }
        _ if text.contains("[[rule]]") => Contents::Data("a file of rules"),
        // The head may end within a line.
        _ if text.lines().rev().skip(1).chain([first]).all(|line| is_stack(line) && !is_row_of_numbers(line)) => {
            Contents::Output(Kind::Folded)
        }
        _ => Contents::OtherText,
    }
}

/// Whether `path` holds an earlier output of this kind.
pub fn holds(path: &Path, kind: Kind) -> bool {
    contents(path, kind).is_ok_and(|found| found == Contents::Output(kind))
}

/// An output may replace an earlier one of its kind, an empty file, or other text under a name made for that kind.
pub fn check(path: &Path, kind: Kind) -> io::Result<()> {
    let is_named_for_it = || {
        let extension =
            fs::canonicalize(path).ok().and_then(|real| real.extension().map(|end| end.to_ascii_lowercase()));
        extension.is_some_and(|extension| kind.extensions().iter().any(|&usual| extension == usual))
    };
    let found = match contents(path, kind)? {
        Contents::Nothing => return Ok(()),
        Contents::Output(found) if found == kind => return Ok(()),
        // Any lines that end in numbers look like folded stacks.
        Contents::OtherText | Contents::Output(Kind::Folded) if is_named_for_it() => return Ok(()),
        Contents::OtherText | Contents::Output(Kind::Folded) => "another kind of file",
        Contents::Output(found) => found.noun(),
        Contents::Data(found) => found,
    };
    let message = format!("it is {found}, not {}, so it is not replaced; name another file, or delete it", kind.noun());
    Err(io::Error::new(io::ErrorKind::AlreadyExists, message))
}

/// For refusing before long work an output that could not be written after it.
pub fn check_ahead(path: &Path, kind: Kind) -> io::Result<()> {
    files::check_writable(path).and_then(|()| check(path, kind))
}

/// Whether two paths lead to one file.
pub fn is_same_file(a: &Path, b: &Path) -> bool {
    let identity = |path| fs::metadata(path).ok().map(|found| (found.dev(), found.ino()));
    identity(a).is_some_and(|own| identity(b) == Some(own))
}
