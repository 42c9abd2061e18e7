//! Coroutines. Calls are known by their place on the stack, so each stack needs an area of its own.

use crate::threads;
use proftune_wire::flow::counter::Area;
use std::ffi::{c_int, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// A coroutine that is never resumed keeps its area, and those must not use up the program's address space.
const MOST_SUSPENDED: usize = 1024;

static SUSPENDED: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" {
    fn swapcontext(from: *mut c_void, to: *const c_void) -> c_int;
}

/// The link flags send `swapcontext` here.
#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_swapcontext(from: *mut c_void, to: *const c_void) -> c_int {
    let (own, forks) = (suspend(), threads::forks());
    let result = unsafe { swapcontext(from, to) };
    resume(own, forks);
    result
}

/// Neither this nor `resume` is inlined, since another thread may run by then.
#[inline(never)]
fn suspend() -> *mut Area {
    let thread = threads::current();
    // A signal handler that switches may have interrupted an event, which still needs the area.
    if thread.area.get().is_null() || thread.busy_at.get() != 0 {
        return null_mut();
    }
    if SUSPENDED.fetch_update(Relaxed, Relaxed, |count| (count < MOST_SUSPENDED).then_some(count + 1)).is_err() {
        threads::release();
    }
    threads::detach_area()
}

#[inline(never)]
fn resume(own: *mut Area, forks: usize) {
    if own.is_null() {
        return;
    }
    SUSPENDED.fetch_sub(1, Relaxed);
    // The thread still has an area if the coroutine before has returned.
    threads::release();
    // After a fork, the area is the parent's.
    if forks == threads::forks() {
        threads::attach_area(own);
    }
}
