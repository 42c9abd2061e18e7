//! What the first run showed.

use super::contents::ValueDigester;
use super::input::Input;
use super::journal::Journal;
use super::launchers::Launchers;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// What a watched run's processes reported, beyond what its watcher was told.
pub struct Sightings {
    /// The watcher did not answer for these processes, such as ranks on other hosts.
    pub unwatched_processes: u64,
    /// This counts what those did that may outlast them.
    pub unwatched_effects: u64,
    /// These are the programs that ran on any host.
    pub programs: BTreeSet<PathBuf>,
    /// This many MPI jobs had the preload in every rank.
    pub whole_jobs: usize,
    /// The data files that were opened for writing.
    pub written: Vec<PathBuf>,
    /// It reads the formats that the program writes.
    pub digester: Box<dyn ValueDigester>,
}

pub struct FirstRun {
    pub(super) journal: Journal,
    pub(super) input: Result<Input, String>,
    pub(super) sightings: Sightings,
    pub(super) shared: PathBuf,
    /// It is read from the clock that stamps files.
    pub(super) started: (i64, i64),
    pub(super) outside_effect: Option<String>,
    pub(super) unwatched_program: Option<PathBuf>,
    pub(super) unreported: BTreeSet<PathBuf>,
    pub(super) launchers: Launchers,
    pub(super) spans_hosts: bool,
    pub(super) has_survivors: bool,
    /// A process that was not watched may have changed something.
    pub(super) may_act_elsewhere: bool,
}

impl FirstRun {
    /// Why its input cannot be given again, which rules out every stage.
    pub fn unrepeatable_input(&self) -> Option<&str> {
        self.input.as_ref().err().map(String::as_str)
    }

    /// If every process was watched, a change that none reported is someone else's.
    pub(super) fn is_its_own(&self, path: &Path) -> bool {
        self.unwatched_program.is_some() || self.spans_hosts || !self.unreported.contains(path)
    }
}
