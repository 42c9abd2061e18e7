//! A fact for each timer and sample, and for each call from one timer to another.

use super::activity::{Activity, is_hdf5_metadata, plain_name};
use super::breakdown::{Peers, TimeBreakdown, Timer};
use super::roles::Role;
use indexmap::IndexMap;
use proftune_base::memory;
use proftune_profile::ValueType::*;
use proftune_profile::{Event, EventKind, MetricRole, Trial, name};
use proftune_rules::{Fact, Need};

/// TAU throttles a routine whose calls take less, in seconds.
const SHORT_CALL: f64 = 10e-6;
/// An exclusion list is checked against so many of the costliest routines.
const MOST_KEPT: usize = 1000;

/// The metric that meets a need, if the need is for a counter and the trial has it.
pub fn counter(trial: &Trial, need: Need) -> Option<usize> {
    let role = match need {
        Need::FloatingPoint => MetricRole::FloatingPoint,
        Need::Instructions => MetricRole::Instructions,
        Need::L1Accesses => MetricRole::L1Access,
        Need::L1Misses => MetricRole::L1Miss,
        Need::L2Accesses => MetricRole::L2Access,
        Need::L2Misses => MetricRole::L2Miss,
        Need::L3Accesses => MetricRole::L3Access,
        Need::L3Misses => MetricRole::L3Miss,
        Need::TlbMisses => MetricRole::TlbMiss,
        Need::Cycles => MetricRole::Cycles,
        _ => return None,
    };
    // TAU writes zeros for a counter that the processor refused.
    let has_counts = |&metric: &usize| trial.events().iter().any(|event| event.sum(metric, Exclusive) > 0.0);
    trial.metric_index(trial.metric_for(role)?).filter(has_counts)
}

/// As TAU's selective instrumentation files want it: with its types and language, and without its location.
fn signature(event: &Event) -> String {
    let name = event.name().trim_end_matches("[THROTTLED]");
    name.rsplit_once("[{").map_or(name, |(before, _)| before).trim().replace(char::is_control, " ")
}

/// Its part of the run. What only a rank's first thread does, apart from computing, holds up the whole rank.
pub fn share(breakdown: &TimeBreakdown, timer: &Timer, thread_seconds: f64) -> f64 {
    let has_workers = breakdown.main_threads.len() < breakdown.threads();
    if !has_workers || timer.activity == Activity::Computation || breakdown.peers(timer) != Peers::Leads {
        return timer.total / thread_seconds;
    }
    let is_lead = |thread| breakdown.is_main_thread(thread) && breakdown.roles[thread] == Role::Member;
    let cells = breakdown.cells(timer.event).filter(|&(thread, _)| is_lead(thread));
    cells.fold(0.0, |sum, (_, seconds)| sum + seconds) / breakdown.main_threads.len() as f64 / breakdown.seconds
}

/// A routine that is worth timing, and whose name has this entry of an exclusion list in it.
fn also_excluded<'a>(kept: &[&'a Event], event: &Event) -> Option<&'a str> {
    let entry = signature(event);
    kept.iter().find(|other| signature(other).contains(&entry)).map(|other| other.name())
}

pub fn facts(breakdown: &TimeBreakdown, thread_seconds: f64) -> impl Iterator<Item = Fact> {
    let trial = breakdown.trial;
    let counters = Vec::from_iter(Need::all().filter_map(|need| Some((need, counter(trial, need)?))));
    let threads = breakdown.threads() as f64;
    let is_short = |event: &Event| breakdown.total(event, Inclusive) < SHORT_CALL * event.sum(0, Calls);
    let kept = breakdown.timers.iter().map(|timer| timer.event).filter(|event| !is_short(event));
    let kept = Vec::from_iter(kept.take(MOST_KEPT));
    let timers = breakdown.timers.iter();
    let timers = timers.map(move |timer| (timer.event, timer.activity, share(breakdown, timer, thread_seconds)));
    let samples = trial.events().iter().filter(|event| event.kind() == EventKind::Sample);
    let samples =
        samples.map(move |event| (event, Activity::of(event), breakdown.total(event, Exclusive) / thread_seconds));
    timers.chain(samples).map(move |(event, activity, share)| {
        // Even at a microsecond each, fewer calls would cost too little to be listed.
        let is_listed = is_short(event) && event.sum(0, Calls) / threads >= (1e3 * breakdown.seconds).max(1e3);
        let [exclusive, inclusive] = [Exclusive, Inclusive].map(|of| breakdown.total(event, of) / threads);
        let calls = event.column(0, Calls).map(|calls| calls.sum() / threads);
        let fact = Fact::about("event", event.name())
            .with("event", event.name())
            .with("routine", name::routine(event.name()))
            .with("signature", signature(event))
            .with("groups", event.groups().join("|"))
            .with("activity", if event.kind().is_flat() { activity.name() } else { "sample" })
            .with("hdf5_metadata", activity == Activity::Io && is_hdf5_metadata(&plain_name(event)))
            .with("throttled", event.is_throttled())
            .with("seconds", exclusive)
            .with("inclusive", inclusive)
            .with_known("longest", breakdown.longest(event))
            .with("share", share)
            .with_known("also_excludes", is_listed.then(|| also_excluded(&kept, event)).flatten())
            .with_known("calls", calls)
            .with_known("per_call", calls.map(|calls| inclusive / calls));
        let count = |metric| event.column(metric, Exclusive).map(|column| column.sum() / threads);
        counters.iter().fold(fact, |fact, &(need, metric)| fact.with_known(need.name(), count(metric)))
    })
}

pub fn calls(breakdown: &TimeBreakdown) -> impl Iterator<Item = Fact> {
    let (trial, mut sums) = (breakdown.trial, IndexMap::<_, [f64; 3]>::new());
    for path in trial.events().iter().filter(|event| event.kind() == EventKind::CallPath) {
        let [.., caller, callee] = Vec::from_iter(path.frames())[..] else { continue };
        memory::reserve(&mut sums, 1);
        let [seconds, inclusive, calls] = sums.entry((trial.full_name(caller), trial.full_name(callee))).or_default();
        (*seconds, *calls) = (*seconds + breakdown.total(path, Exclusive), *calls + path.sum(0, Calls));
        *inclusive += breakdown.total(path, Inclusive);
    }
    let threads = breakdown.threads() as f64;
    sums.into_iter().map(move |((caller, callee), [seconds, inclusive, calls])| {
        let fact = Fact::about("call", &format!("{caller} => {callee}")).with("caller", caller).with("callee", callee);
        let fact = fact.with("seconds", seconds / threads).with("inclusive", inclusive / threads);
        fact.with_known("calls", (calls > 0.0).then_some(calls / threads))
    })
}
