//! Distils the events of one cache.

use super::dialect::{self, Dialect};
use super::family::{Family, depends_on_parent, is_heap_block};
use super::pending::{Placement, Searches};
use crate::EntryKind as Kind;
use crate::model::{Cache, Id, NO_ENTRY, Op};
use crate::recording::Block;
use proftune_wire::record::{Checkpoint, Control};
use proftune_wire::trace_line::{Admission, Event};

pub struct FileDistiller {
    pub(super) shadow: Cache,
    pub(super) family: Family,
    pub(super) placement: Placement,
    pub(super) searches: Searches,
    dialect: Option<Dialect>,
    /// The child's address and the parent, from the flush dependency that is logged just before the child itself.
    announced: Option<(u64, Id)>,
    /// The object header that just missed, and the chunks that it has loaded so far.
    loading_header: Id,
    loaded_chunks: Vec<Id>,
    /// A chunk whose load was written as one operation, so that its unprotect needs none.
    chunk_in_load: Id,
    /// A new chunk, until the next change to a header shows whose it is.
    unclaimed_chunk: Id,
    /// A parent about to be dirtied by its child's first write, which the model does by itself.
    pub(super) dirtied_by_child: Id,
    /// Indirect blocks just unpinned, until the next event shows by whom.
    pub(super) unpinned_blocks: Vec<Id>,
    /// The parent in the previous event, if that ended a flush dependency.
    pub(super) just_unlinked: Id,
    /// The address of the object that the program is working on.
    owner: u64,
    /// The real state, if no event has come since it was seen.
    pub interim_checkpoint: Option<Checkpoint>,
}

impl FileDistiller {
    pub fn new() -> Self {
        FileDistiller {
            shadow: Cache::with_notices(),
            family: Family::new(),
            placement: Placement::default(),
            searches: Searches::default(),
            dialect: None,
            announced: None,
            loading_header: NO_ENTRY,
            loaded_chunks: Vec::new(),
            chunk_in_load: NO_ENTRY,
            unclaimed_chunk: NO_ENTRY,
            dirtied_by_child: NO_ENTRY,
            unpinned_blocks: Vec::new(),
            just_unlinked: NO_ENTRY,
            owner: 0,
            interim_checkpoint: None,
        }
    }

    pub fn control(&mut self, control: &Control, out: &mut Block) {
        self.settle_unpinned_blocks(None, out);
        match control {
            Control::Configure(configuration) => self.shadow.configure(&configuration.in_force),
            Control::ResetHitRate => self.shadow.reset_hit_rate(),
            _ => {}
        }
    }

    /// Events about unknown entries are dropped: a trace may start after the file was opened.
    #[inline]
    pub fn event(&mut self, event: Event, out: &mut Block) {
        if let Event::Owner(address) = event {
            return self.owner = address;
        }
        self.interim_checkpoint = None;
        if !self.unpinned_blocks.is_empty() {
            self.settle_unpinned_blocks(Some(event), out);
        }
        let dirtied_by_child = std::mem::take(&mut self.dirtied_by_child);
        let mut unlinked = NO_ENTRY;
        match event {
            Event::Protect(entry) => self.protect(entry, out),
            Event::Unprotect { address, flags } => self.on(address, |this, id| this.unprotect(id, flags, out)),
            Event::MarkDirty(address) => self.on(address, |this, id| {
                if id != dirtied_by_child {
                    this.note_change(id, out);
                    this.both(Op::MarkDirty(id), out);
                }
            }),
            Event::Pin(address) => self.on(address, |this, id| this.pin(id, out)),
            Event::Unpin(address) => self.on(address, |this, id| this.unpin_or_wait(id, out)),
            Event::Insert(entry) => self.insert(entry, out),
            Event::MarkClean(address) => self.on(address, |this, id| this.both(Op::MarkClean(id), out)),
            Event::Resize { address, size } => self.on(address, |this, id| {
                this.family[id].size = size;
                this.both(Op::Resize { id, size }, out);
            }),
            Event::Move { from, to } => self.on(from, |this, id| this.moved(id, to, out)),
            Event::Link { parent, child } => self.on(parent, |this, parent| this.link(parent, child, out)),
            Event::Unlink { parent, child } => self.on(parent, |this, parent| {
                this.note_departure(parent, child);
                unlinked = parent;
            }),
            Event::Remove(address) => self.on(address, |this, id| this.remove(id, out)),
            Event::Expunge { address, kind } => {
                self.identify_departure(address, out);
                // The address may have gone to another entry since this one was deleted.
                if let Some(id) = self.family.at(address).filter(|&id| self.family[id].kind.number() == kind) {
                    self.remove(id, out);
                }
            }
            Event::Flush => self.flush(Op::Flush, out),
            Event::FlushObject(address) => self.on(address, |this, id| this.flush(Op::FlushObject(id), out)),
            Event::Closed { address, own, in_force } => {
                self.on(address, |this, id| this.flush(Op::Close { id, own, in_force }, out));
                self.identify_evicted(out);
            }
            Event::EvictObject(address) => {
                self.on(address, |this, id| this.flush(Op::EvictObject(id), out));
                self.identify_evicted(out);
            }
            Event::EvictAll => {
                self.flush(Op::EvictAll, out);
                self.identify_evicted(out);
            }
            Event::Owner(_) => {}
        }
        self.just_unlinked = unlinked;
    }

