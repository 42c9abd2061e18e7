//! Which values rise and fall together across the threads.

mod job;
mod series;
mod sparse;
mod strongest;
mod tiles;

pub use series::CorrelationOptions;
pub use series::Series;
#[doc(hidden)]
pub use series::Source;

use super::Error;
use crate::Trial;
use job::Job;
use proftune_base::memory;
use proftune_base::numeric::{Centre, Line, correlation_p_value, rank};
use proftune_base::progress::{OnProgress, Reporter, Stage};
use proftune_base::units::count;
use sparse::DenseSeries;
use strongest::Strongest;

const USUAL_TOP: usize = 20;
const MOST_SERIES: usize = 100_000;
/// Series times threads. Neither limit counts the series that few threads have.
const MOST_CELLS: usize = 500_000_000;
const MOST_PAIRS_LISTED: usize = 5_000_000;

/// The strongest correlations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Correlations {
    /// What they are of.
    pub trial: Trial,
    /// Whether they are of ranks.
    pub spearman: bool,
    /// Every series that was considered.
    pub series: Vec<Series>,
    /// By absolute correlation. Among equals, the pair of costlier events is first.
    pub pairs: Vec<Pair>,
    /// The number of pairs that the p-values are corrected for.
    pub pairs_tested: u64,
    /// The series that have no correlation, being the same on every thread.
    pub constant: Vec<usize>,
    /// The series left out of a search of all pairs because some thread's value is unknown or not finite.
    pub incomplete: Vec<usize>,
}

/// Two series across threads. `None` is undefined, as for a constant series.
///
/// The fitted line predicts the comparison from the baseline. In a pair with a metadata field, it predicts the event
/// from the field.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Pair {
    /// An index into [`Correlations::series`].
    pub baseline: usize,
    pub comparison: usize,
    /// The threads on which both are known.
    pub threads: usize,
    pub correlation: Option<f64>,
    pub slope: Option<f64>,
    pub intercept: Option<f64>,
    /// Two-sided, and multiplied by the number of pairs tested (Bonferroni).
    pub p_value: Option<f64>,
    pub p_uncorrected: Option<f64>,
}

impl Pair {
    fn new([baseline, comparison]: [usize; 2], threads: usize, line: Line) -> Self {
        let Line { correlation, slope, intercept } = line;
        Pair { baseline, comparison, threads, correlation, slope, intercept, p_value: None, p_uncorrected: None }
    }
}

/// Correlates series across threads. A thread that never called an event counts as 0, where values add up.
pub fn correlate(trial: &Trial, options: &CorrelationOptions, on_progress: OnProgress) -> Result<Correlations, Error> {
    memory::catch(|| correlations(trial, options, on_progress))
}

fn correlations(trial: &Trial, options: &CorrelationOptions, on_progress: OnProgress) -> Result<Correlations, Error> {
    if !(0.0..=1.0).contains(&options.min_share) {
        return Err(Error::Argument(format!(
            "the least share is a fraction from 0 to 1, and {} is not",
            options.min_share
        )));
    }
    let named = options.baseline.iter().chain(&options.comparison).map(|series| Source::of(trial, series));
    let mut sources = named.collect::<Result<Vec<_>, _>>()?;
    let named = sources.len();
    if named < 2 {
        let others = series::all(trial, options)?;
        memory::claim(2 * size_of_val(&others[..]));
        let others: Vec<_> =
            others.into_iter().filter(|other| sources.iter().all(|one| one.series != other.series)).collect();
        sources.extend(others);
    }
    memory::claim(sources.iter().map(|source| 384 + source.series.event.len()).sum());
    let job = Job { trial, options, sources, top: options.top.unwrap_or(USUAL_TOP) };
    let mut result = Correlations {
        trial: trial.clone(),
        spearman: options.spearman,
        series: job.sources.iter().map(|source| source.series.clone()).collect(),
        pairs: Vec::new(),
        pairs_tested: 0,
        constant: Vec::new(),
        incomplete: Vec::new(),
    };
    let reporter = &mut Reporter::new(on_progress);
    match named {
        0 => job.all_pairs(&mut result, reporter)?,
        _ => job.with_first(named == 2, &mut result, reporter)?,
    }
    for pair in &mut result.pairs {
        pair.p_uncorrected = pair.correlation.map(|correlation| correlation_p_value(correlation, pair.threads));
        pair.p_value = pair.p_uncorrected.map(|chance| (chance * result.pairs_tested as f64).min(1.0));
    }
    Ok(result)
}

