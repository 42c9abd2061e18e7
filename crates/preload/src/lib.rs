//! The shared object that `LD_PRELOAD` puts into an unmodified program.
//!
//! It applies settings to every HDF5 file that the program opens. When asked, it captures each cache's trace, and
//! reports what the program is about to change. It has no HDF5 headers or link dependency. Whatever goes wrong here,
//! the program must behave as it would have alone: nothing panics, prints or waits for ever, no HDF5 call is made that
//! could fail, and `errno` is left as found.

#![deny(clippy::indexing_slicing)]

#[macro_use]
mod interpose;

mod access_list;
mod callers;
mod change_hooks;
mod dataset_calls;
mod dataset_list;
mod datasets;
mod exit;
mod file_calls;
mod hdf5;
mod hdf5_hooks;
mod imports;
mod io_hooks;
mod last_seen;
mod latency;
mod layout;
mod list;
mod locate;
mod lock;
mod nesting;
mod objects;
mod private_calls;
mod process_hooks;
mod queries;
mod selection;
mod session;
mod spool;
mod streams;
mod sys;
mod trace;
mod trace_guard;
mod watcher;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = session::tally_peak_resident;

extern "C" fn on_load() {
    nesting::own_io(|| {
        objects::register_fork_handlers();
        // SAFETY: the preload is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        if session::is_recording() || session::is_watching() {
            callers::load_unwinder();
        }
        session::announce_process();
    });
}

/// A fork does not wait for the recording's locks. The program's own handlers may wait for a thread that needs them.
unsafe extern "C" fn in_child() {
    // SAFETY: the child of a fork has one thread.
    nesting::own_code(|| unsafe {
        streams::after_fork_in_child();
        datasets::after_fork_in_child();
    });
}
