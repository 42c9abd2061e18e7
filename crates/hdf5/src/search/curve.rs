//! The miss curve: in one pass, what a plain least-recently-used cache of any size would save.
//!
//! It ignores pins and writes, so it only suggests sizes; exact replays judge them.

use crate::EntryKind;
use crate::model::{Id, Op, cost};
use crate::recording::{Block, Origin, Step};
use crate::sweep::Listener;
use proftune_base::memory;
use proftune_settings::{LARGEST_SIZE, SMALLEST_SIZE};
use proftune_wire::record::Control;
use rustc_hash::FxHashMap;

const STEPS_PER_DOUBLING: u64 = 8;

/// Numbers the sizes by eight equal steps in each doubling.
fn step_of(size: u64) -> usize {
    let size = size.max(SMALLEST_SIZE as u64) - 1;
    let shift = size.ilog2() - STEPS_PER_DOUBLING.ilog2();
    (u64::from(shift) * STEPS_PER_DOUBLING + (size >> shift)) as usize
}

/// The largest size of a step.
fn size_of_step(step: usize) -> u64 {
    let step = step as u64;
    (step % STEPS_PER_DOUBLING + STEPS_PER_DOUBLING + 1) << (step / STEPS_PER_DOUBLING - 1)
}

#[derive(Clone, Copy, Default)]
struct Seen {
    /// The entry's place in the order of last use, from 1; 0 if it has none.
    place: u32,
    size: u32,
    kind: EntryKind,
}

/// One cache's entries in order of last use, with a Fenwick tree that sums their sizes.
#[derive(Default)]
struct Stack {
    seen: Vec<Seen>,
    tree: Vec<u64>,
    last_place: u32,
    total: u64,
}

impl Stack {
    fn add(&mut self, place: u32, amount: u64) {
        let mut at = place as usize;
        while let Some(sum) = self.tree.get_mut(at) {
            *sum = sum.wrapping_add(amount);
            at += at & at.wrapping_neg();
        }
        self.total = self.total.wrapping_add(amount);
    }

    /// Takes an entry out, and gives the bytes used since it was, itself included.
    fn take(&mut self, id: Id) -> Option<u64> {
        let Seen { place, size, .. } = self.seen[id as usize];
        let (mut at, mut before) = (place.checked_sub(1)? as usize, 0u64);
        while at > 0 {
            before = before.wrapping_add(self.tree[at]);
            at &= at - 1;
        }
        let distance = self.total - before;
        self.add(place, u64::from(size).wrapping_neg());
        self.seen[id as usize].place = 0;
        Some(distance)
    }

    fn put(&mut self, id: Id) {
        if self.last_place as usize + 1 >= self.tree.len() {
            self.close_gaps();
        }
        self.last_place += 1;
        self.seen[id as usize].place = self.last_place;
        self.add(self.last_place, self.seen[id as usize].size.into());
    }

    /// Renumbers the places from 1, which keeps the tree in proportion to the entries and not to the accesses.
    fn close_gaps(&mut self) {
        memory::claim(40 * self.seen.len());
        let mut placed: Vec<_> = (0..self.seen.len()).filter(|&id| self.seen[id].place != 0).collect();
        placed.sort_unstable_by_key(|&id| self.seen[id].place);
        (self.tree, self.last_place, self.total) = (vec![0; 3 * self.seen.len() + 16], 0, 0);
        placed.into_iter().for_each(|id| self.put(id as Id));
    }

    fn reuse(&mut self, id: Id) -> Option<u64> {
        let seen = self.seen[id as usize];
        if seen.place == self.last_place && seen.place != 0 {
            return Some(seen.size.into());
        }
        let distance = self.take(id);
        self.put(id);
        distance
    }

    fn resize(&mut self, id: Id, size: u32) {
        let was_in = self.take(id).is_some();
        self.seen[id as usize].size = size;
        if was_in {
            self.put(id);
        }
    }
}

pub struct MissCurve {
    read_latency: f64,
    open: FxHashMap<u32, Stack>,
    current: u32,
    /// This process stands for so many.
    weight: f64,
    /// For each step, the seconds that a cache of that size saves over one a step smaller.
    savings: Vec<f64>,
    /// The most that any one cache could hold.
    pub largest_working_set: u64,
    /// The most entries that the caches of one process had at once.
    pub most_entries: usize,
}

