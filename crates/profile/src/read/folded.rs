//! Folded stacks: `main;solve;dot 120` on each line, as flame graphs take them.

use super::fault::{Fault, number, quoted, text};
use super::input::Input;
use super::perf::routine_of_symbol;
use super::tree::{CallTree, Owner, ROOT, Routine};
use crate::group::KERNEL;
use proftune_base::memory;
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::Path;

/// The format does not say what it counts.
const METRIC: &str = "samples";

fn split(line: &str) -> Option<(&str, f64)> {
    let (stack, value) = line.trim().rsplit_once([' ', '\t'])?;
    Some((stack, number(value.as_bytes()).filter(|value| value.is_finite())?))
}

fn is_comment(line: &str) -> bool {
    line.trim().is_empty() || line.starts_with("# ")
}

/// Many a log has lines that end in numbers, so with no path of calls every line must be a new name and a number.
pub fn recognises(head: &[u8]) -> bool {
    let head = text(head);
    let lines = Vec::from_iter(head.split(['\r', '\n']).filter(|line| !is_comment(line)).take(100));
    let stacks = Vec::from_iter(lines.iter().map_while(|line| split(line)).map(|(stack, _)| stack.trim()));
    let is_name = |stack: &&str| stack.contains(char::is_alphabetic) && !stack.contains(['\t', '\0']);
    let is_plain = |stack: &&str| stack.split(' ').count() <= 2 || stack.contains(['(', '[']);
    let is_all = stacks.len() == lines.len()
        && stacks.iter().all(is_plain)
        && FxHashSet::from_iter(&stacks).len() == stacks.len();
    // The head may end within the first stack.
    let is_one_deep_stack = lines.len() == 1 && head.len() > 1 << 15 && lines[0].matches(';').count() > 100;
    is_one_deep_stack
        || stacks.first().is_some_and(is_name) && (is_all || stacks.iter().any(|stack| stack.contains(';')))
}

fn routine(frame: &str, tree: &mut CallTree) -> u32 {
    if let Some(name) = frame.strip_suffix("_[k]") {
        return tree.routine(Routine::named(name).in_groups(&[KERNEL]));
    }
    let frame = ["_[j]", "_[i]", "_[w]"].iter().find_map(|mark| frame.strip_suffix(mark)).unwrap_or(frame);
    // py-spy writes `name (file:line)`, with the line that was running.
    let placed = frame.strip_suffix(')').and_then(|rest| rest.rsplit_once(" (")).and_then(|(name, place)| {
        let (file, line) = place.rsplit_once(':')?;
        Some((name, file, line.parse().ok()?))
    });
    let Some((name, file, line)) = placed else { return tree.routine(routine_of_symbol(frame, "")) };
    let routine = tree.routine(Routine::named(name).at(file, 0));
    tree.note_line(routine, file, line);
    routine
}

pub fn read(input: Input, _: &Path, tree: &mut CallTree) -> Result<(), Fault> {
    let (metric, mut known) = (tree.metric(METRIC)?, FxHashMap::<String, u32>::default());
    input.each_line(|line| {
        if is_comment(line) {
            return Ok(());
        }
        let expected = || format!("expected a stack and a count, as in main;solve 12, and found {}", quoted(line));
        let (stack, value) = split(line).filter(|&(_, value)| value >= 0.0).ok_or_else(expected)?;
        let node = stack.split(';').map(str::trim).filter(|frame| !frame.is_empty()).fold(ROOT, |caller, frame| {
            let routine = known.get(frame).copied().unwrap_or_else(|| {
                memory::reserve(&mut known, 1);
                *known.entry(frame.into()).or_insert(routine(frame, tree))
            });
            tree.call(caller, routine)
        });
        tree.add(Owner::SOLE, node, metric, value);
        Ok(())
    })
}
