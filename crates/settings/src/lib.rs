//! HDF5's cache configuration: the struct, its rules, and settings as files and as code.

#[cfg(feature = "text")]
mod emit;
#[doc(hidden)]
pub mod fields;
mod layout;
#[cfg(feature = "text")]
mod other_keys;
mod settings;
#[cfg(feature = "text")]
mod toml_file;
mod validate;

#[cfg(feature = "text")]
pub use emit::Language;
pub use layout::*;
pub use settings::{ChunkCache, ChunkSettings, Settings};
pub use validate::Violation;
#[doc(hidden)]
pub use validate::{LARGEST_SIZE, SMALLEST_SIZE};

/// Why settings could not be read or written.
#[cfg(feature = "text")]
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    #[error("{}: {source}", path.display())]
    Io { path: std::path::PathBuf, source: std::io::Error },
    /// The text is not a configuration file.
    #[error("{origin}:{line}: {message}")]
    Syntax { origin: String, line: usize, message: String },
    /// The file is well formed, but HDF5 would refuse its values.
    #[error("{origin}:{line}: {violation}")]
    Refused { origin: String, line: usize, violation: Violation },
}