impl MissCurve {
    pub fn new(read_latency: f64) -> Self {
        let savings = vec![0.0; step_of(LARGEST_SIZE as u64) + 1];
        MissCurve {
            read_latency,
            open: FxHashMap::default(),
            current: 0,
            weight: 1.0,
            savings,
            largest_working_set: 0,
            most_entries: 0,
        }
    }

    fn run(&mut self, ops: &[Op]) {
        let stack = self.open.entry(self.current).or_default();
        for &op in ops {
            match op {
                Op::Touch { id, .. }
                | Op::Protect(id)
                | Op::ProtectHeader(id)
                | Op::LoadChunk(id)
                | Op::ProtectUnlessPinned(id)
                | Op::ProtectUnlessRemembered(id)
                | Op::Insert(id)
                | Op::InsertPinned(id) => {
                    if let Some(saving) = stack.reuse(id).and_then(|distance| self.savings.get_mut(step_of(distance))) {
                        let Seen { kind, size, .. } = stack.seen[id as usize];
                        *saving += self.weight * (self.read_latency + cost::load_seconds(kind, 1, size.into()));
                    }
                    self.largest_working_set = self.largest_working_set.max(stack.total);
                }
                Op::Define { id, kind, size } => {
                    memory::lengthen(&mut stack.seen, id as usize + 1);
                    stack.take(id);
                    stack.seen[id as usize] = Seen { place: 0, size, kind };
                }
                Op::Resize { id, size } | Op::SetSize { id, size } => stack.resize(id, size),
                Op::Remove(id) => _ = stack.take(id),
                _ => {}
            }
        }
    }

    fn note_entries(&mut self) {
        self.most_entries = self.most_entries.max(self.open.values().map(|stack| stack.seen.len()).sum());
    }

    /// The sizes at which the time still to be saved falls to a half, a quarter, and so on down to nothing.
    pub fn knees(&self) -> Vec<u64> {
        let mut left: f64 = self.savings.iter().sum();
        let (mut knees, mut next, floor) = (Vec::new(), left / 2.0, left * 1e-9);
        for (step, saving) in self.savings.iter().enumerate().filter(|(_, saving)| **saving > 0.0) {
            left -= saving;
            if left <= next.max(floor) {
                knees.push(size_of_step(step));
                next = left / 2.0;
            }
        }
        knees
    }
}

impl Listener for MissCurve {
    fn begin_process(&mut self, origins: &[Origin]) {
        self.weight = origins.len() as f64;
    }

    fn take(&mut self, block: &Block) {
        for step in block.steps() {
            match step {
                Step::Ops(ops) => self.run(ops),
                Step::Control(Control::Switch(number)) => self.current = *number,
                Step::Control(Control::Close { .. }) => {
                    let closed = self.open.remove(&self.current);
                    self.most_entries = self.most_entries.max(closed.map_or(0, |stack| stack.seen.len()));
                }
                Step::Control(_) => {}
            }
        }
        self.note_entries();
    }

    fn end_process(&mut self) {
        self.open.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_step_ends_at_the_least_size_that_covers_it() {
        for size in [1024, 1025, 1152, 1153, 2047, 2048, 2049, 1 << 20, 3 << 20, (3 << 20) + 1] {
            assert!((size_of_step(step_of(size) - 1)..=size_of_step(step_of(size))).contains(&size), "{size}");
            assert_ne!(size_of_step(step_of(size) - 1), size);
        }
    }

    #[test]
    fn distances_equal_those_of_a_plain_list() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut stack = Stack {
            seen: (0..50).map(|_| Seen { size: random.u32(1..900), ..Seen::default() }).collect(),
            ..Stack::default()
        };
        let mut list: Vec<Id> = Vec::new();
        for _ in 0..5000 {
            let id = random.u32(0..50);
            let at = list.iter().position(|&other| other == id);
            let expected = at.map(|at| list[at..].iter().map(|&id| u64::from(stack.seen[id as usize].size)).sum());
            assert_eq!(stack.reuse(id), expected);
            list.retain(|&other| other != id);
            list.push(id);
        }
    }
}
