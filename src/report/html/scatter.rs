//! Scatter plots with fitted lines, for the fields that advice names and for the strongest correlations.

use super::Link;
use super::chart::{Draw, Series, chart};
use super::scale::{Axis, Span, Unit};
use crate::advice::Advice;
use crate::analysis::{self, CorrelationOptions, Correlations, Error, Pair, Source};
use crate::profile::{Trial, ValueType, name};
use crate::progress::OnProgress;
use crate::units::amount;
use maud::{Markup, html};

const STRONGEST: usize = 6;
const MOST_FIELDS: usize = 4;
/// A line always fits two points.
const FEWEST_THREADS: usize = 3;

#[derive(Default)]
pub struct Plots {
    /// Each with its two series.
    figures: Vec<([analysis::Series; 2], Markup)>,
    refusal: Option<String>,
}

impl Plots {
    pub fn new(trial: &Trial, metric: usize, advice: &[Advice], on_progress: OnProgress) -> Result<Self, Error> {
        let mut plots = Plots::default();
        let metrics = vec![trial.metrics()[metric].clone()];
        let usual = CorrelationOptions { metrics, top: Some(STRONGEST), min_share: 0.001, ..Default::default() };
        let fields = advice.iter().filter(|advice| advice.rule == "follows_metadata").take(MOST_FIELDS).map(|advice| {
            let field = analysis::Series {
                event: advice.subject.clone(),
                metric: String::new(),
                value_type: ValueType::Metadata,
            };
            CorrelationOptions { comparison: Some(field), top: Some(1), min_share: 0.01, ..usual.clone() }
        });
        for options in fields.chain([usual.clone()]).filter(|_| trial.threads().len() >= FEWEST_THREADS) {
            match analysis::correlate(trial, &options, on_progress) {
                Ok(found) => found.pairs.iter().try_for_each(|pair| plots.add(&found, pair))?,
                // Too large a search must not cost the rest of the report.
                Err(Error::Argument(reason)) => plots.refusal = Some(reason),
                Err(error) => return Err(error),
            }
        }
        Ok(plots)
    }

    fn add(&mut self, found: &Correlations, pair: &Pair) -> Result<(), Error> {
        let mut sides = [pair.baseline, pair.comparison].map(|side| found.series[side].clone());
        sides.sort_by_key(|side| side.value_type != ValueType::Metadata);
        let (Some(correlation), Some(slope), Some(intercept)) = (pair.correlation, pair.slope, pair.intercept) else {
            return Ok(());
        };
        if self.figures.iter().any(|(drawn, _)| *drawn == sides) {
            return Ok(());
        }
        let values = |side| Source::of(&found.trial, side).map(|source| source.values(&found.trial));
        let points = values(&sides[0])?.into_iter().zip(values(&sides[1])?).map(|(x, y)| [x, y]);
        let points = Vec::from_iter(points.filter(|point| point.iter().all(|value| value.is_finite())));
        let ends = [f64::min, f64::max].map(|pick| points.iter().map(|point| point[0]).fold(f64::NAN, pick));
        let titles = sides.each_ref().map(|side| short(&name::label(&side.event, true)));
        let axes = [0, 1].map(|side| {
            let is_field = sides[side].value_type == ValueType::Metadata;
            let unit = if is_field { Unit::Count("metadata value") } else { Unit::of_metric(&sides[side].metric) };
            Axis { title: &titles[side], unit, span: Span::Tight }
        });
        let caption = html! {
            (name::label(&sides[1].event, false)) " against " (name::label(&sides[0].event, false))
            br;
            span.note { "r = " (format!("{correlation:+.4}")) @if let Some(p) = pair.p_value { ", p = " (amount(p)) } }
        };
        let line = Series::new("least-squares line", Draw::Line, ends.map(|x| [x, intercept + slope * x]));
        let figure = chart(caption, axes, &[Series::new("a thread", Draw::Marks, points), line]);
        self.figures.push((sides, figure));
        Ok(())
    }

    /// To the first plot against this metadata field.
    pub fn link_for(&self, field: &str) -> Option<Link> {
        let is_its = |([x, _], _): &([analysis::Series; 2], _)| x.value_type == ValueType::Metadata && x.event == field;
        self.figures.iter().position(is_its).map(|place| (format!("scatter-{place}"), "Scatter plot".into()))
    }

    pub fn markup(&self) -> Markup {
        html! {
            .pair {
                @for (place, (_, figure)) in self.figures.iter().enumerate() {
                    div id={ "scatter-" (place) } { (figure) }
                }
            }
            p.note {
                @if let Some(reason) = &self.refusal { "Not searched: " (reason) "." }
                @else if self.figures.is_empty() { "No two values vary across three threads or more." }
                @else { "Exclusive values of events with 0.1% of the run. Each p allows for the pairs tested." }
            }
        }
    }
}

/// An axis has little room, and the caption has the whole name.
fn short(label: &str) -> String {
    label.char_indices().nth(24).map_or(label.into(), |(end, _)| format!("{}…", &label[..end]))
}
