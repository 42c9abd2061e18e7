//! Searches all pairs, one tile of the matrix at a time.
//!
//! A tile is computed in single precision, at twice the speed. Each pair that could be among the strongest, allowing for
//! the worst rounding, is then computed in double precision: the result is that of doing them all so.

use super::job::Job;
use super::sparse::{self, Scaled, Sparse};
use super::strongest::Strongest;
use crate::analysis::Error;
use proftune_base::memory;
use proftune_base::numeric::{Centre, dot, rank};
use proftune_base::parallel::{WorkerProgress, share_out};
use proftune_base::progress::{Reporter, Stage};
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

const BLOCK: usize = 256;
/// With more than one pair in this many to confirm, the whole tile in double precision is cheaper.
const SPARSE: usize = 128;

pub struct Found {
    pub strongest: Strongest,
    /// Of each series' values.
    pub centres: Vec<Centre>,
    pub constant: Vec<usize>,
    pub incomplete: Vec<usize>,
    pub pairs_tested: u64,
}

/// Some series, standardised, one after another.
#[derive(Default)]
struct Block {
    members: Vec<usize>,
    rough: Vec<f32>,
    exact: OnceLock<Vec<f64>>,
}

struct Search<'a> {
    job: &'a Job<'a>,
    threads: usize,
}

type Multiply<T> =
    unsafe fn(usize, usize, usize, T, *const T, isize, isize, *const T, isize, isize, T, *mut T, isize, isize);

/// The dot product of each row of `a` with each row of `b`.
fn products<T: Copy + From<f32>>(multiply: Multiply<T>, a: &[T], b: &[T], length: usize) -> Vec<T> {
    let (rows, columns, stride) = (a.len() / length, b.len() / length, length as isize);
    let (zero, one) = (T::from(0.0), T::from(1.0));
    let mut tile = vec![zero; rows * columns];
    let out = tile.as_mut_ptr();
    // SAFETY: the sizes and strides are those of the three slices.
    unsafe {
        multiply(
            rows,
            length,
            columns,
            one,
            a.as_ptr(),
            stride,
            1,
            b.as_ptr(),
            1,
            stride,
            zero,
            out,
            columns as isize,
            1,
        )
    };
    tile
}

impl Search<'_> {
    /// Gives the centre of the values as they were.
    fn standardise(&self, values: &mut [f64]) -> Centre {
        let centre = Centre::of(values);
        if self.job.options.spearman {
            rank(values);
            Centre::of(values).standardise(values);
        } else {
            centre.standardise(values);
        }
        centre
    }

    fn row(&self, series: usize) -> Vec<f64> {
        let mut values = self.job.sources[series].values(self.job.trial);
        self.standardise(&mut values);
        values
    }

    fn block(&self, series: &[usize]) -> (Block, Vec<Centre>) {
        let mut block = Block::default();
        memory::reserve_exact(&mut block.rough, series.len() * self.threads);
        let add = |&index: &usize| {
            let mut values = self.job.sources[index].values(self.job.trial);
            let centre = self.standardise(&mut values);
            if centre.norm > 0.0 && centre.norm.is_finite() {
                block.members.push(index);
                block.rough.extend(values.iter().map(|&value| value as f32));
            }
            centre
        };
        let centres = series.iter().map(add).collect();
        (block, centres)
    }

    fn exact<'b>(&self, block: &'b Block) -> &'b [f64] {
        block.exact.get_or_init(|| {
            let mut rows = Vec::new();
            memory::reserve_exact(&mut rows, block.rough.len());
            block.members.iter().for_each(|&series| rows.extend(self.row(series)));
            rows
        })
    }

    /// The pairs of a tile that count and whose values pass `is_strong`.
    fn pick<'b, T: Copy>(
        &'b self,
        tile: &'b [T],
        [a, b]: [&'b Block; 2],
        is_strong: impl Fn(T) -> bool + Copy + 'b,
    ) -> impl Iterator<Item = (T, [usize; 2])> + 'b {
        let cells = tile.chunks(b.members.len()).zip(&a.members).flat_map(move |(row, &first)| {
            let strong = row.iter().zip(&b.members).filter(move |&(&value, _)| is_strong(value));
            strong.map(move |(&value, &second)| (value, [first, second]))
        });
        cells.filter(move |&(_, [a, b])| a < b && self.job.counts([a, b]))
    }

    fn tiles(&self, tiles: &[[&Block; 2]], watch: &WorkerProgress) -> Result<Strongest, Error> {
        // Twice the bound on the error of a sum of this many products of two unit vectors.
        let slack = (self.threads + 4) as f64 * f64::from(f32::EPSILON);
        let weight = |sides| self.job.weight(sides);
        let (mut strongest, mut was_crowded) = (Strongest::new(self.job.top), self.job.top > BLOCK * BLOCK / SPARSE);
        for &blocks @ [a, b] in tiles {
            // For the tile, and for the copies that multiplying packs.
            memory::claim(32 * BLOCK * BLOCK);
            let few = a.members.len() * b.members.len() / SPARSE;
            if !was_crowded {
                let tile = products(matrixmultiply::sgemm, &a.rough, &b.rough, self.threads);
                // This tile's own strongest raise the bar, which matters when it is the first.
                let (mut rough, floor) = (Strongest::new(self.job.top), strongest.floor() - slack);
                self.pick(&tile, blocks, |r| f64::from(r.abs()) >= floor)
                    .for_each(|(r, sides)| rough.offer(r.into(), 0.0, sides));
                rough.prune();
                let floor = floor.max(rough.floor() - 2.0 * slack);
                let doubtful: Vec<_> =
                    self.pick(&tile, blocks, |r| f64::from(r.abs()) >= floor).take(few + 1).collect();
                was_crowded = doubtful.len() > few;
                for (_, sides @ [first, second]) in doubtful.into_iter().filter(|_| !was_crowded) {
                    strongest.offer(dot(&self.row(first), &self.row(second)), weight(sides), sides);
                }
            }
            if was_crowded {
                let tile = products(matrixmultiply::dgemm, self.exact(a), self.exact(b), self.threads);
                let floor = strongest.floor();
                self.pick(&tile, blocks, |r| r.abs() >= floor)
                    .for_each(|(r, sides)| strongest.offer(r, weight(sides), sides));
                strongest.prune();
                let floor = strongest.floor() - slack;
                was_crowded = self.pick(&tile, blocks, |r| r.abs() >= floor).nth(few).is_some();
            }
            watch.finish_job()?;
        }
        Ok(strongest)
    }
}

