//! What can be said of a recording that has a cache trace and no call log.

use super::account::text;
use super::explanation::path_of;
use super::{DatasetCost, Explanation, FileCost};
use crate::chunks::{ChunkReplayer, ClosedDataset};
use crate::model::{Policy, cost};
use crate::replay::Replayer;
use crate::sweep::sweep;
use crate::{Error, Recording};
use indexmap::IndexMap;
use proftune_base::progress::Reporter;
use proftune_base::{memory, mention};

pub fn no_call_log() -> String {
    format!("this recording has no call log; make a new one with {}", mention::call("record"))
}

fn add(sum: &mut DatasetCost, closed: &ClosedDataset, times: u64) {
    let (counts, [reads, writes]) = (&closed.counts[0], closed.transfers);
    let figures = [
        (&mut sum.opens, closed.opens),
        (&mut sum.reads, reads),
        (&mut sum.writes, writes),
        (&mut sum.bytes_wanted, closed.bytes_wanted.saturating_add(closed.bytes_given)),
        (&mut sum.bytes_moved, counts.bytes_read.saturating_add(counts.bytes_written)),
    ];
    figures.into_iter().for_each(|(sum, more)| *sum = sum.saturating_add(more.saturating_mul(times)));
    sum.seconds += closed.seconds(0) * times as f64;
    [sum.chunk, sum.shape] = [0, 1].map(|part| closed.dataset.axes.iter().map(|axis| axis[part]).collect());
    (sum.path, sum.name, sum.layout) = (path_of(&closed.path), text(&closed.dataset.name), "chunked");
}

pub fn explanation(recording: &Recording, reporter: &mut Reporter) -> Result<Explanation, Error> {
    let (mut files, mut datasets) = (IndexMap::<_, FileCost>::new(), IndexMap::<_, DatasetCost>::new());
    let mut caches = Replayer::new(&Policy::Recorded, |closed, origins| {
        memory::claim(256 + closed.path.len());
        let file = files.entry(path_of(&closed.path)).or_default();
        (file.path, file.opens) = (path_of(&closed.path), file.opens + origins.len() as u64);
        file.seconds += cost::io_seconds(&closed.ledger) * origins.len() as f64;
    });
    let mut chunks = ChunkReplayer::new(&[Policy::Recorded], &recording.codec_rates, |closed, origins| {
        memory::claim(1024 + closed.path.len() + closed.dataset.name.len());
        add(
            datasets.entry((closed.path.clone(), closed.dataset.name.clone())).or_default(),
            &closed,
            origins.len() as u64,
        );
    });
    sweep(recording, &mut [&mut caches, &mut chunks], None, reporter)?;
    drop((caches, chunks));
    for dataset in datasets.values() {
        files.entry(dataset.path.clone()).and_modify(|file| file.seconds += dataset.seconds);
    }
    let lack = format!(
        "it lacks the split of the time, the sites, the unchunked datasets and the advice, and its times are the cache \
         model's estimates; {} can still tune it",
        mention::call("tune")
    );
    let summary = recording.summary.as_ref();
    let mut explanation = Explanation {
        wall_seconds: summary.map_or(0.0, |summary| summary.wall_seconds),
        files: files.into_values().collect(),
        datasets: datasets.into_values().collect(),
        warnings: [no_call_log(), lack].into_iter().chain(recording.warning()).collect(),
        exit_status: summary.map(|summary| summary.exit_status),
        ..Explanation::default()
    };
    explanation.memory.peak = summary.map_or(0, |summary| summary.peak_resident);
    explanation.put_costliest_first();
    Ok(explanation)
}
