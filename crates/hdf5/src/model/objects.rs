//! The entries of one dataset or group: flushing them, and evicting them when it is closed.

use super::cache::Cache;
use super::entries::{DIRTY, Ownership, PINNED};
use super::op::{Id, NO_ENTRY};
use super::policy::Eviction;
use crate::EntryKind;
use proftune_base::memory;
use std::iter::successors;

impl Cache {
    #[inline]
    pub(super) fn join_owner(&mut self, id: Id) {
        let owner = self.ownership[id as usize].owner;
        if owner != NO_ENTRY {
            let next = std::mem::replace(&mut self.ownership[owner as usize].first, id);
            self.ownership[next as usize].previous = id;
            (self.ownership[id as usize].previous, self.ownership[id as usize].next) = (NO_ENTRY, next);
        }
    }

    #[inline]
    pub(super) fn leave_owner(&mut self, id: Id) {
        let Ownership { owner, previous, next, .. } = self.ownership[id as usize];
        if owner != NO_ENTRY {
            self.ownership[next as usize].previous = previous;
            match previous {
                NO_ENTRY => self.ownership[owner as usize].first = next,
                _ => self.ownership[previous as usize].next = next,
            }
        }
    }

    pub(super) fn set_owner(&mut self, id: Id, owner: Id) {
        if self.is_resident(id) {
            self.leave_owner(id);
        }
        self.ownership[id as usize].owner = owner;
        if self.is_resident(id) {
            self.join_owner(id);
        }
    }

    /// Gives those that are in the cache, with the header last.
    fn entries_of(&self, header: Id) -> Vec<Id> {
        let listed = |id: Id| (id != NO_ENTRY).then_some(id);
        let owned =
            successors(listed(self.ownership[header as usize].first), |&id| listed(self.ownership[id as usize].next));
        let chunks = successors(listed(self.entries[header].chunk), |&id| listed(self.entries[id].chunk));
        memory::collect(owned.chain(chunks).chain([header]).filter(|&id| self.is_resident(id)))
    }

    /// HDF5 writes the entries that all objects share along with the object's own.
    pub(super) fn flush_object(&mut self, header: Id) {
        while self.held_dirty > 0 {
            let mut dirty = self.entries_of(header);
            if self.held_by_kind[EntryKind::GLOBAL_HEAP.index()] > 0 {
                self.drop_clean_from_queue();
                dirty.extend(self.flush_queue.iter().filter(|&&id| self.entries[id].kind == EntryKind::GLOBAL_HEAP));
            }
            dirty.retain(|&id| self.entries[id].is(DIRTY));
            if dirty.is_empty() {
                return;
            }
            self.write_in_order(dirty);
        }
    }

    pub(super) fn close_object(&mut self, header: Id, own: bool, in_force: bool) {
        let evicts = match self.eviction {
            Eviction::AsRecorded => in_force,
            Eviction::Own => own,
            Eviction::Set(evicts) => evicts,
        };
        self.has_strayed |= evicts != in_force;
        self.ledger.closes += 1;
        if !evicts {
            return;
        }
        self.flush_object(header);
        self.evict_those_free(self.entries_of(header));
    }

    /// A refresh has flushed the object by now.
    pub(super) fn evict_object(&mut self, header: Id) {
        self.evict_those_free(self.entries_of(header));
        if self.held_by_kind[EntryKind::GLOBAL_HEAP.index()] > 0 {
            let heaps = self.entries.in_list().filter(|&id| self.entries[id].kind == EntryKind::GLOBAL_HEAP);
            self.evict_those_free(memory::collect(heaps));
        }
    }

    pub(super) fn evict_all(&mut self) {
        self.flush();
        self.evict_those_free(memory::collect(self.entries.ids().filter(|&id| self.is_resident(id))));
    }

    /// A parent is free to go once its children have.
    fn evict_those_free(&mut self, mut left: Vec<Id>) {
        let mut before = usize::MAX;
        while left.len() < std::mem::replace(&mut before, left.len()) {
            left.retain(|&id| {
                let stays = self.entries[id].is(PINNED) || self.is_held(id) || self.is_protected(id);
                if !stays {
                    self.evict(id);
                }
                stays
            });
        }
    }
}
