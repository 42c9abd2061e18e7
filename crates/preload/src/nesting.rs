//! Tells the preload's own calls from the program's, so that no hook acts on the former, and keeps the program's `errno`.
//!
//! A C++ exception or a cancellation may unwind through a hook, and runs no destructor there. That happens only inside
//! [`program_call`], where the state is already what the program should find.

use std::cell::Cell;
use std::ffi::c_int;

thread_local! {
    /// The program's `errno`, while this thread runs the preload's own code.
    static SAVED_ERRNO: Cell<Option<c_int>> = const { Cell::new(None) };
}

pub fn errno() -> c_int {
    // SAFETY: the location is this thread's own.
    unsafe { libc::__errno_location().read() }
}

pub fn set_errno(number: c_int) {
    // SAFETY: the location is this thread's own.
    unsafe { libc::__errno_location().write(number) }
}

/// Whether the call under way comes from the preload, or from a signal handler that interrupted it.
#[inline]
pub fn is_nested() -> bool {
    SAVED_ERRNO.get().is_some()
}

#[inline]
pub fn own_code<T>(work: impl FnOnce() -> T) -> T {
    let outer = SAVED_ERRNO.replace(Some(errno()));
    let result = work();
    SAVED_ERRNO.replace(outer).into_iter().for_each(set_errno);
    result
}

/// Makes the call that the program asked for, from inside [`own_code`].
#[inline]
pub fn program_call<T>(real: impl FnOnce() -> T) -> T {
    SAVED_ERRNO.take().into_iter().for_each(set_errno);
    let result = real();
    SAVED_ERRNO.set(Some(errno()));
    result
}

/// For the preload's own code that opens, reads, writes or sleeps. A thread could otherwise be cancelled there, where
/// the program has no cancellation point, and perhaps with a lock held.
pub fn own_io<T>(work: impl FnOnce() -> T) -> T {
    const DISABLE: c_int = 1;
    unsafe extern "C" {
        safe fn pthread_setcancelstate(state: c_int, old: &mut c_int) -> c_int;
    }
    let mut state = 0;
    pthread_setcancelstate(DISABLE, &mut state);
    let result = own_code(work);
    pthread_setcancelstate(state, &mut 0);
    result
}
