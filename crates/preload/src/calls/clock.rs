//! Nanoseconds from the processor's counter where Linux trusts that, since it is read in under half the time.

use std::sync::OnceLock;

/// A shorter measurement would leave the counter's rate wrong by more than a part in a thousand.
const LEAST_CALIBRATION: u64 = 200_000;

#[derive(Clone, Copy)]
struct Moment {
    cycles: u64,
    nanos: u64,
}

static LOADED: OnceLock<Moment> = OnceLock::new();
/// A moment, and the nanoseconds of a cycle times 2³².
static RATE: OnceLock<(Moment, u64)> = OnceLock::new();

#[inline]
fn cycles() -> u64 {
    // SAFETY: every x86-64 processor has the instruction.
    #[cfg(target_arch = "x86_64")]
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    0
}

fn system_nanos() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live value.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// The tightest of a few tries, as one may be interrupted.
fn moment() -> Moment {
    let tries = (0..4).map(|_| (cycles(), system_nanos(), cycles()));
    let (before, nanos, after) = tries.min_by_key(|&(before, _, after)| after.wrapping_sub(before)).unwrap_or_default();
    Moment { cycles: before / 2 + after / 2, nanos }
}

/// Whether the program may read the counter, and Linux keeps time by it.
fn has_counter() -> bool {
    let source = || std::fs::read("/sys/devices/system/clocksource/clocksource0/current_clocksource");
    cfg!(target_arch = "x86_64") && source().is_ok_and(|source| source == b"tsc\n")
}

pub fn note_load() {
    LOADED.get_or_init(moment);
}

pub fn calibrate() -> Option<()> {
    let first = *LOADED.get().filter(|_| RATE.get().is_none() && has_counter())?;
    let last = std::iter::repeat_with(moment).find(|last| last.nanos - first.nanos >= LEAST_CALIBRATION)?;
    let rate =
        (u128::from(last.nanos - first.nanos) << 32).checked_div(last.cycles.checked_sub(first.cycles)?.into())?;
    RATE.set((last, rate as u64)).ok()
}

#[inline]
pub fn now() -> u64 {
    match RATE.get() {
        Some(&(from, rate)) => {
            from.nanos + ((u128::from(cycles().saturating_sub(from.cycles)) * u128::from(rate)) >> 32) as u64
        }
        None => system_nanos(),
    }
}
