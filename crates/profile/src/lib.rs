//! [`Trial`], the one table of measurements, with its readers, writers and analyses.

pub mod analysis;
mod builder;
mod column;
mod derive;
mod error;
mod event;
mod event_kind;
mod formula;
#[doc(hidden)]
pub mod group;
mod metadata;
mod metric;
mod names;
mod pprof;
mod profiler;
mod read;
mod record;
#[doc(hidden)]
pub mod run_folder;
mod select;
mod thread;
mod trial;
mod value_type;
mod write;

pub use builder::TrialBuilder;
pub use column::Column;
pub use error::Error;
pub use event::Event;
pub use event_kind::EventKind;
pub use metric::MetricRole;
#[doc(hidden)]
pub use metric::{is_derived, is_time};
pub use profiler::Profiler;
pub use proftune_base::program::Program;
#[doc(hidden)]
pub use proftune_base::routine_name as name;
pub use proftune_base::routine_name::Location;
pub use read::{FOLDER_READER, FolderReader, OpenOptions, WALL_SECONDS};
pub use record::{HAS_COUNTERS, PEAK_MEMORY, RecordOptions, Recorded, record};
pub use select::Filter;
pub use thread::ThreadId;
#[doc(hidden)]
pub use trial::Provenance;
pub use trial::Trial;
pub use value_type::ValueType;
pub use write::Format;
#[doc(hidden)]
pub use write::folded::stacks as folded_stacks;
#[doc(hidden)]
pub use write::spreadsheet;

use proftune_base::destination::PPK_MAGIC;

/// The group of the timer that spans a whole run of the in-process timers.
#[doc(hidden)]
pub const OVERALL_GROUP: &str = "OVERALL";

/// The metadata field in which they say which timers were stopped out of order.
#[doc(hidden)]
pub const MISORDERED: &str = "Timers misordered";

pub use read::fuzz;
