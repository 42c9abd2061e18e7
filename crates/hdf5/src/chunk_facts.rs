//! The costliest chunked datasets, as facts.

use super::ChunkCounts;
use super::chunks::shape_for;
use crate::latency::Latency;
use crate::search::DatasetTotal;
use proftune_rules::Fact;
use proftune_wire::chunks::Filter;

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

/// A shell command that copies the file, gives one dataset other chunks, and replaces nothing.
pub(crate) fn rechunk_command(path: &[u8], name: &[u8], chunk: &[u64], is_netcdf: bool) -> Option<String> {
    let shape = Some(shape_text(chunk)).filter(|shape| !shape.is_empty())?;
    if !is_netcdf {
        return repack_command(path, name, "", &shape, "rechunked.h5");
    }
    let variable =
        name.strip_prefix(b"/").filter(|name| name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_'))?;
    let (variable, lengths) = (String::from_utf8_lossy(variable), shape.replace('x', ","));
    let copy = format!(r#"nccopy -c {variable}:{lengths} {} "$d/new""#, quoted_path(path)?);
    Some(in_draft_folder(&[&copy], "rechunked.nc"))
}

/// The steps make `$d/new`, which `ln` then names, because that never replaces a file.
fn in_draft_folder(steps: &[&str], output: &str) -> String {
    let steps = steps.join(" && ");
    format!(r#"(d=$(mktemp -d repack.XXXXXX) && trap 'rm -r "$d"' EXIT && {steps} && ln -T "$d/new" {output})"#)
}

/// A shell command that makes `output`, a copy of the file with chunks of `shape`, whole or not at all.
///
/// h5repack alone exits with 0 after it drops a dataset whose filter is a plugin, or breaks the references in a
/// compound type, and h5diff misses the second. So a file with any such filter or reference is refused, and the copy
/// is compared.
fn repack_command(path: &[u8], name: &[u8], options: &str, shape: &str, output: &str) -> Option<String> {
    // h5repack splits its argument at these, and takes no name to mean every dataset.
    if name.is_empty() || name.iter().any(|byte| b":,*".contains(byte)) {
        return None;
    }
    let layout = quoted(&[name, &b":CHUNK="[..], shape.as_bytes()].concat())?;
    let file = quoted_path(path)?;
    let steps = [
        &format!(r#"h5dump -pH {file} >"$d/old""#),
        r#"! grep -E 'USER_DEFINED_FILTER|H5T_REFERENCE' "$d/old""#,
        &format!(r#"h5repack{options} -l {layout} {file} "$d/new""#),
        &format!(r#"h5diff {file} "$d/new""#),
    ];
    Some(in_draft_folder(&steps, output))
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
        // Without a layout, h5repack copies the old index as it is.
        // The bounds name 1.10, because `--latest` of HDF5 2 writes what no 1.x can read.
        .with_known(
            "latest_command",
            repack_command(&closed.path, &dataset.name, " --low=2 --high=2", &chunk, "latest.h5"),
        )
        .with("chunk", chunk)
        .with("selection", shape_text(&selection))
        .with_known("command", repack_command(&closed.path, &dataset.name, "", &better, "rechunked.h5"))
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
