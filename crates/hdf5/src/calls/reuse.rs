//! Replays a dataset's logged selections over a grid of chunks, to find what any size of cache would have to load.

use proftune_wire::calls::{Form, Selection};
use rustc_hash::{FxHashMap, FxHashSet};

/// The start, stride, count and block along one dimension.
pub type Pattern = [u64; 4];

/// For how long a cache would be kept.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Lifetime {
    /// Until the dataset is closed, as in HDF5.
    Dataset,
    File,
    Process,
}

/// A return to a chunk.
struct Return {
    /// The other chunks that were used in between.
    distance: u64,
    /// The shortest life of a cache that could still have it.
    needs: Lifetime,
}

/// What the selections ask of one grid.
#[derive(Default)]
pub struct Visits {
    /// Each chunk counts once for each selection that touches it.
    pub count: f64,
    /// The first of those visits, which there was time to follow.
    followed: u64,
    /// The nearest come first.
    returns: Vec<Return>,
}

/// The first element that it selects, and the one after the last.
pub fn span([start, stride, count, block]: Pattern) -> [u64; 2] {
    [start, start.saturating_add(count.saturating_sub(1).saturating_mul(stride)).saturating_add(block.max(1))]
}

/// The boxes that a selection is made of, each with a pattern for each dimension.
pub fn boxes(selection: &Selection) -> impl Iterator<Item = Vec<Pattern>> {
    let (rank, between) =
        (selection.rank, |first: u64, last: u64| [first, 1, 1, last.saturating_sub(first).saturating_add(1)]);
    let each = rank * [1, 4, 2, 1][selection.form as usize];
    selection.numbers.chunks_exact(each).map(move |numbers| match selection.form {
        Form::All => numbers.iter().map(|&length| [0, 1, 1, length]).collect(),
        Form::Regular => numbers.as_chunks().0.into(),
        Form::Blocks => numbers.iter().zip(&numbers[rank..]).map(|(&first, &last)| between(first, last)).collect(),
        Form::Points => numbers.iter().map(|&at| between(at, at)).collect(),
    })
}

/// The chunks that a pattern touches along its dimension, as a number of runs and a function that gives each.
fn runs(pattern @ [start, stride, count, block]: Pattern, chunk: u64) -> (u64, impl Fn(u64) -> std::ops::Range<u64>) {
    let skips_chunks = stride.saturating_sub(block) >= chunk;
    let run = move |place: u64| {
        let [first, end] = span(if skips_chunks {
            [start.saturating_add(place.saturating_mul(stride)), 1, 1, block]
        } else {
            pattern
        });
        first / chunk..end.div_ceil(chunk)
    };
    (if skips_chunks { count } else { 1 }, run)
}

fn chunks_in(patterns: &[Pattern], chunk: &[u64]) -> f64 {
    let along = patterns.iter().zip(chunk).map(|(&pattern, &chunk)| runs(pattern, chunk));
    along.map(|(runs, run)| runs as f64 * (run(0).end - run(0).start) as f64).product()
}

/// Gives each chunk as a hash of its coordinates.
fn each_chunk(patterns: &[Pattern], chunk: &[u64], outer: u64, visit: &mut impl FnMut(u64)) {
    let ([pattern, patterns @ ..], [length, chunk @ ..]) = (patterns, chunk) else { return visit(outer) };
    let (runs, run) = runs(*pattern, *length);
    for at in (0..runs).flat_map(run) {
        each_chunk(patterns, chunk, outer.wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(at), visit);
    }
}

/// Counts the visits that are still their chunk's latest, in a Fenwick tree.
struct Latest(Vec<i32>);

impl Latest {
    fn add(&mut self, place: usize, step: i32) {
        let mut node = place + 1;
        while let Some(count) = self.0.get_mut(node) {
            *count += step;
            node += node & node.wrapping_neg();
        }
    }

    fn up_to(&self, place: usize) -> u64 {
        let nodes = std::iter::successors(Some(place + 1), |&node| Some(node & (node - 1)).filter(|&next| next > 0));
        nodes.map(|node| self.0[node]).sum::<i32>() as u64
    }
}

