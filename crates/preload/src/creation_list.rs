//! A dataset creation list with the settings in it, for the length of one creation.
//!
//! SAFETY, throughout: each identifier is checked before it is used, and the pointers are to live values.

use crate::dataset_list::path_of_dataset;
use crate::hdf5::{Id, Library, Status};
use crate::interpose::Text;
use crate::lock::Lock;
use crate::{layout, session};
use proftune_wire::calls::{DEFLATE, FLETCHER32, Layout};
use proftune_wire::chunks::MOST_DIMENSIONS;
use proftune_wire::session::Counter;
use std::ffi::CStr;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// HDF5 before 2 refuses a chunk of 4 GiB, and MPI a transfer of 2.
const LARGEST_CHUNK: u64 = 1 << 30;

/// The shapes that have taken the place of a program's own.
static IMPOSED: Lock<Vec<Vec<u64>>> = Lock::new(Vec::new());
pub static HAS_PARALLEL_FILE: AtomicBool = AtomicBool::new(false);

/// The arguments of a call that makes a dataset. `name` is null for an anonymous one.
pub struct Creation {
    pub place: Id,
    pub name: Text,
    pub kind: Id,
    pub space: Id,
    pub list: Id,
}

/// `real` gets the list to use.
pub unsafe fn with_settings(library: &Library, creation: Creation, real: impl FnOnce(Id) -> Id) -> Id {
    let own = session::get().settings.changes_output().then(|| unsafe { changed_list(library, &creation) }).flatten();
    let dataset = real(own.unwrap_or(creation.list));
    own.inspect(|&list| library.keeping_errors(|| _ = unsafe { (library.H5Pclose)(list) }));
    dataset
}

unsafe fn changed_list(library: &Library, creation: &Creation) -> Option<Id> {
    let &Creation { place, name, kind, space, list } = creation;
    let is_valid = |id: Id, of_type| id >> 56 == of_type && unsafe { (library.H5Iget_type)(id) } > 0;
    (library.is_in_file(place) && is_valid(kind, 3) && is_valid(space, 4)).then_some(())?;
    let for_file = session::get().settings_for(&library.file_name(place)?, HAS_PARALLEL_FILE.load(Relaxed));
    let name = if name.is_null() { b"" } else { unsafe { CStr::from_ptr(name) }.to_bytes() };
    let settings = for_file.for_dataset(path_of_dataset(library, place, name, &for_file).unwrap_or_default());
    let (shape, level) = (settings.chunk_shape(), settings.max_deflate_level());
    let list = match list {
        _ if shape.is_none() && level.is_none() => None,
        0 => library.empty_creation_list(),
        _ => library.is_list_of_class(list, c"dataset create").then(|| library.copy_of(list))?,
    }?;
    unsafe {
        level.and_then(|level| cap_level(library, list, level));
        shape.and_then(|shape| set_chunk(library, list, shape, kind, space));
    }
    Some(list)
}

unsafe fn filters_of(library: &Library, list: Id) -> impl Iterator<Item = proftune_wire::calls::Filter> {
    (0..unsafe { (library.H5Pget_nfilters)(list) }.max(0) as u32)
        .map(move |place| unsafe { library.filter(list, place) })
}

unsafe fn cap_level(library: &Library, list: Id, most: u64) -> Option<Status> {
    const OPTIONAL: u32 = 1;
    let level = *unsafe { filters_of(library, list) }.find(|filter| filter.number == DEFLATE)?.parameters.first()?;
    (level > most).then(|| unsafe { (library.H5Pmodify_filter)(list, DEFLATE as i32, OPTIONAL, 1, &(most as u32)) })
}

/// It leaves alone any dataset that HDF5 might refuse such chunks for.
unsafe fn set_chunk(library: &Library, list: Id, mut shape: Vec<u64>, kind: Id, space: Id) -> Option<()> {
    unsafe {
        let ([mut lengths, mut most], old) =
            ([[0; MOST_DIMENSIONS]; 2], Layout::of((library.H5Pget_layout)(list) as u64));
        let rank = (library.H5Sget_simple_extent_dims)(space, lengths.as_mut_ptr(), most.as_mut_ptr());
        shape.iter_mut().zip(most).for_each(|(length, most)| *length = most.min(*length));
        let bytes =
            shape.iter().fold((library.H5Tget_size)(kind) as u64, |bytes, &length| bytes.saturating_mul(length));
        let is_possible = rank as usize == shape.len()
            && (1..=LARGEST_CHUNK).contains(&bytes)
            && matches!(old, Layout::Contiguous | Layout::Chunked)
            && (library.H5Pget_external_count)(list) == 0
            && filters_of(library, list).all(|filter| filter.number <= FLETCHER32)
            && library.holds_only_numbers(kind);
        if !is_possible || old == Layout::Chunked && layout::chunk_of(library, list)? == shape {
            return None;
        }
        IMPOSED.with(|imposed| (!imposed.contains(&shape)).then(|| imposed.push(shape.clone())))?;
        (library.H5Pset_chunk)(list, rank, shape.as_ptr());
        if old == Layout::Contiguous && HAS_PARALLEL_FILE.load(Relaxed) {
            leave_unfilled(library, list);
        }
    }
    Some(())
}

/// Under MPI, HDF5 fills all chunks with zeros as it makes them, which it would not have done to a contiguous dataset.
unsafe fn leave_unfilled(library: &Library, list: Id) {
    const EARLY: i32 = 1;
    const NEVER: i32 = 1;
    const IF_SET: i32 = 2;
    const USERS_OWN: i32 = 2;
    let (mut value, mut time) = (0, 0);
    unsafe {
        (library.H5Pfill_value_defined)(list, &mut value);
        (library.H5Pget_fill_time)(list, &mut time);
        if time == IF_SET && value != USERS_OWN {
            (library.H5Pset_alloc_time)(list, EARLY);
            (library.H5Pset_fill_time)(list, NEVER);
        }
    }
}

/// A program that writes chunks as they are stored has cut them to its own shape, and would fill the dataset wrongly.
pub unsafe fn write_chunk(library: &Library, dataset: Id, real: impl FnOnce() -> Status) -> Status {
    let imposed = IMPOSED.with(|imposed| imposed.clone()).unwrap_or_default();
    let has_imposed_shape = |list| unsafe {
        Layout::of((library.H5Pget_layout)(list) as u64) == Layout::Chunked
            && layout::chunk_of(library, list).is_some_and(|chunk| imposed.contains(&chunk))
    };
    let may_have = !imposed.is_empty() && library.is_dataset(dataset);
    if may_have && unsafe { layout::with_creation_list(library, dataset, has_imposed_shape) } == Some(true) {
        session::get().count(Counter::RefusedChunks);
        return -1;
    }
    real()
}
