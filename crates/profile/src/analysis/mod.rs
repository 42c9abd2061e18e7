//! Summaries, statistics, correlation, comparison and scaling of [`Trial`](crate::Trial)s, with no I/O.

mod comparison;
mod correlation;
mod growth;
mod matching;
mod scaling;
mod statistics;
mod summary;

pub use comparison::{Change, Comparison, ComparisonOptions, Status, compare};
#[doc(hidden)]
pub use correlation::Source;
pub use correlation::{CorrelationOptions, Correlations, Pair, Series, correlate};
pub use growth::{Fit, Term};
#[doc(hidden)]
pub use matching::{routine_identity, run_total};
pub use scaling::{Growth, Prediction, Scaling, ScalingOptions, ScalingPoint, scale};
pub use statistics::{EventStatistics, Order, Statistics, StatisticsOptions, statistics};
pub use summary::{Summary, SummaryOptions, TopEvent, summarize};

use proftune_base::progress::Cancelled;

/// Why an analysis could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Error {
    /// The options do not suit the trial, or ask for more than a limit.
    #[error("{0}")]
    Argument(String),
    #[error("cannot start threads: {0}")]
    Threads(String),
    #[error("cancelled")]
    Cancelled,
    #[error(transparent)]
    Memory(#[from] proftune_base::memory::OutOfMemory),
}

impl From<crate::Error> for Error {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Memory(error) => error.into(),
            _ => Error::Argument(error.to_string()),
        }
    }
}

impl From<Cancelled> for Error {
    fn from(_: Cancelled) -> Self {
        Error::Cancelled
    }
}

impl From<rayon::ThreadPoolBuildError> for Error {
    fn from(error: rayon::ThreadPoolBuildError) -> Self {
        Error::Threads(error.to_string())
    }
}
