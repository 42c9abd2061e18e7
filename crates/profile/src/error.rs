//! What can go wrong in reading, narrowing and writing a trial.

use proftune_base::progress::Cancelled;
use std::io;
use std::path::PathBuf;

/// Why a trial could not be read, made or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: io::Error },
    /// The file or folder is damaged, or holds no profile.
    #[error("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    Format { path: PathBuf, line: Option<u64>, message: String },
    /// A name, pattern or expression does not suit this trial.
    #[error("{0}")]
    Argument(String),
    /// A program, or the perf that samples it, could not be run.
    #[error("{0}")]
    Program(String),
    #[error("cannot start threads: {0}")]
    Threads(String),
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Memory(#[from] proftune_base::memory::OutOfMemory),
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Error::Cancelled
    }
}

impl From<rayon::ThreadPoolBuildError> for Error {
    fn from(error: rayon::ThreadPoolBuildError) -> Self {
        Error::Threads(error.to_string())
    }
}
