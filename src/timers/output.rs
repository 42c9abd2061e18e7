//! `PROFTUNE_OUT`: TAU profiles, written when the timers are freed or the program exits.

use super::registry::{Object, locked};
use super::to_trial::METRICS;
use super::{Error, Snapshot};
use crate::profile::UNFINISHED;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// Open MPI's, PMIx's, MPICH's and Intel's, MVAPICH's, Cray's, and last Slurm's, which a whole `mpirun` can inherit.
const RANK_VARIABLES: [&str; 6] =
    ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID", "SLURM_PROCID"];

pub fn rank() -> u32 {
    RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.trim().parse().ok()).unwrap_or(0)
}

/// So that a program without timers does nothing at exit.
static IS_WANTED: AtomicBool = AtomicBool::new(false);

/// It is made now, when a failure can be reported, and its path is fixed now, since the program may change folder.
pub fn folder_from_environment() -> Result<Option<PathBuf>, Error> {
    let prepare = |path: PathBuf| {
        IS_WANTED.store(true, Relaxed);
        let made = std::fs::create_dir_all(&path).and_then(|()| crate::files::draft_of(&path.join("profile")));
        made.and_then(|_| std::path::absolute(&path)).map_err(|source| Error::Io { path, source })
    };
    std::env::var_os("PROFTUNE_OUT").filter(|path| !path.is_empty()).map(|path| prepare(path.into())).transpose()
}

/// The process that loaded the library. Any other is a child of `fork`, whenever that was.
static FIRST_PROCESS: AtomicU32 = AtomicU32::new(0);

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = {
    extern "C" fn note_process() {
        FIRST_PROCESS.store(std::process::id(), Relaxed);
    }
    note_process
};

/// This runs after the program's own exit handlers and destructors, which may still be timing.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = at_exit;

pub fn write(snapshot: &Snapshot, folder: &Path) -> Result<(), Error> {
    let (own, trial) = (std::process::id(), snapshot.trial());
    let folder = if [0, own].contains(&FIRST_PROCESS.load(Relaxed)) {
        folder.into()
    } else {
        folder.join(format!("fork-{own}"))
    };
    // Many files cannot be replaced at once, so readers are told if this does not reach its end.
    let marker = folder.join(format!("{UNFINISHED}{}.{}", rank(), snapshot.ordinal));
    std::fs::create_dir_all(&folder)
        .and_then(|()| std::fs::write(&marker, ""))
        .and_then(|()| trial.write_beside_others(&folder))
        .map_err(|source| Error::Io { path: folder.clone(), source })?;
    // What an earlier run of this rank left, with more threads or other metrics, must not seem part of this one.
    let layouts = METRICS.map(|metric| (folder.join(format!("MULTI__{metric}")), trial.metrics().len() > 1));
    for (place, is_in_use) in layouts.into_iter().chain([(folder, trial.metrics().len() == 1)]) {
        let first = if is_in_use { trial.threads().len() } else { 0 };
        let stale = (first..).map(|thread| place.join(format!("profile.{}.{}.{thread}", rank(), snapshot.ordinal)));
        if stale.map_while(|path| std::fs::remove_file(path).ok()).count() > 0
            && !is_in_use
            && place.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"MULTI__"))
        {
            std::fs::remove_dir(place).ok();
        }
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
    write(&snapshot, &folder).ok();
}

extern "C" fn at_exit() {
    if !IS_WANTED.load(Relaxed) {
        return;
    }
    let write_all = || {
        locked(|state| Vec::from_iter(state.objects.values_mut().filter_map(last_snapshot)))
            .into_iter()
            .for_each(write_quietly)
    };
    let _shelter = crate::shelter::Shelter::enter();
    std::panic::catch_unwind(write_all).ok();
}
