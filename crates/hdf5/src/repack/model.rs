//! What some reads would cost in another layout.
//!
//! The recorded selections are moved about the dataset first, so that no shape wins by happening to fit their offsets.

use super::usage::{BYTES_OF_A_WAIT, DEFAULT_CACHE, Reader};
use crate::calls::prospects::{commonest_lengths, volume};
use crate::calls::reuse::{Lifetime, Pattern, Visits, boxes, span};
use proftune_wire::calls::{Form, Selection};
use proftune_wire::worker::{Dataset, Sample};
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

/// The library's time for a transfer, for each chunk in it, for each unbroken run of values, and for a read.
const TRANSFER_SECONDS: f64 = 3e-6;
const VISIT_SECONDS: f64 = 4e-6;
const RUN_SECONDS: f64 = 8e-9;
const READ_SECONDS: f64 = 1e-6;
const COPY_SECONDS_PER_BYTE: f64 = 0.12e-9;
const SIEVE_BYTES: u64 = 64 << 10;
/// Of each reader: the boxes that are replayed, in stretches of this many selections, and the visits that are followed.
const MOST_BOXES: usize = 1024;
const STRETCH: usize = 256;
const MOST_VISITS: f64 = 8e3;
/// With fewer different starts than this, it may be chance that all are multiples of the selection's length.
const STARTS_OF_A_TILING: usize = 4;

pub const UNFILTERED: Sample = Sample { stored_share: 1.0, seconds_per_byte: 0.0 };

/// A shape of chunks, which is empty if there are none, and what their filters cost if they have any.
#[derive(Clone, Copy)]
pub struct Layout<'a> {
    pub chunk: &'a [u64],
    pub filters: Option<Sample>,
}

#[derive(Clone, Copy, Default)]
struct Traffic {
    visits: f64,
    loads: f64,
    runs: f64,
}

/// One process's way of reading a dataset.
pub struct Access<'a> {
    dataset: &'a Dataset,
    /// The same selections at several offsets.
    placements: Vec<Vec<Selection>>,
    /// What was read, for each element that those select.
    scale: f64,
    elements: f64,
    cache: [u64; 2],
    wait_seconds: f64,
    known: RefCell<FxHashMap<Vec<u64>, Traffic>>,
}

fn elements_in(patterns: &[Pattern]) -> f64 {
    volume(patterns.iter().map(|[_, _, count, block]| count.saturating_mul(*block)))
}

fn bounds_along(selection: &Selection, axis: usize) -> [u64; 2] {
    boxes(selection).map(|patterns| span(patterns[axis])).fold([u64::MAX, 0], |[a, b], [c, d]| [a.min(c), b.max(d)])
}

/// Along each dimension, the multiples that its starts keep to: the selections' length if they tile it, and else 1.
pub fn tiling(selections: &[&Selection]) -> Vec<u64> {
    let along = |(axis, length): (usize, u64)| {
        let starts = FxHashSet::from_iter(selections.iter().map(|selection| bounds_along(selection, axis)[0]));
        if starts.len() >= STARTS_OF_A_TILING && starts.iter().all(|start| start % length == 0) { length } else { 1 }
    };
    commonest_lengths(selections).into_iter().enumerate().map(along).collect()
}

/// `turn` picks the offset, which is the same for all selections but for those that would pass the dataset's end.
fn moved(selection: &Selection, extent: &[u64], steps: &[u64], turn: usize) -> Selection {
    let mut moved = selection.clone();
    for (axis, (&all, &step)) in extent.iter().zip(steps).enumerate().filter(|_| selection.form != Form::All) {
        let [first, end] = bounds_along(selection, axis);
        let places = all.saturating_sub(end.saturating_sub(first)) / step + 1;
        // Multiples of a square root spread evenly, and unlike those of another.
        let share = (turn as f64 * (axis as f64 + 2.5).sqrt()).fract();
        let start = (first / step).wrapping_add((share * (all / step) as f64) as u64) % places * step;
        let (skipped, each) =
            if selection.form == Form::Regular { (4 * axis, 4 * extent.len()) } else { (axis, extent.len()) };
        moved.numbers.iter_mut().skip(skipped).step_by(each).for_each(|at| *at = (*at - first).saturating_add(start));
    }
    moved
}

