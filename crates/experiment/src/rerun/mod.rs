//! Running a command again from the state that its first run saw, and leaving no trace.
//!
//! The first run is a plain one, on the user's real files. A [`Watch`] saves each file just before that run changes it.
//! A [`Stage`] then runs the command again: in a private view in which those changes are undone, or, where that cannot
//! be had, in place if that is known to do no harm.

mod capture;
mod contents;
mod first_run;
mod forked;
mod input;
mod journal;
mod launchers;
mod listing;
mod namespaces;
mod peers;
mod programs;
mod relay;
mod results;
mod safety;
mod scratch;
mod stage;
mod supervisor;
mod view;
mod watch;
mod watcher;
mod worker;

pub use contents::{Parts, ValueDigester};
pub use first_run::{FirstRun, Sightings};
pub use scratch::Scratch;
pub use stage::{Ending, Stage};
pub use watch::Watch;
