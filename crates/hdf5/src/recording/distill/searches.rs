//! Searches that a v2 B-tree answers without its leaf.
//!
//! While cached, a tree's header remembers the first and last records that it has seen, and a search for one of those
//! goes straight to the heap. This matters for the one-leaf trees that index an object's attributes. The trace shows
//! such a search only if the header was warm; of those made cold, the same share is taken to be of this kind.

use super::family::is_heap_block;
use super::file::FileDistiller;
use crate::EntryKind as Kind;
use crate::model::{Id, NO_ENTRY, Op};
use crate::recording::Block;

impl FileDistiller {
    /// Follows every protect. Says whether this one is of a leaf that a warm header would have done without.
    #[inline]
    pub(super) fn follow_search(&mut self, id: Id, read_only: bool, out: &mut Block) -> bool {
        let before = std::mem::replace(&mut self.searches.last_protected, id);
        let warm_leaf = std::mem::take(&mut self.searches.warm_leaf);
        if !read_only {
            return false;
        }
        let reaches_heap = is_heap_block(self.family[id].kind);
        if warm_leaf != NO_ENTRY && reaches_heap && self.shadow.is_protected(warm_leaf) {
            self.count_warm_search(warm_leaf, false);
        }
        let leaf = (self.family[before].kind == Kind::BTREE2_HEADER).then(|| self.family.only_child(before));
        let Some(leaf) = leaf.flatten() else { return false };
        if reaches_heap {
            self.count_warm_search(leaf, true);
            self.both(Op::ProtectUnlessRemembered(leaf), out);
            self.both(Op::Unprotect(leaf), out);
        } else if id == leaf && self.shadow.has_had_child(before) {
            self.searches.warm_leaf = leaf;
        } else if id == leaf {
            let searches = &mut self.searches;
            searches.credit = searches.credit.fract() + searches.remembered as f64 / searches.found.max(1) as f64;
            return searches.credit >= 1.0;
        }
        false
    }

    /// Only each tree's first few count, or a busy tree, which is never cold, would decide the share for all.
    fn count_warm_search(&mut self, leaf: Id, remembered: bool) {
        if self.family[leaf].searches_seen < 4 {
            self.family[leaf].searches_seen += 1;
            self.searches.found += 1;
            self.searches.remembered += u64::from(remembered);
        }
    }
}
