//! The search for settings: a miss curve suggests sizes, and exact replays judge them in a few rounds.

mod candidates;
mod curve;
pub(super) mod frontier;
mod judge;
mod totals;

pub use judge::Prediction;
pub(super) use totals::Totals;

use super::config::Settings;
use super::model::Policy;
use super::{Error, Recording, TuneOptions};
use crate::parallel::with_pool;
use crate::progress::{Reporter, Stage};
use candidates::{Candidate, LARGEST, LEANEST, OTHER_TEMPERS, Temper, rounded, starting_sizes};
use frontier::{Point, fastest, frontier, leanest, leanest_nearly_fastest};
use judge::Judge;

const ROUNDS: u64 = 4;
/// The estimate of memory has an error, so a budget is filled only this far.
const BUDGET_FILL: f64 = 0.9;
pub(super) const MOST_FINALISTS: usize = 3;

pub(super) struct Outcome {
    pub prediction: Prediction,
    pub totals: Totals,
    candidate: Option<Candidate>,
    /// The same work with every size halved, if that was tried.
    grown: Option<Effort>,
}

#[derive(Clone, Copy)]
struct Effort {
    seconds: f64,
    reads: u64,
}

impl Effort {
    /// Reads are exact and times are estimates, so extra reads must be paid for by a clear gain in time.
    fn is_no_worse_than(self, other: Effort) -> bool {
        let reads_more = self.reads > other.reads + other.reads / 100;
        self.seconds <= other.seconds * if reads_more { 0.96 } else { 1.02 }
    }
}

pub(super) struct Found {
    pub as_recorded: Totals,
    /// The program as it is comes first.
    pub outcomes: Vec<Outcome>,
    pub frontier: Vec<usize>,
    /// What is worth running for real, the best first. Empty when nothing improves on the program as it is.
    pub finalists: Vec<usize>,
    /// The program as it is takes more memory than allowed, so any finalist is better.
    pub over_budget: bool,
}

struct Search<'a> {
    judge: Judge<'a>,
    budget: Option<f64>,
    outcomes: Vec<Outcome>,
}

pub(super) fn search(recording: &Recording, options: &TuneOptions, reporter: &mut Reporter) -> Result<Found, Error> {
    with_pool(|pool| {
        reporter.step(Stage::Searching, 0, ROUNDS)?;
        let judge = Judge::new(recording, pool, options.read_latency.as_secs_f64(), reporter)?;
        if judge.as_recorded.ledger.accesses == 0 {
            return Err(Error::Program(
                "the recording holds no access to any cache, so there is nothing to tune".into(),
            ));
        }
        let mut search = Search { judge, budget: options.memory.map(|bytes| bytes as f64), outcomes: Vec::new() };
        reporter.step(Stage::Searching, 1, ROUNDS)?;
        search.try_sizes(reporter)?;
        reporter.step(Stage::Searching, 2, ROUNDS)?;
        search.refine(reporter)?;
        reporter.step(Stage::Searching, 3, ROUNDS)?;
        search.try_growth(reporter)?;
        Ok(search.conclude())
    })
}

