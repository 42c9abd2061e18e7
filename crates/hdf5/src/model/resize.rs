//! How the size limit moves: on configuration, for large entries, and at the end of each epoch.

use super::cache::Cache;
use super::op::FIRST_ENTRY;
use super::sizing::Sizing;
use proftune_settings::*;

fn scaled(bytes: u64, factor: f64) -> u64 {
    (bytes as f64 * factor) as u64
}

fn ages_out(config: &CacheConfig) -> bool {
    matches!(config.decr_mode, DECR_AGE_OUT | DECR_AGE_OUT_WITH_THRESHOLD)
}

fn can_grow(config: &CacheConfig) -> bool {
    let stalled = config.lower_hr_threshold <= 0.0
        || config.increment <= 1.0
        || (config.apply_max_increment.get() && config.max_increment == 0);
    config.incr_mode == INCR_THRESHOLD && !stalled
}

fn can_shrink(config: &CacheConfig) -> bool {
    let all_reserve = config.apply_empty_reserve.get() && config.empty_reserve >= 1.0;
    let stalled = match config.decr_mode {
        DECR_THRESHOLD => config.upper_hr_threshold >= 1.0 || config.decrement >= 1.0,
        DECR_AGE_OUT => all_reserve,
        DECR_AGE_OUT_WITH_THRESHOLD => all_reserve || config.upper_hr_threshold >= 1.0,
        _ => true,
    };
    !(stalled || (config.apply_max_decrement.get() && config.max_decrement == 0))
}

impl Cache {
    /// `config` must be valid.
    pub fn configure(&mut self, config: &CacheConfig) {
        let sizing = &mut self.sizing;
        let adaptive = config.min_size != config.max_size;
        let limit = match config.set_initial_size.get() {
            true => config.initial_size as u64,
            false => sizing.limit.min(config.max_size as u64).max(config.min_size as u64),
        };
        sizing.config = config.clone();
        sizing.evicts = config.evictions_enabled.get();
        (sizing.can_grow, sizing.can_shrink) = (adaptive && can_grow(config), adaptive && can_shrink(config));
        sizing.just_shrank |= limit < sizing.limit;
        let markers = if ages_out(config) { config.epochs_before_eviction as usize } else { 0 };
        for marker in sizing.markers.drain(..sizing.markers.len().saturating_sub(markers)) {
            self.entries.unlist(marker);
        }
        self.set_limit(limit);
        self.reset_hit_rate();
    }

    fn set_limit(&mut self, limit: u64) {
        let sizing = &mut self.sizing;
        let config = &sizing.config;
        let flashes = config.flash_incr_mode == FLASH_INCR_ADD_SPACE && config.min_size != config.max_size;
        sizing.limit = limit;
        sizing.min_clean = scaled(limit, config.min_clean_fraction);
        sizing.flash_size = if flashes { scaled(limit, config.flash_threshold) } else { u64::MAX };
        self.ledger.growth.peak_limit = self.ledger.growth.peak_limit.max(limit);
    }

    pub(super) fn hit_rate(&self) -> f64 {
        let accesses = self.ledger.accesses.wrapping_sub(self.sizing.epoch_start.0);
        let misses = self.ledger.misses.wrapping_sub(self.sizing.epoch_start.1);
        if accesses == 0 { 0.0 } else { (accesses - misses) as f64 / accesses as f64 }
    }

    pub fn reset_hit_rate(&mut self) {
        self.sizing.epoch_start = (self.ledger.accesses, self.ledger.misses);
        self.plan_next_stop();
    }

    /// Forgets the work done so far, while the epoch under way goes on.
    pub(super) fn clear_ledger(&mut self) {
        let past = std::mem::take(&mut self.ledger);
        let (accesses, misses) = self.sizing.epoch_start;
        self.sizing.epoch_start = (accesses.wrapping_sub(past.accesses), misses.wrapping_sub(past.misses));
        self.ledger.peak_size = self.held;
        self.ledger.growth.peak_limit = self.sizing.limit;
        self.plan_next_stop();
    }

    /// The access count that ends the epoch.
    fn epoch_end(&self) -> u64 {
        let sizing = &self.sizing;
        let resizes = sizing.evicts && (sizing.can_grow || sizing.can_shrink);
        if resizes { sizing.epoch_start.0.wrapping_add(sizing.config.epoch_length as u64) } else { u64::MAX }
    }

