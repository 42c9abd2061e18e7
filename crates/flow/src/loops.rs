//! Dominators, natural loops, and the cycles that are not loops.

use super::Error;
use super::depth_first::{DepthFirstGraph, Edge};
use super::error::require;
use petgraph::algo::{dominators::simple_fast, kosaraju_scc};
use petgraph::graph::{DiGraph, NodeIndex};
use std::iter::successors;
use std::sync::OnceLock;

/// Each block is listed in every loop around it, so this bounds the memory.
const DEEPEST: usize = 200;

/// A header that dominates its other blocks, which all lead back to it. Back edges to one header make one loop.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Loop {
    /// The one block at which it is entered.
    pub header: usize,
    /// The number of the loop around it.
    pub parent: Option<usize>,
    /// 1 for an outermost loop.
    pub depth: usize,
    /// Sorted, with those of inner loops.
    pub blocks: Vec<usize>,
    /// The numbers of the edges that return to the header.
    pub back_edges: Vec<usize>,
    /// The numbers of the edges that leave it.
    pub exits: Vec<usize>,
}

impl Loop {
    #[doc(hidden)]
    pub fn contains(&self, block: usize) -> bool {
        self.blocks.binary_search(&block).is_ok()
    }
}

#[derive(Debug)]
pub(super) struct Nest {
    pub loops: Vec<Loop>,
    pub innermost: Vec<Option<usize>>,
    pub irreducible: Vec<Vec<usize>>,
}

fn directed(shape: &DepthFirstGraph, keep: impl Fn(usize, &Edge) -> bool) -> DiGraph<(), ()> {
    let mut graph = DiGraph::with_capacity(shape.blocks, shape.edges.len());
    (0..shape.blocks).for_each(|_| _ = graph.add_node(()));
    let kept = shape.edges.iter().enumerate().filter(|&(number, edge)| keep(number, edge));
    graph.extend_with_edges(kept.map(|(_, edge)| (edge.from as u32, edge.to as u32)));
    graph
}

pub(super) fn dominators(shape: &DepthFirstGraph) -> Vec<Option<usize>> {
    let found = simple_fast(&directed(shape, |_, _| true), NodeIndex::new(0));
    (0..shape.blocks).map(|block| found.immediate_dominator(NodeIndex::new(block)).map(NodeIndex::index)).collect()
}

/// For each block, the range of places that it and those it dominates take in a preorder of the dominator tree.
fn dominated_ranges(shape: &DepthFirstGraph, dominators: &[Option<usize>]) -> Vec<std::ops::Range<usize>> {
    let below = || shape.postorder.iter().filter_map(|&block| Some((block, dominators[block]?)));
    let mut sizes = vec![1; shape.blocks];
    below().for_each(|(block, dominator)| sizes[dominator] += sizes[block]);
    let (mut ranges, mut next) = (vec![0..0; shape.blocks], vec![1; shape.blocks]);
    for (block, dominator) in below().rev() {
        ranges[block] = next[dominator]..next[dominator] + sizes[block];
        (next[block], next[dominator]) = (ranges[block].start + 1, ranges[block].end);
    }
    ranges
}

impl Nest {
    pub fn new(shape: &DepthFirstGraph, known_dominators: &OnceLock<Vec<Option<usize>>>) -> Result<Self, Error> {
        let mut nest = Nest { loops: Vec::new(), innermost: vec![None; shape.blocks], irreducible: Vec::new() };
        if !shape.retreats.contains(&true) {
            return Ok(nest);
        }
        let dominators = known_dominators.get_or_init(|| dominators(shape));
        let ranges = dominated_ranges(shape, dominators);
        let is_reached = |block: usize| dominators[block].is_some();
        let is_back = |number: usize| {
            let Edge { from, to } = shape.edges[number];
            shape.retreats[number] && ranges[to].contains(&ranges[from].start)
        };
        for &header in shape.postorder.iter().rev() {
            let back_edges = Vec::from_iter(shape.incoming.at(header).iter().copied().filter(|&edge| is_back(edge)));
            if !back_edges.is_empty() {
                nest.add(shape, header, back_edges, is_reached)?;
            }
        }
        if (0..shape.edges.len()).any(|edge| shape.retreats[edge] && !is_back(edge)) {
            let cycles = kosaraju_scc(&directed(shape, |number, edge| is_reached(edge.from) && !is_back(number)));
            let regions = cycles.into_iter().filter(|cycle| cycle.len() > 1);
            nest.irreducible = regions.map(|cycle| cycle.into_iter().map(NodeIndex::index).collect()).collect();
            nest.irreducible.iter_mut().for_each(|region| region.sort_unstable());
            nest.irreducible.sort_unstable();
        }
        Ok(nest)
    }

    /// Outer loops come first, so each loop takes its blocks from the one around it.
    fn add(
        &mut self,
        shape: &DepthFirstGraph,
        header: usize,
        back_edges: Vec<usize>,
        is_reached: impl Fn(usize) -> bool,
    ) -> Result<(), Error> {
        let this = Some(self.loops.len());
        let parent = std::mem::replace(&mut self.innermost[header], this);
        let depth = 1 + successors(parent, |&outer| self.loops[outer].parent).count();
        require(depth <= DEEPEST, || format!("loops may be nested {DEEPEST} deep"))?;
        let (mut blocks, mut pending) = (vec![header], back_edges.clone());
        while let Some(edge) = pending.pop() {
            let block = shape.edges[edge].from;
            if is_reached(block) && std::mem::replace(&mut self.innermost[block], this) != this {
                blocks.push(block);
                pending.extend(shape.incoming.at(block));
            }
        }
        blocks.sort_unstable();
        let leaving = blocks.iter().flat_map(|&block| shape.outgoing.at(block)).copied();
        let mut exits = Vec::from_iter(leaving.filter(|&edge| self.innermost[shape.edges[edge].to] != this));
        exits.sort_unstable();
        self.loops.push(Loop { header, parent, depth, blocks, back_edges, exits });
        Ok(())
    }
}