    #[inline]
    fn on(&mut self, address: u64, act: impl FnOnce(&mut Self, Id)) {
        if let Some(id) = self.family.at(address) {
            act(self, id);
        }
    }

    /// An operation that the shadow and the output share.
    #[inline]
    pub(super) fn both(&mut self, op: Op, out: &mut Block) {
        self.shadow.apply(op);
        self.heed_notices(out);
        out.push(op);
    }

    #[inline]
    fn dialect_after(&mut self, flags: u32) -> Dialect {
        self.dialect = self.dialect.or_else(|| dialect::recognise(flags));
        self.dialect.unwrap_or(dialect::NEW)
    }

    #[inline]
    fn protect(&mut self, entry: Admission, out: &mut Block) {
        let Some(kind) = Kind::from_number(entry.kind) else { return };
        let read_only = entry.flags & self.dialect_after(entry.flags).read_only != 0;
        let id = match self.family.at(entry.address).filter(|&id| self.family[id].kind == kind) {
            Some(id) => id,
            None => self.identify_hit(entry, out).unwrap_or_else(|| self.define(entry, kind, out)),
        };
        if self.family[id].size != entry.size {
            self.family[id].size = entry.size;
            self.both(Op::SetSize { id, size: entry.size }, out);
        }
        let skippable = self.follow_search(id, read_only, out);
        let missed = !self.shadow.is_resident(id);
        if missed {
            self.find_parent(id, out);
        }
        let op = match kind {
            Kind::HEADER if missed => {
                self.loading_header = id;
                self.loaded_chunks.clear();
                Op::ProtectHeader(id)
            }
            Kind::HEADER_CHUNK if self.is_load(id, missed) => {
                self.loaded_chunks.push(id);
                self.chunk_in_load = id;
                Op::LoadChunk(id)
            }
            Kind::FRACTAL_INDIRECT if read_only => Op::ProtectUnlessPinned(id),
            _ if skippable => Op::ProtectUnlessRemembered(id),
            _ => Op::Protect(id),
        };
        self.both(op, out);
        if kind == Kind::HEADER_CHUNK {
            self.note_change(self.family[id].parent, out);
        }
        self.family.note_use(id);
        if missed {
            self.hand_pin_to_child(id, out);
        }
        self.identify_evicted(out);
    }

    fn is_load(&self, chunk: Id, missed: bool) -> bool {
        let header = self.loading_header;
        missed && header != NO_ENTRY && self.family[chunk].parent == header && !self.loaded_chunks.contains(&chunk)
    }

    #[inline]
    fn unprotect(&mut self, id: Id, flags: u32, out: &mut Block) {
        let dialect = self.dialect.unwrap_or(dialect::NEW);
        if id == self.loading_header {
            self.loading_header = NO_ENTRY;
        }
        if std::mem::take(&mut self.chunk_in_load) == id {
            return;
        }
        self.family.note_use(id);
        if flags & dialect.deleted != 0 {
            return self.remove(id, out);
        }
        if flags & dialect.pin != 0 {
            self.pin(id, out);
        } else if flags & dialect.unpin != 0 {
            self.unpin(id, out);
        }
        self.both(if flags & dialect.dirtied != 0 { Op::UnprotectDirty(id) } else { Op::Unprotect(id) }, out);
    }

    fn insert(&mut self, entry: Admission, out: &mut Block) {
        let Some(kind) = Kind::from_number(entry.kind) else { return };
        let pinned = entry.flags & self.dialect_after(entry.flags).pin != 0;
        let id = self.define(entry, kind, out);
        self.find_parent(id, out);
        self.both(if pinned { Op::InsertPinned(id) } else { Op::Insert(id) }, out);
        self.family[id].pinned_in_output = pinned;
        self.family.note_use(id);
        self.hand_pin_to_child(id, out);
        self.identify_evicted(out);
        if kind == Kind::HEADER_CHUNK {
            self.unclaimed_chunk = id;
        }
    }

