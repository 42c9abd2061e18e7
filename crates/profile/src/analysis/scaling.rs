//! How a series of runs scales, and what will dominate a larger one.

use super::Error;
use super::growth::{Fit, fit};
use super::matching::match_events;
use crate::{Provenance, Trial, ValueType, is_time};
use proftune_base::{memory, units};

/// The name of the row for what the longest thread takes beyond the mean.
const LAG: &str = "[waiting for the slowest thread]";
const USUAL_REACH: f64 = 4.0;
/// A total is in doubt if events with more than this part of it have no supported fit.
const MOST_UNSUPPORTED: f64 = 0.25;

/// How to judge a series of runs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScalingOptions {
    /// By default time, or else the first metric that all runs have.
    pub metric: Option<String>,
    /// The problem grows with the ranks, so that the ideal is a constant time.
    pub weak: bool,
    /// A numeric metadata field, such as the problem's size, that gives each run's size in place of its ranks.
    pub over: Option<String>,
    /// The size to predict for; by default four times the largest run's.
    pub target: Option<usize>,
    /// How many events to list; by default all.
    pub top: Option<usize>,
}

/// The runs of one size, against those of the smallest.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ScalingPoint {
    /// Threads, if all runs have the same number of ranks.
    pub ranks: usize,
    /// The same, or the value of the field that the runs differ in.
    pub size: f64,
    pub runs: usize,
    /// The longest thread's time, averaged over the runs; for a counter, the mean over threads.
    pub time: f64,
    /// For a problem of fixed size.
    pub speedup: f64,
    pub efficiency: f64,
    /// For a problem that grows with the ranks.
    pub weak_speedup: f64,
    pub weak_efficiency: f64,
}

/// One event across the sizes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Growth {
    /// As the largest run that has it spells it.
    pub event: String,
    /// For each point, the mean over threads of its exclusive value.
    pub values: Vec<f64>,
    /// `None` with fewer than three sizes.
    pub fit: Option<Fit>,
}

/// The whole run's time at the target: the sum of its events' predictions.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Prediction {
    pub time: f64,
    pub low: f64,
    pub high: f64,
    /// Supported fits make up most of it.
    pub is_supported: bool,
}

/// A series of runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scaling {
    /// As the smallest run calls it.
    pub metric: String,
    /// As in the options.
    pub weak: bool,
    /// As in the options.
    pub over: Option<String>,
    /// All runs have the same ranks, so their threads are counted.
    pub counts_threads: bool,
    /// The size that the predictions are for.
    pub target: usize,
    /// `None` with fewer than three sizes.
    pub prediction: Option<Prediction>,
    /// From the smallest.
    pub points: Vec<ScalingPoint>,
    /// By their predicted value, or without a fit by their last.
    pub events: Vec<Growth>,
    /// How many more there are.
    pub unlisted: usize,
    #[doc(hidden)]
    pub inputs: Vec<Provenance>,
}

impl Scaling {
    /// The size that took least time.
    pub fn best(&self) -> Option<&ScalingPoint> {
        self.points.iter().min_by(|a, b| a.time.total_cmp(&b.time))
    }

    /// Such as `64 ranks`, or `cells = 4,096`.
    #[doc(hidden)]
    pub fn size_name(&self, size: f64) -> String {
        let noun = if self.counts_threads { "thread" } else { "rank" };
        let number = units::in_full(size);
        self.over.as_ref().map_or_else(|| units::counted(size as u64, noun), |field| format!("{field} = {number}"))
    }

    #[doc(hidden)]
    pub fn is_time(&self) -> bool {
        is_time(&self.metric)
    }
}

/// Runs of the same size are repeats.
pub fn scale(runs: &[Trial], options: &ScalingOptions) -> Result<Scaling, Error> {
    memory::catch(|| scaling(runs, options))
}

fn field_of(run: &Trial, field: &str) -> Result<f64, Error> {
    let key = run.metadata(Some(0)).chain(run.metadata(None)).find(|(key, _)| key.eq_ignore_ascii_case(field));
    let size = key.and_then(|(key, _)| run.value(0, key, "", ValueType::Metadata));
    size.filter(|size| size.is_normal() && *size > 0.0)
        .ok_or_else(|| Error::Argument(format!("{} has no metadata field {field:?} with a number above 0", run.name())))
}

