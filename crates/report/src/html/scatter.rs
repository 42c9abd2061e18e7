//! Scatter plots with fitted lines, for what advice names and for the strongest correlations.

use super::Link;
use super::chart::{Draw, Series, chart};
use super::scale::{Axis, Span, Unit};
use maud::{Markup, html};
use proftune_base::progress::OnProgress;
use proftune_base::units::amount;
use proftune_profile::analysis::{self, CorrelationOptions, Correlations, Error, Pair, Source};
use proftune_profile::{Trial, ValueType, name};
use proftune_rules::Advice;

const STRONGEST: usize = 6;
/// Enough to find those among pairs that only repeat an event.
const CANDIDATES: usize = 200;
const MOST_CITED: usize = 3;
const LEVEL: f64 = 0.05;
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
        let mut usual = CorrelationOptions::default();
        (usual.metrics, usual.top) = (metrics, Some(CANDIDATES));
        let named = |rule: &'static str| advice.iter().filter(move |advice| advice.rule == rule).take(MOST_CITED);
        let series = |advice: &Advice, value_type| analysis::Series {
            event: advice.subject.clone(),
            metric: usual.metrics[0].clone(),
            value_type,
        };
        let fields = named("follows_metadata").map(|advice| series(advice, ValueType::Metadata));
        let events = named("load_imbalance").map(|advice| series(advice, ValueType::Exclusive));
        for cited in fields.chain(events).map(Some).chain([None]).filter(|_| trial.threads().len() >= FEWEST_THREADS) {
            let (min_share, wanted) = if cited.is_some() { (0.01, 1) } else { (0.001, STRONGEST) };
            let mut options = usual.clone();
            (options.comparison, options.min_share) = (cited.clone(), min_share);
            let found = match analysis::correlate(trial, &options, on_progress) {
                // Too large a search must not cost the rest of the report.
                Err(Error::Argument(reason)) => {
                    plots.refusal = Some(reason);
                    continue;
                }
                found => found?,
            };
            // An uneven event's evidence is the one that waits for it, and so falls as it rises.
            let waits = cited.is_some_and(|cited| cited.value_type != ValueType::Metadata);
            let leaf = |side: usize| name::leaf(&found.series[side].event);
            let is_telling = |pair: &&Pair| {
                leaf(pair.baseline) != leaf(pair.comparison)
                    && pair.p_value.is_some_and(|p| p <= LEVEL)
                    && (!waits || pair.correlation.is_some_and(|correlation| correlation < 0.0))
            };
            found.pairs.iter().filter(is_telling).take(wanted).try_for_each(|pair| plots.add(&found, pair))?;
        }
        Ok(plots)
    }

    fn add(&mut self, found: &Correlations, pair: &Pair) -> Result<(), Error> {
        let mut sides = [pair.baseline, pair.comparison].map(|side| found.series[side].clone());
        sides.sort_by_key(|side| side.value_type != ValueType::Metadata);
        let (Some(correlation), Some(slope), Some(intercept)) = (pair.correlation, pair.slope, pair.intercept) else {
            return Ok(());
        };
        if self.figures.iter().any(|(drawn, _)| sides.iter().all(|side| drawn.contains(side))) {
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

    /// To the first plot of the advice's event or field, if it is of a kind that rests on a correlation.
    pub fn link_for(&self, advice: &Advice) -> Option<Link> {
        let rests_on_one = ["follows_metadata", "load_imbalance"].contains(&advice.rule.as_str());
        let is_its = |(sides, _): &([analysis::Series; 2], _)| {
            rests_on_one && sides.iter().any(|side| side.event == advice.subject)
        };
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
                @else if self.figures.is_empty() { "No correlation is stronger than chance could make it." }
                @else { "Exclusive values of events with 0.1% of the run. Each p is under 5%, for the pairs tested." }
            }
        }
    }
}

/// An axis has little room, and the caption has the whole name.
fn short(label: &str) -> String {
    label.char_indices().nth(24).map_or(label.into(), |(end, _)| format!("{}…", &label[..end]))
}
