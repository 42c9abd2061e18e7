//! The library's own threads, which go by its name.

use std::thread;

pub const NAME: &str = "proftune";

pub fn builder() -> thread::Builder {
    thread::Builder::new().name(NAME.into())
}

pub fn is_own() -> bool {
    thread::current().name() == Some(NAME)
}
