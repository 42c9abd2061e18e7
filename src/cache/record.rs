//! Running a program once: to record it, or to apply settings.

use super::config::{CacheConfig, Settings};
use super::recording::{self, RunSummary};
use super::{Error, Program, RecordingError};
use crate::inject::{Finished, Launch, Streams};
use crate::progress::{OnProgress, Reporter, Stage};
use std::path::Path;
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
    let launch = Launch { program, settings, spool_folder: None, measure: false };
    launch_once(&launch, &mut Reporter::new(on_progress)).map(Into::into)
}

/// Runs `program` under `settings`, and records its caches in `folder`, which must not hold a recording already.
///
/// If the program is killed, the disk fills up or the call is cancelled, the recording is usable up to that point.
pub fn record(
    program: &Program,
    folder: impl AsRef<Path>,
    settings: &Settings,
    on_progress: OnProgress,
) -> Result<RunOutcome, Error> {
    record_into(program, folder.as_ref(), settings, &mut Reporter::new(on_progress)).map(Into::into)
}

pub(super) fn record_into(
    program: &Program,
    folder: &Path,
    settings: &Settings,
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
    let finished = launch_once(&Launch { program, settings, spool_folder: Some(&folder), measure: true }, reporter)?;
    if !recording::exists_in(&folder) {
        return Ok(finished);
    }
    if recording::is_being_written(&folder) {
        let reason = format!(
            "{} ended, but a process that it started still runs, so the recording is not finished. Make it wait for its children.",
            program.name()
        );
        return Ok(Finished { unreached: Some(reason), ..finished });
    }
    let Finished { cpu_seconds, wall_seconds, reads, cut_short, .. } = finished;
    let summary = RunSummary { exit_status: finished.shell_status(), cpu_seconds, wall_seconds, reads, cut_short };
    reporter.step(Stage::Replaying, 0, 0)?;
    match recording::pack_spools(&folder, reporter).and_then(|()| Ok(summary.write(&folder)?)) {
        Err(Error::Recording(error)) => {
            reporter.notice(&format!("the recording is usable, but was left unfinished: {error}"))?
        }
        other => other?,
    }
    Ok(finished)
}

fn launch_once(launch: &Launch, reporter: &mut Reporter) -> Result<Finished, Error> {
    if launch.settings.laid_over(&CacheConfig::default()).close_trace_file.get() {
        return Err(Error::Settings("close_trace_file is true, which makes HDF5 fail to open any file".into()));
    }
    reporter.step(Stage::Running, 0, 0)?;
    let finished = launch.run(Streams::Inherited, reporter)?;
    finished.warnings.iter().try_for_each(|warning| reporter.notice(warning))?;
    Ok(finished)
}
