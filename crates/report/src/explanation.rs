//! An explanation as text, JSON and CSV: where the time goes, why, and what costs most.

use super::findings::advice_text;
use super::json::advice_value;
use super::listing::{Heading, listing, note};
use super::table::WIDTH;
use super::{Form, Render, records};
use proftune_base::units::{count, counted, seconds, size};
use proftune_base::{memory, mention};
use proftune_hdf5::{DatasetCost, Explanation, MemoryUse, ProcessCost, SiteCost, TimeSplit};
use serde_json::{Value, json};

const MOST_ROWS: usize = 5;
/// Less memory than this is not worth a line.
const NOTABLE_MEMORY: u64 = 16 << 20;

/// Its CSV lists the datasets.
impl Render for Explanation {
    fn render(&self, form: Form) -> String {
        let columns =
            ["path", "name", "opens", "reads", "writes", "bytes_wanted", "bytes_moved", "seconds", "location"];
        match form {
            Form::Text(width) => text(self, if width == 0 { WIDTH } else { width }),
            Form::Json => records::json(summary_value(self), "datasets", self.datasets.iter().map(dataset_value)),
            Form::Csv => records::csv(&columns, self.datasets.iter().map(dataset_value)),
        }
    }
}

/// Each part with its name, as the reader is told it.
pub(super) fn parts(time: &TimeSplit) -> [(&'static str, f64); 4] {
    [
        ("the codec", time.codec),
        ("the storage", time.storage),
        ("the rest of HDF5", time.library),
        ("outside HDF5", time.outside),
    ]
}

/// The sentences that say where the time and the memory go.
pub(super) fn lead(explanation: &Explanation) -> String {
    let wall = seconds(explanation.wall_seconds);
    let Some(time) = explanation.time else {
        return if explanation.wall_seconds > 0.0 { format!("The recorded run took {wall}.") } else { String::new() };
    };
    let mut parts = parts(&time);
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    let share = |&(name, part): &(&str, f64)| {
        let preposition = if name.starts_with("the") { "in " } else { "" };
        format!("{:.0}% {preposition}{name}", 100.0 * part / time.total().max(f64::MIN_POSITIVE))
    };
    let [first, second, third, fourth] = parts.each_ref().map(share);
    let subject = match explanation.processes.len() {
        0 | 1 => ":".into(),
        processes => format!(". Its {} took {} together:", counted(processes as u64, "process"), seconds(time.total())),
    };
    format!(
        "The run took {wall}{subject} {first}, {second}, {third} and {fourth}.{}",
        memory_sentence(&explanation.memory)
    )
}

/// How much was accelerated and why the rest was not, or else what the accelerator would save.
pub(super) fn acceleration(explanation: &Explanation) -> String {
    let shares = &explanation.acceleration;
    let bytes = |is_accelerated| {
        let chosen = shares.iter().filter(|share| share.is_accelerated == is_accelerated);
        chosen.fold(0.0, |sum, share| sum + share.bytes as f64)
    };
    let all = bytes(true) + bytes(false);
    if all == 0.0 {
        let hint = |gain| {
            format!("The accelerator was off; under {} it would save about {}.", mention::call("run"), seconds(gain))
        };
        return explanation.accelerator_gain().map(hint).unwrap_or_default();
    }
    let list = |is_accelerated, opening: &str| {
        let notable =
            shares.iter().filter(|share| share.is_accelerated == is_accelerated && share.bytes as f64 >= all / 200.0);
        let parts = notable.map(|share| format!("{:.0}% {}", 100.0 * share.bytes as f64 / all, share.description));
        Some(Vec::from_iter(parts).join("; "))
            .filter(|parts| !parts.is_empty())
            .map(|parts| format!("{opening}{parts}"))
    };
    format!(
        "Of the {} that went through filters, {:.0}% was accelerated{}{}.",
        size(all as u64),
        100.0 * bytes(true) / all,
        list(true, ": ").unwrap_or_default(),
        list(false, ". The rest was left to HDF5: ").unwrap_or_default(),
    )
}

fn memory_sentence(memory: &MemoryUse) -> String {
    let parts = [
        (memory.chunk_caches, "chunk caches"),
        (memory.identifiers, "identifiers that are never closed"),
        (memory.transfers, "HDF5's work on reads and writes"),
        (memory.metadata, "metadata and open objects"),
    ];
    let notable = parts.into_iter().filter(|&(bytes, _)| bytes >= NOTABLE_MEMORY.max(memory.peak / 5));
    let notable = Vec::from_iter(notable.map(|(bytes, name)| format!("{} for {name}", size(bytes))));
    match notable.is_empty() {
        true => String::new(),
        false => format!(" Its memory peaked at {}, with about {}.", size(memory.peak), notable.join(" and ")),
    }
}

pub(super) fn process_name(process: &ProcessCost) -> String {
    let name = process.rank.map_or(process.program.clone(), |rank| format!("rank {rank}"));
    format!("{name} on {}", process.host)
}

fn table<T>(headings: &[Heading], items: &[T], width: usize, row: impl Fn(&T) -> Vec<String>) -> String {
    let more = (items.len() > MOST_ROWS).then(|| format!("and {} more\n", count((items.len() - MOST_ROWS) as u64)));
    match items {
        [] => String::new(),
        _ => {
            format!("\n{}{}", listing(headings, items.iter().take(MOST_ROWS).map(row), width), more.unwrap_or_default())
        }
    }
}

fn text(explanation: &Explanation, width: usize) -> String {
    use Heading::*;
    let warnings: String = explanation
        .warnings
        .iter()
        .map(|warning| note(&format!("Note: {}.", warning.trim_end_matches('.')), width.min(WIDTH)))
        .collect();
    let advice = match (&explanation.advice[..], explanation.time) {
        ([], Some(_)) => "\nNo rule found a cause worth curing.\n".into(),
        (advice, _) => advice_text(advice, width),
    };
    let in_hdf5: f64 = explanation.sites.iter().map(|site| site.seconds).sum();
    let is_notable = |site: &&SiteCost| site.location.contains(':') || site.seconds >= 0.02 * in_hdf5;
    let sites = Vec::from_iter(explanation.sites.iter().filter(is_notable));
    let sites = table(&[Text("site"), Text("mostly"), Figure("calls"), Figure("time")], &sites, width, |site| {
        vec![site.location.clone(), site.function.clone(), count(site.calls), seconds(site.seconds)]
    });
    let headings = [
        Text("dataset"),
        Text("file"),
        Optional("opens"),
        Figure("reads"),
        Figure("writes"),
        Optional("wanted"),
        Optional("moved"),
        Figure("time"),
    ];
    let datasets = table(&headings, &explanation.datasets, width, |dataset| {
        let counts = [dataset.opens, dataset.reads, dataset.writes].map(count);
        let rest = [size(dataset.bytes_wanted), size(dataset.bytes_moved), seconds(dataset.seconds)];
        [dataset.name.clone(), dataset.path.display().to_string()].into_iter().chain(counts).chain(rest).collect()
    });
    let files = table(&[Text("file"), Figure("opens"), Figure("time")], &explanation.files, width, |file| {
        vec![file.path.display().to_string(), count(file.opens), seconds(file.seconds)]
    });
    let several = if explanation.processes.len() > 1 { &explanation.processes[..] } else { &[] };
    let headings = [Text("process"), Figure("codec"), Figure("storage"), Figure("library"), Figure("outside")];
    let processes = table(&headings, several, width, |process| {
        [process_name(process)].into_iter().chain(parts(&process.time).map(|part| seconds(part.1))).collect()
    });
    let opening = format!("{} {}", lead(explanation), acceleration(explanation));
    [note(opening.trim(), width.min(WIDTH)), warnings, advice, sites, datasets, files, processes].concat()
}

fn time_value(&TimeSplit { codec, storage, library, outside, .. }: &TimeSplit) -> Value {
    json!({"codec": codec, "storage": storage, "library": library, "outside": outside})
}

fn dataset_value(dataset: &DatasetCost) -> Value {
    let DatasetCost { name, opens, reads, writes, bytes_wanted, bytes_moved, seconds, location, .. } = dataset;
    json!({
        "path": dataset.path.to_string_lossy(), "name": name, "opens": opens, "reads": reads, "writes": writes,
        "bytes_wanted": bytes_wanted, "bytes_moved": bytes_moved, "seconds": seconds,
        "codec_seconds": dataset.time.codec, "storage_seconds": dataset.time.storage, "location": location,
        "shape": dataset.shape, "layout": dataset.layout, "chunk": dataset.chunk, "type": dataset.element_type,
        "filters": dataset.filters,
    })
}

/// The keys that a tuning has too.
pub(super) fn overview_value(explanation: &Explanation) -> Value {
    let MemoryUse { peak, chunk_caches, transfers, metadata, identifiers, .. } = explanation.memory;
    memory::claim(1024 * explanation.sites.len());
    let sites = explanation.sites.iter().map(|site| {
        json!({"location": site.location, "function": site.function, "calls": site.calls, "seconds": site.seconds})
    });
    json!({
        "wall_seconds": explanation.wall_seconds,
        "time": explanation.time.as_ref().map(time_value),
        "memory": {"peak": peak, "chunk_caches": chunk_caches, "transfers": transfers, "metadata": metadata, "identifiers": identifiers},
        "warnings": explanation.warnings,
        "sites": Value::from_iter(sites),
    })
}

fn summary_value(explanation: &Explanation) -> Value {
    memory::claim(2048 * (explanation.files.len() + explanation.processes.len()));
    let files = explanation
        .files
        .iter()
        .map(|file| json!({"path": file.path.to_string_lossy(), "opens": file.opens, "seconds": file.seconds}));
    let processes = explanation.processes.iter().map(|ProcessCost { rank, host, program, time, peak_memory, .. }| {
        json!({"rank": rank, "host": host, "program": program, "time": time_value(time), "peak_memory": peak_memory})
    });
    let timeline = explanation.timeline.iter().map(|slice| {
        let TimeSplit { codec, storage, library, .. } = slice.time;
        json!({"start": slice.start, "seconds": slice.seconds, "codec": codec, "storage": storage, "library": library})
    });
    let mut value = overview_value(explanation);
    value["exit_status"] = json!(explanation.exit_status);
    value["acceleration"] = Value::from_iter(explanation.acceleration.iter().map(|share| {
        json!({"outcome": share.outcome, "description": share.description, "accelerated": share.is_accelerated, "bytes": share.bytes})
    }));
    value["accelerator_gain"] = json!(explanation.accelerator_gain());
    value["advice"] = explanation.advice.iter().map(advice_value).collect();
    (value["files"], value["processes"], value["timeline"]) =
        (files.collect(), processes.collect(), timeline.collect());
    value
}