    #[cold]
    fn define(&mut self, entry: Admission, kind: Kind, out: &mut Block) -> Id {
        self.on(entry.address, |this, stale| this.remove(stale, out));
        let id = self.family.add(entry.address, kind, entry.size);
        self.placement.note_extent(entry.address, entry.size);
        self.both(Op::Define { id, kind, size: entry.size }, out);
        self.both(Op::SetAddress { id, address: entry.address }, out);
        id
    }

    /// The entry is about to enter the cache. HDF5 has its parent protected or pinned by then.
    fn find_parent(&mut self, id: Id, out: &mut Block) {
        let known = self.family[id];
        let announced =
            self.announced.take().filter(|&(child, _)| child == known.address && depends_on_parent(known.kind));
        let in_use = |id: Id| id != NO_ENTRY && (self.shadow.is_protected(id) || self.shadow.is_pinned(id));
        let parent = match announced {
            Some((_, parent)) => parent,
            None if in_use(known.parent) => known.parent,
            None => Some(self.family.likely_parent(known.kind)).filter(|&parent| in_use(parent)).unwrap_or(NO_ENTRY),
        };
        self.set_parent(id, parent, out);
        self.find_owner(id, out);
    }

    fn find_owner(&mut self, id: Id, out: &mut Block) {
        if !matches!(self.family[id].kind, Kind::HEADER | Kind::HEADER_CHUNK) {
            let owner =
                self.family.at(self.owner).filter(|&owner| self.family[owner].kind == Kind::HEADER).unwrap_or(NO_ENTRY);
            if std::mem::replace(&mut self.family[id].owner, owner) != owner {
                self.both(Op::SetOwner { id, owner }, out);
            }
        }
    }

    pub(super) fn set_parent(&mut self, id: Id, parent: Id, out: &mut Block) {
        if self.family[id].parent != parent && !self.family.lineage(parent).any(|ancestor| ancestor == id) {
            self.family.set_parent(id, parent);
            self.both(Op::SetParent { id, parent }, out);
            if self.shadow.is_resident(id) {
                self.hand_pin_to_child(id, out);
            }
        }
    }

    pub(super) fn is_announced(&self, address: u64) -> bool {
        self.announced.is_some_and(|(child, _)| child == address)
    }

    fn link(&mut self, parent: Id, child: u64, out: &mut Block) {
        match self.family.at(child).filter(|&child| self.shadow.is_resident(child)) {
            // A heap's root block changes parent when the heap gains or loses a level.
            Some(child) if is_heap_block(self.family[child].kind) && self.shadow.is_protected(child) => {
                self.set_parent(child, parent, out)
            }
            _ => self.announced = Some((child, parent)),
        }
    }

    #[inline]
    fn note_change(&mut self, id: Id, out: &mut Block) {
        // These are also dirtied when the cache writes a block of theirs, which says nothing of the program's work.
        if !matches!(self.family[id].kind, Kind::FRACTAL_HEADER | Kind::FRACTAL_INDIRECT) {
            self.family.note_use(id);
        }
        // A header may be pinned long before it grows, but the pointer to a new chunk is written straight after it.
        if self.unclaimed_chunk != NO_ENTRY && self.family[id].kind == Kind::HEADER {
            let chunk = std::mem::take(&mut self.unclaimed_chunk);
            self.set_parent(chunk, id, out);
        }
    }

    /// HDF5 expunges a deleted structure's blocks only if it holds them, so those that it did not are removed here.
    pub(super) fn remove(&mut self, id: Id, out: &mut Block) {
        let mut doomed = vec![id];
        while let Some(&id) = doomed.last() {
            match self.family.first_child(id) {
                Some(child)
                    if matches!(
                        self.family[child].kind,
                        Kind::FRACTAL_DIRECT | Kind::FREE_SPACE_SECTIONS | Kind::HEADER_CHUNK
                    ) =>
                {
                    doomed.push(child)
                }
                Some(child) => self.set_parent(child, NO_ENTRY, out),
                None => {
                    self.both(Op::Remove(id), out);
                    self.placement.forget(id, self.family.root(id));
                    self.family.remove(id);
                    for reference in [&mut self.unclaimed_chunk, &mut self.loading_header, &mut self.chunk_in_load] {
                        *reference = if *reference == id { NO_ENTRY } else { *reference };
                    }
                    self.announced.take_if(|announced| announced.1 == id);
                    doomed.pop();
                }
            }
        }
    }
}