/// Stretches from all over the run.
fn sample_of<'a>(selections: &[&'a Selection]) -> Vec<&'a Selection> {
    let (stretches, mut room) = (selections.chunks(STRETCH), MOST_BOXES as isize);
    let step = stretches.len().div_ceil(MOST_BOXES / STRETCH);
    let has_room = |selection: &&&Selection| {
        let before = room;
        room -= boxes(selection).count() as isize;
        before > 0
    };
    stretches.step_by(step).flatten().take_while(has_room).copied().collect()
}

/// The unbroken runs of values that a box has in chunks of this shape.
fn runs_in(patterns: &[Pattern], chunk: &[u64]) -> f64 {
    let mut run = 1.0;
    for (&[start, stride, count, block], &chunk) in patterns.iter().zip(chunk).rev() {
        let length = if stride == block { count.saturating_mul(block) } else { block }.max(1);
        let pieces = (start % chunk).saturating_add(length).div_ceil(chunk);
        run *= length as f64 / pieces as f64;
        if length != chunk || pieces > 1 {
            break;
        }
    }
    elements_in(patterns) / run
}

/// What HDF5 reads at once of a dataset without chunks, as if it were a chunk.
pub fn sieve_of(dataset: &Dataset) -> Vec<u64> {
    let mut room = (SIEVE_BYTES / dataset.element_size).max(1);
    let mut take = |&all: &u64| {
        let length = all.min(room);
        room /= length;
        length
    };
    Vec::from_iter(dataset.extent.iter().rev().map(&mut take)).into_iter().rev().collect()
}

impl<'a> Access<'a> {
    /// Nothing if the selections are not of a dataset like this one.
    pub fn recorded(dataset: &'a Dataset, reader: &Reader) -> Option<Self> {
        let is_usable =
            |selection: &&Selection| selection.rank == dataset.extent.len() && boxes(selection).next().is_some();
        let all = Some(Vec::from_iter(reader.selections.iter().filter(is_usable))).filter(|all| !all.is_empty())?;
        let (kept, steps) = (sample_of(&all), tiling(&all));
        let turns = 1..=(64 / kept.len()).clamp(2, 16);
        let placement = |turn| kept.iter().map(|selection| moved(selection, &dataset.extent, &steps, turn)).collect();
        let access = Access::of(dataset, turns.map(placement).collect());
        let (scale, cache) =
            ((reader.element_count / access.elements).max(1.0), [reader.cache_bytes, reader.cache_slots]);
        Some(Access { scale, cache, wait_seconds: reader.wait_seconds, ..access })
    }

    /// One box of these lengths, with nothing cached.
    pub fn once(dataset: &'a Dataset, lengths: &[u64]) -> Self {
        Access::of(
            dataset,
            vec![vec![Selection { rank: lengths.len(), numbers: lengths.into(), ..Selection::default() }]],
        )
    }

    fn of(dataset: &'a Dataset, placements: Vec<Vec<Selection>>) -> Self {
        let elements =
            placements[0].iter().flat_map(boxes).map(|patterns| elements_in(&patterns)).sum::<f64>().max(1.0);
        let (cache, known) = ([DEFAULT_CACHE, 521], RefCell::default());
        Access { dataset, placements, scale: 1.0, elements, cache, wait_seconds: 0.0, known }
    }

    fn bytes_in(&self, chunk: &[u64]) -> f64 {
        volume(chunk.iter().copied()) * self.dataset.element_size as f64
    }

