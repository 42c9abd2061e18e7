//! Folded stacks for flame graphs. Each unit of exclusive time is in exactly one stack.

use super::number;
use crate::{Event, EventKind, Trial, ValueType, is_time, name};
use proftune_base::memory;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::BTreeMap;
use std::io::{self, Write};

type Frames<'a> = Vec<&'a str>;

/// Part of one timer's exclusive time, and the samples taken during it, whose frames go on from the timer's.
struct Share<'a> {
    value: f64,
    samples: Vec<(Frames<'a>, f64)>,
}

#[derive(Default)]
struct Timer<'a> {
    flat: Option<f64>,
    shares: BTreeMap<Frames<'a>, Share<'a>>,
}

fn gather<'a>(
    trial: &'a Trial,
    events: &[&'a Event],
    value_of: impl Fn(&Event, ValueType) -> Option<f64>,
) -> BTreeMap<&'a str, Timer<'a>> {
    let (mut timers, mut samples) = (BTreeMap::<_, Timer>::new(), Vec::new());
    // callgrind gives only a call's inclusive cost, so the callee's own cost is shared out in the same proportion.
    let share_of_callee = |call: &Event| {
        let callee = trial.event(name::leaf(call.name()))?;
        let whole = value_of(callee, ValueType::Inclusive).filter(|&whole| whole > 0.0)?;
        Some(value_of(callee, ValueType::Exclusive)? * value_of(call, ValueType::Inclusive)? / whole)
    };
    for &event in events {
        let value = value_of(event, ValueType::Exclusive).or_else(|| share_of_callee(event)).unwrap_or(0.0).max(0.0);
        let frames: Frames = event.frames().collect();
        let leaf = trial.full_name(name::leaf(event.name()));
        let leaf_kind = trial.event(leaf).map_or_else(|| EventKind::of(leaf, &[]), |leaf| leaf.kind());
        match (event.kind(), leaf_kind) {
            (kind, _) if kind.is_flat() => timers.entry(leaf).or_default().flat = Some(value),
            (EventKind::CallPath, EventKind::Sample) => samples.push((frames, value)),
            (EventKind::CallPath, kind) if kind.is_flat() => {
                let shares = &mut timers.entry(leaf).or_default().shares;
                shares.entry(frames).or_insert(Share { value: 0.0, samples: Vec::new() }).value += value;
            }
            _ => {}
        }
    }
    for (&name, timer) in &mut timers {
        // The flat event has the last word: paths can cover only part of it, and rounding can make them cover more.
        let in_paths: f64 = timer.shares.values().map(|share| share.value).sum();
        match timer.flat {
            Some(flat) if flat < in_paths => timer.shares.values_mut().for_each(|share| share.value *= flat / in_paths),
            Some(flat) => {
                let value = Some(flat - in_paths).filter(|&rest| rest > flat * 1e-12).unwrap_or(0.0);
                timer.shares.insert(vec![name], Share { value, samples: Vec::new() });
            }
            None => {}
        }
    }
    for (frames, value) in samples {
        let Some(context) = frames.iter().position(|frame| frame.starts_with("[CONTEXT]")) else { continue };
        let Some(timer) = timers.get_mut(trial.full_name(frames[context]["[CONTEXT]".len()..].trim())) else {
            continue;
        };
        let callers = &frames[..context];
        let share = match timer.shares.get(callers) {
            Some(share) if share.value > 0.0 => timer.shares.get_mut(callers),
            _ => timer.shares.values_mut().max_by(|a, b| a.value.total_cmp(&b.value)),
        };
        share.into_iter().for_each(|share| share.samples.push((frames[context + 1..].into(), value)));
    }
    timers
}

/// TAU keeps only the last few frames of a path. These give back the callers where there is only one choice.
struct Callers<'t, 'a> {
    /// By the frames that follow it; `None` if there are several.
    sole: FxHashMap<&'t [&'a str], Option<&'a str>>,
}

