//! with the settings found.

pub mod config;
mod entry_kind;
mod error;
mod model;
mod record;
mod recording;
mod replay;
mod sweep;

pub use crate::inject::Program;
pub use crate::inject::wire::record::CacheState;
pub use entry_kind::EntryKind;
pub use error::Error;
pub use model::{KindCounts, Sample, SelfCheck};
pub use record::{RunOutcome, record, run};
pub use recording::{Error as RecordingError, Recording};
pub use replay::{FileReplay, Replay};
