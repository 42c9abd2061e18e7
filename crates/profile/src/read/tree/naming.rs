//! Makes the events of a tree: one for each routine, and one for each path of calls.

use super::{CallTree, Cell, ROOT, Routine, classes};
use crate::event::Source;
use crate::profiler::Profiler;
use crate::{EventKind, TrialBuilder, name};
use proftune_base::memory;
use rustc_hash::FxHashMap;

const ARROW: &str = " => ";
/// It stands for the middle of a path that is too long.
const LEFT_OUT: &str = "[…]";
const DEEPEST: u32 = 512;
/// A path's event has all its callers in its name. The names together may take this much, or `ROOM_A_PATH` each.
const ROOM: usize = 256 << 20;
const ROOM_A_PATH: usize = 256;

/// A name that TAU's conventions would take for a path or a sample is altered so that they do not.
fn as_timer(name: String) -> String {
    if !name.contains(['=', '[']) {
        return name;
    }
    let joined = Vec::from_iter(name::frames(&name)).join("⇒");
    match EventKind::of(&joined, &[]) {
        EventKind::Timer => joined,
        _ => joined.replace('[', "(").replace(']', ")"),
    }
}

/// Routines keep their plain names, but namesakes get their places as TAU writes them.
fn distinct_names(routines: &[(&Routine, Source)], is_used: &[bool]) -> Vec<String> {
    let mut first = FxHashMap::<&str, Option<&Source>>::default();
    for ((routine, source), _) in routines.iter().zip(is_used).filter(|&(_, &is_used)| is_used) {
        memory::reserve(&mut first, 1);
        let sole = first.entry(&routine.name).or_insert(Some(source));
        *sole = sole.filter(|&sole| sole == source);
    }
    memory::collect(routines.iter().map(|(routine, source)| {
        memory::claim(2 * routine.name.len());
        let place = if source.file.is_empty() { &source.module } else { &source.file };
        as_timer(match first.get(&*routine.name) {
            Some(None) if !place.is_empty() => format!("{} [{{{place}}} {{{}}}]", routine.name, source.line),
            _ => routine.name.clone(),
        })
    }))
}

pub struct Events<'a> {
    tree: &'a CallTree,
    routines: Vec<(&'a Routine, Source)>,
    names: Vec<String>,
    groups: Vec<String>,
    /// For each routine, the first that has the same name.
    pub merged: Vec<u32>,
    /// For each node, itself, or else its deepest caller whose path is short enough.
    kept: Vec<u32>,
    of_routines: Vec<Option<u32>>,
    of_nodes: Vec<Option<u32>>,
    has_cut: bool,
}

impl<'a> Events<'a> {
    pub fn new(tree: &'a CallTree, threads: &[Vec<Cell>], clock: u16, profiler: Profiler) -> Self {
        let (paths, count) = (&tree.paths, tree.routines.len());
        memory::claim(32 * paths.len() + 64 * count);
        let (mut is_reached, mut is_used) = (vec![false; paths.len()], vec![false; count]);
        threads.iter().flatten().for_each(|cell| is_reached[cell.node as usize] = true);
        for node in (0..paths.len()).rev() {
            let (caller, routine) = paths.get(node as u32);
            if is_reached[node] {
                is_used[routine as usize] = true;
                is_reached.get_mut(caller as usize).into_iter().for_each(|is_reached| *is_reached = true);
            }
        }
        let routines = memory::collect(tree.routines.iter().map(|(routine, noted)| {
            let (file, line) = noted.clone().unwrap_or((routine.source.file.clone(), routine.source.line));
            (routine, Source { file, line, ..routine.source.clone() })
        }));
        let (names, mut firsts) = (distinct_names(&routines, &is_used), FxHashMap::default());
        let merged = names.iter().zip(0..).map(|(name, number)| match is_used[number as usize] {
            true => *firsts.entry(name).or_insert(number),
            false => number,
        });
        Events {
            tree,
            groups: classes::groups(tree, threads, clock, !profiler.records_a_graph()),
            merged: memory::collect(merged),
            kept: Self::kept(tree, &names),
            of_routines: vec![None; count],
            of_nodes: vec![None; paths.len()],
            has_cut: false,
            routines,
            names,
        }
    }

    fn kept(tree: &CallTree, names: &[String]) -> Vec<u32> {
        let sizes = tree.paths.map((0, 0), |(depth, length): (u32, usize), routine| {
            (depth + 1, length + ARROW.len() + names[routine as usize].len())
        });
        let room = ROOM.max(ROOM_A_PATH * sizes.len());
        let need = |longest: usize| -> usize {
            sizes.iter().filter(|&&(depth, _)| depth <= DEEPEST).map(|&(_, length)| length.min(longest)).sum()
        };
        let longest = (8..=16).rev().map(|power| 1 << power).find(|&longest| need(longest) <= room).unwrap_or(0);
        let mut nodes = sizes.iter().zip(0..);
        tree.paths.map(ROOT, |above, _| match nodes.next() {
            Some((&(depth, length), node)) if depth <= 2 || depth <= DEEPEST && length <= longest => node,
            _ => above,
        })
    }

    pub fn of_routine(&mut self, routine: u32, builder: &mut TrialBuilder) -> usize {
        let routine = routine as usize;
        *self.of_routines[routine].get_or_insert_with(|| {
            let (number, source) = (builder.events.intern(&self.names[routine]), &self.routines[routine].1);
            builder.events.at(number).join(&self.groups[routine]);
            builder.events.at(number).source = (*source != Source::default()).then(|| source.clone().into());
            number as u32
        }) as usize
    }

    /// Several nodes share the event of such a path.
    pub fn is_cut(&self, node: u32) -> bool {
        self.kept[node as usize] != node
    }

    /// The node must have a caller.
    pub fn of_path(&mut self, node: u32, builder: &mut TrialBuilder) -> usize {
        if let Some(known) = self.of_nodes[node as usize] {
            return known as usize;
        }
        let (paths, routine) = (&self.tree.paths, self.tree.routine_at(node) as usize);
        let mut frames = if self.is_cut(node) { vec![&*self.names[routine], LEFT_OUT] } else { Vec::new() };
        let callers = std::iter::successors(Some(self.kept[node as usize]), |&node| {
            Some(paths.get(node).0).filter(|&caller| caller != ROOT)
        });
        frames.extend(callers.map(|node| &*self.names[paths.get(node).1 as usize]));
        frames.reverse();
        self.has_cut |= self.kept[node as usize] != node;
        let number = builder.events.intern(&frames.join(ARROW));
        builder.events.at(number).join(&self.groups[routine]);
        self.of_nodes[node as usize] = Some(number as u32);
        number
    }

    pub fn warning(&self) -> Option<String> {
        let text =
            || format!("the longest call paths have {LEFT_OUT} for their middles; each routine's totals are whole");
        self.has_cut.then(text)
    }
}
