//! What the recorder and the library agree on. Both compile these files, so they use no crate.

pub mod codec;
pub mod record;
pub mod session;
pub mod trace_line;
