//! Running a program with the recorder inside it. The recorder's own sources are in `recorder/`.

mod child;
mod install;
mod launch;
mod unreached;
#[allow(dead_code, reason = "the recorder uses the other direction")]
pub(crate) mod wire;

pub(crate) use child::describe_status;
pub use launch::Program;
pub(crate) use launch::{Finished, Launch, Streams, run_shell};
