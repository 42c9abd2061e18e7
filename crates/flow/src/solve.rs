//! All counts from some of them: what flows into a block flows out of it.

use super::depth_first::Adjacency;
use super::error::require;
use super::{Edge, Error, Graph};
use petgraph::unionfind::UnionFind;

/// Fills in every count that follows from the known ones, in a graph that balances at every block.
pub(super) fn propagate(blocks: usize, edges: &[Edge], counts: &mut [Option<i128>]) {
    let sides = [Adjacency::new(blocks, edges, |edge| edge.to), Adjacency::new(blocks, edges, |edge| edge.from)];
    let (mut surplus, mut unknown) = (vec![0i128; blocks], vec![0usize; blocks]);
    for (&Edge { from, to }, count) in edges.iter().zip(&*counts).filter(|(edge, _)| edge.from != edge.to) {
        for (block, sign) in [(to, 1), (from, -1)] {
            surplus[block] += sign * count.unwrap_or(0);
            unknown[block] += usize::from(count.is_none());
        }
    }
    let mut ready = Vec::from_iter((0..blocks).filter(|&block| unknown[block] == 1));
    while let Some(block) = ready.pop() {
        let mut around = sides.iter().flat_map(|side| side.at(block));
        let Some(&edge) = around.find(|&&edge| counts[edge].is_none() && edges[edge].from != edges[edge].to) else {
            continue;
        };
        let Edge { from, to } = edges[edge];
        let count = if block == from { surplus[block] } else { -surplus[block] };
        counts[edge] = Some(count);
        for (block, sign) in [(to, 1), (from, -1)] {
            surplus[block] += sign * count;
            unknown[block] -= 1;
            ready.extend((unknown[block] == 1).then_some(block));
        }
    }
}

impl Graph {
    /// From each exit back to the entry, which makes every block balance.
    fn returns(&self) -> impl Iterator<Item = Edge> {
        (1..self.block_count()).filter(|&block| self.shape().is_exit(block)).map(|from| Edge { from, to: 0 })
    }

    /// A smallest set of edges whose counts give all the others: those that a compiler should instrument.
    pub fn edges_to_count(&self) -> Vec<usize> {
        let mut tree = UnionFind::new(self.block_count());
        self.returns().for_each(|edge| _ = tree.union(edge.from, edge.to));
        (0..self.edges().len()).filter(|&edge| !tree.union(self.edges()[edge].from, self.edges()[edge].to)).collect()
    }

    /// Every edge's count, from those that are known. It is an error if they are too few, or do not conserve flow.
    pub fn solve(&self, known: &[Option<u64>]) -> Result<Vec<u64>, Error> {
        self.require_one_per_edge(known.len())?;
        let edges = Vec::from_iter(self.edges().iter().copied().chain(self.returns()));
        let mut counts = Vec::from_iter(known.iter().map(|count| count.map(i128::from)));
        counts.resize(edges.len(), None);
        propagate(self.block_count(), &edges, &mut counts);
        let checked = |(edge, count): (usize, Option<i128>)| {
            let count = count.ok_or(format!("the count of edge {edge} does not follow from those given"))?;
            u64::try_from(count).map_err(|_| format!("flow is not conserved: edge {edge} would run {count} times"))
        };
        let solved: Result<Vec<_>, _> = counts.into_iter().take(known.len()).enumerate().map(checked).collect();
        let solved = solved.map_err(Error::Argument)?;
        match self.unbalanced_blocks(&solved).first() {
            Some(block) => Err(Error::Argument(format!("flow is not conserved at block {block}"))),
            None => Ok(solved),
        }
    }

    pub(super) fn require_one_per_edge(&self, counts: usize) -> Result<(), Error> {
        let edges = self.edges().len();
        require(counts == edges, || format!("there are {counts} counts for {edges} edges"))
    }

    /// What enters a block, and what leaves it.
    pub(super) fn flow_at(&self, block: usize, edge_counts: &[u64]) -> [u64; 2] {
        [&self.shape().incoming, &self.shape().outgoing]
            .map(|side| side.at(block).iter().fold(0u64, |sum, &edge| sum.saturating_add(edge_counts[edge])))
    }

    pub(super) fn unbalanced_blocks(&self, edge_counts: &[u64]) -> Vec<usize> {
        let differs = |[entering, leaving]: [u64; 2]| entering != leaving;
        let inner = (1..self.block_count()).filter(|&block| !self.shape().is_exit(block));
        inner.filter(|&block| differs(self.flow_at(block, edge_counts))).collect()
    }
}
