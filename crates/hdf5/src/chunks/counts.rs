//! What chunk caches did, and what that costs.

use super::codec_rates::Rate;
use proftune_wire::chunks::Piece;

/// The raw data that moved between the file and the chunk caches. Sizes are before compression.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ChunkCounts {
    /// One for each chunk loaded, and for each stretch read past a cache too small for a chunk.
    pub reads: u64,
    /// The same for writing.
    pub writes: u64,
    /// What those reads brought in.
    pub bytes_read: u64,
    /// What those writes sent out.
    pub bytes_written: u64,
    /// The chunks that were read at all: the fewest reads that any cache could make.
    pub first_reads: u64,
    pub(crate) search_steps: u64,
    /// The size of the hash table at each opening, which HDF5 clears.
    pub(crate) table_bytes: u64,
}

impl ChunkCounts {
    pub(super) fn load(&mut self, access: Access, calls: u64, bytes: u64) {
        self.reads += calls;
        self.first_reads += u64::from(access.is_first);
        self.bytes_read = self.bytes_read.saturating_add(bytes);
    }

    pub(super) fn store(&mut self, calls: u64, bytes: u64) {
        self.writes += calls;
        self.bytes_written = self.bytes_written.saturating_add(bytes);
    }

    #[doc(hidden)]
    pub fn add(&mut self, other: &Self, times: u64) {
        let pairs = [
            (&mut self.reads, other.reads),
            (&mut self.writes, other.writes),
            (&mut self.bytes_read, other.bytes_read),
            (&mut self.bytes_written, other.bytes_written),
            (&mut self.first_reads, other.first_reads),
            (&mut self.search_steps, other.search_steps),
            (&mut self.table_bytes, other.table_bytes),
        ];
        pairs.into_iter().for_each(|(sum, more)| *sum = sum.saturating_add(more.saturating_mul(times)));
    }

    /// With the file in the page cache.
    pub(crate) fn seconds(&self, rate: Rate) -> f64 {
        let calls = 1000.0 * self.reads as f64 + 2000.0 * self.writes as f64;
        let bytes = rate.read * self.bytes_read as f64 + rate.write * self.bytes_written as f64;
        (calls + bytes + 4.0 * self.search_steps as f64 + 0.05 * self.table_bytes as f64) * 1e-9
    }
}

/// What does not depend on the cache.
#[derive(Clone, Copy)]
pub struct Access {
    pub piece: Piece,
    pub is_write: bool,
    /// It is in the file, unless it is in the cache.
    pub exists: bool,
    pub is_first: bool,
}
