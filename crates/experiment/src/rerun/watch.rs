//! Watching the first run.

use super::input::{Tap, open_descriptors, path_of};
use super::journal::Journal;
use super::listing::Listing;
use super::programs;
use super::watcher::Watcher;
use super::worker::Worker;
use super::{FirstRun, Scratch};
use crate::rerun::Sightings;
use proftune_base::program;
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::{SocketAddr, UnixListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fs, io};

const TIME_TO_END: Duration = Duration::from_secs(1);

pub struct Watch {
    name: String,
    watcher: Arc<Mutex<Watcher>>,
    listener: Worker<()>,
    tap: io::Result<Tap>,
    scratch: Arc<Scratch>,
    shared: PathBuf,
    started: (i64, i64),
}

fn lock(watcher: &Mutex<Watcher>) -> MutexGuard<'_, Watcher> {
    watcher.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Watch {
    /// `shared` is the one folder that reruns may really write to.
    pub fn start(shared: &Path) -> io::Result<Self> {
        let scratch = Arc::new(Scratch::new_in(&env::temp_dir())?);
        let started = fs::metadata(scratch.path()).map(|made| (made.ctime(), made.ctime_nsec()))?;
        let listing = Listing::of(&env::current_dir()?, &[scratch.path().into(), shared.into()]);
        let watcher = Arc::new(Mutex::new(Watcher::new(Journal::new(scratch.clone()), listing)));
        let name = format!("proftune-{:032x}", fastrand::u128(..));
        let (socket, theirs) = (UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name)?)?, watcher.clone());
        socket.set_nonblocking(true)?;
        let listener = Worker::start(move |wait| {
            while wait.for_input(&[socket.as_fd()]) {
                socket.accept().ok().and_then(|(stream, _)| lock(&theirs).answer(stream));
            }
        })?;
        Ok(Watch { name, watcher, listener, tap: Ok(Tap::default()), scratch, shared: shared.into(), started })
    }

    /// The recorder reports to this name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The command must be the first run's, and about to start.
    pub fn attach(&mut self, command: &mut Command) {
        let mut watcher = lock(&self.watcher);
        if let Some(program) = program::find_here(command.get_program()) {
            watcher.before_program(program, true);
        }
        // A shell's <(…) gives its contents once.
        let words = command.get_args().filter_map(|word| word.to_str()?.rsplit('=').next());
        let is_pipe = |word: &&str| fs::metadata(word).is_ok_and(|metadata| metadata.file_type().is_fifo());
        if let Some(pipe) = words.filter(|word| !word.starts_with("/dev/std")).find(is_pipe) {
            watcher.note_outside(format!("used the pipe {pipe}"));
        }
        self.tap = Tap::attach(command, &self.scratch);
    }

    pub fn finish(self, sightings: Sightings, has_missing_ranks: bool) -> FirstRun {
        // Helpers such as Python's resource tracker end just after the program.
        let (start, mut has_survivors) = (Instant::now(), any_process_has(&self.name));
        while has_survivors && start.elapsed() < TIME_TO_END {
            std::thread::sleep(TIME_TO_END / 20);
            has_survivors = any_process_has(&self.name);
        }
        drop(self.listener);
        let mut watcher = lock(&self.watcher);
        let mut journal = std::mem::replace(&mut watcher.journal, Journal::new(self.scratch.clone()));
        let unreported = std::mem::take(&mut watcher.listing).complete(&mut journal, &own_files());
        let unwatched_program = watcher.unwatched_program.take();
        if let Some(lost) = unreported.lost.filter(|_| unwatched_program.is_some()) {
            journal.gap.get_or_insert(format!("{} was removed before it could be saved", lost.display()));
        }
        let launchers = std::mem::take(&mut watcher.launchers);
        let spans_hosts = launchers.reached_out || sightings.unwatched_processes > 0 || has_missing_ranks;
        let mut elsewhere = sightings.programs.iter().filter(|_| spans_hosts);
        let unwatched_program =
            unwatched_program.or_else(|| elsewhere.find(|path| !programs::can_be_watched(path)).cloned());
        let has_unseen_ranks = has_missing_ranks || (spans_hosts && sightings.whole_jobs < launchers.count());
        FirstRun {
            input: self
                .tap
                .and_then(|tap| tap.finish(&journal))
                .map_err(|error| format!("its input could not be kept ({error})")),
            started: self.started,
            spans_hosts,
            may_act_elsewhere: sightings.unwatched_effects > 0 || has_unseen_ranks,
            outside_effect: watcher.outside_effect.take(),
            has_survivors,
            launchers,
            shared: self.shared,
            journal,
            unreported: unreported.changed,
            unwatched_program,
            sightings,
        }
    }
}

/// Whether a running process was started with this text in its environment.
fn any_process_has(text: &str) -> bool {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut environments = processes.flat_map(|entry| fs::read(entry.path().join("environ")));
    environments.any(|environment| memchr::memmem::find(&environment, text.as_bytes()).is_some())
}

/// The files that we have open, such as our stdout. Reruns do not inherit them.
fn own_files() -> Vec<PathBuf> {
    open_descriptors().into_iter().flatten().filter_map(path_of).collect()
}
