//! One function's profile, from its notes and its counters.

use super::{lost_arcs, notes};
use crate::solve::propagate;
use crate::{Compiler, Edge, FunctionProfile, Graph};

const EXIT: usize = 1;

/// Why a function's counts may be wrong.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum CountCaveat {
    Negative,
    LostArc,
}

impl CountCaveat {
    pub fn explain(self) -> &'static str {
        match self {
            CountCaveat::Negative => {
                "flow is not conserved. With threads, build with -fprofile-update=atomic; clang also miscounts around \
                 exit, fork and longjmp"
            }
            CountCaveat::LostArc => {
                "clang gave a branch no counter, so it is shown at the least that it can have run. A traced build \
                 counts it"
            }
        }
    }
}

pub fn solve(
    mut notes: notes::Function,
    counters: Vec<u64>,
    compiler: Compiler,
) -> Result<(FunctionProfile, Option<CountCaveat>), Fault> {
    let lost = if compiler == Compiler::Clang { lost_arcs::restore(&mut notes) } else { 0 };
    let notes::Function { symbol, mut blocks, arcs, .. } = notes;
    let real = arcs.iter().filter(|arc| !arc.is_fake).map(|arc| (arc.edge.from, arc.edge.to));
    let graph = match Graph::new(blocks.len(), real) {
        Ok(graph) => graph,
        Err(_) if arcs.is_empty() => return Err(cut_short_in(&symbol)),
        Err(error) => return Err(Fault::Notes(format!("{symbol} cannot be read: {error}"))),
    };
    let edges = Vec::from_iter(arcs.iter().map(|arc| arc.edge).chain([Edge { from: EXIT, to: 0 }]));
    let solve_for = |counter: &dyn Fn(usize) -> i128| -> Option<Vec<i128>> {
        let mut counters = (0..).map(counter);
        let known = arcs.iter().map(|arc| if arc.has_counter { counters.next() } else { None });
        let mut counts = Vec::from_iter(known.chain([None]));
        propagate(blocks.len(), &edges, &mut counts);
        counts.into_iter().collect()
    };
    // Counters are signed: a second return from `setjmp` runs a fake arc backwards.
    let counts = solve_for(&|place| counters.get(place).map_or(0, |&count| i128::from(count as i64)));
    let mut counts = counts.ok_or_else(|| cut_short_in(&symbol))?;
    let effect_of = |arc: usize| solve_for(&|place| i128::from(place == counters.len() + arc));
    let is_certain = counters.iter().all(|&count| count == 0) || lost_arcs::bound(&mut counts, lost, effect_of);
    let clamped = |count: i128| count.clamp(0, u64::MAX.into()) as u64;
    let mut entering = vec![0; blocks.len()];
    edges.iter().zip(&counts).for_each(|(edge, count)| entering[edge.to] += count);
    if compiler == Compiler::Gcc {
        blocks.iter_mut().for_each(|block| block.has_call = Some(false));
        let calls = arcs.iter().filter(|arc| arc.is_fake && arc.edge.from != 0);
        // gcc ends a block at each call.
        for block in calls.map(|arc| arc.edge.from) {
            (blocks[block].has_call, blocks[block].may_throw) = (Some(true), graph.outgoing(block).len() > 1);
        }
    }
    let real_counts = || arcs.iter().zip(&counts).filter(|(arc, _)| !arc.is_fake).map(|(_, &count)| count);
    let function = FunctionProfile {
        file: notes.file,
        line: Some(notes.line),
        compiler: Some(compiler),
        blocks,
        block_counts: entering.into_iter().map(clamped).collect(),
        edge_counts: real_counts().map(clamped).collect(),
        ..FunctionProfile::new(symbol, graph)
    };
    let is_negative = real_counts().any(|count| count < 0);
    Ok((function, (!is_certain).then_some(CountCaveat::LostArc).or(is_negative.then_some(CountCaveat::Negative))))
}

pub enum Fault {
    Notes(String),
    OtherBuild,
}

pub fn cut_short_in(symbol: &str) -> Fault {
    Fault::Notes(format!("the file is cut short or damaged in {symbol}"))
}
