//! Keeps apart the runs that write to one folder, though their processes never talk to each other.
//!
//! In the ledger, the file `N` names the job of run N, and `N.ranks/RANK` names the process that has that rank in
//! it. Each is made whole, and only if it is not there, so no lock is needed to agree on them.

use super::job::Process;
use proftune_profile::ThreadId;
use proftune_profile::run_folder::{self, LEDGER, MOVING, TOP, UNFINISHED};
use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// A job's run is looked for among this many of the latest.
const MOST_RUNS_SEARCHED: usize = 64;
/// From here up, the ledger gives out a rank's contexts. Those below belong to the rank's own process.
const FIRST_SHARED_CONTEXT: u32 = 1000;

/// A process's place in a folder.
pub struct FolderSlot<'a> {
    folder: &'a Path,
    run: u32,
    pub rank: u32,
}

/// Gives what the file holds afterwards, which is `text` unless another process was first.
fn propose(ledger: &Path, name: &str, text: &str) -> io::Result<String> {
    let path = ledger.join(name);
    if !path.exists() {
        fs::create_dir_all(ledger)?;
        let mut draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(ledger)?;
        draft.write_all(text.as_bytes())?;
        match draft.persist_noclobber(&path) {
            Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => return Err(failure.error),
            _ => {}
        }
    }
    fs::read_to_string(path)
}

fn names_in(folder: &Path) -> io::Result<Vec<String>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name().to_string_lossy().into())).collect()
}

fn runs_in(ledger: &Path) -> io::Result<Vec<u32>> {
    let mut runs = Vec::from_iter(names_in(ledger)?.iter().filter_map(|name| name.parse().ok()));
    runs.sort_unstable();
    Ok(runs)
}

fn is_part_of_run(name: &str) -> bool {
    let thread = name.trim_end_matches(".gz").strip_prefix("profile.").and_then(ThreadId::parse);
    thread.is_some() || name.starts_with("MULTI__") || name.starts_with(UNFINISHED) || run_folder::is_fork(name)
}

impl<'a> FolderSlot<'a> {
    /// Finds the seat that the process has, or gives it one.
    pub fn take(folder: &'a Path, process: &Process) -> io::Result<Self> {
        fs::create_dir_all(folder.join(LEDGER))?;
        // The folder has files for each rank, so only a process that may have to begin a run lists it.
        if let Some(seat) = Self::search(folder, process, None)? {
            return Ok(seat);
        }
        // It is listed before the ledger, so that a run that others begin in between is not taken for someone's folder.
        let in_use = Vec::from_iter(names_in(folder)?.iter().filter_map(|name| run_folder::number(name)));
        let seat = Self::search(folder, process, Some(&in_use))?;
        seat.ok_or_else(|| io::Error::other("the folder has no number left for another run"))
    }

    /// It begins a run only if it is given the numbers that folders already have.
    fn search(folder: &'a Path, process: &Process, in_use: Option<&[u32]>) -> io::Result<Option<Self>> {
        let ledger = folder.join(LEDGER);
        let (runs, mut open, mut is_past) = (runs_in(&ledger)?, Vec::new(), false);
        let holder = |run, rank: u32| fs::read_to_string(run_folder::ranks(folder, run).join(rank.to_string())).ok();
        for &run in runs.iter().rev().take(MOST_RUNS_SEARCHED) {
            if !fs::read_to_string(ledger.join(run.to_string())).is_ok_and(|job| job == process.job) {
                continue;
            }
            let holders = match process.rank {
                Some(rank) => Vec::from_iter(holder(run, rank).map(|name| (rank, name))),
                None => (0..).map_while(|rank| Some((rank, holder(run, rank)?))).collect(),
            };
            if let Some(&(rank, _)) = holders.iter().find(|(_, name)| *name == process.name) {
                return Ok(Some(FolderSlot { folder, run, rank }));
            }
            // A rank's second program belongs to a second run. Without ranks, a run lasts while any process of it does.
            let goes_on = || process.rank.is_none() && holders.iter().any(|(_, name)| Process::is_running(name));
            is_past = is_past || !(holders.is_empty() || goes_on());
            open.extend((!is_past).then_some(run));
        }
        let new = in_use.into_iter().flat_map(|in_use| {
            // The number before the first is left for profiles that were there before the ledger.
            let first = in_use.iter().max().map_or(1, |last| last.saturating_add(2));
            (runs.last().map_or(first, |last| last.saturating_add(1))..u32::MAX).filter(|run| !in_use.contains(run))
        });
        for run in open.into_iter().rev().chain(new) {
            if propose(&ledger, &run.to_string(), &process.job)? != process.job {
                continue;
            }
            for rank in process.rank.map_or(0..=u32::MAX, |rank| rank..=rank) {
                if propose(&run_folder::ranks(folder, run), &rank.to_string(), &process.name)? == process.name {
                    return Ok(Some(FolderSlot { folder, run, rank }));
                }
            }
        }
        Ok(None)
    }

