//! Works out one thread's exclusive and inclusive values, for each path and each routine.

use super::naming::Events;
use super::{CALLS, CallTree, Cell, Paths, ROOT};
use crate::TrialBuilder;
use crate::ValueType::*;
use crate::profiler::Profiler;
use proftune_base::memory;

const UNPLACED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Values {
    exclusive: Option<f64>,
    inclusive: Option<f64>,
    /// The sum over its callees: of their inclusive values, or of their calls.
    below: f64,
}

pub struct Totals<'a> {
    paths: &'a Paths,
    /// The outermost nodes hold the routines' totals, and those below them are single calls.
    is_graph: bool,
    /// The builder's number for each metric.
    metrics: Vec<u32>,
    /// A recursive routine's inclusive value counts only at its outermost call.
    outermost: Vec<bool>,
    /// For each node, its index among the current thread's.
    places: Vec<u32>,
}

impl<'a> Totals<'a> {
    pub fn new(tree: &'a CallTree, profiler: Profiler, builder: &mut TrialBuilder) -> Self {
        memory::claim(4 * tree.paths.len());
        Totals {
            paths: &tree.paths,
            is_graph: profiler.records_a_graph(),
            metrics: tree.metrics.iter().map(|name| builder.metrics.intern(name)).collect(),
            outermost: Vec::new(),
            places: vec![UNPLACED; tree.paths.len()],
        }
    }

    /// The nodes that have a value, with their callers. Callers come first.
    fn reach(&mut self, cells: &[Cell]) -> Vec<u32> {
        let mut nodes = Vec::new();
        for cell in cells {
            let mut node = cell.node;
            while node != ROOT && std::mem::replace(&mut self.places[node as usize], 0) == UNPLACED {
                memory::push(&mut nodes, node);
                node = self.paths.get(node).0;
            }
        }
        nodes.sort_unstable();
        nodes.iter().zip(0..).for_each(|(&node, place)| self.places[node as usize] = place);
        nodes
    }

    fn values(&self, nodes: &[u32], cells: &[Cell], metric: u16) -> Vec<Values> {
        memory::claim(size_of::<Values>() * nodes.len());
        let mut values = vec![Values::default(); nodes.len()];
        for cell in
            cells[cells.partition_point(|cell| cell.metric < metric)..].iter().take_while(|c| c.metric == metric)
        {
            let own = &mut values[self.places[cell.node as usize] as usize];
            *if cell.is_inclusive { &mut own.inclusive } else { &mut own.exclusive } = Some(cell.value);
        }
        for (place, &node) in nodes.iter().enumerate().rev() {
            let (own, caller) = (&mut values[place], self.paths.get(node).0);
            if metric == CALLS {
                own.inclusive = Some(*own.exclusive.get_or_insert(0.0));
            } else if !self.is_graph || caller == ROOT && own.inclusive.is_none() {
                // Rounding, or a clock that ran backwards, can leave a caller with less than its callees.
                let derived = own.inclusive.map(|inclusive| (inclusive - own.below).max(0.0));
                let exclusive = *own.exclusive.insert(own.exclusive.or(derived).unwrap_or(0.0));
                own.inclusive.get_or_insert(exclusive + own.below);
            }
            let passed_up = own.inclusive.unwrap_or(0.0);
            if caller != ROOT {
                values[self.places[caller as usize] as usize].below += passed_up;
            }
        }
        values
    }

    /// `metrics` are all that the thread's file measures. Where it has no value for one, that value is 0.
    pub fn put(&mut self, thread: u32, cells: &[Cell], metrics: &[u16], events: &mut Events, to: &mut TrialBuilder) {
        if self.outermost.is_empty() {
            self.outermost = self.paths.outermost(&events.merged);
        }
        let nodes = self.reach(cells);
        let targets = memory::collect(nodes.iter().map(|&node| {
            let (caller, routine) = self.paths.get(node);
            let flat = (!self.is_graph || caller == ROOT).then(|| events.of_routine(routine, to));
            [flat, (caller != ROOT).then(|| events.of_path(node, to))]
        }));
        for &metric in metrics {
            let number = self.metrics.get(metric as usize).copied().unwrap_or(0);
            for ((own, &node), &[flat, path]) in self.values(&nodes, cells, metric).iter().zip(&nodes).zip(&targets) {
                let of_routine = own.inclusive.map(|value| if self.outermost[node as usize] { value } else { 0.0 });
                let of_path = if events.is_cut(node) { own.exclusive } else { own.inclusive };
                for (event, inclusive) in [(flat, of_routine), (path, of_path)] {
                    let Some(event) = event.map(|event| to.events.at(event)) else { continue };
                    let row = match metric {
                        CALLS => [(Calls, own.exclusive), (Subroutines, Some(own.below))],
                        _ => [(Inclusive, inclusive), (Exclusive, own.exclusive)],
                    };
                    for (value_type, value) in row {
                        value.into_iter().for_each(|value| event.add(thread, number, value_type, value));
                    }
                }
            }
        }
        nodes.iter().for_each(|&node| self.places[node as usize] = UNPLACED);
    }
}
