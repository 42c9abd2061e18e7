//! The report of one run.

use super::parts::{cell, sortable, to_copy, warnings};
use super::scale::Unit;
use super::{Error, Link, Page, Section, flame, heat, links_to, overview, scatter};
use crate::findings::no_advice;
use maud::{Markup, html};
use proftune_advice::{Facts, TrialOptions};
use proftune_base::memory;
use proftune_base::progress::OnProgress;
use proftune_base::units::counted;
use proftune_profile::analysis::{self, EventStatistics, Statistics, StatisticsOptions};
use proftune_profile::{Event, MetricRole, Trial, ValueType, is_time};
use proftune_rules::{Advice, DataNeeded, Rules};
use std::time::Duration;

const MOST_EVENTS: usize = 2000;
const MOST_OTHER_METRICS: usize = 8;

/// What a trial's report shows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct PageOptions {
    /// That of the pictures, and if it is a clock of the advice too. By default time, or else the first metric.
    pub metric: Option<String>,
    /// As in [`TrialOptions`].
    pub timer_cost: Option<Duration>,
}

impl Page {
    /// Advice, then a table of events, a flame graph, a heat map and the strongest correlations.
    pub fn of_trial(
        trial: &Trial,
        rules: &Rules,
        options: &PageOptions,
        on_progress: OnProgress,
    ) -> Result<Page, Error> {
        memory::catch(|| Page::draw_trial(trial, rules, options, on_progress))
    }

    fn draw_trial(trial: &Trial, rules: &Rules, options: &PageOptions, on_progress: OnProgress) -> Result<Page, Error> {
        let mut asked = StatisticsOptions::default();
        (asked.metric, asked.top) = (options.metric.clone(), Some(MOST_EVENTS));
        let statistics = analysis::statistics(trial, &asked)?;
        let metric = trial.choose_metric(options.metric.as_deref()).map_err(analysis::Error::from)?;
        let mut for_facts = TrialOptions::default();
        for_facts.timer_cost = options.timer_cost;
        for_facts.metric = options.metric.clone().filter(|_| is_time(&trial.metrics()[metric]));
        let facts = Facts::of_trial(trial, Some(rules), &for_facts, on_progress)?;
        let findings = rules.advise(&facts)?;

        let plots = scatter::Plots::new(trial, metric, &findings.advice, &facts, on_progress)?;
        memory::claim(statistics.events.iter().map(|row| 4096 + 4 * statistics.event(row).name().len()).sum());
        let has_events = !statistics.events.is_empty();
        let is_parallel = has_events && trial.threads().len() > 1;
        let work = proftune_advice::work_by_thread(trial, metric);
        let sections = [
            has_events.then(|| Section { id: "events", title: "Events", body: events(&statistics, metric, &facts) }),
            has_events.then(|| Section { id: "flame", title: "Flame graph", body: flame::graph(trial, metric) }),
            is_parallel.then(|| Section { id: "heat", title: "Heat map", body: heat::map(&statistics, metric, &work) }),
            is_parallel.then(|| Section { id: "correlations", title: "Correlations", body: plots.markup() }),
            user_events(trial).map(|body| Section { id: "user-events", title: "User events", body }),
            needed(&findings.data_needed).map(|body| Section { id: "needed", title: "For the next run", body }),
        ];
        let sections = Vec::from_iter(sections.into_iter().flatten());
        let account = findings.overview.as_ref().map(|_| ("overview".into(), "Where the time goes".into()));
        let places = Vec::from_iter(sections.iter().map(Section::link).chain(account));
        let support = |advice: &Advice| -> Vec<Link> {
            let row = statistics.events.iter().position(|row| statistics.event(row).name() == advice.subject);
            let row = row.map(|row| (format!("event-{row}"), "The event's figures".into()));
            let pictures = links_to(&places, pictures_for(advice));
            // The event's row has the very figure that such advice gives.
            let (before, after) = if pictures_for(advice) == ["flame"] { (row, None) } else { (None, row) };
            plots.link_for(advice).into_iter().chain(before).chain(pictures).chain(after).collect()
        };
        let lead = html! {
            p.lead {
                (counted(trial.threads().len() as u64, "thread")) ", " (counted(trial.events().len() as u64, "event"))
                ". The pictures show " (trial.metrics()[metric]) "."
            }
            (warnings(trial.provenance().caveats))
        };
        let opening = (findings.overview.as_ref().map(overview::section).unwrap_or_default(), no_advice(&findings));
        Ok(Page::opened_by(&format!("Profile {}", trial.name()), lead, opening, &findings.advice, support, sections))
    }
}

