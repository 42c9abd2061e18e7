//! Rewriting a file in the layout that suits its readers.

use super::boundary::{self, *};
use super::lend::Lender;
use super::progress::{forward, proftune_progress_callback};
use super::record::{proftune_recording, program};
use super::report::{Lent, get, render};
use super::status::proftune_status;
use super::tune::{duration, lend_measurement, pairs, proftune_measurement, proftune_verdict, verdict_of};
use crate::cache::{self, NewLayout, RepackOptions, Repacking, SlowerAccess};
use crate::experiment::Speedup;
use std::ffi::{c_char, c_int, c_void};

/// What came of looking for a better layout.
pub struct proftune_repacking(pub(super) Lent<Repacking, proftune_repacking_result>);

/// Options for `proftune_repack`. By default, whatever read the original can read the new file.
#[repr(C)]
pub struct proftune_repack_options {
    /// `sizeof(proftune_repack_options)`.
    pub size: usize,
    /// Of programs that read the file. The layout has to suit them all, and the program that is given.
    pub recordings: *const *const proftune_recording,
    pub recording_count: usize,
    /// The new file's size, divided by the original's, at most. 0 means 1.25.
    pub max_size_ratio: f64,
    pub on_progress: proftune_progress_callback,
    pub progress_data: *mut c_void,
    /// A shell command that resets what the program changes, or NULL. It allows reruns that cannot be contained.
    pub prepare: *const c_char,
    /// The pairs of runs that judge the new file, 2 to 100. With 0, more are added while the result is open.
    pub runs: u64,
    /// No rerun goes on once this much time has passed since the call began. 0 sets no limit.
    pub budget_seconds: f64,
    /// 1 allows lossless filters that the file does not have, as far as the program can load them.
    pub any_filter: c_int,
    /// 1 writes the format of HDF5 1.10, which older releases cannot read.
    pub newer_format: c_int,
    /// 1 sends what the recorded run prints to stderr. What the reruns print is never shown.
    pub stdout_to_stderr: c_int,
    /// Must be 0.
    pub reserved: c_int,
}

/// A selection that takes longer to read from the new layout, when nothing is cached.
#[repr(C)]
pub struct proftune_slower_access {
    /// Its length along each dimension.
    pub selection: *const u64,
    pub dimension_count: usize,
    /// Its new time, divided by its old.
    pub slowdown: f64,
}

/// One dataset's old and new layout. A chunk has no dimensions if the layout is contiguous.
#[repr(C)]
pub struct proftune_new_layout {
    pub name: *const c_char,
    pub shape: *const u64,
    pub dimension_count: usize,
    pub chunk: *const u64,
    pub chunk_dimension_count: usize,
    pub old_chunk: *const u64,
    pub old_chunk_dimension_count: usize,
    /// Such as "shuffle" and "deflate 4".
    pub filters: *const *const c_char,
    pub filter_count: usize,
    pub old_filters: *const *const c_char,
    pub old_filter_count: usize,
    /// What would create it this way, in the terms of the program that reads it.
    pub source_arguments: *const *const c_char,
    pub source_argument_count: usize,
    /// Other ways of reading it that the model expects to suffer, the worst first.
    pub slower: *const *const proftune_slower_access,
    pub slower_count: usize,
}

#[repr(C)]
pub struct proftune_repacking_result {
    /// NULL if the new file was written.
    pub why_not_written: *const c_char,
    /// Those that have another layout in the new file, the one that gains most first.
    pub datasets: *const *const proftune_new_layout,
    pub dataset_count: usize,
    pub bytes_before: u64,
    /// 0 if nothing was written.
    pub bytes_after: u64,
    /// The time to write the new file, compare it with the original, and get it onto the disk.
    pub rewrite_seconds: f64,
    /// The runs after which the time saved has paid for that, or 0 if none is saved.
    pub break_even_runs: u64,
    /// How many times as fast the model expects the recorded programs to be, taken together.
    pub predicted_speedup: f64,
    /// The time on the original, divided by that on the new file, with its 99% interval. All are 1 without reruns.
    pub speedup: f64,
    pub speedup_low: f64,
    pub speedup_high: f64,
    /// This and the next are NULL without reruns.
    pub measured_baseline: *const proftune_measurement,
    pub measured_repacked: *const proftune_measurement,
    /// The pairs of runs that the verdict rests on.
    pub runs: u64,
    /// What else to know, such as why the program was not rerun.
    pub warnings: *const *const c_char,
    pub warning_count: usize,
    pub verdict: proftune_verdict,
}

fn lend_access(lender: &mut Lender, access: &SlowerAccess) -> proftune_slower_access {
    let (selection, dimension_count) = (lender.array(access.selection.clone()), access.selection.len());
    proftune_slower_access { selection, dimension_count, slowdown: access.slowdown }
}

