//! Which of the evaluations are allowed, and which are worth running for real.

use super::candidates::ResizePolicy;
use super::datasets::DatasetSummary;
use super::frontier::{fastest, frontier, leanest, leanest_nearly_fastest};
use super::predictor::Predictor;
use super::state::{BUDGET_FILL, Evaluation, Search};
use super::totals::Totals;
use crate::Error;
use crate::latency::Latency;
use proftune_base::progress::Reporter;
use proftune_settings::Settings;

pub const MOST_FINALISTS: usize = 3;

pub struct SearchResult {
    pub as_recorded: Totals,
    pub datasets: DatasetSummary,
    pub latency: Latency,
    /// The baseline comes first.
    pub evaluations: Vec<Evaluation>,
    pub frontier: Vec<usize>,
    /// These are worth running for real, the best first. There are none if nothing improves on the baseline.
    pub finalists: Vec<usize>,
    /// The model vouches for the first of them, so that it can be recommended without reruns.
    pub is_trusted: bool,
    /// The baseline takes more memory than allowed, so any finalist is better.
    pub over_budget: bool,
    /// The best evaluation on this data, if every one that gains was left out because it could lose on more.
    pub avoided_cliff: Option<usize>,
}

impl SearchResult {
    /// The settings at this place among the finalists.
    pub fn finalist(&self, place: usize) -> &Settings {
        &self.evaluations[self.finalists[place]].prediction.settings
    }
}

