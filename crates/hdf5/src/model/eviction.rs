//! Entries entering and leaving: admission, making room, writing and flushing.

use super::cache::{Cache, Notice};
use super::cost;
use super::entries::*;
use super::op::{FIRST_ENTRY, Id, NO_ENTRY};
use crate::EntryKind;
use proftune_base::memory;

impl Cache {
    /// Brings an entry in, outside the list. It is added even if no room could be made.
    #[inline]
    pub(super) fn admit(&mut self, id: Id) {
        if self.is_resident(id) {
            return;
        }
        let size = u64::from(self.entries[id].size);
        self.hold(self.entries[id].parent, 0);
        self.flash_for_new_entry(size);
        if self.sizing.evicts && self.wants_room(size) {
            self.sizing.full |= self.free() <= size;
            self.make_room(size.min(self.sizing.limit));
        }
        if !self.is_resident(id) {
            self.enter(id);
        }
    }

    #[inline]
    pub(super) fn enter(&mut self, id: Id) {
        self.entries[id].set(RESIDENT | WAS_RESIDENT, true);
        self.resident_entries += 1;
        self.join_owner(id);
        self.add_size(id);
        self.set_in_memory(id, true);
    }

    #[inline]
    pub(super) fn set_in_memory(&mut self, id: Id, in_memory: bool) {
        let entry = &mut self.entries[id];
        if entry.is(IN_MEMORY) != in_memory {
            entry.set(IN_MEMORY, in_memory);
            let bytes = cost::footprint(entry.kind, entry.size);
            self.footprint = if in_memory { self.footprint + bytes } else { self.footprint - bytes };
            self.peak_footprint = self.peak_footprint.max(self.resident_bytes());
        }
    }

    #[inline]
    pub(super) fn resident_bytes(&self) -> u64 {
        let fresh = if self.heaps_on_fresh_pages { self.held_by_kind[EntryKind::GLOBAL_HEAP.index()] } else { 0 };
        self.footprint.saturating_sub(cost::untouched_on_fresh_pages(fresh))
    }

    /// A chunk's entry is only a handle: its contents belong to its header, and go when that does.
    #[inline]
    fn free_memory(&mut self, mut id: Id) {
        while id != NO_ENTRY {
            self.set_in_memory(id, false);
            id = self.entries[id].chunk;
        }
    }

    #[inline]
    fn add_size(&mut self, id: Id) {
        let Entry { kind, size, .. } = self.entries[id];
        self.held += u64::from(size);
        self.held_by_kind[kind.index()] += u64::from(size);
        self.ledger.peak_size = self.ledger.peak_size.max(self.held);
        let peak = &mut self.ledger.by_kind[kind.index()].peak_size;
        *peak = self.held_by_kind[kind.index()].max(*peak);
    }

    #[inline]
    fn subtract_size(&mut self, id: Id) {
        let Entry { kind, size, .. } = self.entries[id];
        self.held -= u64::from(size);
        self.held_by_kind[kind.index()] -= u64::from(size);
    }

    pub(super) fn set_size(&mut self, id: Id, size: u32) {
        let before = self.entries[id];
        self.set_in_memory(id, false);
        self.set_dirty(id, false);
        if before.is(RESIDENT) {
            self.subtract_size(id);
        }
        self.entries[id].size = size;
        if before.is(RESIDENT) {
            self.add_size(id);
        }
        self.set_dirty(id, before.is(DIRTY));
        self.set_in_memory(id, before.is(IN_MEMORY));
    }

    #[inline]
    pub(super) fn set_dirty(&mut self, id: Id, dirty: bool) {
        let entry = &mut self.entries[id];
        if entry.is(DIRTY) == dirty || !entry.is(RESIDENT) {
            return;
        }
        entry.set(DIRTY, dirty);
        if !dirty {
            self.held_dirty -= u64::from(entry.size);
            return;
        }
        self.held_dirty += u64::from(entry.size);
        if !entry.is(QUEUED) {
            entry.set(QUEUED, true);
            memory::push(&mut self.flush_queue, id);
        }
    }

