//! Sets aside, for the length of a call, two things that a host may have turned on and that Rust code cannot bear.

use std::ffi::c_int;

unsafe extern "C" {
    fn pthread_setcancelstate(state: c_int, old: *mut c_int) -> c_int;
}
const CANCEL_DISABLE: c_int = 1;

/// Thread cancellation, which would unwind through us, and floating-point traps, which any NaN would set off.
pub struct HostStateGuard {
    cancel_state: c_int,
    float_state: u32,
}

/// Gives the old value of the SSE control register.
#[cfg(target_arch = "x86_64")]
fn swap_float_state(new: u32) -> u32 {
    let mut old = 0u32;
    // SAFETY: both words are valid, and `new` is the default or what the register held.
    unsafe {
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &raw mut old, in(reg) &raw const new, options(nostack))
    };
    old
}

/// Other processors seldom have traps.
#[cfg(not(target_arch = "x86_64"))]
fn swap_float_state(new: u32) -> u32 {
    new
}

impl HostStateGuard {
    pub fn enter() -> Self {
        const ALL_MASKED: u32 = 0x1f80;
        let mut cancel_state = 0;
        // SAFETY: `cancel_state` outlives the call.
        unsafe { pthread_setcancelstate(CANCEL_DISABLE, &mut cancel_state) };
        HostStateGuard { cancel_state, float_state: swap_float_state(ALL_MASKED) }
    }
}

impl Drop for HostStateGuard {
    fn drop(&mut self) {
        swap_float_state(self.float_state);
        // SAFETY: the state is one that the same call gave.
        unsafe { pthread_setcancelstate(self.cancel_state, &mut 0) };
    }
}
