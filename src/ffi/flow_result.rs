//! What a function of a flow profile lends to C.

use super::lend::Lender;
use crate::flow::{Block, FunctionProfile, Histogram, LoopProfile};
use std::ffi::{c_char, c_int};
use std::ptr::null;

/// The slots of a histogram. Counts up to 64 have their own; slot 65 is 65 to 128, slot 66 is 129 to 256, and so on.
pub const PROFTUNE_FLOW_SLOTS: usize = 100;

/// A way from one block to another. This struct will not grow.
#[repr(C)]
pub struct proftune_flow_edge {
    pub from: usize,
    pub to: usize,
}

/// What is not known is -1.
#[repr(C)]
pub struct proftune_flow_block {
    pub lines: *const u32,
    pub line_count: usize,
    pub instructions: i64,
    /// The number of its immediate dominator.
    pub dominator: i64,
    pub has_call: c_int,
}

/// A natural loop. A trip is an execution of its header, and an iteration is a trip that got past the test at its top.
#[repr(C)]
pub struct proftune_flow_loop {
    pub header: usize,
    /// The number of the loop around it, or -1.
    pub parent: i64,
    pub blocks: *const usize,
    pub block_count: usize,
    /// The numbers of the edges that leave it.
    pub exits: *const usize,
    pub exit_count: usize,
    /// Totals over the whole profile.
    pub entries: u64,
    pub trips: u64,
    pub iterations: u64,
    /// The entries in each of `PROFTUNE_FLOW_SLOTS` slots, or NULL if they were not counted.
    pub trip_histogram: *const u64,
    pub iteration_histogram: *const u64,
    /// Its size in the profiled build, or -1.
    pub instructions: i64,
    /// The unroll count that the profiled build already used, or -1.
    pub unroll: i64,
    /// 0 if it is not known.
    pub line: u32,
}

/// A cycle that can be entered at several of its blocks.
#[repr(C)]
pub struct proftune_flow_region {
    pub blocks: *const usize,
    pub block_count: usize,
}

#[repr(C)]
pub struct proftune_flow_function_result {
    /// The symbol, demangled.
    pub name: *const c_char,
    pub symbol: *const c_char,
    pub file: *const c_char,
    /// It changes when the blocks or edges do.
    pub hash: u64,
    pub blocks: *const *const proftune_flow_block,
    pub block_counts: *const u64,
    pub block_count: usize,
    pub edges: *const proftune_flow_edge,
    pub edge_counts: *const u64,
    pub edge_count: usize,
    /// The paths that ran, the most frequent first.
    pub path_numbers: *const u64,
    pub path_counts: *const u64,
    pub path_count: usize,
    /// Paths are numbered from 0 up to this.
    pub possible_paths: u64,
    /// The runs of rare paths that are not listed, and of parts of paths.
    pub unlisted_paths: u64,
    pub partial_paths: u64,
    /// Each before those inside it.
    pub loops: *const *const proftune_flow_loop,
    pub loop_count: usize,
    pub irreducible_regions: *const *const proftune_flow_region,
    pub irreducible_region_count: usize,
    /// A smallest set of edges whose counts give all the others.
    pub edges_to_count: *const usize,
    pub edges_to_count_count: usize,
    /// The edges that end a path.
    pub cut_edges: *const usize,
    pub cut_edge_count: usize,
    /// Where flow is not conserved.
    pub unbalanced_blocks: *const usize,
    pub unbalanced_block_count: usize,
    /// 0 if it is not known.
    pub line: u32,
    /// False if paths were not counted.
    pub has_paths: bool,
}

fn or_minus_one(value: Option<impl TryInto<i64>>) -> i64 {
    value.and_then(|value| value.try_into().ok()).unwrap_or(-1)
}

fn lend_block(lender: &mut Lender, &(block, &dominator): &(&Block, &Option<usize>)) -> proftune_flow_block {
    proftune_flow_block {
        lines: lender.array(block.lines.clone()),
        line_count: block.lines.len(),
        instructions: or_minus_one(block.instructions),
        dominator: or_minus_one(dominator),
        has_call: block.has_call.map_or(-1, c_int::from),
    }
}

fn lend_loop(lender: &mut Lender, one: &LoopProfile) -> proftune_flow_loop {
    let slots = |histogram: &Histogram| -> [u64; PROFTUNE_FLOW_SLOTS] { histogram.slots() };
    let [trip_histogram, iteration_histogram] = [one.trip_histogram(), one.iteration_histogram()]
        .map(|histogram| histogram.map_or(null(), |histogram| lender.array(slots(histogram).into())));
    let shape = one.shape();
    proftune_flow_loop {
        header: shape.header,
        parent: or_minus_one(shape.parent),
        blocks: lender.array(shape.blocks.clone()),
        block_count: shape.blocks.len(),
        exits: lender.array(shape.exits.clone()),
        exit_count: shape.exits.len(),
        entries: one.entries(),
        trips: one.trips(),
        iterations: one.iterations(),
        trip_histogram,
        iteration_histogram,
        instructions: or_minus_one(one.instructions()),
        unroll: or_minus_one(one.unroll()),
        line: one.line().unwrap_or(0),
    }
}

pub(super) fn lend_function(lender: &mut Lender, function: &FunctionProfile) -> proftune_flow_function_result {
    let (graph, paths) = (function.graph(), function.paths());
    let (path_numbers, path_counts): (Vec<_>, Vec<_>) = paths.iter().flatten().copied().unzip();
    let (counted, cut, unbalanced) = (graph.edges_to_count(), graph.cut_edges(), function.unbalanced_blocks());
    let region = |lender: &mut Lender, blocks: &Vec<usize>| proftune_flow_region {
        blocks: lender.array(blocks.clone()),
        block_count: blocks.len(),
    };
    proftune_flow_function_result {
        name: lender.text(function.name()),
        symbol: lender.text(&*function.symbol),
        file: lender.text(&*function.file),
        hash: graph.hash(),
        blocks: lender.list(&Vec::from_iter(function.blocks().iter().zip(graph.dominators())), lend_block),
        // These two stay where they are for as long as this result does.
        block_counts: function.block_counts().as_ptr(),
        edge_counts: function.edge_counts().as_ptr(),
        block_count: graph.block_count(),
        edges: lender
            .array(graph.edges().iter().map(|edge| proftune_flow_edge { from: edge.from, to: edge.to }).collect()),
        edge_count: graph.edges().len(),
        path_count: path_numbers.len(),
        path_numbers: lender.array(path_numbers),
        path_counts: lender.array(path_counts),
        possible_paths: graph.path_count(),
        unlisted_paths: function.unlisted_paths(),
        partial_paths: function.partial_paths(),
        loops: lender.list(&function.loops(), lend_loop),
        loop_count: graph.loops().len(),
        irreducible_regions: lender.list(graph.irreducible_regions(), region),
        irreducible_region_count: graph.irreducible_regions().len(),
        edges_to_count_count: counted.len(),
        edges_to_count: lender.array(counted),
        cut_edge_count: cut.len(),
        cut_edges: lender.array(cut),
        unbalanced_block_count: unbalanced.len(),
        unbalanced_blocks: lender.array(unbalanced),
        line: function.line.unwrap_or(0),
        has_paths: paths.is_some(),
    }
}
