//! Ball-Larus numbering. A path starts at the entry or after a cut edge, and ends at an exit or with a cut edge.

use super::error::require;
use super::{Error, Graph};

/// A way through a function that repeats no edge.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Path {
    /// With the cut edge that ends it, if one does. So the frequencies of paths add up to the counts of edges.
    pub edges: Vec<usize>,
    /// Without the block after a cut edge, which starts the next path.
    pub blocks: Vec<usize>,
}

impl Graph {
    /// The paths are numbered from 0 with no gaps. Where there would be more than 2^53, further edges are cut.
    pub fn path_count(&self) -> u64 {
        self.numbering().total
    }

    /// The edges that end a path: those that close a cycle, and any that keep the numbers from overflowing.
    pub fn cut_edges(&self) -> Vec<usize> {
        (0..self.edges().len()).filter(|&edge| self.numbering().cuts[edge]).collect()
    }

    /// The path with this number.
    pub fn path(&self, number: u64) -> Result<Path, Error> {
        self.require_path(number)?;
        let starts = &self.numbering().starts;
        let (start, first) = starts[starts.partition_point(|start| start.1 <= number) - 1];
        Ok(self.follow(start, number - first, None))
    }

    pub(super) fn require_path(&self, number: u64) -> Result<(), Error> {
        require(number < self.path_count(), || format!("there is no path {number}, only {}", self.path_count()))
    }

    /// The number of the path that has these edges.
    pub fn path_number(&self, edges: &[usize]) -> Result<u64, Error> {
        let numbering = self.numbering();
        let candidate = || {
            let first = numbering.first_from(self.edges().get(*edges.first()?)?.from)?;
            edges.iter().try_fold(first, |sum, &edge| sum.checked_add(*numbering.increments.get(edge)?))
        };
        candidate().filter(|&number| self.path(number).is_ok_and(|path| path.edges == edges)).ok_or_else(|| {
            let rule = "one starts at the entry or after a cut edge, and ends at an exit or with the first cut edge";
            Error::Argument(format!("these edges are not a path: {rule}"))
        })
    }

    /// The way from `start` whose increments add up to `sum`, as far as `last` if it was broken off there.
    pub(super) fn follow(&self, start: usize, mut sum: u64, last: Option<usize>) -> Path {
        let (numbering, mut block) = (self.numbering(), start);
        let mut path = Path { edges: Vec::new(), blocks: vec![start] };
        while Some(block) != last {
            let choices = self.outgoing(block);
            let within = choices.partition_point(|&edge| numbering.increments[edge] <= sum);
            let Some(&edge) = choices[..within].last() else { break };
            path.edges.push(edge);
            if numbering.cuts[edge] {
                break;
            }
            (sum, block) = (sum - numbering.increments[edge], self.edges()[edge].to);
            path.blocks.push(block);
        }
        path
    }
}
