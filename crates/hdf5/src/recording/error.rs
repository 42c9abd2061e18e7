//! What can go wrong in reading or writing a recording.

use std::io;
use std::path::{Path, PathBuf};

/// Why a recording could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{}: {message}", path.display())]
    Format { path: PathBuf, message: String },
    #[error("{}:{line}: {message}", path.display())]
    Line { path: PathBuf, line: u64, message: String },
    #[error(transparent)]
    Memory(#[from] proftune_base::memory::OutOfMemory),
}

impl Error {
    pub(crate) fn io(path: &Path, source: io::Error) -> Self {
        Error::Io { path: path.into(), source }
    }

    pub(crate) fn format(path: &Path, message: String) -> Self {
        Error::Format { path: path.into(), message }
    }

    pub(crate) fn newer(path: &Path, version: u32) -> Self {
        Error::format(path, format!("this is format {version}, which only a newer proftune can read"))
    }
}
