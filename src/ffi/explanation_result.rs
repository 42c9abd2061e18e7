//! The figures that an explanation lends.

use super::advice::{lend_advice, proftune_advice};
use super::lend::Lender;
use crate::cache::{
    AcceleratorShare, DatasetCost, Explanation, FileCost, MemoryUse, ProcessCost, SiteCost, TimeSlice, TimeSplit,
};
use std::ffi::{c_char, c_int};

/// Seconds, by where they were spent.
#[repr(C)]
pub struct proftune_time_split {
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
#[repr(C)]
pub struct proftune_memory_use {
    pub peak: u64,
    pub chunk_caches: u64,
    /// What reads and writes took for themselves, beyond the program's buffers.
    pub transfers: u64,
    /// What other calls took, mostly for metadata caches and open objects.
    pub metadata: u64,
    /// What the identifiers that were never closed took.
    pub identifiers: u64,
}

/// One file, over all its opens and all processes.
#[repr(C)]
pub struct proftune_file_cost {
    /// As the program first gave it, or the whole path if that would be ambiguous.
    pub path: *const c_char,
    /// A creation counts too.
    pub opens: u64,
    /// It includes the time of the file's datasets.
    pub seconds: f64,
}

/// One dataset, over all its opens and all processes.
#[repr(C)]
pub struct proftune_dataset_cost {
    /// The path of its file.
    pub path: *const c_char,
    /// A name with a `*` stands for a series of datasets past the limit, and `*` alone also for those with no name.
    pub name: *const c_char,
    /// A creation counts too.
    pub opens: u64,
    pub reads: u64,
    pub writes: u64,
    /// What the reads and writes selected.
    pub bytes_wanted: u64,
    /// The raw data that HDF5 fetched or sent for them, before compression.
    pub bytes_moved: u64,
    /// The sum of `time`. Without a call log it is the cache model's estimate, and `time` is all 0.
    pub seconds: f64,
    pub time: *const proftune_time_split,
    /// Where its transfers take most time, as for a site. This and the rest are empty if they are not known.
    pub location: *const c_char,
    pub shape: *const u64,
    pub dimension_count: usize,
    /// "compact", "contiguous", "chunked" or "virtual".
    pub layout: *const c_char,
    /// The lengths of a chunk. There are none in the other layouts.
    pub chunk: *const u64,
    pub chunk_dimension_count: usize,
    /// Such as "H5T_IEEE_F32LE".
    pub element_type: *const c_char,
    /// Such as "shuffle" and "deflate 4".
    pub filters: *const *const c_char,
    pub filter_count: usize,
}

/// One place in the program from which it calls HDF5.
#[repr(C)]
pub struct proftune_site_cost {
    /// FILE:LINE. Without debug information it is a function's name, or else the program's.
    pub location: *const c_char,
    /// The HDF5 function that takes most time there.
    pub function: *const c_char,
    /// Exact where the program calls HDF5 itself, and sampled behind a binding.
    pub calls: u64,
    pub seconds: f64,
}

/// One process that opened a file.
#[repr(C)]
pub struct proftune_process_cost {
    pub host: *const c_char,
    pub program: *const c_char,
    pub time: *const proftune_time_split,
    /// Its peak resident memory, in bytes.
    pub peak_memory: u64,
    /// Its rank in an MPI job, or -1.
    pub rank: c_int,
}

/// A stretch of the run.
#[repr(C)]
pub struct proftune_time_slice {
    /// In seconds from the start of the first process that opened a file.
    pub start: f64,
    /// Its length.
    pub seconds: f64,
    /// What all processes spent in HDF5 during it.
    pub time: *const proftune_time_split,
}

/// The chunks that the accelerator dealt with in one way.
#[repr(C)]
pub struct proftune_accelerator_share {
    /// What it did, such as "cache", or why it left them to HDF5, such as "other_filter".
    pub outcome: *const c_char,
    /// The same in words.
    pub description: *const c_char,
    /// Their size before compression.
    pub bytes: u64,
    /// 1 or 0.
    pub is_accelerated: c_int,
}

/// The files, datasets, sites and processes each have the costliest first.
#[repr(C)]
pub struct proftune_explanation_result {
    /// The length of the whole run, without the cost of recording it.
    pub wall_seconds: f64,
    /// Summed over processes. NULL for a recording with no call log, which also has no sites, processes or advice.
    pub time: *const proftune_time_split,
    /// It describes the process with the highest peak.
    pub memory: *const proftune_memory_use,
    pub files: *const *const proftune_file_cost,
    pub file_count: usize,
    pub datasets: *const *const proftune_dataset_cost,
    pub dataset_count: usize,
    pub sites: *const *const proftune_site_cost,
    pub site_count: usize,
    pub processes: *const *const proftune_process_cost,
    pub process_count: usize,
    /// The run in equal slices.
    pub timeline: *const *const proftune_time_slice,
    pub slice_count: usize,
    /// What became of the chunks that went through filters, the largest share first. Without the accelerator, none.
    pub acceleration: *const *const proftune_accelerator_share,
    pub share_count: usize,
    /// The wall time that the accelerator would save a run that went without it, or 0 if that is too little to speak of.
    pub accelerator_gain: f64,
    /// The causes and their cures, by the time or memory at stake.
    pub advice: *const *const proftune_advice,
    pub advice_count: usize,
    /// What the explanation lacks, and how to get it.
    pub warnings: *const *const c_char,
    pub warning_count: usize,
    /// The program's exit status, as a shell gives it, or -1 if that is not known.
    pub exit_status: c_int,
}

fn lend_time(lender: &mut Lender, time: TimeSplit) -> *const proftune_time_split {
    let TimeSplit { codec, storage, library, outside, .. } = time;
    lender.one(proftune_time_split { codec, storage, library, outside })
}

fn lend_file(lender: &mut Lender, file: &FileCost) -> proftune_file_cost {
    let path = lender.text(file.path.as_os_str().as_encoded_bytes());
    proftune_file_cost { path, opens: file.opens, seconds: file.seconds }
}

fn lend_dataset(lender: &mut Lender, dataset: &DatasetCost) -> proftune_dataset_cost {
    proftune_dataset_cost {
        path: lender.text(dataset.path.as_os_str().as_encoded_bytes()),
        name: lender.text(&*dataset.name),
        opens: dataset.opens,
        reads: dataset.reads,
        writes: dataset.writes,
        bytes_wanted: dataset.bytes_wanted,
        bytes_moved: dataset.bytes_moved,
        seconds: dataset.seconds,
        time: lend_time(lender, dataset.time),
        location: lender.text(&*dataset.location),
        shape: lender.array(dataset.shape.clone()),
        dimension_count: dataset.shape.len(),
        layout: lender.text(dataset.layout),
        chunk: lender.array(dataset.chunk.clone()),
        chunk_dimension_count: dataset.chunk.len(),
        element_type: lender.text(&*dataset.element_type),
        filters: lender.texts(&dataset.filters),
        filter_count: dataset.filters.len(),
    }
}

fn lend_site(lender: &mut Lender, site: &SiteCost) -> proftune_site_cost {
    let (location, function) = (lender.text(&*site.location), lender.text(&*site.function));
    proftune_site_cost { location, function, calls: site.calls, seconds: site.seconds }
}

fn lend_process(lender: &mut Lender, process: &ProcessCost) -> proftune_process_cost {
    proftune_process_cost {
        host: lender.text(&*process.host),
        program: lender.text(&*process.program),
        time: lend_time(lender, process.time),
        peak_memory: process.peak_memory,
        rank: process.rank.map_or(-1, |rank| rank as c_int),
    }
}

fn lend_slice(lender: &mut Lender, slice: &TimeSlice) -> proftune_time_slice {
    proftune_time_slice { start: slice.start, seconds: slice.seconds, time: lend_time(lender, slice.time) }
}

fn lend_share(lender: &mut Lender, share: &AcceleratorShare) -> proftune_accelerator_share {
    let (outcome, description) = (lender.text(share.outcome), lender.text(share.description));
    proftune_accelerator_share { outcome, description, bytes: share.bytes, is_accelerated: share.is_accelerated.into() }
}

pub(super) fn lend_result(lender: &mut Lender, explanation: &Explanation) -> proftune_explanation_result {
    let MemoryUse { peak, chunk_caches, transfers, metadata, identifiers, .. } = explanation.memory;
    proftune_explanation_result {
        wall_seconds: explanation.wall_seconds,
        time: explanation.time.map_or(std::ptr::null(), |time| lend_time(lender, time)),
        memory: lender.one(proftune_memory_use { peak, chunk_caches, transfers, metadata, identifiers }),
        files: lender.list(&explanation.files, lend_file),
        file_count: explanation.files.len(),
        datasets: lender.list(&explanation.datasets, lend_dataset),
        dataset_count: explanation.datasets.len(),
        sites: lender.list(&explanation.sites, lend_site),
        site_count: explanation.sites.len(),
        processes: lender.list(&explanation.processes, lend_process),
        process_count: explanation.processes.len(),
        timeline: lender.list(&explanation.timeline, lend_slice),
        slice_count: explanation.timeline.len(),
        acceleration: lender.list(&explanation.acceleration, lend_share),
        share_count: explanation.acceleration.len(),
        accelerator_gain: explanation.accelerator_gain().unwrap_or(0.0),
        advice: lender.list(&explanation.advice, lend_advice),
        advice_count: explanation.advice.len(),
        warnings: lender.texts(&explanation.warnings),
        warning_count: explanation.warnings.len(),
        exit_status: explanation.exit_status.unwrap_or(-1),
    }
}
