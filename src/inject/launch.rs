//! One run of a program under the recorder, and what the recorder saw.

use super::child::{self, Usage};
use super::reports::{ChangedFile, Reports};
use super::wire::session::*;
use super::{install, mpi, unreached};
use crate::cache::Error;
use crate::cache::config::Settings;
use crate::progress::Reporter;
use crate::units::counted;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

/// A program and its arguments. It runs in the caller's folder and environment, and is not passed to a shell.
#[derive(Clone, Debug)]
pub struct Program {
    name: OsString,
    arguments: Vec<OsString>,
    stdout_to_stderr: bool,
}

impl Program {
    /// A name without a slash is looked for in `PATH`.
    pub fn new(name: impl Into<OsString>, arguments: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Program {
            name: name.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            stdout_to_stderr: false,
        }
    }

    /// Sends what the program prints to stderr, for a caller whose own stdout is read by a script.
    pub fn stdout_to_stderr(self, stdout_to_stderr: bool) -> Self {
        Program { stdout_to_stderr, ..self }
    }

    pub(crate) fn name(&self) -> String {
        self.name.to_string_lossy().into()
    }

    pub(crate) fn scratch_folder(&self, prefix: &str) -> io::Result<tempfile::TempDir> {
        mpi::scratch_folder(&self.name, prefix)
    }

    /// Without its arguments.
    fn command(&self) -> Command {
        let mut command = Command::new(&self.name);
        if self.stdout_to_stderr {
            command.stdout(io::stderr());
        }
        command
    }

    /// Runs it with one more variable in its environment, and gives its status as a shell would.
    pub(crate) fn run_with(&self, name: &OsStr, value: &str, reporter: &mut Reporter) -> Result<i32, child::Error> {
        child::run(self.command().args(&self.arguments).env(name, value), reporter)
            .map(|usage| child::shell_status(usage.status))
    }
}

pub enum Streams {
    Inherited,
    Redirected { stdin: Stdio, stdout: File, stderr: File },
}

pub struct Launch<'a> {
    pub program: &'a Program,
    pub settings: &'a Settings,
    /// Must be absolute, since the program may change folder.
    pub spool_folder: Option<&'a Path>,
    pub measure: bool,
}

pub struct Finished {
    pub status: ExitStatus,
    pub cpu_seconds: f64,
    pub wall_seconds: f64,
    /// Of the largest process.
    pub peak_resident: u64,
    pub reads: u64,
    /// The seconds that the storage adds to a read and to a write, if the run was recorded.
    pub latency: [f64; 2],
    pub cut_short: bool,
    pub changed_files: Vec<ChangedFile>,
    /// Why the recorder saw no HDF5 file, if it saw none.
    pub unreached: Option<String>,
    pub warnings: Vec<String>,
}

impl Finished {
    pub fn shell_status(&self) -> i32 {
        child::shell_status(self.status)
    }
}

impl Launch<'_> {
    pub fn run(&self, streams: Streams, reporter: &mut Reporter) -> Result<Finished, Error> {
        // A full temporary folder is no reason not to run the program.
        let session = new_session(self.program);
        let mut command = self.program.command();
        install::preload_into(&mut command)?;
        let settings = OsString::from(settings_to_text(self.settings));
        for (name, value) in [
            (SESSION_VARIABLE, session.as_ref().ok().map(|session| session.path().as_os_str())),
            (RECORD_VARIABLE, self.spool_folder.map(Path::as_os_str)),
            (SETTINGS_VARIABLE, Some(settings.as_os_str())),
            (MEASURE_VARIABLE, self.measure.then_some(OsStr::new("1"))),
        ] {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        mpi::add_arguments(&mut command, &self.program.arguments);
        if let Streams::Redirected { stdin, stdout, stderr } = streams {
            command.stdin(stdin).stdout(stdout).stderr(stderr);
        }
        let usage = child::run(&mut command, reporter)?;
        Ok(match session.and_then(|session| Reports::read(session.path())) {
            Ok(reports) => self.conclude(usage, &reports),
            Err(error) => {
                let reason = format!(
                    "the program ran, but the recorder could not report on it ({error}); set TMPDIR to a folder with room"
                );
                Finished { unreached: Some(reason), ..self.conclude(usage, &Reports::default()) }
            }
        })
    }

    fn conclude(&self, usage: Usage, reports: &Reports) -> Finished {
        let count = |counter| reports.count(counter);
        let own_peak = own_peak_resident().unwrap_or(0);
        let warnings = [
            (
                Counter::Clashes,
                "time",
                "the settings clashed with the program's own configuration, which was kept; give min_size, initial_size and max_size together",
            ),
            (
                Counter::OwnTraces,
                "file",
                "the program writes its own cache trace or log, so recording stopped; a trace can be given to proftune as the recording",
            ),
            (
                Counter::CutShort,
                "process",
                "recording stopped early for lack of space or of file descriptors; it is usable up to that point",
            ),
            (
                Counter::Unforwarded,
                "time",
                "the settings were not applied to a parallel file, because ranks on other hosts may lack them, and would then hang; give proftune the mpirun command itself, or put proftune after mpirun",
            ),
            (
                Counter::Unevicted,
                "file",
                "evict_on_close was not applied: HDF5 does not allow it under MPI or single-writer access, and a build that binds its own calls directly needs H5Pset_evict_on_close in the program",
            ),
        ];
        let warn =
            |(counter, noun, text)| (count(counter) > 0).then(|| format!("{text} ({})", counted(count(counter), noun)));
        Finished {
            status: usage.status,
            cpu_seconds: usage.cpu_seconds,
            wall_seconds: usage.wall_seconds,
            peak_resident: match count(Counter::PeakResident) {
                tallied if tallied > 0 && usage.max_resident <= own_peak + own_peak / 8 => tallied,
                tallied => tallied.max(usage.max_resident),
            },
            reads: count(Counter::Reads),
            cut_short: count(Counter::CutShort) > 0,
            latency: [reports.read_latency(), reports.write_latency()],
            changed_files: reports.changed_files(),
            unreached: (count(Counter::Opens) == 0)
                .then(|| unreached::explain(&self.program.name, &reports.programs(), count(Counter::Processes) > 0)),
            warnings: warnings.into_iter().filter_map(warn).collect(),
        }
    }
}

/// The recorder makes its own files there. This one shows whether the folder has room.
fn new_session(program: &Program) -> io::Result<tempfile::TempDir> {
    let session = program.scratch_folder("proftune-")?;
    fs::write(session.path().join("room"), [0; size_of::<Tally>()])?;
    fs::remove_file(session.path().join("room")).map(|()| session)
}

/// Runs a shell command of the user's, with what it prints sent to stderr.
pub fn run_shell(script: &OsStr, reporter: &mut Reporter) -> Result<ExitStatus, Error> {
    let mut command = Command::new("/bin/sh");
    command.arg("-c").arg(script).stdin(Stdio::null()).stdout(io::stderr());
    Ok(child::run(&mut command, reporter)?.status)
}
