//! Finalists with the accelerator, or with what the call log proposes. The model has no part for those, so only
//! reruns can recommend them.

use super::{Evaluation, MOST_FINALISTS, SearchResult};
use crate::calls::{AcceleratorProspect, Proposal};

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

    fn copy_of(&self, base: usize) -> Evaluation {
        Evaluation { modelled_as: Some(self.modelled(base)), ..self.evaluations[base].clone() }
    }

    fn accelerated(&self, base: usize, prospect: AcceleratorProspect, budget: Option<u64>) -> Evaluation {
        let mut evaluation = self.copy_of(base);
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

    /// Adds the proposals, all together, to the best settings without the accelerator and to the best with it.
    pub fn add_proposals(&mut self, proposals: &[Proposal]) {
        if proposals.is_empty() {
            return;
        }
        let first_that = |accelerates: bool| {
            self.finalists
                .iter()
                .copied()
                .find(|&index| self.evaluations[index].prediction.settings.accelerates() == accelerates)
        };
        let bases =
            Vec::from_iter(first_that(false).or((!self.over_budget).then_some(0)).into_iter().chain(first_that(true)));
        // The best so far stay in, for when a proposal does harm.
        self.finalists =
            Vec::from_iter(bases.iter().rev().copied().filter(|&base| base != 0).take(MOST_FINALISTS - bases.len()));
        for base in bases {
            let mut evaluation = self.copy_of(base);
            let prediction = &mut evaluation.prediction;
            let saved: f64 = proposals.iter().map(|proposal| proposal.gain).sum();
            let left = (1.0 - saved / self.evaluations[0].prediction.seconds).max(0.1);
            prediction.settings =
                proposals.iter().fold(prediction.settings.clone(), |all, one| all.with_all_of(&one.settings()));
            prediction.seconds *= left;
            prediction.resident_bytes += proposals.iter().map(|proposal| proposal.bytes).sum::<u64>();
            self.finalists.push(self.evaluations.len());
            self.evaluations.push(evaluation);
        }
    }

    /// The evaluation with only those of its settings that the model covers.
    pub fn modelled(&self, index: usize) -> usize {
        self.evaluations[index].modelled_as.unwrap_or(index)
    }
}
