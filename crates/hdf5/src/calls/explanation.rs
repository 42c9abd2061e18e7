//! Where a run's time and memory went.

use super::acceleration::{self, AcceleratorProspect, AcceleratorShare};
use super::account::{Account, DatasetSum, Place, text};
use super::binding::Binding;
use super::proposals::{self, Proposals};
use super::prospects::seconds;
use super::totals::Totals;
use super::{dataset_facts, file_facts, run_facts, to_trial};
use crate::chunks::CodecRates;
use crate::{Error, Recording};
use indexmap::IndexMap;
use proftune_base::memory;
use proftune_base::units::ranges;
use proftune_profile::Trial;
use proftune_rules::{Advice, FactBase, Rules};
use proftune_wire::calls::{DEFLATE, Filter, Layout};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

/// Where a run's time and memory went, and why. Each list has the costliest first. Times are in seconds.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Explanation {
    /// Of the whole run, without the cost of recording it.
    pub wall_seconds: f64,
    /// Summed over processes. A recording with no call log has none, and no sites, processes or advice.
    pub time: Option<TimeSplit>,
    /// Those of the process with the highest peak.
    pub memory: MemoryUse,
    #[allow(missing_docs)]
    pub files: Vec<FileCost>,
    #[allow(missing_docs)]
    pub datasets: Vec<DatasetCost>,
    #[allow(missing_docs)]
    pub sites: Vec<SiteCost>,
    /// Those that opened a file.
    pub processes: Vec<ProcessCost>,
    /// The run in equal slices.
    pub timeline: Vec<TimeSlice>,
    /// What became of the chunks that went through filters, the largest share first. It is empty without the accelerator.
    pub acceleration: Vec<AcceleratorShare>,
    /// The causes and their cures, by the time or memory at stake.
    pub advice: Vec<Advice>,
    /// What the explanation lacks, and how to get it.
    pub warnings: Vec<String>,
    /// The program's, as a shell gives it, if that is known.
    pub exit_status: Option<i32>,
    #[doc(hidden)]
    pub pictures: Vec<Picture>,
    #[doc(hidden)]
    pub facts: FactBase,
    pub(super) trial: Option<Trial>,
    pub(crate) prospect: AcceleratorProspect,
    pub(crate) proposals: Proposals,
    pub(crate) codec_rates: CodecRates,
    /// The preload's own time in all processes.
    pub(crate) overhead_seconds: f64,
}

/// Seconds, by where they were spent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct TimeSplit {
    /// In filters, such as compression.
    pub codec: f64,
    /// In the system's calls that open, read and write files.
    pub storage: f64,
    /// In the rest of HDF5.
    pub library: f64,
    /// In the program, and in bindings such as h5py and netCDF.
    pub outside: f64,
}

/// The peak resident memory of one process in bytes, and the parts of it that are HDF5's.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MemoryUse {
    #[allow(missing_docs)]
    pub peak: u64,
    #[allow(missing_docs)]
    pub chunk_caches: u64,
    /// What reads and writes took for themselves, beyond the program's buffers.
    pub transfers: u64,
    /// What other calls took, mostly for metadata caches and open objects.
    pub metadata: u64,
    /// Identifiers that were never closed.
    pub identifiers: u64,
}

/// One file, over all its opens and all processes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct FileCost {
    /// As the program first gave it, or the whole path if that would be ambiguous.
    pub path: PathBuf,
    /// A creation counts too.
    pub opens: u64,
    /// With those of its datasets.
    pub seconds: f64,
}

/// One dataset, over all its opens and all processes.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct DatasetCost {
    /// That of its file.
    pub path: PathBuf,
    /// A name with a `*` stands for a series of datasets past the limit, and `*` alone also for those with no name.
    pub name: String,
    /// A creation counts too.
    pub opens: u64,
    #[allow(missing_docs)]
    pub reads: u64,
    #[allow(missing_docs)]
    pub writes: u64,
    /// What those selected.
    pub bytes_wanted: u64,
    /// The raw data that HDF5 fetched or sent for them, before compression.
    pub bytes_moved: u64,
    /// The sum of `time`.
    pub seconds: f64,
    #[allow(missing_docs)]
    pub time: TimeSplit,
    /// Where its transfers take most time, as for a [`SiteCost`]. This and the rest are empty if they are not known.
    pub location: String,
    #[allow(missing_docs)]
    pub shape: Vec<u64>,
    /// `compact`, `contiguous`, `chunked` or `virtual`.
    pub layout: &'static str,
    #[allow(missing_docs)]
    pub chunk: Vec<u64>,
    /// Such as `H5T_IEEE_F32LE`.
    pub element_type: String,
    /// Such as `shuffle` and `deflate 4`.
    pub filters: Vec<String>,
    /// The location, in words for a sentence.
    pub(crate) at: String,
    pub(crate) binding: Binding,
}

