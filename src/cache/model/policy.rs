//! Which settings a replay gives each cache.

use super::objects::Eviction;
use crate::cache::config::{CacheConfig, ChunkCache, SMALLEST_SIZE, Settings};
use crate::inject::wire::chunks::Dataset;
use crate::inject::wire::record::Configuration;

#[derive(Clone, Debug)]
pub enum Policy {
    Recorded,
    /// As under `run`: laid over the program's own, which stays where the two clash.
    Settings(Settings),
    /// The same with every size halved, which is how the cache looks to a program with twice the data.
    Halved(Settings),
}

impl Policy {
    fn settings(&self) -> Option<&Settings> {
        if let Policy::Settings(settings) | Policy::Halved(settings) = self { Some(settings) } else { None }
    }

    pub(super) fn choose(&self, configuration: &Configuration, path: &[u8]) -> CacheConfig {
        let Some(settings) = self.settings() else { return configuration.in_force.clone() };
        let mut config = settings.for_name(path).applied_to(&configuration.own).unwrap_or(configuration.own.clone());
        if let Policy::Halved(_) = self {
            for size in [&mut config.initial_size, &mut config.min_size, &mut config.max_size] {
                *size = (*size / 2).max(SMALLEST_SIZE);
            }
            // More data mostly means more entries, not larger ones, so no more of them count as large.
            config.flash_threshold = (config.flash_threshold * 2.0).min(1.0);
            config.max_increment /= 2;
            config.max_decrement /= 2;
            config.epoch_length = (config.epoch_length / 2).max(100);
        }
        config
    }

    pub(super) fn eviction(&self, path: &[u8]) -> Eviction {
        let set = |settings: &Settings| settings.evict_on_close_for(path).map_or(Eviction::Own, Eviction::Set);
        self.settings().map_or(Eviction::AsRecorded, set)
    }

    pub fn chunk_cache(&self, dataset: &Dataset, path: &[u8]) -> ChunkCache {
        self.settings().map_or(dataset.in_force, |settings| match settings.sections.is_empty() {
            true => settings.chunks.laid_over(dataset.own),
            false => settings.for_name(path).chunks.laid_over(dataset.own),
        })
    }
}
