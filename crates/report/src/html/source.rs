//! An excerpt of a function's source, with how often each line ran.

use crate::flow::SourceText;
use maud::{Markup, html};
use proftune_base::units::count;
use proftune_flow::FunctionProfile;
use std::collections::{BTreeMap, BTreeSet};

const MOST_LINES: usize = 60;
const LONGEST_LINE: usize = 200;

/// The `marked` lines and their neighbours. Where the file is gone, the numbers and counts remain.
pub fn excerpt(function: &FunctionProfile, marked: &[u32], sources: &mut SourceText) -> Markup {
    let mut runs = BTreeMap::<u32, u64>::new();
    for (block, &times) in function.blocks().iter().zip(function.block_counts()) {
        block
            .lines
            .iter()
            .for_each(|&line| *runs.entry(line).or_default() = times.max(runs.get(&line).copied().unwrap_or(0)));
    }
    let marked = BTreeSet::from_iter(marked.iter().copied());
    let around = BTreeSet::from_iter(marked.iter().flat_map(|line| line.saturating_sub(1)..=line.saturating_add(1)));
    let text = |line: u32| {
        (line, sources.line(&function.file, line).map(|text| String::from_iter(text.chars().take(LONGEST_LINE))))
    };
    let lines = around.iter().copied().map(text).filter(|(line, text)| text.is_some() || marked.contains(line));
    let lines = Vec::from_iter(lines.take(MOST_LINES + 1));
    html! {
        .scrolls {
            table.source {
                thead { tr { th { "runs" } th { "line" } th {} th { (function.file) } } }
                tbody {
                    @for (place, (line, text)) in lines.iter().take(MOST_LINES).enumerate() {
                        tr.marked[marked.contains(line)].after-gap[place > 0 && lines[place - 1].0 + 1 < *line] {
                            td { @if let Some(&times) = runs.get(line) { (count(times)) } }
                            td { (line) }
                            td { @if marked.contains(line) { "▸" } }
                            td { (text.as_deref().unwrap_or("(the source is not here)")) }
                        }
                    }
                    @if lines.len() > MOST_LINES { tr { td colspan="4" { "… and more lines" } } }
                }
            }
        }
    }
}