    fn replay(&self, chunk: &[u64]) -> Traffic {
        let (extent, sieve, [bytes, slots]) = (&self.dataset.extent, sieve_of(self.dataset), self.cache);
        let (grid, rows, capacity) = match chunk {
            [] => (&sieve[..], &extent[..], 1),
            _ => (chunk, chunk, ((bytes as f64 / self.bytes_in(chunk)) as u64).min(slots)),
        };
        let all_chunks = volume(extent.iter().zip(grid).map(|(all, &length)| all.div_ceil(length)));
        let (mut sum, weight) = (Traffic::default(), self.scale / self.placements.len() as f64);
        for selections in &self.placements {
            let visits = Visits::new(&Vec::from_iter(selections), grid, &mut { MOST_VISITS });
            // A sample of a long run shows few returns, but a cache that holds the whole dataset loads each chunk once.
            let stays = capacity as f64 >= all_chunks && selections.iter().all(|one| one.dataset_opening <= 1);
            let most = if stays { all_chunks / self.scale } else { f64::MAX };
            sum.visits += weight * if chunk.is_empty() { 0.0 } else { visits.count };
            sum.loads += weight * visits.loads(capacity, Lifetime::Dataset).min(most);
            sum.runs +=
                weight * selections.iter().flat_map(boxes).map(|patterns| runs_in(&patterns, rows)).sum::<f64>();
        }
        sum
    }

    pub fn seconds(&self, Layout { chunk, filters }: Layout) -> f64 {
        let Traffic { visits, loads, runs } =
            *self.known.borrow_mut().entry(chunk.into()).or_insert_with(|| self.replay(chunk));
        let wanted = self.scale * self.elements * self.dataset.element_size as f64;
        let (reads, bytes) = match chunk {
            [] => (loads.min(runs), loads * self.bytes_in(&sieve_of(self.dataset))),
            // An unfiltered chunk that does not fit the cache is read run by run.
            _ if filters.is_none() && self.bytes_in(chunk) > self.cache[0] as f64 => (runs, wanted),
            _ => (loads, loads * self.bytes_in(chunk)),
        };
        let Sample { stored_share, seconds_per_byte } = filters.unwrap_or(UNFILTERED);
        let (stored, transfers) = (bytes * stored_share, self.scale * self.placements[0].len() as f64);
        let library = transfers * TRANSFER_SECONDS + visits * VISIT_SECONDS + runs * RUN_SECONDS + reads * READ_SECONDS;
        let storage = self.wait_seconds * (reads + stored / BYTES_OF_A_WAIT);
        library + storage + (stored + wanted) * COPY_SECONDS_PER_BYTE + bytes * seconds_per_byte
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn squares(starts: impl IntoIterator<Item = u64>) -> (Dataset, Reader) {
        let square =
            |at| Selection { form: Form::Regular, rank: 2, numbers: [at, 1, 1, 100].repeat(2), ..Selection::default() };
        let selections = Vec::from_iter(starts.into_iter().map(square));
        let (element_count, extent) = (1e4 * selections.len() as f64, vec![10_000; 2]);
        let (name, storage) = Default::default();
        (
            Dataset {
                address: 0,
                name,
                extent,
                element_size: 1,
                storage,
                stored_bytes: 0,
                written_share: 1.0,
                needs_chunks: false,
            },
            Reader { selections, element_count, seconds: 1.0, cache_bytes: 0, cache_slots: 1, wait_seconds: 0.0 },
        )
    }

    fn loads_for_each((dataset, reader): (Dataset, Reader)) -> f64 {
        Access::recorded(&dataset, &reader).unwrap().replay(&[100, 100]).loads / reader.selections.len() as f64
    }

    #[test]
    fn a_lucky_offset_does_not_count_and_a_tiling_does() {
        // A square at a random place meets two chunks of its own size along each dimension, 99 times in 100.
        assert!((3.8..=4.0).contains(&loads_for_each(squares([300, 700]))));
        assert_eq!(loads_for_each(squares((0..32).map(|tile| 300 * tile))), 1.0);
    }

    #[test]
    fn runs_join_only_where_a_box_is_as_wide_as_its_chunk() {
        let rows = [[0, 1, 1, 10], [0, 1, 1, 6]];
        assert_eq!([[5, 6], [5, 3], [5, 8]].map(|chunk| runs_in(&rows, &chunk)), [2.0, 20.0, 10.0]);
    }
}
