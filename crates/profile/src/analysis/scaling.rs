//! How a series of runs scales, and what will dominate a larger one.

use super::Error;
use super::growth::{Fit, fit};
use super::matching::match_events;
use crate::{Provenance, Trial, is_time};
use proftune_base::memory;

const USUAL_REACH: usize = 4;

/// How to judge a series of runs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ScalingOptions {
    /// By default time, or else the first metric that all runs have.
    pub metric: Option<String>,
    /// The problem grows with the ranks, so that the ideal is a constant time.
    pub weak: bool,
    /// The ranks to predict for; by default four times the largest run's.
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

/// A series of runs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scaling {
    /// As the smallest run calls it.
    pub metric: String,
    /// As in the options.
    pub weak: bool,
    /// The ranks that the predictions are for.
    pub target: usize,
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
    #[doc(hidden)]
    pub fn is_time(&self) -> bool {
        is_time(&self.metric)
    }
}

/// Runs of the same size are repeats.
pub fn scale(runs: &[Trial], options: &ScalingOptions) -> Result<Scaling, Error> {
    memory::catch(|| scaling(runs, options))
}

fn scaling(runs: &[Trial], options: &ScalingOptions) -> Result<Scaling, Error> {
    let ranks = |run: &Trial| run.threads().chunk_by(|a, b| a.node == b.node).count();
    let by_threads = runs.iter().all(|run| ranks(run) == ranks(&runs[0]));
    let mut sized =
        Vec::from_iter(runs.iter().map(|run| (if by_threads { run.threads().len() } else { ranks(run) }, run)));
    sized.sort_by_key(|&(size, _)| size);
    let (sizes, runs): (Vec<_>, Vec<_>) = sized.into_iter().unzip();
    let (smallest, largest) = match sizes[..] {
        [smallest, .., largest] if (1..largest).contains(&smallest) && options.target != Some(0) => (smallest, largest),
        _ => {
            return Err(Error::Argument(
                "scaling needs runs with at least two different numbers of ranks, and a target above 0".into(),
            ));
        }
    };
    let (matched, target) =
        (match_events(&runs, options.metric.as_deref())?, options.target.unwrap_or(largest * USUAL_REACH));
    let repeats = Vec::from_iter(sizes.chunk_by(|a, b| a == b));
    memory::claim((2 * size_of::<Growth>() + 8 * repeats.len() + 32) * matched.rows.len());
    let by_size = |values: &[f64]| {
        let mut values = values.iter();
        Vec::from_iter(repeats.iter().map(|same| values.by_ref().take(same.len()).sum::<f64>() / same.len() as f64))
    };
    let times = by_size(&matched.totals);
    let point = |(same, &time): (&&[usize], &f64)| {
        let (speedup, factor) = (times[0] / time, same[0] as f64 / smallest as f64);
        let (efficiency, weak_speedup) = (speedup / factor, speedup * factor);
        ScalingPoint {
            ranks: same[0],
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
        let measured = Vec::from_iter(sizes.iter().map(|&size| size as f64).zip(values.iter().copied()));
        Growth {
            event: row.event,
            values: by_size(&values),
            fit: (repeats.len() >= 3).then(|| fit(&measured, target as f64)).flatten(),
        }
    }));
    let total: f64 = events.iter().filter_map(|growth| growth.fit).map(|fit| fit.predicted).sum();
    events.iter_mut().filter_map(|growth| growth.fit.as_mut()).for_each(|fit| fit.share = fit.predicted / total);
    let weight = |growth: &Growth| growth.fit.map_or(growth.values[times.len() - 1], |fit| fit.predicted);
    events.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let unlisted = events.drain(options.top.unwrap_or(usize::MAX).min(events.len())..).count();
    Ok(Scaling {
        metric: matched.metric,
        weak: options.weak,
        target,
        points: repeats.iter().zip(&times).map(point).collect(),
        events,
        unlisted,
        inputs: runs.iter().map(|run| run.provenance()).collect(),
    })
}
