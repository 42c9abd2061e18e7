//! proftune makes scientific programs faster from their own measurements.
//!
//! Its main job is in [`cache`]: it records an unmodified HDF5 program, finds the metadata cache configuration that
//! suits it, and proves the gain on the real library. The C ABI in `proftune.h` and the `proftune` command are thin
//! layers over these calls.
//!
//! ```
//! use proftune::cache::{Recording, TuneOptions};
//! use proftune::report::{Form, Render};
//!
//! let recording = Recording::open("examples/long_names.recording")?;
//! let tuning = recording.tune(&TuneOptions::default(), &mut proftune::progress::ignore)?;
//! assert!(tuning.recommended.seconds < tuning.baseline.seconds);
//! print!("{}", tuning.render(Form::Text(0)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::print_stdout, clippy::print_stderr)]

pub mod advice;
pub mod analysis;
pub mod cache;
mod destination;
pub mod experiment;
mod ffi;
mod files;
pub mod flow;
mod inject;
pub mod memory;
mod numeric;
mod parallel;
pub mod profile;
pub mod progress;
pub mod report;
mod rerun;
mod shelter;
pub mod timers;
pub mod units;

#[cfg(fuzzing)]
pub use inject::fuzz_wire;
