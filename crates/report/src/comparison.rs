//! `proftune profile compare`.

use super::findings::advice_text;
use super::json::advice_value;
use super::listing::Heading::*;
use super::listing::{Unit, listing, more_events, note};
use super::{Advised, Form, Render, records};
use proftune_base::units::{counted, percent};
use proftune_profile::ValueType;
use proftune_profile::analysis::{Change, Comparison, Status};
use serde_json::{Value, json};

const COLUMNS: [&str; 8] =
    ["event", "status", "before", "after", "change", "relative_change", "p_value", "significant"];
const MOST_FIELDS: usize = 8;

fn record(change: &Change) -> Value {
    json!({
        "event": Some(&change.event).filter(|event| !event.is_empty()),
        "status": change.status.name(),
        "before": change.before,
        "after": change.after,
        "change": change.after - change.before,
        "relative_change": change.after / change.before - 1.0,
        "p_value": change.p_value,
        "significant": change.significant,
    })
}

impl Render for Advised<Comparison> {
    fn render(&self, form: Form) -> String {
        let (result, records) = (&self.result, self.result.events.iter().map(record));
        match form {
            Form::Text(width) => text(result, width) + &advice_text(&self.findings.advice, width),
            Form::Csv => records::csv(&COLUMNS, records),
            Form::Json => {
                let fields = result
                    .metadata
                    .iter()
                    .map(|[field, before, after]| json!({"field": field, "before": before, "after": after}));
                let head = json!({
                    "metric": result.metric,
                    "runs": result.runs,
                    "total": record(&result.total),
                    "failed": result.failed,
                    "metadata": Value::from_iter(fields),
                    "advice": Value::from_iter(self.findings.advice.iter().map(advice_value)),
                });
                records::json(head, "events", records)
            }
        }
    }
}

pub(super) fn chance(change: &Change) -> String {
    match (change.p_value, change.significant) {
        (Some(p), Some(true)) => format!("significant (p = {p:.1e})"),
        (Some(p), _) => format!("possibly chance (p = {p:.2})"),
        _ => "without repeated runs on each side, this may be chance".into(),
    }
}

pub(super) fn verdict(comparison: &Comparison) -> &'static str {
    let Change { before, after, significant, .. } = comparison.total;
    match () {
        _ if !comparison.is_time() => "",
        _ if significant == Some(false) || (after - before).abs() <= 0.01 * before => {
            "The run is about as fast as before. "
        }
        _ if after < before => "The run got faster. ",
        _ => "The run got slower. ",
    }
}

pub(super) fn changed(comparison: &Comparison) -> impl Iterator<Item = &Change> {
    comparison.events.iter().filter(|change| change.after != change.before)
}

fn text(comparison: &Comparison, width: usize) -> String {
    let (unit, total) = (Unit::of(&comparison.metric, ValueType::Exclusive), &comparison.total);
    let signed = |number: f64, shown: String| if number > 0.0 { format!("+{shown}") } else { shown };
    let relative = |change: &Change| match change.status {
        Status::Both if change.before == 0.0 => "from 0".into(),
        Status::Both => signed(change.after - change.before, percent(change.after / change.before - 1.0)),
        status => status.name().into(),
    };
    let [before, after] = comparison.runs.map(|runs| counted(runs as u64, "run"));
    let chance = chance(total);
    let (old, new) = (unit.show(total.before), unit.show(total.after));
    let mut text = note(
        &format!(
            "{}{} went from {old} ({before}) to {new} ({after}): {}; {chance}.",
            verdict(comparison),
            comparison.metric,
            relative(total)
        ),
        width,
    );
    for [field, before, after] in comparison.metadata.iter().take(MOST_FIELDS) {
        // Long values, such as paths, are shown from just before they differ.
        let same = before.chars().zip(after.chars()).take_while(|(a, b)| a == b).count().saturating_sub(20);
        let [before, after] = [before, after]
            .map(|value| String::from_iter("…".chars().take(same).chain(value.chars().skip(same).take(40))));
        text += &note(&format!("  {field}: {before} -> {after}"), width);
    }
    if changed(comparison).next().is_none() {
        return text + "No event changed.\n";
    }
    let rows = changed(comparison).map(|change| {
        let difference = change.after - change.before;
        let cells = [
            change.event.clone(),
            unit.show(change.before),
            unit.show(change.after),
            signed(difference, unit.show(difference)),
            relative(change),
        ];
        let p_value =
            change.p_value.map(|p| format!("{p:.3}{}", if change.significant == Some(true) { " *" } else { "  " }));
        cells.into_iter().chain(p_value).collect()
    });
    let headings =
        [Name("event, mean over threads"), Optional("before"), Figure("after"), Figure("change"), Figure("")];
    let headings = Vec::from_iter(headings.into_iter().chain(total.p_value.map(|_| Figure("p (* significant)"))));
    format!("{text}\n{}{}", listing(&headings, rows, width), more_events(comparison.unlisted, width))
}
