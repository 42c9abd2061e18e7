//! The new file until it gets its name. It is in a folder of its own, which is removed even if this process is killed.

use crate::worker::{Failure, Worker};
use proftune_base::files;
use proftune_base::progress::{Reporter, Stage};
use proftune_base::units::size;
use proftune_experiment::rerun::Scratch;
use proftune_wire::worker::{Request, Rewrite, Storage};
use rustix::process::{Resource, getrlimit};
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

/// What the buffers of a rewrite may take.
const MOST_MEMORY: u64 = 512 << 20;

/// What changes whenever a file is written to.
#[derive(PartialEq)]
pub struct Stamp([i64; 5]);

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Stamp> {
        let file = fs::metadata(path)?;
        Ok(Stamp([file.ino() as i64, file.len() as i64, file.mtime(), file.mtime_nsec(), file.dev() as i64]))
    }
}

fn folder_of(out: &Path) -> &Path {
    out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// For refusing before long work an output that could not be written after it.
pub fn check_destination(out: &Path) -> Result<(), String> {
    match fs::symlink_metadata(out) {
        Ok(_) => Err(format!("{} exists; name a new file", out.display())),
        Err(_) => files::check_writable(out).map_err(|error| format!("{} cannot be written: {error}", out.display())),
    }
}

fn check_room(out: &Path, bytes: u64) -> Result<(), Failure> {
    let lack = match (files::free_bytes(folder_of(out))?, getrlimit(Resource::Fsize).current) {
        (free, _) if free < bytes => format!("its disk has only {} free", size(free)),
        (_, Some(limit)) if limit < bytes => format!("`ulimit -f` allows only {}", size(limit)),
        _ => return Ok(()),
    };
    Err(Failure::Failed(format!("{} would take about {}, but {lack}", out.display(), size(bytes))))
}

fn percent(done: u64, all: u64) -> u64 {
    (done.saturating_mul(100) / all.max(1)).min(99)
}

pub struct Draft {
    pub path: PathBuf,
    file: File,
    _folder: Scratch,
}

impl Draft {
    pub fn new(out: &Path, expected_bytes: u64) -> Result<Draft, Failure> {
        check_room(out, expected_bytes)?;
        let folder = Scratch::new_in(folder_of(out))?;
        let path = folder.path().join("draft");
        let file = File::options().write(true).create_new(true).mode(0o600).open(&path)?;
        Ok(Draft { path, file, _folder: folder })
    }

    pub fn bytes(&self) -> u64 {
        self.file.metadata().map_or(0, |file| file.len())
    }

    pub fn write(
        &self,
        worker: &mut Worker,
        original: &Path,
        (changes, newer_format): (Vec<(u64, Storage)>, bool),
        expected_bytes: u64,
        reporter: &mut Reporter,
    ) -> Result<(), Failure> {
        let job = Rewrite {
            file: original.into(),
            copy: self.path.clone().into(),
            changes,
            newer_format,
            memory: MOST_MEMORY,
        };
        worker.follow(&Request::Rewrite(job), |_| {
            reporter.step(Stage::Rewriting, percent(self.bytes(), expected_bytes), 100)
        })
    }

    /// Compares it with the original, while it goes to the disk.
    pub fn verify(&self, worker: &mut Worker, original: &Path, reporter: &mut Reporter) -> Result<(), Failure> {
        let (request, all) =
            (Request::Compare { file: original.into(), copy: self.path.clone().into() }, fs::metadata(original)?.len());
        std::thread::scope(|scope| {
            let syncing = proftune_base::threads::builder().spawn_scoped(scope, || self.file.sync_data())?;
            match worker.follow(&request, |done| reporter.step(Stage::Verifying, percent(done, all), 100)) {
                Err(Failure::Failed(why)) => {
                    Err(Failure::Failed(format!("the copy failed its comparison with the original: {why}")))
                }
                compared => compared.and_then(|()| Ok(syncing.join().unwrap_or(Err(io::ErrorKind::Other.into()))?)),
            }
        })
    }

    /// It gets the original's permissions, and never replaces a file.
    pub fn publish(self, original: &Path, out: &Path) -> Result<(), String> {
        let draft =
            files::inherit_access(&self.file, original).and_then(|()| tempfile::TempPath::try_from_path(&self.path));
        let named = draft.and_then(|draft| Ok(draft.persist_noclobber(out)?));
        named.map_err(|error| {
            check_destination(out).err().unwrap_or_else(|| format!("{} cannot be written: {error}", out.display()))
        })
    }
}
