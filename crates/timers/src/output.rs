//! `PROFTUNE_OUT`: TAU profiles, written when the timers are freed or the program exits.

use super::job::Process;
use super::ledger::FolderSlot;
use super::registry::{Object, locked};
use super::snapshot::Thread;
use super::to_trial::METRICS;
use super::{Error, Snapshot};
use proftune_base::memory;
use proftune_profile::run_folder::UNFINISHED;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// So that a program without timers does nothing at exit.
static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// It is made now, when a failure can be reported, and its path is fixed now, since the program may change folder.
pub fn folder_from_environment() -> Result<Option<PathBuf>, Error> {
    let prepare = |path: PathBuf| {
        IS_WANTED.store(true, Relaxed);
        let made = std::fs::create_dir_all(&path).and_then(|()| proftune_base::files::draft_of(&path.join("profile")));
        // Processes that run at once can know of each other only if each takes its seat at its start.
        let seated = made.and_then(|_| FolderSlot::take(&path, &Process::own()));
        seated.and_then(|_| std::path::absolute(&path)).map_err(|source| Error::Io { path, source })
    };
    std::env::var_os("PROFTUNE_OUT").filter(|path| !path.is_empty()).map(|path| prepare(path.into())).transpose()
}

/// This runs after the program's own exit handlers and destructors, which may still be timing.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = at_exit;

pub fn write(snapshot: &Snapshot, folder: &Path) -> Result<(), Error> {
    let write = || {
        std::fs::create_dir_all(folder)?;
        let seat = FolderSlot::take(folder, &Process::own())?;
        let context = seat.context(snapshot.ordinal)?;
        seat.with_folder(|folder| write_profiles(snapshot, seat.rank, context, folder))
    };
    memory::catch(write).map_err(|source| Error::Io { path: folder.into(), source })
}

fn write_profiles(snapshot: &Snapshot, rank: u32, context: u32, folder: &Path) -> io::Result<()> {
    // Many files cannot be replaced at once, so readers are told if this does not reach its end.
    let marker = folder.join(format!("{UNFINISHED}{rank}.{context}"));
    std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&marker, ""))?;
    let trial = snapshot.trial_at(rank, context);
    trial.write_beside_others(folder)?;
    // These timers may have been written before, with threads that a reset has since forgotten.
    let layouts = METRICS.map(|metric| folder.join(format!("MULTI__{metric}")));
    for place in layouts.into_iter().chain([folder.into()]) {
        let stale = (trial.threads().len()..).map(|thread| format!("profile.{rank}.{context}.{thread}"));
        stale.map_while(|name| std::fs::remove_file(place.join(name)).ok()).for_each(drop);
    }
    std::fs::remove_file(marker).ok();
    Ok(())
}

/// Gives it once, and only if there is somewhere to write it.
pub fn last_snapshot(object: &mut Object) -> Option<(Snapshot, PathBuf)> {
    object.folder.take().map(|folder| (Snapshot::take(object), folder))
}

/// There is no one to tell of a failure, and the program's own result must not change.
pub fn write_quietly((snapshot, folder): (Snapshot, PathBuf)) {
    // A child that has timed nothing did other work, and would only look like an idle rank.
    let is_idle =
        |thread: &Thread| thread.averages.is_empty() && !thread.paths.iter().skip(1).any(|path| path.is_used());
    if Process::forked_name().is_none() || !snapshot.threads.iter().all(is_idle) {
        write(&snapshot, &folder).ok();
    }
}

extern "C" fn at_exit() {
    if !IS_WANTED.load(Relaxed) {
        return;
    }
    let _guard = proftune_base::host_state::HostStateGuard::enter();
    std::panic::catch_unwind(write_last_profiles).ok();
}

/// Does now what the exit would, for a process that is about to end without one.
pub fn write_last_profiles() {
    let snapshots = locked(|state| Vec::from_iter(state.objects.values_mut().filter_map(last_snapshot)));
    snapshots.into_iter().for_each(write_quietly);
}
