//! One run of a program under the recorder, and what the recorder saw.

mod digests;
mod mpi;
mod preload;
mod reports;
mod unreached;

use crate::Error;
use crate::latency::Latency;
use proftune_base::files;
use proftune_base::process::{self, Usage};
use proftune_base::program::Program;
use proftune_base::units::counted;
use proftune_experiment::Measurement;
use proftune_experiment::rerun::Sightings;
use proftune_settings::Settings;
use proftune_wire::session::*;
use proftune_wire::watch::WATCH_VARIABLE;
use reports::Reports;
use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, ExitStatus};
use std::{fs, io};
use tempfile::TempDir;

#[derive(Clone, Copy)]
pub struct Launch<'a> {
    pub program: &'a Program,
    pub settings: &'a Settings,
    /// The calls are logged here. It must be absolute, since the program may change folder.
    pub recording_folder: Option<&'a Path>,
    /// The caches are traced there too.
    pub traces_caches: bool,
    pub measure: bool,
    /// The recorder's reports are kept here, or else in the program's temporary folder.
    pub scratch_folder: Option<&'a Path>,
    /// The name of a watcher that is told of each change before it happens.
    pub watcher: Option<&'a str>,
    pub substitute: Option<Substitute<'a>>,
}

/// A file that the program gets whenever it opens another. The paths are absolute.
#[derive(Clone, Copy)]
pub struct Substitute<'a> {
    pub original: &'a Path,
    pub draft: &'a Path,
    /// If the program may write to it, each run gets a copy here.
    pub fresh_copy: Option<&'a Path>,
}

/// The folder that the recorder reports to during one run.
pub struct Session<'a> {
    launch: Launch<'a>,
    folder: io::Result<TempDir>,
}

pub struct Finished {
    pub status: ExitStatus,
    pub cpu_seconds: f64,
    pub system_seconds: f64,
    pub wall_seconds: f64,
    /// This is the peak of the largest process.
    pub peak_resident: u64,
    pub reads: u64,
    /// It is measured only if the run is recorded.
    pub latency: Latency,
    pub cut_short: bool,
    pub has_opened_substitute: bool,
    pub sightings: Sightings,
    /// Why the recorder saw no HDF5 file, if it saw none.
    pub unreached: Option<String>,
    pub warnings: Vec<String>,
}

impl Finished {
    pub fn measurement(&self) -> Measurement {
        let Finished { reads, cpu_seconds, system_seconds, wall_seconds, peak_resident, .. } = *self;
        let mut measurement = Measurement::new(reads, cpu_seconds, wall_seconds, peak_resident);
        measurement.system_seconds = system_seconds;
        measurement
    }

    pub fn shell_status(&self) -> i32 {
        process::shell_status(self.status)
    }
}

impl<'a> Launch<'a> {
    /// A run that only applies the settings.
    pub fn new(program: &'a Program, settings: &'a Settings) -> Self {
        Launch {
            program,
            settings,
            recording_folder: None,
            traces_caches: false,
            measure: false,
            scratch_folder: None,
            watcher: None,
            substitute: None,
        }
    }

