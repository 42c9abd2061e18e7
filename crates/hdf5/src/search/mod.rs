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
mod sections;
mod totals;

pub(super) use datasets::DatasetTotal;
pub use predictor::Prediction;
pub(super) use totals::Totals;

use super::chunks::ChunkTotals;
use super::gap::Gap;
use super::model::Policy;
use super::{Error, Recording, TuneOptions};
use candidates::{Candidate, LARGEST, LEANEST, OTHER_POLICIES, ResizePolicy, rounded, starting_sizes};
use cliffs::GrownReplays;
use datasets::DatasetSummary;
use frontier::{Point, fastest, leanest_nearly_fastest};
use predictor::{ChunkOutcome, Predictor};
use proftune_base::parallel::with_pool;
use proftune_base::progress::{Reporter, Stage};
use proftune_settings::Settings;
use std::sync::Arc;

const ROUNDS: u64 = 5;
/// The estimate of memory has an error, so a budget is filled only this far.
const BUDGET_FILL: f64 = 0.9;
/// Fewer objects than this hold too little for evicting them to matter.
const FEWEST_CLOSES: u64 = 50;
pub(super) const MOST_FINALISTS: usize = 3;

pub(super) struct Outcome {
    pub prediction: Prediction,
    pub totals: Arc<Totals>,
    pub chunks: ChunkOutcome,
    candidate: Option<Candidate>,
    /// Its metadata caches cannot outgrow what was judged.
    has_ceiling: bool,
    /// The index of the outcome with the same metadata caches and the program's own chunk caches.
    metadata_from: usize,
}

impl Outcome {
    fn evicts_on_close(&self) -> bool {
        self.prediction.settings.evicts_any_file()
    }
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    reads: u64,
}

impl Cost {
    /// Reads are exact and times are estimates, so extra reads must be paid for by a clear gain in time.
    fn is_no_worse_than(self, other: Cost) -> bool {
        let reads_more = self.reads > other.reads + other.reads / 100;
        self.seconds <= other.seconds * if reads_more { 0.96 } else { 1.02 }
    }
}

pub(super) struct Found {
    pub as_recorded: Totals,
    pub survey: DatasetSummary,
    /// Of a read and of a write, as the predictions have them.
    pub latency: [f64; 2],
    /// The baseline comes first.
    pub outcomes: Vec<Outcome>,
    pub frontier: Vec<usize>,
    /// These are worth running for real, the best first. There are none if nothing improves on the baseline.
    pub finalists: Vec<usize>,
    /// The model vouches for the first of them, so that it can be recommended without reruns.
    pub is_trusted: bool,
    /// The baseline takes more memory than allowed, so any finalist is better.
    pub over_budget: bool,
    /// The best outcome on this data, if every one that gains was left out because it could lose on more.
    pub avoided_cliff: Option<usize>,
}

struct Search<'a> {
    predictor: Predictor<'a>,
    budget: Option<f64>,
    outcomes: Vec<Outcome>,
    grown: GrownReplays,
}

