//! Correlates the series that few threads have, without writing out their zeros.
//!
//! Two such series that share no thread have a correlation of minus the product of their levels, where a level is the
//! mean over the population's standard deviation. So the strongest of those pairs are found by sorting.

use super::job::Job;
use super::strongest::{Order, Strongest, order};
use proftune_base::memory;
use proftune_base::numeric::{Centre, rank};
use proftune_base::progress::{Cancelled, Reporter};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// A series that is 0, or unknown, on all threads but these.
pub struct Sparse {
    /// Ascending.
    pub threads: Vec<usize>,
    pub values: Vec<f64>,
    pub is_zero_elsewhere: bool,
}

impl Sparse {
    /// Of its values on `threads` threads; not finite if one is unknown.
    pub fn centre(&self, threads: usize) -> Centre {
        match self.is_zero_elsewhere {
            true => Centre::with_zeros(&self.values, threads - self.values.len()),
            false => Centre::of(&[f64::NAN]),
        }
    }

    /// Puts ranks in the values' place, counted from the rank of 0 so that the zeros stay zeros.
    pub fn rank(&mut self, threads: usize) {
        let (mut ranks, zeros) = ([&self.values[..], &[0.0]].concat(), threads - self.values.len());
        rank(&mut ranks);
        let (of_zero, beyond) = (ranks[self.values.len()], (zeros as f64 - 1.0) / 2.0);
        for (value, rank) in self.values.iter_mut().zip(ranks).filter(|(value, _)| **value != 0.0) {
            *value = rank - of_zero + beyond * value.signum();
        }
    }

    /// Its dot product with a value for each thread.
    pub fn dot(&self, dense: &[f64]) -> f64 {
        self.threads.iter().zip(&self.values).map(|(&thread, value)| value * dense[thread]).sum()
    }
}

/// A series that varies, over its norm.
pub struct Scaled {
    series: usize,
    cells: Sparse,
    level: f64,
}

impl Scaled {
    pub fn new(job: &Job, series: usize, mut cells: Sparse) -> Self {
        let threads = job.trial.threads().len();
        if job.options.spearman {
            cells.rank(threads);
        }
        let centre = cells.centre(threads);
        cells.values.iter_mut().for_each(|value| *value /= centre.norm);
        Scaled { series, cells, level: centre.mean() / centre.norm * (threads as f64).sqrt() }
    }

    fn shares_a_thread(&self, other: &Self) -> bool {
        let [few, many] =
            if self.cells.threads.len() < other.cells.threads.len() { [self, other] } else { [other, self] };
        few.cells.threads.iter().any(|thread| many.cells.threads.binary_search(thread).is_ok())
    }
}

/// Offers every pair that has one of `sparse` in it and could be among the strongest. `dense` are the other series.
pub fn search(
    job: &Job,
    mut sparse: Vec<Scaled>,
    dense: impl Iterator<Item = (usize, Vec<f64>)>,
    strongest: &mut Strongest,
    reporter: &mut Reporter,
) -> Result<(), Cancelled> {
    let mut offer = |correlation: f64, [a, b]: [usize; 2]| {
        if correlation.abs() >= strongest.floor() && job.counts([a, b]) {
            strongest.offer(correlation, job.weight([a, b]), [a.min(b), a.max(b)]);
        }
    };
    // A standardised series sums to 0, so the other's mean drops out of their product.
    for (series, standardised) in dense {
        sparse.iter().for_each(|one| offer(one.cells.dot(&standardised), [series, one.series]));
        reporter.tick()?;
    }
    memory::claim(128 * sparse.len() + 24 * job.trial.threads().len());
    sparse.sort_by_cached_key(|one| {
        let share = one.level.abs() / (1.0 + one.level.abs());
        order(share, job.sources[one.series].weight, [one.series, 0])
    });
    overlapping(job, &sparse, &mut offer, reporter)?;
    disjoint(job, &sparse, &mut offer);
    Ok(())
}

