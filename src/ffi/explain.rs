//! Explaining a program or a recording.

use super::boundary::{self, *};
use super::config::proftune_settings;
use super::explanation_result::{lend_result, proftune_explanation_result};
use super::progress::{forward, proftune_progress_callback};
use super::record::{proftune_recording, program};
use super::report::{Lent, get, render};
use super::status::proftune_status;
use super::trial::proftune_trial;
use crate::cache::config::Settings;
use crate::cache::{self, Explanation};
use crate::memory;
use crate::progress::OnProgress;
use std::ffi::{c_char, c_int, c_void};

/// Where a run's time and memory went, and why.
pub struct proftune_explanation(pub(super) Lent<Explanation, proftune_explanation_result>);

impl proftune_explanation {
    pub(super) fn copy_of(explanation: &Explanation) -> Self {
        let Explanation { files, datasets, sites, processes, .. } = explanation;
        memory::claim(1024 * (files.len() + datasets.len() + sites.len() + processes.len()));
        Self(Lent::new(explanation.clone(), lend_result))
    }
}

/// Options for `proftune_explain` and `proftune_recording_explain`.
#[repr(C)]
pub struct proftune_explain_options {
    /// `sizeof(proftune_explain_options)`.
    pub size: usize,
    /// Applied to the program, such as `accelerate`. NULL changes nothing. A recording runs nothing, and ignores them.
    pub settings: *const proftune_settings,
    pub on_progress: proftune_progress_callback,
    pub progress_data: *mut c_void,
    /// 1 sends what the program prints to stderr. A recording runs nothing, and ignores it.
    pub stdout_to_stderr: c_int,
    /// Must be 0.
    pub reserved: c_int,
}

unsafe fn explain_with(
    options: *const proftune_explain_options,
    explanation: *mut *mut proftune_explanation,
    explain: impl FnOnce(c_int, &Settings, OnProgress) -> CallResult<Explanation>,
) -> proftune_status {
    let make = || {
        let given = unsafe { boundary::options(options) }?;
        unused(given.reserved)?;
        let settings = unsafe { given.settings.as_ref() }.map(|settings| settings.0.clone()).unwrap_or_default();
        let explanation =
            explain(given.stdout_to_stderr, &settings, &mut forward(given.on_progress, given.progress_data))?;
        Ok(proftune_explanation(Lent::new(explanation, lend_result)))
    };
    unsafe { give(explanation, "explanation", make) }
}

/// Runs a program once, and says where its time goes and why. `argv` ends with NULL, as for `execvp`.
///
/// A program that fails or is killed is explained up to its end, and the result has its exit status. If it opens no
/// HDF5 file, the result has only that status and a warning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_explain(
    argv: *const *const c_char,
    options: *const proftune_explain_options,
    explanation: *mut *mut proftune_explanation,
) -> proftune_status {
    unsafe {
        explain_with(options, explanation, |to_stderr, settings, progress| {
            Ok(cache::explain(&program(argv, to_stderr)?, settings, progress)?)
        })
    }
}

/// Says where a recorded run's time went, and why. Without a call log it gives what the cache trace shows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_recording_explain(
    recording: *const proftune_recording,
    options: *const proftune_explain_options,
    explanation: *mut *mut proftune_explanation,
) -> proftune_status {
    unsafe {
        explain_with(options, explanation, |to_stderr, _, progress| {
            boolean(to_stderr, "stdout_to_stderr")?;
            Ok(borrow(recording, "recording")?.0.explain(progress)?)
        })
    }
}

/// Your own copy of one that a tuning lends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_explanation_copy(
    explanation: *const proftune_explanation,
    copy: *mut *mut proftune_explanation,
) -> proftune_status {
    unsafe { give(copy, "copy", || Ok(proftune_explanation::copy_of(&borrow(explanation, "explanation")?.0.value))) }
}

/// The figures and advice, borrowed from the explanation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_explanation_get(
    explanation: *const proftune_explanation,
    result: *mut *const proftune_explanation_result,
) -> proftune_status {
    unsafe { get(explanation.as_ref().map(|explanation| &explanation.0), result) }
}

/// What `proftune explain` prints, in a `proftune_form`. Its CSV lists the datasets.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_explanation_render(
    explanation: *const proftune_explanation,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { render(explanation.as_ref().map(|explanation| &explanation.0), form, width, text) }
}

/// The call log as a trial, with a thread for each process and an event for each HDF5 function.
///
/// Its metrics are TIME, the parts CODEC_TIME and STORAGE_TIME of that, BYTES_WANTED and BYTES_MOVED. A recording with
/// no call log is `PROFTUNE_ERROR_PROGRAM`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_explanation_trial(
    explanation: *const proftune_explanation,
    trial: *mut *mut proftune_trial,
) -> proftune_status {
    unsafe { give(trial, "trial", || Ok(borrow(explanation, "explanation")?.0.value.trial()?.into())) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_explanation_free(explanation: *mut proftune_explanation) {
    unsafe { free(explanation) }
}
