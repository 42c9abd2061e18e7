//! A function's control-flow graph.

use super::Error;
use super::error::require;
use super::loops::{Loop, Nest};
use super::paths::Numbering;
use proftune_base::memory;
use proftune_base::units::count;
use std::hash::Hasher;
use std::sync::{Arc, OnceLock};

pub(super) const MOST_BLOCKS: usize = 100_000;
const MOST_EDGES: usize = 1_000_000;

/// A way from one block to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
}

/// The edges at each block, in the order given.
#[derive(Debug)]
pub(super) struct Adjacency {
    starts: Vec<usize>,
    edges: Vec<usize>,
}

impl Adjacency {
    pub fn new(blocks: usize, edges: &[Edge], end: impl Fn(&Edge) -> usize) -> Self {
        let mut starts = vec![0; blocks + 1];
        edges.iter().for_each(|edge| starts[end(edge) + 1] += 1);
        (0..blocks).for_each(|block| starts[block + 1] += starts[block]);
        let mut sorted = Vec::from_iter(0..edges.len());
        sorted.sort_by_key(|&edge| end(&edges[edge]));
        Adjacency { starts, edges: sorted }
    }

    pub fn at(&self, block: usize) -> &[usize] {
        &self.edges[self.starts[block]..self.starts[block + 1]]
    }
}

/// The blocks and edges, and a depth-first walk of them. Stored path and loop numbers depend on the walk's order.
#[derive(Debug)]
pub(super) struct Shape {
    pub blocks: usize,
    pub edges: Vec<Edge>,
    pub outgoing: Adjacency,
    pub incoming: Adjacency,
    /// The blocks that the entry leads to, each after all that it leads to but for cycles.
    pub postorder: Vec<usize>,
    /// For each edge, whether it closes a cycle.
    pub retreats: Vec<bool>,
}

impl Shape {
    fn new(blocks: usize, edges: Vec<Edge>) -> Self {
        #[derive(Clone, Copy, PartialEq)]
        enum Visit {
            Unseen,
            Open,
            Done,
        }
        let outgoing = Adjacency::new(blocks, &edges, |edge| edge.from);
        let (mut visits, mut retreats) = (vec![Visit::Unseen; blocks], vec![false; edges.len()]);
        let (mut postorder, mut stack) = (Vec::with_capacity(blocks), vec![(0, outgoing.at(0).iter())]);
        while let Some((block, rest)) = stack.last_mut() {
            let Some(&edge) = rest.next() else {
                visits[*block] = Visit::Done;
                postorder.push(*block);
                stack.pop();
                continue;
            };
            let to = edges[edge].to;
            retreats[edge] = visits[to] == Visit::Open;
            if visits[to] == Visit::Unseen {
                visits[to] = Visit::Open;
                stack.push((to, outgoing.at(to).iter()));
            }
        }
        Shape { incoming: Adjacency::new(blocks, &edges, |edge| edge.to), blocks, edges, outgoing, postorder, retreats }
    }

    pub fn is_exit(&self, block: usize) -> bool {
        self.outgoing.at(block).is_empty()
    }
}

#[derive(Debug)]
struct Analysed {
    shape: Shape,
    hash: u64,
    nest: Nest,
    dominators: OnceLock<Vec<Option<usize>>>,
    numbering: OnceLock<Numbering>,
}

/// Numbered blocks and edges. Block 0 is the entry, and a block that no edge leaves is an exit. Clones are cheap.
#[derive(Clone, Debug)]
pub struct Graph(Arc<Analysed>);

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
        let (shape, dominators) = (Shape::new(blocks, edges), OnceLock::new());
        let nest = Nest::new(&shape, &dominators)?;
        Ok(Graph(Arc::new(Analysed { shape, hash: hasher.finish(), nest, dominators, numbering: OnceLock::new() })))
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

    pub(super) fn shape(&self) -> &Shape {
        &self.0.shape
    }

    pub(super) fn numbering(&self) -> &Numbering {
        self.0.numbering.get_or_init(|| {
            memory::claim(128 * (self.block_count() + self.edges().len()));
            Numbering::new(self.shape())
        })
    }
}
