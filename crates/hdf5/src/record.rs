//! Running a program once: to record it, or to apply settings.

use super::recording::{self, RunSummary};
use super::{Error, Program, Recording, RecordingError, calls};
use crate::launch::{Finished, Launch};
use proftune_base::progress::{OnProgress, Reporter, Stage};
use proftune_settings::value::Value;
use proftune_settings::{CacheConfig, Settings};
use proftune_wire::rank::Rank;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

/// How a program's run went. A program that fails is not an error of the call that ran it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RunOutcome {
    /// As a shell gives it: 128 and the signal's number if the program was killed.
    pub exit_status: i32,
    /// If the recorder saw no HDF5 file, or could not see the run to its end, the reason and the remedy.
    pub problem: Option<String>,
}

impl From<Finished> for RunOutcome {
    fn from(finished: Finished) -> Self {
        RunOutcome { exit_status: finished.shell_status(), problem: finished.unreached }
    }
}

/// Runs `program` with `settings` applied to every HDF5 file that it or its children open. Nothing is recorded.
pub fn run(program: &Program, settings: &Settings, on_progress: OnProgress) -> Result<RunOutcome, Error> {
    launch_once(Launch::new(program, settings), |_| {}, &mut Reporter::new(on_progress)).map(Into::into)
}

/// Runs `program` under `settings`, and records its calls and its caches in `folder`, which must not hold a recording already.
///
/// Each rank of an MPI job may call this with the same folder.
///
/// If the program is killed, the disk fills up or the call is cancelled, the recording is usable up to that point.
pub fn record(
    program: &Program,
    folder: impl AsRef<Path>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Result<RunOutcome, Error> {
    keep_recording(Launch { traces_caches: true, ..Launch::new(program, settings) }, folder.as_ref(), on_progress)
}

/// As [`record`], without the trace of the caches. That is light enough for any run, and serves for [`Recording::explain`].
pub fn record_calls(
    program: &Program,
    folder: impl AsRef<Path>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Result<RunOutcome, Error> {
    keep_recording(Launch::new(program, settings), folder.as_ref(), on_progress)
}

fn keep_recording(launch: Launch, folder: &Path, on_progress: OnProgress) -> Result<RunOutcome, Error> {
    let own = Rank::own().filter(|_| !recording::has_own_files(folder)).map(|rank| recording::folder_for(folder, rank));
    let mut reporter = Reporter::new(on_progress);
    let place = own.as_deref().unwrap_or(folder);
    let finished = record_into(place, launch, |_| {}, &mut reporter)?;
    if finished.unreached.is_none() {
        let added = calls::add_sources(&recording::call_logs_in(place), &mut reporter);
        note_if_unfinished(added, &mut reporter)?;
    }
    let (size, missing) = own
        .is_none()
        .then(|| Recording::open(folder).ok())
        .flatten()
        .map(|all| all.missing_ranks())
        .unwrap_or_default();
    if !missing.is_empty() {
        reporter
            .notice(&format!("of {size} ranks, these left no recording: {}", proftune_base::units::ranges(&missing)))?;
    }
    Ok(finished.into())
}

/// `adjust` has the last word on the command.
pub(super) fn record_into(
    folder: &Path,
    launch: Launch,
    adjust: impl FnOnce(&mut Command),
    reporter: &mut Reporter,
) -> Result<Finished, Error> {
    let unusable = |source| RecordingError::io(folder, source);
    if recording::exists_in(folder) {
        return Err(
            unusable(io::Error::other("this folder already holds a recording; remove it, or choose another")).into()
        );
    }
    fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder)).map_err(unusable)?;
    let folder = fs::canonicalize(folder).map_err(unusable)?;
    let finished = launch_once(
        Launch { recording_folder: Some(&folder), measure: launch.measure || launch.traces_caches, ..launch },
        adjust,
        reporter,
    )?;
    if !recording::exists_in(&folder) {
        return Ok(finished);
    }
    if recording::is_being_written(&folder) {
        let reason = format!(
            "{} ended, but a process that it started still runs, so the recording is not finished. Make it wait for its children.",
            launch.program.name()
        );
        return Ok(Finished { unreached: Some(reason), ..finished });
    }
    let Finished { cpu_seconds, wall_seconds, reads, cut_short, latency, .. } = finished;
    let summary = RunSummary {
        exit_status: finished.shell_status(),
        cpu_seconds,
        wall_seconds,
        reads,
        cut_short,
        read_latency: latency.read,
        write_latency: latency.write,
        peak_resident: finished.peak_resident,
    };
    reporter.step(Stage::Replaying, 0, 0)?;
    let packed = recording::pack_spools(&folder, reporter).and_then(|()| Ok(summary.write(&folder)?));
    note_if_unfinished(packed, reporter).map(|()| finished)
}

fn note_if_unfinished(finishing: Result<(), Error>, reporter: &mut Reporter) -> Result<(), Error> {
    match finishing {
        Err(Error::Recording(error)) => {
            Ok(reporter.notice(&format!("the recording is usable, but was left unfinished: {error}"))?)
        }
        other => other,
    }
}

pub(super) fn launch_once(
    launch: Launch,
    adjust: impl FnOnce(&mut Command),
    reporter: &mut Reporter,
) -> Result<Finished, Error> {
    launch.settings.validate().map_err(|violation| Error::Settings(violation.to_string()))?;
    for settings in launch.settings.parts().map(|part| launch.settings.under(part)) {
        let config = settings.laid_over(&CacheConfig::default());
        if config.close_trace_file.get() {
            return Err(Error::Settings("close_trace_file is true, which makes HDF5 fail to open any file".into()));
        }
        if let Some(Value::Bytes(name)) = settings.value("trace_file_name")
            && config.open_trace_file.get()
            && let Err(error) = proftune_base::files::check_writable(OsStr::from_bytes(name).as_ref())
        {
            return Err(Error::Settings(format!("trace_file_name cannot be written ({error}), so no file would open")));
        }
    }
    reporter.step(Stage::Running, 0, 0)?;
    let (mut command, session) = launch.begin()?;
    adjust(&mut command);
    let finished = session.finish(launch.program.run(command, reporter)?);
    finished.warnings.iter().try_for_each(|warning| reporter.notice(warning))?;
    Ok(finished)
}