    /// Drops an entry without writing it.
    #[inline]
    pub(super) fn evict(&mut self, id: Id) {
        if !self.is_resident(id) {
            return;
        }
        self.set_dirty(id, false);
        self.entries.unlist(id);
        self.subtract_size(id);
        self.resident_entries -= 1;
        self.leave_owner(id);
        self.heaps_on_fresh_pages &= self.entries[id].kind != EntryKind::GLOBAL_HEAP;
        if self.entries[id].kind != EntryKind::HEADER_CHUNK || self.entries[id].parent == NO_ENTRY {
            self.free_memory(id);
        }
        let entry = &mut self.entries[id];
        entry.set(RESIDENT | PINNED | DIRTIED | TEMPORARY | HAD_CHILD, false);
        (entry.protects, entry.holders) = (0, 0);
        if entry.kind == EntryKind::FREE_SPACE_SECTIONS {
            while let Some(at) = self.holds.iter().position(|&(holder, _)| holder == id) {
                let (_, held) = self.holds.remove(at);
                self.release(held);
            }
        }
        self.release(self.entries[id].parent);
    }

    fn write(&mut self, id: Id) {
        let entry = self.entries[id];
        self.ledger.count_write(entry.kind, entry.size);
        self.set_dirty(id, false);
        self.entries.refresh(id);
        if entry.is(TEMPORARY) {
            // The parent stores the address that the entry now gets.
            self.entries[id].set(TEMPORARY, false);
            self.mark_dirty(entry.parent);
            if let Some(notices) = &mut self.notices {
                memory::push(notices, Notice::Placed(id));
            }
        }
    }

    fn free(&self) -> u64 {
        self.sizing.limit.saturating_sub(self.held)
    }

    #[inline]
    fn overflows(&self, needed: u64) -> bool {
        self.held + needed > self.sizing.limit
    }

    #[inline]
    pub(super) fn wants_room(&self, needed: u64) -> bool {
        self.overflows(needed) || self.free() + (self.held - self.held_dirty) < self.sizing.min_clean
    }

    /// A dirty entry is written, which sends it to the head; the walk may meet it there again, clean.
    pub(super) fn make_room(&mut self, needed: u64) {
        let mut id = self.entries.oldest();
        for _ in 0..=2 * self.entries.listed() {
            if id == NO_ENTRY || !self.wants_room(needed) {
                break;
            }
            let next = self.entries.newer_than(id);
            if self.entries[id].is(DIRTY) {
                self.write(id);
            } else if id >= FIRST_ENTRY && self.overflows(needed) {
                self.evict(id);
            }
            id = next;
        }
    }

    /// Writes or evicts what is older than the oldest epoch marker, until `budget` bytes have gone.
    pub(super) fn age_out(&mut self, budget: u64) {
        let (mut id, mut evicted) = (self.entries.oldest(), 0);
        while id >= FIRST_ENTRY && evicted < budget {
            let next = self.entries.newer_than(id);
            if self.entries[id].is(DIRTY) {
                self.write(id);
            } else {
                evicted += u64::from(self.entries[id].size);
                self.evict(id);
            }
            id = next;
        }
    }

    pub(super) fn flush(&mut self) {
        while !self.flush_queue.is_empty() {
            self.write_in_order(self.flush_queue.clone());
            self.drop_clean_from_queue();
        }
    }

    pub(super) fn drop_clean_from_queue(&mut self) {
        self.flush_queue.retain(|&id| {
            let entry = &mut self.entries[id];
            entry.set(QUEUED, entry.is(DIRTY));
            entry.is(DIRTY)
        });
    }

    /// Writes those that are dirty: by address, which sets their new order in the list, but children before parents.
    pub(super) fn write_in_order(&mut self, mut entries: Vec<Id>) {
        memory::claim(32 * entries.len());
        entries.retain(|&id| self.entries[id].is(DIRTY));
        entries.sort_by_cached_key(|&id| self.flush_rank(id));
        for id in entries {
            if self.entries[id].is(DIRTY) {
                self.write(id);
            }
        }
    }

    fn flush_rank(&self, id: Id) -> (u8, u64, u64) {
        let (entry, address) = (&self.entries[id], self.addresses[id as usize]);
        match entry.kind {
            EntryKind::FRACTAL_INDIRECT if entry.holders > 0 => (1, 0, address),
            _ if entry.holders > 0 => (2, 0, address),
            // Such a list gets its address when the flush reaches its header.
            EntryKind::FREE_SPACE_SECTIONS if entry.is(TEMPORARY) => {
                (0, address.max(self.addresses[entry.parent as usize]), address)
            }
            _ => (0, address, address),
        }
    }
}
