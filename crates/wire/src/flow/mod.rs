//! What the flow runtime and the library share.

pub mod counter;
pub mod message;
pub mod table;
