//! What the recorder and the library agree on. Both compile these files, so they use no crate.

pub mod chunks;
pub mod codec;
pub mod rank;
pub mod record;
pub mod session;
pub mod trace_line;
pub mod watch;
