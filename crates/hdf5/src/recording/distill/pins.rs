//! Separates the program's own pins from those that children hold on their parents.
//!
//! HDF5 counts both in one reference count, and the trace shows only its first rise and last fall. The shadow keeps
//! each pin as logged. The output drops a pin when a child takes it over, and takes it up again if it turns out to
//! outlive the children.

use super::file::FileDistiller;
use crate::EntryKind as Kind;
use crate::model::{Id, NO_ENTRY, Notice, Op};
use crate::recording::Block;
use proftune_wire::trace_line::Event;

impl FileDistiller {
    #[inline]
    pub(super) fn pin(&mut self, id: Id, out: &mut Block) {
        self.shadow.apply(Op::Pin(id));
        if !self.shadow.is_held(id) {
            self.set_output_pin(id, true, out);
        }
    }

    #[inline]
    pub(super) fn unpin(&mut self, id: Id, out: &mut Block) {
        self.shadow.apply(Op::Unpin(id));
        self.set_output_pin(id, false, out);
    }

    pub(super) fn hand_pin_to_child(&mut self, child: Id, out: &mut Block) {
        self.set_output_pin(self.family[child].parent, false, out);
    }

    #[inline]
    fn set_output_pin(&mut self, id: Id, pinned: bool, out: &mut Block) {
        if std::mem::replace(&mut self.family[id].pinned_in_output, pinned) != pinned {
            out.push(if pinned { Op::Pin(id) } else { Op::Unpin(id) });
        }
    }

    /// This runs between an operation's effect on the shadow and its place in the output.
    #[inline]
    pub(super) fn heed_notices(&mut self, out: &mut Block) {
        if self.shadow.has_notices() {
            for notice in self.shadow.take_notices() {
                match notice {
                    Notice::Orphaned(id) => self.set_output_pin(id, true, out),
                    Notice::Placed(id) => self.note_placed(id),
                }
            }
        }
    }

    /// The sections in a heap's free-space list pin indirect blocks too. When the list is evicted, their unpins are
    /// logged just before that of the list's header, and ahead of the operation that caused the eviction.
    #[inline]
    pub(super) fn unpin_or_wait(&mut self, id: Id, out: &mut Block) {
        if self.family[id].kind == Kind::FRACTAL_INDIRECT && self.just_unlinked != id {
            self.unpinned_blocks.push(id);
        } else {
            self.unpin(id, out);
        }
    }

    pub(super) fn settle_unpinned_blocks(&mut self, next: Option<Event>, out: &mut Block) {
        let unpinned = if let Some(Event::Unpin(address)) = next { self.family.at(address) } else { None };
        let unpinned = unpinned.unwrap_or(NO_ENTRY);
        let list = match self.family[unpinned].kind {
            Kind::FRACTAL_INDIRECT => return,
            Kind::FREE_SPACE_HEADER => self.family.first_child(unpinned),
            _ => None,
        };
        for id in std::mem::take(&mut self.unpinned_blocks) {
            if let Some(holder) = list.filter(|&list| self.family.root(list) == self.family.root(id)) {
                self.both(Op::Hold { holder, id }, out);
            }
            self.unpin(id, out);
        }
    }
}
