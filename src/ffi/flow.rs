//! Flow profiles: opening, recording, merging and printing them.

use super::boundary::{self, *};
use super::flow_function::{function_of, proftune_flow_function};
use super::lend::Lender;
use super::progress::forward;
use super::record::{proftune_run_options, program};
use super::report::{LentLater, form_of, top};
use super::status::{Failure, proftune_status};
use super::trial::{open_with, proftune_open_options};
use crate::flow::{self, FlowProfile, FunctionProfile, Source, Stale};
use crate::report::{FlowView, Render};
use std::ffi::{c_char, c_int};
use std::path::Path;
use std::ptr::null_mut;

/// The control-flow profiles of a program's functions.
pub struct proftune_flow(pub(super) LentLater<FlowProfile, proftune_flow_result>);

/// Where a flow profile's counts come from.
#[repr(C)]
pub enum proftune_flow_source {
    /// `proftune_flow_add`.
    PROFTUNE_FLOW_COMPILER = 0,
    /// A --coverage build, which has no paths, histograms or sizes.
    PROFTUNE_FLOW_COVERAGE = 1,
    PROFTUNE_FLOW_TRACED = 2,
}

/// A function that merging left out, because its counts are for other code.
#[repr(C)]
pub struct proftune_flow_stale {
    pub name: *const c_char,
    pub file: *const c_char,
    pub hash: u64,
    pub expected_hash: u64,
}

#[repr(C)]
pub struct proftune_flow_result {
    pub function_count: usize,
    pub stale: *const *const proftune_flow_stale,
    pub stale_count: usize,
    /// Why some counts are missing or may be wrong.
    pub warnings: *const *const c_char,
    pub warning_count: usize,
    pub source: proftune_flow_source,
}

fn lend(lender: &mut Lender, profile: &FlowProfile) -> proftune_flow_result {
    let stale = |lender: &mut Lender, stale: &Stale| proftune_flow_stale {
        name: lender.text(&*stale.name),
        file: lender.text(&*stale.file),
        hash: stale.hash,
        expected_hash: stale.expected_hash,
    };
    proftune_flow_result {
        function_count: profile.functions().len(),
        stale: lender.list(profile.stale(), stale),
        stale_count: profile.stale().len(),
        warnings: lender.texts(profile.warnings()),
        warning_count: profile.warnings().len(),
        source: match profile.source() {
            Source::Compiler => proftune_flow_source::PROFTUNE_FLOW_COMPILER,
            Source::Coverage => proftune_flow_source::PROFTUNE_FLOW_COVERAGE,
            Source::Traced => proftune_flow_source::PROFTUNE_FLOW_TRACED,
            other => unreachable!("C has no name for {other:?}"),
        },
    }
}

pub(super) unsafe fn flow_of<'a>(flow: *const proftune_flow) -> CallResult<&'a FlowProfile> {
    Ok(unsafe { borrow(flow, "flow") }?.0.value())
}

fn copy_of(function: &FunctionProfile) -> proftune_flow_function {
    proftune_flow_function(function.clone().into())
}

/// What `proftune flow cflags` prints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_cflags(text: *mut *mut c_char) -> proftune_status {
    unsafe { give_text(text, || Ok(flow::compile_flags()?)) }
}

/// What `proftune flow ldflags` prints.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_ldflags(text: *mut *mut c_char) -> proftune_status {
    unsafe { give_text(text, || Ok(flow::link_flags()?)) }
}

/// One with no functions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_new(flow: *mut *mut proftune_flow) -> proftune_status {
    unsafe { give(flow, "flow", || Ok(proftune_flow(FlowProfile::default().into()))) }
}

/// Opens a stored profile, a .gcda or .gcno file, a folder of those, or a traced program, which has no counts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_open(
    path: *const c_char,
    options: *const proftune_open_options,
    flow: *mut *mut proftune_flow,
) -> proftune_status {
    let open = || unsafe {
        open_with(path, options, |path, options, on_progress| match options.salvage {
            true => Err(Failure::argument("salvage must be 0: a flow profile opens whole or not at all".into())),
            false => Ok(proftune_flow(FlowProfile::open(path, on_progress)?.into())),
        })
    };
    unsafe { give(flow, "flow", open) }
}

