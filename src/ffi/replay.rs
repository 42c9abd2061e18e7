//! Replays.

use super::boundary::{self, *};
use super::config::proftune_settings;
use super::lend::Lender;
use super::progress::{forward, proftune_progress_callback};
use super::record::proftune_recording;
use super::report::form_of;
use super::status::proftune_status;
use crate::cache::{CacheState, ChunkCounts, DatasetReplay, FileReplay, KindCounts, Replay, SelfCheck};
use crate::report::Render;
use std::ffi::{c_char, c_int, c_void};

/// The outcome of replaying a recording under one configuration.
pub struct proftune_replay {
    pub(super) replay: Replay,
    result: proftune_replay_result,
    _lent: Lender,
}

/// Options for `proftune_recording_replay`.
#[repr(C)]
pub struct proftune_replay_options {
    /// `sizeof(proftune_replay_options)`.
    pub size: usize,
    /// Laid over the program's own configuration. NULL replays the configuration that was recorded.
    pub settings: *const proftune_settings,
    pub on_progress: proftune_progress_callback,
    pub progress_data: *mut c_void,
}

/// How a replay compares with the real cache.
#[repr(C)]
pub enum proftune_self_check {
    /// The configuration was not the recorded one, or the real state was not recorded.
    PROFTUNE_SELF_CHECK_UNCHECKED = 0,
    /// Limit, bytes, entries and hit rate all equal the real library's.
    PROFTUNE_SELF_CHECK_EXACT = 1,
    PROFTUNE_SELF_CHECK_DIFFERS = 2,
}

impl From<SelfCheck> for proftune_self_check {
    fn from(check: SelfCheck) -> Self {
        match check {
            SelfCheck::Unchecked => Self::PROFTUNE_SELF_CHECK_UNCHECKED,
            SelfCheck::Exact => Self::PROFTUNE_SELF_CHECK_EXACT,
            SelfCheck::Differs => Self::PROFTUNE_SELF_CHECK_DIFFERS,
        }
    }
}

/// The work that a cache did for one type of entry, or for all.
#[repr(C)]
pub struct proftune_cache_counts {
    /// HDF5's number for the type, or -1 for all.
    pub entry_type: c_int,
    pub entry_type_name: *const c_char,
    pub misses: u64,
    /// The misses on entries that the cache had held before.
    pub reloads: u64,
    pub bytes_read: u64,
    pub writes: u64,
    pub bytes_written: u64,
    /// The most bytes held at once.
    pub peak_size: u64,
}

/// A cache at one moment. The counts run from the file's opening. This struct will not grow.
#[repr(C)]
pub struct proftune_cache_sample {
    pub accesses: u64,
    pub misses: u64,
    pub writes: u64,
    pub bytes_read: u64,
    /// The size limit.
    pub max_size: u64,
    /// The bytes held.
    pub cur_size: u64,
}

/// What one file's cache did between its opening and its close.
#[repr(C)]
pub struct proftune_file_replay {
    pub path: *const c_char,
    pub accesses: u64,
    pub total: *const proftune_cache_counts,
    pub by_type: *const *const proftune_cache_counts,
    pub type_count: usize,
    pub timeline: *const proftune_cache_sample,
    pub sample_count: usize,
    /// The next four are the state just before the close, as `H5Fget_mdc_size` and `H5Fget_mdc_hit_rate` give it.
    pub final_max_size: u64,
    pub final_cur_size: u64,
    pub final_entries: u64,
    pub final_hit_rate: f64,
    pub self_check: proftune_self_check,
    /// Of the process in an MPI job, or -1.
    pub rank: c_int,
}

/// The raw data that moved between the file and the chunk caches. Sizes are before compression.
#[repr(C)]
pub struct proftune_chunk_counts {
    pub reads: u64,
    /// The chunks that were read at all: the fewest reads that any cache could make.
    pub first_reads: u64,
    pub writes: u64,
    pub bytes_read: u64,
    pub bytes_written: u64,
}

/// What one dataset's chunk cache did.
#[repr(C)]
pub struct proftune_dataset_replay {
    pub path: *const c_char,
    pub name: *const c_char,
    /// The lengths of a chunk.
    pub chunk: *const u64,
    pub dimension_count: usize,
    /// What the program's reads selected.
    pub bytes_wanted: u64,
    pub counts: *const proftune_chunk_counts,
    /// Of the process in an MPI job, or -1.
    pub rank: c_int,
    pub is_filtered: bool,
}

#[repr(C)]
pub struct proftune_replay_result {
    /// In order of closing.
    pub files: *const *const proftune_file_replay,
    pub file_count: usize,
    /// The lines of HDF5's trace that the recording stands for.
    pub events: u64,
    /// The estimated peak memory of one process's caches.
    pub resident_bytes: u64,
    pub datasets: *const *const proftune_dataset_replay,
    pub dataset_count: usize,
    /// The ranks of an MPI job that left no recording.
    pub missing_ranks: *const u32,
    pub missing_rank_count: usize,
}