fn overlapping(
    job: &Job,
    sparse: &[Scaled],
    offer: &mut impl FnMut(f64, [usize; 2]),
    reporter: &mut Reporter,
) -> Result<(), Cancelled> {
    let mut by_thread = vec![Vec::<(usize, f64)>::new(); job.trial.threads().len()];
    let (mut products, mut met) = (vec![None::<f64>; sparse.len()], Vec::new());
    for (place, one) in sparse.iter().enumerate() {
        for (&thread, &value) in one.cells.threads.iter().zip(&one.cells.values) {
            for &(earlier, other) in &by_thread[thread] {
                *products[earlier].get_or_insert_with(|| {
                    met.push(earlier);
                    0.0
                }) += value * other;
            }
            memory::push(&mut by_thread[thread], (place, value));
        }
        for earlier in met.drain(..) {
            let (product, other) = (products[earlier].take().unwrap_or(0.0), &sparse[earlier]);
            offer(product - one.level * other.level, [one.series, other.series]);
        }
        if place % 256 == 255 {
            reporter.tick()?;
        }
    }
    Ok(())
}

/// `sparse` is sorted by level, so each one's pairs with those after it grow weaker. The heap has the next of each.
fn disjoint(job: &Job, sparse: &[Scaled], offer: &mut impl FnMut(f64, [usize; 2])) {
    let pair = |first: usize, second: usize| {
        let (a, b) = (sparse.get(first)?, sparse.get(second)?);
        Some((-a.level * b.level, [a.series.min(b.series), a.series.max(b.series)]))
    };
    let entry = |first: usize, second: usize| -> Option<Reverse<(Order, usize, usize)>> {
        let (correlation, sides) = pair(first, second)?;
        Some(Reverse((order(correlation, job.weight(sides), sides), first, second)))
    };
    let mut heap = BinaryHeap::from_iter((0..sparse.len()).filter_map(|first| entry(first, first + 1)));
    let mut wanted = job.top;
    while let (Some(Reverse((_, first, second))), 1..) = (heap.pop(), wanted) {
        let is_apart = !sparse[first].shares_a_thread(&sparse[second]);
        if let Some((correlation, sides)) = pair(first, second).filter(|&(_, sides)| is_apart && job.counts(sides)) {
            offer(correlation, sides);
            wanted -= 1;
        }
        heap.extend(entry(first, second + 1));
    }
}

/// One series, made ready to be set against many sparse ones.
pub struct DenseSeries {
    pub values: Vec<f64>,
    /// The number of threads on which it is known, and its centre there.
    pub known: usize,
    pub centre: Centre,
    /// Its values and its ranks, standardised over those threads.
    standardised: [Vec<f64>; 2],
}

impl DenseSeries {
    pub fn new(values: Vec<f64>) -> Self {
        let known = Vec::from_iter(values.iter().copied().filter(|value| value.is_finite()));
        let mut ranks = known.clone();
        rank(&mut ranks);
        let (count, centre) = (known.len(), Centre::of(&known));
        let standardised = [known, ranks].map(|mut own| {
            Centre::of(&own).standardise(&mut own);
            let mut own = own.into_iter();
            values.iter().map(|value| value.is_finite().then(|| own.next()).flatten().unwrap_or(0.0)).collect()
        });
        DenseSeries { values, known: count, centre, standardised }
    }

    /// For a finite series that is 0 elsewhere: its centre where this one is known, and their correlation by value and
    /// by rank.
    pub fn against(&self, other: &Sparse) -> (Centre, [Option<f64>; 2]) {
        let cells = other.threads.iter().zip(&other.values).filter(|(thread, _)| self.values[**thread].is_finite());
        let (threads, values) = cells.unzip();
        let mut other = Sparse { threads, values, is_zero_elsewhere: true };
        let centre = other.centre(self.known);
        let correlation = |other: &Sparse, own: &[f64]| {
            let is_defined = self.centre.norm > 0.0 && centre.norm > 0.0;
            is_defined.then(|| (other.dot(own) / other.centre(self.known).norm).clamp(-1.0, 1.0))
        };
        let by_value = correlation(&other, &self.standardised[0]);
        other.rank(self.known);
        (centre, [by_value, correlation(&other, &self.standardised[1])])
    }
}
