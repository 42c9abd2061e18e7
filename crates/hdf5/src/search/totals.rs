//! A whole recording's work under one policy, summed over its caches.

use super::groups::{Group, MOST_GROUPS, pattern_of};
use crate::gap::Gap;
use crate::model::{ClosedCache, Ledger, cost};
use crate::{Sample, SelfCheck};
use proftune_settings::CacheConfig;
use proftune_wire::record::FileInfo;
use proftune_wire::release::Release;
use std::collections::{BTreeMap, BTreeSet};

/// More than this many different configurations in one program are not told apart.
const MOST_CONFIGS: usize = 16;
/// In an earlier release that was built with MPI, `H5Pset_evict_on_close` fails for any file.
const MPI_BUILDS_EVICT_FROM: Release = Release([1, 14, 3]);

/// An estimate of memory, and the share of it that is known to be too much.
#[derive(Clone, Copy, Default)]
pub struct Overestimate {
    pub estimate: u64,
    pub share: f64,
}

impl Overestimate {
    /// What another estimate adds to the known one is taken in full, so that a memory limit is still kept.
    pub fn correct(self, bytes: u64) -> u64 {
        bytes - (bytes.min(self.estimate) as f64 * self.share).ceil() as u64
    }
}

#[derive(Default)]
pub struct Totals {
    pub ledger: Ledger,
    pub caches: u64,
    pub differing: u64,
    pub unchecked: u64,
    /// The cache whose misses cost most, which stands for the rest in explanations.
    pub costliest: Option<Box<ClosedCache>>,
    /// This many caches closed before it.
    pub costliest_place: u64,
    /// The place of the cache whose timeline is kept, so that all policies show the same one.
    pub timeline_place: u64,
    pub timeline: Vec<Sample>,
    pub own_configs: Vec<CacheConfig>,
    /// Each process's peak comes with the number of processes that it stands for.
    pub peak_footprints: Vec<(u64, u64)>,
    /// The key is a pattern of names. One group more than the most says that there are too many.
    pub groups: BTreeMap<String, Group>,
    /// Evict-on-close would be unsafe, or the library would refuse it.
    pub forbids_evict_on_close: bool,
    pub gaps: BTreeSet<Gap>,
    pub most_open: usize,
    pub overestimate: Overestimate,
}

impl Totals {
    pub fn add(&mut self, closed: ClosedCache, times: u64) {
        self.ledger.add(&closed.ledger, times);
        let place = self.caches;
        self.caches += times;
        if place == self.timeline_place {
            self.timeline.clone_from(&closed.ledger.timeline);
        }
        if self.groups.len() <= MOST_GROUPS {
            self.groups.entry(pattern_of(&closed.holder)).or_default().add(&closed, times);
        }
        let is_refused = closed.info.has(FileInfo::MPI_BUILD) && closed.info.release < MPI_BUILDS_EVICT_FROM;
        self.forbids_evict_on_close |= is_refused || closed.info.has(FileInfo::CLOSES_IN_ITERATION);
        self.gaps.extend(Gap::all_in(closed.info));
        self.differing += times * u64::from(closed.self_check == SelfCheck::Differs);
        self.unchecked += times * u64::from(closed.self_check == SelfCheck::Unchecked);
        self.most_open = self.most_open.max(closed.open_with);
        for config in &closed.own_configs {
            if self.own_configs.len() < MOST_CONFIGS && !self.own_configs.contains(config) {
                self.own_configs.push(config.clone());
            }
        }
        let weight = |closed: &ClosedCache| (cost::io_seconds(&closed.ledger), closed.ledger.accesses);
        if self.costliest.as_ref().is_none_or(|costliest| weight(&closed) > weight(costliest)) {
            (self.costliest, self.costliest_place) = (Some(Box::new(closed)), place);
        }
    }

    pub fn resident_bytes(&self) -> u64 {
        self.overestimate.correct(self.footprint())
    }

    /// This is the model's own estimate of memory, which the costs in time were fitted to.
    pub fn footprint(&self) -> u64 {
        self.peak_footprints.iter().map(|&(peak, _)| peak).max().unwrap_or(0)
    }

    pub fn reads(&self) -> u64 {
        self.ledger.misses + self.ledger.total().second_reads
    }

    /// The time that depends on the configuration, with the file in the page cache.
    pub fn cache_seconds(&self) -> f64 {
        let touching: f64 =
            self.peak_footprints.iter().map(|&(bytes, times)| cost::memory_seconds(bytes) * times as f64).sum();
        cost::io_seconds(&self.ledger) + touching + cost::cold_memory_seconds(&self.ledger, self.footprint())
    }
}
