//! HDF5 programs: running them under the preload, their recordings and call logs, the cache models, the search for
//! settings, and rewriting their files.

mod as_profile;
mod caller;
mod calls;
mod chunk_facts;
mod chunks;
mod entry_kind;
mod error;
mod facts;
mod first_run;
mod gap;
mod latency;
mod launch;
mod model;
mod proof;
mod record;
mod recording;
mod repack;
mod replay;
mod reruns;
mod search;
mod sweep;
mod to_trial;
mod tune;
mod tune_options;
mod verification;
#[doc(hidden)]
#[allow(missing_docs, reason = "only the tests use it from outside")]
pub mod worker;

pub use as_profile::open_recordings_as_trials;
pub use caller::Caller;
#[doc(hidden)]
pub use calls::Picture;
pub use calls::{
    AcceleratorShare, DatasetCost, Explanation, FileCost, MemoryUse, ProcessCost, SiteCost, TimeSlice, TimeSplit,
    explain,
};
pub use chunks::ChunkCounts;
pub use entry_kind::EntryKind;
pub use error::Error;
pub use model::{CacheState, KindCounts, Sample, SelfCheck};
pub use proftune_base::program::Program;
pub use proftune_experiment::Measurement;
pub use record::{RunOutcome, record, record_calls, run};
#[doc(hidden)]
pub use recording::is_recording;
pub use recording::{Error as RecordingError, Recording};
pub use repack::{NewLayout, RepackOptions, RepackProof, Repacking, SlowerAccess, repack};
pub use replay::{DatasetReplay, FileReplay, Replay};
pub use search::Prediction;
pub use tune::{Tuning, tune};
pub use tune_options::TuneOptions;
pub use verification::{Candidate, Verification};
