//! The facts about a run as a whole: where its time went, and what it did not measure.

use super::TrialOptions;
use super::account::is_mpi;
use super::activity::Activity;
use super::balance::Balances;
use super::breakdown::{Peers, TimeBreakdown, Timer, is_sampled};
use super::{events, roles, traffic};
use proftune_profile::ValueType::*;
use proftune_profile::analysis::run_total;
use proftune_profile::{Event, EventKind, HAS_COUNTERS, Profiler, WALL_SECONDS, is_time};
use proftune_rules::{Fact, Need, needs};

/// TAU's timers cost about this at most, in seconds.
const DEAREST_TIMER: f64 = 1e-6;
/// With fewer calls, the clock's steps make the time of one unsure.
const FREQUENT: f64 = 10_000.0;

/// No call can take less than the part of its timer that it sees, and the cheapest is often little more.
fn timer_cost(breakdown: &TimeBreakdown) -> f64 {
    let per_call =
        breakdown.timers.iter().filter(|timer| timer.activity == Activity::Computation).filter_map(|timer| {
            let calls = Some(timer.event.sum(0, Calls)).filter(|&calls| calls >= FREQUENT)?;
            Some(breakdown.total(timer.event, Inclusive) / calls).filter(|&seconds| seconds > 0.0)
        });
    per_call.fold(DEAREST_TIMER, f64::min)
}

fn profiler(breakdown: &TimeBreakdown) -> &'static str {
    breakdown.trial.profiler().map_or("", Profiler::name)
}

pub fn fact(breakdown: &TimeBreakdown, balances: &Balances, options: &TrialOptions) -> Fact {
    let (trial, ranks) = (breakdown.trial, breakdown.main_threads.len());
    let fact = Fact::new("run", "run")
        .with("trial", trial.name())
        .with("threads", breakdown.threads())
        .with("ranks", ranks)
        .with("profiler", profiler(breakdown));
    if breakdown.clock.is_none() || breakdown.seconds <= 0.0 {
        return fact;
    }
    let spent = |activity| breakdown.on_main_threads(|timer| timer.activity == activity);
    let costliest = |activity| breakdown.costliest(activity).map(Event::name);
    let workers = breakdown.threads() - ranks;
    let outermost = breakdown.timers.iter().filter(|timer| timer.activity == Activity::Unmeasured);
    let idle = outermost
        .flat_map(|timer| breakdown.cells(timer.event))
        .filter(|&(thread, _)| !breakdown.is_main_thread(thread));
    let idle = idle.fold(0.0, |sum, (_, seconds)| sum + seconds) / workers as f64;
    let delegated = roles::delegated(breakdown).iter().sum::<f64>() / ranks as f64;
    let starts = breakdown.by_thread(|timer| timer.activity == Activity::Startup);
    let mut work = breakdown.timers.iter().filter(|timer| workers > 0 && timer.activity == Activity::Computation);
    let serial = work.find(|timer| breakdown.peers(timer) == Peers::Leads);
    let serial = serial.filter(|timer| timer.total >= spent(Activity::Unmeasured) * ranks as f64);
    let waits = breakdown.timers.iter().filter(|timer| timer.activity == Activity::Waiting && !is_mpi(timer));
    let is_end_of_mpi = |timer: &Timer| timer.activity == Activity::Waiting && is_mpi(timer);
    let waiting: f64 = waits.clone().map(|timer| timer.total).sum();
    let samples =
        trial.events().iter().filter(|event| event.kind() == EventKind::Sample && Activity::of(event).is_work());
    let hottest = samples.map(|event| (event, breakdown.total(event, Exclusive))).max_by(|a, b| a.1.total_cmp(&b.1));
    fact.with("seconds", breakdown.seconds)
        .with_known("wall_seconds", trial.value(0, WALL_SECONDS, "", Metadata))
        .with("communication", spent(Activity::Communication))
        .with("explained_waiting", balances.explained_waiting())
        .with("computation", spent(Activity::Computation))
        .with_known("main_event", breakdown.main.map(|main| main.name()))
        .with("io", spent(Activity::Io))
        .with("startup", spent(Activity::Startup))
        .with("start_and_end", spent(Activity::Startup) + breakdown.on_main_threads(is_end_of_mpi))
        .with_known("longest_startup", starts.into_iter().reduce(f64::max))
        .with_known("startup_event", costliest(Activity::Startup))
        .with_known("costliest_serial", serial.map(|timer| timer.event.name()))
        .with("sampled", is_sampled(trial))
        .with("unmeasured", (spent(Activity::Unmeasured) - delegated).max(0.0))
        .with("waiting", waiting / breakdown.threads() as f64)
        .with_known("outermost", costliest(Activity::Unmeasured))
        .with_known("costliest_wait", waits.clone().next().map(|timer| timer.event.name()))
        .with("idle_workers", idle)
        .with("timer_cost", options.timer_cost.map_or_else(|| timer_cost(breakdown), |cost| cost.as_secs_f64()))
        .with_known("costliest_communication", costliest(Activity::Communication))
        .with_known("costliest_io", costliest(Activity::Io))
        .with_known("hottest_sample", hottest.map(|(event, _)| event.name()))
}

/// Another wall clock, on which the run took over twice or under half as long.
pub fn other_clock(breakdown: &TimeBreakdown) -> Option<Fact> {
    let (trial, (used, _)) = (breakdown.trial, breakdown.clock?);
    let is_wall_clock = |name: &str| {
        let name = name.to_uppercase();
        name == "TIME" || is_time(&name) && ["WALL", "TIME_OF_DAY", "_TIMERS"].iter().any(|mark| name.contains(mark))
    };
    let clocks = trial.metrics().iter().enumerate().filter(|&(_, name)| is_wall_clock(name));
    let (other, seconds) = clocks
        .filter(|_| is_wall_clock(&trial.metrics()[used]))
        .map(|(metric, name)| (name, run_total(trial, metric) * 1e-6))
        .find(|&(_, seconds)| seconds > 0.0 && !(0.5..=2.0).contains(&(seconds / breakdown.seconds)))?;
    let fact = Fact::new("other_clock", "other_clock").with("used", &*trial.metrics()[used]);
    Some(fact.with("metric", &**other).with("seconds", seconds))
}

pub fn data_needed(breakdown: &TimeBreakdown) -> Fact {
    let trial = breakdown.trial;
    let is_lacking = |need| match need {
        Need::CallPaths => !trial.events().iter().any(|event| event.kind() == EventKind::CallPath),
        Need::Time => breakdown.clock.is_none(),
        Need::MessageSizes => traffic::MESSAGES.is_unsized(breakdown),
        Need::IoSizes => traffic::WRITES.is_unsized(breakdown) && !traffic::READS.is_sized(trial),
        counted => events::counter(trial, counted).is_none(),
    };
    let fact = Fact::new(needs::FACT, needs::FACT).with("profiler", profiler(breakdown));
    let fact = fact.with_known("has_counters", trial.metadata_value(Some(0), HAS_COUNTERS).map(|has| has == "true"));
    Need::all().fold(fact, |fact, need| fact.with(need.name(), is_lacking(need)))
}