/// One place in the program from which it calls HDF5.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SiteCost {
    /// `FILE:LINE`. Without debug information it is a function's name, or else the program's.
    pub location: String,
    /// The HDF5 function that takes most time there.
    pub function: String,
    /// An estimate, since stacks and quick calls are sampled.
    pub calls: u64,
    #[allow(missing_docs)]
    pub seconds: f64,
}

/// One process.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct ProcessCost {
    pub rank: Option<u32>,
    pub host: String,
    pub program: String,
    pub time: TimeSplit,
    pub peak_memory: u64,
}

/// A stretch of the run.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct TimeSlice {
    /// From the start of the first process that opened a file.
    pub start: f64,
    /// Its length.
    pub seconds: f64,
    /// What all processes spent in HDF5 during it.
    pub time: TimeSplit,
}

/// What a report draws of a dataset.
#[derive(Clone, Debug)]
#[doc(hidden)]
pub struct Picture {
    pub label: String,
    pub shape: Vec<u64>,
    pub chunk: Vec<u64>,
    /// Its first selections, each with the first element and the one after the last along each dimension.
    pub boxes: Vec<Vec<[u64; 2]>>,
}

impl TimeSplit {
    /// All but `outside`.
    pub fn in_hdf5(&self) -> f64 {
        self.codec + self.storage + self.library
    }

    /// All four parts.
    pub fn total(&self) -> f64 {
        self.in_hdf5() + self.outside
    }
}

impl std::ops::AddAssign for TimeSplit {
    fn add_assign(&mut self, more: Self) {
        (self.codec, self.storage) = (self.codec + more.codec, self.storage + more.storage);
        (self.library, self.outside) = (self.library + more.library, self.outside + more.outside);
    }
}

impl MemoryUse {
    /// All the parts that are HDF5's.
    pub fn in_hdf5(&self) -> u64 {
        self.chunk_caches + self.transfers + self.metadata + self.identifiers
    }
}

pub(super) fn layout_name(layout: Layout) -> &'static str {
    ["compact", "contiguous", "chunked", "virtual", ""][layout as usize]
}

pub(crate) fn path_of(bytes: &[u8]) -> PathBuf {
    OsString::from_vec(bytes.into()).into()
}

fn dataset_cost(path: &[u8], name: &[u8], sum: &DatasetSum) -> DatasetCost {
    let (counters, description) = (&sum.counters, sum.description.as_ref());
    let time = TimeSplit::of(counters.nanos, &counters.costs);
    DatasetCost {
        path: path_of(path),
        name: if name.is_empty() { "*".into() } else { text(name) },
        opens: counters.opens,
        reads: counters.reads,
        writes: counters.writes,
        bytes_wanted: counters.bytes_read.saturating_add(counters.bytes_written),
        bytes_moved: counters.costs.bytes_moved(),
        seconds: time.in_hdf5(),
        time,
        location: sum.transfer_site.location.clone(),
        shape: sum.shape.clone(),
        layout: description.map_or("", |known| layout_name(known.layout)),
        chunk: description.map(|known| known.chunk.clone()).unwrap_or_default(),
        element_type: description.map(|known| Binding::C.type_name(known.stored_type)).unwrap_or_default(),
        filters: description.iter().flat_map(|known| &known.filters).map(Filter::label).collect(),
        at: sum.transfer_site.in_words(),
        binding: sum.transfer_site.binding,
    }
}

fn sites_of(account: &Account) -> Vec<SiteCost> {
    let mut sites = IndexMap::<&str, (SiteCost, u64)>::new();
    for (counters, place) in account.sites.values() {
        let (site, longest) = sites.entry(&place.location).or_default();
        if counters.nanos >= *longest {
            (site.location, site.function, *longest) = (place.location.clone(), place.function.clone(), counters.nanos);
        }
        (site.calls, site.seconds) =
            (site.calls.saturating_add(counters.calls), site.seconds + seconds(counters.nanos));
    }
    let all: f64 = sites.values().map(|(site, _)| site.seconds).sum();
    // HDF5's exit handler is no call of the program's, and is listed only where it matters.
    sites.into_values().map(|(site, _)| site).filter(|site| site.calls > 0 || site.seconds > 0.02 * all).collect()
}

/// What would give the costliest site a line, if it has none.
fn hint_for_lines(account: &Account) -> Option<String> {
    let called = account.sites.values().filter(|(_, place)| !place.function.starts_with("H5close"));
    let Place { has_line, binding, .. } = *called.max_by_key(|(counters, _)| counters.nanos)?.1;
    let remedy = match binding {
        _ if has_line || binding.is_tool() || binding == Binding::Java => return None,
        Binding::C | Binding::Fortran | Binding::NetCdfC | Binding::NetCdfFortran => {
            "the program has no debug information, or was built again since; compile it with -g, and do not strip it"
        }
        _ => "no Python frames were found; they can be read in CPython 3.8 to 3.15, but not in a free-threaded build",
    };
    Some(format!("source lines are unknown, because {remedy}"))
}

