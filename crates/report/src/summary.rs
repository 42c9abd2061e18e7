//! `proftune profile summary`.

use super::listing::Heading::*;
use super::listing::{Unit, listing, more_events, note};
use super::{Form, Render, records};
use proftune_base::units::{amount, counted, percent};
use proftune_profile::analysis::{Summary, TopEvent};
use proftune_profile::{Event, EventKind, MetricRole, ValueType};
use serde_json::{Value, json};

const COLUMNS: [&str; 7] = ["event", "metric", "exclusive_sum", "inclusive_sum", "calls_sum", "share", "kind"];

impl Render for Summary {
    fn render(&self, form: Form) -> String {
        let (trial, records) = (&self.trial, self.top.iter().map(|row| record_of(self, row)));
        match form {
            Form::Text(width) => text_of(self, width),
            Form::Csv => records::csv(&COLUMNS, records),
            Form::Json => {
                let head = json!({
                    "name": trial.name(),
                    "threads": trial.threads().len(),
                    "events": trial.events().len(),
                    "user_events": trial.user_events().len(),
                    "metrics": trial.metrics(),
                    "time_metric": trial.metric_for(MetricRole::Time),
                    "main_event": trial.main_event().map(|(event, _)| event.name()),
                    "total": self.total,
                    "metadata": Value::from_iter(trial.metadata(None)),
                });
                records::json(records::with_caveats(head, trial), "top", records)
            }
        }
    }
}

fn event_of<'a>(summary: &'a Summary, row: &TopEvent) -> &'a Event {
    &summary.trial.events()[row.event]
}

fn record_of(summary: &Summary, row: &TopEvent) -> Value {
    let event = event_of(summary, row);
    json!({
        "event": event.name(),
        "metric": summary.metric,
        "exclusive_sum": row.exclusive_sum,
        "inclusive_sum": row.inclusive_sum,
        "calls_sum": row.calls_sum,
        "share": row.exclusive_sum / summary.total,
        "kind": event.kind().name(),
        "sample": event.kind() == EventKind::Sample,
        "groups": event.groups(),
    })
}

fn text_of(summary: &Summary, width: usize) -> String {
    let (trial, unit) = (&summary.trial, Unit::of(&summary.metric, ValueType::Exclusive));
    let sizes =
        [(trial.threads().len(), "thread"), (trial.events().len(), "event"), (trial.user_events().len(), "user event")];
    let sizes = sizes.map(|(number, noun)| counted(number as u64, noun)).join(", ");
    let mut text = note(&format!("{}: {sizes}. Metrics: {}.", trial.name(), trial.metrics().join(", ")), width);
    if trial.metric_for(MetricRole::Time).is_none() {
        text += &note("Time is missing: no metric is a clock or a count of cycles.", width);
    }

    text += &note(&format!("{} summed over threads: {} in all.", summary.metric, unit.show(summary.total)), width);
    let rows = summary.top.iter().map(|row| {
        let share = percent(row.exclusive_sum / summary.total);
        let share = if event_of(summary, row).kind().is_flat() { share } else { format!("({share})") };
        let [exclusive, inclusive] = [row.exclusive_sum, row.inclusive_sum].map(|sum| unit.show(sum));
        let per_call = unit.show(row.exclusive_sum / row.calls_sum);
        vec![event_of(summary, row).name().into(), exclusive, share, inclusive, amount(row.calls_sum), per_call]
    });
    let headings = [
        Name("event"),
        Figure("exclusive"),
        Figure("share"),
        Optional("inclusive"),
        Optional("calls"),
        Optional("per call"),
    ];
    text += &format!("\n{}", listing(&headings, rows, width));
    text += &more_events(summary.unlisted, width);
    if summary.top.iter().any(|row| !event_of(summary, row).kind().is_flat()) {
        text += &note("A share in parentheses is a sample's or a parameter's, and is also part of a timer's.", width);
    }
    text
}
