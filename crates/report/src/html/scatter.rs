//! Scatter plots with fitted lines, for what advice names and for the strongest correlations.

use super::Link;
use super::chart::{Draw, Series, chart};
use super::scale::{Axis, Span, Unit};
use maud::{Markup, html};
use proftune_base::numeric::Line;
use proftune_base::progress::OnProgress;
use proftune_base::units::amount;
use proftune_profile::analysis::{self, CorrelationOptions, Error, Pair, Source};
use proftune_profile::{Trial, ValueType, name};
use proftune_rules::{Advice, FactBase};

const STRONGEST: usize = 6;
/// Enough to find those among pairs that only repeat an event.
const CANDIDATES: usize = 200;
const MOST_CITED: usize = 8;
const LEVEL: f64 = 0.05;
/// A line always fits two points.
const FEWEST_THREADS: usize = 3;

#[derive(Default)]
pub struct Plots {
    /// Each with its two series.
    figures: Vec<([analysis::Series; 2], Markup)>,
    /// The subject of a piece of advice, and the place of the plot that it cites.
    cited: Vec<(String, usize)>,
    refusal: Option<String>,
}

/// The two series whose correlation a piece of advice gives first, and the event whose team that was taken over.
fn cited_pair<'a>(advice: &'a Advice, facts: &'a FactBase) -> Option<([(&'a str, ValueType); 2], &'a str)> {
    let subject = advice.subject.as_str();
    match advice.rule.as_str() {
        "load_imbalance" => {
            let wait = facts.get(&format!("balance/{subject}"))?.text("waits_in")?;
            Some(([(subject, ValueType::Exclusive), (wait, ValueType::Exclusive)], subject))
        }
        "follows_metadata" => {
            let drivers = facts.iter().filter(|fact| fact.kind() == "driver" && fact.text("field") == Some(subject));
            let place = |event| advice.message.find(&format!("\n{}: ", name::label(event, true)));
            let named = drivers.filter_map(|fact| fact.text("event")).filter_map(|event| Some((place(event)?, event)));
            let (_, event) = named.min()?;
            Some(([(subject, ValueType::Metadata), (event, ValueType::Exclusive)], event))
        }
        _ => None,
    }
}

impl Plots {
    pub fn new(
        trial: &Trial,
        metric: usize,
        advice: &[Advice],
        facts: &FactBase,
        on_progress: OnProgress,
    ) -> Result<Self, Error> {
        let mut plots = Plots::default();
        if trial.threads().len() < FEWEST_THREADS {
            return Ok(plots);
        }
        let clock = facts.get("account").and_then(|account| account.text("metric")).unwrap_or_default();
        let cited =
            Vec::from_iter(advice.iter().filter_map(|one| Some((one, cited_pair(one, facts)?))).take(MOST_CITED));
        let teams = proftune_advice::teams(trial, clock, cited.iter().map(|&(_, (_, event))| event));
        for ((advice, (sides, _)), team) in cited.into_iter().zip(teams) {
            let series = |(event, value_type): (&str, _)| analysis::Series {
                event: event.into(),
                metric: clock.into(),
                value_type,
            };
            let place = plots.figures.len();
            plots.add(trial, sides.map(series), Some(&team), None)?;
            plots.cited.extend((plots.figures.len() > place).then(|| (advice.subject.clone(), place)));
        }
        let mut options = CorrelationOptions::default();
        (options.metrics, options.top) = (vec![trial.metrics()[metric].clone()], Some(CANDIDATES));
        options.min_share = 0.001;
        let found = match analysis::correlate(trial, &options, on_progress) {
            // Too large a search must not cost the rest of the report.
            Err(Error::Argument(reason)) => return Ok(Plots { refusal: Some(reason), ..plots }),
            found => found?,
        };
        let leaf = |side: usize| name::leaf(&found.series[side].event);
        let is_telling =
            |pair: &&Pair| leaf(pair.baseline) != leaf(pair.comparison) && pair.p_value.is_some_and(|p| p <= LEVEL);
        for pair in found.pairs.iter().filter(is_telling).take(STRONGEST) {
            let mut sides = [pair.baseline, pair.comparison].map(|side| found.series[side].clone());
            sides.sort_by_key(|side| side.value_type != ValueType::Metadata);
            let is_drawn =
                |drawn: &[analysis::Series; 2]| drawn.iter().all(|a| sides.iter().any(|b| a.event == b.event));
            if !plots.figures.iter().any(|(drawn, _)| is_drawn(drawn)) {
                plots.add(&found.trial, sides, None, pair.p_value)?;
            }
        }
        Ok(plots)
    }

    /// Without a `team`, all threads are drawn.
    fn add(
        &mut self,
        trial: &Trial,
        sides: [analysis::Series; 2],
        team: Option<&[usize]>,
        p_value: Option<f64>,
    ) -> Result<(), Error> {
        let values = |side| Source::of(trial, side).map(|source| source.values(trial));
        let points = values(&sides[0])?.into_iter().zip(values(&sides[1])?).map(|(x, y)| [x, y]).enumerate();
        let points = points.filter(|(thread, _)| team.is_none_or(|team| team.binary_search(thread).is_ok()));
        let points =
            Vec::from_iter(points.map(|(_, point)| point).filter(|point| point.iter().all(|value| value.is_finite())));
        let [xs, ys] = [0, 1].map(|side| Vec::from_iter(points.iter().map(|point| point[side])));
        let Line { correlation: Some(correlation), slope: Some(slope), intercept: Some(intercept), .. } =
            Line::fit(xs, ys)
        else {
            return Ok(());
        };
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
            span.note {
                "r = " (amount(correlation)) @if let Some(p) = p_value { ", p = " (amount(p)) }
                @if points.len() < trial.threads().len() { ", on " (points.len()) " of the threads" }
            }
        };
        let line = Series::new("least-squares line", Draw::Line, ends.map(|x| [x, intercept + slope * x]));
        let figure = chart(caption, axes, &[Series::new("a thread", Draw::Marks, points), line]);
        self.figures.push((sides, figure));
        Ok(())
    }

    /// To the plot of the correlation that the advice cites, if it cites one.
    pub fn link_for(&self, advice: &Advice) -> Option<Link> {
        let rests_on_one = ["follows_metadata", "load_imbalance"].contains(&advice.rule.as_str());
        let cited = self.cited.iter().find(|(subject, _)| rests_on_one && *subject == advice.subject);
        cited.map(|(_, place)| (format!("scatter-{place}"), "Scatter plot".into()))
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
                @else { "The pairs that the advice cites, then the strongest among events with 0.1% of the run. Each p allows for the pairs tested." }
            }
        }
    }
}

/// An axis has little room, and the caption has the whole name.
fn short(label: &str) -> String {
    label.char_indices().nth(24).map_or(label.into(), |(end, _)| format!("{}…", &label[..end]))
}
