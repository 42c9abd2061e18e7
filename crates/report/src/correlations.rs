//! `proftune profile correlate`.

use super::listing::Heading::*;
use super::listing::{Unit, listing, note, value_name};
use super::{Form, Render, records};
use proftune_base::memory;
use proftune_base::mention;
use proftune_base::units::{amount, count, counted};
use proftune_profile::ValueType;
use proftune_profile::analysis::{Correlations, Pair, Series};
use serde_json::{Value, json};

const COLUMNS: [&str; 12] = [
    "baseline/event",
    "baseline/metric",
    "baseline/type",
    "comparison/event",
    "comparison/metric",
    "comparison/type",
    "correlation",
    "slope",
    "intercept",
    "p_value",
    "p_uncorrected",
    "threads",
];

impl Render for Correlations {
    fn render(&self, form: Form) -> String {
        let records = self.pairs.iter().map(|pair| record_of(self, pair));
        match form {
            Form::Text(width) => text_of(self, width),
            Form::Csv => records::csv(&COLUMNS, records),
            Form::Json => {
                let unpaired = self.constant.iter().chain(&self.incomplete);
                memory::claim(unpaired.map(|&index| 2048 + 6 * self.series[index].event.len()).sum());
                let listed = |indexes: &[usize]| Value::from_iter(indexes.iter().map(|&index| side_of(self, index)));
                let head = json!({
                    "threads": self.trial.threads().len(),
                    "method": if self.spearman { "spearman" } else { "pearson" },
                    "series": self.series.len(),
                    "pairs_tested": self.pairs_tested,
                    "constant": listed(&self.constant),
                    "incomplete": listed(&self.incomplete),
                });
                records::json(records::with_caveats(head, &self.trial), "pairs", records)
            }
        }
    }
}

fn side_of(correlations: &Correlations, index: usize) -> Value {
    let Series { event, metric, value_type } = &correlations.series[index];
    json!({"event": event, "metric": Some(metric).filter(|metric| !metric.is_empty()), "type": value_type.name()})
}

fn record_of(correlations: &Correlations, pair: &Pair) -> Value {
    json!({
        "baseline": side_of(correlations, pair.baseline),
        "comparison": side_of(correlations, pair.comparison),
        "correlation": pair.correlation,
        "slope": pair.slope,
        "intercept": pair.intercept,
        "p_value": pair.p_value,
        "p_uncorrected": pair.p_uncorrected,
        "threads": pair.threads,
    })
}

fn text_of(correlations: &Correlations, width: usize) -> String {
    let describe = |series: &Series| value_name(&series.metric, series.value_type);
    let mut measured =
        correlations.series.iter().filter(|series| series.value_type != ValueType::Metadata).map(describe);
    let common = measured.next().filter(|first| measured.all(|other| other == *first));
    let mut text = note(
        &format!(
            "{}'s correlation{} across {}: {} tested.",
            if correlations.spearman { "Spearman" } else { "Pearson" },
            common.as_ref().map(|value| format!(" of {value}")).unwrap_or_default(),
            counted(correlations.trial.threads().len() as u64, "thread"),
            counted(correlations.pairs_tested, "pair"),
        ),
        width,
    );
    if !correlations.pairs.is_empty() {
        text += &format!("\n{}", table_of(correlations, common.is_none(), width));
        text += &note("The p-values are corrected for the number of pairs; above 0.05, a pair may be chance.", width);
    }
    let reasons = [
        (&correlations.constant, "the same on every thread, so their correlation is undefined"),
        (
            &correlations.incomplete,
            &format!("not known on every thread, and left out; name one with {}", mention::option("baseline")),
        ),
    ];
    for (series, reason) in reasons.into_iter().filter(|(series, _)| !series.is_empty()) {
        let [these, all] = [series.len(), correlations.series.len()].map(|number| count(number as u64));
        text += &note(&format!("{these} of {all} series: {reason}."), width);
    }
    text
}

fn table_of(correlations: &Correlations, shows_values: bool, width: usize) -> String {
    let side = |index: usize| {
        let Series { event, metric, value_type } = &correlations.series[index];
        let name = if *value_type == ValueType::Metadata && !shows_values {
            format!("[metadata] {event}")
        } else {
            event.clone()
        };
        [name].into_iter().chain(shows_values.then(|| value_name(metric, *value_type)))
    };
    let is_partial = correlations.pairs.iter().any(|pair| pair.threads < correlations.trial.threads().len());
    let shown = |figure: Option<f64>, show: fn(f64) -> String| figure.map_or("undefined".into(), show);
    let rows = correlations.pairs.iter().map(|pair| {
        let [x, y] = [pair.baseline, pair.comparison].map(|index| &correlations.series[index]);
        let axes = if y.value_type == ValueType::Metadata { [y, x] } else { [x, y] };
        let [x, y] = axes.map(|series| Unit::of(&series.metric, series.value_type));
        let figures = [
            shown(pair.correlation, |r| format!("{r:+.4}")),
            shown(pair.p_value, |p| if p < 1e-3 { format!("{:.0e}", p.max(1e-300)) } else { format!("{p:.3}") }),
            pair.slope.map_or("undefined".into(), |slope| {
                if y.is_time == x.is_time {
                    amount(slope)
                } else if y.is_time {
                    y.show(slope)
                } else {
                    amount(slope * 1e6) + "/s"
                }
            }),
            pair.intercept.map_or("undefined".into(), |intercept| y.show(intercept)),
        ];
        side(pair.baseline)
            .chain(side(pair.comparison))
            .chain(figures)
            .chain(is_partial.then(|| count(pair.threads as u64)))
            .collect()
    });
    let sides = ["baseline", "comparison"]
        .map(|title| [Name(title)].into_iter().chain(shows_values.then_some(Figure("value"))));
    let figures = [Figure("r"), Figure("p"), Optional("slope"), Optional("intercept")];
    listing(
        &Vec::from_iter(sides.into_iter().flatten().chain(figures).chain(is_partial.then_some(Figure("threads")))),
        rows,
        width,
    )
}