/// `dense` and `sparse` are all of the job's series between them.
pub fn search(
    job: &Job,
    dense: &[usize],
    sparse: Vec<(usize, Sparse)>,
    reporter: &mut Reporter,
) -> Result<Found, Error> {
    let search = Search { job, threads: job.trial.threads().len() };
    let prepare = |groups: &[&[usize]], watch: &WorkerProgress| {
        groups
            .iter()
            .map(|group| Ok(watch.finish_job().map(|()| search.block(group))?))
            .collect::<Result<Vec<_>, Error>>()
    };
    let prepared = share_out(&Vec::from_iter(dense.chunks(BLOCK)), Stage::Analysing, reporter, prepare)?;
    let (mut blocks, of_dense): (Vec<_>, Vec<_>) = prepared.into_iter().flatten().unzip();
    blocks.retain(|block| !block.members.is_empty());
    let tiles: Vec<_> =
        blocks.iter().enumerate().flat_map(|(at, a)| blocks[at..].iter().map(move |b| [a, b])).collect();
    let shares = share_out(&tiles, Stage::Analysing, reporter, |tiles, watch| search.tiles(tiles, watch))?;

    let mut strongest = shares.into_iter().fold(Strongest::new(job.top), Strongest::merge);

    memory::claim(256 * job.sources.len());
    let mut centres = vec![Centre::default(); job.sources.len()];
    dense.iter().zip(of_dense.into_iter().flatten()).for_each(|(&series, centre)| centres[series] = centre);
    sparse.iter().for_each(|(series, cells)| centres[*series] = cells.centre(search.threads));
    let those = |is_so: fn(f64) -> bool| Vec::from_iter((0..centres.len()).filter(|&index| is_so(centres[index].norm)));
    let varies = |norm: f64| norm > 0.0 && norm.is_finite();
    let sparse = sparse.into_iter().filter(|(series, _)| varies(centres[*series].norm));
    let sparse = Vec::from_iter(sparse.map(|(series, cells)| Scaled::new(job, series, cells)));
    if !sparse.is_empty() {
        let rows = blocks.iter().flat_map(|block| &block.members).map(|&series| (series, search.row(series)));
        sparse::search(job, sparse, rows, &mut strongest, reporter)?;
    }

    let pairs_among = |count: u64| count * count.saturating_sub(1) / 2;
    let mut families = FxHashMap::<usize, u64>::default();
    those(varies).into_iter().for_each(|series| *families.entry(job.sources[series].family).or_default() += 1);
    let trivial: u64 = families.values().copied().filter(|_| !job.options.trivial).map(pairs_among).sum();
    Ok(Found {
        strongest,
        constant: those(|norm| norm == 0.0),
        incomplete: those(|norm| !norm.is_finite()),
        pairs_tested: pairs_among(families.values().sum()) - trivial,
        centres,
    })
}
