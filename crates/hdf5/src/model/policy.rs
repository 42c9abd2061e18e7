//! Which settings a replay gives each cache.

use proftune_settings::{CacheConfig, ChunkCache, Settings};
use proftune_wire::chunks::Dataset;
use proftune_wire::record::Configuration;

/// A way in which a program's data can grow, and by what factor.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum DataGrowth {
    /// More entries and chunks are in use at once, as with more objects or wider rows.
    MoreItems(f64),
    /// Each entry and chunk is larger, as a group's heap of names becomes, or a chunk that holds a whole frame.
    LargerItems(f64),
}

impl DataGrowth {
    /// They go up to tenfold, in steps small enough to meet the sizes that only one of two caches can hold. The largest come
    /// first, since most cliffs show there.
    pub const CHECKED: [DataGrowth; 10] = {
        use DataGrowth::{LargerItems, MoreItems};
        [
            MoreItems(Self::MOST as f64),
            LargerItems(Self::MOST as f64),
            MoreItems(7.0),
            MoreItems(5.0),
            LargerItems(4.0),
            MoreItems(3.2),
            LargerItems(2.5),
            MoreItems(2.0),
            LargerItems(1.6),
            MoreItems(1.25),
        ]
    };
    pub const MOST: u64 = 10;

    pub fn factor(self) -> f64 {
        let (DataGrowth::MoreItems(factor) | DataGrowth::LargerItems(factor)) = self;
        factor
    }

    /// The cache that holds as much of the recorded data as `config` would of the larger.
    fn shrink(self, config: &mut CacheConfig) {
        let (factor, CacheConfig { initial_size, min_size, max_size, max_increment, max_decrement, .. }) =
            (self.factor(), &mut *config);
        for size in [initial_size, min_size, max_size, max_increment, max_decrement] {
            *size = (*size as f64 / factor).ceil() as usize;
        }
        if let DataGrowth::MoreItems(_) = self {
            // No more of the entries count as large, and the longer run has more epochs.
            config.flash_threshold *= factor;
            config.epoch_length = ((config.epoch_length as f64 / factor) as i64).max(100);
        }
    }
}

/// Whether closing an object evicts its entries.
#[derive(Clone, Copy, Default)]
pub enum Eviction {
    #[default]
    AsRecorded,
    /// The program's own request decides.
    Own,
    Set(bool),
}

#[derive(Clone, Debug)]
pub enum Policy {
    Recorded,
    /// They are laid over the program's own configuration, which stays where the two clash.
    Settings(Settings),
    /// The caches also act as they would for a program with more data.
    Grown(Settings, DataGrowth),
}

impl Policy {
    fn settings(&self) -> Option<&Settings> {
        if let Policy::Settings(settings) | Policy::Grown(settings, _) = self { Some(settings) } else { None }
    }

    pub fn growth(&self) -> Option<DataGrowth> {
        if let Policy::Grown(_, growth) = self { Some(*growth) } else { None }
    }

    pub(super) fn choose(&self, configuration: &Configuration, path: &[u8]) -> CacheConfig {
        let Some(settings) = self.settings() else { return configuration.in_force.clone() };
        let mut config = settings.for_name(path).applied_to(&configuration.own).unwrap_or(configuration.own.clone());
        if let Some(growth) = self.growth() {
            growth.shrink(&mut config);
        }
        config
    }

    pub(super) fn eviction(&self, path: &[u8]) -> Eviction {
        let set = |settings: &Settings| settings.evict_on_close_for(path).map_or(Eviction::Own, Eviction::Set);
        self.settings().map_or(Eviction::AsRecorded, set)
    }

    pub fn chunk_cache(&self, dataset: &Dataset, path: &[u8]) -> ChunkCache {
        let opened_as = dataset.opened_as.as_ref().unwrap_or(&dataset.name);
        self.settings()
            .map_or(dataset.in_force, |settings| settings.chunk_cache_for(path, opened_as).laid_over(dataset.own))
    }
}
