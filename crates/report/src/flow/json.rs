//! A flow profile for scripts. What its source cannot give is null.

use proftune_base::memory;
use proftune_flow::{FunctionProfile, Histogram, LoopProfile, Stale};
use serde_json::{Value, json};

/// As text, since a double cannot hold it.
fn hash(hash: u64) -> String {
    format!("{hash:016x}")
}

pub fn stale(stale: &Stale) -> Value {
    json!({"name": stale.name, "file": stale.file, "hash": hash(stale.hash), "expected_hash": hash(stale.expected_hash)})
}

pub fn heading(function: &FunctionProfile, share: Option<f64>) -> Value {
    json!({
        "name": function.name(),
        "symbol": function.symbol,
        "file": function.file,
        "line": function.line,
        "hash": hash(function.graph().hash()),
        "calls": function.calls(),
        "share": share,
    })
}

pub fn blocks(function: &FunctionProfile) -> impl Iterator<Item = Value> {
    let blocks = function.blocks().iter().zip(function.block_counts());
    blocks.map(|(block, count)| json!({"count": count, "lines": block.lines, "instructions": block.instructions}))
}

pub fn function(function: &FunctionProfile, share: Option<f64>) -> Value {
    let (graph, mut record) = (function.graph(), heading(function, share));
    memory::claim(1024 * (graph.block_count() + graph.edges().len()));
    let edges = graph.edges().iter().zip(function.edge_counts());
    let path = |(number, count): (u64, u64)| {
        let path = graph.path(number).ok()?;
        let lines = function.lines_of(&path);
        memory::claim(1024 + 96 * (path.blocks.len() + path.edges.len() + lines.len()));
        Some(json!({"number": number, "count": count, "blocks": path.blocks, "edges": path.edges, "lines": lines}))
    };
    let mut loops = Vec::from_iter(function.loops().into_iter().enumerate());
    loops.sort_by_key(|(_, one)| one.line());
    record["blocks"] = blocks(function).collect();
    record["edges"] = edges.map(|(edge, count)| json!({"from": edge.from, "to": edge.to, "count": count})).collect();
    record["paths"] = function.paths().map(|paths| Value::from_iter(paths.into_iter().filter_map(path))).into();
    record["loops"] = loops.iter().map(|(number, one)| of_loop(*number, one)).collect();
    record["irreducible_regions"] = json!(graph.irreducible_regions());
    record["unbalanced_blocks"] = json!(function.unbalanced_blocks());
    record["partial_paths"] = function.partial_paths().into();
    record["unlisted_paths"] = function.unlisted_paths().into();
    record
}

fn of_loop(number: usize, one: &LoopProfile) -> Value {
    let object =
        |histogram: &Histogram| Value::from_iter(histogram.iter().map(|(slot, n)| (Histogram::label(slot), n)));
    json!({
        "line": one.line(),
        "histogram": one.trip_histogram().map(object),
        "instructions": one.instructions(),
        "unroll": one.unroll(),
        "iteration_histogram": one.iteration_histogram().map(object),
        "entries": one.entries(),
        "trips": one.trips(),
        "iterations": one.iterations(),
        "mean_trips": one.mean_trips(),
        "number": number,
        "parent": one.shape().parent,
        "header": one.shape().header,
    })
}
