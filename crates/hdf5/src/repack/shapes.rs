//! A search among the shapes of chunks, one step of one or two lengths at a time.

use super::usage::DEFAULT_CACHE;
use crate::calls::prospects::volume;
use crate::chunks::shape_for;
use proftune_wire::worker::Dataset;

/// A smaller chunk is not worth its entry in the index.
pub const SMALLEST_CHUNK: u64 = 4 << 10;

pub struct Shapes<'a> {
    dataset: &'a Dataset,
    /// The lengths to try along each dimension, in order.
    ladders: Vec<Vec<u64>>,
    /// The chunk that is most like the selections.
    pub first: Vec<u64>,
}

/// The selection's length, halved and doubled. Unless selections keep to a tiling, each wastes little past the edge.
fn ladder(all: u64, selected: u64, is_tiled: bool) -> Vec<u64> {
    let selected = selected.clamp(1, all);
    let shorter = std::iter::successors(Some(selected), |&length| (length > 1).then(|| length.div_ceil(2)));
    let longer =
        std::iter::successors(Some(selected), |&length| (length < all).then(|| length.saturating_mul(2).min(all)));
    let evened = |length: u64| if is_tiled { length } else { all.div_ceil(all.div_ceil(length)) };
    let mut lengths = Vec::from_iter(shorter.chain(longer).map(evened));
    lengths.sort_unstable();
    lengths.dedup();
    lengths
}

impl<'a> Shapes<'a> {
    /// `selections` has the commonest lengths of each way of reading it, the costliest first, each with its tiling.
    pub fn new(dataset: &'a Dataset, selections: &[[Vec<u64>; 2]]) -> Self {
        let along = |axis: usize| {
            let tiled = selections.iter().find(|[_, steps]| steps[axis] > 1);
            ladder(dataset.extent[axis], tiled.unwrap_or(&selections[0])[0][axis], tiled.is_some())
        };
        let first = shape_for(&dataset.extent, &selections[0][0], dataset.element_size);
        Shapes { dataset, ladders: (0..dataset.extent.len()).map(along).collect(), first }
    }

    /// By what factor it is too small, or too large for the cache that every reader has. It is 1 if it is neither.
    fn misfit(&self, chunk: &[u64], least_bytes: u64) -> f64 {
        let bytes = |lengths: &[u64]| volume(lengths.iter().copied()) * self.dataset.element_size as f64;
        let least = (least_bytes as f64).min(bytes(&self.dataset.extent));
        (least / bytes(chunk)).max(bytes(chunk) / DEFAULT_CACHE as f64).max(1.0)
    }

    fn neighbours(&self, rungs: &[usize]) -> Vec<Vec<usize>> {
        let axes = || (0..rungs.len()).map(Some).chain([None]);
        let step = |(up, down): (Option<usize>, Option<usize>)| {
            let mut next = rungs.to_vec();
            up.map_or(Some(()), |axis| (rungs[axis] + 1 < self.ladders[axis].len()).then(|| next[axis] += 1))?;
            down.map_or(Some(()), |axis| (rungs[axis] > 0).then(|| next[axis] -= 1))?;
            (up != down).then_some(next)
        };
        axes().flat_map(|up| axes().map(move |down| (up, down))).filter_map(step).collect()
    }

    /// A chunk of at least `least_bytes` near `start`, than which no neighbour has a lower cost.
    pub fn descend(&self, start: &[u64], least_bytes: u64, cost: impl Fn(&[u64]) -> f64) -> Vec<u64> {
        let shape =
            |rungs: &[usize]| Vec::from_iter(rungs.iter().zip(&self.ladders).map(|(&rung, ladder)| ladder[rung]));
        let judged = |rungs: Vec<usize>| ((self.misfit(&shape(&rungs), least_bytes), cost(&shape(&rungs))), rungs);
        let nearest = |(length, ladder): (&u64, &Vec<u64>)| ladder.partition_point(|rung| rung <= length).max(1) - 1;
        let mut best = judged(start.iter().zip(&self.ladders).map(nearest).collect());
        while let Some(better) =
            self.neighbours(&best.1).into_iter().map(judged).reduce(|a, b| if b.0 < a.0 { b } else { a })
            && better.0 < best.0
        {
            best = better;
        }
        shape(&best.1)
    }
}
