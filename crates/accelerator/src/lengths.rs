//! What zlib streams were found to hold, for when HDF5 does not say how long a chunk is.

const SLOTS: usize = 1 << 14;

#[derive(Default)]
pub struct Lengths {
    /// The hash of a stream and its decoded length, by the hash.
    slots: Vec<(u64, usize)>,
    last: usize,
}

impl Lengths {
    pub fn of(&self, hash: u64) -> Option<usize> {
        self.slots.get(hash as usize % SLOTS).filter(|&&(known, _)| known == hash).map(|&(_, length)| length)
    }

    /// The next stream is likely to be of the same dataset.
    pub fn last(&self) -> usize {
        self.last
    }

    pub fn note(&mut self, hash: u64, length: usize) {
        self.slots.resize(SLOTS, (0, 0));
        self.slots.get_mut(hash as usize % SLOTS).into_iter().for_each(|slot| *slot = (hash, length));
        self.last = length;
    }
}
