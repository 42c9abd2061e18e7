//! Boxes of a dataset's elements, and the blocks in which one layout is best read or turned into another.

/// A box. Its elements are in row-major order wherever they are in memory.
#[derive(Clone, Debug, PartialEq)]
pub struct Tile {
    pub start: Vec<u64>,
    pub count: Vec<u64>,
}

pub fn volume(lengths: &[u64]) -> u64 {
    lengths.iter().copied().fold(1, u64::saturating_mul)
}

impl Tile {
    pub fn whole(extent: &[u64]) -> Tile {
        Tile { start: vec![0; extent.len()], count: extent.into() }
    }

    /// For each dimension, the first cell of a grid that it touches, and how many it does.
    fn cells(&self, cell: &[u64]) -> Vec<[u64; 2]> {
        let each = self.start.iter().zip(&self.count).zip(cell);
        each.map(|((start, &count), &cell)| [start / cell, count.min((start + count).div_ceil(cell) - start / cell)])
            .collect()
    }

    pub fn part_count(&self, cell: &[u64]) -> u64 {
        self.cells(cell).iter().map(|[_, count]| *count).fold(1, u64::saturating_mul)
    }

    /// What a grid that starts at the dataset's origin cuts it into.
    pub fn parts<'a>(&'a self, cell: &'a [u64]) -> impl Iterator<Item = Tile> + Clone + 'a {
        let cells = self.cells(cell);
        (0..self.part_count(cell)).map(move |mut number| {
            let mut part = self.clone();
            for (axis, [first, count]) in cells.iter().enumerate().rev() {
                let (corner, end) = ((first + number % count) * cell[axis], self.start[axis] + self.count[axis]);
                part.start[axis] = corner.max(self.start[axis]);
                part.count[axis] = end.min(corner + cell[axis]) - part.start[axis];
                number /= count;
            }
            part
        })
    }

    /// Where `part` starts among its elements, and the bytes from one element to the next along each dimension.
    fn layout_of(&self, part: &Tile, element_size: usize) -> (usize, Vec<usize>) {
        let strides =
            Vec::from_iter((1..=self.count.len()).map(|axis| volume(&self.count[axis..]) as usize * element_size));
        let offsets = part.start.iter().zip(&self.start).zip(&strides);
        (offsets.map(|((start, own), stride)| (start - own) as usize * stride).sum(), strides)
    }

    /// Copies its own elements between the memory of two tiles that both hold it.
    pub fn copy(&self, (from, source): (&[u8], &Tile), (to, target): (&mut [u8], &Tile), element_size: usize) {
        let ((first, strides), (place, steps)) =
            (source.layout_of(self, element_size), target.layout_of(self, element_size));
        let mut spans =
            Vec::from_iter((0..strides.len()).map(|axis| [self.count[axis] as usize, strides[axis], steps[axis]]));
        let mut run = element_size;
        while let Some([count, ..]) = spans.pop_if(|[_, stride, step]| [*stride, *step] == [run; 2]) {
            run *= count;
        }
        copy_runs(&spans, run, &from[first..], &mut to[place..]);
    }
}

/// Each span has a count, and the steps in `from` and in `to`.
fn copy_runs(spans: &[[usize; 3]], run: usize, from: &[u8], to: &mut [u8]) {
    match *spans {
        [] => to[..run].copy_from_slice(&from[..run]),
        [[count, stride, step]] => {
            let runs = to.chunks_mut(step).zip(from.chunks(stride)).take(count);
            runs.for_each(|(to, from)| to[..run].copy_from_slice(&from[..run]));
        }
        [[count, stride, step], ref inner @ ..] => {
            (0..count).for_each(|place| copy_runs(inner, run, &from[place * stride..], &mut to[place * step..]));
        }
    }
}

/// The largest multiple of `unit` with at most this many elements, or else `unit`. The last dimensions grow first.
pub fn grown(unit: &[u64], extent: &[u64], elements: u64) -> Vec<u64> {
    let mut block = Vec::from_iter(unit.iter().zip(extent).map(|(&unit, &all)| unit.min(all).max(1)));
    for axis in (0..block.len()).rev() {
        block[axis] = (block[axis] * (elements / volume(&block)).max(1)).min(extent[axis].max(1));
    }
    block
}

fn greatest_divisor(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { greatest_divisor(b, a % b) }
}

/// How often each chunk is decoded, on average, if a dataset is read block by block.
pub fn repeats(block: &[u64], chunk: &[u64], extent: &[u64]) -> f64 {
    let along = |((&block, &chunk), &all): ((&u64, &u64), &u64)| match chunk.min(all) {
        _ if block >= all => 1.0,
        chunk => (block + chunk - greatest_divisor(block, chunk)) as f64 / block as f64,
    };
    block.iter().zip(chunk).zip(extent).map(along).product()
}

/// A multiple of `unit` that cuts through few of the `other` chunks, within this many elements.
pub fn block_for(unit: &[u64], other: &[u64], extent: &[u64], elements: u64) -> Vec<u64> {
    const FEW_REPEATS: f64 = 1.2;
    let mut block = grown(unit, extent, 1);
    loop {
        let now = repeats(&block, other, extent);
        let longer = |axis: usize| {
            let (own, all) = (block[axis], extent[axis]);
            let common = (own / greatest_divisor(own, other[axis])).saturating_mul(other[axis]);
            let longest = (elements / (volume(&block) / own) / unit[axis]) * unit[axis];
            let lengths =
                [2 * own, common, all].map(|length| length.min(all)).into_iter().chain([longest.min(2 * own)]);
            let block = &block;
            lengths
                .filter(move |&length| length > own)
                .map(move |length| [&block[..axis], &[length], &block[axis + 1..]].concat())
        };
        let worth = |larger: &Vec<u64>| {
            (now / repeats(larger, other, extent)).ln() / (volume(larger) as f64 / volume(&block) as f64).ln()
        };
        let choices =
            (0..block.len()).flat_map(longer).filter(|larger| volume(larger) <= elements && worth(larger) > 0.0);
        match choices.max_by(|a, b| worth(a).total_cmp(&worth(b))) {
            Some(larger) if now > FEW_REPEATS => block = larger,
            _ => return block,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_grid_cuts_a_tile_at_its_own_lines() {
        let tile = Tile { start: vec![3, 4], count: vec![4, 2] };
        let parts = Vec::from_iter(tile.parts(&[5, 4]).map(|part| (part.start, part.count)));
        assert_eq!(parts, [(vec![3, 4], vec![2, 2]), (vec![5, 4], vec![2, 2])]);
        assert_eq!(Tile::whole(&[0, 7]).parts(&[2, 2]).count(), 0);
    }

    #[test]
    fn a_part_is_copied_to_its_place_in_a_chunk() {
        let (block, values) = (Tile::whole(&[3, 4]), Vec::from_iter(0..12));
        let (part, mut chunk) = (Tile { start: vec![1, 3], count: vec![2, 1] }, [99; 4]);
        part.copy((&values, &block), (&mut chunk, &Tile { count: vec![2, 2], ..part.clone() }), 1);
        assert_eq!(chunk, [7, 99, 11, 99]);
    }

    #[test]
    fn frames_are_read_whole_if_there_is_room_and_again_if_not() {
        let (frame, tower, extent) = ([1, 100, 100], [50, 10, 10], [1000, 100, 100]);
        assert_eq!(block_for(&tower, &frame, &extent, 1 << 30), [50, 100, 100]);
        assert_eq!(repeats(&[50, 50, 50], &frame, &extent), 4.0);
        assert!(volume(&block_for(&tower, &frame, &extent, 130_000)) <= 130_000);
    }
}
