//! One thread's samples of one average, in fixed memory, and the figures that come from them.

use proftune_base::numeric::quantile;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64, fence};

/// A bucket is a double's exponent and this many leading bits, so it spans at most 1/32 of its values.
const BITS: u32 = 5;
/// Magnitudes below 2⁻³² count as 0 in quantiles, and those above 2⁶⁴ as that.
const LOWEST: u64 = (1023 - 32) << BITS;
const MAGNITUDES: usize = 96 << BITS;
/// Adding this and taking it off rounds to a whole number, with no conversion that could trap.
const ROUNDER: f64 = (3u64 << 51) as f64;
const BUCKETS: usize = 2 * MAGNITUDES + 1;

/// `None` unless it is finite. One comparison finds the usual value: positive, and in range.
#[inline(always)]
pub fn bucket(value: f64) -> Option<usize> {
    match (value.to_bits() >> (52 - BITS)).wrapping_sub(LOWEST) as usize {
        step @ ..MAGNITUDES => Some(MAGNITUDES + 1 + step),
        _ => {
            let magnitude =
                ((value.abs().to_bits() >> (52 - BITS)) + 1).saturating_sub(LOWEST).min(MAGNITUDES as u64) as usize;
            value.is_finite().then(|| if value < 0.0 { MAGNITUDES - magnitude } else { MAGNITUDES + magnitude })
        }
    }
}

/// The middle of a bucket, or of the whole numbers in it.
fn middle(bucket: usize, is_whole: bool) -> f64 {
    let Some(step) = bucket.abs_diff(MAGNITUDES).checked_sub(1) else { return 0.0 };
    let [low, high] = [0, 1].map(|edge| f64::from_bits((LOWEST + step as u64 + edge) << (52 - BITS)));
    let middle = if is_whole { (low.ceil() + high.ceil() - 1.0) / 2.0 } else { (low + high) / 2.0 };
    if bucket < MAGNITUDES { -middle } else { middle }
}

#[derive(Default)]
struct AtomicF64(AtomicU64);

impl AtomicF64 {
    #[inline(always)]
    fn get(&self) -> f64 {
        f64::from_bits(self.0.load(Relaxed))
    }

    #[inline(always)]
    fn set(&self, value: f64) {
        self.0.store(value.to_bits(), Relaxed);
    }
}

/// One thread writes it, and any may read it.
#[derive(Default)]
#[repr(align(64))]
pub struct Accumulator {
    /// Twice the count, plus 1 while a sample goes in.
    sequence: AtomicU64,
    /// The average's number of resets when these samples began.
    resets: AtomicU64,
    /// The sums are of distances from the first sample, which keeps their digits.
    first: AtomicF64,
    sum: AtomicF64,
    squares: AtomicF64,
    min: AtomicF64,
    max: AtomicF64,
    has_fractions: AtomicBool,
    buckets: Box<[AtomicU64]>,
}

impl Accumulator {
    pub fn new() -> Self {
        // No average has had this many resets, so the first sample begins anew.
        Accumulator {
            resets: u64::MAX.into(),
            buckets: (0..BUCKETS).map(|_| AtomicU64::new(0)).collect(),
            ..Self::default()
        }
    }

    #[inline(always)]
    pub fn add(&self, value: f64, bucket: usize, resets: u64) {
        let mut sequence = self.sequence.load(Relaxed);
        self.sequence.store(sequence | 1, Relaxed);
        fence(Release);
        if self.resets.load(Relaxed) != resets {
            self.begin(value, resets);
            sequence = 0;
        }
        let distance = value - self.first.get();
        self.sum.set(self.sum.get() + distance);
        self.squares.set(self.squares.get() + distance * distance);
        if value < self.min.get() {
            self.min.set(value);
        }
        if value > self.max.get() {
            self.max.set(value);
        }
        if (value + ROUNDER) - ROUNDER != value {
            self.has_fractions.store(true, Relaxed);
        }
        self.buckets.get(bucket).inspect(|count| count.store(count.load(Relaxed) + 1, Relaxed));
        self.sequence.store(sequence + 2, Release);
    }

    #[cold]
    #[inline(never)]
    fn begin(&self, value: f64, resets: u64) {
        [&self.first, &self.min, &self.max].into_iter().for_each(|field| field.set(value));
        [&self.sum, &self.squares].into_iter().for_each(|field| field.set(0.0));
        self.buckets.iter().for_each(|count| count.store(0, Relaxed));
        self.has_fractions.store(false, Relaxed);
        self.resets.store(resets, Relaxed);
    }

