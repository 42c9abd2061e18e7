//! A solid block of a dataset, as it lies in the memory of a program that is writing it.

use crate::{Buffer, Grid, Run, Selection};

/// What it has along one dimension.
#[derive(Clone, Copy)]
struct Side {
    start: u64,
    length: u64,
    /// In bytes.
    stride: usize,
    /// Whether it reaches the end of the dataset.
    is_last: bool,
}

/// It borrows the program's buffer for the time of one call.
pub struct Block {
    first: *const u8,
    element_size: usize,
    sides: Vec<Side>,
}

/// The bytes from one element to the next along each dimension of an array.
fn strides(lengths: &[u64], element_size: usize) -> Option<Vec<usize>> {
    let mut strides = vec![element_size; lengths.len()];
    let mut bytes = element_size;
    for (stride, &length) in strides.iter_mut().zip(lengths).rev() {
        (*stride, bytes) = (bytes, bytes.checked_mul(usize::try_from(length).ok()?)?);
    }
    Some(strides)
}

impl Block {
    /// `file` and `memory` have, for each dimension of their space, the block's start and length and the space's length.
    /// The two blocks must have one shape, apart from lengths of 1.
    ///
    /// # Safety
    /// While the result is in use, `buffer` must have the elements that `memory` selects.
    pub unsafe fn new(file: &[[u64; 3]], memory: &[[u64; 3]], buffer: *const u8, element_size: usize) -> Option<Block> {
        let is_inside = |&[start, length, all]: &[u64; 3]| start.checked_add(length).is_some_and(|end| end <= all);
        file.iter().chain(memory).all(is_inside).then_some(())?;
        let strides = strides(&Vec::from_iter(memory.iter().map(|&[.., all]| all)), element_size)?;
        let offset: usize = memory.iter().zip(&strides).map(|(&[start, ..], stride)| start as usize * stride).sum();
        let mut long = memory.iter().zip(strides).filter(|([_, length, _], _)| *length != 1);
        let side = |&[start, length, all]: &[u64; 3]| {
            let stride = match length {
                1 => element_size,
                _ => long.next().filter(|([_, other, _], _)| *other == length)?.1,
            };
            Some(Side { start, length, stride, is_last: start + length == all })
        };
        let sides = file.iter().map(side).collect::<Option<Vec<_>>>()?;
        let has_rows = sides.last()?.stride == element_size && long.next().is_none();
        has_rows.then(|| Block { first: buffer.wrapping_add(offset), element_size, sides })
    }

    pub(crate) fn selection(&self) -> Selection {
        Selection::Boxes(self.sides.iter().map(|side| Run::solid(side.start, side.length)).collect())
    }

    /// A chunk as HDF5 will have it, if the block covers all of that. With `is_padded` it is enough to cover the part that
    /// is in the dataset, and the rest is taken to be zeros.
    pub(crate) fn chunk(&self, grid: &Grid, number: u64, is_padded: bool) -> Option<Buffer> {
        let lengths = Vec::from_iter(grid.axes.iter().map(|&[length, _]| length));
        let steps = strides(&lengths, self.element_size).filter(|steps| steps.len() == self.sides.len())?;
        (steps.first()?.checked_mul(*lengths.first()? as usize)? == grid.chunk_bytes).then_some(())?;
        let (mut from, mut spans) = (self.first, Vec::new());
        for (((side, length), step), coordinate) in
            self.sides.iter().zip(lengths).zip(steps).zip(grid.coordinates(number)?)
        {
            let skipped = (coordinate * length).checked_sub(side.start)?;
            let count = side.length.checked_sub(skipped)?.min(length);
            (count == length || is_padded && side.is_last).then_some(())?;
            from = from.wrapping_add(skipped as usize * side.stride);
            spans.push([count as usize, side.stride, step]);
        }
        let covered = spans.iter().map(|[count, ..]| count).product::<usize>() * self.element_size;
        // A chunk that is mostly empty is likely to get more.
        let mut chunk = Buffer::with_room(grid.chunk_bytes).filter(|_| covered >= grid.chunk_bytes / 4)?;
        // SAFETY: the spans lie within both the block and the chunk, and what they leave out is cleared.
        unsafe {
            chunk.append(|spare| {
                (covered < spare.len()).then(|| spare.fill(std::mem::MaybeUninit::new(0)));
                copy(&spans, from, spare.as_mut_ptr().cast());
                Some(spare.len())
            })
        }?;
        Some(chunk)
    }
}

/// Each span has a count, and the steps in `from` and in `to`. Those of the last are equal.
unsafe fn copy(spans: &[[usize; 3]], from: *const u8, to: *mut u8) {
    match *spans {
        [] => {}
        [[count, _, size]] => unsafe { to.copy_from_nonoverlapping(from, count * size) },
        [[count, stride, step], ref inner @ ..] => {
            (0..count).for_each(|place| unsafe { copy(inner, from.add(place * stride), to.add(place * step)) })
        }
    }
}
