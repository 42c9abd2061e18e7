//! A replay as a trial, so that the analyses of profiles apply across ranks.

use super::model::cost;
use super::{Error, Recording, Replay};
use proftune_base::progress::{OnProgress, Reporter};
use proftune_profile::ValueType::*;
use proftune_profile::{ThreadId, Trial, TrialBuilder};
use std::collections::BTreeMap;

const METRICS: [&str; 4] = ["TIME", "READS", "WRITES", "BYTES_READ"];
const WHOLE: &str = "HDF5";

impl Recording {
    /// Replays it as recorded, and gives [`Replay::trial`].
    pub fn trial(&self, on_progress: OnProgress) -> Result<Trial, Error> {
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
        let (mut builder, mut contexts) = (TrialBuilder::default(), BTreeMap::new());
        let mut unranked = sums.keys().filter_map(|origin| origin.0).max().map_or(0, |last| last + 1)..;
        builder.set_name("HDF5 caches");
        for ((rank, _), events) in sums {
            let node = rank.or_else(|| unranked.next()).unwrap_or(0);
            let id = ThreadId { node, context: *contexts.entry(node).and_modify(|n| *n += 1).or_insert(0), thread: 0 };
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
