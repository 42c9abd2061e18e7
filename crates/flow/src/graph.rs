//! A function's control-flow graph.

use super::Error;
use super::depth_first::{DepthFirstGraph, Edge};
use super::error::require;
use super::loops::{Loop, Nest};
use super::path_numbering::Numbering;
use proftune_base::memory;
use proftune_base::units::count;
use std::hash::Hasher;
use std::sync::{Arc, OnceLock};

pub(super) const MOST_BLOCKS: usize = 100_000;
const MOST_EDGES: usize = 1_000_000;

#[derive(Debug)]
struct GraphAnalyses {
    shape: DepthFirstGraph,
    hash: u64,
    nest: Nest,
    dominators: OnceLock<Vec<Option<usize>>>,
    numbering: OnceLock<Numbering>,
}

/// Numbered blocks and edges. Block 0 is the entry, and a block that no edge leaves is an exit. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Graph(Arc<GraphAnalyses>);

impl Graph {
    /// `edges` are pairs of from and to, and keep their order. At least one leaves the entry, and none leads to it.
    pub fn new(blocks: usize, edges: impl IntoIterator<Item = (usize, usize)>) -> Result<Self, Error> {
        let edges = memory::collect(edges.into_iter().take(MOST_EDGES + 1).map(|(from, to)| Edge { from, to }));
        require(blocks <= MOST_BLOCKS && edges.len() <= MOST_EDGES, || {
            format!("a function may have {} blocks and {} edges", count(MOST_BLOCKS as u64), count(MOST_EDGES as u64))
        })?;
        let mut hasher = fnv::FnvHasher::default();
        hasher.write(&(blocks as u32).to_le_bytes());
        for (number, &Edge { from, to }) in edges.iter().enumerate() {
            require(from < blocks && to < blocks, || {
                format!("edge {number} goes from {from} to {to}, but there are {blocks} blocks")
            })?;
            require(to != 0, || format!("edge {number} leads to block 0, the entry; put an empty block before it"))?;
            hasher.write(&((to as u64) << 32 | from as u64).to_le_bytes());
        }
        require(edges.iter().any(|edge| edge.from == 0), || "no edge leaves block 0, the entry".into())?;
        // For its walks, loops and dominators, and for the counts of a function with this graph.
        memory::claim(1024 + 256 * blocks + 96 * edges.len());
        let (shape, dominators) = (DepthFirstGraph::new(blocks, edges), OnceLock::new());
        let nest = Nest::new(&shape, &dominators)?;
        Ok(Graph(Arc::new(GraphAnalyses {
            shape,
            hash: hasher.finish(),
            nest,
            dominators,
            numbering: OnceLock::new(),
        })))
    }

    /// Changes when the blocks or edges do, and not when lines move or constants change. It is the same in every release.
    pub fn hash(&self) -> u64 {
        self.0.hash
    }

    /// Including those that the entry does not lead to.
    pub fn block_count(&self) -> usize {
        self.0.shape.blocks
    }

    /// In the order given.
    pub fn edges(&self) -> &[Edge] {
        &self.0.shape.edges
    }

    /// Each block's immediate dominator. The entry has none, and nor does a block that it does not lead to.
    pub fn dominators(&self) -> &[Option<usize>] {
        self.0.dominators.get_or_init(|| super::loops::dominators(self.shape()))
    }

    /// The natural loops, each before those inside it. A loop's number is its place here.
    pub fn loops(&self) -> &[Loop] {
        &self.0.nest.loops
    }

    /// The blocks of each cycle that can be entered at more than one of them. These have paths, but no trip counts.
    pub fn irreducible_regions(&self) -> &[Vec<usize>] {
        &self.0.nest.irreducible
    }

    /// The innermost loop around a block.
    #[doc(hidden)]
    pub fn loop_of(&self, block: usize) -> Option<usize> {
        self.0.nest.innermost[block]
    }

    /// The numbers of the edges that leave a block.
    #[doc(hidden)]
    pub fn outgoing(&self, block: usize) -> &[usize] {
        self.0.shape.outgoing.at(block)
    }

    pub(super) fn shape(&self) -> &DepthFirstGraph {
        &self.0.shape
    }

    pub(super) fn numbering(&self) -> &Numbering {
        self.0.numbering.get_or_init(|| {
            memory::claim(128 * (self.block_count() + self.edges().len()));
            Numbering::new(self.shape())
        })
    }
}
