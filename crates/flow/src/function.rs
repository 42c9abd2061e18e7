//! What is known of one function.

use super::loop_data::LoopData;
use super::{Error, Graph, Path};
use proftune_base::memory;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;

/// Keeps a profile's size from following the running time, in a function whose paths seldom repeat.
const MOST_LISTED_PATHS: usize = 1 << 16;

/// What a block holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Block {
    /// In the function's file. The last is that of the branch that ends the block.
    pub lines: Vec<u32>,
    /// In the profiled build, without the instrumentation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instructions: Option<u32>,
    /// Whether it calls a function.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub has_call: Option<bool>,
    /// One of its edges is for an exception, so they are not the sides of a branch.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub may_throw: bool,
}

/// What compiled a function, which decides the advice on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Compiler {
    Gcc,
    Clang,
}

impl Compiler {
    #[doc(hidden)]
    pub fn name(self) -> &'static str {
        if self == Compiler::Gcc { "gcc" } else { "clang" }
    }
}

/// A function's graph, and how often each part of it ran. Counts stop at `u64::MAX`, and never wrap.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FunctionProfile {
    /// As the linker knows it.
    pub symbol: String,
    /// The source file, or nothing if that is not known.
    pub file: String,
    /// Where it starts.
    pub line: Option<u32>,
    #[allow(missing_docs)]
    pub compiler: Option<Compiler>,
    pub(super) graph: Graph,
    pub(super) blocks: Vec<Block>,
    pub(super) block_counts: Vec<u64>,
    pub(super) edge_counts: Vec<u64>,
    pub(super) paths: Option<FxHashMap<u64, u64>>,
    pub(super) unlisted_paths: u64,
    pub(super) partial_paths: u64,
    pub(super) loops: Vec<LoopData>,
}

pub(super) fn add_to(total: &mut u64, more: u64) {
    *total = total.saturating_add(more);
}

impl FunctionProfile {
    /// One that never ran. Its paths and histograms are absent until some are added.
    pub fn new(symbol: impl Into<String>, graph: Graph) -> Self {
        FunctionProfile {
            symbol: symbol.into(),
            file: String::new(),
            line: None,
            compiler: None,
            blocks: vec![Block::default(); graph.block_count()],
            block_counts: vec![0; graph.block_count()],
            edge_counts: vec![0; graph.edges().len()],
            paths: None,
            unlisted_paths: 0,
            partial_paths: 0,
            loops: vec![LoopData::default(); graph.loops().len()],
            graph,
        }
    }

    /// The symbol, demangled if it is C++'s or a Fortran module's.
    pub fn name(&self) -> String {
        proftune_symbols::demangle(&self.symbol)
    }

    /// It has the hash, and decodes path numbers.
    pub fn graph(&self) -> &Graph {
        &self.graph
    }

    /// How often it was entered.
    pub fn calls(&self) -> u64 {
        self.block_counts[0]
    }

    /// By number.
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// For a compiler to give their lines and sizes, which it should do before it adds trip counts.
    pub fn blocks_mut(&mut self) -> &mut [Block] {
        &mut self.blocks
    }

    /// By block number.
    pub fn block_counts(&self) -> &[u64] {
        &self.block_counts
    }

    /// By edge number.
    pub fn edge_counts(&self) -> &[u64] {
        &self.edge_counts
    }

    /// The blocks at which flow is not conserved, because a call there did not return, or returned twice.
    pub fn unbalanced_blocks(&self) -> Vec<usize> {
        self.graph.unbalanced_blocks(&self.edge_counts)
    }

    /// The number and frequency of each path that ran, the most frequent first. Absent if paths were not counted.
    pub fn paths(&self) -> Option<Vec<(u64, u64)>> {
        let mut paths = Vec::from_iter(self.paths.as_ref()?.iter().map(|(&number, &times)| (number, times)));
        paths.sort_unstable_by_key(|&(number, times)| (Reverse(times), number));
        Some(paths)
    }

    /// The runs of paths that are not listed: past 65,536 different ones, the rarer half is dropped.
    pub fn unlisted_paths(&self) -> u64 {
        self.unlisted_paths
    }

    /// The runs of part of a path, as when a call ends in `exit` or `longjmp`. They count for blocks and edges.
    pub fn partial_paths(&self) -> u64 {
        self.partial_paths
    }

    /// The source lines along a path, in order.
    pub fn lines_of(&self, path: &Path) -> Vec<u32> {
        let blocks = path.blocks.iter().filter_map(|&block| self.blocks.get(block));
        let mut lines = Vec::from_iter(blocks.flat_map(|block| block.lines.iter().copied()));
        lines.dedup();
        lines
    }

    /// Adds a count for every edge, and the block counts that follow. [`Graph::solve`] gives them from a few.
    pub fn add_edge_counts(&mut self, counts: &[u64]) -> Result<(), Error> {
        self.graph.require_one_per_edge(counts.len())?;
        self.edge_counts.iter_mut().zip(counts).for_each(|(total, &more)| add_to(total, more));
        for (block, total) in self.block_counts.iter_mut().enumerate() {
            let [entering, leaving] = self.graph.flow_at(block, counts);
            add_to(total, entering.max(leaving));
        }
        Ok(())
    }

