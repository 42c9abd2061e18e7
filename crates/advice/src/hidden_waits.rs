//! Waiting that has no timer of its own, and so falls to a routine around it.

use super::activity::Activity;
use super::breakdown::{Peers, TimeBreakdown, Timer};
use proftune_profile::ValueType::{Inclusive, Subroutines};

/// Ranks that spend this much alike in a routine have met in it.
const ALIKE: f64 = 0.9;

/// It calls other timers, and every rank stays in it for about as long.
pub fn may_hide_waits(breakdown: &TimeBreakdown, timer: &Timer) -> bool {
    let Some((metric, _)) = breakdown.clock.filter(|_| timer.event.sum(0, Subroutines) > 0.0) else { return false };
    let spans = breakdown.main_threads.iter().map(|&lead| timer.event.value(lead, metric, Inclusive).unwrap_or(0.0));
    matches!(timer.activity, Activity::Computation | Activity::Unmeasured)
        && spans.clone().fold(f64::MAX, f64::min) > ALIKE * spans.fold(0.0, f64::max)
}

/// By thread. One that has less of the shared work than another, and ends no sooner, must have waited.
pub fn of(breakdown: &TimeBreakdown) -> Vec<f64> {
    let is_shared = |timer: &Timer| {
        let threads = breakdown.cells(timer.event).filter(|&(_, seconds)| seconds > 0.0).take(2).count();
        threads > 1 && breakdown.peers(timer) != Peers::Workers
    };
    let around = breakdown.by_thread(|timer| may_hide_waits(breakdown, timer));
    let is_inner = |timer: &Timer| timer.activity != Activity::Unmeasured && !may_hide_waits(breakdown, timer);
    let shared = breakdown.by_thread(|timer| is_inner(timer) && (is_shared(timer) || breakdown.main_threads.len() > 1));
    let most = shared.iter().copied().fold(0.0, f64::max);
    let hidden = |thread: usize| {
        let lead = most - shared[thread] - (breakdown.seconds - breakdown.whole[thread]);
        if breakdown.is_main_thread(thread) { lead.min(around[thread]).max(0.0) } else { 0.0 }
    };
    (0..breakdown.threads()).map(hidden).collect()
}
