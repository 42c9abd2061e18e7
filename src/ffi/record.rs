//! Running and recording programs, and opening recordings.

use super::boundary::{self, *};
use super::config::proftune_settings;
use super::progress::{forward, proftune_progress_callback};
use super::status::proftune_status;
use crate::cache::config::Settings;
use crate::cache::{self, Program, Recording, RunOutcome};
use crate::progress::OnProgress;
use std::ffi::{c_char, c_int, c_void};

/// A program's calls to HDF5, and what it asked of its caches.
pub struct proftune_recording(pub(super) Recording);

/// Options for `proftune_run`, `proftune_record` and `proftune_record_calls`.
#[repr(C)]
pub struct proftune_run_options {
    /// `sizeof(proftune_run_options)`.
    pub size: usize,
    /// Applied to every HDF5 file that the program opens. NULL changes nothing.
    pub settings: *const proftune_settings,
    pub on_progress: proftune_progress_callback,
    pub progress_data: *mut c_void,
    /// 1 sends what the program prints to stderr.
    pub stdout_to_stderr: c_int,
    /// Must be 0.
    pub reserved: c_int,
}

pub(super) unsafe fn program(argv: *const *const c_char, stdout_to_stderr: c_int) -> CallResult<Program> {
    let name = unsafe { bytes(*borrow(argv, "argv")?, "argv[0]") }?;
    let arguments = (1..).map_while(|index| unsafe { bytes(*argv.add(index), "") }.ok());
    Ok(Program::new(name, arguments).stdout_to_stderr(boolean(stdout_to_stderr, "stdout_to_stderr")?))
}

unsafe fn launch(
    argv: *const *const c_char,
    options: *const proftune_run_options,
    exit_status: *mut c_int,
    start: impl FnOnce(&Program, &Settings, OnProgress) -> CallResult<RunOutcome>,
) -> proftune_status {
    unsafe {
        fill(exit_status, "exit_status", -1, || {
            let options = boundary::options(options)?;
            unused(options.reserved)?;
            let settings = options.settings.as_ref().map(|settings| settings.0.clone()).unwrap_or_default();
            let program = program(argv, options.stdout_to_stderr)?;
            let outcome = start(&program, &settings, &mut forward(options.on_progress, options.progress_data))?;
            exit_status.write(outcome.exit_status);
            outcome.problem.map_or(Ok(outcome.exit_status), |reason| Err(cache::Error::Program(reason).into()))
        })
    }
}

/// Runs a program with settings applied, and records nothing. `argv` ends with NULL, as for `execvp`.
///
/// The setting `accelerate` alone gives what `proftune run` does by default.
///
/// `exit_status` is the program's, as a shell gives it, or -1 if it did not run to its end. A program that fails is
/// not an error of this call; one that opens no HDF5 file is `PROFTUNE_ERROR_PROGRAM`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_run(
    argv: *const *const c_char,
    options: *const proftune_run_options,
    exit_status: *mut c_int,
) -> proftune_status {
    unsafe {
        launch(argv, options, exit_status, |program, settings, progress| Ok(cache::run(program, settings, progress)?))
    }
}

/// As `proftune_run`, and records its calls and its caches in `folder`, which must not hold a recording already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_record(
    argv: *const *const c_char,
    folder: *const c_char,
    options: *const proftune_run_options,
    exit_status: *mut c_int,
) -> proftune_status {
    unsafe {
        launch(argv, options, exit_status, |program, settings, progress| {
            Ok(cache::record(program, bytes(folder, "folder")?, settings, progress)?)
        })
    }
}

/// As `proftune_record`, without the trace of the caches. That is light enough for any run, and can be explained.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_record_calls(
    argv: *const *const c_char,
    folder: *const c_char,
    options: *const proftune_run_options,
    exit_status: *mut c_int,
) -> proftune_status {
    unsafe {
        launch(argv, options, exit_status, |program, settings, progress| {
            Ok(cache::record_calls(program, bytes(folder, "folder")?, settings, progress)?)
        })
    }
}

/// Opens a folder made by `proftune_record`, or a text trace written by HDF5. The files must stay while it is in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_recording_open(
    path: *const c_char,
    recording: *mut *mut proftune_recording,
) -> proftune_status {
    let open = || Ok(proftune_recording(Recording::open(unsafe { bytes(path, "path") }?).map_err(cache::Error::from)?));
    unsafe { give(recording, "recording", open) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_recording_free(recording: *mut proftune_recording) {
    unsafe { free(recording) }
}
