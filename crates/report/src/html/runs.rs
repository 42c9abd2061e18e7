//! The reports of a comparison and of a scaling.

use super::chart::{Draw, MOST_SERIES, Series, chart};
use super::parts::{Bar, bars, cell, sortable, warnings};
use super::scale::{Axis, Span, Unit};
use super::{Link, Page, Section};
use crate::Advised;
use crate::comparison::{chance, changed, verdict};
use crate::scaling::{answer, model};
use maud::{Markup, html};
use proftune_base::mention;
use proftune_base::units::{counted, in_full, percent};
use proftune_profile::analysis::{Change, Comparison, Growth, Scaling, ScalingPoint, Status};
use proftune_profile::{Provenance, name};
use proftune_rules::Advice;

const MOST_BARS: usize = 15;
const MOST_ROWS: usize = 2000;

/// To a picture, and to the row of the advice's event.
fn support<'a>(picture: Link, events: impl Iterator<Item = &'a String> + Clone) -> impl Fn(&Advice) -> Vec<Link> {
    move |advice| {
        let row = events.clone().take(MOST_ROWS).position(|event| *event == advice.subject);
        [picture.clone()]
            .into_iter()
            .chain(row.map(|row| (format!("event-{row}"), "The event's figures".into())))
            .collect()
    }
}

fn inputs(role: &str, runs: &[Provenance]) -> Markup {
    let caveats = runs.iter().flat_map(|run| run.caveats.iter().map(|caveat| format!("{}: {caveat}", run.name)));
    html! {
        p.note { (role) ": " (Vec::from_iter(runs.iter().map(|run| run.name.as_str())).join(", ")) }
        (warnings(caveats))
    }
}

fn not_listed(listed: usize, unlisted: usize) -> Markup {
    let more = unlisted + listed.saturating_sub(MOST_ROWS);
    html! { @if more > 0 { " Not listed: " (counted(more as u64, "more event")) " (see " (mention::option("top")) ")." } }
}

impl Page {
    /// Advice, then what changed most.
    pub fn of_comparison(comparison: &Advised<Comparison>) -> Page {
        let (result, unit) = (&comparison.result, Unit::of_metric(&comparison.result.metric));
        let bar = |change: &Change| Bar {
            label: name::label(&change.event, false),
            values: vec![change.before, change.after],
        };
        let largest = Vec::from_iter(changed(result).take(MOST_BARS).map(bar));
        let caption = format!("Exclusive {}, as the mean over threads", result.metric);
        let mut sections = vec![
            Section {
                id: "changes",
                title: "The largest changes",
                body: bars(&caption, unit, &["before", "after"], &largest),
            },
            Section { id: "events", title: "Events", body: changes(result, unit) },
        ];
        if largest.is_empty() {
            sections.remove(0);
        }
        if !result.metadata.is_empty() {
            let rows = html! {
                @for [field, before, after] in &result.metadata {
                    tr { th { (field) } td.words { (before) } td.words { (after) } }
                }
            };
            sections.push(Section {
                id: "metadata",
                title: "What else differs",
                body: sortable(&["field", "before", "after"], rows),
            });
        }
        let Change { before, after, .. } = result.total;
        let lead = html! {
            p.lead {
                (verdict(result)) (result.metric) " went from " (unit.show(before)) " to " (unit.show(after))
                @if before > 0.0 && after != before {
                    ": " (percent((after / before - 1.0).abs())) (if after > before { " more" } else { " less" })
                }
                "; " (chance(&result.total)) "."
                @if largest.is_empty() { " No event changed." }
                @if result.failed { " That is more than was allowed." }
            }
            (inputs("Before", &result.inputs[..result.runs[0]]))
            (inputs("After", &result.inputs[result.runs[0]..]))
        };
        let support = support(sections[0].link(), result.events.iter().map(|change| &change.event));
        Page::new("Comparison", lead, &comparison.findings.advice, support, sections)
    }

    /// Advice, then speed-up, efficiency and each event's growth.
    pub fn of_scaling(scaling: &Advised<Scaling>) -> Page {
        let result = &scaling.result;
        let mut sections = vec![
            Section { id: "total", title: "The whole run", body: total(result) },
            Section { id: "growth", title: "How events grow", body: growth(result) },
        ];
        let is_by_ranks = result.over.is_none();
        sections.extend(is_by_ranks.then(|| Section {
            id: "speedup",
            title: "Speed-up and efficiency",
            body: speedup(result),
        }));
        let lead = html! {
            p.lead {
                (answer(result))
                @if let Some(last) = result.points.last().filter(|_| is_by_ranks) {
                    " " (if result.weak { "Weak" } else { "Strong" }) " scaling has an efficiency of "
                    (percent(gains(result, last)[1])) " at " (result.size_name(last.size)) "."
                }
            }
            (inputs("Runs", &result.inputs))
        };
        let support = support(sections[1].link(), result.events.iter().map(|growth| &growth.event));
        Page::new("Scaling", lead, &scaling.findings.advice, support, sections)
    }
}

