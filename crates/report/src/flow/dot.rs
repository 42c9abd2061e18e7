//! A function's graph in Graphviz's language.

use crate::table::printable;
use proftune_base::units::{count, ranges};
use proftune_flow::FunctionProfile;

/// Graphviz gives a meaning to backslashes and to HTML's entities in a label.
fn quoted(text: &str) -> String {
    format!("\"{}\"", printable(text).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}

/// A drawing for `dot -Tsvg`. An edge is wider the more it ran, and dashed if it never did; a loop's header is doubled.
pub fn flow_dot(function: &FunctionProfile) -> String {
    let (graph, title) = (function.graph(), quoted(&function.name()));
    let mut text = format!("digraph flow {{\n  label={title};\n  labelloc=t;\n  node [shape=box];\n");
    for (number, (block, &runs)) in function.blocks().iter().zip(function.block_counts()).enumerate() {
        let what = match number {
            0 => "entry".into(),
            _ if graph.outgoing(number).is_empty() && block.lines.is_empty() => "exit".into(),
            _ if block.lines.is_empty() => format!("block {number}"),
            _ => format!("block {number}, line {}", ranges(&block.lines)),
        };
        let is_header = graph.loop_of(number).is_some_and(|around| graph.loops()[around].header == number);
        text += &format!("  {number} [label=\"{what}\\n{}\", peripheries={}];\n", count(runs), 1 + u8::from(is_header));
    }
    let most = function.edge_counts().iter().copied().max().unwrap_or(0).max(1);
    for (edge, &runs) in graph.edges().iter().zip(function.edge_counts()) {
        let (part, style) = (runs as f64 / most as f64, if runs == 0 { "dashed" } else { "solid" });
        let (width, weight) = (1.0 + 5.0 * part, 1.0 + 99.0 * part);
        let looks = format!("label=\" {}\", penwidth={width:.2}, weight={weight:.0}, style={style}", count(runs));
        text += &format!("  {} -> {} [{looks}];\n", edge.from, edge.to);
    }
    text + "}\n"
}
