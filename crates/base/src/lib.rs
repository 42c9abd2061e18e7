//! What every part needs: units, whole-file writes, progress, memory claims, threads, and starting a process.

#[doc(hidden)]
pub mod cache_folder;
#[doc(hidden)]
pub mod destination;
#[doc(hidden)]
pub mod files;
#[doc(hidden)]
pub mod host_state;
#[doc(hidden)]
pub mod launcher;
pub mod memory;
#[doc(hidden)]
pub mod mention;
#[doc(hidden)]
pub mod numeric;
#[doc(hidden)]
pub mod parallel;
#[doc(hidden)]
pub mod process;
#[doc(hidden)]
pub mod procfs;
pub mod program;
pub mod progress;
pub mod routine_name;
#[doc(hidden)]
pub mod threads;
pub mod units;