    fn plan_next_stop(&mut self) {
        let at_once = self.sizing.just_shrank && self.sizing.evicts;
        self.next_stop = if at_once { 0 } else { self.epoch_end().min(self.ledger.next_sample()) };
    }

    #[cold]
    pub(super) fn stop(&mut self) {
        if self.ledger.accesses >= self.epoch_end() {
            self.end_epoch();
        }
        if self.sizing.just_shrank && self.sizing.evicts {
            self.sizing.just_shrank = false;
            self.sizing.full |= self.held > self.sizing.limit;
            self.make_room(0);
        }
        if self.ledger.accesses >= self.ledger.next_sample() {
            self.ledger.take_sample(self.sizing.limit, self.held);
        }
        self.plan_next_stop();
    }

    #[inline]
    pub(super) fn flash_for_new_entry(&mut self, size: u64) {
        if size > self.sizing.flash_size {
            self.flash(size);
        }
    }

    pub(super) fn flash_for_growth(&mut self, growth: u64) {
        if growth > 0 && growth >= self.sizing.flash_size {
            self.flash(growth);
        }
    }

    fn flash(&mut self, added: u64) {
        let (limit, max_size) = (self.sizing.limit, self.sizing.config.max_size as u64);
        if self.held + added > limit && limit < max_size {
            let shortfall = added - limit.saturating_sub(self.held);
            self.set_limit((limit + scaled(shortfall, self.sizing.config.flash_multiple)).min(max_size));
            self.reset_hit_rate();
        }
    }

    fn end_epoch(&mut self) {
        let (hit_rate, config) = (self.hit_rate(), &self.sizing.config);
        let missing_too_often = config.incr_mode == INCR_THRESHOLD && hit_rate < config.lower_hr_threshold;
        let (ages_out, markers) = (ages_out(config), config.epochs_before_eviction as usize);
        let needs_marker = ages_out && self.sizing.markers.len() < markers;
        self.ledger.growth.epochs += 1;
        self.ledger.growth.hit_rate_was_enough += u64::from(self.sizing.full && !missing_too_often);
        if missing_too_often {
            self.grow();
        } else if self.sizing.can_shrink && !needs_marker {
            self.shrink(hit_rate);
        }
        if ages_out {
            self.advance_markers(needs_marker);
        }
        self.reset_hit_rate();
    }

    fn advance_markers(&mut self, add: bool) {
        let markers = &mut self.sizing.markers;
        let marker = if add { (1..FIRST_ENTRY).find(|id| !markers.contains(id)) } else { markers.pop_front() };
        if let Some(marker) = marker {
            markers.push_back(marker);
            self.entries.unlist(marker);
            self.entries.list(marker);
        }
    }

    fn grow(&mut self) {
        let Sizing { ref config, limit, .. } = self.sizing;
        if !(self.sizing.can_grow && self.sizing.full) || limit >= config.max_size as u64 {
            return;
        }
        let mut target = scaled(limit, config.increment).min(config.max_size as u64);
        if config.apply_max_increment.get() {
            target = target.min(limit.saturating_add(config.max_increment as u64));
        }
        self.set_limit(target);
        self.sizing.full = false;
        self.ledger.growth.grew += 1;
    }

    fn shrink(&mut self, hit_rate: f64) {
        let Sizing { ref config, limit, .. } = self.sizing;
        let min_size = config.min_size as u64;
        let cap = config.apply_max_decrement.get().then_some(config.max_decrement as u64);
        let target = match config.decr_mode {
            _ if limit <= min_size => None,
            DECR_THRESHOLD => (hit_rate > config.upper_hr_threshold).then(|| scaled(limit, config.decrement)),
            DECR_AGE_OUT_WITH_THRESHOLD if hit_rate < config.upper_hr_threshold => None,
            _ => self.limit_after_age_out(cap),
        };
        if let Some(target) = target {
            self.set_limit(target.max(min_size).max(limit.saturating_sub(cap.unwrap_or(limit))));
            self.sizing.just_shrank = true;
        }
    }

    fn limit_after_age_out(&mut self, cap: Option<u64>) -> Option<u64> {
        self.age_out(cap.unwrap_or(self.held));
        let Sizing { ref config, limit, .. } = self.sizing;
        let reserve = if config.apply_empty_reserve.get() { config.empty_reserve } else { 0.0 };
        self.sizing.full &= self.held >= limit;
        Some((self.held as f64 / (1.0 - reserve)) as u64).filter(|&target| target < limit)
    }
}
