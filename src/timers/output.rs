//! `PROFTUNE_OUT`: TAU profiles, written when the timers are freed or the program exits.

use super::registry::{Object, locked};
use super::{Error, Snapshot};
use std::path::{Path, PathBuf};

/// Open MPI's, PMIx's, MPICH's and Intel's, MVAPICH's, Cray's, and last Slurm's, which a whole `mpirun` can inherit.
const RANK_VARIABLES: [&str; 6] =
    ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "MV2_COMM_WORLD_RANK", "PALS_RANKID", "SLURM_PROCID"];

pub fn rank() -> u32 {
    RANK_VARIABLES.iter().find_map(|name| std::env::var(name).ok()?.trim().parse().ok()).unwrap_or(0)
}

/// It is made now, when a failure can be reported, and its path is fixed now, since the program may change folder.
pub fn folder_from_environment() -> Result<Option<PathBuf>, Error> {
    let prepare = |path: PathBuf| {
        let made = std::fs::create_dir_all(&path).and_then(|()| crate::files::draft_of(&path.join("profile")));
        made.and_then(|_| std::path::absolute(&path)).map_err(|source| Error::Io { path, source })
    };
    std::env::var_os("PROFTUNE_OUT").filter(|path| !path.is_empty()).map(|path| prepare(path.into())).transpose()
}

pub fn write(snapshot: &Snapshot, folder: &Path) -> Result<(), Error> {
    let folder = if snapshot.is_forked { folder.join(format!("fork-{}", std::process::id())) } else { folder.into() };
    snapshot.trial().write_beside_others(&folder).map_err(|source| Error::Io { path: folder, source })
}

/// Gives it once, and only if there is somewhere to write it.
pub fn last_snapshot(object: &mut Object) -> Option<(Snapshot, PathBuf)> {
    object.folder.take().map(|folder| (Snapshot::take(object), folder))
}

/// There is no one to tell of a failure, and the program's own result must not change.
pub fn write_quietly((snapshot, folder): (Snapshot, PathBuf)) {
    write(&snapshot, &folder).ok();
}

pub extern "C" fn at_exit() {
    let write_all = || {
        locked(|state| Vec::from_iter(state.objects.values_mut().filter_map(last_snapshot)))
            .into_iter()
            .for_each(write_quietly)
    };
    std::panic::catch_unwind(write_all).ok();
}
