//! A copy of the first run's results, for when a rerun on the real files fails.

use super::journal::{Before, Journal};
use super::view::restore_file;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

pub struct Results(Vec<(PathBuf, Before)>);

impl Results {
    pub fn keep(paths: impl IntoIterator<Item = PathBuf>, journal: &Journal) -> io::Result<Self> {
        paths
            .into_iter()
            .map(|path| journal.snapshot(&path).map(|state| (path, state)))
            .collect::<io::Result<_>>()
            .map(Results)
    }

    pub fn put_back(&self) -> io::Result<()> {
        self.0.iter().try_for_each(|(path, state)| put_back(path, state))
    }
}

fn put_back(path: &Path, state: &Before) -> io::Result<()> {
    match state {
        Before::Absent if path.is_file() => fs::remove_file(path),
        Before::Absent => Ok(()),
        Before::Folder { .. } => fs::create_dir_all(path),
        Before::Link { target } => replace(path, |draft| symlink(target, draft)),
        Before::File { copy, metadata } => replace(path, |draft| restore_file(copy, draft, metadata)),
    }
}

fn replace(path: &Path, make: impl FnMut(&Path) -> io::Result<()>) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    tempfile::Builder::new().prefix(".proftune-").make_in(folder, make)?.persist(path).map_err(|failure| failure.error)
}
