//! The call that the compiler puts at the start of each block.

use crate::tables::Known;
use crate::{link, threads};
use proftune_wire::flow::table::{REPEATS, Step};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::compiler_fence;

/// Passes on where it was called from, and the caller's frame pointer.
#[unsafe(naked)]
#[unsafe(no_mangle)]
extern "C" fn __sanitizer_cov_trace_pc() {
    std::arch::naked_asm!("mov rdi, [rsp]", "mov rsi, rbp", "jmp {}", sym event)
}

/// Most events change only their own call, so this needs no stack.
extern "C" fn event(address: u64, base: u64) {
    // SAFETY: the frame is this thread's innermost.
    match unsafe { threads::current().frame.get().as_mut().map(|frame| (frame.usual_step(address, base), frame)) } {
        Some((Some(step), frame)) if step.flags == 0 => frame.advance(step),
        Some((Some(step), frame)) if step.flags & REPEATS != 0 => {
            let is_done = frame.extend_streak(step);
            if !is_done {
                repeat(address, base, step);
            }
        }
        _ if link::is_open() => other_event(address, base),
        _ => {}
    }
}

/// Keeps the thread's signal handlers out of the area while `count` changes it.
#[inline(always)]
fn guarded(base: u64, count: impl FnOnce()) {
    let thread = threads::current();
    // A handler runs below the frame that it interrupts. A block at or above that follows a jump out of a handler.
    if base < thread.busy_at.get() {
        let area = thread.area.get();
        // SAFETY: the area is this thread's, and the interrupted call does not use this field.
        return if !area.is_null() {
            unsafe { (*area).interrupted += 1 }
        };
    }
    thread.busy_at.set(base);
    compiler_fence(SeqCst);
    count();
    compiler_fence(SeqCst);
    thread.busy_at.set(0);
}

#[inline(never)]
extern "C" fn repeat(address: u64, base: u64, step: &Step) {
    let mut is_done = false;
    // SAFETY: the area is this thread's, and guarded. A handler that ran just now may have left a frame on top.
    guarded(base, || unsafe {
        let Some(area) = threads::current().area.get().as_mut().filter(|area| !area.is_crowded()) else { return };
        is_done = area.top().is_some_and(|frame| frame.is_at(base)) && area.repeat(step).is_some();
    });
    if !is_done {
        other_event(address, base);
    }
}

#[inline(never)]
extern "C" fn other_event(address: u64, base: u64) {
    // SAFETY: the area is this thread's, and guarded.
    guarded(base, || unsafe {
        let Some(area) = threads::area() else { return };
        threads::current().frame.set(null_mut());
        if threads::end_calls_below(area, base).is_some() {
            (*area).arrive(address, base, &Known);
            threads::current().frame.set((*area).top().map_or(null_mut(), std::ptr::from_mut));
        }
    });
}