    /// Empty if the average was reset since the last sample.
    fn read(&self, resets: u64) -> Distribution {
        let reading = || {
            let before = self.sequence.load(Acquire);
            let (figures, since) = (
                [&self.first, &self.sum, &self.squares, &self.min, &self.max].map(AtomicF64::get),
                self.resets.load(Relaxed),
            );
            fence(Acquire);
            (before.is_multiple_of(2) && self.sequence.load(Relaxed) == before, before / 2, since, figures)
        };
        // A writer that was interrupted, or lost in a fork, must not hold the reader up. The error is one sample.
        let settled = (0..10_000).map(|_| reading()).find(|&(is_whole, ..)| is_whole);
        let (_, count, since, [first, sum, squares, min, max]) = settled.unwrap_or_else(reading);
        if count == 0 || since != resets {
            return Distribution::default();
        }
        let counts = self.buckets.iter().map(|count| count.load(Relaxed)).enumerate().filter(|&(_, count)| count > 0);
        let (offset, is_whole) = (sum / count as f64, !self.has_fractions.load(Relaxed));
        let deviations = if squares.is_finite() { (squares - sum * offset).max(0.0) } else { f64::INFINITY };
        Distribution {
            count,
            mean: first + offset,
            parts: [first, offset],
            min,
            max,
            deviations,
            is_whole,
            buckets: counts.collect(),
        }
    }
}

/// One thread's part of an average.
pub enum Samples {
    Live(Arc<Accumulator>),
    /// Of a thread that has ended, in far less memory; with the average's number of resets then.
    Closed(Distribution, u64),
}

impl Samples {
    pub fn read(&self, resets: u64) -> Distribution {
        match self {
            Samples::Live(accumulator) => accumulator.read(resets),
            Samples::Closed(samples, since) if *since == resets => samples.clone(),
            Samples::Closed(..) => Distribution::default(),
        }
    }

    pub fn close(&mut self, resets: u64) {
        *self = Samples::Closed(self.read(resets), resets);
    }
}

/// The samples of an average. Without any, the figures are NaN.
#[derive(Clone, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Distribution {
    pub count: u64,
    pub mean: f64,
    pub min: f64,
    pub max: f64,
    /// The mean as one sample and a distance from it, which keeps the digits that merging needs.
    parts: [f64; 2],
    /// The sum of the squares of the distances from the mean.
    deviations: f64,
    is_whole: bool,
    /// Ascending, with their counts.
    buckets: Vec<(usize, u64)>,
}

impl Default for Distribution {
    fn default() -> Self {
        let unknown = f64::NAN;
        Distribution {
            count: 0,
            mean: unknown,
            parts: [unknown; 2],
            min: unknown,
            max: unknown,
            deviations: unknown,
            is_whole: true,
            buckets: Vec::new(),
        }
    }
}

impl Distribution {
    /// With n − 1, and 0 for one sample.
    pub fn standard_deviation(&self) -> f64 {
        (self.deviations / (self.count.max(2) - 1) as f64).sqrt()
    }

    /// Within 1.6%, and exact for whole numbers below 64. NaN unless `fraction` is from 0 to 1.
    pub fn quantile(&self, fraction: f64) -> f64 {
        let count = self.buckets.iter().map(|&(_, count)| count as usize).sum();
        if count == 0 || !(0.0..=1.0).contains(&fraction) {
            return f64::NAN;
        }
        quantile(fraction, count, |place| {
            let mut passed = 0;
            let found = self.buckets.iter().find(|&&(_, count)| {
                passed += count as usize;
                passed > place
            });
            match found {
                _ if place == 0 => self.min,
                Some(&(bucket, _)) if place < count - 1 => middle(bucket, self.is_whole).max(self.min).min(self.max),
                _ => self.max,
            }
        })
    }

    pub(super) fn sum_of_squares(&self) -> f64 {
        self.deviations + self.count as f64 * self.mean * self.mean
    }

    pub(super) fn merge(self, other: &Self) -> Self {
        if self.count == 0 || other.count == 0 {
            return if self.count == 0 { other.clone() } else { self };
        }
        let (count, gap) =
            (self.count + other.count, (other.parts[0] - self.parts[0]) + (other.parts[1] - self.parts[1]));
        let weight = other.count as f64 / count as f64;
        let parts = [self.parts[0], self.parts[1] + gap * weight];
        let mut buckets = [&self.buckets[..], &other.buckets].concat();
        buckets.sort();
        Distribution {
            count,
            mean: parts[0] + parts[1],
            parts,
            min: self.min.min(other.min),
            max: self.max.max(other.max),
            deviations: self.deviations + other.deviations + gap * gap * weight * self.count as f64,
            is_whole: self.is_whole && other.is_whole,
            buckets: buckets
                .chunk_by(|a, b| a.0 == b.0)
                .map(|same| (same[0].0, same.iter().map(|&(_, count)| count).sum()))
                .collect(),
        }
    }
}
