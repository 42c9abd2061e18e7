//! A cache's size limit, and the state that decides how it moves.

use super::op::Id;
use proftune_settings::CacheConfig;
use std::collections::VecDeque;

pub struct Sizing {
    pub config: CacheConfig,
    pub limit: u64,
    pub min_clean: u64,
    pub evicts: bool,
    /// Some admission since the last growth found no room.
    pub full: bool,
    /// The size above which an entry raises the limit; `u64::MAX` when none can.
    pub flash_size: u64,
    pub can_grow: bool,
    pub can_shrink: bool,
    /// The next protect has to make room.
    pub just_shrank: bool,
    /// The ledger's accesses and misses when the epoch began.
    pub epoch_start: (u64, u64),
    /// The oldest comes first.
    pub markers: VecDeque<Id>,
}

/// A cache before its first configuration.
impl Default for Sizing {
    fn default() -> Self {
        Sizing {
            config: CacheConfig::default(),
            limit: 4 << 20,
            min_clean: 2 << 20,
            evicts: true,
            full: false,
            flash_size: u64::MAX,
            can_grow: false,
            can_shrink: false,
            just_shrank: false,
            epoch_start: (0, 0),
            markers: VecDeque::new(),
        }
    }
}
