//! The report of a tuning.

use super::chart::{Draw, Series, chart};
use super::parts::{Bar, bars, to_copy};
use super::scale::{Axis, Span, Unit};
use super::{Page, Section, explanation, links_to};
use crate::tuning_text::{self, how_to_settle, inconclusive_candidate, replayed, verdict};
use maud::{Markup, html};
use proftune_base::mention;
use proftune_hdf5::{Caller, EntryKind, Measurement, Prediction, Sample, Tuning};
use proftune_rules::Advice;
use proftune_settings::Language;

const SIDES: [&str; 2] = ["default", "recommended"];
/// Each side has the colour of its bars, and a second style for a second line.
const STYLES: [[usize; 2]; 2] = [[1, 3], [0, 2]];
const GREY: usize = 5;

impl Page {
    /// What to set, and what that gains and costs.
    pub fn of_tuning(tuning: &Tuning) -> Page {
        let has_chunks = tuning.baseline.chunks.reads > 0;
        let sections = [
            Some(Section { id: "settings", title: "Settings to copy", body: settings(tuning) }),
            Some(Section { id: "frontier", title: "What memory buys", body: frontier(tuning) }),
            Some(Section { id: "measured", title: "Predicted and measured", body: measured(tuning) }),
            Some(Section { id: "timeline", title: "The cache over time", body: timeline(tuning) }),
            Some(Section { id: "types", title: "Misses by entry type", body: by_type(tuning) }),
            has_chunks.then(|| Section { id: "chunks", title: "Chunk reads", body: chunks(tuning) }),
        ];
        let explained = tuning.explanation.iter().flat_map(explanation::sections);
        let sections = Vec::from_iter(sections.into_iter().flatten().chain(explained));
        let places = Vec::from_iter(sections.iter().map(Section::link));
        let lead = html! {
            p.lead { (tuning_text::lead(tuning)) }
            p.lead {
                @if inconclusive_candidate(tuning).is_some() { "The result is inconclusive. " (verdict(tuning)) }
                @else if is_changed(tuning) { (verdict(tuning)) }
                @else { (tuning_text::no_change(tuning)) }
            }
            p.note { (replayed(tuning)) }
        };
        Page::new("HDF5 cache tuning", lead, &tuning.advice, |advice| links_to(&places, support(advice)), sections)
    }
}

fn support(advice: &Advice) -> &'static [&'static str] {
    match advice.rule.as_str() {
        "cache_too_small" | "cache_entry_too_large" => &["timeline", "types"],
        "cache_too_large" | "cache_already_right" | "each_entry_read_once" => &["frontier", "timeline"],
        "group_needs_latest_format" | "chunk_index_needs_latest_format" => &["types"],
        "memory_limit_not_met" | "memory_limit_costs_time" | "chunk_cache_too_large" => &["frontier"],
        "chunk_cache_too_small" | "dataset_reopened" | "chunk_shape" => &["chunks", "selections", "measured"],
        _ => explanation::support(advice).unwrap_or(&["measured"]),
    }
}

fn is_changed(tuning: &Tuning) -> bool {
    !tuning.recommended.settings.is_empty()
}

/// The default alone, where nothing changes.
fn sides(tuning: &Tuning) -> &'static [&'static str] {
    &SIDES[..if is_changed(tuning) { 2 } else { 1 }]
}

fn settings(tuning: &Tuning) -> Markup {
    let settings = &tuning.recommended.settings;
    let mut languages = [
        ("C and C++", Language::C),
        ("h5py", Language::Python),
        ("Fortran", Language::Fortran),
        ("Java", Language::Java),
    ];
    let own = match tuning.caller {
        Caller::H5py => Language::Python,
        Caller::Fortran => Language::Fortran,
        Caller::Java => Language::Java,
        _ => Language::C,
    };
    languages.sort_by_key(|&(_, language)| language != own);
    html! {
        @if is_changed(tuning) {
            p {
                "Save this as " code { "cache.toml" } ", then " code { "proftune run --config cache.toml -- PROGRAM" }
                ". HDF5 does not store these settings in the file, so they are needed at every open."
            }
            (to_copy(&settings.emit(Language::Toml)))
            @if let Some(finding) = tuning_text::accelerator_finding(tuning) { p { (finding) } }
            @for (name, language) in languages {
                details { summary { "Or add this code: " (name) } (to_copy(&settings.emit(language))) }
            }
        } @else if let Some(candidate) = inconclusive_candidate(tuning) {
            p { "These settings are not proved yet. " (how_to_settle(candidate)) }
            (to_copy(&candidate.settings.emit(Language::Toml)))
        } @else {
            p { "Keep the settings that the program has." }
        }
    }
}

fn frontier(tuning: &Tuning) -> Markup {
    let memory = Axis { title: "cache memory", unit: Unit::Bytes, span: Span::Doubling };
    let plot = |caption: &str, title, unit, figure: fn(&Prediction) -> f64| {
        let point = |prediction: &Prediction| [prediction.resident_bytes as f64, figure(prediction)];
        // A cache that is far too small would flatten all the rest.
        let bearable = 3.0 * figure(&tuning.baseline).max(figure(&tuning.recommended));
        let points = tuning.frontier.iter().map(point).filter(|point| point[1] <= bearable);
        let marked = sides(tuning).iter().zip([&tuning.baseline, &tuning.recommended]).zip(STYLES);
        let marked =
            marked.map(|((name, one), [style, _])| Series::new(*name, Draw::Named, [point(one)]).styled(style));
        let series = Vec::from_iter(
            [Series::new("the best settings tried", Draw::Both, points).styled(GREY)].into_iter().chain(marked),
        );
        chart(html! { (caption) }, [memory, Axis { title, unit, span: Span::FromZero }], &series)
    };
    html! {
        .pair {
            (plot("Misses against memory", "metadata misses", Unit::Count("count"), |one| one.misses as f64))
            (plot("Time against memory", "predicted time", Unit::Seconds, |one| one.seconds))
            @if tuning.baseline.chunks.reads > 0 {
                (plot("Chunk reads against memory", "chunk reads", Unit::Count("count"), |one| one.chunks.reads as f64))
            }
        }
        p.note { "Settings over three times as bad as the two marked are left out. Choose another point with " (mention::option("memory")) "." }
    }
}

