//! What a program asks of its cache, in terms that hold under any configuration.

use crate::EntryKind;

/// An entry's number within its cache. A deleted entry's number is used again.
pub type Id = u32;

pub const NO_ENTRY: Id = 0;
/// The numbers below belong to the list's own end and to the ten epoch markers.
pub const FIRST_ENTRY: Id = 11;

/// HDF5 gives new fractal heap blocks and free-space lists an address at the top of the address space, and a real one
/// when it first writes them.
pub fn is_temporary(address: u64) -> bool {
    address >= 1 << 62
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op {
    /// Protects and at once unprotects, one or more times.
    Touch {
        id: Id,
        times: u8,
    },
    /// On a miss, an object header also loads its known chunks.
    Protect(Id),
    /// An object header's protect that missed when recorded, so that its chunks follow as `LoadChunk`.
    ProtectHeader(Id),
    /// Happens only if the header missed in the model too.
    LoadChunk(Id),
    /// A read of a fractal heap's indirect block, which HDF5 skips while the block is pinned.
    ProtectUnlessPinned(Id),
    /// A read of a v2 B-tree's leaf, which HDF5 skips if the header has seen the leaf since it was itself loaded.
    ProtectUnlessRemembered(Id),
    Unprotect(Id),
    UnprotectDirty(Id),
    Insert(Id),
    InsertPinned(Id),
    /// The program's own pin. The pins that children hold on their parents are counted by the model.
    Pin(Id),
    Unpin(Id),
    MarkDirty(Id),
    MarkClean(Id),
    Resize {
        id: Id,
        size: u32,
    },
    /// Follows the `SetAddress` that says where to.
    Move(Id),
    Remove(Id),
    Flush,
    /// Writes the entries of the object with this header.
    FlushObject(Id),
    /// Evicts the entries of the object with this header, and the global heaps.
    EvictObject(Id),
    EvictAll,
    /// The flags say whether the program asks for eviction on close, and whether it had that when recorded.
    Close {
        id: Id,
        own: bool,
        in_force: bool,
    },
    /// Names the header of the object that an entry belongs to.
    SetOwner {
        id: Id,
        owner: Id,
    },
    /// Introduces an entry that is not yet in the cache.
    Define {
        id: Id,
        kind: EntryKind,
        size: u32,
    },
    /// Corrects a size that changed with no line in the trace.
    SetSize {
        id: Id,
        size: u32,
    },
    SetAddress {
        id: Id,
        address: u64,
    },
    /// While an entry is in the cache, its parent stays there too.
    SetParent {
        id: Id,
        parent: Id,
    },
    /// A free-space list keeps an indirect block in the cache until the list leaves.
    Hold {
        holder: Id,
        id: Id,
    },
}
