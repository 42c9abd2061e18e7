//! Whether settings for the metadata cache could make the program slower than its own do, once its data has grown.

use super::state::{Grown, Search};
use super::totals::Totals;
use crate::model::{DataGrowth, Policy, cost};
use crate::{EntryKind, Error};
use proftune_base::progress::Reporter;
use proftune_settings::CacheConfig;

/// With more data, the program may take this much longer than under its own settings, which is within a run's noise.
pub const TOLERANCE: f64 = 1.05;

impl Search<'_> {
    fn grown(&self, totals: &Totals, growth: DataGrowth) -> Grown {
        let (mut seconds, factor) = (self.predictor.seconds(totals, &self.predictor.chunks.totals), growth.factor());
        // A group's names are in one entry, so with more of them each of the more frequent reloads is longer too.
        for kind in [EntryKind::LOCAL_HEAP_PREFIX, EntryKind::LOCAL_HEAP] {
            seconds += (factor - 1.0) * cost::load_seconds(kind, 0, totals.ledger.by_kind[kind.index()].bytes_reloaded);
        }
        let fixed = (totals.most_open as u64 * cost::OPEN_FILE_FOOTPRINT).min(totals.footprint()) as f64;
        let resident_bytes = fixed + (totals.footprint() as f64 - fixed) * factor;
        seconds += cost::cold_memory_seconds(&totals.ledger, resident_bytes as u64)
            - cost::cold_memory_seconds(&totals.ledger, totals.footprint());
        Grown { seconds, resident_bytes: totals.overestimate.correct(resident_bytes as u64) as f64 }
    }

    /// Makes the replays that are still missing, of these evaluations and of the baseline.
    fn replay_grown(&mut self, indexes: &[usize], places: &[usize], reporter: &mut Reporter) -> Result<(), Error> {
        let indexes = indexes.iter().map(|&index| self.evaluations[index].metadata_from).chain([0]);
        let mut missing = Vec::from_iter(indexes.flat_map(|index| places.iter().map(move |&place| (index, place))));
        missing.retain(|key| !self.grown.known.contains_key(key));
        missing.sort_unstable();
        missing.dedup();
        let policies = Vec::from_iter(missing.iter().map(|&(index, place)| {
            Policy::Grown(self.evaluations[index].prediction.settings.clone(), DataGrowth::CHECKED[place])
        }));
        for (key, totals) in missing.into_iter().zip(self.predictor.replay(&policies, reporter)?) {
            let grown = self.grown(&totals, DataGrowth::CHECKED[key.1]);
            self.grown.known.insert(key, grown);
        }
        Ok(())
    }

    /// The time of each of these evaluations' metadata caches with twice the data.
    pub(super) fn doubled_seconds(&mut self, indexes: &[usize], reporter: &mut Reporter) -> Result<Vec<f64>, Error> {
        let place = DataGrowth::CHECKED.iter().position(|&growth| growth == DataGrowth::MoreItems(2.0)).unwrap_or(0);
        self.replay_grown(indexes, &[place], reporter)?;
        let seconds = |&index: &usize| self.grown.known[&(self.evaluations[index].metadata_from, place)].seconds;
        Ok(indexes.iter().map(seconds).collect())
    }

    /// Whether some cache starts smaller than the program's own, or may become or must stay smaller.
    fn shrinks_a_cache(&self, index: usize) -> bool {
        let settings = &self.evaluations[index].prediction.settings;
        let is_smaller = |new: &CacheConfig, own: &CacheConfig| {
            new.initial_size < own.initial_size || new.min_size < own.min_size || new.max_size < own.max_size
        };
        let bases = self.predictor.bases();
        settings.parts().any(|part| bases.iter().any(|own| is_smaller(&part.laid_over(own), own)))
    }

    /// Under a memory limit, only the sizes of data count at which the baseline would keep that limit.
    pub(super) fn has_cliff(&mut self, index: usize, reporter: &mut Reporter) -> Result<bool, Error> {
        let (index, recorded) = (self.evaluations[index].metadata_from, &self.predictor.as_recorded);
        if index == 0 {
            return Ok(false);
        }
        // Evicting on close costs a reload whenever larger data makes the program open an object again, which no replay
        // of this run shows. A model that is off cannot vouch for a smaller cache either.
        let is_model_off = recorded.differing > 0 || recorded.gaps.iter().any(|gap| gap.affects_metadata_cache());
        if self.evaluations[index].evicts_on_close() || (is_model_off && self.shrinks_a_cache(index)) {
            return Ok(true);
        }
        for places in [vec![self.grown.likeliest], Vec::from_iter(0..DataGrowth::CHECKED.len())] {
            self.replay_grown(&[index], &places, reporter)?;
            let is_cliff = |&place: &usize| {
                let [tuned, own] = [index, 0].map(|index| self.grown.known[&(index, place)]);
                self.budget.is_none_or(|budget| own.resident_bytes <= budget) && tuned.seconds > own.seconds * TOLERANCE
            };
            if let Some(place) = places.into_iter().find(is_cliff) {
                self.grown.likeliest = place;
                return Ok(true);
            }
        }
        Ok(false)
    }
}
