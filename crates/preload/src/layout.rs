//! How a chunked dataset is stored and what it is called, found out without touching the metadata cache.

use crate::hdf5::{Id, Library};
use crate::last_seen;
use crate::selection::Selection;
use proftune_wire::chunks::{Filter, MOST_DIMENSIONS};
use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const LONGEST_NAME: usize = 4096;

thread_local! {
    /// The preload is asking for a dataset's creation list, and HDF5 need not read its header.
    pub static IS_ASKING: Cell<bool> = const { Cell::new(false) };
}

pub struct Layout {
    pub element_size: u32,
    pub filter: Filter,
    pub chunk: Vec<u64>,
    /// How many chunks the file had along each dimension when the program first met the dataset.
    pub stored: Vec<u64>,
}

pub enum Storage {
    Chunked(Layout),
    Virtual,
    Other,
}

/// # Safety
/// `id` must be a dataset's identifier.
pub unsafe fn ask_storage(library: &Library, id: Id, is_new: bool) -> Storage {
    const CHUNKED: i32 = 2;
    const VIRTUAL: i32 = 3;
    unsafe {
        if (library.H5Dget_offset)(id) != u64::MAX {
            return Storage::Other;
        }
        let storage = with_creation_list(library, id, |list| match (library.H5Pget_layout)(list) {
            CHUNKED => ask_layout(library, id, list, is_new).map_or(Storage::Other, Storage::Chunked),
            VIRTUAL => Storage::Virtual,
            _ => Storage::Other,
        });
        storage.unwrap_or(Storage::Other)
    }
}

/// # Safety
/// `id` must be a dataset's identifier.
pub unsafe fn with_creation_list<T>(library: &Library, id: Id, ask: impl FnOnce(Id) -> T) -> Option<T> {
    IS_ASKING.set(true);
    let list = unsafe { (library.H5Dget_create_plist)(id) };
    IS_ASKING.set(false);
    let answer = (list >= 0).then(|| ask(list))?;
    unsafe { (library.H5Pclose)(list) };
    Some(answer)
}

/// # Safety
/// `list` must be the creation list of a chunked dataset.
pub unsafe fn chunk_of(library: &Library, list: Id) -> Option<Vec<u64>> {
    let mut chunk = vec![0; MOST_DIMENSIONS];
    let rank = unsafe { (library.H5Pget_chunk)(list, MOST_DIMENSIONS as i32, chunk.as_mut_ptr()) };
    chunk.truncate(rank.max(0) as usize);
    (!chunk.is_empty() && !chunk.contains(&0)).then_some(chunk)
}

unsafe fn ask_layout(library: &Library, id: Id, list: Id, is_new: bool) -> Option<Layout> {
    const ALLOCATED_EARLY: i32 = 1;
    const DEFLATE: i32 = 1;
    let (mut allocation, mut filter) = (0, Filter::None);
    unsafe {
        let chunk = chunk_of(library, list)?;
        (library.H5Pget_alloc_time)(list, &mut allocation);
        let number = |place| {
            (library.H5Pget_filter2)(list, place, null_mut(), null_mut(), null_mut(), 0, null_mut(), null_mut())
        };
        for number in (0..(library.H5Pget_nfilters)(list).max(0) as u32).map(number) {
            filter = if number == DEFLATE || filter == Filter::Deflate { Filter::Deflate } else { Filter::Other };
        }
        let element_size = library.element_size_of(id) as u32;
        let lengths = Selection::of(library, id, 0).map_or_else(Vec::new, |whole| whole.lengths);
        let is_empty = is_new && allocation != ALLOCATED_EARLY;
        let stored =
            lengths.iter().zip(&chunk).map(|(length, &chunk)| if is_empty { 0 } else { length.div_ceil(chunk) });
        Some(Layout { element_size, filter, stored: stored.collect(), chunk })
    }
}

/// The whole path of a dataset that the program opened or linked by the name `given`.
///
/// HDF5 searches the file for it if the group that `given` starts from has no path itself, as after a reference was
/// followed. Once that has happened, names are taken as they were given.
///
/// # Safety
/// `id` must be a dataset's identifier.
pub unsafe fn ask_name(library: &Library, id: Id, given: &[u8]) -> Vec<u8> {
    static HAS_SEARCHED: AtomicBool = AtomicBool::new(false);
    if HAS_SEARCHED.load(Relaxed) {
        return given.get(..LONGEST_NAME).unwrap_or(given).into();
    }
    let mut name = vec![0; LONGEST_NAME];
    last_seen::take_last_header();
    let length = unsafe { (library.H5Iget_name)(id, name.as_mut_ptr(), name.len()) };
    HAS_SEARCHED.fetch_or(last_seen::take_last_header().is_some(), Relaxed);
    name.get(..length.max(0) as usize).unwrap_or_default().into()
}
