//! HDF5's cache configuration: the struct, its rules, and settings as files and as code.

mod emit;
pub(crate) mod fields;
mod layout;
mod other_keys;
mod settings;
mod toml_file;
mod validate;

pub use emit::Language;
pub use layout::*;
pub use settings::{ChunkCache, ChunkSettings, Settings};
pub use validate::Violation;
pub(crate) use validate::{LARGEST_SIZE, SMALLEST_SIZE};

use std::path::PathBuf;

/// Why settings could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    /// The text is not a configuration file.
    #[error("{origin}:{line}: {message}")]
    Syntax { origin: String, line: usize, message: String },
    /// The file is well formed, but HDF5 would refuse its values.
    #[error("{origin}:{line}: {violation}")]
    Refused { origin: String, line: usize, violation: Violation },
}
