//! The costliest chunked datasets, as facts.

use super::ChunkCounts;
use super::chunks::shape_for;
use crate::latency::Latency;
use crate::search::DatasetTotal;
use proftune_rules::Fact;
use proftune_wire::chunks::Filter;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub(crate) fn shape_text(lengths: &[u64]) -> String {
    Vec::from_iter(lengths.iter().map(u64::to_string)).join("x")
}

/// As one word for the shell, unless it cannot be printed as it is.
fn quoted(text: &[u8]) -> Option<String> {
    let text = std::str::from_utf8(text).ok().filter(|text| !text.contains(char::is_control))?;
    shlex::try_quote(text).ok().map(Into::into)
}

fn quoted_path(path: &[u8]) -> Option<String> {
    quoted(&[if path.starts_with(b"-") { &b"./"[..] } else { b"" }, path].concat())
}

/// The shell command that makes a copy of the file in the layout that suits the program.
pub(crate) fn repack_command(path: &[u8], options: &str) -> Option<String> {
    let given = Path::new(OsStr::from_bytes(path));
    let ending = given.extension().map_or(Vec::new(), |ending| [b".", ending.as_bytes()].concat());
    let out = [path.strip_suffix(&ending[..])?, b".repacked", &ending].concat();
    Some(format!("proftune repack {} --out {}{options} -- PROGRAM ARGS", quoted_path(path)?, quoted_path(&out)?))
}

pub(super) fn fact(
    place: usize,
    total: &DatasetTotal,
    tuned: &ChunkCounts,
    latency: Latency,
    at: Option<&str>,
) -> Fact {
    let closed = &total.sum;
    let (dataset, counts) = (&closed.dataset, &closed.counts[0]);
    let seconds = |counts: &ChunkCounts| counts.seconds(closed.rate) + latency.seconds(counts.reads, counts.writes);
    let [chunk, lengths, selection] = [0, 1, 2].map(|part| Vec::from_iter(dataset.axes.iter().map(|axis| axis[part])));
    let (chunk, better) =
        (shape_text(&chunk), shape_text(&shape_for(&lengths, &selection, dataset.element_size.into())));
    Fact::about("chunked_dataset", &place.to_string())
        .with("dataset", &*total.label)
        .with("path", &*String::from_utf8_lossy(&closed.path))
        .with_known("at", at)
        .with("is_costliest", place == 0)
        .with_known("latest_command", repack_command(&closed.path, " --newer-format"))
        .with("chunk", chunk)
        .with("selection", shape_text(&selection))
        .with_known("command", repack_command(&closed.path, ""))
        .with("better_chunk", better)
        .with("opens", closed.opens)
        .with("file_opens", closed.file_opens)
        .with("chunk_bytes", closed.chunk_bytes())
        .with("is_filtered", dataset.filter != Filter::None)
        .with("cache_bytes", dataset.own.nbytes)
        .with("cache_slots", dataset.own.nslots)
        .with("bytes_wanted", closed.bytes_wanted)
        .with("bytes_touched", closed.bytes_touched)
        .with("reads", counts.reads)
        .with("tuned_reads", tuned.reads)
        .with("writes", counts.writes)
        .with("bytes_read", counts.bytes_read)
        .with("tuned_bytes_read", tuned.bytes_read)
        .with("bytes_written", counts.bytes_written)
        .with("seconds", seconds(counts))
        .with("tuned_seconds", seconds(tuned))
}
