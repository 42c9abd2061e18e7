//! A replay as tables.

use super::table::{printable, table};
use proftune_base::units::{count, counted, ranges, size};
use proftune_hdf5::{ChunkCounts, EntryKind, KindCounts, Replay, SelfCheck};
use std::collections::BTreeMap;

const MOST_FILES: usize = 20;
const MOST_DATASETS: usize = 10;

/// What `proftune replay` prints.
pub fn replay_text(replay: &Replay) -> String {
    let cells = |name: String, counts: &KindCounts| {
        vec![
            name,
            count(counts.misses),
            count(counts.reloads),
            size(counts.bytes_read),
            count(counts.writes),
            size(counts.peak_size),
        ]
    };
    let heading = |names: &[&str]| names.iter().map(|&name| name.into()).collect::<Vec<_>>();
    let columns = ["misses", "repeated", "read", "writes", "peak held"];

    let mut files = vec![heading(&[&["file"], &columns[..], &["accesses", "final limit", "self-check"]].concat())];
    for file in replay.files.iter().take(MOST_FILES) {
        let extra = [count(file.accesses), size(file.final_state.max_size), file.self_check.name().into()];
        let rank = file.rank.map(|rank| format!(" (rank {rank})")).unwrap_or_default();
        files.push([cells(printable(&file.path.to_string_lossy()) + &rank, &file.total), extra.into()].concat());
    }
    let mut text = table(&files);
    if replay.files.len() > MOST_FILES {
        text += &format!("  and {} more, which the JSON form lists\n", count((replay.files.len() - MOST_FILES) as u64));
    }

    let mut by_kind: BTreeMap<EntryKind, KindCounts> = BTreeMap::new();
    for (kind, counts) in replay.files.iter().flat_map(|file| &file.by_kind) {
        by_kind.entry(*kind).or_default().add(counts, 1);
    }
    let mut by_kind = Vec::from_iter(by_kind);
    by_kind.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.bytes_read + counts.bytes_written));
    let mut kinds = vec![heading(&[&["entry type"], &columns[..]].concat())];
    kinds.extend(by_kind.iter().map(|(kind, counts)| cells(kind.name().into(), counts)));

    let with = |check| replay.files.iter().filter(|file| file.self_check == check).count() as u64;
    let verdict = match (with(SelfCheck::Exact), with(SelfCheck::Differs)) {
        (0, 0) => {
            "Not checked: this is not the recorded configuration, or the real cache's state was not recorded.".into()
        }
        (exact, 0) => format!("The model matches the real library exactly for {}.", counted(exact, "cache")),
        (_, differing) => format!("The model differs from the real library for {}.", counted(differing, "cache")),
    };
    let (kinds, datasets, memory) = (table(&kinds), datasets_text(replay), size(replay.resident_bytes));
    let missing = Some(ranges(&replay.missing_ranks)).filter(|ranks| !ranks.is_empty());
    let missing = missing.map(|ranks| format!("These ranks left no recording: {ranks}.\n")).unwrap_or_default();
    format!("{text}\n{kinds}\n{datasets}{verdict}\nThe caches take about {memory} of memory.\n{missing}")
}

/// Those of one name count together.
fn datasets_text(replay: &Replay) -> String {
    let mut by_name = BTreeMap::<&str, (ChunkCounts, u64)>::new();
    for dataset in &replay.datasets {
        let (counts, wanted) = by_name.entry(&dataset.name).or_default();
        counts.add(&dataset.counts, 1);
        *wanted = wanted.saturating_add(dataset.bytes_wanted);
    }
    let mut by_name = Vec::from_iter(by_name);
    by_name.sort_by_key(|(_, (counts, _))| std::cmp::Reverse(counts.bytes_read.saturating_add(counts.bytes_written)));
    let row = |&(name, (counts, wanted)): &(&str, (ChunkCounts, u64))| {
        let repeated = counts.reads.saturating_sub(counts.first_reads);
        vec![
            printable(name),
            count(counts.reads),
            count(repeated),
            size(counts.bytes_read),
            size(wanted),
            count(counts.writes),
        ]
    };
    let heading = ["chunked dataset", "reads", "repeated", "read", "wanted", "writes"].map(String::from).to_vec();
    let rows = Vec::from_iter([heading].into_iter().chain(by_name.iter().take(MOST_DATASETS).map(row)));
    if by_name.is_empty() { String::new() } else { table(&rows) + "\n" }
}
