//! The report of a rewritten file.

use super::parts::{Bar, bars, to_copy, warnings};
use super::scale::Unit;
use super::{Page, Section, chunk_grid};
use crate::repacking::{cost, gain, kinds, layout_text, lead, slower_text};
use maud::{Markup, html};
use proftune_hdf5::{Picture, Repacking};

impl Page {
    /// The old and new layouts under the program's selections, and what the change gains and costs.
    pub fn of_repacking(repacking: &Repacking) -> Page {
        let has_figures = repacking.bytes_after.is_some() || repacking.verified.is_some();
        let sections = [
            has_figures.then(|| Section { id: "measured", title: "What it gains and costs", body: figures(repacking) }),
            (!repacking.datasets.is_empty()).then(|| Section {
                id: "layouts",
                title: "Layouts",
                body: layouts(repacking),
            }),
        ];
        let lead = html! {
            p.lead { (lead(repacking)) }
            @if let Some(gain) = gain(repacking) { p.lead { (gain) } }
            (warnings(&repacking.warnings))
        };
        Page::framed("A new layout for an HDF5 file", lead, html! {}, sections.into_iter().flatten().collect())
    }
}

fn figures(repacking: &Repacking) -> Markup {
    let figure = |caption, unit, values: [f64; 2]| {
        let row = |(label, value): (&str, f64)| Bar { label: label.into(), values: vec![value] };
        bars(caption, unit, &[""], &Vec::from_iter(["original", "repacked"].into_iter().zip(values).map(row)))
    };
    html! {
        .pair {
            @if let Some(runs) = repacking.verified.map(|proof| [proof.baseline, proof.repacked]) {
                (figure("Wall time", Unit::Seconds, runs.map(|run| run.wall_seconds)))
                (figure("Peak memory", Unit::Bytes, runs.map(|run| run.peak_rss as f64)))
            }
            @if let Some(after) = repacking.bytes_after {
                (figure("File size", Unit::Bytes, [repacking.bytes_before as f64, after as f64]))
            }
        }
        @if let Some(cost) = cost(repacking) { p { (cost) } }
    }
}

fn layouts(repacking: &Repacking) -> Markup {
    html! {
        @for (dataset, name) in kinds(repacking) {
            h3 { (name) }
            p {
                "It had " (layout_text(&dataset.old_chunk, &dataset.old_filters))
                ", and now has " (layout_text(&dataset.chunk, &dataset.filters)) ". " (slower_text(dataset).unwrap_or_default())
            }
            @if let Some(picture) = &dataset.picture {
                .pair {
                    @for (label, chunk) in [("Before", &dataset.old_chunk), ("After", &dataset.chunk)] {
                        (chunk_grid::figure(&Picture { label: label.into(), chunk: chunk.clone(), ..picture.clone() }))
                    }
                }
            }
            p { "To create the dataset this way:" }
            (to_copy(&dataset.source_arguments.join("\n")))
        }
    }
}
