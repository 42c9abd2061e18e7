//! Which of the outcomes are allowed, and which are worth running for real.

use super::frontier::{fastest, frontier, leanest, leanest_nearly_fastest};
use super::judge::Judge;
use super::{BUDGET_FILL, Found, MOST_FINALISTS, Outcome, Search};
use crate::cache::config::ChunkSettings;
use crate::cache::gap::Gap;
use std::sync::Arc;

/// For datasets that the recording does not show.
const ROOMY_CHUNK_CACHE: ChunkSettings = ChunkSettings { nbytes: Some(32 << 20), nslots: Some(10_007), w0: None };

impl Search<'_> {
    /// All but those that evict what the program comes back for.
    pub(super) fn sound(&self) -> Vec<usize> {
        let moves = |index: usize| self.outcomes[index].prediction.misses + self.outcomes[index].prediction.writes;
        let evicts = |index: usize| {
            self.outcomes[index].prediction.settings.parts().any(|part| part.evict_on_close == Some(true))
        };
        self.all().into_iter().filter(|&index| !evicts(index) || moves(index) <= moves(0) + moves(0) / 4).collect()
    }

    /// Whether it leaves the metadata cache as the program has it. Such outcomes share the first one's totals.
    fn keeps_metadata_cache(&self, index: usize) -> bool {
        Arc::ptr_eq(&self.outcomes[index].totals, &self.outcomes[0].totals)
    }

    /// If nothing fits, the nearest.
    pub(super) fn within_budget(&self) -> Vec<usize> {
        let sound = self.sound();
        let Some(budget) = self.budget else { return sound };
        let fits = |index: usize, fill: f64| self.point(index).bytes <= budget * fill;
        // The program's own metadata cache is taken as it is, whatever goes with it.
        let capped = |index: usize| self.outcomes[index].has_ceiling || self.keeps_metadata_cache(index);
        let mut fitting = sound.clone();
        fitting.retain(|&index| if index == 0 { fits(0, 1.0) } else { capped(index) && fits(index, BUDGET_FILL) });
        if fitting.is_empty() {
            let least = leanest(sound.clone(), |index| self.point(index)).map_or(0.0, |index| self.point(index).bytes);
            fitting = sound;
            fitting.retain(|&index| self.point(index).bytes <= (least * 1.05).max(budget));
        }
        fitting
    }

    /// No worse than the program as it is, today or with twice the data.
    fn is_safe(&self, outcome: &Outcome) -> bool {
        let as_it_is = &self.outcomes[0];
        self.effort(&outcome.totals, &outcome.chunks.totals)
            .is_no_worse_than(self.effort(&as_it_is.totals, &as_it_is.chunks.totals))
            && outcome.grown.zip(as_it_is.grown).is_some_and(|(tuned, untuned)| tuned.is_no_worse_than(untuned))
    }

    /// Of the outcomes that are alike today, the one that does best with more data, and then the simplest.
    fn sturdiest_like(&self, chosen: usize, eligible: &[usize]) -> usize {
        let grown = |index: usize| self.outcomes[index].grown.map_or(f64::MAX, |grown| grown.seconds);
        let mut alike = eligible.to_vec();
        alike.retain(|&index| self.point(index).resembles(self.point(chosen)));
        let best = alike.iter().map(|&index| grown(index)).fold(f64::MAX, f64::min);
        alike.retain(|&index| grown(index) <= best * 1.02);
        alike.into_iter().min_by_key(|&index| self.outcomes[index].prediction.settings.field_count()).unwrap_or(chosen)
    }

    /// Whether it changes the metadata cache to no purpose, beside an outcome that changes only the same chunk cache.
    fn has_idle_fields(&self, index: usize, eligible: &[usize]) -> bool {
        let is_plainer = |&place: &usize| {
            let [this, other] = [index, place].map(|index| &self.outcomes[index]);
            other.chunks.settings == this.chunks.settings
                && self.keeps_metadata_cache(place)
                && !this.prediction.point().improves_on(other.prediction.point(), 0.0)
        };
        !self.keeps_metadata_cache(index) && eligible.iter().any(is_plainer)
    }

    pub(super) fn conclude(mut self) -> Found {
        let mut eligible = self.within_budget();
        let over_budget = !eligible.contains(&0);
        if !over_budget {
            eligible.retain(|&index| index != 0 && self.is_safe(&self.outcomes[index]));
        }
        eligible = eligible.iter().copied().filter(|&index| !self.has_idle_fields(index, &eligible)).collect();
        let point = |index| self.point(index);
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
        let gaps = &self.judge.as_recorded.gaps;
        let is_trusted = !finalists.is_empty() && gaps.iter().all(|gap| gap.allows_prediction());
        if !gaps.is_empty() {
            self.add_guesses(&mut finalists);
        }
        let Judge { as_recorded, survey, latency, .. } = self.judge;
        Found { as_recorded, survey, latency, outcomes: self.outcomes, frontier, finalists, is_trusted, over_budget }
    }

    /// Where the model may be wrong, the reruns also try the roomiest cache and the model's fastest, gain or none.
    fn add_guesses(&mut self, finalists: &mut Vec<usize>) {
        let mut others = self.within_budget();
        others.retain(|&index| index != 0);
        let roomiest = others.iter().copied().max_by_key(|&index| self.outcomes[index].prediction.config.initial_size);
        let quickest = fastest(&others, |index| self.point(index));
        let for_sources = self.judge.as_recorded.gaps.contains(&Gap::VirtualDatasets).then(|| {
            let (as_it_is, mut chunks) = (&self.outcomes[0], self.outcomes[0].chunks.clone());
            chunks.settings = ROOMY_CHUNK_CACHE;
            let prediction = self.judge.predict(Default::default(), &as_it_is.totals, &chunks);
            self.outcomes.push(Outcome { prediction, totals: as_it_is.totals.clone(), chunks, ..*as_it_is });
            finalists.truncate(MOST_FINALISTS - 1);
            self.outcomes.len() - 1
        });
        for guess in [for_sources, roomiest, quickest].into_iter().flatten() {
            if !finalists.contains(&guess) && finalists.len() < MOST_FINALISTS {
                finalists.push(guess);
            }
        }
    }
}