impl Search<'_> {
    /// Evicting on close needs a memory limit, and then must spare what the program comes back for.
    pub(super) fn allowed(&self) -> Vec<usize> {
        let moves =
            |index: usize| self.evaluations[index].prediction.misses + self.evaluations[index].prediction.writes;
        let may_evict = |index: usize| self.budget.is_some() && moves(index) <= moves(0) + moves(0) / 4;
        self.all().into_iter().filter(|&index| !self.evaluations[index].evicts_on_close() || may_evict(index)).collect()
    }

    /// Whether it leaves the metadata cache as the program has it.
    fn keeps_metadata_cache(&self, index: usize) -> bool {
        self.evaluations[index].metadata_from == 0
    }

    /// Gives the nearest if nothing fits.
    pub(super) fn within_budget(&self) -> Vec<usize> {
        let allowed = self.allowed();
        let Some(budget) = self.budget else { return allowed };
        let fits = |index: usize, fill: f64| self.point(index).bytes <= budget * fill;
        // The program's own metadata cache is taken as it is, whatever goes with it.
        let capped = |index: usize| self.evaluations[index].has_ceiling || self.keeps_metadata_cache(index);
        let mut fitting = allowed.clone();
        fitting.retain(|&index| if index == 0 { fits(0, 1.0) } else { capped(index) && fits(index, BUDGET_FILL) });
        if fitting.is_empty() {
            let least =
                leanest(allowed.clone(), |index| self.point(index)).map_or(0.0, |index| self.point(index).bytes);
            fitting = allowed;
            fitting.retain(|&index| self.point(index).bytes <= (least * 1.05).max(budget));
        }
        fitting
    }

    /// Whether it is better than the baseline on the recorded data.
    fn gains(&self, index: usize) -> bool {
        let [tuned, own] =
            [index, 0].map(|index| self.cost(&self.evaluations[index].totals, &self.evaluations[index].chunks.totals));
        tuned.is_no_worse_than(own) && self.point(index).improves_on(self.point(0))
    }

    /// Among the evaluations that are alike today, picks the one that does best with twice the data, and then the simplest.
    fn most_scalable_like(
        &mut self,
        chosen: usize,
        eligible: &[usize],
        reporter: &mut Reporter,
    ) -> Result<usize, Error> {
        let mut alike = eligible.to_vec();
        alike.retain(|&index| self.point(index).resembles(self.point(chosen)));
        if alike.len() < 2 {
            return Ok(chosen);
        }
        let seconds = self.doubled_seconds(&alike, reporter)?;
        let least = seconds.iter().copied().fold(f64::MAX, f64::min);
        let best =
            alike.into_iter().zip(seconds).filter(|&(_, seconds)| seconds <= least * 1.02).map(|(index, _)| index);
        Ok(best.min_by_key(|&index| self.evaluations[index].prediction.settings.field_count()).unwrap_or(chosen))
    }

    /// Whether it changes the metadata cache to no purpose, beside an evaluation that changes only the same chunk cache.
    fn has_needless_fields(&self, index: usize, eligible: &[usize]) -> bool {
        let is_plainer = |&place: &usize| {
            let [this, other] = [index, place].map(|index| &self.evaluations[index]);
            other.chunks.settings == this.chunks.settings
                && self.keeps_metadata_cache(place)
                && !this.prediction.point().improves_on(other.prediction.point())
        };
        !self.keeps_metadata_cache(index) && eligible.iter().any(is_plainer)
    }

    /// The model's times are estimates, so beside its best, the fastest point and a leaner one get their chance.
    fn pick(&mut self, eligible: &[usize], reporter: &mut Reporter) -> Result<Vec<usize>, Error> {
        let eligible =
            Vec::from_iter(eligible.iter().copied().filter(|&index| !self.has_needless_fields(index, eligible)));
        let point = |index| self.point(index);
        let best = leanest_nearly_fastest(&eligible, point, 0.0);
        let leaner = best.and_then(|best| leanest_nearly_fastest(&eligible, point, point(best).seconds * 0.12));
        let picks: [_; MOST_FINALISTS] = [best, fastest(&eligible, point), leaner];
        let mut finalists: Vec<usize> = Vec::new();
        for index in picks.into_iter().flatten() {
            if !finalists.iter().any(|&other| self.point(other).resembles(self.point(index))) {
                finalists.push(self.most_scalable_like(index, &eligible, reporter)?);
            }
        }
        Ok(finalists)
    }

    /// Only those picked are replayed with more data, since that takes many replays of each.
    fn pick_without_cliffs(&mut self, mut eligible: Vec<usize>, reporter: &mut Reporter) -> Result<Vec<usize>, Error> {
        eligible.retain(|&index| !self.evaluations[index].chunks.has_cliff);
        'picking: loop {
            let finalists = self.pick(&eligible, reporter)?;
            for &index in &finalists {
                if self.has_cliff(index, reporter)? {
                    eligible.retain(|&other| {
                        self.evaluations[other].metadata_from != self.evaluations[index].metadata_from
                    });
                    continue 'picking;
                }
            }
            return Ok(finalists);
        }
    }

    pub(super) fn conclude(mut self, reporter: &mut Reporter) -> Result<SearchResult, Error> {
        let mut eligible = self.within_budget();
        let over_budget = !eligible.contains(&0);
        eligible.retain(|&index| over_budget || self.gains(index));
        let mut finalists = match over_budget {
            true => self.pick(&eligible, reporter)?,
            false => self.pick_without_cliffs(eligible.clone(), reporter)?,
        };
        let avoided_cliff =
            leanest_nearly_fastest(&eligible, |index| self.point(index), 0.0).filter(|_| finalists.is_empty());
        let gaps = &self.predictor.as_recorded.gaps;
        let is_trusted = !finalists.is_empty() && gaps.iter().all(|gap| gap.allows_prediction());
        if !gaps.is_empty() {
            self.add_guesses(&mut finalists, over_budget, reporter)?;
        }
        let frontier = frontier(&self.all(), |index| self.point(index));
        let (Predictor { as_recorded, datasets, latency, .. }, evaluations) = (self.predictor, self.evaluations);
        Ok(SearchResult {
            as_recorded,
            datasets,
            latency,
            evaluations,
            frontier,
            finalists,
            is_trusted,
            over_budget,
            avoided_cliff,
        })
    }

    /// Where the model may be wrong, the reruns also try the roomiest cache and the model's fastest, gain or none.
    fn add_guesses(
        &mut self,
        finalists: &mut Vec<usize>,
        over_budget: bool,
        reporter: &mut Reporter,
    ) -> Result<(), Error> {
        let mut others = self.within_budget();
        others.retain(|&index| index != 0 && (over_budget || !self.evaluations[index].chunks.has_cliff));
        let roomiest =
            others.iter().copied().max_by_key(|&index| self.evaluations[index].prediction.config.initial_size);
        for guess in [roomiest, fastest(&others, |index| self.point(index))].into_iter().flatten() {
            let is_wanted = !finalists.contains(&guess) && finalists.len() < MOST_FINALISTS;
            if is_wanted && (over_budget || !self.has_cliff(guess, reporter)?) {
                finalists.push(guess);
            }
        }
        // A cache that only may grow further is safe on any data.
        let is_unbounded =
            |&index: &usize| self.evaluations[index].candidate.is_some_and(|one| one.policy == ResizePolicy::Unbounded);
        finalists.extend(others.into_iter().find(is_unbounded).filter(|_| finalists.is_empty()));
        Ok(())
    }
}
