//! What can go wrong in recording, replaying and tuning.

use super::RecordingError;
use proftune_base::process::Error as ChildError;
use proftune_base::progress::Cancelled;
use std::io;

/// Why a program could not be recorded, run or tuned, or a file rewritten. The text says what to do about it.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error(transparent)]
    Recording(#[from] RecordingError),
    #[error(transparent)]
    Rules(#[from] proftune_rules::Error),
    /// The settings cannot be used with this program or recording.
    #[error("{0}")]
    Settings(String),
    #[error("{0}")]
    Options(String),
    #[error("cannot install the recorder: {0}; set PROFTUNE_CACHE_DIR to a folder that only you can write to")]
    Install(io::Error),
    #[error("cannot write a temporary file: {0}; set TMPDIR to a folder with room")]
    Scratch(io::Error),
    #[error("cannot start threads: {0}")]
    Threads(String),
    #[error("cannot run {program}: {source}")]
    Start { program: String, source: io::Error },
    /// The program failed, or the recorder saw no HDF5 file in it.
    #[error("{0}")]
    Program(String),
    #[error("cannot repack {}: {reason}", path.display())]
    Repack { path: std::path::PathBuf, reason: String },
    #[error("cancelled")]
    Cancelled,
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
