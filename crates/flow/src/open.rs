//! Opening whatever a path holds: a stored profile, coverage files, or a traced program.

use super::{Error, FlowProfile, gcov, stored, traced};
use proftune_base::memory;
use proftune_base::mention;
use proftune_base::progress::{OnProgress, Reporter, Stage};
use std::fs::File;
use std::io::Read;
use std::path::Path;

const LARGEST_FILE: u64 = 1 << 30;

/// The whole of a file that is within the limit.
pub(super) fn read(path: &Path) -> Result<Vec<u8>, Error> {
    proftune_base::files::read_bytes(path, LARGEST_FILE).map_err(Error::io(path))
}

fn parse_stored(bytes: &[u8]) -> Result<FlowProfile, String> {
    let mut text = Vec::new();
    memory::reserve_exact(&mut text, bytes.len() + 1);
    encoding_rs_io::DecodeReaderBytes::new(bytes).read_to_end(&mut text).map_err(|error| error.to_string())?;
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text);
    if text.trim_ascii_start().starts_with(b"{") {
        return stored::parse(text);
    }
    let what = if text.is_empty() { "the file is empty" } else { "this is not a flow profile" };
    Err(format!(
        "{what}; give a file from {}, a .gcda file, or the folder of a --coverage build",
        mention::call("flow_record")
    ))
}

fn is_program(path: &Path) -> bool {
    let mut magic = [0; 4];
    path.is_file() && File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok() && &magic == b"\x7fELF"
}

fn open(path: &Path, reporter: &mut Reporter) -> Result<FlowProfile, Error> {
    reporter.step(Stage::Reading, 0, 0)?;
    let mut opened = memory::catch(|| open_by_kind(path, reporter));
    if let Ok(profile) = &mut opened {
        profile.inputs = vec![(std::path::absolute(path).unwrap_or_else(|_| path.into()), false)];
    }
    opened.map_err(|error| if let Error::Memory(error) = error { Error::io(path)(error.into()) } else { error })
}

fn open_by_kind(path: &Path, reporter: &mut Reporter) -> Result<FlowProfile, Error> {
    if path.is_dir() || gcov::is_coverage_file(path) {
        gcov::open(path, reporter)
    } else if is_program(path) {
        traced::open_program(path)
    } else {
        parse_stored(&read(path)?).map_err(|message| Error::format(path, message))
    }
}

impl FlowProfile {
    /// Opens a stored profile, a `.gcda` or `.gcno` file, or a folder with those at any depth.
    ///
    /// A traced program opens as a profile with no counts. Merge runs into that to find which are stale.
    pub fn open(path: impl AsRef<Path>, on_progress: OnProgress) -> Result<Self, Error> {
        open(path.as_ref(), &mut Reporter::new(on_progress))
    }

    /// Opens several, and [merges](Self::merge) the later ones into the first.
    pub fn open_all(paths: &[impl AsRef<Path>], on_progress: OnProgress) -> Result<Self, Error> {
        let (mut merged, mut reporter) = (None::<FlowProfile>, Reporter::new(on_progress));
        for path in paths.iter().map(AsRef::as_ref) {
            let profile = open(path, &mut reporter)?;
            match &mut merged {
                Some(merged) => merged.merge(&profile).map_err(|error| match error {
                    Error::Memory(_) => error,
                    _ => Error::format(path, error),
                })?,
                None => merged = Some(profile),
            }
        }
        merged.ok_or_else(|| Error::Argument("there is no path to open".into()))
    }
}

/// A stored profile, a program, or a `.gcno` file with its `.gcda` after it.
#[doc(hidden)]
pub fn fuzz(bytes: &[u8]) -> Option<FlowProfile> {
    match bytes {
        [b'o', ..] => gcov::fuzz(bytes),
        [0x7f, ..] => traced::parse_program(bytes).ok(),
        _ => parse_stored(bytes).ok(),
    }
}
