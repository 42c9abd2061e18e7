//! One function of a flow profile: building it, and working with its graph.

use super::boundary::*;
use super::flow_result::{lend_function, proftune_flow_edge, proftune_flow_function_result};
use super::report::{Lent, LentLater, form_of, get};
use super::status::{Failure, proftune_status};
use crate::flow::{FunctionProfile, Graph};
use crate::report::{Render, flow_dot};
use std::ffi::{c_char, c_int};

/// A function's control-flow graph, and how often each part of it ran.
pub struct proftune_flow_function(pub(super) LentLater<FunctionProfile, proftune_flow_function_result>);

/// One path, decoded from its number.
pub struct proftune_flow_path(Lent<(), proftune_flow_path_result>);

#[repr(C)]
pub struct proftune_flow_path_result {
    /// With the cut edge that ends it, if one does.
    pub edges: *const usize,
    pub edge_count: usize,
    /// Without the block after a cut edge, which starts the next path.
    pub blocks: *const usize,
    pub block_count: usize,
    pub lines: *const u32,
    pub line_count: usize,
}

pub(super) unsafe fn function_of<'a>(function: *const proftune_flow_function) -> CallResult<&'a FunctionProfile> {
    Ok(unsafe { borrow(function, "function") }?.0.value())
}

unsafe fn change(
    function: *mut proftune_flow_function,
    change: impl FnOnce(&mut FunctionProfile) -> CallResult,
) -> proftune_status {
    guard(|| change(unsafe { borrow_mut(function, "function") }?.0.value_mut()))
}

/// -1 stands for what is not known.
fn known(value: i64, name: &str) -> CallResult<Option<u32>> {
    let wrong = |_| Failure::argument(format!("{name} is {value}, but it takes a 32-bit count, or -1"));
    (value != -1).then(|| u32::try_from(value).map_err(wrong)).transpose()
}

/// A function that has not run. Block 0 is the entry, to which no edge may lead; a block that none leaves is an exit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_new(
    symbol: *const c_char,
    block_count: usize,
    edges: *const proftune_flow_edge,
    edge_count: usize,
    function: *mut *mut proftune_flow_function,
) -> proftune_status {
    let make = || unsafe {
        let graph =
            Graph::new(block_count, slice(edges, edge_count, "edges")?.iter().map(|edge| (edge.from, edge.to)))?;
        Ok(proftune_flow_function(FunctionProfile::new(text(symbol, "symbol")?, graph).into()))
    };
    unsafe { give(function, "function", make) }
}

/// Says where it starts. A `line` of 0 is unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_set_source(
    function: *mut proftune_flow_function,
    file: *const c_char,
    line: u32,
) -> proftune_status {
    unsafe {
        change(function, |function| {
            (function.file, function.line) = (text(file, "file")?.into(), (line > 0).then_some(line));
            Ok(())
        })
    }
}

/// Describes a block; do so before adding trips. Its branch's line comes last. The last two may be -1, for unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_set_block(
    function: *mut proftune_flow_function,
    block: usize,
    lines: *const u32,
    line_count: usize,
    instructions: i64,
    has_call: c_int,
) -> proftune_status {
    let set = |function: &mut FunctionProfile| {
        let found = function.blocks_mut().get_mut(block);
        let block = found.ok_or_else(|| Failure::argument(format!("there is no block {block}")))?;
        let has_call = (has_call != -1).then(|| boolean(has_call, "has_call")).transpose()?;
        (block.lines, block.instructions, block.has_call) =
            (unsafe { slice(lines, line_count, "lines") }?.into(), known(instructions, "instructions")?, has_call);
        Ok(())
    };
    unsafe { change(function, set) }
}

/// States a loop's instruction count, and the unroll count that the profiled build used. Each may be -1, for unknown.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_set_loop_size(
    function: *mut proftune_flow_function,
    loop_number: usize,
    instructions: i64,
    unroll: i64,
) -> proftune_status {
    let set = |function: &mut FunctionProfile| {
        Ok(function.set_loop_size(loop_number, known(instructions, "instructions")?, known(unroll, "unroll")?)?)
    };
    unsafe { change(function, set) }
}

