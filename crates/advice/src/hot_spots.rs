//! The costliest routines, each with the samples that fell in it.

use super::activity::Activity;
use super::breakdown::TimeBreakdown;
use super::events::share;
use indexmap::IndexMap;
use proftune_profile::ValueType::Exclusive;
use proftune_profile::{Event, EventKind};
use proftune_rules::Fact;

const MOST_SPOTS: usize = 5;
const MOST_SAMPLES: usize = 3;
const LEAST_SHARE: f64 = 0.01;

/// TAU puts a timer's samples below `[CONTEXT] TIMER`, and its older releases below `[INTERMEDIATE] TIMER`.
fn samples_in<'a>(breakdown: &TimeBreakdown<'a>, timer: &'a Event) -> Vec<(&'a str, f64)> {
    let mut sums = IndexMap::<_, f64>::new();
    let is_context = |frame: &str| {
        let name = frame.strip_prefix("[CONTEXT]").or(frame.strip_prefix("[INTERMEDIATE]"));
        name.is_some_and(|name| name.trim() == timer.name())
    };
    let paths = breakdown.trial.events().iter().filter(|event| event.kind() == EventKind::CallPath);
    for path in paths.filter(|path| path.name().contains("[SAMPLE]") && path.frames().any(is_context)) {
        let sample = path.frames().last().filter(|leaf| leaf.starts_with("[SAMPLE]"));
        sample.into_iter().for_each(|sample| *sums.entry(sample).or_default() += breakdown.total(path, Exclusive));
    }
    // Idle workers sleep in the outermost timer, which says nothing of the work that is done there.
    let is_work = |event| Activity::of(event).is_work();
    sums.retain(|sample, _| !is_work(timer) || breakdown.trial.event(sample).is_none_or(is_work));
    sums.sort_by(|_, a, _, b| b.total_cmp(a));
    sums.into_iter().take(MOST_SAMPLES).collect()
}

pub fn facts<'a>(breakdown: &TimeBreakdown<'a>, thread_seconds: f64) -> Vec<Fact> {
    let shares = breakdown.timers.iter().map(|timer| (timer.event, share(breakdown, timer, thread_seconds)));
    let mut spots = Vec::from_iter(shares.filter(|&(_, share)| share >= LEAST_SHARE));
    spots.sort_by(|a, b| b.1.total_cmp(&a.1));
    let facts = |(event, share): (&'a Event, f64)| {
        let spot = Fact::about("hot_spot", event.name()).with("event", event.name()).with("share", share);
        let samples = samples_in(breakdown, event).into_iter().map(|(sample, total)| (sample, total / thread_seconds));
        let samples = samples.filter(|&(_, share)| share >= LEAST_SHARE).map(|(sample, share)| {
            let fact = Fact::about("hot_sample", &format!("{} => {sample}", event.name()));
            fact.with("within", event.name()).with("event", sample).with("share", share)
        });
        Vec::from_iter([spot].into_iter().chain(samples))
    };
    spots.into_iter().take(MOST_SPOTS).flat_map(facts).collect()
}
