//! The folder that embedded files are installed in. Code is loaded from it, so no one else may be able to change it.

use crate::files;
use rustix::fs::{Access, StatVfsMountFlags};
use rustix::process::geteuid;
use std::ffi::OsString;
use std::fs::{self, DirBuilder, Metadata};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, io};
use uzers::os::unix::GroupExt;

const CHOSEN_VARIABLE: &str = "PROFTUNE_CACHE_DIR";

pub fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

fn stand_in_name() -> String {
    format!("proftune-cache-{}", geteuid().as_raw())
}

/// Whether the path is in a folder that stands in for the home's, and that other hosts are unlikely to see.
pub fn is_stand_in(path: &Path) -> bool {
    variable(CHOSEN_VARIABLE).is_none() && path.iter().any(|part| *part == *stand_in_name())
}

fn candidates() -> Vec<PathBuf> {
    if let Some(chosen) = variable(CHOSEN_VARIABLE) {
        return vec![chosen.into()];
    }
    let home = variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let stand_ins = files::temporary_folders().map(|top| top.join(stand_in_name()));
    home.map(|cache| cache.join("proftune")).into_iter().chain(stand_ins).collect()
}

/// Tries each folder that may serve. If none does, it gives what was wrong with the first.
pub fn first_usable<T>(try_in: impl Fn(&Path) -> io::Result<T>) -> io::Result<T> {
    let mut failure = None;
    for folder in candidates() {
        match try_in(&folder) {
            Ok(result) => return Ok(result),
            Err(error) => failure.get_or_insert(io::Error::new(error.kind(), format!("{}: {error}", folder.display()))),
        };
    }
    Err(failure.unwrap_or(io::ErrorKind::NotFound.into()))
}

pub fn writable() -> io::Result<PathBuf> {
    first_usable(|folder| {
        Ok(rustix::fs::access(make_trusted(folder)?, Access::WRITE_OK)?).and_then(|()| folder.canonicalize())
    })
}

/// Makes the folder if need be, and gives its path without links, which others might be able to change.
pub fn make_trusted(folder: &Path) -> io::Result<PathBuf> {
    let existing = std::path::absolute(folder)?.ancestors().find_map(|above| above.canonicalize().ok());
    existing.map(|existing| check_trusted(&existing)).transpose()?;
    DirBuilder::new().recursive(true).mode(0o755).create(folder)?;
    let folder = folder.canonicalize()?;
    if rustix::fs::statvfs(&folder)?.f_flag.contains(StatVfsMountFlags::NOEXEC) {
        return Err(io::Error::other("its file system cannot hold programs"));
    }
    check_trusted(&folder).map(|()| folder)
}

pub fn check_trusted(path: &Path) -> io::Result<()> {
    // In a user namespace, the system's files belong to a user other than 0.
    let trusted = [0, geteuid().as_raw(), fs::metadata("/")?.uid()];
    for part in path.ancestors() {
        let metadata = fs::symlink_metadata(part)?;
        let who = if trusted.contains(&metadata.uid()) { other_writers(&metadata) } else { Some("another user") };
        if let Some(who) = who {
            return Err(io::Error::other(format!("{who} can change {}, so no code is loaded from it", part.display())));
        }
    }
    Ok(())
}

fn other_writers(metadata: &Metadata) -> Option<&'static str> {
    // Many systems give each user a group of their own, and let it write by default.
    let is_private_group = || {
        let (user, group) = (uzers::get_effective_username(), uzers::get_group_by_gid(metadata.gid()));
        user.zip(group)
            .is_some_and(|(user, group)| group.name() == user && group.members().iter().all(|member| *member == user))
    };
    match metadata.mode() {
        // In such a folder, as in /tmp, only its owner can replace an entry.
        mode if metadata.is_dir() && mode & libc::S_ISVTX != 0 => None,
        mode if mode & libc::S_IWOTH != 0 => Some("anyone"),
        mode if mode & libc::S_IWGRP != 0 && metadata.gid() != 0 && !is_private_group() => Some("its group"),
        _ => None,
    }
}
