//! The configurations worth trying.

use super::curve::MissCurve;
use proftune_settings::*;

const KIB: u64 = 1 << 10;
pub const LARGEST: u64 = LARGEST_SIZE as u64;
/// Below this a cache saves little beside what HDF5 spends on any open file.
pub const LEANEST: u64 = 32 * KIB;

/// How a cache of some starting size reacts as the program runs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ResizePolicy {
    /// The program's own configuration stays, size and all.
    Baseline,
    /// Only the size changes.
    SizeOnly,
    /// Only the largest size changes, to the most that HDF5 allows.
    Unbounded,
    /// Grows for large entries and for outright thrashing, but not for the first reads of a single pass.
    LowThreshold,
    /// Makes little more room for a large entry than it needs, so that the spare does not fill with small ones.
    SmallFlash,
    /// Grows early and fast, over short epochs.
    ShortEpochs { epoch_length: i64 },
    /// Grows as `ShortEpochs` does, and sheds what went unused for an epoch, down to a fraction of its starting size.
    AgeOut { epoch_length: i64 },
}

pub const OTHER_POLICIES: [ResizePolicy; 5] = [
    ResizePolicy::SmallFlash,
    ResizePolicy::ShortEpochs { epoch_length: 10_000 },
    ResizePolicy::ShortEpochs { epoch_length: 1000 },
    ResizePolicy::AgeOut { epoch_length: 20_000 },
    ResizePolicy::AgeOut { epoch_length: 2000 },
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
    pub size: u64,
    pub policy: ResizePolicy,
    /// The `max_size`, where it is not left to follow from the size.
    pub ceiling: Option<u64>,
    pub evicts_on_close: bool,
}

/// Rounds up to the next of 1, 1.25, 1.5 and 1.75 times a power of two, which people can read.
pub fn rounded(size: u64) -> u64 {
    let size = size.clamp(4 * KIB, LARGEST);
    size.next_multiple_of(1 << (size.ilog2() - 2))
}

/// Gives powers of four across the whole range, and the curve's knees with a little to spare for pinned and dirty entries.
pub fn starting_sizes(curve: &MissCurve) -> Vec<u64> {
    let enough = rounded(curve.largest_working_set + curve.largest_working_set / 32).max(LEANEST);
    let ladder = std::iter::successors(Some(LEANEST), |size| Some(size * 4)).take_while(|&size| size < enough);
    let knees = curve.knees().into_iter().map(|size| rounded(size + size / 32)).filter(|&size| size >= LEANEST);
    let mut sizes: Vec<_> = ladder.chain(knees).chain([enough]).collect();
    sizes.sort_unstable();
    sizes.dedup();
    sizes
}

impl Candidate {
    /// Starts from `base`, one of the program's own configurations.
    fn config(&self, base: &CacheConfig) -> CacheConfig {
        if self.policy == ResizePolicy::Baseline {
            return base.clone();
        } else if self.policy == ResizePolicy::Unbounded {
            return CacheConfig { max_size: self.ceiling.unwrap_or(LARGEST) as usize, ..base.clone() };
        }
        // Room to grow costs nothing until the program needs it, and then it is what keeps a large entry cached.
        let ceiling =
            self.ceiling.unwrap_or((self.size * 4).next_power_of_two().max(base.max_size as u64)).min(LARGEST);
        let size = self.size.min(ceiling) as usize;
        let mut config = CacheConfig {
            evictions_enabled: true.into(),
            set_initial_size: true.into(),
            initial_size: size,
            min_size: size.min(ceiling as usize / 2).max(SMALLEST_SIZE),
            max_size: ceiling as usize,
            ..base.clone()
        };
        let default = CacheConfig::default();
        if config.flash_incr_mode == FLASH_INCR_OFF {
            config.flash_incr_mode = FLASH_INCR_ADD_SPACE;
            (config.flash_multiple, config.flash_threshold) = (default.flash_multiple, default.flash_threshold);
        }
        if config.incr_mode == INCR_OFF || self.policy != ResizePolicy::SizeOnly {
            (config.incr_mode, config.increment) = (INCR_THRESHOLD, default.increment);
            (config.lower_hr_threshold, config.upper_hr_threshold) =
                (default.lower_hr_threshold, default.upper_hr_threshold);
        }
        match self.policy {
            ResizePolicy::Baseline | ResizePolicy::SizeOnly | ResizePolicy::Unbounded => {}
            ResizePolicy::SmallFlash => config.flash_multiple = config.flash_multiple.min(1.1),
            ResizePolicy::LowThreshold => config.lower_hr_threshold = 0.6,
            ResizePolicy::ShortEpochs { epoch_length } | ResizePolicy::AgeOut { epoch_length } => {
                (config.epoch_length, config.lower_hr_threshold) = (epoch_length, 0.99);
                (config.apply_max_increment, config.decr_mode) = (false.into(), DECR_OFF);
            }
        }
        if let ResizePolicy::AgeOut { .. } = self.policy {
            (config.decr_mode, config.epochs_before_eviction) = (DECR_AGE_OUT, 1);
            (config.apply_max_decrement, config.empty_reserve) = (false.into(), default.empty_reserve);
            config.min_size = (size / 8).max(LEANEST as usize).min(config.min_size);
        }
        config
    }

    /// The fewest fields that give this candidate over the first of the program's configurations, and that HDF5
    /// accepts over all of them.
    pub fn settings(&self, bases: &[CacheConfig]) -> Settings {
        let Some(first) = bases.first() else { return Settings::default() };
        let config = self.config(first);
        let mut settings = Settings::difference(&config, first);
        // A configuration file is checked against HDF5's default, so it has to hold there too.
        for base in bases[1..].iter().chain([&CacheConfig::default()]) {
            if settings.applied_to(base).is_err() {
                settings = settings.under(&Settings::difference(&config, base));
            }
        }
        settings.with_evict_on_close(self.evicts_on_close.then_some(true))
    }
}
