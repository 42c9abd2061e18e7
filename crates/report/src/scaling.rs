//! `proftune profile scaling`.

use super::findings::{advice_text, prose_width};
use super::json::advice_value;
use super::listing::Heading::*;
use super::listing::{Unit, listing, more_events, note};
use super::{Advised, Form, Render, records};
use proftune_base::mention;
use proftune_base::units::{count, in_full, percent};
use proftune_profile::analysis::{Fit, Growth, Scaling, ScalingPoint};
use proftune_profile::{ValueType, name};
use serde_json::{Value, json};

const COLUMNS: [&str; 11] = [
    "event",
    "fit/term",
    "fit/coefficient",
    "fit/base_term",
    "fit/base",
    "fit/error",
    "fit/predicted",
    "fit/low",
    "fit/high",
    "fit/share",
    "fit/supported",
];

fn record(growth: &Growth) -> Value {
    let fit = growth.fit.map(|fit| {
        json!({
            "term": fit.term.name(),
            "coefficient": fit.coefficient,
            "base_term": fit.base_term.name(),
            "base": fit.base,
            "error": fit.error,
            "predicted": fit.predicted,
            "low": fit.low,
            "high": fit.high,
            "share": fit.share,
            "supported": fit.is_supported,
        })
    });
    json!({"event": growth.event, "values": growth.values, "fit": fit})
}

fn point_value(point: &ScalingPoint) -> Value {
    json!({
        "ranks": point.ranks,
        "size": point.size,
        "runs": point.runs,
        "time": point.time,
        "speedup": point.speedup,
        "efficiency": point.efficiency,
        "weak_speedup": point.weak_speedup,
        "weak_efficiency": point.weak_efficiency,
    })
}

impl Render for Advised<Scaling> {
    fn render(&self, form: Form) -> String {
        let (result, records) = (&self.result, self.result.events.iter().map(record));
        match form {
            Form::Text(width) => text(result, width) + &advice_text(&self.findings.advice, width),
            Form::Csv => records::csv(&COLUMNS, records),
            Form::Json => {
                let prediction = result.prediction.map(|total| {
                    json!({"time": total.time, "low": total.low, "high": total.high, "supported": total.is_supported})
                });
                let head = json!({
                    "metric": result.metric,
                    "weak": result.weak,
                    "over": result.over,
                    "target": result.target,
                    "best_ranks": result.best().map(|best| best.ranks),
                    "prediction": prediction,
                    "points": Value::from_iter(result.points.iter().map(point_value)),
                    "advice": Value::from_iter(self.findings.advice.iter().map(advice_value)),
                });
                records::json(head, "events", records)
            }
        }
    }
}

pub fn model(fit: &Fit) -> String {
    if fit.is_supported { fit.model() } else { "no fit".into() }
}

/// The best size, the predicted total, and what will dominate it.
pub fn answer(scaling: &Scaling) -> String {
    let unit = Unit::of(&scaling.metric, ValueType::Exclusive);
    let (Some(best), [first, .., last]) = (scaling.best(), &scaling.points[..]) else { return String::new() };
    let [at_first, at_best, at_last] =
        [first, best, last].map(|point| format!("{} at {}", unit.show(point.time), scaling.size_name(point.size)));
    let measured = match () {
        _ if scaling.weak || scaling.over.is_some() => format!("The run goes from {at_first} to {at_last}."),
        _ if best.size == last.size => format!("The largest run is the fastest: {at_best}."),
        _ if last.time <= 1.01 * best.time => {
            format!("The fastest run is {at_best}. Larger runs are no faster: {at_last}.")
        }
        _ => format!("The fastest run is {at_best}. Larger runs are slower: {at_last}."),
    };
    let Some(total) = scaling.prediction else { return format!("{measured} A prediction needs three sizes.") };
    let (target, [time, low, high]) =
        (scaling.size_name(scaling.target as f64), [total.time, total.low, total.high].map(|time| unit.show(time)));
    let costliest = scaling.events.first().and_then(|growth| Some((name::label(&growth.event, true), growth.fit?)));
    match (total.is_supported, costliest) {
        (true, Some((event, fit))) => format!(
            "{measured} At {target} it would take {time} ({low} to {high}), with {} of that in {event}.",
            percent(fit.share)
        ),
        (_, costliest) => format!(
            "{measured} The runs cannot support a prediction for {target}, as too much of their time fits no model. A \
             guess is {time}{}. Measure more sizes, or repeat these.",
            costliest.map(|(event, _)| format!(", led by {event}")).unwrap_or_default()
        ),
    }
}

fn points(scaling: &Scaling, width: usize) -> String {
    let unit = Unit::of(&scaling.metric, ValueType::Exclusive);
    let rows = scaling.points.iter().map(|point| {
        let gains = match (&scaling.over, scaling.weak) {
            (Some(_), _) => vec![format!("{:.2}", point.speedup.recip())],
            (_, true) => vec![format!("{:.2}", point.weak_speedup), percent(point.weak_efficiency)],
            _ => vec![format!("{:.2}", point.speedup), percent(point.efficiency)],
        };
        [vec![in_full(point.size), count(point.runs as u64), unit.show(point.time)], gains].concat()
    });
    let first = [Figure(scaling.over.as_deref().unwrap_or("ranks")), Optional("runs"), Figure(&scaling.metric)];
    if scaling.over.is_some() {
        return listing(&[&first[..], &[Figure("times the first")]].concat(), rows, width);
    }
    let kind = match scaling.weak {
        true => "Weak scaling: the problem grows.".into(),
        false => format!("Strong scaling: the problem is fixed (see {}).", mention::option("weak")),
    };
    note(&kind, width) + &listing(&[&first[..], &[Figure("speedup"), Figure("efficiency")]].concat(), rows, width)
}

fn text(scaling: &Scaling, width: usize) -> String {
    let unit = Unit::of(&scaling.metric, ValueType::Exclusive);
    let text = format!("{}\n{}\n", note(&answer(scaling), prose_width(width)), points(scaling, width));
    let (last, is_fitted) = (scaling.points.len() - 1, scaling.points.len() >= 3);
    let [at_first, at_last, at_target] = [scaling.points[0].size, scaling.points[last].size, scaling.target as f64]
        .map(|at| format!("at {}", in_full(at)));
    let headings = [
        Name("event, mean over threads"),
        Optional(&at_first),
        Figure(&at_last),
        Figure("model"),
        Figure(&at_target),
        Figure("95% range"),
        Optional("share"),
        Optional("fit error"),
    ];
    let rows = scaling.events.iter().map(|growth| {
        let fitted = growth.fit.map_or(Default::default(), |fit| {
            let range = format!("{} to {}", unit.show(fit.low), unit.show(fit.high));
            let predicted = [unit.show(fit.predicted), range, percent(fit.share)];
            let [predicted, range, share] = predicted.map(|cell| if fit.is_supported { cell } else { "-".into() });
            [model(&fit), predicted, range, share, percent(fit.error)]
        });
        let cells = [growth.event.clone(), unit.show(growth.values[0]), unit.show(growth.values[last])];
        cells.into_iter().chain(fitted.into_iter().filter(|_| is_fitted)).collect()
    });
    text + &listing(&headings[..if is_fitted { headings.len() } else { 3 }], rows, width)
        + &more_events(scaling.unlisted, width)
}
