//! The layers that show a rerun the folders as they were before the first run, and take in what it writes.

use super::journal::{Before, Journal};
use super::scratch::{Scratch, remove_tree};
use proftune_base::units::size;
use rustix::fs::{CWD, FileType, Mode, XattrFlags};
use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File, FileTimes, Metadata};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown, symlink};
use std::path::{Path, PathBuf};

/// Each layer's folder holds these three. So the options need no path, nor its quoting.
pub const OVERLAY_OPTIONS: &std::ffi::CStr = c"lowerdir=lower,upperdir=upper,workdir=work,userxattr";

/// An overlay on one real folder.
pub struct Layer {
    pub target: PathBuf,
    pub folder: PathBuf,
}

impl Layer {
    pub fn upper(&self) -> PathBuf {
        self.folder.join("upper")
    }
}

pub struct View {
    pub layers: Vec<Layer>,
    scratch: Scratch,
}

fn mount_points() -> io::Result<Vec<PathBuf>> {
    let unescaped = |field: &[u8]| {
        let mut pieces = field.split(|&byte| byte == b'\\');
        let mut path = pieces.next()?.to_vec();
        for piece in pieces {
            let (octal, rest) = piece.split_at_checked(3)?;
            path.push(u8::from_str_radix(str::from_utf8(octal).ok()?, 8).ok()?);
            path.extend(rest);
        }
        Some(OsString::from_vec(path).into())
    };
    let table = fs::read("/proc/self/mounts")?;
    Ok(table
        .split(|&byte| byte == b'\n')
        .filter_map(|line| unescaped(line.split(|&byte| byte == b' ').nth(1)?))
        .collect())
}

/// The fewest folders that hold all the changes. An overlay cannot be laid over a folder with a mount inside.
fn targets(journal: &Journal) -> io::Result<Vec<PathBuf>> {
    let mounts = mount_points()?;
    let mount_in = |folder: &Path| mounts.iter().find(|mount| mount.starts_with(folder) && *mount != folder);
    let working_folder =
        Some(std::env::current_dir()?).filter(|top| journal.folders.iter().any(|folder| folder.starts_with(top)));
    let optional = journal.bridges.iter().chain(&working_folder).filter(|folder| mount_in(folder).is_none());
    let mut targets = Vec::<PathBuf>::new();
    for folder in BTreeSet::from_iter(journal.folders.iter().chain(optional)) {
        if targets.last().is_some_and(|above| folder.starts_with(above)) || !folder.is_dir() {
            continue;
        }
        if let Some(mount) = mount_in(folder) {
            return Err(io::Error::other(format!(
                "it writes in {}, which holds the mount {}",
                folder.display(),
                mount.display()
            )));
        }
        targets.push(folder.clone());
    }
    Ok(targets)
}

impl View {
    /// `bytes` is what a rerun is expected to store in `place`.
    pub fn new(journal: &Journal, place: &Path, bytes: u64) -> io::Result<Self> {
        let scratch = Scratch::new_in(place)?;
        if !scratch.has_room(bytes) {
            return Err(io::Error::other(format!("no temporary folder can spare {}; set TMPDIR", size(bytes))));
        }
        let layer = |(number, target): (usize, _)| Layer { target, folder: scratch.path().join(number.to_string()) };
        Ok(View { layers: targets(journal)?.into_iter().enumerate().map(layer).collect(), scratch })
    }

    /// Makes empty layers, in which the folders look as they do now.
    pub fn clear(&self) -> io::Result<()> {
        self.layers.iter().try_for_each(|layer| {
            if layer.folder.exists() {
                remove_tree(&layer.folder)?;
            }
            fs::create_dir_all(layer.folder.join("work"))?;
            symlink(&layer.target, layer.folder.join("lower"))?;
            make_folder(&layer.upper(), &fs::metadata(&layer.target)?)
        })
    }

    /// Makes the layers undo the first run. Files are copied now, so that no copy falls into the measured time.
    pub fn reset(&self, journal: &Journal) -> io::Result<()> {
        self.clear()?;
        let (mut opaque, own) = (None::<&Path>, (&self.scratch.path().to_owned(), &Before::Absent));
        // The kernel refuses to show a layer inside itself, so ours is hidden.
        for (path, before) in journal.restorable().chain([own]) {
            opaque = opaque.filter(|folder| path.starts_with(folder));
            let now = fs::symlink_metadata(path).ok();
            let Some(place) = self.reach(path)? else { continue };
            match before {
                Before::Absent if now.is_none() || opaque.is_some() => {}
                Before::Absent => rustix::fs::mknodat(CWD, place, FileType::CharacterDevice, Mode::empty(), 0)?,
                Before::Link { target } => symlink(target, place)?,
                Before::File { copy, metadata } => restore_file(copy, &place, metadata)?,
                Before::Folder { metadata, is_whole } => {
                    make_folder(&place, metadata)?;
                    if opaque.is_none() && (*is_whole || !now.is_some_and(|now| now.is_dir())) {
                        rustix::fs::setxattr(&place, "user.overlay.opaque", b"y", XattrFlags::empty())?;
                        opaque = Some(path);
                    }
                }
            }
        }
        Ok(())
    }

    /// The path's place in its layer, or nothing if no layer covers it.
    ///
    /// It makes the folders above it there, since in a user namespace the kernel cannot copy those of other users.
    fn reach(&self, path: &Path) -> io::Result<Option<PathBuf>> {
        let last_before = self.layers.partition_point(|layer| layer.target.as_path() <= path).checked_sub(1);
        let Some(layer) = last_before.map(|number| &self.layers[number]) else { return Ok(None) };
        let Ok(inner) = path.strip_prefix(&layer.target) else { return Ok(None) };
        let missing = inner.ancestors().skip(1).take_while(|folder| !layer.upper().join(folder).exists());
        for folder in Vec::from_iter(missing).into_iter().rev() {
            let Ok(metadata) = fs::metadata(layer.target.join(folder)) else { return Ok(None) };
            make_folder(&layer.upper().join(folder), &metadata)?;
        }
        Ok(Some(layer.upper().join(inner)))
    }
}

fn make_folder(place: &Path, like: &Metadata) -> io::Result<()> {
    fs::create_dir_all(place)?;
    // Only root can give a file away.
    lchown(place, Some(like.uid()), Some(like.gid())).ok();
    fs::set_permissions(place, fs::Permissions::from_mode(like.mode() | 0o700))
}

pub fn restore_file(copy: &Path, place: &Path, like: &Metadata) -> io::Result<()> {
    fs::copy(copy, place)?;
    lchown(place, Some(like.uid()), Some(like.gid())).ok();
    File::open(place)?.set_times(FileTimes::new().set_accessed(like.accessed()?).set_modified(like.modified()?))
}