impl<'t, 'a> Callers<'t, 'a> {
    fn new(timers: &'t BTreeMap<&str, Timer<'a>>) -> Self {
        let mut sole = FxHashMap::default();
        let paths = timers.values().flat_map(|timer| timer.shares.keys());
        for (&caller, called) in paths.filter_map(|path| path.split_first()).filter(|(_, called)| !called.is_empty()) {
            sole.entry(called).and_modify(|sole| *sole = None).or_insert(Some(caller));
        }
        Callers { sole }
    }

    fn complete(&self, path: &[&'a str]) -> Frames<'a> {
        /// Flame graphs are unreadable long before this, and it bounds the work.
        const DEEPEST: usize = 256;
        let (mut stack, window, mut seen) = (path.to_vec(), path.len() - 1, FxHashSet::default());
        while let Some((&called, &Some(caller))) = self.sole.get_key_value(&stack[..window]) {
            if !seen.insert(called) || stack.len() >= DEEPEST {
                break;
            }
            stack.insert(0, caller);
        }
        stack
    }
}

/// Gives `add` each stack among the events, with its part of their exclusive values.
pub fn each_stack<'a>(
    trial: &'a Trial,
    events: &[&'a Event],
    value_of: impl Fn(&Event, ValueType) -> Option<f64>,
    mut add: impl FnMut(&[&'a str], f64),
) {
    memory::claim(events.iter().map(|event| 1024 + 32 * event.frames().count()).sum());
    let timers = gather(trial, events, value_of);
    let has_whole_paths = trial.named_profiler().is_some_and(|profiler| profiler.has_whole_paths());
    let callers = (!has_whole_paths).then(|| Callers::new(&timers));
    for (path, share) in timers.values().flat_map(|timer| &timer.shares) {
        let stack = callers.as_ref().map_or_else(|| path.clone(), |callers| callers.complete(path));
        let sampled = share.samples.iter().map(|(_, value)| value).sum::<f64>();
        let scale = if sampled > share.value { share.value / sampled } else { 1.0 };
        add(&stack, (share.value - sampled).max(0.0));
        share.samples.iter().for_each(|(frames, value)| add(&[&stack[..], frames].concat(), value * scale));
    }
}

/// The value of each stack, whose frames are labels, summed over threads.
pub fn stacks(trial: &Trial, metric: usize) -> BTreeMap<Vec<String>, f64> {
    let (events, mut stacks) = (memory::collect(trial.events()), BTreeMap::new());
    let sum = |event: &Event, value_type| event.column(metric, value_type).map(|column| column.sum());
    each_stack(trial, &events, sum, |frames, value| {
        memory::claim(128 + frames.iter().map(|frame| 64 + frame.len()).sum::<usize>());
        *stacks.entry(frames.iter().map(|frame| name::label(frame, false)).collect()).or_insert(0.0) += value;
    });
    stacks
}

pub fn write(trial: &Trial, metric: usize, file: &mut dyn Write) -> io::Result<()> {
    let (found, mut stacks) = (stacks(trial, metric), BTreeMap::<String, f64>::new());
    for (frames, value) in found {
        memory::claim(128 + frames.iter().map(String::len).sum::<usize>());
        let labels = frames.iter().map(|label| label.replace(';', ",").replace(char::is_control, " "));
        *stacks.entry(labels.collect::<Vec<_>>().join(";")).or_default() += value;
    }
    // Some viewers take only whole numbers, and less than a microsecond is nothing.
    let is_whole = is_time(&trial.metrics()[metric]) && stacks.values().sum::<f64>() >= 1e4;
    let rounded = stacks.into_iter().map(|(stack, value)| (stack, if is_whole { value.round() } else { value }));
    rounded.filter(|&(_, value)| value > 0.0).try_for_each(|(stack, value)| writeln!(file, "{stack} {}", number(value)))
}
