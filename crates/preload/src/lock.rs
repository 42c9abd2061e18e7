//! A lock that can be held across `fork`, which `std`'s mutex cannot.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, Ordering};

pub struct Lock<T> {
    taken: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: `taken` gives one thread at a time access to the value.
unsafe impl<T: Send> Sync for Lock<T> {}

impl<T> Lock<T> {
    pub const fn new(value: T) -> Self {
        Lock { taken: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    /// `work` must not call HDF5 or the dynamic loader, which have locks of their own and call back into the hooks.
    pub fn with<R>(&self, work: impl FnOnce(&mut T) -> R) -> R {
        self.acquire();
        // SAFETY: the lock is held.
        let result = work(unsafe { &mut *self.value.get() });
        unsafe { self.release() };
        result
    }

    pub fn acquire(&self) {
        while self.taken.swap(true, Ordering::Acquire) {
            std::thread::yield_now();
        }
    }

    /// # Safety
    /// The calling thread must have acquired the lock.
    pub unsafe fn release(&self) {
        self.taken.store(false, Ordering::Release);
    }
}
