//! The search for the chunk cache's settings.

use super::frontier::{Point, frontier, leanest_nearly_fastest};
use super::judge::Judge;
use crate::cache::chunks::{ChunkTotals, ClosedDataset};
use crate::cache::config::{ChunkSettings, Settings};
use crate::cache::model::Policy;
use crate::cache::{ChunkCounts, Error};
use crate::progress::Reporter;

const SMALLEST: u64 = 64 << 10;
/// Each open dataset may fill its own, so more than this is for the user to decide.
const LARGEST: u64 = 1 << 30;
/// A table of more slots takes longer to clear at each open than its hits are likely to save.
const MOST_SLOTS: u64 = 4 << 20;
const SLOTS_FOR_A_CHUNK: u64 = 10;

/// Settings for the chunk cache, and what the model makes of them.
#[derive(Clone, Default)]
pub struct ChunkOutcome {
    pub settings: ChunkSettings,
    pub totals: ChunkTotals,
    /// For each of the costliest datasets.
    pub focus: Vec<ChunkCounts>,
}

/// The datasets of the program as it is, those of one name together.
#[derive(Default)]
pub struct Survey {
    /// The costliest first.
    pub focus: Vec<ClosedDataset>,
    pub bytes_touched: u64,
    /// Of the datasets whose chunks move more than once: the most bytes in one file, and the smallest chunk.
    pub largest_reused: u64,
    pub smallest_reused_chunk: Option<u64>,
    pub most_slots: u64,
}

fn prime_from(least: u64) -> u64 {
    (least.max(3)..).find(|&number| (2..=number.isqrt()).all(|divisor| number % divisor != 0)).unwrap_or(least)
}

impl Survey {
    /// Powers of two, with the halves between them among the larger.
    fn sizes(&self) -> Vec<u64> {
        let powers = std::iter::successors(Some(SMALLEST), |size| Some(size * 2));
        let steps = powers.flat_map(|size| [size].into_iter().chain((size >= 4 << 20).then_some(size * 3 / 2)));
        let most = self.largest_reused.saturating_mul(3).clamp(1 << 20, LARGEST);
        steps.take_while(|&size| size <= most).collect()
    }

    /// Leaves the slots alone where the program's own are enough.
    fn slots_for(&self, nbytes: u64, per_chunk: u64) -> Option<u64> {
        let wanted = (nbytes.min(self.largest_reused.saturating_mul(2)) / self.smallest_reused_chunk?.max(1))
            .saturating_mul(per_chunk);
        (wanted > self.most_slots).then(|| prime_from(wanted.min(MOST_SLOTS)))
    }
}

/// The settings that are worth combining with the metadata cache's. `point` gives the whole program's time and memory.
pub fn search(
    judge: &Judge,
    has_budget: bool,
    point: impl Fn(&ChunkOutcome) -> Point,
    reporter: &mut Reporter,
) -> Result<Vec<ChunkOutcome>, Error> {
    let (survey, as_it_is) = (&judge.survey, &judge.chunks);
    if survey.smallest_reused_chunk.is_none() && as_it_is.totals.resident_bytes < 1 << 20 {
        return Ok(Vec::new());
    }
    let mut try_out = |candidates: Vec<ChunkSettings>| {
        let policy = |&chunks: &ChunkSettings| Policy::Settings(Settings { chunks, ..Settings::default() });
        let mut outcomes = judge.replay_chunks(&Vec::from_iter(candidates.iter().map(policy)), reporter)?;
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
    let mut variants = try_out(variants.collect())?;
    variants.retain(|variant| !ladder.iter().any(|plain| point(plain).resembles(point(variant))));

    let moves = |outcome: &ChunkOutcome| outcome.totals.counts.reads + outcome.totals.counts.writes;
    let at = |nbytes: Option<u64>| ladder.iter().find(|other| other.settings.nbytes == nbytes);
    let is_faster = |outcome: &ChunkOutcome| point(outcome).is_faster_than(point(as_it_is), 0.0);
    // A smaller cache must also do for twice the data.
    let is_worthy = |outcome: &&ChunkOutcome| {
        let halved = at(outcome.settings.nbytes.map(|nbytes| nbytes / 2));
        let is_safe = halved.is_some_and(|halved| moves(halved) <= moves(as_it_is));
        match is_faster(outcome) {
            true => true,
            false if has_budget => outcome.totals.resident_bytes < as_it_is.totals.resident_bytes,
            false => is_safe && point(outcome).improves_on(point(as_it_is), 0.0),
        }
    };
    // A cache takes only the memory that it fills, so where twice the size fills no more, that is room to grow.
    let with_room = |outcome: &ChunkOutcome| {
        let doubled = at(outcome.settings.nbytes.map(|nbytes| nbytes * 2)).filter(|_| !has_budget);
        doubled
            .filter(|doubled| is_faster(outcome) && point(doubled).resembles(point(outcome)))
            .unwrap_or(outcome)
            .clone()
    };
    let mut worthy = Vec::from_iter(ladder.iter().chain(&variants).filter(is_worthy));
    worthy.dedup_by(|next, kept| point(next).resembles(point(kept)));
    Ok(frontier(&worthy, &point).into_iter().map(with_room).collect())
}