    /// Adds runs of a path, and nothing to blocks and edges: for a compiler that counts those too.
    pub fn add_path(&mut self, number: u64, times: u64) -> Result<(), Error> {
        self.graph.require_path(number).map(|()| self.list_path(number, times))
    }

    /// Adds runs of a path, and of its blocks and edges: for a compiler that counts only paths.
    pub fn add_path_with_edges(&mut self, number: u64, times: u64) -> Result<(), Error> {
        self.count_along(&self.graph.path(number)?, times);
        self.add_path(number, times)
    }

    /// States a loop's instruction count in the profiled build, and the unroll count that this build already used.
    pub fn set_loop_size(
        &mut self,
        loop_number: usize,
        instructions: Option<u32>,
        unroll: Option<u32>,
    ) -> Result<(), Error> {
        self.loop_data(loop_number).map(|data| (data.instructions, data.unroll) = (instructions, unroll))
    }

    pub(super) fn loop_data(&mut self, number: usize) -> Result<&mut LoopData, Error> {
        let loops = self.loops.len();
        self.loops.get_mut(number).ok_or_else(|| Error::Argument(format!("there is no loop {number}, only {loops}")))
    }

    pub(super) fn count_along(&mut self, path: &Path, times: u64) {
        path.blocks.iter().for_each(|&block| add_to(&mut self.block_counts[block], times));
        path.edges.iter().for_each(|&edge| add_to(&mut self.edge_counts[edge], times));
    }

    pub(super) fn list_path(&mut self, number: u64, times: u64) {
        let paths = self.paths.get_or_insert_default();
        if times > 0 {
            memory::reserve(paths, 1);
            add_to(paths.entry(number).or_default(), times);
        }
        if paths.len() > MOST_LISTED_PATHS {
            let mut kept = self.paths().unwrap_or_default();
            kept.drain(MOST_LISTED_PATHS / 2..).for_each(|(_, times)| add_to(&mut self.unlisted_paths, times));
            self.paths = Some(kept.into_iter().collect());
        }
    }

    /// About the memory that a copy takes.
    pub(super) fn bytes(&self) -> usize {
        let paths = self.paths.as_ref().map_or(0, |paths| paths.capacity());
        let names = self.symbol.len() + self.file.len();
        1024 + 2 * names + 96 * self.blocks.len() + 8 * self.edge_counts.len() + 32 * paths + 512 * self.loops.len()
    }

    /// Adds another run of the same graph. What only one of two runs measured is no longer known for the whole.
    pub(super) fn merge(&mut self, other: &Self) {
        if other.has_not_run() {
            return;
        }
        if self.has_not_run() {
            self.paths = other.paths.as_ref().map(|_| FxHashMap::default());
        }
        match &other.paths {
            Some(paths) if self.paths.is_some() => paths.iter().for_each(|(&path, &times)| self.list_path(path, times)),
            _ => self.paths = None,
        }
        for ((data, more), shape) in self.loops.iter_mut().zip(&other.loops).zip(self.graph.loops()) {
            data.merge(more, [&self.block_counts, &other.block_counts].map(|counts| counts[shape.header] > 0));
        }
        let totals = self.block_counts.iter_mut().chain(&mut self.edge_counts);
        totals.zip(other.block_counts.iter().chain(&other.edge_counts)).for_each(|(total, &more)| add_to(total, more));
        add_to(&mut self.unlisted_paths, other.unlisted_paths);
        add_to(&mut self.partial_paths, other.partial_paths);
    }

    #[doc(hidden)]
    pub fn has_not_run(&self) -> bool {
        self.block_counts.iter().all(|&count| count == 0)
            && self.paths.as_ref().is_none_or(FxHashMap::is_empty)
            && self.loops.iter().all(LoopData::is_empty)
    }

    /// A measure of cost: the instructions run in these blocks, or where sizes are not known, the blocks run.
    #[doc(hidden)]
    pub fn work(&self, blocks: impl IntoIterator<Item = usize>) -> f64 {
        blocks.into_iter().map(|block| self.block_counts[block] as f64 * self.size_of(block)).sum()
    }

    #[doc(hidden)]
    pub fn total_work(&self) -> f64 {
        self.work(0..self.blocks.len())
    }

    #[doc(hidden)]
    pub fn size_of(&self, block: usize) -> f64 {
        self.blocks[block].instructions.unwrap_or(1).into()
    }

    /// `FILE:LINE`, or the name if the file is not known.
    #[doc(hidden)]
    pub fn place(&self, line: Option<u32>) -> String {
        let file = if self.file.is_empty() { self.name() } else { self.file.clone() };
        line.map_or(file.clone(), |line| format!("{file}:{line}"))
    }
}
