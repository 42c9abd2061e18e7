//! The entries met so far: their numbers, and who is whose parent.

use crate::EntryKind as Kind;
use crate::model::{FIRST_ENTRY, Id, NO_ENTRY};
use proftune_base::memory;
use rustc_hash::FxHashMap;
use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Default)]
pub struct Known {
    pub address: u64,
    pub size: u32,
    pub parent: Id,
    /// The header of the object that it belongs to.
    pub owner: Id,
    first_child: Id,
    previous_sibling: Id,
    next_sibling: Id,
    pub kind: Kind,
    /// It is pinned in the operations written so far, which is not always so when it is pinned in the shadow.
    pub pinned_in_output: bool,
    /// This many warm searches found their record in it, if it is a v2 B-tree's leaf.
    pub searches_seen: u8,
}

pub struct Family {
    known: Vec<Known>,
    by_address: FxHashMap<u64, Id>,
    unused: Vec<Id>,
    /// For each type, the entry that the program last worked on, or under.
    latest: [Id; Kind::COUNT],
}

impl Index<Id> for Family {
    type Output = Known;
    fn index(&self, id: Id) -> &Known {
        &self.known[id as usize]
    }
}

impl IndexMut<Id> for Family {
    fn index_mut(&mut self, id: Id) -> &mut Known {
        &mut self.known[id as usize]
    }
}

/// The type of entry that an entry of this type keeps pinned, short of a flush dependency that names a nearer one.
fn parent_kind(kind: Kind) -> Option<Kind> {
    Some(match kind {
        Kind::LOCAL_HEAP => Kind::LOCAL_HEAP_PREFIX,
        Kind::HEADER_CHUNK => Kind::HEADER,
        Kind::BTREE2_INTERNAL | Kind::BTREE2_LEAF => Kind::BTREE2_HEADER,
        Kind::FRACTAL_DIRECT | Kind::FRACTAL_INDIRECT | Kind::FREE_SPACE_HEADER => Kind::FRACTAL_HEADER,
        Kind::FREE_SPACE_SECTIONS => Kind::FREE_SPACE_HEADER,
        Kind::EXTENSIBLE_INDEX | Kind::EXTENSIBLE_SUPER | Kind::EXTENSIBLE_DATA | Kind::EXTENSIBLE_PAGE => {
            Kind::EXTENSIBLE_HEADER
        }
        Kind::FIXED_DATA | Kind::FIXED_PAGE => Kind::FIXED_HEADER,
        _ => return None,
    })
}

/// Whether a flush dependency names the entry's parent. Other types have them only for single-writer access.
pub fn depends_on_parent(kind: Kind) -> bool {
    is_heap_block(kind) || parent_kind(kind) == Some(Kind::EXTENSIBLE_HEADER)
}

pub fn is_heap_block(kind: Kind) -> bool {
    matches!(kind, Kind::FRACTAL_DIRECT | Kind::FRACTAL_INDIRECT)
}

impl Family {
    pub fn new() -> Self {
        let known = vec![Known { kind: Kind::EPOCH_MARKER, ..Known::default() }; FIRST_ENTRY as usize];
        Family { known, by_address: FxHashMap::default(), unused: Vec::new(), latest: [NO_ENTRY; Kind::COUNT] }
    }

    #[inline]
    pub fn at(&self, address: u64) -> Option<Id> {
        self.by_address.get(&address).copied()
    }

    pub fn add(&mut self, address: u64, kind: Kind, size: u32) -> Id {
        let id = self.unused.pop().unwrap_or_else(|| {
            memory::push(&mut self.known, Known::default());
            self.known.len() as Id - 1
        });
        self[id] = Known { address, size, kind, ..Known::default() };
        memory::reserve(&mut self.by_address, 1);
        self.by_address.insert(address, id);
        id
    }

    /// The entry must have no children left.
    pub fn remove(&mut self, id: Id) {
        self.set_parent(id, NO_ENTRY);
        let Known { address, kind, .. } = self[id];
        self.by_address.remove(&address);
        self[id] = self[NO_ENTRY];
        memory::push(&mut self.unused, id);
        if self.latest[kind.index()] == id {
            self.latest[kind.index()] = NO_ENTRY;
        }
    }

    /// The address must be free.
    pub fn relocate(&mut self, id: Id, address: u64) {
        let former = std::mem::replace(&mut self[id].address, address);
        self.by_address.remove(&former);
        memory::reserve(&mut self.by_address, 1);
        self.by_address.insert(address, id);
    }

    pub fn set_parent(&mut self, id: Id, parent: Id) {
        let Known { parent: former, previous_sibling, next_sibling, .. } = self[id];
        if former != NO_ENTRY {
            self[next_sibling].previous_sibling = previous_sibling;
            match previous_sibling {
                NO_ENTRY => self[former].first_child = next_sibling,
                _ => self[previous_sibling].next_sibling = next_sibling,
            }
        }
        self[id].parent = parent;
        if parent != NO_ENTRY {
            let first = std::mem::replace(&mut self[parent].first_child, id);
            (self[id].previous_sibling, self[id].next_sibling) = (NO_ENTRY, first);
            self[first].previous_sibling = id;
        }
    }

    pub fn first_child(&self, id: Id) -> Option<Id> {
        Some(self[id].first_child).filter(|&child| child != NO_ENTRY)
    }

    pub fn only_child(&self, id: Id) -> Option<Id> {
        self.first_child(id).filter(|&child| self[child].next_sibling == NO_ENTRY)
    }

    /// The entry, its parent, and so on up. Real families are a few levels deep; the bound is for damaged traces.
    #[inline]
    pub fn lineage(&self, id: Id) -> impl Iterator<Item = Id> + '_ {
        std::iter::successors(Some(id), |&id| Some(self[id].parent)).take_while(|&id| id != NO_ENTRY).take(16)
    }

    pub fn root(&self, id: Id) -> Id {
        self.lineage(id).last().unwrap_or(NO_ENTRY)
    }

    #[inline]
    pub fn note_use(&mut self, id: Id) {
        let Known { kind, parent, .. } = self[id];
        self.latest[kind.index()] = id;
        if parent != NO_ENTRY {
            self.latest[self[parent].kind.index()] = parent;
            if self[parent].parent != NO_ENTRY {
                let root = self.root(parent);
                self.latest[self[root].kind.index()] = root;
            }
        }
    }

    /// The entry that a new one of this type would belong to.
    pub fn likely_parent(&self, kind: Kind) -> Id {
        parent_kind(kind).map_or(NO_ENTRY, |parent| self.latest[parent.index()])
    }
}