impl Search<'_> {
    fn point(&self, index: usize) -> Point {
        self.outcomes[index].prediction.point()
    }

    fn all(&self) -> Vec<usize> {
        (0..self.outcomes.len()).collect()
    }

    /// `None` stands for the program as it is.
    fn try_out(
        &mut self,
        candidates: impl IntoIterator<Item = Option<Candidate>>,
        reporter: &mut Reporter,
    ) -> Result<(), Error> {
        let bases = self.judge.bases();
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
        for ((candidate, settings), totals) in fresh.into_iter().zip(self.judge.replay(&policies, reporter)?) {
            let prediction = self.judge.predict(settings, &totals);
            self.outcomes.push(Outcome { prediction, totals, candidate, grown: None });
        }
        Ok(())
    }

    fn try_sizes(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let sizes = starting_sizes(&self.judge.curve).into_iter();
        // Under a budget the cache must not outgrow what was judged, so its ceiling is its size.
        let capped = self.budget.is_some();
        let candidates = sizes.flat_map(|size| {
            let lean = if capped { (Temper::Unchanged, Some(size)) } else { (Temper::Reluctant, None) };
            [(Temper::Unchanged, None), lean].map(|(temper, ceiling)| Some(Candidate { size, temper, ceiling }))
        });
        let unbounded = Candidate { size: 0, temper: Temper::Unbounded, ceiling: None };
        self.try_out([None, Some(unbounded)].into_iter().chain(candidates), reporter)
    }

    /// Around the best so far: nearby sizes, and other ways of growing and shrinking.
    fn refine(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let mut eligible = self.within_budget();
        eligible.retain(|&index| {
            self.outcomes[index].candidate.is_some_and(|candidate| !matches!(candidate.temper, Temper::Unbounded))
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
            candidates.extend(OTHER_TEMPERS.map(|temper| Candidate { temper, ceiling, ..centre }));
        }
        self.try_out(candidates.into_iter().map(Some), reporter)
    }

    /// The `max_size` that would fill the budget, if more entries take memory as this outcome's do.
    fn ceiling_in_budget(&self, index: usize) -> Option<u64> {
        let totals = &self.outcomes[index].totals;
        let fixed = totals.most_open as f64 * super::model::cost::OPEN_FILE_FOOTPRINT as f64;
        let per_byte = (totals.resident_bytes() as f64 - fixed).max(1.0) / totals.ledger.peak_size.max(1) as f64;
        let size = (((self.budget? * BUDGET_FILL - fixed) / per_byte) as u64).clamp(4 << 10, LARGEST);
        Some(size >> (size.ilog2() - 3) << (size.ilog2() - 3))
    }

    /// If nothing fits, the nearest.
    fn within_budget(&self) -> Vec<usize> {
        let Some(budget) = self.budget else { return self.all() };
        let fits = |index: usize, fill: f64| self.point(index).bytes <= budget * fill;
        let capped = |index: usize| self.outcomes[index].candidate.is_some_and(|candidate| candidate.ceiling.is_some());
        let mut fitting = self.all();
        fitting.retain(|&index| if index == 0 { fits(0, 1.0) } else { capped(index) && fits(index, BUDGET_FILL) });
        if fitting.is_empty() {
            let least = leanest(self.all(), |index| self.point(index)).map_or(0.0, |index| self.point(index).bytes);
            fitting = self.all();
            fitting.retain(|&index| self.point(index).bytes <= (least * 1.05).max(budget));
        }
        fitting
    }

    /// Replays the contenders as they would fare with twice the data.
    fn try_growth(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let mut contenders = self.within_budget();
        contenders.retain(|&index| index != 0 && self.point(index).improves_on(self.point(0), 0.0));
        contenders.insert(0, 0);
        let policies: Vec<_> =
            contenders.iter().map(|&index| Policy::Halved(self.outcomes[index].prediction.settings.clone())).collect();
        for (index, totals) in contenders.into_iter().zip(self.judge.replay(&policies, reporter)?) {
            self.outcomes[index].grown = Some(self.effort(&totals));
        }
        Ok(())
    }

    fn effort(&self, totals: &Totals) -> Effort {
        Effort { seconds: self.judge.seconds(totals), reads: totals.reads() }
    }

    /// No worse than the program as it is, today or with twice the data.
    fn is_safe(&self, outcome: &Outcome) -> bool {
        let as_it_is = &self.outcomes[0];
        self.effort(&outcome.totals).is_no_worse_than(self.effort(&as_it_is.totals))
            && outcome.grown.zip(as_it_is.grown).is_some_and(|(tuned, untuned)| tuned.is_no_worse_than(untuned))
    }

    /// Of the outcomes that are alike today, the one that does best with more data, and then the simplest.
    fn sturdiest_like(&self, chosen: usize, eligible: &[usize]) -> usize {
        let grown = |index: usize| self.outcomes[index].grown.map_or(f64::MAX, |grown| grown.seconds);
        let mut alike = eligible.to_vec();
        alike.retain(|&index| self.point(index).resembles(self.point(chosen)));
        let best = alike.iter().map(|&index| grown(index)).fold(f64::MAX, f64::min);
        alike.retain(|&index| grown(index) <= best * 1.02);
        alike
            .into_iter()
            .min_by_key(|&index| self.outcomes[index].prediction.settings.given.count_ones())
            .unwrap_or(chosen)
    }

    fn conclude(self) -> Found {
        let point = |index| self.point(index);
        let mut eligible = self.within_budget();
        let over_budget = !eligible.contains(&0);
        if !over_budget {
            eligible.retain(|&index| index != 0 && self.is_safe(&self.outcomes[index]));
        }
        // The model's times are estimates, so the fastest point and a leaner one get their chance in the proof.
        let best = leanest_nearly_fastest(&eligible, point, 0.0);
        let leaner = best.and_then(|best| leanest_nearly_fastest(&eligible, point, point(best).seconds * 0.12));
        let mut finalists: Vec<usize> = Vec::new();
        let picks: [_; MOST_FINALISTS] = [best, fastest(&eligible, point), leaner];
        for index in picks.into_iter().flatten() {
            if !finalists.iter().any(|&other| point(other).resembles(point(index))) {
                finalists.push(self.sturdiest_like(index, &eligible));
            }
        }
        let frontier = frontier(&self.all(), point);
        Found { as_recorded: self.judge.as_recorded, outcomes: self.outcomes, frontier, finalists, over_budget }
    }
}
