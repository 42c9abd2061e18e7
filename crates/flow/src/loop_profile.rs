//! What is known of one loop.

use super::Error;
use super::error::require;
use super::loop_data::LoopData;
use super::{Compiler, FunctionProfile, Histogram, Loop};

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

impl FunctionProfile {
    /// Adds `times` entries of a loop in each of which its header ran `trips` times. They are taken to have ended at
    /// the loop's test, if it has one at its top.
    pub fn add_trips(&mut self, loop_number: usize, trips: u64, times: u64) -> Result<(), Error> {
        require(trips > 0, || "a trip count is the header's executions, so it is at least 1".into())?;
        self.loop_data(loop_number)?;
        let has_test = !LoopProfile { function: self, number: loop_number }.tests().is_empty();
        let histograms = self.loops[loop_number].histograms.get_or_insert_default();
        histograms.trips.add(trips, times);
        histograms.iterations.add(trips - u64::from(has_test), times);
        Ok(())
    }

    /// In the order of the graph's.
    pub fn loops(&self) -> Vec<LoopProfile<'_>> {
        (0..self.loops.len()).map(|number| LoopProfile { function: self, number }).collect()
    }
}
