//! One file's cache, and how each operation acts on it.

use super::entries::*;
use super::ledger::Ledger;
use super::op::{Id, NO_ENTRY, Op, is_temporary};
use super::policy::Eviction;
use super::sizing::Sizing;
use super::state::CacheState;
use crate::EntryKind;
use proftune_base::memory;

/// Parents nest a few levels deep in a real file. The bound keeps a damaged recording from looping.
const DEEPEST_FAMILY: u32 = 16;

/// A side effect that the distiller has to know of, since the trace does not show it.
#[derive(Clone, Copy)]
pub enum Notice {
    /// A pinned entry lost its last holder.
    Orphaned(Id),
    /// A temporary entry was written, and so given an address.
    Placed(Id),
}

#[derive(Default)]
pub struct Cache {
    pub(super) entries: Entries,
    pub(super) addresses: Vec<u64>,
    pub(super) ownership: Vec<Ownership>,
    pub(super) eviction: Eviction,
    /// It has evicted on a close where the recorded cache did not, or the other way round.
    pub(super) has_strayed: bool,
    pub(super) sizing: Sizing,
    pub(super) ledger: Ledger,
    pub(super) held: u64,
    pub(super) held_dirty: u64,
    pub(super) held_by_kind: [u64; EntryKind::COUNT],
    pub(super) resident_entries: u64,
    /// The estimated memory behind the entries, now and at its highest since it was last taken.
    pub(super) footprint: u64,
    pub(super) peak_footprint: u64,
    /// It holds every dirty entry, and some that are clean again.
    pub(super) flush_queue: Vec<Id>,
    /// Each `Op::Hold` adds a holder and the entry that it holds.
    pub(super) holds: Vec<(Id, Id)>,
    /// The access count at which something beyond the access itself is due.
    pub(super) next_stop: u64,
    /// The library was built without free lists, and no global heap's memory has been used twice yet.
    pub(super) heaps_on_fresh_pages: bool,
    header_just_loaded: Id,
    pub(super) notices: Option<Vec<Notice>>,
}

impl Cache {
    pub fn with_notices() -> Self {
        Cache { notices: Some(Vec::new()), ..Cache::default() }
    }

    /// The oldest comes first.
    pub fn take_notices(&mut self) -> Vec<Notice> {
        self.notices.as_mut().map(std::mem::take).unwrap_or_default()
    }

    pub fn has_notices(&self) -> bool {
        self.notices.as_ref().is_some_and(|notices| !notices.is_empty())
    }

    pub fn is_resident(&self, id: Id) -> bool {
        self.entries[id].is(RESIDENT)
    }

    pub fn is_protected(&self, id: Id) -> bool {
        self.entries[id].protects > 0
    }

    pub fn is_pinned(&self, id: Id) -> bool {
        self.entries[id].is(PINNED)
    }

    pub fn is_held(&self, id: Id) -> bool {
        self.entries[id].holders > 0
    }

    pub fn has_had_child(&self, id: Id) -> bool {
        self.entries[id].is(HAD_CHILD)
    }

    pub fn state(&self) -> CacheState {
        CacheState {
            max_size: self.sizing.limit,
            cur_size: self.held,
            entries: self.resident_entries,
            hit_rate: self.hit_rate(),
        }
    }

    pub fn run(&mut self, ops: &[Op]) {
        for &op in ops {
            self.apply(op);
        }
    }

    /// Under another configuration than the recorded one, an operation may find its entry gone. None of them fails.
    #[inline(always)]
    pub fn apply(&mut self, op: Op) {
        match op {
            Op::Touch { id, times } => self.touch(id, times),
            Op::Protect(id) => self.protect_with_chunks(id),
            Op::Unprotect(id) => self.unprotect(id, false),
            Op::UnprotectDirty(id) => self.unprotect(id, true),
            Op::MarkDirty(id) => self.mark_dirty(id),
            Op::Pin(id) => self.pin(id),
            Op::Unpin(id) => {
                self.entries[id].set(PINNED, false);
                self.entries.list_if_loose(id);
            }
            _ => self.apply_rare(op),
        }
    }