/// Adds a run, from the counts of some edges: `edges_to_count` are enough. The other edges and the blocks are solved.
/// It fails if the counts are too few, or do not conserve flow.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_add_edge_counts(
    function: *mut proftune_flow_function,
    edges: *const usize,
    counts: *const u64,
    count: usize,
) -> proftune_status {
    let add = |function: &mut FunctionProfile| {
        let mut known = vec![None; function.edge_counts().len()];
        for (&edge, &count) in unsafe { slice(edges, count, "edges")?.iter().zip(slice(counts, count, "counts")?) } {
            let place = known.get_mut(edge).filter(|place| place.is_none());
            *place.ok_or_else(|| Failure::argument(format!("edge {edge} does not exist, or is given twice")))? =
                Some(count);
        }
        Ok(function.add_edge_counts(&function.graph().solve(&known)?)?)
    };
    unsafe { change(function, add) }
}

/// Adds runs of a path. With `with_edges` 1 they count for its blocks and edges too, for a caller that counts only paths.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_add_path(
    function: *mut proftune_flow_function,
    number: u64,
    times: u64,
    with_edges: c_int,
) -> proftune_status {
    let add = |function: &mut FunctionProfile| match boolean(with_edges, "with_edges")? {
        true => Ok(function.add_path_with_edges(number, times)?),
        false => Ok(function.add_path(number, times)?),
    };
    unsafe { change(function, add) }
}

/// Adds `times` entries of a loop, in each of which its header ran `trips` times.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_add_trips(
    function: *mut proftune_flow_function,
    loop_number: usize,
    trips: u64,
    times: u64,
) -> proftune_status {
    unsafe { change(function, |function| Ok(function.add_trips(loop_number, trips, times)?)) }
}

/// The graph and the counts, borrowed until the function is changed or freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_get(
    function: *const proftune_flow_function,
    result: *mut *const proftune_flow_function_result,
) -> proftune_status {
    unsafe { fill(result, "result", std::ptr::null(), || Ok(borrow(function, "function")?.0.lend(lend_function))) }
}

/// The Ball-Larus number of the path that has these edges.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_path_number(
    function: *const proftune_flow_function,
    edges: *const usize,
    edge_count: usize,
    number: *mut u64,
) -> proftune_status {
    let find = || unsafe { Ok(function_of(function)?.graph().path_number(slice(edges, edge_count, "edges")?)?) };
    unsafe { fill(number, "number", 0, find) }
}

/// The path with this number.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_path(
    function: *const proftune_flow_function,
    number: u64,
    path: *mut *mut proftune_flow_path,
) -> proftune_status {
    let make = || {
        let function = unsafe { function_of(function) }?;
        let path = function.graph().path(number)?;
        let lines = function.lines_of(&path);
        Ok(proftune_flow_path(Lent::new((), |lender, ()| proftune_flow_path_result {
            edge_count: path.edges.len(),
            block_count: path.blocks.len(),
            line_count: lines.len(),
            edges: lender.array(path.edges),
            blocks: lender.array(path.blocks),
            lines: lender.array(lines),
        })))
    };
    unsafe { give(path, "path", make) }
}

/// All that is known of the function, in a `proftune_form`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_render(
    function: *const proftune_flow_function,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { give_text(text, || Ok(function_of(function)?.render(form_of(form, width)?))) }
}

/// What `proftune flow show --dot` prints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_dot(
    function: *const proftune_flow_function,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { give_text(text, || Ok(flow_dot(function_of(function)?))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_free(function: *mut proftune_flow_function) {
    unsafe { free(function) }
}

/// Its edges, blocks and source lines, borrowed from the object.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_path_get(
    path: *const proftune_flow_path,
    result: *mut *const proftune_flow_path_result,
) -> proftune_status {
    unsafe { get(path.as_ref().map(|path| &path.0), result) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_path_free(path: *mut proftune_flow_path) {
    unsafe { free(path) }
}
