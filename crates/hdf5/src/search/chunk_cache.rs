//! The search for the chunk cache's settings.

use super::cliffs::TOLERANCE;
use super::datasets::DatasetSummary;
use super::frontier::{Point, frontier, leanest_nearly_fastest};
use super::predictor::{ChunkOutcome, Predictor};
use crate::Error;
use crate::gap::Gap;
use crate::model::{DataGrowth, Policy};
use proftune_base::progress::Reporter;
use proftune_settings::{ChunkSettings, Settings};

const SMALLEST: u64 = 64 << 10;
/// Each open dataset may fill its own, so more than this is for the user to decide.
const LARGEST: u64 = 1 << 30;
/// A table of more slots takes longer to clear at each open than its hits are likely to save.
const MOST_SLOTS: u64 = 4 << 20;
const SLOTS_FOR_A_CHUNK: u64 = 10;

fn prime_from(least: u64) -> u64 {
    (least.max(3)..).find(|&number| (2..=number.isqrt()).all(|divisor| number % divisor != 0)).unwrap_or(least)
}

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

/// Finds out which of `outcomes` have a cliff. A larger cache can have one too: once it overflows, it reads whole the
/// unfiltered chunks that bypassed the smaller one, and it searches a longer list at each eviction.
fn mark_cliffs(predictor: &Predictor, outcomes: &mut [ChunkOutcome], reporter: &mut Reporter) -> Result<(), Error> {
    // The settings also reach the sources of a virtual dataset, and the recording does not show what those need.
    let reaches_unseen = predictor.as_recorded.gaps.contains(&Gap::VirtualDatasets);
    let least = if reaches_unseen { predictor.survey.largest_own_size } else { predictor.survey.smallest_safe_size };
    for outcome in &mut *outcomes {
        outcome.has_cliff = outcome.settings.nbytes.is_some_and(|size| size < least);
    }
    let seconds = |outcome: &ChunkOutcome| predictor.seconds(&predictor.as_recorded, &outcome.totals);
    for growth in DataGrowth::CHECKED {
        let left = Vec::from_iter(outcomes.iter_mut().filter(|outcome| !outcome.has_cliff));
        if left.is_empty() {
            break;
        }
        let settings = [ChunkSettings::default()].into_iter().chain(left.iter().map(|outcome| outcome.settings));
        let policies = settings.map(|chunks| Policy::Grown(Settings::default().with_chunk_cache(chunks), growth));
        let grown = predictor.replay_chunks(&Vec::from_iter(policies), reporter)?;
        for (outcome, tuned) in left.into_iter().zip(&grown[1..]) {
            outcome.has_cliff = seconds(tuned) > seconds(&grown[0]) * TOLERANCE;
        }
    }
    Ok(())
}

/// The settings that are worth combining with the metadata cache's. `point` gives the whole program's time and memory.
pub fn search(
    predictor: &Predictor,
    has_budget: bool,
    point: impl Fn(&ChunkOutcome) -> Point,
    reporter: &mut Reporter,
) -> Result<Vec<ChunkOutcome>, Error> {
    let (survey, baseline) = (&predictor.survey, &predictor.chunks);
    if survey.smallest_reused_chunk.is_none() && baseline.totals.resident_bytes < 1 << 20 {
        return Ok(Vec::new());
    }
    let mut try_out = |candidates: Vec<ChunkSettings>| {
        let policy = |&chunks: &ChunkSettings| Policy::Settings(Settings::default().with_chunk_cache(chunks));
        let mut outcomes = predictor.replay_chunks(&Vec::from_iter(candidates.iter().map(policy)), reporter)?;
        outcomes.iter_mut().zip(candidates).for_each(|(outcome, settings)| outcome.settings = settings);
        Ok::<_, Error>(outcomes)
    };
    let sized =
        |nbytes| ChunkSettings { nbytes: Some(nbytes), nslots: survey.slots_for(nbytes, SLOTS_FOR_A_CHUNK), w0: None };
    let ladder = try_out(survey.sizes().into_iter().map(sized).collect())?;
    let best = leanest_nearly_fastest(&Vec::from_iter(&ladder), &point, 0.0).map(|best| best.settings);
    let variants = best.into_iter().flat_map(|best| {
        let nslots = best.nbytes.and_then(|nbytes| survey.slots_for(nbytes, 10 * SLOTS_FOR_A_CHUNK));
        [
            ChunkSettings { nslots, ..best },
            ChunkSettings { w0: Some(0.0), ..best },
            ChunkSettings { w0: Some(0.95), ..best },
        ]
    });
    let variants = try_out(variants.collect())?;

    let is_faster = |outcome: &ChunkOutcome| point(outcome).is_faster_than(point(baseline), 0.0);
    let is_worthy = |outcome: &ChunkOutcome| match has_budget {
        true => is_faster(outcome) || outcome.totals.resident_bytes < baseline.totals.resident_bytes,
        false => point(outcome).improves_on(point(baseline), 0.0),
    };
    let mut worthy = Vec::from_iter(ladder.into_iter().filter(is_worthy));
    let plain = worthy.len();
    worthy.extend(variants.into_iter().filter(is_worthy));
    mark_cliffs(predictor, &mut worthy, reporter)?;
    let (ladder, variants) = worthy.split_at(plain);
    let serves_as = |other: &ChunkOutcome, outcome: &ChunkOutcome| {
        other.has_cliff <= outcome.has_cliff && point(other).resembles(point(outcome))
    };
    let variants = variants.iter().filter(|variant| !ladder.iter().any(|plain| serves_as(plain, variant)));
    // A cache takes only the memory that it fills, so where twice the size fills no more, that is room to grow.
    let with_room = |outcome: &ChunkOutcome| {
        let doubled = ladder.iter().find(|other| other.settings.nbytes == outcome.settings.nbytes.map(|size| size * 2));
        doubled
            .filter(|doubled| !has_budget && is_faster(outcome) && serves_as(doubled, outcome))
            .unwrap_or(outcome)
            .clone()
    };
    let (steep, safe) = ladder.iter().chain(variants).partition::<Vec<_>, _>(|outcome| outcome.has_cliff);
    let best_of = |mut outcomes: Vec<_>| {
        outcomes.dedup_by(|&mut next, &mut kept| serves_as(kept, next));
        frontier(&outcomes, &point).into_iter().map(with_room)
    };
    Ok(best_of(safe).chain(best_of(steep)).collect())
}