pub(super) fn search(recording: &Recording, options: &TuneOptions, reporter: &mut Reporter) -> Result<Found, Error> {
    with_pool(|pool| {
        reporter.step(Stage::Searching, 0, ROUNDS)?;
        let [measured, writing] = recording.latency();
        let latency = [options.read_latency.map_or(measured, |given| given.as_secs_f64()), writing];
        let predictor = Predictor::new(recording, pool, latency, reporter)?;
        let has_trace = predictor.as_recorded.ledger.accesses > 0;
        if !has_trace && !predictor.as_recorded.gaps.iter().any(|gap| matches!(gap, Gap::Untraced(_))) {
            return Err(Error::Program(
                "the recording holds no access to any cache, so there is nothing to tune".into(),
            ));
        }
        let budget = options.memory.map(|bytes| bytes as f64);
        let mut search = Search { predictor, budget, outcomes: Vec::new(), grown: GrownReplays::default() };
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

impl Search<'_> {
    fn point(&self, index: usize) -> Point {
        self.outcomes[index].prediction.point()
    }

    fn all(&self) -> Vec<usize> {
        (0..self.outcomes.len()).collect()
    }

    /// `None` stands for the baseline.
    fn try_out(
        &mut self,
        candidates: impl IntoIterator<Item = Option<Candidate>>,
        reporter: &mut Reporter,
    ) -> Result<(), Error> {
        let bases = self.predictor.bases();
        let mut fresh: Vec<(Option<Candidate>, Settings)> = Vec::new();
        for candidate in candidates {
            let settings = candidate.map(|candidate| candidate.settings(&bases)).unwrap_or_default();
            let mut tried =
                self.outcomes.iter().map(|outcome| &outcome.prediction.settings).chain(fresh.iter().map(|new| &new.1));
            if !tried.any(|other| *other == settings)
                && bases.iter().all(|base| settings.applied_to(base).is_ok() || settings.is_empty())
            {
                fresh.push((candidate, settings));
            }
        }
        let policies: Vec<_> = fresh.iter().map(|(_, settings)| Policy::Settings(settings.clone())).collect();
        for ((candidate, settings), totals) in fresh.into_iter().zip(self.predictor.replay(&policies, reporter)?) {
            let has_ceiling = candidate.is_some_and(|candidate| candidate.ceiling.is_some());
            self.outcomes.push(Outcome { candidate, ..self.outcome(settings, totals, has_ceiling) });
        }
        Ok(())
    }

    /// The result must go in the next place of `outcomes`.
    fn outcome(&self, settings: Settings, totals: Totals, has_ceiling: bool) -> Outcome {
        let (prediction, chunks) =
            (self.predictor.predict(settings, &totals, &self.predictor.chunks), self.predictor.chunks.clone());
        Outcome {
            prediction,
            totals: totals.into(),
            chunks,
            candidate: None,
            has_ceiling,
            metadata_from: self.outcomes.len(),
        }
    }

    fn try_sizes(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let sizes = starting_sizes(&self.predictor.curve).into_iter();
        // Under a budget the cache must not outgrow what was judged, so its ceiling is its size.
        let capped = self.budget.is_some();
        let candidates = sizes.flat_map(|size| {
            let lean = if capped { (ResizePolicy::SizeOnly, Some(size)) } else { (ResizePolicy::LowThreshold, None) };
            [(ResizePolicy::SizeOnly, None), lean]
                .map(|(policy, ceiling)| Some(Candidate { size, policy, ceiling, evicts_on_close: false }))
        });
        let unbounded = Candidate { size: 0, policy: ResizePolicy::Unbounded, ceiling: None, evicts_on_close: false };
        let evicting = |size, policy, ceiling| Some(Candidate { size, policy, ceiling, evicts_on_close: true });
        let lean = [LEANEST * 2, LEANEST * 8].map(|size| match capped {
            true => evicting(size, ResizePolicy::SizeOnly, Some(size)),
            false => evicting(size, ResizePolicy::LowThreshold, None),
        });
        let can_evict = self.predictor.as_recorded.ledger.closes >= FEWEST_CLOSES
            && !self.predictor.as_recorded.forbids_evict_on_close;
        let evicting = [evicting(0, ResizePolicy::Baseline, None)].into_iter().chain(lean).filter(|_| can_evict);
        self.try_out([None, Some(unbounded)].into_iter().chain(candidates).chain(evicting), reporter)
    }

    /// Tries sizes near the best so far, and other ways of growing and shrinking.
    fn refine(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let mut eligible = self.within_budget();
        eligible.retain(|&index| {
            self.outcomes[index]
                .candidate
                .is_some_and(|candidate| !matches!(candidate.policy, ResizePolicy::Baseline | ResizePolicy::Unbounded))
        });
        let centres = [
            leanest_nearly_fastest(&eligible, |index| self.point(index), 0.0),
            fastest(&eligible, |index| self.point(index)),
        ];
        let mut candidates = Vec::new();
        for (index, centre) in
            centres.into_iter().flatten().filter_map(|index| Some((index, self.outcomes[index].candidate?)))
        {
            let ceiling = self.ceiling_in_budget(index);
            let sizes = [0.25, 0.5, 0.7, 0.85, 1.0, 1.2, 1.5, 2.0, 2.5]
                .map(|factor| rounded((centre.size as f64 * factor) as u64));
            for size in sizes.into_iter().chain(ceiling).filter(|&size| self.budget.is_some() || size >= LEANEST) {
                candidates.push(Candidate { size, ceiling, ..centre });
                candidates.extend(ceiling.map(|ceiling| Candidate {
                    size,
                    ceiling: Some(size.min(ceiling)),
                    ..centre
                }));
            }
            candidates.extend(OTHER_POLICIES.map(|policy| Candidate { policy, ceiling, ..centre }));
        }
        self.try_out(candidates.into_iter().map(Some), reporter)
    }

    /// The `max_size` that would fill the budget, if more entries take memory as this outcome's do.
    fn ceiling_in_budget(&self, index: usize) -> Option<u64> {
        let totals = &self.outcomes[index].totals;
        let fixed =
            totals.overestimate.correct(totals.most_open as u64 * super::model::cost::OPEN_FILE_FOOTPRINT) as f64;
        let per_byte = (totals.resident_bytes() as f64 - fixed).max(1.0) / totals.ledger.peak_size.max(1) as f64;
        // The chunk caches can be made smaller too, if they take more than their half.
        let chunks = (self.predictor.chunks.totals.resident_bytes as f64).min(self.budget? / 2.0);
        let size = (((self.budget? * BUDGET_FILL - fixed - chunks) / per_byte) as u64).clamp(4 << 10, LARGEST);
        Some(size >> (size.ilog2() - 3) << (size.ilog2() - 3))
    }

    /// Keeps sections only if no one configuration does as well. The roomier ones stand by for a cliff in the leanest.
    fn try_sections(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let (tolerance, mut composed) = (self.point(0).seconds * 0.01, Vec::new());
        for least in [0, 4 * LEANEST, 8 * LEANEST, 16 * LEANEST] {
            let usable = self.outcomes.iter().filter(|outcome| match self.budget {
                Some(_) => outcome.has_ceiling,
                None => !outcome.evicts_on_close(),
            });
            let usable = Vec::from_iter(usable.filter(|outcome| outcome.candidate.is_none_or(|one| one.size >= least)));
            let sections = sections::compose(&self.outcomes[0], &usable, self.predictor.latency, tolerance);
            composed.extend(sections.filter(|(settings, _)| !settings.is_empty()));
        }
        composed.dedup();
        let best = leanest_nearly_fastest(&self.within_budget(), |index| self.point(index), 0.0).unwrap_or(0);
        let policies = Vec::from_iter(composed.iter().map(|(settings, _)| Policy::Settings(settings.clone())));
        for ((settings, has_ceiling), totals) in composed.into_iter().zip(self.predictor.replay(&policies, reporter)?) {
            let outcome = self.outcome(settings, totals, has_ceiling);
            if outcome.prediction.point().improves_on(self.point(best), 0.0) {
                self.outcomes.push(outcome);
            }
        }
        Ok(())
    }

    /// The two caches' work adds up, so each pairing of their settings needs no replay of its own.
    fn try_chunk_caches(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let best = leanest_nearly_fastest(&self.allowed(), |index| self.point(index), 0.0).unwrap_or(0);
        let (predictor, totals) = (&self.predictor, &self.outcomes[best].totals);
        let point = |chunks: &ChunkOutcome| predictor.predict(Settings::default(), totals, chunks).point();
        let mut paired = Vec::new();
        for chunks in chunk_cache::search(predictor, self.budget.is_some(), point, reporter)? {
            paired.extend(self.outcomes.iter().map(|outcome| Outcome {
                prediction: predictor.predict(outcome.prediction.settings.clone(), &outcome.totals, &chunks),
                totals: outcome.totals.clone(),
                chunks: chunks.clone(),
                ..*outcome
            }));
        }
        self.outcomes.extend(paired);
        Ok(())
    }

    fn cost(&self, totals: &Totals, chunks: &ChunkTotals) -> Cost {
        Cost { seconds: self.predictor.seconds(totals, chunks), reads: totals.reads() + chunks.counts.reads }
    }
}
