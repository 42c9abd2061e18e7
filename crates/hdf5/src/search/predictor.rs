//! Replays settings in the model, and turns the counts into a prediction of the whole run.

use super::curve::MissCurve;
use super::datasets::DatasetSummary;
use super::frontier::Point;
use super::totals::{Overestimate, Totals};
use crate::chunks::{ChunkReplayer, ChunkTotals};
use crate::gap::Gap;
use crate::latency::Latency;
use crate::model::{Policy, cost};
use crate::replay::Replayer;
use crate::sweep::{Listener, sweep};
use crate::{ChunkCounts, Error, Recording};
use proftune_base::progress::Reporter;
use proftune_settings::{CacheConfig, ChunkSettings, Settings};
use rayon::ThreadPool;

/// Models that run side by side share about this much memory, unless there are more cores than fit.
const MODEL_MEMORY: usize = 256 << 20;
const BYTES_PER_ENTRY: usize = 80;

/// What the model expects of the whole program under some settings.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Prediction {
    /// They are empty for the baseline.
    pub settings: Settings,
    /// The settings laid over the program's own configuration, for the file whose cache costs most.
    pub config: CacheConfig,
    /// Accesses that the metadata caches had to read for.
    pub misses: u64,
    /// Entries written.
    pub writes: u64,
    /// The size of the entries read.
    pub bytes_read: u64,
    /// The raw data of chunked datasets.
    pub chunks: ChunkCounts,
    /// The program's reads, with those of other raw data if the recording counted them.
    pub reads: u64,
    /// The program's time, summed over its processes, with the storage's latency.
    pub seconds: f64,
    /// The peak memory of one process's metadata and chunk caches, all open files together.
    pub resident_bytes: u64,
    /// `seconds` without the latency of the raw reads that no setting saves, which would drown the differences.
    deciding_seconds: f64,
}

impl Prediction {
    pub(crate) fn point(&self) -> Point {
        Point { seconds: self.deciding_seconds, bytes: self.resident_bytes as f64 }
    }
}

/// Settings for the chunk cache, and what the model makes of them.
#[derive(Clone, Default)]
pub struct ChunkEvaluation {
    pub settings: ChunkSettings,
    pub totals: ChunkTotals,
    /// There is one for each of the costliest datasets.
    pub costliest: Vec<ChunkCounts>,
    /// With more data, the program could be slower than under its own settings.
    pub has_cliff: bool,
}

pub struct Predictor<'a> {
    recording: &'a Recording,
    pool: &'a ThreadPool,
    pub latency: Latency,
    pub curve: MissCurve,
    pub as_recorded: Totals,
    /// The chunk caches of the baseline.
    pub chunks: ChunkEvaluation,
    pub datasets: DatasetSummary,
    chunk_excess: Overestimate,
    /// The time and the reads that no cache setting changes.
    other_seconds: f64,
    other_reads: u64,
}

impl<'a> Predictor<'a> {
    pub fn new(
        recording: &'a Recording,
        pool: &'a ThreadPool,
        latency: Latency,
        reporter: &mut Reporter,
    ) -> Result<Self, Error> {
        let (mut curve, mut as_recorded) = (MissCurve::new(latency.read), Totals::default());
        let mut datasets = DatasetSummary::default();
        let policies = [Policy::Recorded, Policy::Settings(Settings::default())];
        let mut replayer = Replayer::new(&policies[0], |closed, origins| as_recorded.add(closed, origins.len() as u64));
        let mut chunks = ChunkReplayer::new(&policies, &recording.codec_rates, |closed, origins| {
            datasets.add(&closed, origins.len() as u64)
        });
        let events = sweep(recording, &mut [&mut curve, &mut replayer, &mut chunks], Some(pool), reporter)?;
        let (recorded_chunks, mut totals) = (chunks.totals[0], chunks.totals[1]);
        as_recorded.peak_footprints = replayer.peak_footprints;

        // Pages that were allocated and never touched are not resident, and no trace shows which those are.
        let estimates = [as_recorded.resident_bytes(), recorded_chunks.resident_bytes];
        let measured = recording.most_cache_memory().unwrap_or(u64::MAX) as f64;
        let share = (1.0 - measured / (estimates[0] + estimates[1]).max(1) as f64).max(0.0);
        let [metadata_excess, chunk_excess] = estimates.map(|estimate| Overestimate { estimate, share });
        as_recorded.overestimate = metadata_excess;
        totals.resident_bytes = chunk_excess.correct(totals.resident_bytes);

        let summary = recording.summary.clone().filter(|summary| !summary.cut_short).unwrap_or_default();
        // Some drivers make no reads that are counted, and then not those of metadata either.
        let raw_reads = summary.reads.checked_sub(as_recorded.reads() / 2).filter(|_| summary.reads > 0);
        if raw_reads.is_some_and(|counted| recorded_chunks.counts.reads > counted + counted / 3 + 100) {
            as_recorded.gaps.insert(Gap::SparseDatasets);
        } else {
            datasets.choose_costliest(latency.read);
        }
        let chunks = ChunkEvaluation {
            totals,
            costliest: datasets.costliest.iter().map(|dataset| dataset.sum.counts[0]).collect(),
            ..Default::default()
        };

        let untraced =
            summary.cpu_seconds - recording.overhead_seconds.unwrap_or(events as f64 * cost::TRACE_SECONDS_PER_EVENT);
        let modelled = as_recorded.cache_seconds() + recorded_chunks.seconds;
        let other_seconds = (untraced - modelled).max(cost::least_other_seconds(&as_recorded.ledger));
        let other_reads = summary.reads.saturating_sub(as_recorded.reads() + recorded_chunks.counts.reads);
        Ok(Predictor {
            recording,
            pool,
            latency,
            curve,
            as_recorded,
            chunks,
            datasets,
            chunk_excess,
            other_seconds,
            other_reads,
        })
    }

