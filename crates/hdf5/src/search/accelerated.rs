//! Finalists that use the accelerator. The model has no part for it, so only reruns can recommend them.

use super::{Evaluation, MOST_FINALISTS, SearchResult};
use crate::calls::AcceleratorProspect;

/// The accelerator's own bound, where memory is plentiful.
const USUAL_CACHE: u64 = 256 << 20;
/// Without a limit from the user, no larger cache is proposed.
const LARGEST_CACHE: u64 = 1 << 30;

impl SearchResult {
    /// Adds the accelerator with the best cache settings, and alone. A tie goes to the earlier, which code can apply more of.
    pub fn add_accelerated(&mut self, prospect: AcceleratorProspect, budget: Option<u64>) {
        if prospect.gain.is_none() {
            return;
        }
        let bases = Vec::from_iter(self.finalists.first().copied().into_iter().chain((!self.over_budget).then_some(0)));
        self.finalists.truncate(MOST_FINALISTS - bases.len());
        for base in bases {
            self.finalists.push(self.evaluations.len());
            self.evaluations.push(self.accelerated(base, prospect, budget));
        }
    }

    fn accelerated(&self, base: usize, prospect: AcceleratorProspect, budget: Option<u64>) -> Evaluation {
        let mut evaluation = self.evaluations[base].clone();
        let prediction = &mut evaluation.prediction;
        let saved_already = (self.evaluations[0].prediction.seconds - prediction.seconds).max(0.0);
        let repeated = (prospect.repeated_seconds - saved_already).max(0.0);
        let wanted = if repeated > 0.1 * prospect.repeated_seconds { prospect.cache_bytes } else { 0 };
        // The chunks that the threads work on take up to half as much again.
        let room = budget.map(|budget| (budget.saturating_sub(prediction.resident_bytes) / 2) >> 20 << 20);
        let size = match room {
            Some(room) => Some(wanted.min(room)),
            None => (wanted > USUAL_CACHE).then_some(wanted.min(LARGEST_CACHE)),
        };
        let held = size.unwrap_or(wanted);
        let saved = prospect.codec_seconds + repeated * held as f64 / wanted.max(1) as f64;
        prediction.settings = prediction.settings.clone().accelerated().with_decoded_cache_size(size);
        prediction.seconds = (prediction.seconds - saved).max(prediction.seconds / 10.0);
        prediction.resident_bytes += held;
        evaluation
    }

    /// The evaluation with the same settings of HDF5's, and no accelerator.
    pub fn unaccelerated(&self, index: usize) -> usize {
        let own = self.evaluations[index].prediction.settings.clone().without_acceleration();
        let is_plain = !self.evaluations[index].prediction.settings.accelerates();
        let found = || self.evaluations.iter().position(|other| other.prediction.settings == own);
        if is_plain { index } else { found().unwrap_or(0) }
    }
}
