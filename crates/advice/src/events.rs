//! A fact for each timer and sample, and for each call from one timer to another.

use super::activity::{Activity, is_hdf5_metadata, plain_name};
use super::breakdown::{Peers, TimeBreakdown, Timer};
use indexmap::IndexMap;
use proftune_base::memory;
use proftune_profile::ValueType::*;
use proftune_profile::{Event, EventKind, MetricRole, Trial, name};
use proftune_rules::{Fact, Need};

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

/// The mean over the ranks, for what holds up a whole rank though only its first thread does it. The run's
/// communication and I/O are counted in the same way.
fn seconds_of_a_rank(breakdown: &TimeBreakdown, timer: &Timer) -> Option<f64> {
    let has_workers = breakdown.main_threads.len() < breakdown.threads();
    (has_workers && timer.activity != Activity::Computation && breakdown.peers(timer) == Peers::Leads).then(|| {
        let cells = breakdown.cells(timer.event).filter(|&(thread, _)| breakdown.is_main_thread(thread));
        cells.map(|(_, seconds)| seconds).sum::<f64>() / breakdown.main_threads.len() as f64
    })
}

pub fn facts(breakdown: &TimeBreakdown) -> impl Iterator<Item = Fact> {
    let trial = breakdown.trial;
    let counters = Vec::from_iter(Need::all().filter_map(|need| Some((need, counter(trial, need)?))));
    let timers =
        breakdown.timers.iter().map(|timer| (timer.event, timer.activity, seconds_of_a_rank(breakdown, timer)));
    let samples = trial.events().iter().filter(|event| event.kind() == EventKind::Sample);
    let threads = breakdown.threads() as f64;
    timers.chain(samples.map(|event| (event, Activity::of(event), None))).map(move |(event, activity, of_a_rank)| {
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
            .with("share", of_a_rank.unwrap_or(exclusive) / breakdown.seconds)
            .with_known("calls", calls)
            .with_known("per_call", calls.map(|calls| inclusive / calls));
        let count = |metric| event.column(metric, Exclusive).map(|column| column.sum() / threads);
        counters.iter().fold(fact, |fact, &(need, metric)| fact.with_known(need.name(), count(metric)))
    })
}

pub fn calls(breakdown: &TimeBreakdown) -> impl Iterator<Item = Fact> {
    let (trial, mut sums) = (breakdown.trial, IndexMap::<_, [f64; 2]>::new());
    for path in trial.events().iter().filter(|event| event.kind() == EventKind::CallPath) {
        let [.., caller, callee] = Vec::from_iter(path.frames())[..] else { continue };
        memory::reserve(&mut sums, 1);
        let [seconds, calls] = sums.entry((trial.full_name(caller), trial.full_name(callee))).or_default();
        (*seconds, *calls) = (*seconds + breakdown.total(path, Exclusive), *calls + path.sum(0, Calls));
    }
    let threads = breakdown.threads() as f64;
    sums.into_iter().map(move |((caller, callee), [seconds, calls])| {
        let fact = Fact::about("call", &format!("{caller} => {callee}")).with("caller", caller).with("callee", callee);
        fact.with("seconds", seconds / threads).with("calls", calls / threads)
    })
}
