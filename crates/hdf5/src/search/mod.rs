//! The search for settings: a miss curve suggests sizes, and exact replays judge them in a few rounds.

mod candidates;
mod choice;
mod chunk_cache;
mod cliffs;
mod curve;
mod datasets;
pub(super) mod frontier;
mod groups;
mod predictor;
mod rounds;
mod sections;
mod state;
mod totals;
mod unmodelled;

pub(super) use choice::{MOST_FINALISTS, SearchResult};
pub(super) use datasets::DatasetTotal;
pub use predictor::Prediction;
pub(super) use state::Evaluation;

use crate::gap::Gap;
use crate::latency::Latency;
use crate::{Error, Recording, TuneOptions};
use predictor::Predictor;
use proftune_base::parallel::with_pool;
use proftune_base::progress::{Reporter, Stage};
use state::{GrownReplays, Search};

const ROUNDS: u64 = 5;
pub(super) fn search(
    recording: &Recording,
    options: &TuneOptions,
    reporter: &mut Reporter,
) -> Result<SearchResult, Error> {
    with_pool(|pool| {
        reporter.step(Stage::Searching, 0, ROUNDS)?;
        let measured = recording.latency();
        let latency =
            Latency { read: options.read_latency.map_or(measured.read, |given| given.as_secs_f64()), ..measured };
        let predictor = Predictor::new(recording, pool, latency, reporter)?;
        let has_trace = predictor.as_recorded.ledger.accesses > 0;
        if !has_trace && !predictor.as_recorded.gaps.iter().any(|gap| matches!(gap, Gap::Untraced(_))) {
            return Err(Error::Program(
                "the recording holds no access to any cache, so there is nothing to tune".into(),
            ));
        }
        let budget = options.memory.map(|bytes| bytes as f64);
        let mut search = Search { predictor, budget, evaluations: Vec::new(), grown: GrownReplays::default() };
        reporter.step(Stage::Searching, 1, ROUNDS)?;
        if has_trace {
            search.try_sizes(reporter)?;
            reporter.step(Stage::Searching, 2, ROUNDS)?;
            search.refine(reporter)?;
            reporter.step(Stage::Searching, 3, ROUNDS)?;
            search.try_sections(reporter)?;
        } else {
            search.try_out([None], reporter)?;
        }
        search.try_chunk_caches(reporter)?;
        reporter.step(Stage::Searching, 4, ROUNDS)?;
        search.conclude(reporter)
    })
}