fn lend_layout(lender: &mut Lender, layout: &NewLayout) -> proftune_new_layout {
    proftune_new_layout {
        name: lender.text(&*layout.name),
        shape: lender.array(layout.shape.clone()),
        dimension_count: layout.shape.len(),
        chunk: lender.array(layout.chunk.clone()),
        chunk_dimension_count: layout.chunk.len(),
        old_chunk: lender.array(layout.old_chunk.clone()),
        old_chunk_dimension_count: layout.old_chunk.len(),
        filters: lender.texts(&layout.filters),
        filter_count: layout.filters.len(),
        old_filters: lender.texts(&layout.old_filters),
        old_filter_count: layout.old_filters.len(),
        source_arguments: lender.texts(&layout.source_arguments),
        source_argument_count: layout.source_arguments.len(),
        slower: lender.list(&layout.slower, lend_access),
        slower_count: layout.slower.len(),
    }
}

fn lend_result(lender: &mut Lender, repacking: &Repacking) -> proftune_repacking_result {
    let (proof, speedup) = (repacking.verified, repacking.verified.map_or(Speedup::NONE, |proof| proof.speedup));
    proftune_repacking_result {
        why_not_written: lender.optional_text(repacking.why_not_written.as_deref()),
        datasets: lender.list(&repacking.datasets, lend_layout),
        dataset_count: repacking.datasets.len(),
        bytes_before: repacking.bytes_before,
        bytes_after: repacking.bytes_after.unwrap_or(0),
        rewrite_seconds: repacking.rewrite_seconds,
        break_even_runs: repacking.break_even_runs.unwrap_or(0),
        predicted_speedup: repacking.predicted_speedup,
        speedup: speedup.estimate,
        speedup_low: speedup.low,
        speedup_high: speedup.high,
        measured_baseline: lend_measurement(lender, proof.map(|proof| proof.baseline)),
        measured_repacked: lend_measurement(lender, proof.map(|proof| proof.repacked)),
        runs: proof.map_or(0, |proof| proof.runs.into()),
        warnings: lender.texts(&repacking.warnings),
        warning_count: repacking.warnings.len(),
        verdict: verdict_of(proof.map(|proof| proof.verdict)),
    }
}

/// Writes `out`, a copy of `file` in the layout that suits a program and the recordings among the options.
///
/// `argv` ends with NULL, as for `execvp`. It may itself be NULL if there are recordings, and the gain is then a
/// prediction. The original is only read. The copy appears once all its objects and values have been compared with the
/// original's, and the program has run faster on it. If nothing gains, the call succeeds and writes nothing.
/// A file that cannot be copied faithfully, or an `out` that exists, is `PROFTUNE_ERROR_IO`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_repack(
    file: *const c_char,
    out: *const c_char,
    argv: *const *const c_char,
    options: *const proftune_repack_options,
    repacking: *mut *mut proftune_repacking,
) -> proftune_status {
    let make = || unsafe {
        let (file, out, given) = (bytes(file, "file")?, bytes(out, "out")?, boundary::options(options)?);
        unused(given.reserved)?;
        boolean(given.stdout_to_stderr, "stdout_to_stderr")?;
        let program = (!argv.is_null()).then(|| program(argv, given.stdout_to_stderr)).transpose()?;
        let recordings = slice(given.recordings, given.recording_count, "recordings")?.iter();
        let mut options = RepackOptions::default();
        options.recordings =
            recordings.map(|&one| Ok(borrow(one, "a recording")?.0.clone())).collect::<CallResult<_>>()?;
        options.max_size_ratio = Some(given.max_size_ratio).filter(|&ratio| ratio != 0.0);
        options.any_filter = boolean(given.any_filter, "any_filter")?;
        options.newer_format = boolean(given.newer_format, "newer_format")?;
        options.prepare = bytes(given.prepare, "prepare").ok().map(Into::into);
        options.runs = pairs(given.runs);
        options.budget = duration(given.budget_seconds, "budget_seconds")?;
        let result =
            cache::repack(file, out, program.as_ref(), &options, &mut forward(given.on_progress, given.progress_data))?;
        Ok(proftune_repacking(Lent::new(result, lend_result)))
    };
    unsafe { give(repacking, "repacking", make) }
}

/// The layouts and figures, borrowed from the repacking.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_repacking_get(
    repacking: *const proftune_repacking,
    result: *mut *const proftune_repacking_result,
) -> proftune_status {
    unsafe { get(repacking.as_ref().map(|repacking| &repacking.0), result) }
}

/// What `proftune repack` prints, in a `proftune_form`. Its text has one width, and its CSV lists the datasets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_repacking_render(
    repacking: *const proftune_repacking,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { render(repacking.as_ref().map(|repacking| &repacking.0), form, width, text) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_repacking_free(repacking: *mut proftune_repacking) {
    unsafe { free(repacking) }
}
