//! Sampling a program.

use super::boundary::{self, *};
use super::progress::{forward, proftune_progress_callback};
use super::record::program;
use super::status::proftune_status;
use crate::profile::{self, RecordOptions};
use std::ffi::{c_char, c_int, c_void};

/// Options for `proftune_profile_record`.
#[repr(C)]
pub struct proftune_profile_record_options {
    /// `sizeof(proftune_profile_record_options)`.
    pub size: usize,
    pub on_progress: proftune_progress_callback,
    pub progress_data: *mut c_void,
    /// perf's names of the counters to sample, ending with NULL. NULL takes the usual ones that the machine has.
    pub events: *const *const c_char,
    /// The proftune command, which mpirun or srun is made to start for each rank. NULL looks for it in PATH.
    pub command: *const c_char,
    /// The samples in each second that a thread runs. 0 means 397.
    pub rate: c_int,
    /// 1 sends what the program prints to stderr.
    pub stdout_to_stderr: c_int,
}

/// Samples an unmodified program with Linux perf, and writes its profile into `folder`, which must be new or empty.
///
/// `argv` ends with NULL, as for `execvp`. Under mpirun or srun, or with one as the program, each rank adds a file.
/// `proftune_trial_open` reads the folder, and its warnings say if samples were lost.
///
/// `exit_status` is the program's, as a shell gives it, or -1 if it did not run to its end. A program that fails is
/// not an error of this call. A perf that is missing or not permitted is `PROFTUNE_ERROR_PROGRAM`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_profile_record(
    argv: *const *const c_char,
    folder: *const c_char,
    options: *const proftune_profile_record_options,
    exit_status: *mut c_int,
) -> proftune_status {
    let record = || unsafe {
        let (given, mut options) = (boundary::options(options)?, RecordOptions::default());
        options.rate = (given.rate != 0).then_some(given.rate as u32);
        options.events = texts(given.events, "events")?;
        options.command = bytes(given.command, "command").ok().map(Into::into);
        let (program, folder) = (program(argv, given.stdout_to_stderr)?, bytes(folder, "folder")?);
        Ok(profile::record(&program, folder, &options, &mut forward(given.on_progress, given.progress_data))?
            .exit_status)
    };
    unsafe { fill(exit_status, "exit_status", -1, record) }
}
