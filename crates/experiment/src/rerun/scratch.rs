//! A private temporary folder that is removed even if this process is killed.

use indexmap::IndexSet;
use proftune_base::files;
use rustix::process::{Resource, getrlimit};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::{env, io};

/// It waits for the end of its input. A rerun that is killed with us may still be writing, hence the second try.
const JANITOR: &str = r#"trap '' HUP INT QUIT TERM USR1 USR2 XCPU; read -r _
clear() { chmod -R u+rwx "$0"; rm -rf "$0"; }
clear || { sleep 2; clear; }"#;
/// What is kept on a file system in memory is taken from the program.
const MOST_IN_MEMORY: u64 = 1 << 30;

pub struct Scratch {
    path: PathBuf,
    janitor: Child,
    /// The free bytes that are left to others.
    floor: u64,
}

impl Scratch {
    pub fn new_in(parent: &Path) -> io::Result<Self> {
        let folder = files::private_folder(&parent.canonicalize()?)?;
        let (free, is_in_memory) =
            (files::free_bytes(parent)?, rustix::fs::statfs(parent)?.f_type == libc::TMPFS_MAGIC);
        let mut janitor = Command::new("/bin/sh");
        janitor.args(["-c", JANITOR]).arg(folder.path()).env_clear().env("PATH", "/usr/bin:/bin").current_dir("/");
        let janitor =
            janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).process_group(0).spawn()?;
        let floor = free - if is_in_memory { MOST_IN_MEMORY.min(free / 2) } else { free / 2 };
        Ok(Scratch { path: folder.keep(), janitor, floor })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn has_room(&self, bytes: u64) -> bool {
        files::free_bytes(&self.path).is_ok_and(|free| free >= self.floor.saturating_add(bytes))
    }

    /// Passing `ulimit -f` would raise a signal that ends the calling program.
    pub(super) fn check_growth(&self, by: u64, to: u64) -> io::Result<()> {
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| to > limit) {
            return Err(io::Error::other("it is larger than `ulimit -f` allows"));
        }
        let full = || io::Error::other("it would take too much of the temporary folder; set TMPDIR to one with room");
        self.has_room(by).then_some(()).ok_or_else(full)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // The end of the input would not come while a child that the caller has forked holds the pipe.
        self.janitor.stdin.as_mut().map(|input| io::Write::write_all(input, b"\n"));
        self.janitor.wait().ok();
    }
}

/// It lists the temporary folders that exist, each once and without links.
pub(super) struct TemporaryFolders {
    pub all: Vec<PathBuf>,
    working_folder: PathBuf,
}

impl TemporaryFolders {
    pub fn find() -> Self {
        let named = files::temporary_folders();
        let all = IndexSet::<_>::from_iter(named.iter().filter_map(|folder| folder.canonicalize().ok()));
        TemporaryFolders { all: all.into_iter().collect(), working_folder: env::current_dir().unwrap_or_default() }
    }

    /// Whether one of them, or the working folder, is this folder or lies in it.
    pub fn is_or_holds_any(&self, folder: &Path) -> bool {
        self.all.iter().chain([&self.working_folder]).any(|other| other.starts_with(folder))
    }

    /// Gives the nearest one above the path. A working folder inside one holds the user's files all the same.
    pub fn holding(&self, path: &Path) -> Option<&PathBuf> {
        let is_known = |above: &&Path| *above == self.working_folder || self.all.iter().any(|folder| folder == above);
        let nearest = path.ancestors().find(is_known)?;
        self.all.iter().find(|folder| *folder == nearest)
    }
}

/// Unlike `fs::remove_dir_all`, it works where a folder forbids it, as the kernel's work folders do.
pub(super) fn remove_tree(folder: &Path) -> io::Result<()> {
    rustix::fs::chmod(folder, rustix::fs::Mode::RWXU)?;
    for entry in folder.read_dir()? {
        let entry = entry?;
        if entry.file_type()?.is_dir() { remove_tree(&entry.path()) } else { std::fs::remove_file(entry.path()) }?;
    }
    std::fs::remove_dir(folder)
}
