//! A look at the working folder before and after the first run, for changes that the recorder did not report.

use super::journal::{Before, Journal};
use proftune_base::files::device_of;
use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

const MOST_ENTRIES: usize = 20_000;
/// A cluster's file system can take a millisecond for each entry.
const LONGEST_LOOK: Duration = Duration::from_secs(1);
const MOST_SPARE_BYTES: u64 = 256 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Stamp {
    Folder,
    File { size: u64, inode: u64, changed: (i64, i64) },
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        let (size, inode, changed) = (metadata.len(), metadata.ino(), (metadata.ctime(), metadata.ctime_nsec()));
        if metadata.is_dir() { Stamp::Folder } else { Stamp::File { size, inode, changed } }
    }

    fn at(path: &Path) -> Option<Self> {
        fs::symlink_metadata(path).ok().as_ref().map(Stamp::of)
    }
}

#[derive(Default)]
pub struct Listing {
    stamps: BTreeMap<PathBuf, Stamp>,
    /// The entries of these folders are all in `stamps`.
    folders: BTreeSet<PathBuf>,
    spares: Option<BTreeMap<PathBuf, Before>>,
}

/// The changes that only the listing shows. Another program may have made them.
#[derive(Default)]
pub struct Unreported {
    pub changed: BTreeSet<PathBuf>,
    /// This one is gone, and there is no copy of it.
    pub lost: Option<PathBuf>,
}

impl Listing {
    /// Lists the nearest entries first, as far as its limits allow, and stays on one file system.
    pub fn of(top: &Path, left_out: &[PathBuf]) -> Self {
        let (mut listing, mut queue, start) = (Listing::default(), VecDeque::from([top.to_owned()]), Instant::now());
        let device = device_of(top);
        while let Some(folder) = queue.pop_front() {
            let Ok(entries) = fs::read_dir(&folder) else { continue };
            for entry in entries.flatten() {
                if listing.stamps.len() >= MOST_ENTRIES || start.elapsed() > LONGEST_LOOK {
                    return listing;
                }
                let (path, Ok(metadata)) = (entry.path(), entry.metadata()) else { continue };
                if metadata.is_dir() && Some(metadata.dev()) == device && !left_out.contains(&path) {
                    queue.push_back(path.clone());
                }
                listing.stamps.insert(path, Stamp::of(&metadata));
            }
            listing.folders.insert(folder);
        }
        listing
    }

    /// Copies the smallest files, since a program is about to run that will not say which it changes.
    pub fn keep_spares(&mut self, journal: &Journal) {
        self.spares.get_or_insert_with(|| {
            let size = |stamp: &Stamp| if let Stamp::File { size, .. } = stamp { *size } else { 0 };
            let mut paths = Vec::from_iter(self.stamps.iter().filter(|(path, _)| !journal.knows(path)));
            paths.sort_by_key(|(_, stamp)| size(stamp));
            let mut total = 0;
            let smallest = paths.into_iter().take_while(|(_, stamp)| {
                total += size(stamp);
                total <= MOST_SPARE_BYTES
            });
            smallest.filter_map(|(path, _)| Some((path.clone(), journal.snapshot(path).ok()?))).collect()
        });
    }

    /// Adds to the journal what it can of the changes since the listing.
    pub fn complete(self, journal: &mut Journal, ignored: &[PathBuf]) -> Unreported {
        let (mut spares, mut unreported) = (self.spares.unwrap_or_default(), Unreported::default());
        let present = self.folders.iter().flat_map(fs::read_dir).flatten().flatten().map(|entry| entry.path());
        let new = present.filter(|path| !self.stamps.contains_key(path)).map(|path| (path, Some(Before::Absent)));
        let changed = self.stamps.iter().filter(|&(path, &stamp)| Stamp::at(path) != Some(stamp));
        let linked = journal.by_inode();
        let changed = changed.map(|(path, stamp)| match stamp {
            Stamp::File { inode, .. } => (path.clone(), spares.remove(path).or_else(|| linked.get(inode).cloned())),
            Stamp::Folder => (path.clone(), spares.remove(path)),
        });
        for (path, before) in new.chain(changed) {
            if !journal.knows(&path) {
                if ignored.contains(&path) {
                    continue;
                }
                journal.allow_change_of(&path);
                unreported.changed.insert(path.clone());
            }
            match before {
                Some(Before::Folder { .. }) if journal.knows(&path) => {}
                // What the listing knows is older than any copy made on a later report.
                Some(before) => _ = journal.entries.insert(path, before),
                None if !journal.knows(&path) && Stamp::at(&path).is_none() => unreported.lost = Some(path),
                None => {}
            }
        }
        unreported
    }
}
