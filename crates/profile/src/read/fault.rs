//! What is wrong with a file, before its name is known; and how its bytes become text and numbers.

use crate::Error;
use proftune_base::memory;
use std::borrow::Cow;
use std::io;
use std::path::Path;

pub enum Fault {
    Io(io::Error),
    Format { line: Option<u64>, message: String },
}

pub const CUT_SHORT: &str = "the file is cut short, as by a killed job or a full disk";

impl Fault {
    pub fn at(line: u64, message: impl Into<String>) -> Self {
        Fault::Format { line: Some(line), message: message.into() }
    }

    pub fn whole(message: impl Into<String>) -> Self {
        Fault::Format { line: None, message: message.into() }
    }

    pub fn of(self, path: &Path) -> Error {
        match self {
            Fault::Io(source) => Error::Io { path: path.into(), source },
            Fault::Format { line, message } => Error::Format { path: path.into(), line, message },
        }
    }
}

impl std::fmt::Display for Fault {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Fault::Io(error) => error.fmt(formatter),
            Fault::Format { message, .. } => message.fmt(formatter),
        }
    }
}

impl From<io::Error> for Fault {
    /// An error that the system did not raise is about the contents.
    fn from(error: io::Error) -> Self {
        match error.kind() {
            // This is no fault of the file's, so it must not be salvaged.
            io::ErrorKind::OutOfMemory => memory::give_up(),
            _ if error.raw_os_error().is_some() => Fault::Io(error),
            io::ErrorKind::UnexpectedEof => Fault::whole(CUT_SHORT),
            _ => Fault::whole(error.to_string()),
        }
    }
}

/// A byte that is not UTF-8 becomes `\xE9`, so that names which differ stay different.
pub fn text(bytes: &[u8]) -> Cow<'_, str> {
    let escaped = |chunk: std::str::Utf8Chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii());
    std::str::from_utf8(bytes).map_or_else(|_| bytes.utf8_chunks().map(escaped).collect(), Cow::Borrowed)
}

/// Enough of some text to recognise it by.
pub fn quoted(text: &str) -> String {
    let start: String = text.chars().take(60).collect();
    format!("{start:?}{}", if start.len() < text.len() { "…" } else { "" })
}

/// Takes what C's `printf` and Java write, `-nan` and `Infinity` included.
pub fn number(word: &[u8]) -> Option<f64> {
    fast_float2::parse(word).ok()
}

/// As in TAU's reader, a timer's negative value, which comes from a clock that ran backwards, counts as 0.
pub fn clamp_negative(values: &mut [f64]) -> bool {
    let negative = values.iter_mut().filter(|value| value.is_finite() && **value < 0.0);
    negative.map(|value| *value = 0.0).count() > 0
}
