//! Replaying a recording under one configuration, file by file.

use super::config::{CacheConfig, Settings};
use super::model::{ClosedCache, Policy, Process};
use super::recording::Block;
use super::sweep::{Listener, sweep};
use super::{CacheState, EntryKind, Error, KindCounts, Recording, Sample, SelfCheck};
use crate::progress::{OnProgress, Reporter, Stage};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

/// What the model says of a whole recording.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replay {
    /// One for each time that a file got a cache, in order of closing. Those never closed come last.
    pub files: Vec<FileReplay>,
    /// The lines of HDF5's trace that the recording stands for.
    pub events: u64,
    /// The estimated peak memory of the caches open at once, in the process where it is highest.
    pub resident_bytes: u64,
}

/// What one file's cache did between its opening and its close.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileReplay {
    /// As the program spelt it.
    pub path: PathBuf,
    /// The times that HDF5 asked the cache for an entry.
    pub accesses: u64,
    /// All types together.
    pub total: KindCounts,
    /// The types that the cache held.
    pub by_kind: Vec<(EntryKind, KindCounts)>,
    /// Up to 128 samples at equal numbers of accesses, and the last at the end.
    pub timeline: Vec<Sample>,
    /// The state just before the close.
    pub final_state: CacheState,
    /// Whether that state is the real cache's.
    pub self_check: SelfCheck,
    /// The configuration replayed; the last, if the program changed it.
    pub config: CacheConfig,
}

impl From<ClosedCache> for FileReplay {
    fn from(closed: ClosedCache) -> Self {
        let ledger = closed.ledger;
        FileReplay {
            path: OsString::from_vec(closed.path).into(),
            accesses: ledger.accesses,
            total: ledger.total(),
            by_kind: EntryKind::all().zip(ledger.by_kind).filter(|(_, counts)| counts.peak_size > 0).collect(),
            timeline: ledger.timeline,
            final_state: closed.final_state,
            self_check: closed.self_check,
            config: closed.config,
        }
    }
}

/// Runs the model under one policy, and hands each cache to `closed` as it ends.
pub(super) struct Replayer<'a, F> {
    policy: &'a Policy,
    process: Process<'a>,
    closed: F,
    /// Of each process so far.
    pub peak_footprints: Vec<u64>,
}

impl<'a, F> Replayer<'a, F> {
    pub fn new(policy: &'a Policy, closed: F) -> Self {
        Replayer { policy, process: Process::new(policy), closed, peak_footprints: Vec::new() }
    }
}

impl<F: FnMut(ClosedCache) + Send> Listener for Replayer<'_, F> {
    fn take(&mut self, block: &Block) {
        self.process.run(block, &mut self.closed);
    }

    fn end_process(&mut self) {
        let ended = std::mem::replace(&mut self.process, Process::new(self.policy));
        self.peak_footprints.push(ended.finish(&mut self.closed));
    }
}

struct Timed<L>(L, Duration);

impl<L: Listener> Listener for Timed<L> {
    fn take(&mut self, block: &Block) {
        let start = Instant::now();
        self.0.take(block);
        self.1 += start.elapsed();
    }

    fn end_process(&mut self) {
        self.0.end_process();
    }
}

impl Recording {
    /// For the benchmark, and no part of the API: the time that the model takes on operations already in memory.
    #[doc(hidden)]
    pub fn model_time(&self) -> Result<Duration, Error> {
        let mut timed = Timed(Replayer::new(&Policy::Recorded, drop), Duration::ZERO);
        sweep(self, &mut [&mut timed], None, &mut Reporter::new(&mut crate::progress::ignore))?;
        Ok(timed.1)
    }

    /// Replays the recording with `settings` laid over the program's own configuration, or with `None` as recorded.
    pub fn replay(&self, settings: Option<&Settings>, on_progress: OnProgress) -> Result<Replay, Error> {
        let mut reporter = Reporter::new(on_progress);
        reporter.step(Stage::Replaying, 0, 0)?;
        let policy = settings.map_or(Policy::Recorded, |settings| Policy::Settings(settings.clone()));
        let (mut files, mut clash) = (Vec::new(), None);
        let mut replayer = Replayer::new(&policy, |closed: ClosedCache| {
            if let Some(violation) = closed.own_configs.iter().find_map(|own| settings?.applied_to(own).err()) {
                let path = String::from_utf8_lossy(&closed.path);
                clash =
                    Some(format!("the settings clash with the program's own configuration for {path}: {violation}"));
            }
            files.push((closed.closed_at.unwrap_or(u64::MAX), FileReplay::from(closed)));
        });
        let events = sweep(self, &mut [&mut replayer], None, &mut reporter)?;
        let resident_bytes = replayer.peak_footprints.into_iter().max().unwrap_or(0);
        if let Some(message) = clash {
            return Err(Error::Settings(message));
        }
        files.sort_by_key(|&(closed_at, _)| closed_at);
        Ok(Replay { files: files.into_iter().map(|(_, file)| file).collect(), events, resident_bytes })
    }
}
