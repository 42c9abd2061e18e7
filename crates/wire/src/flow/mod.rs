//! What the flow runtime and the library share. These files use no crate, since the runtime is built without any.

pub mod counter;
pub mod message;
pub mod table;
