//! The settings that a search has evaluated so far.

use super::candidates::Candidate;
use super::frontier::Point;
use super::predictor::{ChunkEvaluation, Prediction, Predictor};
use super::totals::Totals;
use crate::chunks::ChunkTotals;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The estimate of memory has an error, so a budget is filled only this far.
pub const BUDGET_FILL: f64 = 0.9;

/// What the model makes of one choice of settings.
#[derive(Clone)]
pub struct Evaluation {
    pub prediction: Prediction,
    pub totals: Arc<Totals>,
    pub chunks: ChunkEvaluation,
    pub candidate: Option<Candidate>,
    /// Its metadata caches cannot outgrow what was judged.
    pub has_ceiling: bool,
    /// The index of the evaluation with the same metadata caches and the program's own chunk caches.
    pub metadata_from: usize,
    /// If it has settings that the model does not cover, the index of the evaluation without them.
    pub modelled_as: Option<usize>,
}

impl Evaluation {
    pub fn evicts_on_close(&self) -> bool {
        self.prediction.settings.evicts_any_file()
    }
}

#[derive(Clone, Copy)]
pub struct Cost {
    pub seconds: f64,
    pub reads: u64,
}

impl Cost {
    /// Reads are exact and times are estimates, so extra reads must be paid for by a clear gain in time.
    pub fn is_no_worse_than(self, other: Cost) -> bool {
        let reads_more = self.reads > other.reads + other.reads / 100;
        self.seconds <= other.seconds * if reads_more { 0.96 } else { 1.02 }
    }
}

/// The work under some settings with more data, scaled back to the length of the recorded run.
#[derive(Clone, Copy)]
pub struct Grown {
    pub seconds: f64,
    pub resident_bytes: f64,
}

/// The replays made so far, by the evaluation's index and the place in [`DataGrowth::CHECKED`].
#[derive(Default)]
pub struct GrownReplays {
    pub known: BTreeMap<(usize, usize), Grown>,
    /// The last cliff was at this place. Similar settings tend to have theirs there too.
    pub likeliest: usize,
}

pub struct Search<'a> {
    pub predictor: Predictor<'a>,
    pub budget: Option<f64>,
    pub evaluations: Vec<Evaluation>,
    pub grown: GrownReplays,
}

impl Search<'_> {
    pub fn point(&self, index: usize) -> Point {
        self.evaluations[index].prediction.point()
    }

    pub fn all(&self) -> Vec<usize> {
        (0..self.evaluations.len()).collect()
    }

    pub fn cost(&self, totals: &Totals, chunks: &ChunkTotals) -> Cost {
        Cost { seconds: self.predictor.seconds(totals, chunks), reads: totals.reads() + chunks.counts.reads }
    }
}
