//! [`Trial`], the one table of measurements, with its readers and writers.
//!
//! ```
//! use proftune::profile::{OpenOptions, Trial, ValueType};
//!
//! let trial = Trial::open("examples/heat.profile", &OpenOptions::default(), &mut proftune::progress::ignore)?;
//! let waits = trial.column("MPI_Allreduce()", "TIME", ValueType::Exclusive).ok_or("no such event")?;
//! assert_eq!(waits.values().len(), trial.threads().len());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builder;
mod column;
mod derive;
mod error;
mod event;
mod metadata;
mod metric;
pub(crate) mod name;
mod read;
pub(crate) mod run_folder;
mod select;
mod thread;
mod trial;
mod value_type;
mod write;

pub use builder::TrialBuilder;
pub use column::Column;
pub use error::Error;
pub use event::Event;
pub use metric::MetricRole;
pub(crate) use metric::{is_derived, is_time};
pub use name::{EventKind, Location};
pub use read::OpenOptions;
pub use select::Filter;
pub use thread::ThreadId;
pub(crate) use trial::Provenance;
pub use trial::Trial;
pub use value_type::ValueType;
pub use write::Format;
pub(crate) use write::folded::stacks as folded_stacks;
pub(crate) use write::{CSV_HEADER, spreadsheet};

/// The first bytes of a packed profile, once unzipped.
pub(crate) const PPK_MAGIC: &[u8] = b"\0P\0P\0K";

#[cfg(fuzzing)]
pub use read::fuzz;
