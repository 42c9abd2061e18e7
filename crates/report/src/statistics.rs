//! `proftune profile stats`.

use super::listing::Heading::*;
use super::listing::{Unit, listing, more_events, note, value_name};
use super::{Form, Render, records};
use proftune_base::mention;
use proftune_base::units::{count, counted};
use proftune_profile::analysis::{EventStatistics, Order, Statistics};
use serde_json::{Value, json};

const COLUMNS: [&str; 15] = [
    "event",
    "metric",
    "type",
    "kind",
    "threads",
    "threads_called",
    "total",
    "mean",
    "variance",
    "standard_deviation",
    "min",
    "min_thread",
    "max",
    "max_thread",
    "imbalance",
];

impl Render for Statistics {
    fn render(&self, form: Form) -> String {
        let (options, records) = (&self.options, self.events.iter().map(|row| record_of(self, row)));
        match form {
            Form::Text(width) => text_of(self, width),
            Form::Csv => {
                let quantiles = options.quantiles.iter().map(|fraction| format!("quantiles/{fraction}"));
                records::csv(&Vec::from_iter(COLUMNS.map(String::from).into_iter().chain(quantiles)), records)
            }
            Form::Json => {
                let head = json!({
                    "threads": self.trial.threads().len(),
                    "unit": self.unit(),
                    "called_only": options.called_only,
                    "population": options.population,
                });
                records::json(records::with_caveats(head, &self.trial), "events", records)
            }
        }
    }
}

fn record_of(statistics: &Statistics, row: &EventStatistics) -> Value {
    let (event, threads) = (statistics.event(row), statistics.trial.threads());
    json!({
        "event": event.name(),
        "metric": statistics.options.metric,
        "type": statistics.options.value_type.name(),
        "kind": event.kind().name(),
        "threads": row.threads,
        "threads_called": row.threads_called,
        "total": row.total,
        "mean": row.mean,
        "variance": row.variance,
        "standard_deviation": row.standard_deviation,
        "min": row.min,
        "min_thread": threads[row.min_thread].to_string(),
        "max": row.max,
        "max_thread": threads[row.max_thread].to_string(),
        "imbalance": row.imbalance,
        "quantiles": Value::from_iter(statistics.options.quantiles.iter().map(f64::to_string).zip(row.quantiles.iter().copied())),
    })
}

fn text_of(statistics: &Statistics, width: usize) -> String {
    let (options, threads) = (&statistics.options, statistics.trial.threads());
    let metric = options.metric.as_deref().unwrap_or_default();
    let (unit, adds_up) =
        (Unit::of(metric, options.value_type), statistics.adds_up() || options.order == Order::Imbalance);
    let absent = if options.called_only { "is left out" } else { "counts as 0" };
    let (value, across) = (value_name(metric, options.value_type), counted(threads.len() as u64, "thread"));
    let mut text =
        note(&format!("Statistics of {value} across {across}. One that never called an event {absent}."), width);
    if statistics.events.is_empty() {
        return text
            + &note(
                &format!(
                    "No event has such a value; see {} and {}.",
                    mention::option("value_type"),
                    mention::option("metric")
                ),
                width,
            );
    }
    let quantiles: Vec<_> =
        options.quantiles.iter().map(|fraction| format!("{}%", (fraction * 1e6).round() / 1e4)).collect();
    let mut headings =
        vec![Name("event"), Figure("mean"), Optional("std dev"), Optional("min (on)"), Figure("max (on)")];
    headings.extend([Figure("imbalance"), Optional("total")].into_iter().filter(|_| adds_up));
    headings.extend([Optional("threads")].into_iter().chain(quantiles.iter().map(|title| Optional(title))));
    let rows = statistics.events.iter().map(|row| {
        let extreme = |value, thread: usize| format!("{} ({})", unit.show(value), threads[thread].short());
        let mut cells =
            vec![statistics.event(row).name().into(), unit.show(row.mean), unit.show(row.standard_deviation)];
        cells.extend([extreme(row.min, row.min_thread), extreme(row.max, row.max_thread)]);
        cells.extend([row.imbalance, row.total].into_iter().filter(|_| adds_up).map(|value| unit.show(value)));
        cells.push(count(row.threads_called as u64));
        cells.extend(row.quantiles.iter().map(|&value| unit.show(value)));
        cells
    });
    text += &format!("\n{}", listing(&headings, rows, width));
    text += &more_events(statistics.unlisted, width);
    if adds_up {
        text += &note("Imbalance is the maximum less the mean: what perfect balance would recover.", width);
    }
    text
}
