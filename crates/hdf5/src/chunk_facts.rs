//! The costliest chunked datasets, as facts.

use super::ChunkCounts;
use super::chunks::ClosedDataset;
use crate::latency::Latency;
use crate::search::DatasetTotal;
use proftune_rules::Fact;
use proftune_wire::chunks::Filter;

/// A chunk should fit HDF5's smallest default cache, and be worth its entry in the index.
const LARGEST_GOOD_CHUNK: u64 = 1 << 20;
const SMALLEST_GOOD_CHUNK: u64 = 8 << 10;

fn shape_text(lengths: impl IntoIterator<Item = u64>) -> String {
    Vec::from_iter(lengths.into_iter().map(|length| length.to_string())).join("x")
}

/// As one word for the shell, unless it cannot be printed as it is.
fn quoted(text: &[u8]) -> Option<String> {
    let text = std::str::from_utf8(text).ok().filter(|text| !text.contains(char::is_control))?;
    shlex::try_quote(text).ok().map(Into::into)
}

/// A shell command that makes `output`, a copy of the file with chunks of `shape`, whole or not at all.
///
/// h5repack alone exits with 0 after it drops a dataset whose filter is a plugin, or breaks the references in a
/// compound type, and h5diff misses the second. So a file with any such filter or reference is refused, and the copy
/// is compared. `ln` then names it, because that never replaces a file.
fn repack_command(closed: &ClosedDataset, options: &str, shape: &str, output: &str) -> Option<String> {
    let (name, path) = (&closed.dataset.name, &closed.path);
    // h5repack splits its argument at these, and takes no name to mean every dataset.
    if name.is_empty() || name.iter().any(|byte| b":,".contains(byte)) {
        return None;
    }
    let layout = quoted(&[name, &b":CHUNK="[..], shape.as_bytes()].concat())?;
    let file = quoted(&[if path.starts_with(b"-") { &b"./"[..] } else { b"" }, path].concat())?;
    let steps = [
        "d=$(mktemp -d repack.XXXXXX)",
        r#"trap 'rm -r "$d"' EXIT"#,
        &format!(r#"h5dump -pH {file} >"$d/old""#),
        r#"! grep -E 'USER_DEFINED_FILTER|H5T_REFERENCE' "$d/old""#,
        &format!(r#"h5repack{options} -l {layout} {file} "$d/new""#),
        &format!(r#"h5diff {file} "$d/new""#),
        &format!(r#"ln -T "$d/new" {output}"#),
    ];
    Some(format!("({})", steps.join(" && ")))
}

/// The shape of the program's selections, halved or doubled to a good size.
fn shape_for(axes: &[[u64; 3]], element_size: u64) -> Vec<u64> {
    let mut shape = Vec::from_iter(axes.iter().map(|&[_, length, selected]| selected.min(length).max(1)));
    let bytes =
        |shape: &[u64]| shape.iter().fold(element_size.max(1), |product, &length| product.saturating_mul(length));
    while bytes(&shape) > LARGEST_GOOD_CHUNK
        && let Some(longest) = shape.iter_mut().filter(|length| **length > 1).max()
    {
        *longest = longest.div_ceil(2);
    }
    while bytes(&shape) < SMALLEST_GOOD_CHUNK
        && let Some((length, axis)) = shape.iter_mut().zip(axes).rfind(|(length, axis)| **length < axis[1])
    {
        *length = (*length * 2).min(axis[1]);
    }
    shape
}

pub(super) fn fact(place: usize, total: &DatasetTotal, tuned: &ChunkCounts, latency: Latency) -> Fact {
    let closed = &total.sum;
    let (dataset, counts) = (&closed.dataset, &closed.counts[0]);
    let seconds = |counts: &ChunkCounts| counts.seconds(dataset.filter) + latency.seconds(counts.reads, counts.writes);
    let better = shape_text(shape_for(&dataset.axes, dataset.element_size.into()));
    let chunk = shape_text(dataset.axes.iter().map(|axis| axis[0]));
    Fact::about("chunked_dataset", &place.to_string())
        .with("dataset", &*total.label)
        .with("path", &*String::from_utf8_lossy(&closed.path))
        .with("is_costliest", place == 0)
        // Without a layout, h5repack copies the old index as it is.
        // The bounds name 1.10, because `--latest` of HDF5 2 writes what no 1.x can read.
        .with_known("latest_command", repack_command(closed, " --low=2 --high=2", &chunk, "latest.h5"))
        .with("chunk", chunk)
        .with("selection", shape_text(dataset.axes.iter().map(|axis| axis[2])))
        .with_known("command", repack_command(closed, "", &better, "rechunked.h5"))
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
