//! What is known of one loop.

use super::{Compiler, FunctionProfile, Histogram, Loop};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Histograms {
    pub trips: Histogram,
    pub iterations: Histogram,
}

/// What does not follow from the counts of blocks and edges.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct LoopData {
    pub histograms: Option<Histograms>,
    pub instructions: Option<u32>,
    pub unroll: Option<u32>,
}

impl LoopData {
    pub fn is_empty(&self) -> bool {
        self.histograms.as_ref().is_none_or(|histograms| histograms.trips.iter().next().is_none())
    }

    /// `ran` says whether the loop ran in this profile, and in the other.
    pub fn merge(&mut self, other: &Self, ran: [bool; 2]) {
        match (&mut self.histograms, &other.histograms) {
            (Some(own), Some(more)) => {
                own.trips.merge(&more.trips);
                own.iterations.merge(&more.iterations);
            }
            (own @ None, more) if !ran[0] => own.clone_from(more),
            (own, None) if ran[1] => *own = None,
            _ => {}
        }
        (self.instructions, self.unroll) = (self.instructions.or(other.instructions), self.unroll.or(other.unroll));
    }
}

/// One loop of a function. What its profile's source cannot give is `None`.
///
/// A *trip* is an execution of the header. An *iteration* is a trip that got past the test at the loop's top, so a
/// `for` loop over n items has n + 1 trips and n iterations, and a `do` loop has as many of one as of the other.
#[derive(Clone, Copy, Debug)]
pub struct LoopProfile<'a> {
    pub(super) function: &'a FunctionProfile,
    pub(super) number: usize,
}

impl<'a> LoopProfile<'a> {
    /// Its header, blocks and exits.
    pub fn shape(&self) -> &'a Loop {
        &self.function.graph.loops()[self.number]
    }

    fn data(&self) -> &'a LoopData {
        &self.function.loops[self.number]
    }

    /// That of the `for` or `while`; for a loop with no test at its top, usually the first of its body.
    pub fn line(&self) -> Option<u32> {
        // gcc gives a function's first block the line of its name too.
        let first_of = |block: &usize| {
            self.function.blocks[*block]
                .lines
                .iter()
                .copied()
                .min_by_key(|&line| (Some(line) == self.function.line, line))
        };
        first_of(&self.shape().header).or_else(|| self.shape().blocks.iter().filter_map(first_of).min())
    }

    /// How many entries had each trip count.
    pub fn trip_histogram(&self) -> Option<&'a Histogram> {
        self.data().histograms.as_ref().map(|histograms| &histograms.trips)
    }

    /// How many entries had each number of iterations.
    pub fn iteration_histogram(&self) -> Option<&'a Histogram> {
        self.data().histograms.as_ref().map(|histograms| &histograms.iterations)
    }

    /// Its size in the profiled build, inner loops included.
    pub fn instructions(&self) -> Option<u32> {
        self.data().instructions
    }

    /// The unroll count that the profiled build already used.
    pub fn unroll(&self) -> Option<u32> {
        self.data().unroll
    }

    /// How often it was entered from outside.
    pub fn entries(&self) -> u64 {
        self.trips().saturating_sub(self.sum(self.shape().back_edges.iter().copied()))
    }

    /// In all entries together.
    pub fn trips(&self) -> u64 {
        self.function.block_counts[self.shape().header]
    }

    /// In all entries together.
    pub fn iterations(&self) -> u64 {
        self.trips().saturating_sub(self.sum(self.tests()))
    }

    /// Absent if it was never entered.
    pub fn mean_trips(&self) -> Option<f64> {
        (self.entries() > 0).then(|| self.trips() as f64 / self.entries() as f64)
    }

    /// Absent if it was never entered.
    pub fn mean_iterations(&self) -> Option<f64> {
        (self.entries() > 0).then(|| self.iterations() as f64 / self.entries() as f64)
    }

    fn sum(&self, edges: impl IntoIterator<Item = usize>) -> u64 {
        edges.into_iter().fold(0, |sum, edge| sum.saturating_add(self.function.edge_counts[edge]))
    }

    /// The exits by which the test at the top ends the loop: those from the loop's own line, or without lines
    /// from the header. A block that also returns to the header tests at the bottom.
    #[doc(hidden)]
    pub fn tests(&self) -> Vec<usize> {
        let (shape, graph, line) = (self.shape(), &self.function.graph, self.line());
        let is_test = |block: usize| {
            let is_at_top = match self.function.blocks[block].lines.last() {
                Some(&last) => Some(last) == line,
                None => block == shape.header,
            };
            let is_at_bottom = graph.outgoing(block).iter().any(|&edge| graph.edges()[edge].to == shape.header);
            is_at_top && !is_at_bottom && graph.loop_of(block) == Some(self.number)
        };
        let mut tests = Vec::from_iter(shape.exits.iter().copied().filter(|&edge| is_test(graph.edges()[edge].from)));
        // A `return` on the same line goes elsewhere. So does an exception.
        let mut ends = tests.iter().map(|&edge| graph.edges()[edge]);
        let first = ends.find(|edge| edge.from == shape.header && !self.function.blocks[edge.from].may_throw);
        tests.retain(|&edge| first.is_none_or(|first| graph.edges()[edge].to == first.to));
        tests
    }

    /// Whether any block in it calls a function, if that is known.
    #[doc(hidden)]
    pub fn has_call(&self) -> Option<bool> {
        let mut calls = self.shape().blocks.iter().map(|&block| self.function.blocks[block].has_call);
        calls.try_fold(false, |any, call| Some(any | call?))
    }

    #[doc(hidden)]
    pub fn is_innermost(&self) -> bool {
        let mut blocks = self.shape().blocks.iter();
        blocks.all(|&block| self.function.graph.loop_of(block) == Some(self.number)) && !self.may_be_nest()
    }

    /// gcc gives one header to a loop and another that starts its body, which then looks like a `continue`.
    #[doc(hidden)]
    pub fn may_be_nest(&self) -> bool {
        self.function.compiler == Some(Compiler::Gcc) && self.shape().back_edges.len() > 1 && self.tests().is_empty()
    }

    #[doc(hidden)]
    pub fn work(&self) -> f64 {
        self.function.work(self.shape().blocks.iter().copied())
    }
}
