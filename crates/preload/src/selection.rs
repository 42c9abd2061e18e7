//! The chunks that a selection touches, in the order in which HDF5 visits them.

use crate::hdf5::{Id, Library};
use proftune_wire::chunks::MOST_DIMENSIONS;
use std::collections::BTreeMap;

/// `count` blocks of `block` elements along one dimension.
#[derive(Clone, Copy)]
struct Pattern {
    start: u64,
    stride: u64,
    count: u64,
    block: u64,
}

/// What a pattern has in one chunk's length.
#[derive(Clone, Copy)]
struct Overlap {
    coordinate: u64,
    part: Part,
}

/// What is selected in one chunk.
#[derive(Clone, Copy)]
pub struct Part {
    pub elements: u64,
    /// The unbroken stretches that they make.
    pub runs: u64,
    /// The places of the first element and the last, from the chunk's start.
    pub first: u64,
    pub last: u64,
}

impl Part {
    fn add(&mut self, other: Part) {
        (self.elements, self.runs) = (self.elements + other.elements, self.runs + other.runs);
        (self.first, self.last) = (self.first.min(other.first), self.last.max(other.last));
    }
}

pub struct Selection {
    /// The lengths of the whole dataset.
    pub lengths: Vec<u64>,
    /// Each of the boxes that make it up has a pattern for each dimension.
    patterns: Vec<Pattern>,
}

/// Takes a chunk's coordinates.
type Visit<'a> = &'a mut dyn FnMut(&[u64], Part);

impl Pattern {
    fn between(first: u64, last: u64) -> Self {
        Pattern { start: first, stride: 1, count: 1, block: last.saturating_sub(first) + 1 }
    }

    fn overlaps(self, chunk: u64) -> Vec<Overlap> {
        let is_solid = self.stride == self.block;
        let (count, block) = if is_solid { (1, self.count * self.block) } else { (self.count, self.block) };
        let mut overlaps = Vec::<Overlap>::new();
        for start in (0..count).map(|place| self.start + place * self.stride) {
            for coordinate in start / chunk..(start + block).div_ceil(chunk) {
                let (first, end) =
                    (start.saturating_sub(coordinate * chunk), (start + block - coordinate * chunk).min(chunk));
                let part = Part { elements: end - first, runs: 1, first, last: end - 1 };
                match overlaps.last_mut().filter(|last| last.coordinate == coordinate) {
                    Some(last) => last.part.add(part),
                    None => overlaps.push(Overlap { coordinate, part }),
                }
            }
        }
        overlaps
    }
}

/// A stretch goes on into the next row only if it fills this one, both in the chunk and in the program's buffer.
fn visit_box(axes: &[(Vec<Overlap>, u64)], coordinates: &mut Vec<u64>, outer: Part, visit: Visit) {
    let Some(((overlaps, chunk), rest)) = axes.split_first() else { return visit(coordinates, outer) };
    for &Overlap { coordinate, part } in overlaps {
        let is_full = part.elements == *chunk && overlaps.len() == 1;
        let inner = Part {
            elements: outer.elements * part.elements,
            runs: if is_full { outer.runs } else { outer.elements * part.runs },
            first: outer.first * chunk + part.first,
            last: outer.last * chunk + part.last,
        };
        coordinates.push(coordinate);
        visit_box(rest, coordinates, inner, visit);
        coordinates.pop();
    }
}

impl Selection {
    /// `None` if nothing is selected.
    ///
    /// # Safety
    /// `space` must be the file space of a transfer on `dataset` that succeeded, or 0 for all of it.
    pub unsafe fn of(library: &Library, dataset: Id, space: Id) -> Option<Self> {
        // The other small numbers stand for selections that are held elsewhere.
        let whole = (space == 0).then(|| unsafe { (library.H5Dget_space)(dataset) });
        let selection = Some(whole.unwrap_or(space))
            .filter(|&space| space >> 56 > 0)
            .and_then(|space| unsafe { Self::read(library, space) });
        whole.filter(|&whole| whole >= 0).inspect(|&whole| _ = unsafe { (library.H5Sclose)(whole) });
        selection
    }

    unsafe fn read(library: &Library, space: Id) -> Option<Self> {
        const POINTS: i32 = 1;
        const HYPERSLABS: i32 = 2;
        let [mut first, mut last, mut start, mut stride, mut count, mut block] = [[0; MOST_DIMENSIONS]; 6];
        unsafe {
            let rank = (library.H5Sget_simple_extent_dims)(space, first.as_mut_ptr(), std::ptr::null_mut());
            let rank = usize::try_from(rank).ok().filter(|&rank| rank > 0)?;
            let lengths = first.get(..rank)?.to_vec();
            let points = u64::try_from((library.H5Sget_select_npoints)(space)).ok().filter(|&points| points > 0)?;
            let patterns = match (library.H5Sget_select_type)(space) {
                POINTS => {
                    let mut list = vec![0; points as usize * rank];
                    (library.H5Sget_select_elem_pointlist)(space, 0, points, list.as_mut_ptr());
                    list.into_iter().map(|at| Pattern::between(at, at)).collect()
                }
                HYPERSLABS if (library.H5Sis_regular_hyperslab)(space) > 0 => {
                    let [a, b, c, d] = [&mut start, &mut stride, &mut count, &mut block].map(|one| one.as_mut_ptr());
                    (library.H5Sget_regular_hyperslab)(space, a, b, c, d);
                    // Only the bounds include the selection's offset.
                    (library.H5Sget_select_bounds)(space, first.as_mut_ptr(), last.as_mut_ptr());
                    let each = first.into_iter().zip(stride).zip(count).zip(block).take(rank);
                    each.map(|(((start, stride), count), block)| Pattern { start, stride, count, block }).collect()
                }
                HYPERSLABS => {
                    let blocks = u64::try_from((library.H5Sget_select_hyper_nblocks)(space)).ok()?;
                    let mut corners = vec![0; blocks as usize * 2 * rank];
                    (library.H5Sget_select_hyper_blocklist)(space, 0, blocks, corners.as_mut_ptr());
                    let ends = corners.chunks(2 * rank).flat_map(|both| both.iter().zip(both.iter().skip(rank)));
                    ends.map(|(&first, &last)| Pattern::between(first, last)).collect()
                }
                _ => lengths.iter().map(|&length| Pattern::between(0, length - 1)).collect(),
            };
            Some(Selection { lengths, patterns })
        }
    }

    /// The lengths that its first box spans.
    pub fn extents(&self) -> impl Iterator<Item = u64> {
        self.patterns.iter().map(|pattern| pattern.count.saturating_sub(1) * pattern.stride + pattern.block)
    }

    pub fn each_chunk(&self, chunk: &[u64], visit: Visit) {
        let each_of = |patterns: &[Pattern], visit: Visit| {
            let axes =
                Vec::from_iter(patterns.iter().zip(chunk).map(|(pattern, &chunk)| (pattern.overlaps(chunk), chunk)));
            visit_box(&axes, &mut Vec::new(), Part { elements: 1, runs: 1, first: 0, last: 0 }, visit);
        };
        if self.patterns.len() == chunk.len() {
            return each_of(&self.patterns, visit);
        }
        let mut sums = BTreeMap::<Vec<u64>, Part>::new();
        for patterns in self.patterns.chunks(chunk.len()) {
            each_of(patterns, &mut |coordinates, part| {
                sums.entry(coordinates.into()).and_modify(|sum| sum.add(part)).or_insert(part);
            });
        }
        sums.iter().for_each(|(coordinates, &part)| visit(coordinates, part));
    }
}
