//! What each path was before the first run changed it.

use super::Scratch;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone)]
pub enum Before {
    Absent,
    File {
        copy: PathBuf,
        metadata: Metadata,
    },
    Link {
        target: PathBuf,
    },
    /// If it is whole, the journal has all that it held. Otherwise it has only what changed in it.
    Folder {
        metadata: Metadata,
        is_whole: bool,
    },
}

/// All its paths are absolute, and have no link before their last part.
pub struct Journal {
    pub entries: BTreeMap<PathBuf, Before>,
    /// The folders in which a rerun must be able to write.
    pub folders: BTreeSet<PathBuf>,
    /// Each holds both ends of a rename, which fails between two mounts.
    pub bridges: BTreeSet<PathBuf>,
    /// Why the state before the run cannot be made again, if it cannot.
    pub gap: Option<String>,
    scratch: Arc<Scratch>,
}

impl Journal {
    pub fn new(scratch: Arc<Scratch>) -> Self {
        let (entries, folders, bridges) = Default::default();
        Journal { entries, folders, bridges, gap: None, scratch }
    }

    /// Whether its old state is known, if only because the folder around it is new.
    pub fn knows(&self, path: &Path) -> bool {
        self.entries.contains_key(path) || self.is_settled_by_folder(path)
    }

    fn is_settled_by_folder(&self, path: &Path) -> bool {
        let mut above = path.ancestors().skip(1).filter_map(|folder| self.entries.get(folder));
        above.any(|before| !matches!(before, Before::Folder { is_whole: false, .. }))
    }

    pub fn allow_change_of(&mut self, path: &Path) {
        self.folders.extend(path.parent().map(Into::into));
    }

    /// The path's present state, with a copy if it is a file.
    pub fn snapshot(&self, path: &Path) -> io::Result<Before> {
        Ok(match fs::symlink_metadata(path) {
            Ok(metadata) if metadata.is_file() => {
                self.scratch.check_growth(metadata.len(), metadata.len())?;
                let copy = self.scratch.path().join(format!("{:032x}", fastrand::u128(..)));
                fs::copy(path, &copy)?;
                Before::File { copy, metadata }
            }
            Ok(metadata) if metadata.is_dir() => Before::Folder { metadata, is_whole: false },
            Ok(metadata) if metadata.is_symlink() => Before::Link { target: fs::read_link(path)? },
            // A pipe or socket holds nothing.
            _ => Before::Absent,
        })
    }

    /// Keeps the path's present state, unless an earlier one is known.
    pub fn save(&mut self, path: &Path) {
        if !self.knows(path) {
            // Once there is a gap, copies are of no use, but the fact of a change still is.
            let before = match self.gap {
                Some(_) => Ok(Before::Absent),
                None => self.snapshot(path),
            };
            let before = before.unwrap_or_else(|error| {
                self.gap = Some(format!("{} could not be saved before it changed ({error})", path.display()));
                Before::Absent
            });
            self.entries.insert(path.into(), before);
        }
    }

    /// The path is about to be moved, or moved onto.
    pub fn save_with_contents(&mut self, path: &Path) {
        self.save(path);
        if matches!(self.entries.get(path), Some(Before::Folder { is_whole: false, .. })) {
            let is_folder = fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_dir());
            let children = fs::read_dir(path).into_iter().flatten().flatten().filter(|_| is_folder);
            children.for_each(|child| self.save_with_contents(&child.path()));
            if let Some(Before::Folder { is_whole, .. }) = self.entries.get_mut(path) {
                *is_whole = true;
            }
        }
    }

    /// The saved state of a file that was changed under another of its names.
    pub fn by_inode(&self) -> BTreeMap<u64, Before> {
        let linked = |before: &Before| match before {
            Before::File { metadata, .. } if metadata.nlink() > 1 => Some((metadata.ino(), before.clone())),
            _ => None,
        };
        self.entries.values().filter_map(linked).collect()
    }

    pub fn note_new(&mut self, path: &Path) {
        if !self.knows(path) {
            self.entries.insert(path.into(), Before::Absent);
        }
    }

    /// The entries that a view must show, each folder before what it holds.
    pub fn restorable(&self) -> impl Iterator<Item = (&PathBuf, &Before)> {
        let is_in_folders = |path: &Path| {
            let mut above = path.ancestors().skip(1).filter_map(|folder| self.entries.get(folder));
            above.all(|before| matches!(before, Before::Folder { .. }))
        };
        self.entries.iter().filter(move |(path, _)| is_in_folders(path))
    }

    /// Estimates what a rerun stores as the larger of each file's old and new size.
    pub fn bytes_written(&self) -> u64 {
        let now = |path| {
            let files = walkdir::WalkDir::new(path).follow_root_links(false).into_iter().flatten();
            files.filter_map(|file| file.metadata().ok()).map(|metadata| metadata.len()).sum::<u64>()
        };
        let size = |(path, before): (_, &Before)| match before {
            Before::File { metadata, .. } => metadata.len().max(now(path)),
            Before::Absent => now(path),
            Before::Link { .. } | Before::Folder { .. } => 0,
        };
        self.restorable().map(size).sum()
    }
}
