//! How each event's value is spread across the threads.

use super::Error;
use crate::{Event, ThreadId, Trial, ValueType, is_derived};
use proftune_base::memory;
use proftune_base::numeric::{Centre, Ranked, quantile, sum_by};

/// How to sort the events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Order {
    /// The greatest total first; for values that do not add up, such as ratios, the greatest mean.
    #[default]
    Total,
    /// The greatest imbalance first.
    Imbalance,
    /// By name.
    Name,
}

/// What to take statistics of, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct StatisticsOptions {
    /// By default time, or else the first metric.
    pub metric: Option<String>,
    /// A user event's type gives statistics of the user events.
    pub value_type: ValueType,
    /// Leaves out the threads that never called an event. By default they count as 0, where values add up.
    pub called_only: bool,
    /// Divides the variance by n, and not by n − 1.
    pub population: bool,
    /// Lists call paths too. They repeat the values of the events that they end in.
    pub call_paths: bool,
    /// Fractions from 0 to 1. None means the quartiles.
    pub quantiles: Vec<f64>,
    /// How to sort the events.
    pub order: Order,
    /// How many events to list; by default all.
    pub top: Option<usize>,
}

/// Statistics of one value for each event.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// What they are of.
    pub trial: Trial,
    /// The options as they took effect, with the metric and the quantiles filled in.
    pub options: StatisticsOptions,
    /// Those that have a value on some thread.
    pub events: Vec<EventStatistics>,
    /// How many more there are.
    pub unlisted: usize,
}

/// One event's value across threads. Values that are not finite are left out.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct EventStatistics {
    /// An index into [`Trial::events`], or for a user event's type into [`Trial::user_events`].
    pub event: usize,
    /// The threads that the figures cover: n.
    pub threads: usize,
    /// Those of them that called the event.
    pub threads_called: usize,
    pub total: f64,
    pub mean: f64,
    /// 0 for a single thread.
    pub variance: f64,
    pub standard_deviation: f64,
    pub min: f64,
    /// The index of the first thread with that value.
    pub min_thread: usize,
    pub max: f64,
    pub max_thread: usize,
    /// One for each fraction in the options.
    pub quantiles: Vec<f64>,
    /// The maximum less the mean: what the slowest thread would save if all had the same share. Where ranks have
    /// several threads and only their first ones call the event, the mean is that of the ranks.
    pub imbalance: f64,
}

impl Statistics {
    /// `microseconds` for a time, and nothing for a count.
    pub fn unit(&self) -> Option<&'static str> {
        self.options.metric.as_deref().is_some_and(crate::is_time).then_some("microseconds")
    }

    /// The event that a row is about.
    pub fn event(&self, row: &EventStatistics) -> &Event {
        &self.trial.events_with(self.options.value_type)[row.event]
    }

    #[doc(hidden)]
    pub fn adds_up(&self) -> bool {
        adds_up(&self.options)
    }
}

fn adds_up(options: &StatisticsOptions) -> bool {
    options.value_type.adds_up() && !options.metric.as_deref().is_some_and(is_derived)
}

/// Takes statistics across threads of every event.
pub fn statistics(trial: &Trial, options: &StatisticsOptions) -> Result<Statistics, Error> {
    memory::catch(|| of_each_event(trial, options))
}