fn measured(tuning: &Tuning) -> Markup {
    let verified = tuning_text::measured(tuning);
    let kinds = &["predicted", "measured"][..if verified.is_some() { 2 } else { 1 }];
    let runs = verified.map(|verified| [verified.baseline, verified.recommended]);
    let figure = |caption, unit, predicted: fn(&Prediction) -> f64, real: &dyn Fn(&Measurement) -> f64| {
        let row = |(side, label): (usize, &&str)| {
            let predicted = predicted([&tuning.baseline, &tuning.recommended][side]);
            Bar {
                label: label.to_string(),
                values: [predicted].into_iter().chain(runs.map(|runs| real(&runs[side]))).collect(),
            }
        };
        bars(caption, unit, kinds, &Vec::from_iter(sides(tuning).iter().enumerate().map(row)))
    };
    let seconds = |run: &Measurement| run.wall_seconds + run.reads as f64 * tuning.added_latency.max(0.0);
    html! {
        .pair {
            (figure("Time", Unit::Seconds, |one| one.seconds, &seconds))
            (figure("Reads (count)", Unit::Count("count"), |one| one.reads as f64, &|run| run.reads as f64))
            (figure("Memory", Unit::Bytes, |one| one.resident_bytes as f64, &|run| run.peak_rss as f64))
        }
        p.note {
            @match verified {
                Some(verified) => {
                    "Measured figures are medians of " (verified.runs) " runs on the real library. Time is wall time"
                    @if tuning.added_latency > 0.0 { " with the read latency added" }
                    ", and is predicted as a sum over processes. Memory is predicted for the caches, and measured for \
                     the whole process: compare the changes."
                }
                None => "No settings were timed against the baseline, so nothing was measured.",
            }
        }
    }
}

fn timeline(tuning: &Tuning) -> Markup {
    let accesses = Axis { title: "time", unit: Unit::Count("cache accesses"), span: Span::FromZero };
    let each = || sides(tuning).iter().zip(&tuning.histories).zip(STYLES);
    let draw = if tuning.histories[0].timeline.len() < 8 { Draw::Both } else { Draw::Line };
    let sizes = each().flat_map(|((side, history), styles)| {
        let line = |what: &str, bytes: fn(&Sample) -> u64| {
            let points = history.timeline.iter().map(|at| [at.accesses as f64, bytes(at) as f64]);
            Series::new(format!("{side}: {what}"), draw, points)
        };
        [line("limit", |at| at.max_size).styled(styles[0]), line("held", |at| at.cur_size).styled(styles[1])]
    });
    let rates = each().map(|((side, history), [style, _])| {
        let earlier = [Sample::default()].into_iter().chain(history.timeline.iter().copied());
        let steps = earlier.zip(&history.timeline).filter(|(from, to)| to.accesses > from.accesses);
        let rate =
            |from: Sample, to: &Sample| 1.0 - (to.misses - from.misses) as f64 / (to.accesses - from.accesses) as f64;
        Series::new(*side, draw, steps.map(|(from, to)| [to.accesses as f64, rate(from, to)])).styled(style)
    });
    let size = Axis { title: "cache size", unit: Unit::Bytes, span: Span::FromZero };
    let rate = Axis { title: "hit rate", unit: Unit::Fraction, span: Span::Tight };
    html! {
        .pair {
            (chart(html! { "Cache size" }, [accesses, size], &Vec::from_iter(sizes)))
            (chart(html! { "Hit rate between samples" }, [accesses, rate], &Vec::from_iter(rates)))
        }
        p.note {
            "Replayed for the file whose misses cost most: " code { (tuning.costliest_file) }
            ". Sizes count entries as they are in the file; in memory they take more."
        }
    }
}

fn by_type(tuning: &Tuning) -> Markup {
    let row = |kind: EntryKind| Bar {
        label: kind.name().into(),
        values: tuning.histories.iter().map(|history| history.misses[kind.index()] as f64).collect(),
    };
    let mut rows =
        Vec::from_iter(EntryKind::all().map(row).filter(|row| row.values.iter().any(|&misses| misses > 0.0)));
    rows.sort_by(|a, b| b.values[0].total_cmp(&a.values[0]));
    bars("Misses (count), all files together", Unit::Count("count"), sides(tuning), &rows)
}

fn chunks(tuning: &Tuning) -> Markup {
    let reads = sides(tuning).iter().zip([tuning.baseline.chunks.reads, tuning.recommended.chunks.reads]);
    let reads = reads.chain([(&"fewest possible", tuning.baseline.chunks.first_reads)]);
    let rows = Vec::from_iter(reads.map(|(label, reads)| Bar { label: label.to_string(), values: vec![reads as f64] }));
    bars("Chunks read (count), as predicted", Unit::Count("count"), &[""], &rows)
}
