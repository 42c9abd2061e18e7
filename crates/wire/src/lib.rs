//! What the library and the code that it puts inside a user's program say to each other.

#![allow(missing_docs, reason = "nothing here is public")]

pub mod calls;
pub mod chunks;
pub mod codec;
pub mod flow;
pub mod mpi_runtime;
pub mod rank;
pub mod record;
pub mod release;
pub mod session;
pub mod trace_line;
pub mod watch;
#[cfg(feature = "worker")]
pub mod worker;
