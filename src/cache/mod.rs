//! Tuning HDF5's metadata cache: [`record`] a program, [`Recording::replay`] it in a model, [`tune`] it, and [`run`] it
//! with the settings found.

pub mod config;
mod entry_kind;
mod error;
mod facts;
mod model;
mod proof;
mod record;
mod recording;
mod replay;
mod search;
mod sweep;
mod tune;

pub use crate::inject::Program;
pub use crate::inject::wire::record::CacheState;
pub use entry_kind::EntryKind;
pub use error::Error;
pub use model::{KindCounts, Sample, SelfCheck};
pub use proof::{Measurement, Verification};
pub use record::{RunOutcome, record, run};
pub use recording::{Error as RecordingError, Recording};
pub use replay::{FileReplay, Replay};
pub use search::Prediction;
pub use tune::{TuneOptions, Tuning, tune};
