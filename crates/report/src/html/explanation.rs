//! The report of an explanation, whose sections also end that of a tuning.

use super::chart::{Draw, Series, chart};
use super::parts::{Bar, bars, cell, sortable, warnings};
use super::scale::{Axis, Span, Unit};
use super::{Page, Section, chunk_grid, links_to};
use crate::explanation::{acceleration, lead, parts, process_name};
use maud::{Markup, html};
use proftune_base::units::count;
use proftune_hdf5::{Explanation, TimeSlice};
use proftune_rules::Advice;

const MOST_ROWS: usize = 200;
const COUNT: Unit = Unit::Count("count");

impl Page {
    /// Where the time goes, why, and what the program selects.
    pub fn of_explanation(explanation: &Explanation) -> Page {
        let sections = sections(explanation);
        let places = Vec::from_iter(sections.iter().map(Section::link));
        let opening =
            html! { p.lead { (lead(explanation)) " " (acceleration(explanation)) } (warnings(&explanation.warnings)) };
        let links = |advice: &Advice| links_to(&places, support(advice).unwrap_or_default());
        Page::new("Where HDF5's time goes", opening, &explanation.advice, links, sections)
    }
}

/// The sections that bear out a finding of the call log.
pub(super) fn support(advice: &Advice) -> Option<&'static [&'static str]> {
    Some(match advice.rule.as_str() {
        "chunk_shape" | "strided_access" | "tiny_chunks" | "costly_selection" | "small_parallel_writes" => {
            &["selections", "datasets"]
        }
        "chunk_cache_too_small" | "dataset_reopened" | "many_small_calls" => &["selections", "datasets"],
        "compression_dominates" | "recompression" | "type_conversion" | "many_small_objects" => &["split", "datasets"],
        "many_attributes" | "leaked_identifiers" | "frequent_flushes" | "metadata_traffic" => &["sites"],
        "file_reopened" => &["files", "sites"],
        "outside_hdf5" => &["split"],
        "slow_io_rank" => &["processes"],
        _ => return None,
    })
}

pub(super) fn sections(explanation: &Explanation) -> Vec<Section> {
    let pictures = html! { .pair { @for picture in &explanation.pictures { (chunk_grid::figure(picture)) } } };
    let sections = [
        (explanation.time.is_some(), "split", "Where the time goes", split(explanation)),
        (!explanation.pictures.is_empty(), "selections", "Selections over the chunks", pictures),
        (!explanation.sites.is_empty(), "sites", "Sites", sites(explanation)),
        (!explanation.datasets.is_empty(), "datasets", "Datasets", datasets(explanation)),
        (!explanation.files.is_empty(), "files", "Files", files(explanation)),
        (explanation.processes.len() > 1, "processes", "Processes", processes(explanation)),
    ];
    sections
        .into_iter()
        .filter_map(|(is_shown, id, title, body)| is_shown.then_some(Section { id, title, body }))
        .collect()
}

fn split(explanation: &Explanation) -> Markup {
    let shares = parts(&explanation.time.unwrap_or_default());
    let rows = shares.map(|(name, seconds)| Bar { label: name.into(), values: vec![seconds] });
    let line = |part: usize| {
        let point = |slice: &TimeSlice| [slice.start + slice.seconds / 2.0, parts(&slice.time)[part].1 / slice.seconds];
        Series::new(shares[part].0, Draw::Line, explanation.timeline.iter().map(point))
    };
    let axes = [
        Axis { title: "time since the start", unit: Unit::Seconds, span: Span::FromZero },
        Axis { title: "busy, where one process is 100%", unit: Unit::Fraction, span: Span::FromZero },
    ];
    html! { .pair { (bars("Time, summed over processes", Unit::Seconds, &[""], &rows)) (chart(html! { "Timeline" }, axes, &[0, 1, 2].map(line))) } }
}

/// The costliest rows.
fn table<T>(headings: &[&str], items: &[T], row: impl Fn(&T) -> Markup) -> Markup {
    html! {
        (sortable(headings, html! { @for item in items.iter().take(MOST_ROWS) { tr { (row(item)) } } }))
        @if items.len() > MOST_ROWS { p.note { "The JSON form has " (count((items.len() - MOST_ROWS) as u64)) " more." } }
    }
}

fn sites(explanation: &Explanation) -> Markup {
    table(&["site", "mostly", "calls", "time"], &explanation.sites, |site| {
        html! {
            th scope="row" { (site.location) } td { (site.function) }
            (cell(COUNT, site.calls as f64)) (cell(Unit::Seconds, site.seconds))
        }
    })
}

fn datasets(explanation: &Explanation) -> Markup {
    let headings = ["dataset", "stored as", "opens", "reads", "writes", "wanted", "moved", "codec", "storage", "time"];
    table(&headings, &explanation.datasets, |dataset| {
        html! {
            th scope="row" { (dataset.name) " " span.note { (dataset.path.display()) " " (dataset.location) } }
            td.words {
                (chunk_grid::lengths(&dataset.shape)) " " (dataset.element_type) " " (dataset.layout) " "
                (chunk_grid::lengths(&dataset.chunk)) " " (dataset.filters.join(", "))
            }
            @for figure in [dataset.opens, dataset.reads, dataset.writes] { (cell(COUNT, figure as f64)) }
            @for bytes in [dataset.bytes_wanted, dataset.bytes_moved] { (cell(Unit::Bytes, bytes as f64)) }
            @for seconds in [dataset.time.codec, dataset.time.storage, dataset.seconds] { (cell(Unit::Seconds, seconds)) }
        }
    })
}

fn files(explanation: &Explanation) -> Markup {
    table(&["file", "opens", "time"], &explanation.files, |file| {
        html! {
            th scope="row" { (file.path.display()) } (cell(COUNT, file.opens as f64)) (cell(Unit::Seconds, file.seconds))
        }
    })
}

fn processes(explanation: &Explanation) -> Markup {
    table(&["process", "codec", "storage", "library", "outside", "peak memory"], &explanation.processes, |process| {
        html! {
            th scope="row" { (process_name(process)) }
            @for (_, seconds) in parts(&process.time) { (cell(Unit::Seconds, seconds)) }
            (cell(Unit::Bytes, process.peak_memory as f64))
        }
    })
}
