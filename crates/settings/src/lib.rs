//! HDF5's settings: the metadata cache's struct and its rules, and [`Settings`] as files and as code.

mod acceleration;
#[cfg(feature = "text")]
mod by_name;
mod chunk_cache;
#[cfg(feature = "text")]
mod emit;
mod layout;
mod sections;
#[doc(hidden)]
pub mod setting;
mod settings;
#[cfg(feature = "text")]
mod spelling;
mod storage;
#[doc(hidden)]
pub mod table;
#[cfg(feature = "text")]
mod toml_file;
mod validate;
#[doc(hidden)]
pub mod value;

pub use acceleration::Acceleration;
pub use chunk_cache::{ChunkCache, ChunkSettings};
#[cfg(feature = "text")]
pub use emit::Language;
pub use layout::*;
pub use settings::Settings;
pub use storage::LARGEST_READ_BLOCK;
pub use validate::{LARGEST_SIZE, SMALLEST_SIZE, Violation};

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
    /// A name, value or section that was given in a call is not valid.
    #[error("{0}")]
    Argument(String),
    /// HDF5 would refuse the values that were given in calls, taken together.
    #[error(transparent)]
    Invalid(Violation),
}