fn pictures_for(advice: &Advice) -> &'static [&'static str] {
    match advice.rule.as_str() {
        "follows_metadata" | "load_imbalance" | "slow_node" | "outlier_rank" | "uneven_ranks" | "serial_io" => {
            &["heat"]
        }
        "waiting" | "idle_threads" | "idle_ranks" | "low_parallel_efficiency" => &["overview", "heat"],
        "communication" | "io" | "fork_join_overhead" => &["overview", "flame"],
        "communication_site" | "hdf5_metadata" | "unmeasured_time" | "only_main_measured" | "startup" => &["flame"],
        "small_messages" | "small_io" => &["user-events"],
        _ => &[],
    }
}

fn events(statistics: &Statistics, metric: usize, facts: &Facts) -> Markup {
    let trial = &statistics.trial;
    let (unit, threads) = (Unit::of_metric(&trial.metrics()[metric]), trial.threads().len() as f64);
    let whole = analysis::run_total(trial, metric);
    let is_clock =
        is_time(&trial.metrics()[metric]) || trial.metric_for(MetricRole::Time) == Some(&trial.metrics()[metric]);
    // The advice's own figure comes first, so that the two cannot differ.
    let share = |row: &EventStatistics| {
        let fact = facts.get(&format!("event/{}", statistics.event(row).name())).filter(|_| is_clock);
        fact.and_then(|fact| fact.number("share")).unwrap_or(row.total / threads / whole)
    };
    let others =
        Vec::from_iter(trial.metrics().iter().enumerate().filter(|other| other.0 != metric).take(MOST_OTHER_METRICS));
    let headings = ["event", "share", "exclusive", "min", "max", "max on", "imbalance", "inclusive", "calls"];
    let headings = Vec::from_iter(headings.into_iter().chain(others.iter().map(|other| other.1.as_str())));
    let row = |place: usize, row: &EventStatistics| {
        let event = statistics.event(row);
        let mean =
            |metric, value_type| event.column(metric, value_type).map_or(f64::NAN, |column| column.sum() / threads);
        html! {
            tr id={ "event-" (place) } {
                th scope="row" { (event.name()) }
                (cell(Unit::Fraction, share(row)))
                @for value in [row.mean, row.min, row.max] { (cell(unit, value)) }
                td data-value=(row.max_thread) { (trial.threads()[row.max_thread].short()) }
                (cell(unit, row.imbalance))
                (cell(unit, mean(metric, ValueType::Inclusive)))
                (cell(Unit::Count("calls"), mean(metric, ValueType::Calls)))
                @for &(other, name) in &others { (cell(Unit::of_metric(name), mean(other, ValueType::Exclusive))) }
            }
        }
    };
    html! {
        (sortable(&headings, html! { @for (place, one) in statistics.events.iter().enumerate() { (row(place, one)) } }))
        p.note {
            "Figures are means over the threads. Min and max are exclusive, and imbalance is the max less the mean. \
             Share is the exclusive mean as a part of the run, which for time is the longest thread's. Calls that \
             only the ranks' first threads make are set against the ranks. A sample also counts in its timer. \
             Click a heading to sort."
            @if statistics.unlisted > 0 { " Not listed: " (counted(statistics.unlisted as u64, "cheaper event")) "." }
        }
    }
}

fn user_events(trial: &Trial) -> Option<Markup> {
    let row = |event: &Event| {
        let values = |value_type| event.called(0, value_type).map(|(_, value)| value);
        let samples = values(ValueType::UserEventCount).sum::<f64>();
        let weighted =
            |(thread, mean): (usize, f64)| mean * event.value(thread, 0, ValueType::UserEventCount).unwrap_or(0.0);
        let mean = event.called(0, ValueType::UserEventMean).map(weighted).sum::<f64>() / samples;
        let least = values(ValueType::UserEventMin).fold(f64::NAN, f64::min);
        let most = values(ValueType::UserEventMax).fold(f64::NAN, f64::max);
        html! {
            tr {
                th scope="row" { (event.name()) }
                @for figure in [samples, mean, least, most] { (cell(Unit::Count(""), figure)) }
            }
        }
    };
    let (events, unlisted) = (trial.user_events(), trial.user_events().len().saturating_sub(MOST_EVENTS));
    let rows = html! { @for event in events.iter().take(MOST_EVENTS) { (row(event)) } };
    let body = html! {
        (sortable(&["user event", "samples", "mean", "min", "max"], rows))
        p.note {
            "All threads' samples together, each in its own unit."
            @if unlisted > 0 { " Not listed: the last " (unlisted) " by name." }
        }
    };
    (!events.is_empty()).then_some(body)
}

fn needed(needed: &DataNeeded) -> Option<Markup> {
    let rules = Vec::from_iter(needed.not_possible.iter().map(|(rule, _)| rule.as_str())).join(", ");
    let exports = crate::findings::next_run(needed).into_iter().map(|line| line + "\n");
    let body =
        html! { p { "This profile lacks what these rules need: " (rules) "." } (to_copy(&String::from_iter(exports))) };
    (!rules.is_empty()).then_some(body)
}
