//! A lock that cannot hang the program. Where an ordinary one would wait for ever, this one fails, then and from then on.

use crate::nesting;
use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicUsize, Ordering::*};
use std::time::Duration;

const FREE: usize = 0;
const POISONED: usize = 1;

const YIELDS: u32 = 200;
/// A waiter gives up after this many sleeps of a millisecond. A deadline would also expire while the process is stopped.
const SLEEPS: u32 = 10_000;

pub struct Lock<T> {
    /// The thread that holds it, or one of the two constants.
    owner: AtomicUsize,
    value: UnsafeCell<T>,
}

// SAFETY: `owner` gives one thread at a time access to the value.
unsafe impl<T: Send> Sync for Lock<T> {}

fn this_thread() -> usize {
    // SAFETY: it takes no arguments.
    unsafe { libc::pthread_self() as usize }
}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Lock { owner: AtomicUsize::new(FREE), value: UnsafeCell::new(value) }
    }

    /// `None` if the lock is poisoned. `work` must not wait for HDF5 or for `dlopen`, which call back into the hooks.
    #[inline]
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.acquire().then(|| {
            // SAFETY: the lock is held.
            let result = work(unsafe { &mut *self.value.get() });
            unsafe { self.release() };
            result
        })
    }

    #[inline]
    pub fn acquire(&self) -> bool {
        self.owner.compare_exchange(FREE, this_thread(), Acquire, Relaxed).is_ok() || self.wait()
    }

    /// A thread meets its own lock in a signal handler. Another's stays held if a handler has left by `exit` or `longjmp`.
    #[cold]
    fn wait(&self) -> bool {
        for attempt in 0..YIELDS + SLEEPS {
            match self.owner.compare_exchange(FREE, this_thread(), Acquire, Relaxed) {
                Ok(_) => return true,
                Err(owner) if owner == POISONED || owner == this_thread() => break,
                Err(_) if attempt < YIELDS => std::thread::yield_now(),
                Err(_) => nesting::own_io(|| std::thread::sleep(Duration::from_millis(1))),
            }
        }
        self.poison();
        false
    }

    pub fn poison(&self) {
        self.owner.store(POISONED, Relaxed);
    }

    /// # Safety
    /// The calling thread must be done with the value.
    #[inline]
    pub unsafe fn release(&self) {
        self.owner.compare_exchange(this_thread(), FREE, Release, Relaxed).ok();
    }

    /// The thread that held the lock at a fork is gone in the child, and may have left the value half changed.
    ///
    /// # Safety
    /// The process must have no other thread.
    pub unsafe fn recover_after_fork(&self, fresh: T) {
        if ![FREE, POISONED, this_thread()].contains(&self.owner.load(Acquire)) {
            unsafe { self.value.get().write(fresh) };
            self.owner.store(FREE, Release);
        }
    }
}
