//! The clocks, and the one word in which a running total is kept.

use super::{Clock, TimersOptions};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

/// 0 if the clock is that of a thread which has ended.
pub fn nanoseconds(clock: libc::clockid_t) -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` outlives the call.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

#[inline(always)]
fn cycles() -> u64 {
    // SAFETY: every x86-64 processor has the instruction.
    #[cfg(target_arch = "x86_64")]
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    0
}

/// Its rate must not change with the processor's, and Linux withdraws it if the cores' counters disagree.
fn has_steady_counter() -> bool {
    #[cfg(target_arch = "x86_64")]
    #[allow(unused_unsafe, reason = "older compilers need it")]
    // SAFETY: every x86-64 processor has the instruction, and this leaf.
    let is_invariant = unsafe { std::arch::x86_64::__cpuid(0x8000_0007) }.edx >> 8 & 1 == 1;
    #[cfg(not(target_arch = "x86_64"))]
    let is_invariant = false;
    let sources = || std::fs::read_to_string("/sys/devices/system/clocksource/clocksource0/available_clocksource");
    is_invariant && sources().is_ok_and(|sources| sources.split_whitespace().any(|source| source == "tsc"))
}

/// The counter and the system's clock at one moment: the tightest of a few tries, as one may be interrupted.
fn both_clocks() -> [u64; 2] {
    let bracket = |_| {
        let (before, time, after) = (cycles(), nanoseconds(libc::CLOCK_MONOTONIC), cycles());
        (after.wrapping_sub(before), [before / 2 + after / 2, time])
    };
    (0..4).map(bracket).min().unwrap_or_default().1
}

enum WallClock {
    /// With both clocks at the first use in this process, to find its rate from.
    Counter([u64; 2]),
    System,
    Given(Clock),
}

pub struct Clocks {
    wall: WallClock,
    pub cpu_time: bool,
    /// Whether a start or stop needs only the cycle counter.
    pub is_counter_alone: bool,
}

impl Clocks {
    pub fn new(options: &TimersOptions) -> Self {
        static FIRST: OnceLock<Option<[u64; 2]>> = OnceLock::new();
        let counter = || {
            FIRST.get_or_init(|| has_steady_counter().then(both_clocks)).map_or(WallClock::System, WallClock::Counter)
        };
        let wall = options.clock.clone().map_or_else(counter, WallClock::Given);
        Clocks {
            is_counter_alone: matches!(wall, WallClock::Counter(_)) && !options.cpu_time,
            wall,
            cpu_time: options.cpu_time,
        }
    }

    #[inline(always)]
    pub fn ticks(&self) -> u64 {
        match &self.wall {
            WallClock::Counter(_) => cycles(),
            WallClock::System => nanoseconds(libc::CLOCK_MONOTONIC),
            WallClock::Given(clock) => clock(),
        }
    }

    /// Valid only if `is_counter_alone`.
    #[inline(always)]
    pub fn counter() -> u64 {
        cycles()
    }

    pub fn ticks_per_nanosecond(&self) -> f64 {
        let WallClock::Counter([first_count, first_time]) = self.wall else { return 1.0 };
        let [count, time] = both_clocks();
        count.saturating_sub(first_count).max(1) as f64 / time.saturating_sub(first_time).max(1) as f64
    }
}

/// Twice the ticks so far, or while running, twice those less the time of the start, plus 1.
///
/// One thread changes it. As it is one word, another can read it at any moment with no lock.
#[derive(Default)]
pub struct Stopwatch(AtomicI64);

#[derive(Clone, Copy)]
pub struct StopwatchReading(i64);

impl Stopwatch {
    #[inline(always)]
    pub fn start(&self, now: u64) {
        self.0.store(self.0.load(Relaxed).wrapping_sub((now << 1) as i64) | 1, Relaxed);
    }

    #[inline(always)]
    pub fn stop(&self, now: u64) {
        self.0.store(self.0.load(Relaxed).wrapping_add((now << 1) as i64) & !1, Relaxed);
    }

    pub fn reading(&self) -> StopwatchReading {
        StopwatchReading(self.0.load(Relaxed))
    }

    /// The ticks so far, and whether it is running. A stop while the clock is read would add time that never was.
    pub fn read(&self, clock: impl Fn() -> u64) -> (u64, bool) {
        let attempt = || {
            let reading = self.reading();
            let now = if reading.is_running() { clock() } else { 0 };
            (!reading.is_running() || self.reading().0 == reading.0, (reading.ticks(now), reading.is_running()))
        };
        (0..100).map(|_| attempt()).find(|&(is_steady, _)| is_steady).unwrap_or_else(attempt).1
    }
}

impl StopwatchReading {
    pub fn is_running(self) -> bool {
        self.0 & 1 == 1
    }

    /// `now` must be read after the glimpse.
    fn ticks(self, now: u64) -> u64 {
        (self.0.wrapping_add(if self.is_running() { (now << 1) as i64 } else { 0 }) >> 1).max(0) as u64
    }
}
