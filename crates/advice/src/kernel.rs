//! The time in the operating system that is no I/O, communication or waiting, and the page faults that may explain it.

use super::activity::Activity;
use super::breakdown::{TimeBreakdown, Timer};
use proftune_profile::ValueType::*;
use proftune_profile::{Event, EventKind, MetricRole, PEAK_MEMORY, Trial, group};
use proftune_rules::Fact;

fn is_system_code(event: &Event) -> bool {
    event.groups().iter().any(|own| own == group::KERNEL)
        || ["libc.", "libc-", "libstdc++", "libgfortran"].iter().any(|library| event.library().starts_with(library))
}

/// The program's own routine under which most of a metric was counted: the caller, where that is in `memset`.
fn most_in(trial: &Trial, metric: usize) -> Option<&Event> {
    let by_sum = |a: &&Event, b: &&Event| a.sum(metric, Exclusive).total_cmp(&b.sum(metric, Exclusive));
    let of_kind = |kind: fn(EventKind) -> bool| trial.events().iter().filter(move |event| kind(event.kind()));
    let leaf = of_kind(EventKind::is_flat).max_by(by_sum)?;
    let paths = of_kind(|kind| kind == EventKind::CallPath).filter(|path| path.frames().last() == Some(leaf.name()));
    let callers = paths.max_by(by_sum).into_iter().flat_map(Event::frames).filter_map(|frame| trial.event(frame));
    Some(callers.filter(|caller| !is_system_code(caller)).last().unwrap_or(leaf))
}

/// Whether its samples in `mmap` and `munmap` show that the program calls them itself, and not through `malloc`.
fn maps_memory_itself(trial: &Trial) -> bool {
    let mut callers = trial.events().iter().filter_map(|path| {
        let [.., caller, callee] = Vec::from_iter(path.frames())[..] else { return None };
        let callee = callee.trim_start_matches("__GI_").trim_start_matches('_').trim_end_matches("64");
        let caller = trial.event(caller).filter(|caller| !caller.library().starts_with("ld-"));
        caller.filter(|_| ["mmap", "munmap"].contains(&callee)).map(is_system_code)
    });
    callers.next().is_some_and(|is_malloc| !is_malloc && !callers.any(|is_malloc| is_malloc))
}

pub fn fact(breakdown: &TimeBreakdown) -> Option<Fact> {
    let is_in_kernel = |timer: &&Timer| timer.event.groups() == [group::KERNEL];
    let by_thread = breakdown.by_thread(|timer| is_in_kernel(&timer));
    let (trial, seconds) = (breakdown.trial, by_thread.into_iter().reduce(f64::max).filter(|&seconds| seconds > 0.0)?);
    let outside = breakdown.timers.iter().find(|timer| !is_in_kernel(timer) && timer.total > 0.0);
    let peaks = breakdown.main_threads.iter().filter_map(|&thread| trial.value(thread, PEAK_MEMORY, "", Metadata));
    let fact = Fact::new("kernel", "kernel")
        .with("seconds", seconds)
        .with_known("io_event", outside.filter(|timer| timer.activity == Activity::Io).map(|timer| timer.event.name()))
        .with_known("peak_bytes", peaks.reduce(f64::max));
    let Some(metric) = trial.metric_for(MetricRole::PageFaults).and_then(|name| trial.metric_index(name)) else {
        return Some(fact);
    };
    let cells = breakdown
        .timers
        .iter()
        .filter_map(|timer| timer.event.column(metric, Exclusive))
        .flat_map(|column| column.iter());
    let (all, on_workers) = cells.fold((0.0, 0.0), |(all, on_workers), (thread, count)| {
        (all + count, on_workers + if breakdown.is_main_thread(thread) { 0.0 } else { count })
    });
    let is_threaded = on_workers > all / 4.0
        || trial
            .events()
            .iter()
            .any(|event| event.name() == "start_thread" && event.sum(metric, Inclusive) > all / 4.0);
    Some(
        fact.with("page_faults", all / breakdown.main_threads.len() as f64)
            .with_known("faulting_event", most_in(trial, metric).map(Event::name))
            .with("faults_in_threads", is_threaded)
            .with("maps_itself", maps_memory_itself(trial)),
    )
}
