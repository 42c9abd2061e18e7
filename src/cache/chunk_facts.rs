//! The costliest chunked datasets, as facts.

use super::ChunkCounts;
use super::chunks::ClosedDataset;
use crate::advice::Fact;
use crate::inject::wire::chunks::Filter;

/// A chunk should fit HDF5's smallest default cache, and be worth its entry in the index.
const LARGEST_GOOD_CHUNK: u64 = 1 << 20;
const SMALLEST_GOOD_CHUNK: u64 = 8 << 10;

fn shape_text(lengths: impl IntoIterator<Item = u64>) -> String {
    Vec::from_iter(lengths.into_iter().map(|length| length.to_string())).join("x")
}

fn quoted(text: &[u8]) -> String {
    let text = String::from_utf8_lossy(text).replace(char::is_control, "?");
    shlex::try_quote(&text).map_or(text.clone(), Into::into)
}

/// As a word that no command takes for an option.
fn file_word(path: &[u8]) -> String {
    quoted(&[if path.starts_with(b"-") { &b"./"[..] } else { b"" }, path].concat())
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

/// `latency` is that of a read and of a write.
pub(super) fn fact(place: usize, closed: &ClosedDataset, tuned: &ChunkCounts, latency: [f64; 2]) -> Fact {
    let (dataset, counts) = (&closed.dataset, &closed.counts[0]);
    let seconds = |counts: &ChunkCounts| {
        counts.seconds(dataset.filter) + counts.reads as f64 * latency[0] + counts.writes as f64 * latency[1]
    };
    let name =
        if dataset.name.is_empty() { "a dataset with no name".into() } else { String::from_utf8_lossy(&dataset.name) };
    let better = shape_text(shape_for(&dataset.axes, dataset.element_size.into()));
    // h5repack splits its argument at these, and takes no name to mean every dataset.
    let can_name = !dataset.name.is_empty() && !dataset.name.iter().any(|byte| b":,".contains(byte));
    let chunk = shape_text(dataset.axes.iter().map(|axis| axis[0]));
    let repack = |options: &str, shape: &str, output: &str| {
        let layout = quoted(&[&dataset.name[..], b":CHUNK=", shape.as_bytes()].concat());
        can_name.then(|| format!("h5repack{options} -l {layout} {} {output}", file_word(&closed.path)))
    };
    Fact::about("chunked_dataset", &place.to_string())
        .with("dataset", &*name)
        .with("path", &*String::from_utf8_lossy(&closed.path))
        .with("is_costliest", place == 0)
        // Without a layout, h5repack copies the old index as it is.
        .with_known("latest_command", repack(" --latest", &chunk, "latest.h5"))
        .with("chunk", chunk)
        .with("selection", shape_text(dataset.axes.iter().map(|axis| axis[2])))
        .with_known("command", repack("", &better, "rechunked.h5"))
        .with("better_chunk", better)
        .with("opens", closed.opens)
        .with("chunk_bytes", closed.chunk_bytes())
        .with("is_filtered", dataset.filter != Filter::None)
        .with("cache_bytes", dataset.own.nbytes)
        .with("cache_slots", dataset.own.nslots)
        .with("bytes_wanted", closed.bytes_wanted)
        .with("bytes_touched", closed.bytes_touched)
        .with("reads", counts.reads)
        .with("tuned_reads", tuned.reads)
        .with("bytes_read", counts.bytes_read)
        .with("tuned_bytes_read", tuned.bytes_read)
        .with("bytes_written", counts.bytes_written)
        .with("seconds", seconds(counts))
        .with("tuned_seconds", seconds(tuned))
}
