//! What can go wrong in reading, recording and building a flow profile.

use super::Stale;
use proftune_base::process::Error as ChildError;
use proftune_base::progress::Cancelled;
use std::io;
use std::path::{Path, PathBuf};

/// Why a flow profile could not be read, recorded, built or used. The text says what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    /// The file is damaged, or does not belong with the others.
    #[error("{}: {message}", path.display())]
    Format { path: PathBuf, message: String },
    /// A graph, count or number that makes no sense.
    #[error("{0}")]
    Argument(String),
    #[error("{0}")]
    Stale(Stale),
    #[error("cannot run {program}: {source}")]
    Start { program: String, source: io::Error },
    /// The program ran no traced code.
    #[error("{0}")]
    Program(String),
    #[error("cannot start threads: {0}")]
    Threads(String),
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Memory(#[from] proftune_base::memory::OutOfMemory),
}

impl Error {
    pub(super) fn io(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Error::Io { path: path.into(), source }
    }

    pub(super) fn format(path: &Path, message: impl ToString) -> Self {
        Error::Format { path: path.into(), message: message.to_string() }
    }
}

/// Gives [`Error::Argument`] unless `holds`.
pub(super) fn require(holds: bool, message: impl FnOnce() -> String) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Argument(message())) }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Error::Cancelled
    }
}

impl From<ChildError> for Error {
    fn from(error: ChildError) -> Self {
        match error {
            ChildError::Start { program, source } => Error::Start { program, source },
            ChildError::Cancelled => Error::Cancelled,
        }
    }
}

impl From<rayon::ThreadPoolBuildError> for Error {
    fn from(error: rayon::ThreadPoolBuildError) -> Self {
        Error::Threads(error.to_string())
    }
}
