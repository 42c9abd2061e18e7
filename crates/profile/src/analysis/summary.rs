//! Where the time goes, at a glance.

use super::Error;
use crate::{Column, Event, Trial, ValueType, is_derived};
use proftune_base::memory;

/// What to summarise.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SummaryOptions {
    /// By default time, or else the first metric.
    pub metric: Option<String>,
    /// How many events to list; by default all.
    pub top: Option<usize>,
}

/// A trial's size, and its costliest events.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// What was summarised.
    pub trial: Trial,
    /// Empty if the trial has no metric.
    pub metric: String,
    /// The exclusive values of all timers and phases on all threads: each unit once.
    pub total: f64,
    /// The events that are not call paths, by their summed exclusive value.
    pub top: Vec<TopEvent>,
    /// How many more such events there are.
    pub unlisted: usize,
}

/// One event's sums over all threads.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct TopEvent {
    /// An index into [`Trial::events`].
    pub event: usize,
    pub exclusive_sum: f64,
    pub inclusive_sum: f64,
    /// NaN if the profile counts no calls of it.
    pub calls_sum: f64,
}

/// Sums each event over the threads.
pub fn summarize(trial: &Trial, options: &SummaryOptions) -> Result<Summary, Error> {
    memory::catch(|| summary(trial, options))
}

fn summary(trial: &Trial, options: &SummaryOptions) -> Result<Summary, Error> {
    trial.claim_memory(96);
    let has_metric = options.metric.is_some() || !trial.metrics().is_empty();
    let metric = if has_metric { trial.choose_metric(options.metric.as_deref())? } else { 0 };
    if let Some(name) = trial.metrics().get(metric).filter(|name| is_derived(name)) {
        return Err(Error::Argument(format!(
            "{name} is derived, so a sum over threads may mean nothing; use its statistics"
        )));
    }
    let sums = |(index, event): (usize, &Event)| TopEvent {
        event: index,
        exclusive_sum: event.sum(metric, ValueType::Exclusive),
        inclusive_sum: event.sum(metric, ValueType::Inclusive),
        calls_sum: event.column(metric, ValueType::Calls).map_or(f64::NAN, Column::sum),
    };
    let mut top: Vec<_> = trial.events().iter().enumerate().filter(|(_, event)| !event.is_path()).map(sums).collect();
    top.sort_by(|a, b| b.exclusive_sum.total_cmp(&a.exclusive_sum).then(b.inclusive_sum.total_cmp(&a.inclusive_sum)));
    let unlisted = top.drain(options.top.unwrap_or(usize::MAX).min(top.len())..).count();
    let name = trial.metrics().get(metric).cloned().unwrap_or_default();
    Ok(Summary {
        trial: trial.clone(),
        metric: name,
        total: flat_total(trial, metric, ValueType::Exclusive),
        top,
        unlisted,
    })
}

pub(crate) fn flat_total(trial: &Trial, metric: usize, value_type: ValueType) -> f64 {
    let flat = trial.events().iter().filter(|event| event.kind().is_flat());
    flat.fold(0.0, |total, event| total + event.sum(metric, value_type))
}
