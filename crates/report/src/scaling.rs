//! `proftune profile scaling`.

use super::findings::advice_text;
use super::json::advice_value;
use super::listing::Heading::*;
use super::listing::{Unit, listing, more_events, note};
use super::{Advised, Form, Render, records};
use proftune_base::mention;
use proftune_base::units::{count, percent};
use proftune_profile::ValueType;
use proftune_profile::analysis::{Growth, Scaling, ScalingPoint, Term};
use serde_json::{Value, json};

const COLUMNS: [&str; 10] = [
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
        })
    });
    json!({"event": growth.event, "values": growth.values, "fit": fit})
}

fn point_value(point: &ScalingPoint) -> Value {
    json!({
        "ranks": point.ranks,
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
                let head = json!({
                    "metric": result.metric,
                    "weak": result.weak,
                    "target": result.target,
                    "points": Value::from_iter(result.points.iter().map(point_value)),
                    "advice": Value::from_iter(self.findings.advice.iter().map(advice_value)),
                });
                records::json(head, "events", records)
            }
        }
    }
}

fn text(scaling: &Scaling, width: usize) -> String {
    let unit = Unit::of(&scaling.metric, ValueType::Exclusive);
    let kind = if scaling.weak {
        "Weak scaling: the problem grows"
    } else {
        &format!("Strong scaling: the problem is fixed (see {})", mention::option("weak"))
    };
    let points = scaling.points.iter().map(|point| {
        let (speedup, efficiency) =
            if scaling.weak { (point.weak_speedup, point.weak_efficiency) } else { (point.speedup, point.efficiency) };
        vec![
            count(point.ranks as u64),
            count(point.runs as u64),
            unit.show(point.time),
            format!("{speedup:.2}"),
            percent(efficiency),
        ]
    });
    let headings =
        [Figure("ranks"), Optional("runs"), Figure(&scaling.metric), Figure("speedup"), Figure("efficiency")];
    let text = format!("{}\n{}\n", note(&format!("{kind}."), width), listing(&headings, points, width));
    let (last, is_fitted) = (scaling.points.len() - 1, scaling.points.len() >= 3);
    let [at_first, at_last, at_target] = [scaling.points[0].ranks, scaling.points[last].ranks, scaling.target]
        .map(|ranks| format!("at {}", count(ranks as u64)));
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
            let model = format!("{}{}", if fit.base_term == Term::Inverse { "1/p + " } else { "" }, fit.term.name());
            let range = format!("{} to {}", unit.show(fit.low), unit.show(fit.high));
            [model, unit.show(fit.predicted), range, percent(fit.share), percent(fit.error)]
        });
        let cells = [growth.event.clone(), unit.show(growth.values[0]), unit.show(growth.values[last])];
        cells.into_iter().chain(fitted.into_iter().filter(|_| is_fitted)).collect()
    });
    let caveat = if is_fitted { String::new() } else { note("Fitting each event's growth needs three sizes.", width) };
    text + &listing(&headings[..if is_fitted { headings.len() } else { 3 }], rows, width)
        + &more_events(scaling.unlisted, width)
        + &caveat
}
