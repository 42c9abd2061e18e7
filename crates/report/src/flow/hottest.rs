//! The hottest functions, paths and loops of a whole profile, as text.

use super::FlowView;
use super::function_text::{loop_text, short_place};
use super::source_text::SourceText;
use crate::listing::Heading::*;
use crate::listing::{listing, note};
use proftune_base::units::{count, percent, ranges};

const USUAL_ROWS: usize = 10;

pub fn text(view: &FlowView, width: usize) -> String {
    let top = view.top.unwrap_or(USUAL_ROWS);
    let ran = Vec::from_iter(view.ran());
    let mut text = note(&view.overview(), width);

    let functions = ran.iter().take(top).map(|&(function, share)| {
        vec![percent(share), count(function.calls()), short_place(function, function.line), function.name()]
    });
    if !ran.is_empty() {
        text += "\n";
        text += &listing(&[Figure("share"), Figure("calls"), Text("source"), Text("function")], functions, width);
    }

    let paths = Vec::from_iter(view.hottest_paths(top).into_iter().filter_map(|((function, number, times), share)| {
        let lines = ranges(&function.lines_of(&function.graph().path(number).ok()?));
        Some(vec![
            percent(share),
            count(times),
            number.to_string(),
            function.name().split('(').take(1).collect(),
            lines,
        ])
    }));
    if !paths.is_empty() {
        text += "\n";
        text += &listing(&[Figure("share"), Figure("runs"), Optional("path"), Text("in"), Text("lines")], paths, width);
    }

    let mut sources = SourceText::default();
    for ((function, one), share) in view.hottest_loops(top) {
        let title = format!("Loop at {} in {}: {}", short_place(function, one.line()), function.name(), percent(share));
        text += &format!("\n{}{}", note(&title, width), loop_text(function, &one, &mut sources, width));
    }

    let irreducible = ran.iter().filter(|(function, _)| !function.graph().irreducible_regions().is_empty());
    let names = Vec::from_iter(irreducible.take(top).map(|(function, _)| function.name())).join(", ");
    if !names.is_empty() {
        text += "\n";
        text += &note(
            &format!("Irreducible regions (cycles with several entries, so no trip counts) are in: {names}."),
            width,
        );
    }
    text
}
