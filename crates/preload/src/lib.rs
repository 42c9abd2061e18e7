//! The recorder: a shared object that `LD_PRELOAD` puts into an unmodified program.
//!
//! It applies settings to every HDF5 file that the program opens. When asked, it captures each cache's trace, and
//! reports what the program is about to change. It has no HDF5 headers or link dependency, and uses no crate. Whatever
//! goes wrong here, the program must behave as it would have alone: nothing panics or prints, no HDF5 call is made
//! that could fail, and `errno` is left as found.

#![deny(clippy::unwrap_used, clippy::expect_used, clippy::panic, clippy::indexing_slicing)]
#![deny(clippy::print_stdout, clippy::print_stderr)]

#[macro_use]
mod hook;

mod access_list;
mod change_hooks;
mod dataset_hooks;
mod datasets;
mod file_hooks;
mod hdf5;
mod internal_hooks;
mod last_seen;
mod latency;
mod libc_hooks;
mod locate;
mod lock;
mod process_hooks;
mod questions;
mod selection;
mod session;
mod spool;
mod streams;
mod sys;
mod watcher;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = session::announce_process;

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = session::tally_peak_resident;
