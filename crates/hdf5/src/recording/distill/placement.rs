//! Follows entries from temporary addresses to real ones.
//!
//! The move happens when the entry is first written, so it belongs to the recorded configuration, not the program.
//! For a heap's direct blocks it is not even logged: the new address just turns up, and has to be matched to a block.

use super::file::FileDistiller;
use crate::EntryKind as Kind;
use crate::model::{Id, NO_ENTRY, Op, is_temporary};
use crate::recording::Block;
use proftune_base::memory;
use proftune_wire::trace_line::Admission;

impl FileDistiller {
    pub(super) fn note_placed(&mut self, id: Id) {
        let entry = self.family[id];
        if entry.kind != Kind::FRACTAL_DIRECT {
            return self.placement.note_extent(entry.address, entry.size);
        }
        let guess = self.placement.end_of_file;
        self.placement.note_extent(guess, entry.size);
        memory::reserve(&mut self.placement.unseen, 1);
        memory::push(self.placement.unseen.entry(self.family.root(id)).or_default(), (id, guess));
    }

    pub(super) fn moved(&mut self, id: Id, to: u64, out: &mut Block) {
        let first_write = is_temporary(self.family[id].address) && !is_temporary(to);
        if !self.relocate(id, to, out) {
            return;
        }
        if first_write {
            self.dirtied_by_child = self.family[id].parent;
            // If this is a flush, the block's turn in it goes by the temporary address.
            if self.family[id].kind == Kind::FRACTAL_INDIRECT {
                return self.placement.awaiting_address.push(id);
            }
        }
        self.both(Op::SetAddress { id, address: to }, out);
        // A first write is logged ahead of the blocks that were written before it, so `note_placed` extends the file.
        if !first_write {
            self.placement.note_extent(to, self.family[id].size);
            self.both(Op::Move(id), out);
        }
    }

    /// Says whether the entry survived, as it does unless the trace is damaged.
    fn relocate(&mut self, id: Id, address: u64, out: &mut Block) -> bool {
        if let Some(stale) = self.family.at(address).filter(|&stale| stale != id) {
            self.remove(stale, out);
        }
        let survived = self.family.at(self.family[id].address) == Some(id);
        if survived {
            self.family.relocate(id, address);
        }
        survived
    }

    pub(super) fn flush(&mut self, op: Op, out: &mut Block) {
        self.both(op, out);
        self.publish_addresses(out);
    }

    fn publish_addresses(&mut self, out: &mut Block) {
        while let Some(id) = self.placement.awaiting_address.pop() {
            self.both(Op::SetAddress { id, address: self.family[id].address }, out);
        }
    }

    pub(super) fn note_departure(&mut self, parent: Id, child: u64) {
        let in_heap = matches!(self.family[parent].kind, Kind::FRACTAL_HEADER | Kind::FRACTAL_INDIRECT);
        if in_heap && self.family.at(child).is_none() {
            self.placement.departures.push((parent, child));
        }
    }

    /// This follows an operation that may have evicted. Each departure was the first of that parent's blocks now gone.
    #[inline]
    pub(super) fn identify_evicted(&mut self, out: &mut Block) {
        if self.placement.departures.is_empty() && self.placement.awaiting_address.is_empty() {
            return;
        }
        self.publish_addresses(out);
        for (parent, address) in std::mem::take(&mut self.placement.departures) {
            let gone = |this: &Self, id| this.family[id].parent == parent && !this.shadow.is_resident(id);
            self.identify(self.family.root(parent), address, gone, out);
        }
    }

    /// The block is being expunged under an address not seen before.
    pub(super) fn identify_departure(&mut self, address: u64, out: &mut Block) {
        if let Some((parent, _)) = self.placement.departures.pop_if(|departure| departure.1 == address) {
            let held = |this: &Self, id| this.family[id].parent == parent && this.shadow.is_resident(id);
            self.identify(self.family.root(parent), address, held, out);
        }
    }

    /// The protect is at an address not seen before. A load would have been announced by a flush dependency.
    #[cold]
    pub(super) fn identify_hit(&mut self, entry: Admission, out: &mut Block) -> Option<Id> {
        let heap = self.family.likely_parent(Kind::FRACTAL_DIRECT);
        if entry.kind != Kind::FRACTAL_DIRECT.number() || heap == NO_ENTRY || self.is_announced(entry.address) {
            return None;
        }
        let held = |this: &Self, id| this.family[id].size == entry.size && this.shadow.is_resident(id);
        self.identify(heap, entry.address, held, out)
    }

    /// Files grow at their end, so of several blocks that fit, the one written when the file ended nearest is taken.
    fn identify(&mut self, heap: Id, address: u64, fits: impl Fn(&Self, Id) -> bool, out: &mut Block) -> Option<Id> {
        let candidates = self.placement.unseen.get(&heap)?.iter().filter(|&&(id, _)| fits(self, id));
        let &(id, _) = candidates.min_by_key(|&&(_, guess)| guess.abs_diff(address))?;
        self.placement.forget(id, heap);
        self.relocate(id, address, out).then(|| {
            self.placement.note_extent(address, self.family[id].size);
            self.both(Op::SetAddress { id, address }, out);
            id
        })
    }
}