fn changes(comparison: &Comparison, unit: Unit) -> Markup {
    let rows = html! {
        @for (place, change) in comparison.events.iter().take(MOST_ROWS).enumerate() {
            tr id={ "event-" (place) } {
                th scope="row" {
                    (change.event) @if change.status != Status::Both { " " mark { (change.status.name()) } }
                }
                @for value in [change.before, change.after, change.after - change.before] { (cell(unit, value)) }
                (cell(Unit::Fraction, change.after / change.before - 1.0))
                (cell(Unit::Count(""), change.p_value.unwrap_or(f64::NAN)))
            }
        }
    };
    html! {
        (sortable(&["event", "before", "after", "change", "relative", "p"], rows))
        p.note {
            "A p-value needs two runs or more on each side." (not_listed(comparison.events.len(), comparison.unlisted))
        }
    }
}

const RANKS: Axis = Axis { title: "size", unit: Unit::Count("ranks"), span: Span::Doubling };

/// Speed-up and efficiency.
fn gains(scaling: &Scaling, point: &ScalingPoint) -> [f64; 2] {
    if scaling.weak { [point.weak_speedup, point.weak_efficiency] } else { [point.speedup, point.efficiency] }
}

fn speedup(scaling: &Scaling) -> Markup {
    let fewest = scaling.points.first().map_or(1, |point| point.ranks) as f64;
    let plot = |caption: &str, axis, figure: usize, ideal: &dyn Fn(f64) -> f64| {
        let measured =
            Vec::from_iter(scaling.points.iter().map(|point| [point.ranks as f64, gains(scaling, point)[figure]]));
        let ideal = Series::new("ideal", Draw::Line, measured.iter().map(|&[ranks, _]| [ranks, ideal(ranks)]));
        chart(html! { (caption) }, [RANKS, axis], &[Series::new("measured", Draw::Both, measured), ideal])
    };
    let times = Axis { title: "speed-up", unit: Unit::Count("times"), span: Span::Doubling };
    let efficiency = Axis { title: "efficiency", unit: Unit::Fraction, span: Span::FromZero };
    html! {
        .pair {
            (plot("Speed-up over the smallest run", times, 0, &|ranks| ranks / fewest))
            (plot("Efficiency", efficiency, 1, &|_| 1.0))
        }
    }
}

fn sizes(scaling: &Scaling) -> Axis<'_> {
    scaling.over.as_ref().map_or(RANKS, |field| Axis { title: field, unit: Unit::Count("metadata value"), ..RANKS })
}

fn total(scaling: &Scaling) -> Markup {
    let measured = Vec::from_iter(scaling.points.iter().map(|point| [point.size, point.time]));
    let mut series = vec![Series::new("measured", Draw::Both, measured.iter().copied())];
    if let (Some(total), Some(&last)) = (scaling.prediction, measured.last()) {
        let at = |time| [scaling.target as f64, time];
        let name = if total.is_supported { "predicted" } else { "guessed; the runs support no prediction" };
        series.push(Series::new(name, Draw::Both, [last, at(total.time)]));
        series
            .extend(total.is_supported.then(|| Series::new("95% range", Draw::Both, [total.low, total.high].map(at))));
    }
    let axis = Axis { title: "the run", unit: Unit::of_metric(&scaling.metric), span: Span::FromZero };
    html! { .pair { (chart(html! { (scaling.metric) " of the whole run" }, [sizes(scaling), axis], &series)) } }
}

fn growth(scaling: &Scaling) -> Markup {
    let unit = Unit::of_metric(&scaling.metric);
    let line = |growth: &Growth| {
        let points = scaling.points.iter().zip(&growth.values).map(|(point, &value)| [point.size, value]);
        let predicted = growth.fit.filter(|fit| fit.is_supported).map(|fit| [scaling.target as f64, fit.predicted]);
        Series::new(name::label(&growth.event, false), Draw::Both, points).leading_to(predicted)
    };
    let lines = Vec::from_iter(scaling.events.iter().take(MOST_SERIES).map(line));
    let axis = Axis { title: "exclusive, a thread", unit, span: Span::FromZero };
    let (measured, target) = (scaling.points.iter().map(|point| in_full(point.size)), in_full(scaling.target as f64));
    let predicted = ["model".into(), format!("predicted at {target}"), "95% from".into(), "to".into()];
    let headings =
        Vec::from_iter(["event".into()].into_iter().chain(measured.map(|size| format!("at {size}"))).chain(predicted));
    let rows = html! {
        @for (place, growth) in scaling.events.iter().take(MOST_ROWS).enumerate() {
            tr id={ "event-" (place) } {
                th scope="row" { (growth.event) }
                @for &value in &growth.values { (cell(unit, value)) }
                td { (growth.fit.as_ref().map_or("-".into(), model)) }
                @let predicted = growth.fit.filter(|fit| fit.is_supported).map_or([f64::NAN; 3], |fit| [fit.predicted, fit.low, fit.high]);
                @for value in predicted { (cell(unit, value)) }
            }
        }
    };
    html! {
        .pair { (chart(html! { (scaling.metric) " of the events that will cost most" }, [sizes(scaling), axis], &lines)) }
        (sortable(&headings, rows))
        p.note {
            "A thin line leads to a prediction, which needs three sizes and a model that fits them."
            (not_listed(scaling.events.len(), scaling.unlisted))
        }
    }
}
