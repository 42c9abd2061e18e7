//! Tuning HDF5's caches: [`record`] a program, [`Recording::replay`] it in a model, [`tune`] it, and [`run`] it
//! with the settings found.

mod chunk_facts;
mod chunks;
pub mod config;
mod entry_kind;
mod error;
mod facts;
mod gap;
mod model;
mod proof;
mod record;
mod recording;
mod replay;
mod reruns;
mod search;
mod sweep;
mod to_trial;
mod tune;

pub use crate::experiment::Measurement;
pub use crate::inject::Program;
pub use crate::inject::wire::record::{CacheState, Caller};
pub use chunks::ChunkCounts;
pub use entry_kind::EntryKind;
pub use error::Error;
pub use model::{KindCounts, Sample, SelfCheck};
pub use proof::{Candidate, Verification};
pub use record::{RunOutcome, record, run};
pub(crate) use recording::is_recording;
pub use recording::{Error as RecordingError, Recording};
pub use replay::{DatasetReplay, FileReplay, Replay};
pub use search::Prediction;
pub use tune::{TuneOptions, Tuning, tune};
