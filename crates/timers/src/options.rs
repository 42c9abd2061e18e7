//! The choice of clocks.

use std::sync::Arc;

/// A clock in nanoseconds that never runs backwards. Any thread may call it, and it must not use the timers.
pub type Clock = Arc<dyn Fn() -> u64 + Send + Sync>;

/// How to measure.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct TimersOptions {
    /// Measures each thread's CPU time too, which costs a system call at each start and stop.
    pub cpu_time: bool,
    /// In place of the wall clock.
    pub clock: Option<Clock>,
}
