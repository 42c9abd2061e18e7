//! A heat map of threads by events, as two bytes for each cell, which the script paints.

use super::scale::Unit;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use proftune_base::units::counted;
use proftune_profile::analysis::Statistics;
use proftune_profile::{ValueType, is_time, name};

/// The costliest, and then any of the most uneven.
const EVENTS: [usize; 2] = [30, 10];
/// With more threads, neighbours share a column, which shows the greatest of them.
const MOST_COLUMNS: usize = 16_384;

/// `work` is each thread's computation and I/O.
pub fn map(statistics: &Statistics, metric: usize, work: &[f64]) -> Markup {
    let trial = &statistics.trial;
    let mut rows = Vec::from_iter(statistics.events.iter().filter(|row| row.max > 0.0));
    let costliest = EVENTS[0].min(rows.len());
    rows[costliest..].sort_by(|a, b| b.imbalance.total_cmp(&a.imbalance));
    rows.truncate(EVENTS[0] + EVENTS[1]);
    let (unit, threads) = (Unit::of_metric(&trial.metrics()[metric]), trial.threads());
    let together = threads.len().div_ceil(MOST_COLUMNS);
    let names = Vec::from_iter(threads.iter().step_by(together).map(|thread| thread.short()));
    let are_ranks = threads.iter().all(|thread| thread.context == 0 && thread.thread == 0);
    let noun = if are_ranks { "rank" } else { "thread" };
    let row = |title: &str, label: &str, cells: &mut dyn Iterator<Item = (usize, f64)>| {
        let cells = Vec::from_iter(cells.filter(|(_, value)| value.is_finite()));
        let (slowest, max) = cells.iter().fold((0, 0.0), |most, &cell| if cell.1 > most.1 { cell } else { most });
        let mut levels = vec![0u16; names.len()];
        for (thread, value) in cells {
            levels[thread / together] =
                levels[thread / together].max((f64::from(u16::MAX) * value / max).round() as u16);
        }
        let bytes = Vec::from_iter(levels.into_iter().flat_map(u16::to_le_bytes));
        html! {
            .row {
                span.name title=(title) { (label) }
                canvas height="1" data-cells=(BASE64_STANDARD.encode(bytes)) data-max=(format!("{max:e}")) {}
                span.max { "max " (unit.show(max)) " on " (threads[slowest].short()) }
            }
        }
    };
    let all_work = "All work, without waiting";
    html! {
        .heat data-threads=(names.join(" ")) data-noun=(noun) data-time[is_time(&trial.metrics()[metric])] {
            .controls {
                button data-zoom="in" { "Zoom in" } button data-zoom="out" { "Zoom out" }
                span.key { "0%" i {} "100% of the row's max" }
                p.readout aria-live="polite" { "Point at a cell for its value. Drag across the map to zoom." }
            }
            .rows tabindex="0" role="group" aria-label="Heat map" {
                (row(all_work, all_work, &mut work.iter().copied().enumerate()))
                @for event in rows.iter().map(|row| statistics.event(row)) {
                    (row(event.name(), &name::label(event.name(), false), &mut event.called(metric, ValueType::Exclusive)))
                }
            }
            .row.scale { span {} .ticks {} span {} }
            p.axis { (noun) " (number)" }
        }
        p.note {
            "Exclusive " (trial.metrics()[metric]) " of " (counted(rows.len() as u64, "event"))
            ", the costliest and the most uneven. The first row is each " (noun) "'s computation and I/O, so its max \
             names the slowest. Lighter is more. The arrow keys move over the cells, and Escape leaves a zoom. "
            "Where " (noun) "s share a pixel, it shows the greatest."
            @if together > 1 { " Each column stands for " (together) " " (noun) "s, and is named for the first." }
        }
    }
}