/// `last` is the largest run's time. It may exceed the sum of the events, which are means over threads.
fn predict(events: &[Growth], last: f64) -> Option<Prediction> {
    let at_last = |growth: &Growth| growth.values.last().copied().unwrap_or(0.0);
    let scale = last / events.iter().map(at_last).sum::<f64>();
    let sum = |figure: fn(&Fit) -> f64| scale * events.iter().flat_map(|growth| &growth.fit).map(figure).sum::<f64>();
    let doubted = events.iter().filter_map(|growth| {
        growth.fit.filter(|fit| !fit.is_supported).map(|fit| scale * fit.predicted.max(at_last(growth)))
    });
    let (time, low, high) = (sum(|fit| fit.predicted), sum(|fit| fit.low), sum(|fit| fit.high));
    let is_supported = doubted.sum::<f64>() <= MOST_UNSUPPORTED * time.max(last);
    (time > 0.0 && time.is_finite()).then_some(Prediction { time, low, high, is_supported })
}

fn scaling(runs: &[Trial], options: &ScalingOptions) -> Result<Scaling, Error> {
    let ranks = |run: &Trial| run.threads().chunk_by(|a, b| a.node == b.node).count();
    let by_threads = runs.iter().all(|run| ranks(run) == ranks(&runs[0]));
    let width = |run: &Trial| if by_threads { run.threads().len() } else { ranks(run) };
    let size = |run| options.over.as_deref().map_or(Ok(width(run) as f64), |field| field_of(run, field));
    let mut sized = runs.iter().map(|run| Ok((size(run)?, run))).collect::<Result<Vec<_>, Error>>()?;
    sized.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (sizes, runs): (Vec<_>, Vec<_>) = sized.into_iter().unzip();
    let (smallest, largest) = match sizes[..] {
        _ if options.target == Some(0) => return Err(Error::Argument("the size to predict must be above 0".into())),
        [smallest, .., largest] if 0.0 < smallest && smallest < largest => (smallest, largest),
        _ => {
            let what = options.over.as_ref().map_or("numbers of ranks".into(), |field| format!("values of {field}"));
            return Err(Error::Argument(format!("scaling needs runs with at least two different {what}, all above 0")));
        }
    };
    let mut matched = match_events(&runs, options.metric.as_deref())?;
    matched.add_lag(LAG);
    let target = options.target.unwrap_or((largest * USUAL_REACH).ceil() as usize);
    let repeats = Vec::from_iter(sizes.chunk_by(|a, b| a == b));
    memory::claim((2 * size_of::<Growth>() + 8 * repeats.len() + 32) * matched.rows.len());
    let by_size = |values: &[f64]| {
        let mut values = values.iter();
        Vec::from_iter(repeats.iter().map(|same| values.by_ref().take(same.len()).sum::<f64>() / same.len() as f64))
    };
    let times = by_size(&matched.totals);
    let point = |(same, &time): (&&[f64], &f64)| {
        let (speedup, factor) = (times[0] / time, same[0] / smallest);
        let (efficiency, weak_speedup) = (speedup / factor, speedup * factor);
        ScalingPoint {
            ranks: width(runs[sizes.partition_point(|&size| size < same[0])]),
            size: same[0],
            runs: same.len(),
            time,
            speedup,
            efficiency,
            weak_speedup,
            weak_efficiency: speedup,
        }
    };
    let mut events = Vec::from_iter(matched.rows.into_iter().map(|row| {
        let values = Vec::from_iter(row.values(runs.len()).iter().map(|value| value.unwrap_or(0.0)));
        let measured = Vec::from_iter(sizes.iter().copied().zip(values.iter().copied()));
        Growth {
            event: row.event,
            values: by_size(&values),
            fit: (repeats.len() >= 3).then(|| fit(&measured, target as f64, options.over.is_some())).flatten(),
        }
    }));
    let total: f64 = events.iter().filter_map(|growth| growth.fit).map(|fit| fit.predicted).sum();
    events.iter_mut().filter_map(|growth| growth.fit.as_mut()).for_each(|fit| fit.share = fit.predicted / total);
    let weight = |growth: &Growth| growth.fit.map_or(growth.values[times.len() - 1], |fit| fit.predicted);
    events.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let prediction = predict(&events, times[times.len() - 1]);
    let unlisted = events.drain(options.top.unwrap_or(usize::MAX).min(events.len())..).count();
    Ok(Scaling {
        metric: matched.metric,
        weak: options.weak,
        over: options.over.clone(),
        counts_threads: by_threads,
        target,
        prediction,
        points: repeats.iter().zip(&times).map(point).collect(),
        events,
        unlisted,
        inputs: runs.iter().map(|run| run.provenance()).collect(),
    })
}
