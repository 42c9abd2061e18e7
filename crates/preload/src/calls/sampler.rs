//! Lets most calls of a quick and frequent function pass untimed. The next one that is timed stands for them.
//!
//! Threads share a sampler without a lock. A race can only miscount a few calls.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// Every call is timed until there have been this many.
const WARM_UP: u32 = 200;
/// On average, the calls that one stands for take no longer than this together, and are no more than this many.
const NANOS_FOR_ONE: u32 = 60_000;
const MOST_FOR_ONE: u32 = 32;

pub struct Sampler {
    /// The calls that may still pass, and how many that was at first.
    left: AtomicU32,
    granted: AtomicU32,
    timed: AtomicU32,
    /// Running means of the calls that were timed: of all their time, and of the library's part.
    nanos: AtomicU32,
    library_nanos: AtomicU32,
}

/// The calls that passed since the last that was timed.
#[derive(Clone, Copy, Default)]
pub struct Passed {
    pub calls: u64,
    /// An estimate, without the storage's time.
    pub library_nanos: u64,
}

/// A call that was interrupted must not move the mean far.
fn follow(mean: &AtomicU32, nanos: u64, weight: u32) -> u32 {
    let old = mean.load(Relaxed);
    let new = nanos.min(u64::from(old) * 16 + 10_000).min(1 << 24) as u32;
    let followed = (old * (weight - 1) + new) / weight;
    mean.store(followed, Relaxed);
    followed
}

impl Sampler {
    pub const fn new() -> Self {
        let [left, granted, timed, nanos, library_nanos] = [const { AtomicU32::new(0) }; 5];
        Sampler { left, granted, timed, nanos, library_nanos }
    }

    #[inline]
    pub fn lets_pass(&self) -> bool {
        let left = self.left.load(Relaxed);
        if left > 0 {
            self.left.store(left - 1, Relaxed);
        }
        left > 0
    }

    /// None pass while their mean is over `longest`. `random` keeps the samples out of step with any loop.
    pub fn take_timed(&self, [nanos, library_nanos]: [u64; 2], longest: u32, random: u32) -> Passed {
        let timed = self.timed.load(Relaxed).saturating_add(1);
        self.timed.store(timed, Relaxed);
        let (mean, library) =
            (follow(&self.nanos, nanos, timed.min(16)), follow(&self.library_nanos, library_nanos, timed.min(16)));
        let usual = if timed < WARM_UP || mean > longest {
            0
        } else {
            (NANOS_FOR_ONE / mean.max(1)).saturating_sub(1).min(MOST_FOR_ONE)
        };
        let (calls, next) =
            (self.granted.load(Relaxed).saturating_sub(self.left.load(Relaxed)), random % (2 * usual + 1));
        self.granted.store(next, Relaxed);
        self.left.store(next, Relaxed);
        Passed { calls: calls.into(), library_nanos: u64::from(calls) * u64::from(library) }
    }

    /// For a function whose calls have turned out to need following.
    pub fn start_again(&self) {
        self.timed.store(0, Relaxed);
    }
}