    pub fn replay(&self, policies: &[Policy], reporter: &mut Reporter) -> Result<Vec<Totals>, Error> {
        let at_once =
            (MODEL_MEMORY / (self.curve.most_entries * BYTES_PER_ENTRY).max(1)).max(self.pool.current_num_threads());
        let watching = |_| Totals {
            timeline_place: self.as_recorded.costliest_place,
            overestimate: self.as_recorded.overestimate,
            ..Totals::default()
        };
        let mut results: Vec<_> = policies.iter().map(watching).collect();
        for (policies, results) in policies.chunks(at_once).zip(results.chunks_mut(at_once)) {
            let pairs = policies.iter().zip(results.iter_mut());
            let mut replayers: Vec<_> = pairs
                .map(|(policy, totals)| {
                    Replayer::new(policy, |closed, origins| totals.add(closed, origins.len() as u64))
                })
                .collect();
            let mut listeners: Vec<_> = replayers.iter_mut().map(|replayer| replayer as &mut dyn Listener).collect();
            sweep(self.recording, &mut listeners, Some(self.pool), reporter)?;
            let peaks: Vec<_> = replayers.into_iter().map(|replayer| replayer.peak_footprints).collect();
            results.iter_mut().zip(peaks).for_each(|(totals, peaks)| totals.peak_footprints = peaks);
        }
        Ok(results)
    }

    /// The evaluations' settings are left for the caller to fill in.
    pub fn replay_chunks(&self, policies: &[Policy], reporter: &mut Reporter) -> Result<Vec<ChunkEvaluation>, Error> {
        let costliest = &self.datasets.costliest;
        let mut evaluations =
            vec![
                ChunkEvaluation { costliest: vec![ChunkCounts::default(); costliest.len()], ..Default::default() };
                policies.len()
            ];
        let share = policies.len().div_ceil(self.pool.current_num_threads().min(4)).max(1);
        let mut replayers =
            Vec::from_iter(policies.chunks(share).zip(evaluations.chunks_mut(share)).map(|(policies, evaluations)| {
                ChunkReplayer::new(policies, &self.recording.codec_rates, move |closed, origins| {
                    if let Some(place) = costliest.iter().position(|one| one.covers(&closed)) {
                        let pairs = evaluations.iter_mut().zip(&closed.counts);
                        pairs.for_each(|(evaluation, counts)| {
                            evaluation.costliest[place].add(counts, origins.len() as u64)
                        });
                    }
                })
            }));
        let mut listeners: Vec<_> = replayers.iter_mut().map(|replayer| replayer as &mut dyn Listener).collect();
        sweep(self.recording, &mut listeners, Some(self.pool), reporter)?;
        let totals = Vec::from_iter(replayers.into_iter().flat_map(|replayer| replayer.totals));
        for (evaluation, totals) in evaluations.iter_mut().zip(totals) {
            evaluation.totals =
                ChunkTotals { resident_bytes: self.chunk_excess.correct(totals.resident_bytes), ..totals };
        }
        Ok(evaluations)
    }

    /// Leaves out the latency of the raw reads that no setting saves.
    pub fn seconds(&self, totals: &Totals, chunks: &ChunkTotals) -> f64 {
        let reads = totals.reads() + chunks.counts.reads.saturating_sub(self.chunks.totals.counts.first_reads);
        let waiting = self.latency.seconds(reads, totals.ledger.writes + chunks.counts.writes);
        self.other_seconds + totals.cache_seconds() + chunks.seconds + waiting
    }

    /// The program's own configurations, that of its costliest cache first.
    pub fn bases(&self) -> Vec<CacheConfig> {
        let costliest = self.as_recorded.costliest.iter().flat_map(|costliest| costliest.own_configs.last());
        costliest.chain(&self.as_recorded.own_configs).cloned().collect()
    }

    pub fn predict(&self, settings: Settings, totals: &Totals, chunks: &ChunkEvaluation) -> Prediction {
        let (total, seconds) = (totals.ledger.total(), self.seconds(totals, &chunks.totals));
        let (path, own) = self
            .as_recorded
            .costliest
            .as_ref()
            .map(|cache| (&*cache.holder, cache.own_configs.last()))
            .unwrap_or_default();
        let unavoidable = self.other_reads + self.chunks.totals.counts.first_reads;
        Prediction {
            config: settings.for_name(path).laid_over(&own.cloned().unwrap_or_default()),
            settings: settings.with_chunk_cache(chunks.settings),
            misses: total.misses,
            writes: total.writes,
            bytes_read: total.bytes_read,
            chunks: chunks.totals.counts,
            reads: self.other_reads + totals.reads() + chunks.totals.counts.reads,
            seconds: seconds + unavoidable as f64 * self.latency.read,
            deciding_seconds: seconds,
            resident_bytes: totals.resident_bytes() + chunks.totals.resident_bytes,
        }
    }
}
