//! The table of entries, threaded by the least-recently-used list.

use super::op::{FIRST_ENTRY, Id, NO_ENTRY};
use crate::EntryKind;
use proftune_base::memory;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Default)]
pub struct Entry {
    newer: Id,
    older: Id,
    pub size: u32,
    pub parent: Id,
    /// An object header points to its first chunk, and a chunk to the next.
    pub chunk: Id,
    /// The entries in the cache that keep this one there.
    pub holders: u32,
    pub protects: u16,
    pub kind: EntryKind,
    flags: u16,
}

pub const RESIDENT: u16 = 1;
pub const DIRTY: u16 = 2;
pub const PINNED: u16 = 4;
/// The entry is in the list, and can be evicted. It is resident, and neither protected, pinned nor held.
pub const LISTED: u16 = 8;
/// It was marked dirty while protected, which takes effect at the unprotect.
pub const DIRTIED: u16 = 16;
/// It has no place in the file yet.
pub const TEMPORARY: u16 = 32;
pub const WAS_RESIDENT: u16 = 64;
/// It is in the queue that the next flush works through.
pub const QUEUED: u16 = 128;
/// It has been held by a child since it entered the cache.
pub const HAD_CHILD: u16 = 256;
/// It counts in the cache's footprint.
pub const IN_MEMORY: u16 = 512;

impl Entry {
    /// Whether any of `flags` is set.
    #[inline]
    pub fn is(&self, flags: u16) -> bool {
        self.flags & flags != 0
    }

    #[inline]
    pub fn set(&mut self, flags: u16, on: bool) {
        self.flags = if on { self.flags | flags } else { self.flags & !flags };
    }
}

/// An entry's place in the list of its owner's entries that are in the cache. A header's chunks have their own list.
#[derive(Clone, Copy, Default)]
pub struct Ownership {
    pub owner: Id,
    pub previous: Id,
    pub next: Id,
    /// A header's list starts here.
    pub first: Id,
}

/// The list is a ring through `NO_ENTRY`, so linking has no special cases.
pub struct Entries {
    table: Vec<Entry>,
    listed: u64,
}

impl Default for Entries {
    fn default() -> Self {
        let marker = Entry { kind: EntryKind::EPOCH_MARKER, ..Entry::default() };
        Entries { table: vec![marker; FIRST_ENTRY as usize], listed: 0 }
    }
}

impl Index<Id> for Entries {
    type Output = Entry;
    #[inline]
    fn index(&self, id: Id) -> &Entry {
        &self.table[id as usize]
    }
}

impl IndexMut<Id> for Entries {
    #[inline]
    fn index_mut(&mut self, id: Id) -> &mut Entry {
        &mut self.table[id as usize]
    }
}

impl Entries {
    pub fn contains(&self, id: Id) -> bool {
        (id as usize) < self.table.len()
    }

    /// `id` must be new, or out of the list.
    pub fn define(&mut self, id: Id, kind: EntryKind, size: u32) {
        if !self.contains(id) {
            memory::lengthen(&mut self.table, id as usize + 1);
        }
        self[id] = Entry { kind, size, flags: self[id].flags & QUEUED, ..Entry::default() };
    }

    pub fn listed(&self) -> u64 {
        self.listed
    }

    pub fn ids(&self) -> impl Iterator<Item = Id> {
        FIRST_ENTRY..self.table.len() as Id
    }

    /// The oldest comes first.
    pub fn in_list(&self) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(self.oldest()), |&id| Some(self.newer_than(id))).take_while(|&id| id != NO_ENTRY)
    }

    pub fn oldest(&self) -> Id {
        self[NO_ENTRY].newer
    }

    pub fn newer_than(&self, id: Id) -> Id {
        self[id].newer
    }

    #[inline]
    pub fn unlist(&mut self, id: Id) {
        if self[id].is(LISTED) {
            self.splice_out(id);
            self[id].set(LISTED, false);
            self.listed -= 1;
        }
    }

    /// Puts an entry at the head of the list, if it belongs in the list and is not there.
    #[inline]
    pub fn list_if_loose(&mut self, id: Id) {
        let entry = &self[id];
        if entry.flags & (RESIDENT | PINNED | LISTED) == RESIDENT && entry.holders == 0 && entry.protects == 0 {
            self.list(id);
        }
    }

    #[inline]
    pub fn list(&mut self, id: Id) {
        self.splice_at_head(id);
        self[id].set(LISTED, true);
        self.listed += 1;
    }

    /// Moves an entry to the head, if it is in the list.
    #[inline]
    pub fn refresh(&mut self, id: Id) {
        if self[id].is(LISTED) {
            self.splice_out(id);
            self.splice_at_head(id);
        }
    }

    #[inline]
    fn splice_out(&mut self, id: Id) {
        let Entry { newer, older, .. } = self[id];
        self[newer].older = older;
        self[older].newer = newer;
    }

    #[inline]
    fn splice_at_head(&mut self, id: Id) {
        let head = self[NO_ENTRY].older;
        (self[id].newer, self[id].older) = (NO_ENTRY, head);
        self[head].newer = id;
        self[NO_ENTRY].older = id;
    }

    /// Changes an entry's parent, and keeps each header's chunks in the order that they were met.
    pub fn set_parent(&mut self, id: Id, parent: Id) {
        let former = std::mem::replace(&mut self[id].parent, parent);
        if self[id].kind != EntryKind::HEADER_CHUNK {
            return;
        }
        let rest = std::mem::replace(&mut self[id].chunk, NO_ENTRY);
        if let Some(before) = self.chunk_before(former, id) {
            self[before].chunk = rest;
        }
        if let Some(last) = self.chunk_before(parent, NO_ENTRY) {
            self[last].chunk = id;
        }
    }

    fn chunk_before(&self, header: Id, wanted: Id) -> Option<Id> {
        let next = |&id: &Id| Some(self[id].chunk).filter(|&chunk| chunk != NO_ENTRY);
        let first = (self[header].kind == EntryKind::HEADER).then_some(header);
        std::iter::successors(first, next).find(|&id| self[id].chunk == wanted)
    }
}