/// Runs a traced build as `proftune_run` would, and gives its profile. That is also written to `out`, unless it is
/// NULL. `options->settings` must be NULL. A program that runs no traced code is `PROFTUNE_ERROR_PROGRAM`. A run
/// that fails never replaces a profile: it is written to OUT.partial, and the last of its warnings says so.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_record(
    argv: *const *const c_char,
    out: *const c_char,
    options: *const proftune_run_options,
    exit_status: *mut c_int,
    flow: *mut *mut proftune_flow,
) -> proftune_status {
    let record = || unsafe {
        let (exit_status, options) = (borrow_mut(exit_status, "exit_status")?, boundary::options(options)?);
        *exit_status = -1;
        if !options.settings.is_null() || options.reserved != 0 {
            return Err(Failure::argument("options->settings and options->reserved must be 0".into()));
        }
        let (program, out) = (program(argv, options.stdout_to_stderr)?, bytes(out, "out").ok().map(Path::new));
        let run = flow::record(&program, out, &mut forward(options.on_progress, options.progress_data))?;
        *exit_status = run.exit_status;
        Ok(proftune_flow(run.profile.into()))
    };
    unsafe { give(flow, "flow", record) }
}

/// Adds a copy of a function's counts. It is `PROFTUNE_ERROR_STALE` if that function is there with another hash.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_add(
    flow: *mut proftune_flow,
    function: *const proftune_flow_function,
) -> proftune_status {
    guard(|| unsafe { Ok(borrow_mut(flow, "flow")?.0.value_mut().add(function_of(function)?.clone())?) })
}

/// Adds another run. Its functions that are in `flow` with another hash are left out, and listed in `stale`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_merge(flow: *mut proftune_flow, other: *const proftune_flow) -> proftune_status {
    guard(|| unsafe {
        if !other.is_null() && std::ptr::eq(flow, other) {
            return Err(Failure::argument("a profile cannot be merged into itself".into()));
        }
        Ok(borrow_mut(flow, "flow")?.0.value_mut().merge(borrow(other, "other")?.0.value())?)
    })
}

/// Writes the file whole, or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_write(flow: *const proftune_flow, path: *const c_char) -> proftune_status {
    guard(|| unsafe { Ok(flow_of(flow)?.write(bytes(path, "path")?)?) })
}

/// Its size and caveats, borrowed until the profile is changed or freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_get(
    flow: *const proftune_flow,
    result: *mut *const proftune_flow_result,
) -> proftune_status {
    unsafe { fill(result, "result", std::ptr::null(), || Ok(borrow(flow, "flow")?.0.lend(lend))) }
}

/// A copy of the function at an index below `function_count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_function_at(
    flow: *const proftune_flow,
    index: usize,
    function: *mut *mut proftune_flow_function,
) -> proftune_status {
    let absent = || Failure::argument(format!("there is no function {index}"));
    unsafe { give(function, "function", || flow_of(flow)?.functions().get(index).map(copy_of).ok_or_else(absent)) }
}

/// A copy of the profile to apply to a function whose graph has this hash, or NULL if there is none. `file` may be
/// NULL. It is `PROFTUNE_ERROR_STALE` if the function was profiled with another graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_find(
    flow: *const proftune_flow,
    symbol: *const c_char,
    file: *const c_char,
    hash: u64,
    function: *mut *mut proftune_flow_function,
) -> proftune_status {
    let find = || unsafe {
        let found = flow_of(flow)?.find(text(symbol, "symbol")?, optional_text(file, "file")?.as_deref(), hash)?;
        Ok(found.map_or(null_mut(), |found| Box::into_raw(Box::new(copy_of(found)))))
    };
    unsafe { fill(function, "function", null_mut(), find) }
}

/// What `proftune flow show` prints, in a `proftune_form`. `function` is as for --function, or NULL for all. `rows`
/// limits each list; 0 means the default.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_render(
    flow: *const proftune_flow,
    function: *const c_char,
    rows: usize,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    let render = || unsafe {
        let view = FlowView::new(flow_of(flow)?, optional_text(function, "function")?.as_deref(), top(rows))?;
        Ok(view.render(form_of(form, width)?))
    };
    unsafe { give_text(text, render) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_flow_free(flow: *mut proftune_flow) {
    unsafe { free(flow) }
}
