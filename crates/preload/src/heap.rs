//! The preload's own heap. A few lasting blocks in the program's heap can split the holes that its chunks reuse, and
//! `malloc` then gives memory back to the system and faults it in again for every chunk.

use dlmalloc::Dlmalloc;
use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, UnsafeCell};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::*};

/// Only the pages that are used take memory, but all of it counts against `ulimit -v`.
const ARENA_BYTES: usize = 1 << 20;
const PAGE: usize = 4096;
/// `malloc` maps larger blocks apart from its heap.
const LARGEST_BLOCK: usize = 128 << 10;

#[repr(align(4096))]
struct Arena(UnsafeCell<[u8; ARENA_BYTES]>);

/// Hands out the arena from its start. It holds the bytes that are gone.
struct Pages(Cell<usize>);

/// It never waits, so neither a signal handler nor the child of a fork can hang on it. `malloc` serves while it is busy.
struct Heap {
    is_busy: AtomicBool,
    blocks: UnsafeCell<Dlmalloc<Pages>>,
}

// SAFETY: `is_busy` gives one thread at a time access to both.
unsafe impl Sync for Arena {}
unsafe impl Sync for Heap {}

static ARENA: Arena = Arena(UnsafeCell::new([0; ARENA_BYTES]));

#[global_allocator]
static HEAP: Heap = Heap {
    is_busy: AtomicBool::new(false),
    blocks: UnsafeCell::new(Dlmalloc::new_with_allocator(Pages(Cell::new(0)))),
};

// SAFETY: each part of the arena is given once, and never taken back.
unsafe impl dlmalloc::Allocator for Pages {
    fn alloc(&self, size: usize) -> (*mut u8, usize, u32) {
        match self.0.get() {
            used if size > ARENA_BYTES - used => (null_mut(), 0, 0),
            used => (ARENA.0.get().cast::<u8>().wrapping_add(self.0.replace(used + size)), size, 0),
        }
    }

    fn remap(&self, _: *mut u8, _: usize, _: usize, _: bool) -> *mut u8 {
        null_mut()
    }

    fn free_part(&self, _: *mut u8, _: usize, _: usize) -> bool {
        false
    }

    fn free(&self, _: *mut u8, _: usize) -> bool {
        false
    }

    fn can_release_part(&self, _: u32) -> bool {
        false
    }

    fn allocates_zeros(&self) -> bool {
        true
    }

    fn page_size(&self) -> usize {
        PAGE
    }
}

impl Heap {
    fn unless_busy<T>(&self, work: impl FnOnce(&mut Dlmalloc<Pages>) -> T) -> Option<T> {
        (!self.is_busy.swap(true, Acquire)).then(|| {
            // SAFETY: this thread has set the flag.
            let result = work(unsafe { &mut *self.blocks.get() });
            self.is_busy.store(false, Release);
            result
        })
    }
}

// SAFETY: a block goes back to the allocator that its address shows. One that meets a busy heap stays in use.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let own = || self.unless_busy(|blocks| unsafe { blocks.malloc(layout.size(), layout.align()) });
        let block = (layout.size() <= LARGEST_BLOCK).then(own).flatten().filter(|block| !block.is_null());
        block.unwrap_or_else(|| unsafe { System.alloc(layout) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        if block.addr().wrapping_sub(ARENA.0.get().addr()) < ARENA_BYTES {
            self.unless_busy(|blocks| unsafe { blocks.free(block, layout.size(), layout.align()) });
        } else {
            unsafe { System.dealloc(block, layout) }
        }
    }
}
