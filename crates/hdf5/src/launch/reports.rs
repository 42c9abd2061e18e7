//! What the recorder reported from all the hosts of a run.

use super::digests::Hdf5Digester;
use crate::latency::Latency;
use proftune_base::program;
use proftune_experiment::rerun::Sightings;
use proftune_wire::codec::Cursor;
use proftune_wire::rank::{Rank, Task};
use proftune_wire::session::*;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A call that takes less than this was served from the page cache, whose cost the model has already.
const LEAST_LATENCY: f64 = 30e-6;
/// Fewer calls than this say nothing sure.
const FEWEST_TIMED: u64 = 20;

pub struct Reports {
    tally: [u64; TALLY_LENGTH],
    notes: Vec<Note>,
}

impl Default for Reports {
    fn default() -> Self {
        Reports { tally: [0; TALLY_LENGTH], notes: Vec::new() }
    }
}

impl Reports {
    pub fn read(folder: &Path) -> io::Result<Self> {
        let mut reports = Reports::default();
        for entry in fs::read_dir(folder)? {
            let path = entry?.path();
            let bytes = fs::read(&path)?;
            if path.extension().is_some_and(|extension| extension == NOTES_EXTENSION) {
                let mut input = Cursor(&bytes);
                reports.notes.extend(std::iter::from_fn(|| Note::decode(&mut input)));
            } else if path.extension().is_some_and(|extension| extension == TALLY_EXTENSION) {
                for (place, (sum, &word)) in reports.tally.iter_mut().zip(bytes.as_chunks().0).enumerate() {
                    let (more, is_peak) = (u64::from_ne_bytes(word), place == Counter::PeakResident as usize);
                    *sum = if is_peak { more.max(*sum) } else { sum.saturating_add(more) };
                }
            }
        }
        Ok(reports)
    }

    pub fn count(&self, counter: Counter) -> u64 {
        self.tally[counter as usize]
    }

    /// The mean seconds of a call, without the slowest twentieth: those are mostly other processes taking their turn.
    fn mean_seconds(&self, kind: Timed) -> Option<f64> {
        let classes =
            || (0..CLASSES).map(|class| kind.place(class)).map(|place| (self.tally[place], self.tally[place + 1]));
        let calls = Some(classes().fold(0u64, |sum, class| sum.saturating_add(class.0)))
            .filter(|&calls| calls >= FEWEST_TIMED)?;
        let (kept, mut nanos) = (calls - calls / 20, 0.0);
        classes().filter(|class| class.0 > 0).fold(kept, |left, (calls, total)| {
            nanos += total as f64 * calls.min(left) as f64 / calls as f64;
            left.saturating_sub(calls)
        });
        Some(Some(nanos * 1e-9 / kept as f64).filter(|&seconds| seconds >= LEAST_LATENCY).unwrap_or(0.0))
    }

    /// A cache can save only repeated reads, and storage that is slow the first time may be fast for those.
    pub fn latency(&self) -> Latency {
        let read = self.mean_seconds(Timed::Reread).or_else(|| self.mean_seconds(Timed::FirstRead));
        Latency { read: read.unwrap_or(0.0), write: self.mean_seconds(Timed::Write).unwrap_or(0.0) }
    }

    fn paths(&self, pick: fn(&Note) -> Option<&Vec<u8>>) -> BTreeSet<PathBuf> {
        self.notes.iter().filter_map(pick).map(|path| OsString::from_vec(path.clone()).into()).collect()
    }

    /// Gives those that the recorder was loaded into.
    pub fn programs(&self) -> BTreeSet<PathBuf> {
        self.paths(|note| if let Note::Program(path) = note { Some(path) } else { None })
    }

    /// Gives the programs that unwatched processes started. One that this host lacks keeps the name that it was given.
    fn executed(&self) -> impl Iterator<Item = PathBuf> {
        let notes =
            self.notes.iter().filter_map(|note| if let Note::Executed(words) = note { Some(words) } else { None });
        BTreeSet::from_iter(notes).into_iter().map(|words| {
            let mut words = words.split(|&byte| byte == 0).map(OsStr::from_bytes);
            let [folder, name, search_path] = [(); 3].map(|()| words.next().unwrap_or_default());
            program::find(name, search_path, folder.as_ref()).unwrap_or_else(|| Path::new(folder).join(name))
        })
    }

    /// Counts the jobs of which every rank loaded the preload. The job that proftune itself runs in is left out.
    fn whole_jobs(&self) -> usize {
        let (mut jobs, own) = (BTreeMap::<_, BTreeSet<u32>>::new(), Task::own().map(Task::job));
        let tasks = self.notes.iter().filter_map(|note| {
            let Note::Task(text) = note else { return None };
            let (label, job) = str::from_utf8(text).ok()?.split_once(' ')?;
            Some((Rank::from_label(label)?, job)).filter(|_| Some(job) != own.as_deref())
        });
        tasks.for_each(|(rank, job)| _ = jobs.entry((job, rank.of)).or_default().insert(rank.number));
        jobs.into_iter().filter(|((_, size), ranks)| *size == Some(ranks.len() as u32)).count()
    }

    pub fn sightings(&self) -> Sightings {
        let written = self.paths(|note| if let Note::Written(path) = note { Some(path) } else { None });
        let libraries = self.paths(|note| if let Note::Library(path) = note { Some(path) } else { None });
        Sightings {
            unwatched_processes: self.count(Counter::Unwatched),
            unwatched_effects: self.count(Counter::UnwatchedEffects),
            programs: self.programs().into_iter().chain(self.executed()).collect(),
            whole_jobs: self.whole_jobs(),
            written: written.into_iter().map(|path| path.canonicalize().unwrap_or(path)).collect(),
            digester: Box::new(Hdf5Digester { libraries }),
        }
    }
}
