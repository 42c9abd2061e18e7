//! The shared object that `LD_PRELOAD` puts into an unmodified program.
//!
//! It applies settings to every HDF5 file that the program opens. When asked, it accelerates the filters, logs the
//! program's calls, captures each cache's trace, and reports what the program is about to change. It has no HDF5 headers or link dependency. Whatever goes wrong here,
//! the program must behave as it would have alone: nothing panics, prints or waits for ever, no HDF5 call is made that
//! could fail, and `errno` is left as found.

#![deny(clippy::indexing_slicing)]

#[macro_use]
mod interpose;
#[macro_use]
mod hook_table;

mod accelerator;
mod access_list;
mod block_reads;
mod callers;
mod calls;
mod change_hooks;
mod creation_list;
mod dataset_calls;
mod dataset_list;
mod datasets;
mod describe;
mod exit;
mod file_calls;
mod hdf5;
mod hdf5_hooks;
mod heap;
mod imports;
mod io_hooks;
mod last_seen;
mod latency;
mod layout;
mod linked;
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
mod substitute;
mod sys;
mod trace;
mod trace_guard;
mod watcher;
mod window;
mod zlib_hooks;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = on_exit;

extern "C" fn on_load() {
    nesting::own_io(|| {
        objects::register_fork_handlers();
        // SAFETY: the preload is never unloaded.
        unsafe { libc::pthread_atfork(Some(accelerator::before_fork), None, Some(in_child)) };
        session::get().is_linked.then(linked::take_over_calls);
        accelerator::start();
        let logs_calls = session::get().calls_folder.is_some();
        logs_calls.then(calls::note_process_start);
        if logs_calls || session::is_watching() {
            callers::load_unwinder();
        }
        session::announce_process();
    });
}

extern "C" fn on_exit() {
    calls::finish();
    session::tally_peak_resident();
}

/// A fork does not wait for the recording's locks. The program's own handlers may wait for a thread that needs them.
unsafe extern "C" fn in_child() {
    // SAFETY: the child of a fork has one thread.
    nesting::own_code(|| unsafe {
        streams::after_fork_in_child();
        datasets::after_fork_in_child();
        calls::after_fork_in_child();
        accelerator::after_fork_in_child();
        block_reads::after_fork_in_child();
    });
}