pub(super) fn lend_chunks(lender: &mut Lender, counts: &ChunkCounts) -> *const proftune_chunk_counts {
    let ChunkCounts { reads, first_reads, writes, bytes_read, bytes_written, .. } = *counts;
    lender.one(proftune_chunk_counts { reads, first_reads, writes, bytes_read, bytes_written })
}

fn lend_dataset(lender: &mut Lender, dataset: &DatasetReplay) -> proftune_dataset_replay {
    proftune_dataset_replay {
        path: lender.text(dataset.path.as_os_str().as_encoded_bytes()),
        name: lender.text(&*dataset.name),
        chunk: lender.array(dataset.chunk.clone()),
        dimension_count: dataset.chunk.len(),
        bytes_wanted: dataset.bytes_wanted,
        counts: lend_chunks(lender, &dataset.counts),
        rank: dataset.rank.map_or(-1, |rank| rank as c_int),
        is_filtered: dataset.is_filtered,
    }
}

fn lend_counts(lender: &mut Lender, entry_type: c_int, name: &str, counts: &KindCounts) -> proftune_cache_counts {
    let KindCounts { misses, reloads, bytes_read, writes, bytes_written, peak_size, .. } = *counts;
    let entry_type_name = lender.text(name);
    proftune_cache_counts { entry_type, entry_type_name, misses, reloads, bytes_read, writes, bytes_written, peak_size }
}

fn lend_file(lender: &mut Lender, file: &FileReplay) -> proftune_file_replay {
    let total = lend_counts(lender, -1, "all", &file.total);
    let CacheState { max_size, cur_size, entries, hit_rate, .. } = file.final_state;
    let samples = file.timeline.iter().map(
        |&crate::cache::Sample { accesses, misses, writes, bytes_read, max_size, cur_size, .. }| {
            proftune_cache_sample { accesses, misses, writes, bytes_read, max_size, cur_size }
        },
    );
    proftune_file_replay {
        path: lender.text(file.path.as_os_str().as_encoded_bytes()),
        accesses: file.accesses,
        total: lender.one(total),
        by_type: lender.list(&file.by_kind, |lender, (kind, counts)| {
            lend_counts(lender, kind.number().into(), kind.name(), counts)
        }),
        type_count: file.by_kind.len(),
        timeline: lender.array(samples.collect()),
        sample_count: file.timeline.len(),
        final_max_size: max_size,
        final_cur_size: cur_size,
        final_entries: entries,
        final_hit_rate: hit_rate,
        self_check: file.self_check.into(),
        rank: file.rank.map_or(-1, |rank| rank as c_int),
    }
}

/// Replays a recording in the model of the cache.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_recording_replay(
    recording: *const proftune_recording,
    options: *const proftune_replay_options,
    replay: *mut *mut proftune_replay,
) -> proftune_status {
    let make = || {
        let (recording, options) = unsafe { (borrow(recording, "recording")?, boundary::options(options)?) };
        let settings = unsafe { options.settings.as_ref() }.map(|settings| &settings.0);
        let replay = recording.0.replay(settings, &mut forward(options.on_progress, options.progress_data))?;
        let mut lender = Lender::default();
        let (files, file_count) = (lender.list(&replay.files, lend_file), replay.files.len());
        let result = proftune_replay_result {
            files,
            file_count,
            events: replay.events,
            resident_bytes: replay.resident_bytes,
            datasets: lender.list(&replay.datasets, lend_dataset),
            dataset_count: replay.datasets.len(),
            missing_ranks: lender.array(replay.missing_ranks.clone()),
            missing_rank_count: replay.missing_ranks.len(),
        };
        Ok(proftune_replay { replay, result, _lent: lender })
    };
    unsafe { give(replay, "replay", make) }
}

/// The replay's figures, borrowed from it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_replay_get(
    replay: *const proftune_replay,
    result: *mut *const proftune_replay_result,
) -> proftune_status {
    unsafe { fill(result, "result", std::ptr::null(), || Ok(&raw const borrow(replay, "replay")?.result)) }
}

/// What `proftune replay` prints, in a `proftune_form`. Its text has one width, whatever `width` is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_replay_render(
    replay: *const proftune_replay,
    form: c_int,
    width: usize,
    text: *mut *mut c_char,
) -> proftune_status {
    unsafe { give_text(text, || Ok(borrow(replay, "replay")?.replay.render(form_of(form, width)?))) }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn proftune_replay_free(replay: *mut proftune_replay) {
    unsafe { free(replay) }
}
