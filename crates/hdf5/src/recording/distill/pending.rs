//! What the distiller has seen and cannot settle yet. `placement` and `searches` work on it.

use crate::model::{Id, is_temporary};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct Placement {
    /// For each heap, it lists the direct blocks that were written and whose address has not shown yet, each with a guess at it.
    pub unseen: FxHashMap<Id, Vec<(Id, u64)>>,
    /// Parents and unknown addresses of blocks that the coming operation evicts.
    pub departures: Vec<(Id, u64)>,
    /// Indirect blocks that got their address inside the coming operation.
    pub awaiting_address: Vec<Id>,
    pub end_of_file: u64,
}

impl Placement {
    pub fn note_extent(&mut self, address: u64, size: u32) {
        if !is_temporary(address) {
            self.end_of_file = self.end_of_file.max(address + u64::from(size));
        }
    }

    pub fn forget(&mut self, id: Id, heap: Id) {
        if let Some(blocks) = self.unseen.get_mut(&heap) {
            blocks.retain(|&(block, _)| block != id);
            if blocks.is_empty() || id == heap {
                self.unseen.remove(&heap);
            }
        }
        self.awaiting_address.retain(|&block| block != id);
    }
}

#[derive(Default)]
pub struct Searches {
    pub last_protected: Id,
    /// The leaf just reached through a warm header.
    pub warm_leaf: Id,
    /// These count the warm searches that skipped the leaf, and all that found their record.
    pub remembered: u64,
    pub found: u64,
    /// Spreads the share evenly over the cold searches.
    pub credit: f64,
}
