//! Replays settings in the model, and turns the counts into a prediction of the whole run.

use super::curve::MissCurve;
use super::frontier::Point;
use super::totals::Totals;
use crate::cache::config::{CacheConfig, Settings};
use crate::cache::model::{Policy, cost};
use crate::cache::replay::Replayer;
use crate::cache::sweep::{Listener, sweep};
use crate::cache::{Error, Recording};
use crate::progress::Reporter;
use rayon::ThreadPool;

/// Models that run side by side share about this much memory, unless there are more cores than fit.
const MODEL_MEMORY: usize = 256 << 20;
const BYTES_PER_ENTRY: usize = 64;

/// What the model expects of the whole program under some settings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// Empty for the program as it is.
    pub settings: Settings,
    /// The settings laid over the program's own configuration.
    pub config: CacheConfig,
    /// Accesses that the caches had to read for.
    pub misses: u64,
    /// Entries written.
    pub writes: u64,
    /// The size of the entries read.
    pub bytes_read: u64,
    /// The program's reads, with those of raw data if the recording counted them.
    pub reads: u64,
    /// The program's time, summed over its processes, with the read latency asked for.
    pub seconds: f64,
    /// The peak memory of one process's caches, all open files together.
    pub resident_bytes: u64,
    /// `seconds` without the latency of raw data: no setting changes that, and it would drown the differences.
    deciding_seconds: f64,
}

impl Prediction {
    pub(crate) fn point(&self) -> Point {
        Point { seconds: self.deciding_seconds, bytes: self.resident_bytes as f64 }
    }
}

pub struct Judge<'a> {
    recording: &'a Recording,
    pool: &'a ThreadPool,
    read_latency: f64,
    pub curve: MissCurve,
    pub as_recorded: Totals,
    /// The time and the reads that no cache setting changes.
    other_seconds: f64,
    other_reads: u64,
}

impl<'a> Judge<'a> {
    pub fn new(
        recording: &'a Recording,
        pool: &'a ThreadPool,
        read_latency: f64,
        reporter: &mut Reporter,
    ) -> Result<Self, Error> {
        let (mut curve, mut as_recorded) = (MissCurve::new(read_latency), Totals::default());
        let mut replayer = Replayer::new(&Policy::Recorded, |closed| as_recorded.add(closed));
        let events = sweep(recording, &mut [&mut curve, &mut replayer], Some(pool), reporter)?;
        as_recorded.peak_footprints = replayer.peak_footprints;
        let summary = recording.summary.clone().filter(|summary| !summary.cut_short).unwrap_or_default();
        let untraced = summary.cpu_seconds - events as f64 * cost::TRACE_SECONDS_PER_EVENT;
        let other_seconds =
            (untraced - as_recorded.cache_seconds()).max(cost::least_other_seconds(&as_recorded.ledger));
        let other_reads = summary.reads.saturating_sub(as_recorded.reads());
        Ok(Judge { recording, pool, read_latency, curve, as_recorded, other_seconds, other_reads })
    }

    pub fn replay(&self, policies: &[Policy], reporter: &mut Reporter) -> Result<Vec<Totals>, Error> {
        let at_once =
            (MODEL_MEMORY / (self.curve.most_entries * BYTES_PER_ENTRY).max(1)).max(self.pool.current_num_threads());
        let mut results: Vec<_> = policies.iter().map(|_| Totals::default()).collect();
        for (policies, results) in policies.chunks(at_once).zip(results.chunks_mut(at_once)) {
            let pairs = policies.iter().zip(results.iter_mut());
            let mut replayers: Vec<_> =
                pairs.map(|(policy, totals)| Replayer::new(policy, |closed| totals.add(closed))).collect();
            let mut listeners: Vec<_> = replayers.iter_mut().map(|replayer| replayer as &mut dyn Listener).collect();
            sweep(self.recording, &mut listeners, Some(self.pool), reporter)?;
            let peaks: Vec<_> = replayers.into_iter().map(|replayer| replayer.peak_footprints).collect();
            results.iter_mut().zip(peaks).for_each(|(totals, peaks)| totals.peak_footprints = peaks);
        }
        Ok(results)
    }

    /// Without the latency of raw data.
    pub fn seconds(&self, totals: &Totals) -> f64 {
        self.other_seconds + totals.cache_seconds() + totals.reads() as f64 * self.read_latency
    }

    /// The program's own configurations, that of its costliest cache first.
    pub fn bases(&self) -> Vec<CacheConfig> {
        let costliest = self.as_recorded.costliest.iter().flat_map(|costliest| costliest.own_configs.last());
        costliest.chain(&self.as_recorded.own_configs).cloned().collect()
    }

    pub fn predict(&self, settings: Settings, totals: &Totals) -> Prediction {
        let (total, seconds) = (totals.ledger.total(), self.seconds(totals));
        Prediction {
            config: settings.laid_over(&self.bases().first().cloned().unwrap_or_default()),
            settings,
            misses: total.misses,
            writes: total.writes,
            bytes_read: total.bytes_read,
            reads: self.other_reads + totals.reads(),
            seconds: seconds + self.other_reads as f64 * self.read_latency,
            deciding_seconds: seconds,
            resident_bytes: totals.resident_bytes(),
        }
    }
}
