//! Watching the first run, and deciding from it how the command can safely be run again.

use super::input::{Input, Tap};
use super::journal::{Before, Journal};
use super::listing::{Listing, Unreported};
use super::stage::Stage;
use super::view::View;
use super::watcher::Watcher;
use super::worker::Worker;
use super::{Scratch, programs};
use crate::inject::Sightings;
use rustix::event::PollFlags;
use std::ffi::OsStr;
use std::os::fd::AsFd;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::os::unix::net::{SocketAddr, UnixListener};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::{env, fs, io};

/// Besides `TMPDIR`.
const TEMPORARY_FOLDERS: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

pub(super) fn temporary_folders() -> Vec<PathBuf> {
    let all = [env::temp_dir()].into_iter().chain(TEMPORARY_FOLDERS.map(Into::into));
    indexmap::IndexSet::<_>::from_iter(all.filter_map(|folder| folder.canonicalize().ok())).into_iter().collect()
}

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
            while wait.for_any(&[socket.as_fd()], PollFlags::IN) {
                socket.accept().ok().and_then(|(stream, _)| lock(&theirs).answer(stream));
            }
        })?;
        Ok(Watch { name, watcher, listener, tap: Ok(Tap::None), scratch, shared: shared.into(), started })
    }

    /// Where the recorder reports to.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// To be called with the first run's command, just before it starts.
    pub fn attach(&mut self, command: &mut Command) {
        let (mut watcher, search_path) = (lock(&self.watcher), env::var_os("PATH").unwrap_or_default());
        if let Some(program) = programs::find(command.get_program().as_ref(), &search_path, "".as_ref()) {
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
        drop(self.listener);
        let mut watcher = lock(&self.watcher);
        let mut journal = std::mem::replace(&mut watcher.journal, Journal::new(self.scratch.clone()));
        let mut unreported = std::mem::take(&mut watcher.listing).complete(&mut journal);
        let own_files = own_files();
        unreported.retain(|change| !own_files.contains(&change.path));
        let unwatched_program = watcher.unwatched_program.take();
        if let Some(lost) = unreported.iter().find(|change| change.is_lost && unwatched_program.is_some()) {
            journal.gap.get_or_insert(format!("{} was removed before it could be saved", lost.path.display()));
        }
        FirstRun {
            input: self
                .tap
                .and_then(|tap| tap.finish(&journal))
                .map_err(|error| format!("its input could not be kept ({error})")),
            started: self.started,
            spans_hosts: watcher.spans_hosts || sightings.unwatched_processes > 0 || has_missing_ranks,
            may_act_elsewhere: sightings.unwatched_effects > 0 || has_missing_ranks,
            outside_effect: watcher.outside_effect.take(),
            shared: self.shared,
            journal,
            unreported,
            unwatched_program,
            sightings,
        }
    }
}

/// The files that we have open, such as our stdout. Reruns do not inherit them.
fn own_files() -> Vec<PathBuf> {
    fs::read_dir("/proc/self/fd")
        .into_iter()
        .flatten()
        .flatten()
        .flat_map(|entry| fs::read_link(entry.path()))
        .collect()
}

/// What the first run showed. Each reason that it gives is a clause about the program, as "it".
pub struct FirstRun {
    pub(super) journal: Journal,
    pub(super) input: Result<Input, String>,
    pub(super) sightings: Sightings,
    pub(super) shared: PathBuf,
    /// By the clock of file times.
    pub(super) started: (i64, i64),
    outside_effect: Option<String>,
    unwatched_program: Option<PathBuf>,
    unreported: Vec<Unreported>,
    spans_hosts: bool,
    /// A process that was not watched may have changed something.
    may_act_elsewhere: bool,
}

impl FirstRun {
    /// A stage in a private view of the files, or why there can be none.
    pub fn contained<'a>(&'a self, prepare: Option<&'a OsStr>) -> Result<Stage<'a>, String> {
        self.input.as_ref()?;
        if let Some(effect) = &self.outside_effect {
            return Err(format!("it {effect}"));
        }
        if self.spans_hosts {
            return Err("some of its processes run elsewhere, as on other hosts".into());
        }
        self.journal.gap.clone().map_or(Ok(()), Err)?;
        let mut places = temporary_folders();
        // A write costs what it did only on the same device.
        let device = |path: &Path| fs::metadata(path).ok().map(|metadata| metadata.dev());
        let written = self.sightings.written.first().and_then(|file| device(file.parent()?));
        places.sort_by_key(|place| written.is_some() && device(place) != written);
        let (bytes, mut failure) = (self.journal.bytes_written(), None);
        for place in places {
            match View::new(&self.journal, &place, bytes).and_then(|view| Stage::contained(self, view, prepare)) {
                Ok(stage) => return Ok(stage),
                Err(error) => failure.get_or_insert(error),
            };
        }
        Err(format!(
            "a private view of its files cannot be made here ({})",
            failure.unwrap_or(io::ErrorKind::NotFound.into())
        ))
    }

    /// A stage on the real files, or what a rerun there could harm.
    pub fn in_place<'a>(&'a self, prepare: Option<&'a OsStr>) -> Result<Stage<'a>, String> {
        self.input.as_ref()?;
        if let Some(prepare) = prepare {
            return Ok(Stage::prepared(self, prepare));
        }
        if let Some(effect) = &self.outside_effect {
            return Err(format!("it {effect}"));
        }
        let temporary = temporary_folders();
        let is_passing = |path: &Path, before: &Before| {
            let is_temporary = temporary.iter().any(|folder| path.starts_with(folder));
            // Python compiles a module only the first time.
            path.iter().any(|part| part == "__pycache__")
                || (matches!(before, Before::Absent) && is_temporary && fs::symlink_metadata(path).is_err())
        };
        let is_reported =
            |path: &Path| self.unwatched_program.is_some() || !self.unreported.iter().any(|change| change.path == path);
        let mut changes =
            self.journal.entries.iter().filter(|(path, before)| !is_passing(path, before) && is_reported(path));
        if let Some((path, _)) = changes.next() {
            return Err(format!("it changes {}", path.display()));
        }
        self.journal.gap.clone().map_or(Ok(()), Err)?;
        if let Some(program) = &self.unwatched_program {
            return Err(format!("what {} changes cannot be seen", program.display()));
        }
        if self.may_act_elsewhere {
            return Err("those processes may change files".into());
        }
        let used =
            temporary.into_iter().filter(|top| self.journal.folders.iter().any(|folder| folder.starts_with(top)));
        let stage = Stage::guarded(self, &Vec::from_iter(used));
        match self.unreported.first() {
            Some(change) if !stage.is_guarded() => Err(format!("{} changed while it ran", change.path.display())),
            _ => Ok(stage),
        }
    }
}
