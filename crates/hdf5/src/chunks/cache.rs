//! One dataset's chunk cache, by HDF5's rules.
//!
//! A chunk has one slot, and evicts whatever is there. The list is in order of arrival, and a hit moves a chunk back
//! one place. To make room, the first `w0` of the list is searched for a chunk that was wholly read or written; failing
//! that, the first goes.

use super::counts::Access;
use super::counts::ChunkCounts;
use crate::model::DataGrowth;
use proftune_base::memory;
use proftune_settings::ChunkCache;
use proftune_wire::chunks::{Dataset, Filter};
use rustc_hash::FxHashMap;

/// Settings that make HDF5 search this long are no good, and need not be followed exactly any further.
const MOST_SEARCH_STEPS: u64 = 200_000_000;
const END: usize = 0;

#[derive(Clone, Copy, Default)]
struct Entry {
    place: u64,
    previous: usize,
    next: usize,
    /// The elements not yet read, and not yet written.
    left: [u32; 2],
    is_dirty: bool,
}

pub struct Cache {
    settings: ChunkCache,
    elements: u32,
    bytes: u64,
    is_filtered: bool,
    sieve_size: u64,
    /// A ring through `END`.
    entries: Vec<Entry>,
    unused: Vec<usize>,
    slots: FxHashMap<u64, usize>,
    finished: usize,
    /// The chunks that each one in the list stands for.
    step_weight: f64,
    /// The unbroken stretches that each recorded one stands for.
    run_weight: f64,
}

impl Cache {
    pub fn new(settings: ChunkCache, elements: u32, dataset: &Dataset) -> Self {
        let (element_size, is_filtered, sieve_size) =
            (dataset.element_size, dataset.filter != Filter::None, dataset.sieve_size);
        let settings = if settings.nbytes == 0 || settings.nslots == 0 { ChunkCache::default() } else { settings };
        let (bytes, slots) = ((u64::from(elements) * u64::from(element_size)).max(1), FxHashMap::default());
        Cache {
            settings,
            elements,
            bytes,
            is_filtered,
            sieve_size,
            entries: vec![Entry::default()],
            unused: Vec::new(),
            slots,
            finished: 0,
            step_weight: 1.0,
            run_weight: 1.0,
        }
    }

    /// Makes it behave on the recorded transfers as it would on those of a program with more data.
    pub fn grow_data(&mut self, growth: DataGrowth) {
        let ChunkCache { nbytes, nslots, .. } = &mut self.settings;
        match growth {
            DataGrowth::LargerItems(factor) => {
                (self.bytes, self.run_weight) = ((self.bytes as f64 * factor) as u64, factor)
            }
            // A chunk that fits today still does, and so is still read whole.
            DataGrowth::MoreItems(factor) if self.bytes <= *nbytes => {
                *nbytes = ((*nbytes as f64 / factor) as u64).max(self.bytes);
                // An even number of slots would make the chunks of one column collide.
                *nslots = (*nslots as f64 / factor) as u64 | 1;
                self.step_weight = factor;
            }
            DataGrowth::MoreItems(_) => {}
        }
    }

    pub fn table_bytes(&self) -> u64 {
        self.settings.nslots.saturating_mul(8).min(1 << 40)
    }

    /// With its table, and what HDF5 keeps on each chunk.
    pub fn resident_bytes(&self) -> u64 {
        self.table_bytes() + (self.slots.len() as u64).saturating_mul(self.bytes.saturating_add(400)).min(1 << 50)
    }

    pub fn access(&mut self, access: Access, counts: &mut ChunkCounts) {
        let Access { piece, is_write, exists, .. } = access;
        let fits = self.bytes <= self.settings.nbytes;
        // A new chunk is filled and written whole, however large.
        if !fits && !self.is_filtered && (exists || !is_write) {
            return self.bypass(access, counts);
        }
        let occupant = fits.then(|| self.slots.get(&(piece.place % self.settings.nslots)).copied()).flatten();
        let at = match occupant.filter(|&at| self.entries[at].place == piece.place) {
            Some(at) => {
                let next = self.entries[at].next;
                if next != END {
                    self.unlink(at);
                    self.link_after(next, at);
                }
                at
            }
            None => {
                if exists && !(is_write && piece.elements == self.elements) {
                    counts.load(access, 1, self.bytes);
                }
                if !fits {
                    return self.store(u64::from(is_write), counts);
                }
                occupant.inspect(|&occupant| self.evict(occupant, counts));
                self.make_room(counts);
                self.insert(piece.place)
            }
        };
        self.finished -= usize::from(self.is_finished(at));
        let entry = &mut self.entries[at];
        entry.left[usize::from(is_write)] = entry.left[usize::from(is_write)].saturating_sub(piece.elements);
        entry.is_dirty |= is_write;
        self.finished += usize::from(self.is_finished(at));
    }

