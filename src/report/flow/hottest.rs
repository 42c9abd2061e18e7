//! The hottest functions, paths and loops of a whole profile, as text.

use super::FlowView;
use super::function_text::{loop_text, short_place};
use super::source_text::SourceText;
use crate::flow::Source;
use crate::report::listing::{Heading::*, listing, note};
use crate::units::{count, counted, percent, ranges};

const USUAL_ROWS: usize = 10;

fn hottest<T>(items: impl Iterator<Item = (T, f64)>, top: usize) -> Vec<(T, f64)> {
    let mut items = Vec::from_iter(items.filter(|&(_, share)| share > 0.0));
    items.sort_by(|a, b| b.1.total_cmp(&a.1));
    items.truncate(top);
    items
}

pub fn text(view: &FlowView, width: usize) -> String {
    let top = view.top.unwrap_or(USUAL_ROWS);
    let ran = Vec::from_iter(view.functions.iter().copied().filter(|(function, _)| !function.has_not_run()));
    let measure = match view.profile.source() {
        Source::Traced => "Shares are of the instructions that the traced build ran.",
        Source::Coverage => {
            "Shares are of the blocks run. Paths, histograms, sizes and unroll counts are absent: a --coverage build \
             has none. For those, see `proftune flow cflags`."
        }
        _ => "Shares are of the blocks run, weighted by any sizes given.",
    };
    let all = counted(view.functions.len() as u64, "function");
    let mut text = note(&format!("{} of {all} ran. {measure}", count(ran.len() as u64)), width);

    let functions = ran.iter().take(top).map(|&(function, share)| {
        vec![percent(share), count(function.calls()), short_place(function, function.line), function.name()]
    });
    if !ran.is_empty() {
        text += "\n";
        text += &listing(&[Figure("share"), Figure("calls"), Text("source"), Text("function")], functions, width);
    }

    let paths = ran.iter().flat_map(|&(function, _)| {
        function.paths().into_iter().flatten().filter_map(move |(number, times)| {
            let size: f64 =
                function.graph().path(number).ok()?.blocks.iter().map(|&block| function.size_of(block)).sum();
            Some(((function, number, times), size * times as f64 / view.total_work))
        })
    });
    let paths = Vec::from_iter(hottest(paths, top).into_iter().filter_map(|((function, number, times), share)| {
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

    let loops = ran.iter().flat_map(|&(function, _)| function.loops().into_iter().map(move |one| (function, one)));
    let mut sources = SourceText::default();
    for ((function, one), share) in hottest(loops.map(|both| (both, both.1.work() / view.total_work)), top) {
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