    /// The context for the timers with this ordinal. A child of `fork` shares its parent's rank, and gets its own
    /// process id where that is free.
    pub fn context(&self, ordinal: u32) -> io::Result<u32> {
        let (first, holder) = match Process::forked_name() {
            Some(name) => (std::process::id().max(FIRST_SHARED_CONTEXT), format!("{name} {ordinal}")),
            None if ordinal < FIRST_SHARED_CONTEXT => return Ok(ordinal),
            None => (ordinal, ordinal.to_string()),
        };
        let ranks = run_folder::ranks(self.folder, self.run);
        for context in first..=i32::MAX as u32 {
            if propose(&ranks, &format!("{}.{context}", self.rank), &holder)? == holder {
                return Ok(context);
            }
        }
        Err(io::Error::other("the rank has no number left for more timers"))
    }

    /// Calls `write` with the folder of this run, which stays there meanwhile.
    pub fn with_folder(&self, write: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
        let (ledger, own) = (self.folder.join(LEDGER), self.folder.join(run_folder::name(self.run)));
        let lock = Lock(File::options().read(true).write(true).create(true).truncate(false).open(ledger.join("lock"))?);
        let top = || run_folder::run_on_top(self.folder);
        let is_later = || top().is_none_or(|top| top < self.run) && !own.exists();
        if top().is_none() && !names_in(self.folder)?.iter().any(|name| is_part_of_run(name)) {
            propose(&ledger, TOP, &self.run.to_string())?;
        }
        // Where the file system has no locks nothing is moved, and readers find the later run in its own folder.
        if is_later() && lock.set(libc::F_WRLCK).is_ok() && is_later() {
            self.move_to_top(top())?;
        }
        lock.set(libc::F_RDLCK).ok();
        write(if top() == Some(self.run) { self.folder } else { &own })
    }

    fn move_to_top(&self, earlier: Option<u32>) -> io::Result<()> {
        let ledger = self.folder.join(LEDGER);
        let earlier = match earlier {
            Some(run) => run,
            None => runs_in(&ledger)?.first().map_or(0, |first| first.saturating_sub(1)),
        };
        let (home, marker) = (self.folder.join(run_folder::name(earlier)), self.folder.join(MOVING));
        fs::write(&marker, "")?;
        for name in names_in(self.folder)?.iter().filter(|name| is_part_of_run(name)) {
            fs::create_dir_all(&home).and_then(|()| fs::rename(self.folder.join(name), home.join(name)))?;
        }
        proftune_base::files::write_whole(&ledger.join(TOP), self.run.to_string().as_bytes())?;
        fs::remove_file(marker)
    }
}

/// Writers share it, and a process that moves a run has it alone.
struct Lock(File);

impl Lock {
    /// Cluster file systems honour this kind of lock across hosts, which not all do for `flock`.
    fn set(&self, kind: libc::c_int) -> io::Result<()> {
        // SAFETY: zeros are a valid `flock`, and stand for the whole file.
        let mut range: libc::flock = unsafe { std::mem::zeroed() };
        range.l_type = kind as libc::c_short;
        // SAFETY: the descriptor is open, and `range` outlives the call.
        while unsafe { libc::fcntl(self.0.as_raw_fd(), libc::F_OFD_SETLKW, &raw const range) } != 0 {
            let error = io::Error::last_os_error();
            if error.kind() != ErrorKind::Interrupted {
                return Err(error);
            }
        }
        Ok(())
    }
}

impl Drop for Lock {
    /// Closing would not free it if another thread has forked meanwhile.
    fn drop(&mut self) {
        self.set(libc::F_UNLCK).ok();
    }
}
