//! The MPI launchers of a first run, and what they and their ranks keep for themselves.

use super::scratch::TemporaryFolders;
use proftune_base::launcher::{self, plain_name};
use proftune_base::procfs::Process;
use proftune_wire::mpi_runtime::{FOLDER_VARIABLES, has_scratch_name};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const REMOTE_SHELLS: [&str; 3] = ["ssh", "rsh", "qrsh"];
const TIME_TO_CANCEL_STEP: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Launchers {
    /// One of them reached out to start ranks.
    pub reached_out: bool,
    /// Each is known by its id and its start time. One that another started is left out.
    started: BTreeSet<(Process, Option<u64>)>,
    folders: BTreeSet<PathBuf>,
}

fn program_of(process: Process) -> PathBuf {
    process.link("exe").unwrap_or_default()
}

fn is_launcher(process: Process) -> bool {
    launcher::is_launcher(program_of(process).as_ref(), process.command_line().get(1..).unwrap_or_default())
}

/// Whether it is `mpirun` or the like, or the remote shell by which that starts ranks.
pub fn starts_ranks(process: Process) -> bool {
    let is_remote_shell = REMOTE_SHELLS.contains(&plain_name(program_of(process).as_ref()));
    is_launcher(process) || (is_remote_shell && process.ancestors().next().is_some_and(is_launcher))
}

impl Launchers {
    pub fn note_start(&mut self, process: Process) {
        let mut ancestors = process.ancestors().take_while(|&ancestor| ancestor != Process::own());
        if is_launcher(process) && !ancestors.any(is_launcher) {
            self.started.insert((process, process.start_time()));
        }
        for entry in process.environment() {
            let value_of = |name: &str| entry.as_bytes().strip_prefix(name.as_bytes())?.strip_prefix(b"=");
            let folder = FOLDER_VARIABLES.into_iter().find_map(value_of).map(OsStr::from_bytes);
            let folder = folder.and_then(|folder| Path::new(folder).canonicalize().ok());
            self.folders.extend(folder.filter(|folder| !TemporaryFolders::find().is_or_holds_any(folder)));
        }
    }

    /// Gives the number of jobs that were started.
    pub fn count(&self) -> usize {
        self.started.len()
    }

    /// Whether the path is MPI's own, and has gone with the job.
    pub fn is_scratch(&self, path: &Path) -> bool {
        let is_in_folders = path.ancestors().any(|folder| self.folders.contains(folder));
        is_in_folders || (has_scratch_name(path.as_os_str().as_bytes()) && !path.exists())
    }
}

/// Kills a process and its descendants. A signal that can be caught might make the program write a checkpoint.
///
/// A killed `srun` would leave its tasks running. Asked to end, it has Slurm kill them, and waits for that.
pub fn kill_job(top: Process) {
    let is_srun = |process: &Process| plain_name(program_of(*process).as_ref()) == "srun";
    let (steps, others) = top.family().into_iter().partition::<Vec<_>, _>(is_srun);
    let (start, steps) = (Instant::now(), Vec::from_iter(steps.into_iter().map(|step| (step, step.start_time()))));
    others.into_iter().for_each(|process| process.signal(libc::SIGKILL));
    steps.iter().for_each(|(step, _)| step.signal(libc::SIGTERM));
    let is_running = |(step, started): &(Process, Option<u64>)| started.is_some() && step.start_time() == *started;
    while steps.iter().any(is_running) && start.elapsed() < TIME_TO_CANCEL_STEP {
        std::thread::sleep(Duration::from_millis(20));
    }
}