fn of_each_event(trial: &Trial, options: &StatisticsOptions) -> Result<Statistics, Error> {
    let mut options = options.clone();
    if let Some(fraction) = options.quantiles.iter().find(|fraction| !(0.0..=1.0).contains(*fraction)) {
        return Err(Error::Argument(format!("a quantile is a fraction from 0 to 1, and {fraction} is not")));
    }
    if options.value_type == ValueType::Metadata {
        return Err(Error::Argument("statistics are of events and user events, and not of metadata".into()));
    }
    let metric = trial.metric_with(options.value_type, options.metric.as_deref())?;
    options.metric = options.value_type.has_metric().then(|| trial.metrics()[metric].clone());
    let adds_up = adds_up(&options);
    options.called_only |= !adds_up;
    if options.quantiles.is_empty() {
        options.quantiles = vec![0.25, 0.5, 0.75];
    }
    trial.claim_memory(400 + 8 * options.quantiles.len());
    let listed = trial.events_with(options.value_type).iter().enumerate();
    let listed = listed.filter(|(_, event)| options.call_paths || !event.is_path());
    let ranks = trial.threads().chunk_by(is_one_process).count();
    let mut events: Vec<_> =
        listed.filter_map(|(index, event)| spread(trial, ranks, index, event, metric, &options)).collect();
    let key = |row: &EventStatistics| match options.order {
        Order::Total if adds_up => row.total,
        Order::Total => row.mean,
        Order::Imbalance => row.imbalance,
        Order::Name => 0.0,
    };
    events.sort_by(|a, b| key(b).total_cmp(&key(a)));
    let unlisted = events.drain(options.top.unwrap_or(usize::MAX).min(events.len())..).count();
    Ok(Statistics { trial: trial.clone(), options, events, unlisted })
}

fn is_one_process(a: &ThreadId, b: &ThreadId) -> bool {
    (a.node, a.context) == (b.node, b.context)
}

/// The zeros of the threads that never called the event are counted and not stored, so the work follows the values.
fn spread(
    trial: &Trial,
    ranks: usize,
    index: usize,
    event: &Event,
    metric: usize,
    options: &StatisticsOptions,
) -> Option<EventStatistics> {
    let (threads, values) = event.finite(metric, options.value_type)?;
    let first = (*threads.first()? as usize, values[0]);
    let callers = (!options.called_only && values.len() < trial.threads().len())
        .then(|| event.callers(metric, options.value_type));
    let zeros = callers.as_ref().map_or(0, |callers| trial.threads().len() - callers.len());
    let first_zero = callers.filter(|_| zeros > 0).map(|callers| {
        (callers.iter().enumerate().position(|(place, &thread)| place != thread).unwrap_or(callers.len()), 0.0)
    });
    let (mut min, mut max) = (first, first);
    for cell @ (thread, value) in
        threads.iter().map(|&thread| thread as usize).zip(values.iter().copied()).chain(first_zero)
    {
        min = if value < min.1 || value == min.1 && thread < min.0 { cell } else { min };
        max = if value > max.1 || value == max.1 && thread < max.0 { cell } else { max };
    }
    let (centre, count) = (Centre::with_zeros(&values, zeros), values.len() + zeros);
    let total = sum_by(&values, |value| value);
    let deviation = centre.norm / ((count - usize::from(!options.population)).max(1) as f64).sqrt();
    let (negatives, mut ranked) = (values.iter().filter(|&&value| value < 0.0).count(), Ranked::new(&values));
    let mut nth = |place: usize| match place.checked_sub(negatives) {
        None => ranked.nth(place),
        Some(beyond) if beyond < zeros => 0.0,
        Some(_) => ranked.nth(place - zeros),
    };
    // A rank's other threads could take no share of its MPI calls.
    let leads_rank = |&thread: &u32| {
        let ids = &trial.threads()[..=thread as usize];
        !matches!(ids, [.., before, own] if is_one_process(before, own))
    };
    let is_of_ranks = 1 < ranks && ranks < count && zeros > 0 && threads.iter().all(leads_rank);
    let peers = is_of_ranks.then(|| Centre::with_zeros(&values, zeros.saturating_sub(trial.threads().len() - ranks)));
    Some(EventStatistics {
        event: index,
        threads: count,
        threads_called: values.len(),
        total,
        mean: centre.mean(),
        variance: deviation * deviation,
        standard_deviation: deviation,
        min: min.1,
        min_thread: min.0,
        max: max.1,
        max_thread: max.0,
        quantiles: options.quantiles.iter().map(|&fraction| quantile(fraction, count, &mut nth)).collect(),
        imbalance: peers.unwrap_or(centre).deviation(max.1),
    })
}
