//! A heat map of threads by events, as a byte for each cell, which the script paints.

use super::scale::Unit;
use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{Markup, html};
use proftune_base::units::counted;
use proftune_profile::analysis::{EventStatistics, Statistics};
use proftune_profile::{ValueType, name};

/// The costliest, and then any of the most uneven.
const EVENTS: [usize; 2] = [30, 10];
/// With more threads, neighbours share a column, which shows the greatest of them.
const MOST_COLUMNS: usize = 16_384;

pub fn map(statistics: &Statistics, metric: usize) -> Markup {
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
    let levels = |row: &EventStatistics| {
        let mut levels = vec![0u8; names.len()];
        let cells = statistics.event(row).called(metric, ValueType::Exclusive);
        for (thread, value) in cells.filter(|(_, value)| value.is_finite()) {
            levels[thread / together] = levels[thread / together].max((255.0 * value / row.max).round() as u8);
        }
        levels
    };
    html! {
        .heat data-threads=(names.join(" ")) data-noun=(noun) {
            .controls {
                button data-zoom="in" { "Zoom in" } button data-zoom="out" { "Zoom out" }
                span.key { "0%" i {} "100% of the row's max" }
            }
            @for row in &rows {
                @let event = statistics.event(row);
                .row {
                    span.name title=(event.name()) { (name::label(event.name(), false)) }
                    canvas height="1" data-cells=(BASE64_STANDARD.encode(levels(row))) {}
                    span { "max " (unit.show(row.max)) " on " (threads[row.max_thread].short()) }
                }
            }
            .row { span {} .ticks {} span {} }
            p.axis { (noun) " (number)" }
        }
        p.readout aria-live="polite" { "Point at a cell for its value. Drag across the map to zoom." }
        p.note {
            "Exclusive " (trial.metrics()[metric]) " of " (counted(rows.len() as u64, "event"))
            ", the costliest and the most uneven. Lighter is more. "
            "Where " (noun) "s share a pixel, it shows the greatest."
            @if together > 1 { " Each column stands for " (together) " " (noun) "s, and is named for the first." }
        }
    }
}
