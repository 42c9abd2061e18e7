//! Which file each address of a process's code comes from.

use proftune_base::memory;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Copy)]
struct Mapping {
    end: u64,
    /// In the file, of the mapping's start.
    offset: u64,
    binary: u32,
}

/// A child shares its parent's until either changes it.
#[derive(Clone, Default)]
pub struct AddressSpace(Rc<BTreeMap<u64, Mapping>>);

impl AddressSpace {
    /// It takes the place of whatever was mapped there.
    pub fn map(&mut self, start: u64, length: u64, offset: u64, binary: u32) {
        memory::claim(if Rc::strong_count(&self.0) > 1 { 64 * self.0.len() } else { 128 });
        let (mappings, end) = (Rc::make_mut(&mut self.0), start.saturating_add(length));
        let overlapped = mappings.range(..end).rev().take_while(|(_, old)| old.end > start);
        for (old_start, old) in Vec::from_iter(overlapped.map(|(&start, &old)| (start, old))) {
            mappings.remove(&old_start);
            if old_start < start {
                mappings.insert(old_start, Mapping { end: start, ..old });
            }
            if old.end > end {
                mappings.insert(end, Mapping { offset: old.offset.wrapping_add(end - old_start), ..old });
            }
        }
        mappings.insert(start, Mapping { end, offset, binary });
    }

    /// The binary, and the offset in its file.
    #[inline]
    pub fn find(&self, address: u64) -> Option<(u32, u64)> {
        let (start, mapping) = self.0.range(..=address).next_back().filter(|(_, mapping)| address < mapping.end)?;
        Some((mapping.binary, mapping.offset.wrapping_add(address - start)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_mapping_splits_an_old_one() {
        let mut space = AddressSpace::default();
        space.map(100, 100, 1000, 0);
        space.map(120, 10, 0, 1);
        let found = [99, 119, 120, 130, 200].map(|address| space.find(address));
        assert_eq!(found, [None, Some((0, 1019)), Some((1, 0)), Some((0, 1030)), None]);
    }
}