impl Job<'_> {
    /// As x and y.
    fn axes(&self, [baseline, comparison]: [usize; 2]) -> [usize; 2] {
        let is_field = |index: usize| self.sources[index].is_metadata();
        if is_field(comparison) && !is_field(baseline) { [comparison, baseline] } else { [baseline, comparison] }
    }

    /// Whether the pair is one to rank.
    fn counts(&self, [a, b]: [usize; 2]) -> bool {
        self.options.trivial || self.sources[a].family != self.sources[b].family
    }

    fn weight(&self, sides: [usize; 2]) -> f32 {
        sides.map(|side| self.sources[side].weight).into_iter().fold(1.0, f32::min)
    }

    fn pair(&self, sides: [usize; 2]) -> Pair {
        self.fit(sides, self.axes(sides).map(|index| self.sources[index].values(self.trial)))
    }

    /// As [`pair`](Self::pair), where one side is the first series. The work follows the other's values.
    fn pair_with_first(&self, first: &DenseSeries, sides: [usize; 2]) -> Pair {
        let Some(other) = self.sources[sides[0].max(sides[1])].sparse(self.trial) else { return self.pair(sides) };
        let axes = self.axes(sides);
        if !other.is_zero_elsewhere {
            let own = || other.threads.iter().map(|&thread| first.values[thread]).collect();
            return self.fit(sides, axes.map(|index| if index == 0 { own() } else { other.values.clone() }));
        }
        if !other.values.iter().all(|value| value.is_finite()) {
            return self.pair(sides);
        }
        let (centre, [by_value, by_rank]) = first.against(&other);
        let [x, y] = axes.map(|index| if index == 0 { first.centre } else { centre });
        let correlation = if self.options.spearman { by_rank } else { by_value };
        Pair::new(sides, first.known, Line { correlation, ..Line::new(x, y, by_value) })
    }

    fn fit(&self, sides: [usize; 2], [x, y]: [Vec<f64>; 2]) -> Pair {
        memory::claim(80 * x.len());
        let (mut x, mut y): (Vec<_>, Vec<_>) =
            x.into_iter().zip(y).filter(|(x, y)| x.is_finite() && y.is_finite()).unzip();
        let (threads, mut line) = (x.len(), Line::fit(x.clone(), y.clone()));
        if self.options.spearman {
            rank(&mut x);
            rank(&mut y);
            line.correlation = Line::fit(x, y).correlation;
        }
        Pair::new(sides, threads, line)
    }

    fn is_constant(&self, index: usize) -> bool {
        let source = &self.sources[index];
        let (values, zero) = match source.sparse(self.trial) {
            Some(sparse) => (sparse.values, sparse.is_zero_elsewhere.then_some(0.0)),
            None => (source.values(self.trial), None),
        };
        let mut known = values.into_iter().chain(zero).filter(|value| value.is_finite());
        known.next().is_none_or(|first| known.all(|value| value == first))
    }

    /// The series that the caller named first, against each of the others.
    fn with_first(&self, both_named: bool, result: &mut Correlations, reporter: &mut Reporter) -> Result<(), Error> {
        let (mut pairs, mut strongest, first) = (Vec::new(), Strongest::new(self.top), &self.sources[0]);
        result.constant = (0..self.sources.len()).filter(|&index| self.is_constant(index)).collect();
        let named = DenseSeries::new(first.values(self.trial));
        for (index, other) in self.sources.iter().enumerate().skip(1) {
            if index % 256 == 1 {
                reporter.step(Stage::Analysing, index as u64, self.sources.len() as u64)?;
            }
            let first_is_baseline = self.options.baseline.is_some() && (both_named || !first.is_metadata());
            let pair = self.pair_with_first(
                &named,
                if first_is_baseline || other.is_metadata() { [0, index] } else { [index, 0] },
            );
            // Any two points lie on a line.
            let is_telling = pair.threads >= self.trial.threads().len().min(3);
            let is_ranked = is_telling && (self.options.trivial || first.family != other.family);
            if let Some(correlation) = pair.correlation.filter(|_| both_named || is_ranked) {
                strongest.offer(correlation, other.weight, [pairs.len(), 0]);
                memory::push(&mut pairs, pair);
            } else if both_named {
                result.pairs.push(pair);
            }
        }
        result.pairs_tested = pairs.len() as u64;
        memory::reserve(&mut result.pairs, self.top.min(pairs.len()));
        result.pairs.extend(strongest.into_sorted().map(|(_, [place, _])| pairs[place]));
        Ok(())
    }

    fn all_pairs(&self, result: &mut Correlations, reporter: &mut Reporter) -> Result<(), Error> {
        let (mut dense, mut sparse) = (Vec::new(), Vec::new());
        for (index, source) in self.sources.iter().enumerate() {
            match source.sparse(self.trial) {
                Some(cells) => memory::push(&mut sparse, (index, cells)),
                None => memory::push(&mut dense, index),
            }
        }
        let (series, threads) = (dense.len(), self.trial.threads().len());
        if series > MOST_SERIES || series * threads > MOST_CELLS {
            let [series, threads, most_series, most_cells] =
                [series, threads, MOST_SERIES, MOST_CELLS].map(|n| count(n as u64));
            return Err(Error::Argument(format!(
                "{series} series on {threads} threads are past the limit of {most_series} series or {most_cells} \
                 values; filter the events, or name a baseline"
            )));
        }
        if self.top.min(self.sources.len() * self.sources.len().saturating_sub(1) / 2) > MOST_PAIRS_LISTED {
            return Err(Error::Argument(format!("at most {} pairs can be listed", count(MOST_PAIRS_LISTED as u64))));
        }
        let found = tiles::search(self, &dense, sparse, reporter)?;
        (result.constant, result.incomplete, result.pairs_tested) =
            (found.constant, found.incomplete, found.pairs_tested);
        let pair = |(correlation, sides): (f64, [usize; 2])| {
            let [x, y]: [Centre; 2] = self.axes(sides).map(|index| found.centres[index]);
            if self.options.spearman {
                self.pair(sides)
            } else {
                Pair::new(sides, threads, Line::new(x, y, Some(correlation)))
            }
        };
        for (done, strong) in found.strongest.into_sorted().enumerate() {
            if done % 256 == 255 {
                reporter.tick()?;
            }
            memory::push(&mut result.pairs, pair(strong));
        }
        Ok(())
    }
}
