//! How some recorded programs read one file.

use crate::calls::log::{self, Log};
use crate::calls::prospects::seconds;
use crate::calls::{Binding, path_of};
use crate::worker::Installation;
use crate::{Error, Recording};
use indexmap::IndexMap;
use proftune_base::destination::is_same_file;
use proftune_base::progress::Reporter;
use proftune_wire::calls::{Layout, Selection};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The costliest processes of a recording stand for the others.
const MOST_READERS: usize = 4;
/// HDF5's default before version 2, which a dataset that is given chunks can count on.
pub const DEFAULT_CACHE: u64 = 1 << 20;
/// Storage is taken to move this much in the time that it takes to start a read.
pub const BYTES_OF_A_WAIT: f64 = (1 << 20) as f64;
/// A read from the page cache takes no longer than this, and this for each byte.
const CACHED_READ_SECONDS: [f64; 2] = [20e-6, 1e-9];
/// How the names of the functions start that change a file and write no dataset.
const EDITS: [&str; 13] = [
    "H5Acreate",
    "H5Awrite",
    "H5Adelete",
    "H5Arename",
    "H5Gcreate",
    "H5Gunlink",
    "H5Lcreate",
    "H5Ldelete",
    "H5Lmove",
    "H5Lcopy",
    "H5Ocopy",
    "H5Tcommit",
    "H5Dset_extent",
];

/// One process's reads of one dataset.
pub struct Reader {
    pub selections: Vec<Selection>,
    pub element_count: f64,
    pub seconds: f64,
    pub cache_bytes: u64,
    pub cache_slots: u64,
    /// What the storage took to start a read.
    pub wait_seconds: f64,
}

/// One recording's reads of one dataset.
#[derive(Default)]
pub struct Reads {
    pub readers: Vec<Reader>,
    /// In all its processes.
    pub seconds: f64,
    pub binding: Binding,
}

pub struct Run {
    pub wall_seconds: f64,
    /// The wall time that goes with a second of one process.
    pub wall_share: f64,
    /// It writes or makes datasets in the file.
    pub is_writer: bool,
    /// It changes attributes, links or extents, in whichever file.
    pub is_editor: bool,
}

#[derive(Default)]
pub struct Usage {
    pub runs: Vec<Run>,
    /// By a dataset's name and then by the recording's place.
    pub reads: IndexMap<Vec<u8>, IndexMap<usize, Reads>>,
    /// The datasets whose chunks some program moves as they are stored, and so depends on.
    pub pinned: BTreeSet<Vec<u8>>,
    pub installations: Vec<Installation>,
    /// The file of the costliest dataset that was read, whichever that is.
    pub costliest_file: Option<PathBuf>,
}

fn reader_of(dataset: &mut log::Dataset) -> Option<Reader> {
    let (counters, description) = (&dataset.counters, dataset.description.as_ref()?);
    let mut selections = std::mem::take(&mut dataset.selections);
    selections.retain(|selection| !selection.is_write);
    // The blocks that were cut from a selection could be anywhere.
    (!selections.is_empty() && selections.iter().all(|selection| selection.left_out == 0)).then_some(())?;
    let (calls, bytes) = (counters.costs.raw_calls as f64, counters.costs.raw_bytes as f64);
    let waiting =
        seconds(counters.costs.storage_nanos) - calls * CACHED_READ_SECONDS[0] - bytes * CACHED_READ_SECONDS[1];
    let (read, written) = (counters.bytes_read as f64, counters.bytes_written as f64);
    let is_chunked = description.layout == Layout::Chunked;
    Some(Reader {
        selections,
        element_count: read / description.stored_type.size.max(1) as f64,
        seconds: seconds(counters.transfer_nanos) * read / (read + written).max(1.0),
        cache_bytes: if is_chunked { description.cache_bytes } else { DEFAULT_CACHE },
        cache_slots: if is_chunked { description.cache_slots } else { 521 },
        wait_seconds: waiting.max(0.0) / (calls + bytes / BYTES_OF_A_WAIT).max(1.0),
    })
}

fn installation_of(log: &Log, file: &log::File) -> Option<Installation> {
    let (library, program) = (log.libraries.get(file.counters.library as usize)?, path_of(&log.program));
    let is_python = program.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"));
    Some(Installation {
        library: path_of(&library.path),
        filter_code: library.filter_code.iter().map(|path| path_of(path)).collect(),
        python: is_python.then_some(program),
    })
}

/// The paths of the files that a recording's processes opened.
pub fn files_of(recording: &Recording, reporter: &mut Reporter) -> Result<BTreeSet<PathBuf>, Error> {
    let mut files = BTreeSet::new();
    for path in &recording.call_logs {
        reporter.tick()?;
        files.extend(Log::read(path)?.files.iter().map(|file| path_of(&file.whole)));
    }
    Ok(files)
}

/// Those among them that are `file`.
pub fn spellings_of(file: &Path, files: &BTreeSet<PathBuf>) -> BTreeSet<PathBuf> {
    files.iter().filter(|recorded| is_same_file(file, recorded)).cloned().collect()
}

impl Usage {
    /// `files` are those of the recording that count as the one to be rewritten.
    pub fn add(
        &mut self,
        recording: &Recording,
        files: &BTreeSet<PathBuf>,
        reporter: &mut Reporter,
    ) -> Result<(), Error> {
        let (explanation, run) = (recording.explain_with(reporter)?, self.runs.len());
        let (wall_seconds, all) = (explanation.wall_seconds, explanation.time.unwrap_or_default().total());
        self.runs.push(Run {
            wall_seconds,
            wall_share: wall_seconds / all.max(1e-9),
            is_writer: false,
            is_editor: false,
        });
        for path in &recording.call_logs {
            reporter.tick()?;
            self.add_log(Log::read(path)?, files, run);
        }
        let costliest = explanation.datasets.iter().find(|dataset| dataset.reads > 0);
        self.costliest_file = self.costliest_file.take().or(costliest.map(|dataset| dataset.path.clone()));
        for dataset in explanation.datasets.iter().rev() {
            let reads = self.reads.get_mut(dataset.name.as_bytes()).and_then(|reads| reads.get_mut(&run));
            reads.into_iter().for_each(|reads| reads.binding = dataset.binding);
        }
        Ok(())
    }

    fn add_log(&mut self, mut log: Log, files: &BTreeSet<PathBuf>, run: usize) {
        let edits = |function: &[u8]| EDITS.iter().any(|start| function.starts_with(start.as_bytes()));
        self.runs[run].is_editor |= log.sites.iter().any(|site| edits(&site.site.function));
        let is_it = Vec::from_iter(log.files.iter().map(|file| files.contains(&path_of(&file.whole))));
        let own = log.files.iter().zip(&is_it).filter(|(_, is_it)| **is_it);
        for found in own.filter_map(|(file, _)| installation_of(&log, file)) {
            match self.installations.iter_mut().find(|known| known.library == found.library) {
                Some(known) => known.filter_code.extend(found.filter_code),
                None => self.installations.push(found),
            }
        }
        for dataset in log.datasets.iter_mut().filter(|dataset| is_it[dataset.file]) {
            let (counters, name) = (dataset.counters, dataset.name.clone());
            self.runs[run].is_writer |= counters.writes > 0 || counters.creates > 0;
            if counters.direct_transfers > 0 {
                self.pinned.insert(name);
            } else if let Some(reader) = reader_of(dataset) {
                let reads = self.reads.entry(name).or_default().entry(run).or_default();
                reads.seconds += reader.seconds;
                reads.readers.push(reader);
                reads.readers.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
                reads.readers.truncate(MOST_READERS);
            }
        }
    }
}
