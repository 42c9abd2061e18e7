//! Replaying a recording under one configuration, file by file.

use super::chunks::{ChunkReplayer, ClosedDataset};
use super::model::{ClosedCache, Policy, Process};
use super::recording::{Block, Origin};
use super::sweep::{Listener, sweep, within_memory};
use super::{CacheState, ChunkCounts, EntryKind, Error, KindCounts, Recording, Sample, SelfCheck};
use proftune_base::memory;
use proftune_base::progress::{OnProgress, Reporter, Stage};
use proftune_settings::{CacheConfig, Settings};
use proftune_wire::chunks::Filter;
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
    /// The chunked datasets that were read or written, once for each time that their file got a cache.
    pub datasets: Vec<DatasetReplay>,
    /// The ranks of an MPI job that left no recording.
    pub missing_ranks: Vec<u32>,
    /// The lines of HDF5's trace that the recording stands for.
    pub events: u64,
    /// The estimated peak memory of the caches open at once, in the process where it is highest.
    pub resident_bytes: u64,
    #[doc(hidden)]
    pub warning: Option<String>,
}

/// What one file's cache did between its opening and its close.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FileReplay {
    /// As the program spelt it.
    pub path: PathBuf,
    /// Of the process, in an MPI job.
    pub rank: Option<u32>,
    pub(super) process: usize,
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

/// What one dataset's chunk cache did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DatasetReplay {
    /// Of its file.
    pub path: PathBuf,
    /// Empty if it has none.
    pub name: String,
    /// Of the process, in an MPI job.
    pub rank: Option<u32>,
    /// The lengths of a chunk.
    pub chunk: Vec<u64>,
    /// Whether a chunk passes through a filter, such as compression, each time that it is read or written.
    pub is_filtered: bool,
    /// What the program's reads selected.
    pub bytes_wanted: u64,
    /// What moved to and from the file.
    pub counts: ChunkCounts,
    pub(super) process: usize,
    pub(super) seconds: f64,
}

impl DatasetReplay {
    fn new(closed: &ClosedDataset, origin: &Origin) -> Self {
        DatasetReplay {
            path: OsString::from_vec(closed.path.clone()).into(),
            name: String::from_utf8_lossy(&closed.dataset.name).into(),
            rank: origin.rank.map(|rank| rank.number),
            chunk: closed.dataset.axes.iter().map(|axis| axis[0]).collect(),
            is_filtered: closed.dataset.filter != Filter::None,
            bytes_wanted: closed.bytes_wanted,
            counts: closed.counts[0],
            process: origin.process,
            seconds: closed.seconds(0),
        }
    }
}

impl FileReplay {
    fn new(closed: &ClosedCache, origin: &Origin) -> Self {
        let ledger = &closed.ledger;
        FileReplay {
            path: OsString::from_vec(closed.path.clone()).into(),
            rank: origin.rank.map(|rank| rank.number),
            process: origin.process,
            accesses: ledger.accesses,
            total: ledger.total(),
            by_kind: EntryKind::all().zip(ledger.by_kind).filter(|(_, counts)| counts.peak_size > 0).collect(),
            timeline: ledger.timeline.clone(),
            final_state: closed.final_state,
            self_check: closed.self_check,
            config: closed.config.clone(),
        }
    }
}

/// Runs the model under one policy, and hands each cache to `closed` as it ends.
pub(super) struct Replayer<'a, F> {
    policy: &'a Policy,
    process: Process<'a>,
    closed: F,
    origins: Vec<Origin>,
    /// Of each process so far, with the number that it stands for.
    pub peak_footprints: Vec<(u64, u64)>,
}

impl<'a, F: FnMut(ClosedCache, &[Origin])> Replayer<'a, F> {
    pub fn new(policy: &'a Policy, closed: F) -> Self {
        Replayer { policy, process: Process::new(policy), closed, origins: Vec::new(), peak_footprints: Vec::new() }
    }
}