fn warnings_of(account: &Account, recording: &Recording) -> Vec<String> {
    let (ranks, missing) = recording.missing_ranks();
    let missing = (!missing.is_empty()).then(|| {
        format!("of {ranks} ranks, these opened no HDF5 file or were out of the recorder's reach: {}", ranges(&missing))
    });
    let filters = || account.datasets.values().flat_map(|sum| &sum.description).flat_map(|known| &known.filters);
    let hides_filters = account.processes.iter().any(|process| process.counters.hides_filters != 0);
    let hidden = (hides_filters && filters().any(|filter| filter.number != DEFLATE)).then(|| {
        "this build of HDF5 shows only deflate as the codec's time; other filters count as the library's".into()
    });
    [recording.warning(), missing, hint_for_lines(account), hidden].into_iter().flatten().collect()
}

impl Account {
    /// Spells out the whole path of any files that were given by the same one.
    fn tell_files_apart(&mut self) {
        let mut counts = IndexMap::<Vec<u8>, u32>::new();
        self.files.values().for_each(|file| *counts.entry(file.given.clone()).or_default() += 1);
        self.files
            .iter_mut()
            .filter(|(_, file)| counts[&file.given] > 1)
            .for_each(|(whole, file)| file.given.clone_from(whole));
    }

    fn codec_rates(&self) -> CodecRates {
        CodecRates::measured(self.datasets.iter().map(|((_, name), sum)| (&name[..], &sum.counters.costs)))
    }
}

impl Explanation {
    pub(super) fn new(mut account: Account, recording: &Recording) -> Result<Self, Error> {
        memory::claim(512 * (account.datasets.len() + account.files.len() + account.processes.len()));
        account.tell_files_apart();
        let (totals, account) = (Totals::new(&mut account, recording.summary.as_ref()), &account);
        let (memory, mut facts) = (run_facts::memory_use(account), FactBase::default());
        facts.extend(run_facts::facts(account, &totals, &memory));
        facts.extend(dataset_facts::facts(account, &totals));
        facts.extend(file_facts::facts(account, &totals));
        let files = account.files.values().map(|file| FileCost {
            path: path_of(&file.given),
            opens: file.counters.opens,
            seconds: seconds(file.counters.nanos),
        });
        let datasets =
            account.datasets.iter().map(|((file, name), sum)| dataset_cost(&account.files[*file].given, name, sum));
        let processes = account.processes.iter().map(|process| ProcessCost {
            rank: process.rank,
            host: process.host.clone(),
            program: process.program.clone(),
            time: TimeSplit {
                outside: process.seconds(account.processes.len() == 1) - process.time.in_hdf5(),
                ..process.time
            },
            peak_memory: process.counters.peak_resident,
        });
        let pictures = account
            .pictures
            .iter()
            .map(|(place, _, picture)| Picture { label: account.label(&[*place]), ..picture.clone() });
        let mut explanation = Explanation {
            wall_seconds: totals.wall,
            time: Some(totals.time),
            memory,
            files: files.collect(),
            datasets: datasets.collect(),
            sites: sites_of(account),
            processes: processes.collect(),
            timeline: totals.timeline(account),
            acceleration: acceleration::shares(account),
            prospect: acceleration::prospect(account, &totals),
            proposals: proposals::proposals(account, &totals),
            advice: Rules::for_call_logs()?.advise(&facts)?.advice,
            warnings: warnings_of(account, recording),
            exit_status: recording.summary.as_ref().map(|summary| summary.exit_status),
            pictures: pictures.collect(),
            facts,
            trial: Some(to_trial::trial(account, recording.warning())),
            codec_rates: account.codec_rates(),
            overhead_seconds: account.processes.iter().map(|process| seconds(process.counters.overhead_nanos)).sum(),
        };
        explanation.put_costliest_first();
        Ok(explanation)
    }

    /// The wall time that the accelerator would save, if the run went without it and that is enough to speak of.
    pub fn accelerator_gain(&self) -> Option<f64> {
        self.prospect.gain
    }

    pub(super) fn put_costliest_first(&mut self) {
        self.files.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        self.datasets.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        self.sites.sort_by(|a, b| b.seconds.total_cmp(&a.seconds));
        self.processes.sort_by(|a, b| b.time.in_hdf5().total_cmp(&a.time.in_hdf5()));
    }

    /// The call log as a trial, with a thread for each process and an event for each HDF5 function. Its metrics are
    /// `TIME`, the parts `CODEC_TIME` and `STORAGE_TIME` of that, `BYTES_WANTED` and `BYTES_MOVED`.
    pub fn trial(&self) -> Result<Trial, Error> {
        self.trial.clone().ok_or_else(|| Error::Program(super::from_trace::no_call_log()))
    }
}