    /// Gives the command for the caller to run, and the session to finish after that.
    pub fn begin(self) -> Result<(Command, Session<'a>), Error> {
        // A full temporary folder is no reason not to run the program.
        let folder = self.new_folder();
        let mut command = self.program.command();
        preload::preload_into(&mut command)?;
        let floor =
            self.recording_folder.and_then(|folder| files::free_bytes(folder).ok()).map(|free| (free / 2).to_string());
        command.env(SETTINGS_VARIABLE, settings_to_text(self.settings));
        if let Some(Substitute { draft, fresh_copy: Some(copy), .. }) = self.substitute {
            fs::copy(draft, copy).map_err(Error::Scratch)?;
        }
        let variables = [
            (SUBSTITUTE_VARIABLES[0], self.substitute.map(|files| files.original.as_os_str())),
            (SUBSTITUTE_VARIABLES[1], self.substitute.map(|files| files.fresh_copy.unwrap_or(files.draft).as_os_str())),
            (SESSION_VARIABLE, folder.as_ref().ok().map(|folder| folder.path().as_os_str())),
            (CALLS_VARIABLE, self.recording_folder.map(Path::as_os_str)),
            (RECORD_VARIABLE, self.recording_folder.filter(|_| self.traces_caches).map(Path::as_os_str)),
            (FLOOR_VARIABLE, floor.as_ref().map(OsStr::new)),
            (MEASURE_VARIABLE, self.measure.then_some(OsStr::new("1"))),
            (WATCH_VARIABLE, self.watcher.map(OsStr::new)),
        ];
        for (name, value) in variables.into_iter().filter(|_| !self.joins_outer_log()) {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        mpi::add_arguments(&mut command, &self.program.arguments);
        Ok((command, Session { launch: self, folder }))
    }

    /// A plain run inside one that is being explained, as in a job's script, reports to that one.
    fn joins_outer_log(&self) -> bool {
        let is_set = |name| std::env::var_os(name).is_some();
        self.recording_folder.is_none() && !self.measure && is_set(CALLS_VARIABLE) && !is_set(RECORD_VARIABLE)
    }

    /// The recorder makes its own files there. This one shows whether the folder has room.
    fn new_folder(&self) -> io::Result<TempDir> {
        let parent = self.scratch_folder.map_or_else(|| self.program.temporary_folder(), |folder| Ok(folder.into()))?;
        let folder = files::private_folder(&parent)?;
        fs::write(folder.path().join("room"), [0; size_of::<Tally>()])?;
        fs::remove_file(folder.path().join("room")).map(|()| folder)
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
                Counter::Interrupted,
                "process",
                "recording stopped early because a signal handler used HDF5 or exited in the middle of an HDF5 call; it is usable up to that point",
            ),
            (
                Counter::Untraced,
                "open",
                "the metadata cache was not recorded, only reads and writes of chunks: HDF5 has no trace before 1.10.5, and a trace of an unknown form could crash the program",
            ),
            (
                Counter::Unforwarded,
                "time",
                "the settings were not applied to a parallel file, because ranks on other hosts may lack them, and would then hang; give proftune the launcher's own command and a cache folder that all hosts see, or put proftune after the launcher",
            ),
            (
                Counter::Unlocked,
                "open",
                "a buffer's size was not applied to a file that is written without file locking, where it could overwrite what another process writes",
            ),
            (
                Counter::RefusedChunks,
                "chunk",
                "H5Dwrite_chunk was made to fail, because chunk_shape gave the dataset other chunks than the program cuts; leave that setting out for it",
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
            system_seconds: usage.system_seconds,
            wall_seconds: usage.wall_seconds,
            peak_resident: match count(Counter::PeakResident) {
                tallied if tallied > 0 && usage.max_resident <= own_peak + own_peak / 8 => tallied,
                tallied => tallied.max(usage.max_resident),
            },
            reads: count(Counter::Reads),
            cut_short: count(Counter::CutShort) + count(Counter::Interrupted) > 0,
            has_opened_substitute: count(Counter::Substituted) > 0,
            latency: reports.latency(),
            sightings: reports.sightings(),
            unreached: (count(Counter::Opens) == 0 && !self.joins_outer_log()).then(|| {
                unreached::explain(
                    &self.program.name,
                    &reports.programs(),
                    count(Counter::Processes) > 0,
                    self.traces_caches,
                )
            }),
            warnings: warnings.into_iter().filter_map(warn).collect(),
        }
    }
}

impl Session<'_> {
    pub fn finish(self, usage: Usage) -> Finished {
        match self.folder.and_then(|folder| Reports::read(folder.path())) {
            Ok(reports) => self.launch.conclude(usage, &reports),
            Err(error) => {
                let reason = format!(
                    "the program ran, but the recorder could not report on it ({error}); set TMPDIR to a folder with room"
                );
                Finished { unreached: Some(reason), ..self.launch.conclude(usage, &Reports::default()) }
            }
        }
    }
}