impl<F: FnMut(ClosedCache, &[Origin]) + Send> Listener for Replayer<'_, F> {
    fn begin_process(&mut self, origins: &[Origin]) {
        self.origins = origins.into();
    }

    fn take(&mut self, block: &Block) {
        self.process.run(block, &mut |cache| (self.closed)(cache, &self.origins));
    }

    fn end_process(&mut self) {
        let ended = std::mem::replace(&mut self.process, Process::new(self.policy));
        let peak = ended.finish(&mut |cache| (self.closed)(cache, &self.origins));
        self.peak_footprints.push((peak, self.origins.len() as u64));
    }
}

struct Timed<L>(L, Duration);

impl<L: Listener> Listener for Timed<L> {
    fn begin_process(&mut self, origins: &[Origin]) {
        self.0.begin_process(origins);
    }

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
        let mut timed = Timed(Replayer::new(&Policy::Recorded, |_, _| {}), Duration::ZERO);
        sweep(self, &mut [&mut timed], None, &mut Reporter::new(&mut proftune_base::progress::ignore))?;
        Ok(timed.1)
    }

    /// Replays the recording with `settings` laid over the program's own configuration, or with `None` as recorded.
    pub fn replay(&self, settings: Option<&Settings>, on_progress: OnProgress) -> Result<Replay, Error> {
        let mut reporter = Reporter::new(on_progress);
        let replay = self.replay_quietly(settings, &mut reporter)?;
        replay.warning.iter().try_for_each(|warning| reporter.notice(warning))?;
        Ok(replay)
    }

    /// Leaves the warning for the caller to give.
    pub(super) fn replay_quietly(&self, settings: Option<&Settings>, reporter: &mut Reporter) -> Result<Replay, Error> {
        self.check_has_trace()?;
        reporter.step(Stage::Replaying, 0, 0)?;
        let policy = settings.map_or(Policy::Recorded, |settings| Policy::Settings(settings.clone()));
        let (mut files, mut datasets, mut clash) = (Vec::new(), Vec::new(), None);
        let mut replayer = Replayer::new(&policy, |closed, origins| {
            let settings = settings.map(|settings| settings.for_name(&closed.holder));
            if let Some(violation) = closed.own_configs.iter().find_map(|own| settings.as_ref()?.applied_to(own).err())
            {
                let path = String::from_utf8_lossy(&closed.path);
                clash =
                    Some(format!("the settings clash with the program's own configuration for {path}: {violation}"));
            }
            let closed_at = closed.closed_at.unwrap_or(u64::MAX);
            for origin in origins {
                memory::claim(
                    size_of_val(&closed.ledger) + size_of_val(&closed.ledger.timeline[..]) + closed.path.len(),
                );
                memory::push(&mut files, (closed_at, FileReplay::new(&closed, origin)));
            }
        });
        let mut chunks = ChunkReplayer::new(std::slice::from_ref(&policy), &self.codec_rates, |closed, origins| {
            for origin in origins {
                memory::claim(256 + closed.path.len() + closed.dataset.name.len());
                memory::push(&mut datasets, DatasetReplay::new(&closed, origin));
            }
        });
        let events = sweep(self, &mut [&mut replayer, &mut chunks], None, reporter)?;
        let peak = replayer.peak_footprints.into_iter().map(|(peak, _)| peak).max().unwrap_or(0);
        let most = self.most_cache_memory().filter(|_| settings.is_none_or(Settings::is_empty)).unwrap_or(u64::MAX);
        let (resident_bytes, missing_ranks) =
            (most.min(peak + chunks.totals[0].resident_bytes), self.missing_ranks().1);
        if let Some(message) = clash {
            return Err(Error::Settings(message));
        }
        within_memory(|| {
            memory::claim(size_of_val(&files[..]));
            files.sort_by_key(|&(closed_at, _)| closed_at);
            Ok(())
        })?;
        Ok(Replay {
            files: files.into_iter().map(|(_, file)| file).collect(),
            datasets,
            missing_ranks,
            events,
            resident_bytes,
            warning: self.warning(),
        })
    }
}
