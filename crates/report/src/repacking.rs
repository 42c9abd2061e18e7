//! A rewritten file in each form: what changed, what that gains and costs, and how to create the file that way.

use super::json::{measurement_value, speedup_value};
use super::listing::note;
use super::table::{WIDTH, paragraph, printable, table};
use super::tuning_text::measured_time;
use super::{Form, Render, records};
use proftune_base::memory;
use proftune_base::units::{amount, counted, seconds, size};
use proftune_experiment::Verdict;
use proftune_hdf5::{NewLayout, Repacking};
use serde_json::{Value, json};

/// Its text has one width. Its CSV lists the datasets.
impl Render for Repacking {
    fn render(&self, form: Form) -> String {
        memory::claim(2048 * self.datasets.len());
        let datasets = self.datasets.iter().map(dataset_value);
        match form {
            Form::Text(_) => text(self),
            Form::Json => records::json(summary_value(self), "datasets", datasets),
            Form::Csv => records::csv(&["name", "shape", "old_chunk", "chunk", "old_filters", "filters"], datasets),
        }
    }
}

fn dataset_value(dataset: &NewLayout) -> Value {
    let NewLayout { name, shape, old_chunk, chunk, old_filters, filters, source_arguments, .. } = dataset;
    let slower =
        dataset.slower.iter().map(|access| json!({"selection": access.selection, "slowdown": access.slowdown}));
    json!({
        "name": name, "shape": shape, "chunk": chunk, "filters": filters, "old_chunk": old_chunk, "old_filters": old_filters,
        "source_arguments": source_arguments, "slower": Value::from_iter(slower),
    })
}

fn summary_value(repacking: &Repacking) -> Value {
    let verified = repacking.verified.map(|proof| {
        json!({
            "verdict": proof.verdict.name(),
            "speedup": speedup_value(proof.speedup),
            "runs": proof.runs,
            "baseline": measurement_value(&proof.baseline),
            "repacked": measurement_value(&proof.repacked),
        })
    });
    json!({
        "path": repacking.path.to_string_lossy(),
        "out": repacking.out.to_string_lossy(),
        "written": repacking.why_not_written.is_none(),
        "why_not_written": repacking.why_not_written,
        "bytes_before": repacking.bytes_before,
        "bytes_after": repacking.bytes_after,
        "rewrite_seconds": repacking.rewrite_seconds,
        "predicted_speedup": repacking.predicted_speedup,
        "verified": verified,
        "break_even_runs": repacking.break_even_runs,
        "warnings": repacking.warnings,
    })
}

fn shape_text(lengths: &[u64]) -> String {
    Vec::from_iter(lengths.iter().map(u64::to_string)).join("x")
}

pub(super) fn layout_text(chunk: &[u64], filters: &[String]) -> String {
    match (chunk, filters) {
        ([], _) => "no chunks".into(),
        (_, []) => format!("chunks of {} with no filter", shape_text(chunk)),
        _ => format!("chunks of {} with {}", shape_text(chunk), filters.join(" and ")),
    }
}

pub(super) fn lead(repacking: &Repacking) -> String {
    let (old, new) = (repacking.path.display(), repacking.out.display());
    match &repacking.why_not_written {
        Some(reason) => format!("Nothing was written: {reason}."),
        None => format!("Wrote {new}. It has every object and value of {old}, which is unchanged."),
    }
}

/// Nothing if no file was tried.
pub(super) fn gain(repacking: &Repacking) -> Option<String> {
    match repacking.verified {
        Some(proof) => {
            let memory = if proof.verdict == Verdict::Leaner { ", in less memory" } else { "" };
            Some(format!(
                "Measured over {} runs each: {}{memory}.",
                proof.runs,
                measured_time(proof.verdict, proof.speedup)
            ))
        }
        None if repacking.datasets.is_empty() => None,
        None => Some(format!("Predicted, not measured: {:.1} times as fast.", repacking.predicted_speedup)),
    }
}

pub(super) fn cost(repacking: &Repacking) -> Option<String> {
    let payback =
        repacking.break_even_runs.map(|runs| format!(", and has paid for itself after {}", counted(runs, "run")));
    let sentence =
        format!("Rewriting and comparing took {}{}.", seconds(repacking.rewrite_seconds), payback.unwrap_or_default());
    repacking.bytes_after.map(|_| sentence)
}

/// Datasets that got one layout: the first, and words for them all.
pub(super) fn kinds(repacking: &Repacking) -> impl Iterator<Item = (&NewLayout, String)> {
    repacking.datasets.chunk_by(|_, next| next.picture.is_none()).map(|alike| {
        let others =
            (alike.len() > 1).then(|| format!(" (and {})", counted(alike.len() as u64 - 1, "similar dataset")));
        (&alike[0], printable(&alike[0].name) + &others.unwrap_or_default())
    })
}

pub(super) fn slower_text(dataset: &NewLayout) -> Option<String> {
    let each = dataset.slower.iter().map(|access| {
        let what = if access.selection == dataset.shape { "all of it".into() } else { shape_text(&access.selection) };
        format!("{what} takes about {} times as long", amount(access.slowdown.round()))
    });
    (!dataset.slower.is_empty())
        .then(|| format!("Other selections become slower to read and write: {}.", Vec::from_iter(each).join("; ")))
}

fn figures(repacking: &Repacking) -> String {
    let mut rows = vec![["", "original", "repacked"].map(String::from)];
    rows.extend(repacking.bytes_after.map(|after| ["file size".into(), size(repacking.bytes_before), size(after)]));
    if let Some(proof) = repacking.verified {
        let (old, new) = (proof.baseline, proof.repacked);
        rows.extend([
            ["wall time".into(), seconds(old.wall_seconds), seconds(new.wall_seconds)],
            ["CPU time".into(), seconds(old.cpu_seconds), seconds(new.cpu_seconds)],
            ["peak memory".into(), size(old.peak_rss), size(new.peak_rss)],
        ]);
    }
    if rows.len() > 1 { table(&Vec::from_iter(rows.into_iter().map(Vec::from))) } else { String::new() }
}

fn text(repacking: &Repacking) -> String {
    let warnings = repacking.warnings.iter().map(|warning| format!("Note: {warning}."));
    let mut text: String = [lead(repacking)].into_iter().chain(warnings).map(|line| note(&line, WIDTH)).collect();
    for (dataset, name) in kinds(repacking) {
        let [old, new] = [(&dataset.old_chunk, &dataset.old_filters), (&dataset.chunk, &dataset.filters)]
            .map(|(chunk, filters)| layout_text(chunk, filters));
        text += &format!("\n{name}\n{}", paragraph(&format!("It had {old}, and now has {new}.")));
        text.extend(slower_text(dataset).as_deref().map(paragraph));
        text += "  To create the dataset this way:\n";
        text.extend(dataset.source_arguments.iter().map(|line| format!("    {line}\n")));
    }
    let [gain, cost] = [gain, cost].map(|sentence| sentence(repacking).as_deref().map(paragraph).unwrap_or_default());
    match gain + &figures(repacking) + &cost {
        outcome if outcome.is_empty() => text,
        outcome => format!("{text}\nWhat it gains and costs\n{outcome}"),
    }
}