impl Visits {
    /// It follows visits only while `allowance` lasts, and takes them from that.
    pub fn new(selections: &[&Selection], chunk: &[u64], allowance: &mut f64) -> Self {
        let (mut count, mut order, mut is_following, mut seen) = (0.0, Vec::new(), true, FxHashSet::default());
        for &selection in selections {
            let all = Vec::from_iter(boxes(selection));
            let most: f64 = all.iter().map(|patterns| chunks_in(patterns, chunk)).sum();
            is_following &= most <= *allowance;
            if !is_following {
                count += most;
                continue;
            }
            let before = order.len();
            seen.clear();
            let mut visit = |place| order.extend((all.len() == 1 || seen.insert(place)).then_some((place, selection)));
            all.iter().for_each(|patterns| each_chunk(patterns, chunk, 0, &mut visit));
            (count, *allowance) = (count + (order.len() - before) as f64, *allowance - most);
        }
        let (mut latest, mut places, mut returns) =
            (Latest(vec![0; order.len() + 1]), FxHashMap::default(), Vec::new());
        for (now, &(place, selection)) in order.iter().enumerate() {
            if let Some(then) = places.insert(place, now) {
                let needs = match order[then].1 {
                    earlier if earlier.dataset_opening == selection.dataset_opening => Lifetime::Dataset,
                    earlier if earlier.file_opening == selection.file_opening => Lifetime::File,
                    _ => Lifetime::Process,
                };
                returns.push(Return { distance: places.len() as u64 - latest.up_to(then), needs });
                latest.add(then, -1);
            }
            latest.add(now, 1);
        }
        returns.sort_unstable_by_key(|one| one.distance);
        Visits { count, followed: order.len() as u64, returns }
    }

    pub fn is_all_followed(&self) -> bool {
        self.followed as f64 >= self.count
    }

    fn hits(&self, capacity: u64, lifetime: Lifetime) -> impl Iterator<Item = &Return> {
        self.returns.iter().take_while(move |one| one.distance < capacity).filter(move |one| one.needs <= lifetime)
    }

    /// The loads of a cache of `capacity` chunks that evicts the one used longest ago.
    pub fn loads(&self, capacity: u64, lifetime: Lifetime) -> f64 {
        self.count * (1.0 - self.hits(capacity, lifetime).count() as f64 / self.followed.max(1) as f64)
    }

    /// The fewest chunks that give this share of the hits that `capacity` does.
    pub fn enough_for(&self, share: f64, capacity: u64, lifetime: Lifetime) -> u64 {
        let wanted = (share * self.hits(capacity, lifetime).count() as f64).ceil() as usize;
        self.hits(capacity, lifetime).take(wanted).last().map_or(1, |one| one.distance + 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(at: u64, dataset_opening: u64) -> Selection {
        let numbers = vec![at, 1, 1, 1, 0, 1, 1, 40];
        Selection { form: Form::Regular, rank: 2, numbers, dataset_opening, ..Selection::default() }
    }

    #[test]
    fn rows_across_four_chunks_need_a_cache_of_four() {
        let rows = Vec::from_iter((0..20).map(|at| row(at, at / 5)));
        let visits = Visits::new(&Vec::from_iter(&rows), &[10, 10], &mut 1e9);
        assert_eq!(visits.loads(3, Lifetime::Process), 80.0);
        assert_eq!(visits.loads(4, Lifetime::Dataset).round(), 16.0);
        assert_eq!(visits.loads(4, Lifetime::File).round(), 8.0);
        assert_eq!(visits.enough_for(1.0, 100, Lifetime::File), 4);
    }

    #[test]
    fn a_long_stride_skips_chunks_and_points_share_them() {
        let strided = Selection { form: Form::Regular, rank: 1, numbers: vec![5, 30, 4, 2], ..Selection::default() };
        let points = Selection { form: Form::Points, rank: 1, numbers: vec![1, 11, 2, 12], ..Selection::default() };
        assert_eq!([&strided, &points].map(|one| Visits::new(&[one], &[10], &mut 1e9).count), [4.0, 2.0]);
        assert_eq!(Visits::new(&[&strided], &[10], &mut 0.0).count, 4.0);
    }
}
