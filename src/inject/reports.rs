//! What the recorder reported from all the hosts of a run.

use super::wire::codec::Cursor;
use super::wire::session::*;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// A call that takes less than this was served from the page cache, whose cost the model has already.
const LEAST_LATENCY: f64 = 30e-6;
/// Fewer calls than this say nothing sure.
const FEWEST_TIMED: u64 = 20;

/// An HDF5 file that existed before the run, and is different after it.
pub struct ChangedFile {
    pub path: PathBuf,
    /// The program discarded the old contents without reading them.
    pub replaced: bool,
}

pub struct Reports {
    tally: [u64; TALLY_LENGTH],
    /// Of each host, in order of time.
    notes: Vec<Vec<Note>>,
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
                reports.notes.push(std::iter::from_fn(|| Note::decode(&mut input)).collect());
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
    fn latency(&self, kind: Timed) -> Option<f64> {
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
    pub fn read_latency(&self) -> f64 {
        self.latency(Timed::Reread).or_else(|| self.latency(Timed::FirstRead)).unwrap_or(0.0)
    }

    pub fn write_latency(&self) -> f64 {
        self.latency(Timed::Write).unwrap_or(0.0)
    }

    /// Those that the recorder was loaded into.
    pub fn programs(&self) -> BTreeSet<PathBuf> {
        let programs = self
            .notes
            .iter()
            .flatten()
            .filter_map(|note| if let Note::Program(path) = note { Some(path) } else { None });
        programs.map(|path| OsString::from_vec(path.clone()).into()).collect()
    }

    pub fn changed_files(&self) -> Vec<ChangedFile> {
        let mut first_opens = BTreeMap::new();
        for (path, open) in self.notes.iter().flat_map(|notes| first_opens_in(notes)) {
            // A host that found no file came before those that found one.
            first_opens.entry(path).and_modify(|first| *first = open.min(*first)).or_insert(open);
        }
        let changed = first_opens.into_iter().filter_map(|(path, (before, replaced))| {
            (Some(before?) != fs::metadata(&path).ok().as_ref().map(stamp)).then_some(ChangedFile { path, replaced })
        });
        changed.collect()
    }
}

/// For each file, its stamp before the first open, and whether that truncated it.
fn first_opens_in(notes: &[Note]) -> BTreeMap<PathBuf, (Option<Stamp>, bool)> {
    let mut first_opens = BTreeMap::new();
    for note in notes {
        if let Note::Opened { path, before, truncating } = note {
            let path = PathBuf::from(OsString::from_vec(path.clone()));
            first_opens.entry(fs::canonicalize(&path).unwrap_or(path)).or_insert((*before, *truncating));
        }
    }
    first_opens
}
