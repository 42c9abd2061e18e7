//! What can be seen of a metadata cache from outside.

use proftune_wire::record::Checkpoint;

/// What `H5Fget_mdc_size` and `H5Fget_mdc_hit_rate` report.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CacheState {
    /// The current size limit, in bytes.
    pub max_size: u64,
    /// The bytes held.
    pub cur_size: u64,
    /// The entries held.
    pub entries: u64,
    /// The share of accesses that hit since the current epoch began.
    pub hit_rate: f64,
}

impl CacheState {
    pub(crate) fn matches(self, real: &Checkpoint) -> bool {
        let CacheState { max_size, cur_size, entries, hit_rate } = self;
        Checkpoint { max_size, cur_size, entries, hit_rate } == *real
    }
}
