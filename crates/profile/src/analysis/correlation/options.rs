//! What to correlate.

use super::series::{Series, Source};
use crate::{Trial, ValueType};

/// Which series to correlate, and how.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct CorrelationOptions {
    /// None means time, or else the first metric.
    pub metrics: Vec<String>,
    /// None means exclusive values and numeric metadata.
    pub value_types: Vec<ValueType>,
    /// Pairs this series with each of the others, or with `comparison` alone.
    pub baseline: Option<Series>,
    /// Pairs each of the others with this series.
    pub comparison: Option<Series>,
    /// Correlates ranks. The line is still fitted to the values.
    pub spearman: bool,
    /// Keeps the pairs within one event, and the call paths that only repeat an event.
    pub trivial: bool,
    /// Leaves out the events with less than this fraction of the run's time, exclusive or inclusive as the series is.
    pub min_share: f64,
    /// How many pairs to list; by default 20.
    pub top: Option<usize>,
}

pub(super) struct Job<'a> {
    pub trial: &'a Trial,
    pub options: &'a CorrelationOptions,
    pub sources: Vec<Source<'a>>,
    pub top: usize,
}
