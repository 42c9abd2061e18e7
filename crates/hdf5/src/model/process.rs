//! All the caches of one process, which share its memory.

use super::cache::Cache;
use super::cost;
use super::ledger::Ledger;
use super::policy::Policy;
use super::state::CacheState;
use crate::recording::{Block, Step};
use proftune_base::memory;
use proftune_settings::CacheConfig;
use proftune_wire::record::{Control, FileInfo};
use rustc_hash::FxHashMap;

/// How a replay compares with the real cache.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SelfCheck {
    /// Limit, bytes, entries and hit rate all equal the real library's.
    Exact,
    /// The model missed something that the program did, so its predictions are less sure.
    Differs,
    /// The configuration was not the recorded one, or the real state was not recorded.
    Unchecked,
}

impl SelfCheck {
    /// `exact`, `differs` or `unchecked`.
    pub fn name(self) -> &'static str {
        match self {
            SelfCheck::Exact => "exact",
            SelfCheck::Differs => "differs",
            SelfCheck::Unchecked => "unchecked",
        }
    }
}

pub struct ClosedCache {
    pub path: Vec<u8>,
    /// The path that decides its settings: its own, or that of the file whose link led to it.
    pub holder: Vec<u8>,
    pub info: FileInfo,
    pub peak_footprint: u64,
    /// There is none if the recording ends first.
    pub closed_at: Option<u64>,
    pub ledger: Ledger,
    pub final_state: CacheState,
    pub self_check: SelfCheck,
    /// These are the last few that the program asked for.
    pub own_configs: Vec<CacheConfig>,
    /// This is the last one that was replayed.
    pub config: CacheConfig,
    /// This many caches were open once this one was, itself included.
    pub open_with: usize,
}

#[derive(Default)]
struct OpenCache {
    cache: Cache,
    path: Vec<u8>,
    holder: Vec<u8>,
    info: FileInfo,
    peak_footprint: u64,
    own_configs: Vec<CacheConfig>,
    open_with: usize,
    config: CacheConfig,
    left_recorded_config: bool,
    matches_real: Option<bool>,
    state_before_close: Option<CacheState>,
    /// This cache's share of the process's footprint, as of its last operation.
    counted_footprint: u64,
}

pub struct Process<'a> {
    policy: &'a Policy,
    open: FxHashMap<u32, Box<OpenCache>>,
    current: u32,
    footprint: u64,
    peak_footprint: u64,
}

impl<'a> Process<'a> {
    pub fn new(policy: &'a Policy) -> Self {
        Process { policy, open: FxHashMap::default(), current: 0, footprint: 0, peak_footprint: 0 }
    }

    pub fn run(&mut self, block: &Block, closed: &mut impl FnMut(ClosedCache)) {
        for step in block.steps() {
            match step {
                Step::Ops(ops) => {
                    let Some(open) = self.open.get_mut(&self.current) else { continue };
                    open.cache.run(ops);
                    let others = self.footprint - open.counted_footprint;
                    let resident = open.cache.resident_bytes();
                    let peak = std::mem::replace(&mut open.cache.peak_footprint, resident);
                    open.peak_footprint = open.peak_footprint.max(cost::OPEN_FILE_FOOTPRINT + peak);
                    self.peak_footprint = self.peak_footprint.max(others + cost::OPEN_FILE_FOOTPRINT + peak);
                    open.counted_footprint = cost::OPEN_FILE_FOOTPRINT + resident;
                    self.footprint = others + open.counted_footprint;
                }
                Step::Control(Control::Switch(number)) => self.current = *number,
                Step::Control(Control::Open { path }) => {
                    memory::claim(2 * (size_of::<OpenCache>() + path.len()) + 8 * size_of::<CacheConfig>());
                    let (path, holder, open_with) = (path.clone(), path.clone(), self.open.len() + 1);
                    let mut open = OpenCache { path, holder, open_with, ..OpenCache::default() };
                    open.cache.eviction = self.policy.eviction(&open.path);
                    self.open.insert(self.current, Box::new(open));
                }
                Step::Control(Control::Close { unix_nanos }) => {
                    if let Some(open) = self.open.remove(&self.current) {
                        self.footprint -= open.counted_footprint;
                        // An open that fails may have made a cache, and never used it.
                        if open.cache.ledger.peak_size > 0 || open.info.has(FileInfo::UNTRACED) {
                            closed(open.close(Some(*unix_nanos)));
                        }
                    }
                }
                Step::Control(Control::Transfer(_) | Control::Dataset(_) | Control::DatasetClosed(_)) => {}
                Step::Control(control) => {
                    if let Some(open) = self.open.get_mut(&self.current) {
                        open.obey(control, self.policy);
                    }
                }
            }
        }
    }

    /// Reports the caches that were never closed, and gives the peak footprint of all caches together.
    pub fn finish(self, closed: &mut impl FnMut(ClosedCache)) -> u64 {
        let mut open: Vec<_> = self.open.into_iter().collect();
        open.sort_by_key(|&(number, _)| number);
        open.into_iter().for_each(|(_, open)| closed(open.close(None)));
        self.peak_footprint
    }
}

impl OpenCache {
    fn obey(&mut self, control: &Control, policy: &Policy) {
        match control {
            Control::Configure(configuration) => {
                self.config = policy.choose(configuration, &self.holder);
                self.own_configs.drain(..self.own_configs.len().saturating_sub(7));
                self.own_configs.push(configuration.own.clone());
                self.left_recorded_config |= self.config != configuration.in_force;
                self.cache.configure(&self.config);
            }
            Control::Checkpoint(real) => {
                self.state_before_close = Some(self.cache.state());
                self.matches_real = Some(self.matches_real != Some(false) && self.cache.state().matches(real));
            }
            Control::NoFreeLists => self.cache.heaps_on_fresh_pages = true,
            Control::StillOpen => self.state_before_close = None,
            Control::ResetHitRate => self.cache.reset_hit_rate(),
            Control::Forked => {
                self.cache.clear_ledger();
                self.matches_real = None;
            }
            Control::LinkedFrom(holder) => self.holder.clone_from(holder),
            Control::FileInfo(info) => self.info = FileInfo { features: self.info.features | info.features, ..*info },
            _ => {}
        }
    }

    fn close(mut self, closed_at: Option<u64>) -> ClosedCache {
        let final_state = self.state_before_close.unwrap_or(self.cache.state());
        if closed_at.is_some() {
            self.cache.flush();
        }
        let mut ledger = self.cache.ledger;
        ledger.timeline.push(ledger.now(final_state.max_size, final_state.cur_size));
        let self_check = match self.matches_real.filter(|_| !self.left_recorded_config && !self.cache.has_strayed) {
            Some(true) => SelfCheck::Exact,
            Some(false) => SelfCheck::Differs,
            None => SelfCheck::Unchecked,
        };
        let OpenCache { path, holder, info, peak_footprint, own_configs, config, open_with, .. } = self;
        ClosedCache {
            path,
            holder,
            info,
            peak_footprint,
            closed_at,
            ledger,
            final_state,
            self_check,
            own_configs,
            config,
            open_with,
        }
    }
}
