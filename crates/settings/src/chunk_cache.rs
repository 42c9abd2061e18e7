//! The three values of a chunk cache.

/// The chunk cache that each open dataset has, by HDF5's names without their `rdcc_`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ChunkCache {
    /// The most bytes of chunks that it holds. A larger chunk bypasses it.
    pub nbytes: u64,
    /// The size of its hash table. Two chunks in one slot evict each other.
    pub nslots: u64,
    /// From 0 to 1: how far to search for a chunk that was wholly read or written, before evicting the oldest.
    pub w0: f64,
}

/// Values for some of a [`ChunkCache`]'s fields.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs)]
pub struct ChunkSettings {
    pub nbytes: Option<u64>,
    pub nslots: Option<u64>,
    pub w0: Option<f64>,
}

impl ChunkSettings {
    /// `base`, with the fields that these give.
    pub fn laid_over(self, base: ChunkCache) -> ChunkCache {
        let ChunkSettings { nbytes, nslots, w0 } = self;
        ChunkCache {
            nbytes: nbytes.unwrap_or(base.nbytes),
            nslots: nslots.unwrap_or(base.nslots),
            w0: w0.unwrap_or(base.w0),
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        ChunkSettings {
            nbytes: self.nbytes.or(other.nbytes),
            nslots: self.nslots.or(other.nslots),
            w0: self.w0.or(other.w0),
        }
    }
}
