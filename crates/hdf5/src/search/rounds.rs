//! The rounds of a search, each of which adds evaluations.

use super::candidates::{Candidate, LARGEST, LEANEST, OTHER_POLICIES, ResizePolicy, rounded, starting_sizes};
use super::frontier::{fastest, leanest_nearly_fastest};
use super::predictor::ChunkEvaluation;
use super::state::{BUDGET_FILL, Evaluation, Search};
use super::totals::Totals;
use super::{chunk_cache, sections};
use crate::Error;
use crate::model::{Policy, cost};
use proftune_base::progress::Reporter;
use proftune_settings::Settings;

/// Fewer objects than this hold too little for evicting them to matter.
const FEWEST_CLOSES: u64 = 50;

impl Search<'_> {
    /// `None` stands for the baseline.
    pub(super) fn try_out(
        &mut self,
        candidates: impl IntoIterator<Item = Option<Candidate>>,
        reporter: &mut Reporter,
    ) -> Result<(), Error> {
        let bases = self.predictor.bases();
        let mut fresh: Vec<(Option<Candidate>, Settings)> = Vec::new();
        for candidate in candidates {
            let settings = candidate.map(|candidate| candidate.settings(&bases)).unwrap_or_default();
            let mut tried = self
                .evaluations
                .iter()
                .map(|evaluation| &evaluation.prediction.settings)
                .chain(fresh.iter().map(|new| &new.1));
            if !tried.any(|other| *other == settings)
                && bases.iter().all(|base| settings.applied_to(base).is_ok() || settings.is_empty())
            {
                fresh.push((candidate, settings));
            }
        }
        let policies: Vec<_> = fresh.iter().map(|(_, settings)| Policy::Settings(settings.clone())).collect();
        for ((candidate, settings), totals) in fresh.into_iter().zip(self.predictor.replay(&policies, reporter)?) {
            let has_ceiling = candidate.is_some_and(|candidate| candidate.ceiling.is_some());
            self.evaluations.push(Evaluation { candidate, ..self.evaluation(settings, totals, has_ceiling) });
        }
        Ok(())
    }

    /// The result must go in the next place of `evaluations`.
    fn evaluation(&self, settings: Settings, totals: Totals, has_ceiling: bool) -> Evaluation {
        let (prediction, chunks) =
            (self.predictor.predict(settings, &totals, &self.predictor.chunks), self.predictor.chunks.clone());
        Evaluation {
            prediction,
            totals: totals.into(),
            chunks,
            candidate: None,
            has_ceiling,
            metadata_from: self.evaluations.len(),
            modelled_as: None,
        }
    }

    pub(super) fn try_sizes(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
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
    pub(super) fn refine(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let mut eligible = self.within_budget();
        eligible.retain(|&index| {
            self.evaluations[index]
                .candidate
                .is_some_and(|candidate| !matches!(candidate.policy, ResizePolicy::Baseline | ResizePolicy::Unbounded))
        });
        let centres = [
            leanest_nearly_fastest(&eligible, |index| self.point(index), 0.0),
            fastest(&eligible, |index| self.point(index)),
        ];
        let mut candidates = Vec::new();
        for (index, centre) in
            centres.into_iter().flatten().filter_map(|index| Some((index, self.evaluations[index].candidate?)))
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

    /// The `max_size` that would fill the budget, if more entries take memory as this evaluation's do.
    fn ceiling_in_budget(&self, index: usize) -> Option<u64> {
        let totals = &self.evaluations[index].totals;
        let fixed = totals.overestimate.correct(totals.most_open as u64 * cost::OPEN_FILE_FOOTPRINT) as f64;
        let per_byte = (totals.resident_bytes() as f64 - fixed).max(1.0) / totals.ledger.peak_size.max(1) as f64;
        // The chunk caches can be made smaller too, if they take more than their half.
        let chunks = (self.predictor.chunks.totals.resident_bytes as f64).min(self.budget? / 2.0);
        let size = (((self.budget? * BUDGET_FILL - fixed - chunks) / per_byte) as u64).clamp(4 << 10, LARGEST);
        Some(size >> (size.ilog2() - 3) << (size.ilog2() - 3))
    }

    /// Keeps sections only if no one configuration does as well. The roomier ones stand by for a cliff in the leanest.
    pub(super) fn try_sections(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let (tolerance, mut composed) = (self.point(0).seconds * 0.01, Vec::new());
        for least in [0, 4 * LEANEST, 8 * LEANEST, 16 * LEANEST] {
            let usable = self.evaluations.iter().filter(|evaluation| match self.budget {
                Some(_) => evaluation.has_ceiling,
                None => !evaluation.evicts_on_close(),
            });
            let usable =
                Vec::from_iter(usable.filter(|evaluation| evaluation.candidate.is_none_or(|one| one.size >= least)));
            let sections = sections::compose(&self.evaluations[0], &usable, self.predictor.latency, tolerance);
            composed.extend(sections.filter(|(settings, _)| !settings.is_empty()));
        }
        composed.dedup();
        let best = leanest_nearly_fastest(&self.within_budget(), |index| self.point(index), 0.0).unwrap_or(0);
        let policies = Vec::from_iter(composed.iter().map(|(settings, _)| Policy::Settings(settings.clone())));
        for ((settings, has_ceiling), totals) in composed.into_iter().zip(self.predictor.replay(&policies, reporter)?) {
            let evaluation = self.evaluation(settings, totals, has_ceiling);
            if evaluation.prediction.point().improves_on(self.point(best)) {
                self.evaluations.push(evaluation);
            }
        }
        Ok(())
    }

    /// The two caches' work adds up, so each pairing of their settings needs no replay of its own.
    pub(super) fn try_chunk_caches(&mut self, reporter: &mut Reporter) -> Result<(), Error> {
        let best = leanest_nearly_fastest(&self.allowed(), |index| self.point(index), 0.0).unwrap_or(0);
        let (predictor, totals) = (&self.predictor, &self.evaluations[best].totals);
        let point = |chunks: &ChunkEvaluation| predictor.predict(Settings::default(), totals, chunks).point();
        let mut paired = Vec::new();
        for chunks in chunk_cache::search(predictor, self.budget.is_some(), point, reporter)? {
            paired.extend(self.evaluations.iter().map(|evaluation| Evaluation {
                prediction: predictor.predict(evaluation.prediction.settings.clone(), &evaluation.totals, &chunks),
                totals: evaluation.totals.clone(),
                chunks: chunks.clone(),
                ..*evaluation
            }));
        }
        self.evaluations.extend(paired);
        Ok(())
    }
}