    fn bypass(&self, access: Access, counts: &mut ChunkCounts) {
        let (runs, wanted) = (
            (f64::from(access.piece.runs) * self.run_weight) as u64,
            u64::from(access.piece.elements).saturating_mul(self.bytes / u64::from(self.elements.max(1))),
        );
        // The sieve reads a whole window, also to change a part of it.
        let is_windowed = self.sieve_size > 0 && !access.piece.fills_window;
        let bytes = if is_windowed { wanted.max(runs.saturating_mul(self.sieve_size)).min(self.bytes) } else { wanted };
        if access.is_write {
            counts.store(runs, bytes);
        }
        if access.exists && (!access.is_write || is_windowed) {
            counts.load(access, runs, bytes);
        }
    }

    fn is_finished(&self, at: usize) -> bool {
        let [unread, unwritten] = self.entries[at].left;
        unread.min(unwritten) == 0 && [0, self.elements].contains(&unread.max(unwritten))
    }

    fn make_room(&mut self, counts: &mut ChunkCounts) {
        while (self.slots.len() as u64 + 1).saturating_mul(self.bytes) > self.settings.nbytes {
            let (head, reach) = (self.entries[END].next, (self.slots.len() as f64 * self.settings.w0) as usize);
            let list = std::iter::successors(Some(head), |&at| Some(self.entries[at].next)).take_while(|&at| at != END);
            let found = (self.finished > 0 && counts.search_steps < MOST_SEARCH_STEPS)
                .then(|| list.take(reach.saturating_add(1)).enumerate().find(|&(_, at)| self.is_finished(at)))
                .flatten();
            let steps = found.map_or(reach.min(self.slots.len()), |(steps, _)| steps);
            counts.search_steps += (steps as f64 * self.step_weight) as u64;
            // With a `w0` of 1, HDF5 outgrows its limit before it evicts a chunk that is partly used.
            match found.map(|(_, at)| at).or((reach < self.slots.len()).then_some(head)) {
                Some(victim) => self.evict(victim, counts),
                None => return,
            }
        }
    }

    fn insert(&mut self, place: u64) -> usize {
        let at = self.unused.pop().unwrap_or_else(|| {
            memory::push(&mut self.entries, Entry::default());
            self.entries.len() - 1
        });
        self.entries[at] = Entry { place, left: [self.elements; 2], ..Entry::default() };
        self.finished += usize::from(self.is_finished(at));
        self.link_after(self.entries[END].previous, at);
        memory::reserve(&mut self.slots, 1);
        self.slots.insert(place % self.settings.nslots, at);
        at
    }

    fn evict(&mut self, at: usize, counts: &mut ChunkCounts) {
        self.slots.remove(&(self.entries[at].place % self.settings.nslots));
        self.discard(at, counts);
    }

    fn discard(&mut self, at: usize, counts: &mut ChunkCounts) {
        let is_dirty = std::mem::take(&mut self.entries[at].is_dirty);
        self.store(is_dirty.into(), counts);
        self.finished -= usize::from(self.is_finished(at));
        self.unlink(at);
        memory::push(&mut self.unused, at);
    }

    fn unlink(&mut self, at: usize) {
        let Entry { previous, next, .. } = self.entries[at];
        (self.entries[previous].next, self.entries[next].previous) = (next, previous);
    }

    fn link_after(&mut self, previous: usize, at: usize) {
        let next = std::mem::replace(&mut self.entries[previous].next, at);
        self.entries[next].previous = at;
        (self.entries[at].previous, self.entries[at].next) = (previous, next);
    }

    pub fn flush(&mut self, counts: &mut ChunkCounts) {
        let dirty = self.entries.iter_mut().map(|entry| u64::from(std::mem::take(&mut entry.is_dirty))).sum();
        self.store(dirty, counts);
    }

    fn store(&self, chunks: u64, counts: &mut ChunkCounts) {
        counts.store(chunks, chunks.saturating_mul(self.bytes));
    }

    /// Gives the chunks their places in a dataset that has grown.
    pub fn move_all(&mut self, new_place: impl Fn(u64) -> u64, counts: &mut ChunkCounts) {
        memory::claim(64 * self.slots.len());
        for at in std::mem::take(&mut self.slots).into_values() {
            self.entries[at].place = new_place(self.entries[at].place);
            if let Some(occupant) = self.slots.insert(self.entries[at].place % self.settings.nslots, at) {
                self.discard(occupant, counts);
            }
        }
    }
}
