//! Takes the last state of the files that a program never closes, and times HDF5's closing of them.
//!
//! Another thread may still be inside HDF5 at exit. A call would then wait for it, or race with it. So the state is
//! taken just before HDF5's own exit handler, which enters the library anyway, or else only if no other thread exists.

use crate::hdf5::Library;
use crate::interpose::Word;
use crate::list::List;
use crate::{calls, locate, nesting, session, streams};
use std::ffi::c_int;
use std::os::unix::fs::MetadataExt;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The process that registered [`without_other_threads`].
static PROCESS: AtomicU32 = AtomicU32::new(0);

around! {
    // Only at exit is it known whose handler this is. Those with an argument are the destructors of C++.
    [__cxa_atexit](handler: Word, argument: Word, owner: Word) -> c_int = |real| {
        let is_wanted = argument == 0 && session::get_if_ready().is_none_or(|session| session.calls_folder.is_some());
        if is_wanted {
            real(after_handler as *const () as Word, handler, owner);
        }
        let status = real(handler, argument, owner);
        if status == 0 && is_wanted {
            real(before_handler as *const () as Word, handler, owner);
        }
        status
    };
}

extern "C" fn before_handler(handler: Word) {
    if let Some(library) = locate::library_at(handler) {
        checkpoint(|other| std::ptr::eq(library, other));
        calls::before_exit_handler(library);
    }
}

extern "C" fn after_handler(_: Word) {
    calls::after_exit_handler();
}

/// Covers a library that has no exit handler, as after `H5dont_atexit`.
pub fn register() {
    PROCESS.store(std::process::id(), Relaxed);
    // SAFETY: the preload is never unloaded.
    unsafe { libc::atexit(without_other_threads) };
}

extern "C" fn without_other_threads() {
    // The folder has two links, and one more for each thread.
    let has_one_thread = || std::fs::metadata("/proc/self/task").is_ok_and(|threads| threads.nlink() == 3);
    // The child of a fork has one thread, but may have inherited HDF5's lock from another.
    if PROCESS.load(Relaxed) == std::process::id() && nesting::own_io(has_one_thread) {
        checkpoint(|_| true);
    }
}

fn checkpoint(is_safe: impl Fn(&Library) -> bool) {
    /// A library may have several handlers, and a call after the first would start it again.
    static DONE: List<&Library> = List::new();
    // A signal handler that exits may have interrupted the preload, or one of its calls into HDF5.
    if nesting::is_nested() {
        return;
    }
    nesting::own_code(|| {
        for library in streams::all().into_iter().map(|(_, opening)| opening.library) {
            let is_it = |done: &&Library| std::ptr::eq(*done, library);
            if is_safe(library) && DONE.find(is_it).is_none() {
                DONE.find_or_add(is_it, library);
                streams::checkpoint_open_files(library);
            }
        }
    });
}
