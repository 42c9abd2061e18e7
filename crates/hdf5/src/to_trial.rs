//! A replay as a trial, so that the analyses of profiles apply across ranks.

use super::model::cost;
use super::{Error, Recording, Replay};
use proftune_base::progress::{OnProgress, Reporter};
use proftune_profile::ValueType::*;
use proftune_profile::{ThreadId, Trial, TrialBuilder};
use std::collections::BTreeMap;

const METRICS: [&str; 4] = ["TIME", "READS", "WRITES", "BYTES_READ"];
const WHOLE: &str = "HDF5";

/// For each process: its rank is its node, and those with no rank get the nodes after the last.
pub(crate) fn thread_ids(ranks: &[Option<u32>]) -> Vec<ThreadId> {
    let (mut unranked, mut contexts) = (ranks.iter().flatten().max().map_or(0, |last| last + 1).., BTreeMap::new());
    let id = |rank: &Option<u32>| {
        let node = rank.or_else(|| unranked.next()).unwrap_or(0);
        ThreadId { node, context: *contexts.entry(node).and_modify(|count| *count += 1).or_insert(0), thread: 0 }
    };
    ranks.iter().map(id).collect()
}

impl Recording {
    /// Replays it as recorded, and gives [`Replay::trial`]. With only a call log it gives [`Explanation::trial`](crate::Explanation::trial).
    pub fn trial(&self, on_progress: OnProgress) -> Result<Trial, Error> {
        if self.parts.is_empty() {
            return self.explain(on_progress)?.trial();
        }
        super::sweep::within_memory(|| Ok(self.replay_quietly(None, &mut Reporter::new(on_progress))?.trial()))
    }
}

impl Replay {
    /// A thread for each process, whose node is its rank, and an event for each type of entry and for chunks. The
    /// metrics are `READS`, `WRITES`, `BYTES_READ`, and the model's estimate of `TIME` in the page cache.
    pub fn trial(&self) -> Trial {
        let mut sums = BTreeMap::<(Option<u32>, usize), BTreeMap<&str, [f64; 4]>>::new();
        let mut add = |origin, event, seconds: f64, [reads, writes, bytes]: [u64; 3]| {
            let sum = sums.entry(origin).or_default().entry(event).or_default();
            let more = [seconds * 1e6, reads as f64, writes as f64, bytes as f64];
            sum.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        };
        for file in &self.files {
            for (kind, counts) in &file.by_kind {
                let figures = [counts.misses, counts.writes, counts.bytes_read];
                add((file.rank, file.process), kind.name(), cost::kind_seconds(*kind, counts), figures);
            }
        }
        for dataset in &self.datasets {
            let counts = dataset.counts;
            add(
                (dataset.rank, dataset.process),
                "chunks",
                dataset.seconds,
                [counts.reads, counts.writes, counts.bytes_read],
            );
        }
        let mut builder = TrialBuilder::default();
        builder.set_name("HDF5 caches");
        for (id, events) in
            thread_ids(&Vec::from_iter(sums.keys().map(|origin| origin.0))).into_iter().zip(sums.into_values())
        {
            let total = |place: usize| events.values().map(|figures| figures[place]).sum::<f64>();
            builder.put(id, WHOLE, "", Calls, 1.0);
            for (place, metric) in METRICS.into_iter().enumerate() {
                builder.put(id, WHOLE, metric, Exclusive, 0.0);
                builder.put(id, WHOLE, metric, Inclusive, total(place));
            }
            for (event, figures) in &events {
                builder.put(id, event, "", Calls, (figures[1] + figures[2]).max(1.0));
                for (metric, &value) in METRICS.into_iter().zip(figures) {
                    [Exclusive, Inclusive].into_iter().for_each(|of| builder.put(id, event, metric, of, value));
                }
            }
        }
        let mut trial = builder.finish();
        trial.set_warnings(Vec::from_iter(self.warning.clone()));
        trial
    }
}
