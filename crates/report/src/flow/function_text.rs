//! One function, and one loop, as text.

use super::source_text::SourceText;
use crate::listing::Heading::*;
use crate::listing::{listing, note};
use proftune_base::units::{amount, count, counted, percent, ranges};
use proftune_flow::{FunctionProfile, Histogram, LoopProfile};

const USUAL_PATHS: usize = 20;
const MOST_BARS: usize = 8;
const BAR_WIDTH: f64 = 24.0;
const LONGEST_SOURCE_LINE: usize = 200;

pub fn short_place(function: &FunctionProfile, line: Option<u32>) -> String {
    let place = function.place(line);
    place.rsplit('/').next().filter(|_| !function.file.is_empty()).unwrap_or(&place).into()
}

fn or_absent(value: Option<impl ToString>) -> String {
    value.map_or("absent".into(), |value| value.to_string())
}

/// Past `most` different counts, each bar runs up to a power of two, as the slots above 64 always do.
pub fn histogram_rows(histogram: &Histogram, most: usize) -> Vec<(String, f64)> {
    let slots = Vec::from_iter(histogram.iter());
    let octave = |slot: usize| Histogram::range_of(slot).end().checked_sub(1).map(|below| below.leading_zeros());
    let share_a_bar = |a: &(usize, u64), b: &(usize, u64)| slots.len() > most && octave(a.0) == octave(b.0);
    Vec::from_iter(slots.chunk_by(share_a_bar).map(|group| {
        let [first, last] = [0, group.len() - 1].map(|place| Histogram::range_of(group[place].0));
        let (first, last) = (*first.start(), *last.end());
        let label = if first == last { first.to_string() } else { format!("{first}-{last}") };
        (label, group.iter().map(|&(_, entries)| entries as f64).sum::<f64>())
    }))
}

fn bars(histogram: &Histogram) -> String {
    let rows = histogram_rows(histogram, MOST_BARS);
    let (total, widest) = (rows.iter().map(|row| row.1).sum::<f64>(), rows.iter().map(|row| row.0.len()).max());
    let row = |(label, entries): &(String, f64)| {
        let (bar, widest) = ("#".repeat((BAR_WIDTH * entries / total).ceil() as usize), widest.unwrap_or(0));
        format!("  {label:>widest$} {:<10} {:>6} {bar}\n", iteration_noun(label), percent(entries / total))
    };
    rows.iter().map(row).collect()
}

pub fn loop_figures(one: &LoopProfile) -> String {
    format!(
        "entries {}, mean iterations {}, instructions {}, {}{}",
        count(one.entries()),
        or_absent(one.mean_iterations().map(amount)),
        or_absent(one.instructions()),
        if one.unroll() == Some(1) {
            "not unrolled in this build".into()
        } else {
            format!("unroll {}", or_absent(one.unroll()))
        },
        if one.trip_histogram().is_none() { ", histogram absent" } else { "" },
    )
}

pub fn loop_text(function: &FunctionProfile, one: &LoopProfile, sources: &mut SourceText, width: usize) -> String {
    let indented = |text: &str| note(text, width.saturating_sub(2)).lines().map(|line| format!("  {line}\n")).collect();
    let source = one.line().and_then(|line| sources.line(&function.file, line));
    let source = source.map(|line| indented(&String::from_iter(line.trim().chars().take(LONGEST_SOURCE_LINE))));
    let nest = one.may_be_nest().then(|| indented("It may be two nested loops that start together, counted as one."));
    source
        .into_iter()
        .chain([indented(&loop_figures(one))])
        .chain(nest)
        .chain(one.iteration_histogram().map(bars))
        .collect()
}

pub fn text(function: &FunctionProfile, top: Option<usize>, width: usize) -> String {
    let (graph, place) = (function.graph(), function.place(function.line));
    let calls = counted(function.calls(), "call");
    let mut text = note(&format!("{} at {place}: hash {:016x}, {calls}", function.name(), graph.hash()), width) + "\n";
    let blocks = function.blocks().iter().enumerate().map(|(number, block)| {
        let edge = |&edge: &usize| format!("{} ({})", graph.edges()[edge].to, count(function.edge_counts()[edge]));
        let edges = Vec::from_iter(graph.outgoing(number).iter().map(edge)).join("  ");
        vec![number.to_string(), count(function.block_counts()[number]), ranges(&block.lines), edges]
    });
    text += &listing(&[Figure("block"), Figure("runs"), Text("lines"), Text("goes to (runs)")], blocks, width);

    let (paths, top) = (function.paths(), top.unwrap_or(USUAL_PATHS));
    let rows = paths.iter().flatten().take(top).filter_map(|&(number, times)| {
        let path = graph.path(number).ok()?;
        let blocks = Vec::from_iter(path.blocks.iter().map(usize::to_string)).join(" ");
        Some(vec![number.to_string(), count(times), ranges(&function.lines_of(&path)), blocks])
    });
    text += &match &paths {
        None => "\nPaths: absent.\n".into(),
        Some(paths) => {
            let table = listing(&[Figure("path"), Figure("runs"), Text("lines"), Text("blocks")], rows, width);
            format!("\n{} of {} ran.\n{table}", count(paths.len() as u64), counted(graph.path_count(), "path"))
        }
    };
    let mut sources = SourceText::default();
    for (number, one) in function.loops().iter().enumerate() {
        let title =
            format!("Loop {number} at {}, with header {}", short_place(function, one.line()), one.shape().header);
        text += &format!("\n{}{}", note(&title, width), loop_text(function, one, &mut sources, width));
    }
    let (partial, unlisted, unbalanced) =
        (function.partial_paths(), function.unlisted_paths(), function.unbalanced_blocks());
    let remarks = [
        (partial > 0).then(|| format!("{} broke off, or began midway.", counted(partial, "path"))),
        (unlisted > 0).then(|| format!("{} of rare paths are not listed.", counted(unlisted, "run"))),
        (!unbalanced.is_empty()).then(|| {
            format!("Flow is not conserved at blocks {unbalanced:?}: control left or came by no edge, as with exit or longjmp.")
        }),
    ];
    let regions = graph.irreducible_regions().iter();
    let regions =
        regions.map(|blocks| format!("Blocks {blocks:?} are an irreducible region, which has no trip counts."));
    text.extend(remarks.into_iter().flatten().chain(regions).map(|remark| format!("\n{}", note(&remark, width))));
    text
}

/// What follows the label of a histogram's row.
pub fn iteration_noun(label: &str) -> &'static str {
    if label == "1" { "iteration" } else { "iterations" }
}
