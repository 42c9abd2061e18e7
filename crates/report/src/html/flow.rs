//! The report of a flow profile.

use super::parts::{Bar, bars, cell, sortable, warnings};
use super::scale::Unit;
use super::source::excerpt;
use super::{Error, Link, MOST_ADVICE, Page, Section};
use crate::flow::{FlowView, SourceText, histogram_rows, iteration_noun, loop_figures, short_place};
use maud::{Markup, html};
use proftune_advice::Facts;
use proftune_base::memory;
use proftune_base::units::{count, counted, percent};
use proftune_flow::{FlowProfile, FunctionProfile, LoopProfile};
use proftune_profile::Trial;
use proftune_rules::{Advice, Rules};

const LOOPS: usize = 10;
const PATHS: usize = 10;
const LEAST_SHARE: f64 = 0.0005;
const MOST_BARS: usize = 16;
const MOST_FUNCTIONS: usize = 1000;

impl Page {
    /// Advice, then the hottest loops and paths beside their source, where the files that it names are still there.
    pub fn of_flow(profile: &FlowProfile, rules: &Rules) -> Result<Page, Error> {
        memory::catch(|| Page::draw_flow(profile, None, rules))
    }

    /// The same, with the advice ranked as by [`Facts::assert_timed_flow`].
    pub fn of_timed_flow(profile: &FlowProfile, samples: &Trial, rules: &Rules) -> Result<Page, Error> {
        memory::catch(|| Page::draw_flow(profile, Some(samples), rules))
    }

    fn draw_flow(profile: &FlowProfile, samples: Option<&Trial>, rules: &Rules) -> Result<Page, Error> {
        let (view, mut facts, sources) = (FlowView::whole(profile), Facts::default(), &mut SourceText::default());
        match samples {
            Some(samples) => facts.assert_timed_flow(profile, samples)?,
            None => facts.assert_flow(profile),
        }
        let advice = rules.advise(&facts)?.advice;
        let advised = &advice[..advice.len().min(MOST_ADVICE)];

        let mut loops = view.hottest_loops(usize::MAX);
        let place_of = |((function, one), _): &((&FunctionProfile, LoopProfile), f64)| function.place(one.line());
        let rest = loops.split_off(LOOPS.min(loops.len()));
        let rest = rest.into_iter().filter(|one| advised.iter().any(|advice| advice.subject == place_of(one)));
        loops.extend(rest.take(MOST_ADVICE));
        let branches = advised.iter().filter(|advice| advice.rule == "biased_branch");
        let branches = Vec::from_iter(branches.filter_map(|advice| branch_at(&view, &advice.subject)));
        let support = |advice: &Advice| -> Vec<Link> {
            let branch = branches.iter().position(|&(function, line)| function.place(Some(line)) == advice.subject);
            let branch =
                branch.filter(|_| advice.rule == "biased_branch").map(|at| (format!("branch-{at}"), "The branch"));
            let one = || {
                loops
                    .iter()
                    .position(|one| place_of(one) == advice.subject)
                    .map(|at| (format!("loop-{at}"), "The loop"))
            };
            branch.or_else(one).map(|(id, words)| (id, words.into())).into_iter().collect()
        };

        let mut sections = vec![Section { id: "functions", title: "Functions", body: functions(&view) }];
        let each_loop = html! {
            @for (at, ((function, one), share)) in loops.iter().enumerate() {
                article id={ "loop-" (at) } { (one_loop(function, one, *share, sources)) }
            }
        };
        let each_branch = html! {
            @for (at, &(function, line)) in branches.iter().enumerate() {
                article id={ "branch-" (at) } {
                    h3 { (short_place(function, Some(line))) " in " (function.name()) }
                    (excerpt(function, &branch_lines(function, line), sources))
                }
            }
        };
        let more = [
            ("loops", "Hot loops", each_loop),
            ("paths", "Hot paths", paths(&view, sources)),
            ("branches", "One-sided branches", each_branch),
        ];
        sections.extend(more.into_iter().filter(|more| !more.2.0.is_empty()).map(|(id, title, body)| Section {
            id,
            title,
            body,
        }));
        let lead = html! {
            p.lead { (view.overview()) }
            (warnings(profile.warnings().iter().cloned().chain(profile.stale().iter().map(ToString::to_string))))
        };
        Ok(Page::new("Control flow", lead, &advice, support, sections))
    }
}

fn functions(view: &FlowView) -> Markup {
    let rows = html! {
        @for (function, share) in view.ran().take(MOST_FUNCTIONS) {
            tr {
                th scope="row" { (function.name()) }
                (cell(Unit::Fraction, share))
                (cell(Unit::Count("calls"), function.calls() as f64))
                td { (short_place(function, function.line)) }
            }
        }
    };
    sortable(&["function", "share", "calls", "source"], rows)
}

fn one_loop(function: &FunctionProfile, one: &LoopProfile, share: f64, sources: &mut SourceText) -> Markup {
    let lines = Vec::from_iter(one.shape().blocks.iter().flat_map(|&block| function.blocks()[block].lines.clone()));
    let bar = |(label, entries): (String, _)| Bar {
        label: format!("{label} {}", iteration_noun(&label)),
        values: vec![entries],
    };
    html! {
        h3 { (short_place(function, one.line())) " in " (function.name()) ": " (percent(share)) }
        p.note { (loop_figures(one)) }
        .pair {
            (excerpt(function, &lines, sources))
            @if let Some(histogram) = one.iteration_histogram() {
                @let rows = Vec::from_iter(histogram_rows(histogram, MOST_BARS).into_iter().map(bar));
                (bars("Entries (count), by their trip count", Unit::Count("entries"), &[""], &rows))
            }
        }
    }
}

fn paths(view: &FlowView, sources: &mut SourceText) -> Markup {
    let is_hot = |&(_, share): &(_, f64)| share >= LEAST_SHARE;
    html! {
        @for ((function, number, times), share) in view.hottest_paths(PATHS).into_iter().filter(is_hot) {
            @if let Ok(path) = function.graph().path(number) {
                article {
                    h3 { "Path " (count(number)) " of " (function.name()) ": " (percent(share)) }
                    p.note { (counted(times, "run")) ". ▸ marks the lines that it takes." }
                    (excerpt(function, &function.lines_of(&path), sources))
                }
            }
        }
    }
}

/// The hottest function with a branch at `FILE:LINE`, and that line.
fn branch_at<'a>(view: &FlowView<'a>, place: &str) -> Option<(&'a FunctionProfile, u32)> {
    let line = place.rsplit_once(':')?.1.parse().ok()?;
    let has_it =
        |function: &&FunctionProfile| function.place(Some(line)) == place && !branch_lines(function, line).is_empty();
    Some((view.ran().map(|(function, _)| function).find(has_it)?, line))
}

/// The branch's own line, and the first of each place that it goes to.
fn branch_lines(function: &FunctionProfile, line: u32) -> Vec<u32> {
    let from_line =
        function.graph().edges().iter().filter(|edge| function.blocks()[edge.from].lines.last() == Some(&line));
    from_line.flat_map(|edge| function.blocks()[edge.to].lines.first().copied().into_iter().chain([line])).collect()
}
