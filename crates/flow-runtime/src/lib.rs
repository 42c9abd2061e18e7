//! The flow runtime: a shared object that a traced build links to, and calls at the start of every block.
//!
//! Under `flow record` it counts in memory that it shares with the library; otherwise it does nothing.
//! Whatever goes wrong here, the program must behave as it would have alone: nothing panics, prints or
//! allocates, and `errno` is left as found.

#![cfg(target_arch = "x86_64")]
#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod contexts;
mod hook;
mod link;
mod tables;
mod threads;
