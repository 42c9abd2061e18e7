//! The Ball-Larus numbering of a graph's acyclic paths.

use super::depth_first::DepthFirstGraph;

/// Every number is then exact in a double, and so in any reader of JSON.
const MOST_PATHS: u64 = 1 << 53;
/// The paths from one block, such that those from all blocks together are within the limit.
const SAFE_SHARE: u64 = MOST_PATHS >> (super::graph::MOST_BLOCKS.ilog2() + 1);

#[derive(Debug)]
pub(super) struct Numbering {
    /// For each edge, whether it ends a path.
    pub cuts: Vec<bool>,
    /// For each edge, what it adds to a path's number.
    pub increments: Vec<u64>,
    /// The blocks that start paths, sorted, each with its first number.
    pub starts: Vec<(usize, u64)>,
    pub total: u64,
}

impl Numbering {
    pub fn new(shape: &DepthFirstGraph) -> Self {
        Some(Self::within(shape, MOST_PATHS))
            .filter(|numbering| numbering.total <= MOST_PATHS)
            .unwrap_or_else(|| Self::within(shape, SAFE_SHARE))
    }

    /// Cuts the edges that close cycles, and those out of any block from which more than `limit` paths would lead.
    fn within(shape: &DepthFirstGraph, limit: u64) -> Self {
        let (mut cuts, mut increments) = (shape.retreats.clone(), vec![0; shape.edges.len()]);
        let mut onward = vec![0u64; shape.blocks];
        for &block in &shape.postorder {
            let (edges, to) = (shape.outgoing.at(block), |edge: usize| shape.edges[edge].to);
            let mut number_edges = |cuts: &[bool]| {
                edges.iter().fold(0u64, |sum, &edge| {
                    increments[edge] = sum;
                    sum.saturating_add(if cuts[edge] { 1 } else { onward[to(edge)] })
                })
            };
            let mut paths = number_edges(&cuts);
            if paths > limit {
                edges.iter().for_each(|&edge| cuts[edge] |= onward[to(edge)] > 1);
                paths = number_edges(&cuts);
            }
            onward[block] = paths.max(1);
        }
        let is_start = |&block: &usize| block == 0 || shape.incoming.at(block).iter().any(|&edge| cuts[edge]);
        let (mut starts, mut total) = (Vec::new(), 0u64);
        for block in (0..shape.blocks).filter(is_start) {
            starts.push((block, total));
            total = total.saturating_add(onward[block]);
        }
        Numbering { cuts, increments, starts, total }
    }

    /// The number of the first path that starts at a block, if any does.
    pub fn first_from(&self, block: usize) -> Option<u64> {
        self.starts.binary_search_by_key(&block, |start| start.0).ok().map(|place| self.starts[place].1)
    }
}
