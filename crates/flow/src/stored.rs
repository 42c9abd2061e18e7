//! The flow profile's own file: JSON, with a function on each line.

use super::error::require;
use super::loop_data::LoopData;
use super::{Block, Compiler, Error, FlowProfile, FunctionProfile, Graph, Source};
use proftune_base::destination::{self, Kind};
use proftune_base::{files, memory, progress};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::path::Path;

const FORMAT: &str = "proftune-flow";
const VERSION: u64 = 1;

#[derive(Deserialize)]
struct Heading {
    format: Option<String>,
    version: Option<u64>,
}

#[derive(Deserialize)]
struct Contents {
    source: Source,
    warnings: Vec<String>,
    functions: Vec<Function>,
}

#[derive(Serialize, Deserialize)]
struct Function {
    symbol: String,
    file: String,
    line: Option<u32>,
    compiler: Option<Compiler>,
    hash: String,
    blocks: Vec<Block>,
    edges: Vec<(usize, usize)>,
    block_counts: Vec<u64>,
    edge_counts: Vec<u64>,
    paths: Option<Vec<(u64, u64)>>,
    unlisted_paths: u64,
    partial_paths: u64,
    loops: Vec<LoopData>,
}

impl Function {
    fn from_profile(function: &FunctionProfile) -> Self {
        Function {
            symbol: function.symbol.clone(),
            file: function.file.clone(),
            line: function.line,
            compiler: function.compiler,
            hash: format!("{:016x}", function.graph.hash()),
            blocks: function.blocks.clone(),
            edges: function.graph.edges().iter().map(|edge| (edge.from, edge.to)).collect(),
            block_counts: function.block_counts.clone(),
            edge_counts: function.edge_counts.clone(),
            paths: function.paths(),
            unlisted_paths: function.unlisted_paths,
            partial_paths: function.partial_paths,
            loops: function.loops.clone(),
        }
    }

    fn into_profile(self) -> Result<FunctionProfile, Error> {
        let Function { symbol, file, line, compiler, blocks, block_counts, edge_counts, loops, .. } = self;
        let graph = Graph::new(blocks.len(), self.edges)?;
        require(u64::from_str_radix(&self.hash, 16) == Ok(graph.hash()), || "its hash is not its graph's".into())?;
        graph.require_one_per_edge(edge_counts.len())?;
        require(block_counts.len() == blocks.len(), || "it needs a count for each block".into())?;
        let mut histograms = loops.iter().filter_map(|data| data.histograms.as_ref());
        let are_sound = histograms.all(|both| both.trips.is_valid() && both.iterations.is_valid());
        require(loops.len() == graph.loops().len() && are_sound, || "its loops do not suit its graph".into())?;
        let mut function = FunctionProfile {
            symbol,
            file,
            line,
            compiler,
            graph,
            blocks,
            block_counts,
            edge_counts,
            paths: self.paths.as_ref().map(|_| Default::default()),
            unlisted_paths: self.unlisted_paths,
            partial_paths: self.partial_paths,
            loops,
        };
        self.paths.into_iter().flatten().try_for_each(|(number, times)| function.add_path(number, times))?;
        Ok(function)
    }
}

pub(super) fn parse(bytes: &[u8]) -> Result<FlowProfile, String> {
    let damaged = |error: serde_json::Error| match error.is_eof() {
        true => format!("the file is cut short at line {}; copy or record it again", error.line()),
        false => format!("the file is damaged: {error}"),
    };
    let heading: Heading = serde_json::from_slice(bytes).map_err(damaged)?;
    match (heading.format.as_deref(), heading.version) {
        (Some(FORMAT), Some(VERSION)) => {}
        (Some(FORMAT), Some(version)) => {
            return Err(format!("the file has version {version}, and this proftune reads {VERSION}; use a newer one"));
        }
        _ => return Err("this JSON is not a flow profile; those come from `flow record` and `flow merge`".into()),
    }
    // A count of two bytes, with its comma, takes eight, in a list that may be half empty.
    memory::claim(8 * bytes.len());
    let contents: Contents = serde_json::from_slice(bytes).map_err(damaged)?;
    let mut profile = FlowProfile::of(contents.source);
    profile.warnings = contents.warnings;
    for function in contents.functions {
        let symbol = function.symbol.clone();
        profile.include(function.into_profile().map_err(|error| format!("the function {symbol} is damaged: {error}"))?);
    }
    Ok(profile)
}

impl FlowProfile {
    /// Writes the file whole, or not at all. Every later release opens it.
    ///
    /// It replaces no other kind of file, nor an input with stale functions. A program that has not run does not
    /// replace a profile with counts.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let (path, source, warnings) = (path.as_ref(), json!(self.source), json!(self.warnings));
        let write = |output: &mut dyn std::io::Write| {
            let heading = format!(r#""format":"{FORMAT}","version":{VERSION},"source":{source},"warnings":{warnings}"#);
            write!(output, r#"{{{heading},"functions":["#)?;
            for (place, function) in self.functions().iter().enumerate() {
                output.write_all(if place == 0 { b"\n" } else { b",\n" })?;
                serde_json::to_writer(&mut *output, &Function::from_profile(function))?;
            }
            output.write_all(b"\n]}\n")
        };
        if self.inputs.iter().any(|(input, has_lost)| *has_lost && destination::is_same_file(input, path)) {
            return Err(Error::Argument(format!(
                "{} would lose its stale functions; name another file",
                path.display()
            )));
        }
        // One that cannot be read now may still have some.
        let has_counts = || !FlowProfile::open(path, &mut progress::ignore).is_ok_and(|old| old.has_no_counts());
        if self.has_no_counts() && destination::holds(path, Kind::Flow) && has_counts() {
            return Err(Error::Argument(format!(
                "{} has counts and this profile has none; name another file",
                path.display()
            )));
        }
        let write = || destination::check(path, Kind::Flow).and_then(|()| files::write_whole_with(path, write));
        memory::catch(write).map_err(Error::io(path))
    }
}
