//! The call that the compiler puts at the start of each block.

use crate::flow_wire::counter::Area;
use crate::flow_wire::message::ASK_DRAIN;
use crate::tables::Known;
use crate::{link, threads};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::compiler_fence;

/// Passes on where it was called from, and the caller's frame pointer.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_trace_pc() {
    std::arch::naked_asm!("mov rdi, [rsp]", "mov rsi, rbp", "jmp {}", sym event)
}

extern "C" fn event(address: u64, base: u64) {
    let thread = threads::current();
    let area = thread.area.get();
    // A signal handler runs below the frame that it interrupts. A block at or above it follows a jump out of one.
    if base < thread.busy_at.get() {
        // SAFETY: the area is this thread's, and the interrupted call does not use this field.
        return if area.is_null() {
        } else {
            unsafe { (*area).interrupted += 1 }
        };
    }
    thread.busy_at.set(base);
    compiler_fence(SeqCst);
    // SAFETY: the area is this thread's, and `busy_at` keeps its signal handlers out.
    if !unsafe { area.as_mut() }.is_some_and(|area| !area.is_crowded() && area.go_on(address, base, &Known)) {
        unusual_event(address, base);
    }
    compiler_fence(SeqCst);
    thread.busy_at.set(0);
}

#[inline(never)]
fn unusual_event(address: u64, base: u64) -> Option<()> {
    let area = threads::area()?;
    // SAFETY: as in `event`.
    unsafe { end_calls_below(area, base).and_then(|()| (*area).arrive(address, base, &Known)) }
}

/// The area must be the calling thread's. No reference to it lives while the library drains it.
pub unsafe fn end_calls_below(area: *mut Area, base: u64) -> Option<()> {
    while !unsafe { (*area).end_calls_below(base, &Known) } {
        link::ask(ASK_DRAIN, unsafe { (*area).id })?;
    }
    Some(())
}
