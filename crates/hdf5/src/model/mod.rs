//! An exact model of HDF5's metadata cache, and what its work costs in time and memory.

mod cache;
pub(crate) mod cost;
mod entries;
mod eviction;
mod ledger;
mod objects;
mod op;
mod policy;
mod process;
mod resize;
mod sizing;
mod state;

pub(crate) use cache::{Cache, Notice};
pub(crate) use ledger::Ledger;
pub use ledger::{KindCounts, Sample};
pub(crate) use op::{FIRST_ENTRY, Id, NO_ENTRY, Op, is_temporary};
pub(crate) use policy::{DataGrowth, Policy};
pub use process::SelfCheck;
pub(crate) use process::{ClosedCache, Process};
pub use state::CacheState;
