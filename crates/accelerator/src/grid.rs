//! A dataset's chunks, and those of them that a selection touches. HDF5 visits them in the order of their numbers.

/// As in HDF5.
pub const MOST_DIMENSIONS: usize = 32;
/// The chunks of a larger selection are left to be guessed from the earlier ones.
const MOST_PLANNED: usize = 1 << 16;

/// Chunks are numbered in row-major order.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Grid {
    /// For each dimension: a chunk's length, and the number of chunks.
    pub axes: Vec<[u64; 2]>,
    #[allow(missing_docs)]
    pub chunk_bytes: usize,
}

/// `count` blocks of `block` elements along one dimension.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs)]
pub struct Run {
    pub start: u64,
    pub stride: u64,
    pub count: u64,
    pub block: u64,
}

/// What a call selects in the file. It need not be right.
#[derive(Clone, Debug)]
pub enum Selection {
    #[allow(missing_docs)]
    All,
    /// Each box has a run for each dimension.
    Boxes(Vec<Run>),
}

impl Run {
    /// One block.
    pub fn solid(start: u64, length: u64) -> Run {
        Run { start, stride: length, count: 1, block: length }
    }

    /// The first of its elements from `least` on.
    fn first_from(self, least: u64) -> Option<u64> {
        let stride = if self.count > 1 { self.stride } else { self.block };
        let offset = least.saturating_sub(self.start);
        let (number, within) = (offset.checked_div(stride)?, offset % stride);
        let (number, within) = if within < self.block { (number, within) } else { (number + 1, 0) };
        (number < self.count).then(|| number.checked_mul(stride)?.checked_add(self.start)?.checked_add(within))?
    }

    fn chunks(self, [length, count]: [u64; 2]) -> impl Iterator<Item = u64> {
        let first_from = move |chunk: u64| self.first_from(chunk.checked_mul(length)?)?.checked_div(length);
        std::iter::successors(first_from(0), move |chunk| first_from(chunk + 1)).take_while(move |&chunk| chunk < count)
    }
}

impl Grid {
    /// The number of chunks.
    pub fn count(&self) -> u64 {
        self.axes.iter().fold(1, |all, &[_, count]| all.saturating_mul(count))
    }

    /// A chunk's place along each dimension, if there is such a chunk. The rest are zero.
    pub fn coordinates(&self, mut number: u64) -> Option<[u64; MOST_DIMENSIONS + 1]> {
        let mut coordinates = [0; MOST_DIMENSIONS + 1];
        for (coordinate, &[_, count]) in coordinates.iter_mut().zip(&self.axes).rev() {
            (*coordinate, number) = (number.checked_rem(count)?, number / count);
        }
        (number == 0).then_some(coordinates)
    }

    /// The chunks that it touches, in order.
    pub(crate) fn plan(&self, selection: &Selection) -> Vec<u64> {
        let Selection::Boxes(runs) = selection else { return (0..self.count()).take(MOST_PLANNED).collect() };
        let mut plan = Vec::new();
        for runs in runs.chunks_exact(self.axes.len().max(1)) {
            let room = MOST_PLANNED - plan.len();
            plan.extend(runs.iter().zip(&self.axes).fold(vec![0], |outer, (run, &axis @ [_, count])| {
                let within =
                    |outer: u64| run.chunks(axis).map(move |chunk| outer.wrapping_mul(count).wrapping_add(chunk));
                outer.into_iter().flat_map(within).take(room).collect()
            }));
        }
        plan.sort_unstable();
        plan.dedup();
        plan
    }
}
