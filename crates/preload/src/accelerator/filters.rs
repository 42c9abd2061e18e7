//! Answers `H5Z_pipeline`, or leaves it to HDF5.
//!
//! SAFETY, throughout: the pointers are those that HDF5 passes. Its buffer is replaced as a filter would replace it.

use super::internals::{IndexEntry, Pipeline};
use super::reading::Reading;
use super::transfer::{self, Transfer};
use super::{count, eligibility, hints, is_on, outcome_of, with_engine, with_room, writing};
use crate::hdf5::{Library, Status};
use crate::interpose::Word;
use proftune_accelerator::{Buffer, Grid, Recipe, Stored, Vacancy};
use proftune_wire::calls::Outcome;
use rustc_hash::FxHasher;
use std::ffi::{c_int, c_uint};
use std::hash::{Hash, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Instant;

/// In a pipeline's flags: it decodes.
pub const REVERSE: c_uint = 0x100;
/// HDF5-UDF runs a program that computes the values, which may depend on anything.
const USER_DEFINED_FUNCTIONS: u32 = 31300;
/// libdeflate's output can be a few bytes longer than zlib's, which counts in a chunk that is smaller than this.
pub const SMALLEST_ENCODED: usize = 1 << 10;

/// A number may stand for another filter after each registration.
static REGISTRATIONS: AtomicU64 = AtomicU64::new(0);

/// The arguments of `H5Z_pipeline`.
#[derive(Clone, Copy)]
pub struct Chunk {
    pub filters: Word,
    pub flags: c_uint,
    pub mask: *mut c_uint,
    /// Whether checksums are verified.
    pub checks: c_int,
    pub length: *mut usize,
    pub room: *mut usize,
    pub data: *mut Word,
}

/// Why HDF5 has to do the work, and where its result may be kept.
struct Refusal(Outcome, Option<Vacancy>);

impl From<Outcome> for Refusal {
    fn from(reason: Outcome) -> Self {
        Refusal(reason, None)
    }
}

impl Chunk {
    unsafe fn bytes<'a>(self) -> &'a [u8] {
        unsafe { std::slice::from_raw_parts(*self.data as *const u8, *self.length) }
    }

    unsafe fn replace(self, bytes: Buffer) {
        unsafe {
            (*self.length, *self.room) = (bytes.len(), bytes.room());
            libc::free(self.data.replace(bytes.into_raw() as Word) as *mut _);
        }
    }
}

pub fn filter_registered(status: Status) -> Status {
    REGISTRATIONS.fetch_add(1, Relaxed);
    status
}

unsafe fn encode(library: &Library, chunk: Chunk, pipeline: &Pipeline) -> Result<(Buffer, Outcome), Refusal> {
    eligibility::of_write(transfer::verdict())?;
    let (recipe, bytes) =
        unsafe { (Recipe::of(pipeline.filters(*chunk.mask)).ok_or(Outcome::OtherFilter)?, chunk.bytes()) };
    (bytes.len() >= SMALLEST_ENCODED).then_some(()).ok_or(Outcome::Small)?;
    let answer = with_room(|engine| {
        unsafe { writing::expect_flushes(engine, library, chunk, recipe) };
        engine.encode(recipe, bytes)
    });
    let (encoded, source) = answer?.ok_or(Outcome::OtherPath)?;
    Ok((encoded, outcome_of(source)))
}

unsafe fn decode(library: &Library, chunk: Chunk, pipeline: &Pipeline) -> Result<(Buffer, Outcome), Refusal> {
    // Only HDF5's plain path reads the chunk that it has just looked up, and passes the mask in that very entry.
    let is_it = |lookup: &transfer::Lookup| unsafe {
        (lookup.entry, lookup.buffer, lookup.place.length)
            == (IndexEntry::around(chunk.mask), *chunk.data, *chunk.length)
    };
    let unseen = || eligibility::of_any_read().err().unwrap_or(Outcome::OtherPath);
    let (lookup, mut grid) = (transfer::take_lookup().filter(is_it).ok_or_else(unseen)?, Grid::default());
    let file = unsafe { eligibility::of_dataset(library, lookup.dataset) }?;
    let number = unsafe { (*lookup.entry).locate_in(library, &mut grid) }.ok_or(Outcome::OtherPath)?;
    let (filters, mut hasher) = (|| pipeline.filters(lookup.place.mask), FxHasher::default());
    filters().all(|filter| filter.number != USER_DEFINED_FUNCTIONS).then_some(()).ok_or(Outcome::OtherFilter)?;
    (std::ptr::from_ref(library), REGISTRATIONS.load(Relaxed), chunk.checks).hash(&mut hasher);
    filters().for_each(|filter| filter.hash(&mut hasher));
    let (recipe, bytes) = (Recipe::of(filters()), unsafe { chunk.bytes() });
    let stored =
        Stored { filters: hasher.finish(), recipe, place: lookup.place, bytes, decoded_length: grid.chunk_bytes };
    let reading = match transfer::current() {
        Transfer::Read { call, selection } => {
            let (dataset, selection) = (lookup.dataset, unsafe { (*selection).as_ref() });
            Some(Reading { library, dataset, file, call, grid: &grid, chunk: number, selection })
        }
        _ => None,
    };
    match with_room(|engine| engine.decode(stored, reading.as_ref().map(|reading| reading as _)))? {
        Ok((decoded, source)) => Ok((decoded, outcome_of(source))),
        Err(vacancy) if recipe.is_none() => Err(Refusal(Outcome::OtherFilter, Some(vacancy))),
        Err(vacancy) if !eligibility::has_fast_codecs() => Err(Refusal(Outcome::SwitchedOff, Some(vacancy))),
        Err(_) => Err(Outcome::Damaged.into()),
    }
}

/// Runs HDF5's own filters. Their result is kept only if none of them failed, or read anything else from HDF5.
unsafe fn run_and_keep(chunk: Chunk, mask: u32, vacancy: Vacancy, real: impl FnOnce() -> Status) -> Status {
    let (calls, start) = (transfer::public_calls(), Instant::now());
    let status = real();
    if status >= 0 && unsafe { *chunk.mask } == mask && transfer::public_calls() == calls {
        with_engine(|engine| engine.keep(vacancy, unsafe { chunk.bytes() }, start.elapsed()));
    }
    status
}

pub unsafe fn filter(library: &Library, chunk: Chunk, real: impl FnOnce() -> Status) -> Status {
    let Some(pipeline) = is_on().then(|| unsafe { Pipeline::at(chunk.filters) }).flatten() else { return real() };
    let (mask, before) = unsafe { (pipeline.trimmed(*chunk.mask), *chunk.length) };
    let is_decoding = chunk.flags & REVERSE != 0;
    let answer = match () {
        () if !library.uses_plain_heap() => Err(Outcome::OtherPath.into()),
        () if !pipeline.is_available(library) => Err(Outcome::OtherFilter.into()),
        () if is_decoding => unsafe { decode(library, chunk, pipeline) },
        () => unsafe { encode(library, chunk, pipeline) },
    };
    let (status, outcome) = match answer {
        Ok((bytes, outcome)) => unsafe {
            chunk.replace(bytes);
            *chunk.mask = mask;
            (0, outcome)
        },
        Err(Refusal(reason, Some(vacancy))) => (unsafe { run_and_keep(chunk, mask, vacancy, real) }, reason),
        Err(Refusal(reason, None)) => (real(), reason),
    };
    let length = if is_decoding { unsafe { *chunk.length } } else { before };
    count(outcome, length);
    hints::note_filtered(length);
    status
}
