//! A graph's blocks and edges, with the depth-first search that its analyses start from.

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
pub(super) struct DepthFirstGraph {
    pub blocks: usize,
    pub edges: Vec<Edge>,
    pub outgoing: Adjacency,
    pub incoming: Adjacency,
    /// The blocks that the entry leads to, each after all that it leads to but for cycles.
    pub postorder: Vec<usize>,
    /// For each edge, whether it closes a cycle.
    pub retreats: Vec<bool>,
}

impl DepthFirstGraph {
    pub fn new(blocks: usize, edges: Vec<Edge>) -> Self {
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
        DepthFirstGraph {
            incoming: Adjacency::new(blocks, &edges, |edge| edge.to),
            blocks,
            edges,
            outgoing,
            postorder,
            retreats,
        }
    }

    pub fn is_exit(&self, block: usize) -> bool {
        self.outgoing.at(block).is_empty()
    }
}
