//! The search for the chunk cache's settings.

use super::cliffs::TOLERANCE;
use super::datasets::DatasetSummary;
use super::frontier::{Point, frontier, leanest_nearly_fastest};
use super::predictor::{ChunkEvaluation, Predictor};
use crate::Error;
use crate::chunks::{MOST_SLOTS, SLOTS_FOR_A_CHUNK, prime_from};
use crate::gap::Gap;
use crate::model::{DataGrowth, Policy};
use proftune_base::progress::Reporter;
use proftune_settings::{ChunkSettings, Settings};

const SMALLEST: u64 = 64 << 10;
/// Each open dataset may fill its own, so more than this is for the user to decide.
const LARGEST: u64 = 1 << 30;

impl DatasetSummary {
    /// Gives powers of two, with the halves between them among the larger, up to what the most data could fill.
    fn sizes(&self) -> Vec<u64> {
        let powers = std::iter::successors(Some(SMALLEST), |size| Some(size * 2));
        let steps = powers.flat_map(|size| [size].into_iter().chain((size >= 4 << 20).then_some(size * 3 / 2)));
        let most = self.largest_reused.saturating_mul(DataGrowth::MOST).max(self.smallest_safe_size);
        let most = most.saturating_mul(2).clamp(1 << 20, LARGEST);
        steps.take_while(|&size| size <= most).collect()
    }

    /// Leaves the slots alone where the program's own are enough.
    fn slots_for(&self, nbytes: u64, per_chunk: u64) -> Option<u64> {
        let wanted = (nbytes.min(self.largest_reused.saturating_mul(DataGrowth::MOST))
            / self.smallest_reused_chunk?.max(1))
        .saturating_mul(per_chunk);
        (wanted > self.most_slots).then(|| prime_from(wanted.min(MOST_SLOTS)))
    }
}

/// Finds out which of `evaluations` have a cliff. A larger cache can have one too: once it overflows, it reads whole the
/// unfiltered chunks that bypassed the smaller one, and it searches a longer list at each eviction.
fn mark_cliffs(
    predictor: &Predictor,
    evaluations: &mut [ChunkEvaluation],
    reporter: &mut Reporter,
) -> Result<(), Error> {
    // The settings also reach the sources of a virtual dataset, and the recording does not show what those need.
    let reaches_unseen = predictor.as_recorded.gaps.contains(&Gap::VirtualDatasets);
    let least =
        if reaches_unseen { predictor.datasets.largest_own_size } else { predictor.datasets.smallest_safe_size };
    for evaluation in &mut *evaluations {
        evaluation.has_cliff = evaluation.settings.nbytes.is_some_and(|size| size < least);
    }
    let seconds = |evaluation: &ChunkEvaluation| predictor.seconds(&predictor.as_recorded, &evaluation.totals);
    for growth in DataGrowth::CHECKED {
        let left = Vec::from_iter(evaluations.iter_mut().filter(|evaluation| !evaluation.has_cliff));
        if left.is_empty() {
            break;
        }
        let settings = [ChunkSettings::default()].into_iter().chain(left.iter().map(|evaluation| evaluation.settings));
        let policies = settings.map(|chunks| Policy::Grown(Settings::default().with_chunk_cache(chunks), growth));
        let grown = predictor.replay_chunks(&Vec::from_iter(policies), reporter)?;
        for (evaluation, tuned) in left.into_iter().zip(&grown[1..]) {
            evaluation.has_cliff = seconds(tuned) > seconds(&grown[0]) * TOLERANCE;
        }
    }
    Ok(())
}

/// The settings that are worth combining with the metadata cache's. `point` gives the whole program's time and memory.
pub fn search(
    predictor: &Predictor,
    has_budget: bool,
    point: impl Fn(&ChunkEvaluation) -> Point,
    reporter: &mut Reporter,
) -> Result<Vec<ChunkEvaluation>, Error> {
    let (datasets, baseline) = (&predictor.datasets, &predictor.chunks);
    if datasets.smallest_reused_chunk.is_none() && baseline.totals.resident_bytes < 1 << 20 {
        return Ok(Vec::new());
    }
    let mut try_out = |candidates: Vec<ChunkSettings>| {
        let policy = |&chunks: &ChunkSettings| Policy::Settings(Settings::default().with_chunk_cache(chunks));
        let mut evaluations = predictor.replay_chunks(&Vec::from_iter(candidates.iter().map(policy)), reporter)?;
        evaluations.iter_mut().zip(candidates).for_each(|(evaluation, settings)| evaluation.settings = settings);
        Ok::<_, Error>(evaluations)
    };
    let sized = |nbytes| ChunkSettings {
        nbytes: Some(nbytes),
        nslots: datasets.slots_for(nbytes, SLOTS_FOR_A_CHUNK),
        w0: None,
    };
    let ladder = try_out(datasets.sizes().into_iter().map(sized).collect())?;
    let best = leanest_nearly_fastest(&Vec::from_iter(&ladder), &point, 0.0).map(|best| best.settings);
    let variants = best.into_iter().flat_map(|best| {
        let nslots = best.nbytes.and_then(|nbytes| datasets.slots_for(nbytes, 10 * SLOTS_FOR_A_CHUNK));
        [
            ChunkSettings { nslots, ..best },
            ChunkSettings { w0: Some(0.0), ..best },
            ChunkSettings { w0: Some(0.95), ..best },
        ]
    });
    let variants = try_out(variants.collect())?;

    let is_faster = |evaluation: &ChunkEvaluation| point(evaluation).is_faster_than(point(baseline));
    let is_worthy = |evaluation: &ChunkEvaluation| match has_budget {
        true => is_faster(evaluation) || evaluation.totals.resident_bytes < baseline.totals.resident_bytes,
        false => point(evaluation).improves_on(point(baseline)),
    };
    let mut worthy = Vec::from_iter(ladder.into_iter().filter(is_worthy));
    let plain = worthy.len();
    worthy.extend(variants.into_iter().filter(is_worthy));
    mark_cliffs(predictor, &mut worthy, reporter)?;
    let (ladder, variants) = worthy.split_at(plain);
    let serves_as = |other: &ChunkEvaluation, evaluation: &ChunkEvaluation| {
        other.has_cliff <= evaluation.has_cliff && point(other).resembles(point(evaluation))
    };
    let variants = variants.iter().filter(|variant| !ladder.iter().any(|plain| serves_as(plain, variant)));
    // A cache takes only the memory that it fills, so where twice the size fills no more, that is room to grow.
    let with_room = |evaluation: &ChunkEvaluation| {
        let doubled =
            ladder.iter().find(|other| other.settings.nbytes == evaluation.settings.nbytes.map(|size| size * 2));
        doubled
            .filter(|doubled| !has_budget && is_faster(evaluation) && serves_as(doubled, evaluation))
            .unwrap_or(evaluation)
            .clone()
    };
    let (steep, safe) = ladder.iter().chain(variants).partition::<Vec<_>, _>(|evaluation| evaluation.has_cliff);
    let best_of = |mut evaluations: Vec<_>| {
        evaluations.dedup_by(|&mut next, &mut kept| serves_as(kept, next));
        frontier(&evaluations, &point).into_iter().map(with_room)
    };
    Ok(best_of(safe).chain(best_of(steep)).collect())
}
