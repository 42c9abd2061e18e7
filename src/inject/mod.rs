//! Running a program with code of ours inside it. The sources of that are in `recorder/` and `flow_runtime/`.

mod child;
#[allow(dead_code, reason = "the flow runtime uses the other direction")]
pub(crate) mod flow_wire;
pub(crate) mod install;
mod launch;
mod mpi;
mod reports;
mod unreached;
#[allow(dead_code, reason = "the recorder uses the other direction")]
pub(crate) mod wire;

pub(crate) use child::{Error as ChildError, describe_status};
pub use launch::Program;
pub(crate) use launch::{Finished, Launch, Streams, run_shell};
