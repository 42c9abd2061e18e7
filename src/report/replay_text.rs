//! A replay as tables.

use super::table::{printable, table};
use crate::cache::{EntryKind, KindCounts, Replay, SelfCheck};
use crate::units::{count, counted, size};
use std::collections::BTreeMap;

const MOST_FILES: usize = 20;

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
        files.push([cells(printable(&file.path.to_string_lossy()), &file.total), extra.into()].concat());
    }
    let mut text = table(&files);
    if replay.files.len() > MOST_FILES {
        text += &format!("  and {} more, which --json lists\n", count((replay.files.len() - MOST_FILES) as u64));
    }

    let mut by_kind: BTreeMap<EntryKind, KindCounts> = BTreeMap::new();
    for (kind, counts) in replay.files.iter().flat_map(|file| &file.by_kind) {
        by_kind.entry(*kind).or_default().add(counts);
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
    format!("{text}\n{}\n{verdict}\nThe caches take about {} of memory.\n", table(&kinds), size(replay.resident_bytes))
}