    fn apply_rare(&mut self, op: Op) {
        match op {
            Op::ProtectHeader(id) => self.header_just_loaded = if self.protect(id) { id } else { NO_ENTRY },
            Op::LoadChunk(id) if self.entries[id].parent == self.header_just_loaded && !self.is_resident(id) => {
                self.protect(id);
                self.unprotect(id, false);
            }
            Op::ProtectUnlessPinned(id) if self.is_protected(id) || !(self.is_pinned(id) || self.is_held(id)) => {
                self.protect(id);
            }
            Op::ProtectUnlessRemembered(id) if !self.has_had_child(self.entries[id].parent) => _ = self.protect(id),
            Op::Insert(id) => self.insert(id, false),
            Op::InsertPinned(id) => self.insert(id, true),
            Op::MarkClean(id) => self.set_dirty(id, false),
            Op::Resize { id, size } => self.resize(id, size),
            Op::Move(id) if self.is_resident(id) => {
                self.note_address(id);
                self.set_dirty(id, true);
                self.entries.refresh(id);
            }
            Op::Remove(id) => {
                self.evict(id);
                self.set_in_memory(id, false);
                self.entries.set_parent(id, NO_ENTRY);
            }
            Op::Flush | Op::FlushObject(_) => {
                let before = self.ledger.writes;
                if let Op::FlushObject(id) = op {
                    self.flush_object(id)
                } else {
                    self.flush()
                }
                self.ledger.flushes += u64::from(self.ledger.writes > before);
                self.ledger.flushed += self.ledger.writes - before;
            }
            Op::Close { id, own, in_force } => self.close_object(id, own, in_force),
            Op::EvictObject(id) => self.evict_object(id),
            Op::EvictAll => self.evict_all(),
            Op::SetOwner { id, owner } => self.set_owner(id, owner),
            Op::Define { id, kind, size } => self.define(id, kind, size),
            Op::SetSize { id, size } => self.set_size(id, size),
            Op::SetAddress { id, address } => self.addresses[id as usize] = address,
            Op::SetParent { id, parent } => self.set_parent(id, parent),
            Op::Hold { holder, id } if self.is_resident(holder) && self.is_resident(id) => {
                memory::push(&mut self.holds, (holder, id));
                self.hold(id, 0);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn touch(&mut self, id: Id, times: u8) {
        let accesses = self.ledger.accesses + u64::from(times);
        if self.is_resident(id) && accesses < self.next_stop {
            self.ledger.accesses = accesses;
            self.entries.refresh(id);
        } else {
            self.touch_slowly(id, times);
        }
    }

    #[inline(never)]
    fn touch_slowly(&mut self, id: Id, times: u8) {
        for _ in 0..times {
            self.protect_with_chunks(id);
            self.unprotect(id, false);
        }
    }

    #[inline(always)]
    fn protect_with_chunks(&mut self, id: Id) {
        if self.protect(id) && self.entries[id].kind == EntryKind::HEADER {
            self.load_chunks(id);
        }
    }

    fn load_chunks(&mut self, header: Id) {
        let mut chunk = self.entries[header].chunk;
        while chunk != NO_ENTRY {
            self.protect(chunk);
            self.unprotect(chunk, false);
            chunk = self.entries[chunk].chunk;
        }
    }

    /// Says whether the access missed.
    #[inline(always)]
    fn protect(&mut self, id: Id) -> bool {
        if !self.is_resident(id) {
            self.protect_missing(id, 0);
            return true;
        }
        self.count_access(id);
        false
    }

    #[inline(always)]
    fn count_access(&mut self, id: Id) {
        self.entries.unlist(id);
        let entry = &mut self.entries[id];
        entry.protects = entry.protects.saturating_add(1);
        self.ledger.accesses += 1;
        if self.ledger.accesses >= self.next_stop {
            self.stop();
        }
    }

    #[inline(never)]
    fn protect_missing(&mut self, id: Id, depth: u32) {
        // The recording has no access to an indirect block that was pinned then; here it may not be.
        let parent = self.entries[id].parent;
        let through_parent = self.entries[parent].kind == EntryKind::FRACTAL_INDIRECT
            && !(self.is_pinned(parent) || self.is_held(parent) || self.is_protected(parent))
            && depth < DEEPEST_FAMILY;
        match through_parent {
            true if self.is_resident(parent) => self.count_access(parent),
            true => self.protect_missing(parent, depth + 1),
            false => {}
        }
        let entry = self.entries[id];
        self.ledger.count_load(entry.kind, entry.size, entry.is(WAS_RESIDENT));
        self.admit(id);
        self.ledger.misses += 1;
        self.count_access(id);
        if through_parent {
            self.unprotect(parent, false);
        }
    }

    #[inline(always)]
    fn unprotect(&mut self, id: Id, dirtied: bool) {
        let entry = &mut self.entries[id];
        entry.protects = entry.protects.saturating_sub(1);
        if dirtied || entry.is(DIRTIED) {
            entry.set(DIRTIED, false);
            self.set_dirty(id, true);
        }
        self.entries.list_if_loose(id);
    }

    fn insert(&mut self, id: Id, pinned: bool) {
        self.admit(id);
        self.note_address(id);
        self.set_dirty(id, true);
        self.entries[id].set(PINNED, pinned);
        self.entries.list_if_loose(id);
    }

    fn note_address(&mut self, id: Id) {
        self.entries[id].set(TEMPORARY, is_temporary(self.addresses[id as usize]));
    }

    #[inline]
    pub(super) fn mark_dirty(&mut self, id: Id) {
        if self.is_protected(id) { self.entries[id].set(DIRTIED, true) } else { self.set_dirty(id, true) }
    }

    fn pin(&mut self, id: Id) {
        self.assume_resident(id, 0);
        self.entries.unlist(id);
        self.entries[id].set(PINNED, true);
    }

    fn resize(&mut self, id: Id, size: u32) {
        if self.is_resident(id) && size != self.entries[id].size {
            self.flash_for_growth(u64::from(size).saturating_sub(self.entries[id].size.into()));
            self.set_dirty(id, true);
        }
        self.set_size(id, size);
    }

    fn define(&mut self, id: Id, kind: EntryKind, size: u32) {
        if self.entries.contains(id) {
            self.apply_rare(Op::Remove(id));
        }
        self.entries.define(id, kind, size);
        memory::lengthen(&mut self.addresses, id as usize + 1);
        memory::lengthen(&mut self.ownership, self.addresses.len());
        self.set_owner(id, NO_ENTRY);
    }

    fn set_parent(&mut self, id: Id, parent: Id) {
        let former = self.entries[id].parent;
        self.entries.set_parent(id, parent);
        if self.is_resident(id) {
            self.hold(parent, 0);
            self.release(former);
        }
    }

    #[inline]
    pub(super) fn hold(&mut self, id: Id, depth: u32) {
        if id != NO_ENTRY {
            self.assume_resident(id, depth);
            self.entries.unlist(id);
            self.entries[id].holders += 1;
            self.entries[id].set(HAD_CHILD, true);
        }
    }

    #[inline]
    pub(super) fn release(&mut self, id: Id) {
        let entry = &mut self.entries[id];
        if entry.holders == 0 {
            return;
        }
        entry.holders -= 1;
        if entry.holders == 0
            && entry.is(PINNED)
            && let Some(notices) = &mut self.notices
        {
            notices.push(Notice::Orphaned(id));
        }
        self.entries.list_if_loose(id);
    }

    /// An entry that is needed but gone was kept by a pin that the trace hid behind its children's, so it never left.
    fn assume_resident(&mut self, id: Id, depth: u32) {
        if !self.is_resident(id) {
            self.enter(id);
            if depth < DEEPEST_FAMILY {
                self.hold(self.entries[id].parent, depth + 1);
            }
        }
    }
}
