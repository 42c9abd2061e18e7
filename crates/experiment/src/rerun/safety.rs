//! Chooses a stage on which the command can safely be run again. Each reason is a clause about the program, as "it".

use super::first_run::FirstRun;
use super::journal::Before;
use super::scratch::TemporaryFolders;
use super::stage::Stage;
use super::view::View;
use proftune_base::files::device_of;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::{fs, io};

impl FirstRun {
    /// A stage in a private view of the files, or why there can be none.
    pub fn contained<'a>(&'a self, prepare: Option<&'a OsStr>) -> Result<Stage<'a>, String> {
        self.input.as_ref()?;
        if let Some(effect) = &self.outside_effect {
            return Err(format!("it {effect}"));
        }
        if self.spans_hosts {
            return Err("some of its processes run on other hosts or in containers".into());
        }
        self.journal.gap.clone().map_or(Ok(()), Err)?;
        let mut places = TemporaryFolders::find().all;
        // A write costs what it did only on the same device.
        let written = self.sightings.written.first().and_then(|file| device_of(file.parent()?));
        places.sort_by_key(|place| written.is_some() && device_of(place) != written);
        let (bytes, mut failure) = (self.journal.bytes_written(), None);
        for place in places {
            match View::new(&self.journal, &place, bytes).and_then(|view| Stage::contained(self, view, prepare)) {
                Ok(stage) => return Ok(stage),
                Err(error) => failure.get_or_insert(error),
            };
        }
        Err(format!(
            "a sandbox for its files cannot be made here ({})",
            failure.unwrap_or(io::ErrorKind::NotFound.into())
        ))
    }

    /// A stage on the real files, or what a rerun there could harm.
    pub fn in_place<'a>(&'a self, prepare: Option<&'a OsStr>) -> Result<Stage<'a>, String> {
        self.input.as_ref()?;
        if let Some(prepare) = prepare {
            return Ok(Stage::prepared(self, prepare));
        }
        if let Some(effect) = &self.outside_effect {
            return Err(format!("it {effect}"));
        }
        if let Some(path) = self.lasting_change() {
            return Err(format!("it changes {}", path.display()));
        }
        self.journal.gap.clone().map_or(Ok(()), Err)?;
        if let Some(program) = &self.unwatched_program {
            return Err(format!("what {} changes cannot be seen", program.display()));
        }
        if self.has_survivors {
            return Err("it leaves a process running".into());
        }
        if self.may_act_elsewhere {
            return Err("those processes may change files".into());
        }
        let temporary = TemporaryFolders::find();
        let used = self.journal.folders.iter().filter_map(|folder| temporary.holding(folder)).map(PathBuf::as_path);
        // Ranks that are refused MPI's locks would part ways with those on other hosts.
        let locks = self.journal.entries.keys().filter(|path| self.launchers.is_scratch(path));
        let stage = Stage::guarded(self, used.chain(locks.filter_map(|path| path.parent())).collect());
        match self.unreported.first() {
            Some(path) if !stage.forbids_changes() => Err(format!("{} changed while it ran", path.display())),
            _ => Ok(stage),
        }
    }

    fn lasting_change(&self) -> Option<&PathBuf> {
        let temporary = TemporaryFolders::find();
        let is_passing = |path: &Path, before: &Before| {
            let was_temporary = matches!(before, Before::Absent) && temporary.holding(path).is_some();
            // Python compiles a module only the first time.
            let is_compiled = path.iter().any(|part| part == "__pycache__");
            (was_temporary && fs::symlink_metadata(path).is_err()) || is_compiled || self.launchers.is_scratch(path)
        };
        let changes =
            self.journal.entries.iter().filter(|&(path, before)| self.is_its_own(path) && !is_passing(path, before));
        // One that is still there says more to the user than a draft's name.
        changes.map(|(path, _)| path).min_by_key(|path| !path.exists())
    }
}
