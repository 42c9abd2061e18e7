//! The open datasets of recorded files, and their transfers.
//!
//! SAFETY, throughout: a dataset's identifier has just served in a call that succeeded.

use crate::hdf5::{Id, Library};
use crate::internal_hooks::IS_ASKING;
use crate::lock::Lock;
use crate::selection::{Part, Selection};
use crate::{last_seen, session, streams};
use proftune_settings::ChunkSettings;
use proftune_wire::chunks::{Dataset, Filter, MOST_DIMENSIONS, MOST_PIECES, Piece, SIEVE, Transfer, bits_of};
use proftune_wire::record::{Control, Traits};
use std::collections::BTreeMap;
use std::ptr::null_mut;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

const LONGEST_NAME: usize = 4096;

struct Layout {
    name: Vec<u8>,
    element_size: u32,
    filter: Filter,
    chunk: Vec<u64>,
    /// How many chunks the file had along each dimension when the program first met the dataset.
    stored: Vec<u64>,
}

/// One dataset, under all its identifiers.
#[derive(Default)]
struct Shared {
    handles: u32,
    is_new: bool,
    /// From the first of its open handles, as in HDF5.
    own: ChunkSettings,
    /// Not yet asked for, or `None` if it is not chunked.
    layout: Option<Option<Arc<Layout>>>,
    transfers: u64,
    /// What the recording last said of its places, since it was opened.
    bits: Option<Vec<u32>>,
}

/// A stream, and the address of the dataset's header.
type Key = (u32, u64);

pub struct Datasets {
    /// By library and identifier.
    handles: BTreeMap<(usize, Id), Key>,
    shared: BTreeMap<Key, Shared>,
}

pub static DATASETS: Lock<Datasets> = Lock::new(Datasets { handles: BTreeMap::new(), shared: BTreeMap::new() });

fn handle(library: &Library, id: Id) -> (usize, Id) {
    (std::ptr::from_ref(library) as usize, id)
}

pub fn opened(library: &Library, id: Id, stream: u32, address: u64, own: ChunkSettings, is_new: bool) {
    DATASETS.with(|all| {
        all.handles.insert(handle(library, id), (stream, address));
        let shared = all.shared.entry((stream, address)).or_default();
        if is_new {
            *shared = Shared { is_new, ..Shared::default() };
        }
        shared.own = if shared.handles == 0 { own } else { shared.own };
        shared.handles += 1;
    });
}

pub fn closed(library: &Library, id: Id) {
    let ended = DATASETS.with(|all| {
        let key = all.handles.remove(&handle(library, id))?;
        let shared = all.shared.get_mut(&key)?;
        shared.handles = shared.handles.checked_sub(1)?;
        let was_announced = shared.bits.take_if(|_| shared.handles == 0).is_some();
        if shared.handles == 0 && !shared.is_new && !matches!(shared.layout, Some(Some(_))) {
            all.shared.remove(&key);
        }
        was_announced.then_some(key)
    });
    if let Some((stream, address)) = ended {
        streams::write(stream, Control::DatasetClosed(address));
    }
}

/// Forgets the datasets of a file that was closed.
pub fn end_stream(stream: u32) {
    DATASETS.with(|all| {
        let keys = Vec::from_iter(all.shared.range((stream, 0)..=(stream, u64::MAX)).map(|(&key, _)| key));
        let handles: u32 = keys.iter().filter_map(|key| all.shared.remove(key)).map(|shared| shared.handles).sum();
        if handles > 0 {
            all.handles.retain(|_, key| key.0 != stream);
        }
    });
}

/// Finds out how a dataset is stored, unless that is known.
pub fn look_at(library: &'static Library, id: Id) -> Option<()> {
    layout_of(library, id).map(drop)
}

fn layout_of(library: &'static Library, id: Id) -> Option<(Key, Arc<Layout>)> {
    let key = DATASETS.with(|all| all.handles.get(&handle(library, id)).copied()).or_else(|| {
        // It was opened by a call that has no hook, so its address is not known.
        let key = (streams::of_file(library, id)?, 1 << 63 | id as u64);
        opened(library, id, key.0, key.1, ChunkSettings::default(), false);
        Some(key)
    })?;
    let (known, is_new) = DATASETS.with(|all| all.shared.get(&key).map(|one| (one.layout.clone(), one.is_new)))?;
    let layout = known.unwrap_or_else(|| {
        let layout = unsafe { ask_layout(library, id, key.0, is_new) }.map(Arc::new);
        DATASETS.with(|all| all.shared.get_mut(&key).map(|shared| shared.layout = Some(layout.clone())));
        layout
    });
    Some((key, layout?))
}

unsafe fn ask_layout(library: &Library, id: Id, stream: u32, is_new: bool) -> Option<Layout> {
    const CHUNKED: i32 = 2;
    const VIRTUAL: i32 = 3;
    const ALLOCATED_EARLY: i32 = 1;
    const DEFLATE: i32 = 1;
    unsafe {
        if (library.H5Dget_offset)(id) != u64::MAX {
            return None;
        }
        IS_ASKING.set(true);
        let list = (library.H5Dget_create_plist)(id);
        IS_ASKING.set(false);
        if list < 0 {
            return None;
        }
        let (mut chunk, mut allocation, mut filter) = (vec![0; MOST_DIMENSIONS], 0, Filter::None);
        let storage = (library.H5Pget_layout)(list);
        if storage == VIRTUAL {
            streams::add_feature(stream, Traits::VIRTUAL);
        }
        let is_chunked = storage == CHUNKED;
        if is_chunked {
            let rank = (library.H5Pget_chunk)(list, MOST_DIMENSIONS as i32, chunk.as_mut_ptr());
            chunk.truncate(rank.max(0) as usize);
            (library.H5Pget_alloc_time)(list, &mut allocation);
            let number = |place| {
                (library.H5Pget_filter2)(list, place, null_mut(), null_mut(), null_mut(), 0, null_mut(), null_mut())
            };
            for number in (0..(library.H5Pget_nfilters)(list).max(0) as u32).map(number) {
                filter = if number == DEFLATE || filter == Filter::Deflate { Filter::Deflate } else { Filter::Other };
            }
        }
        (library.H5Pclose)(list);
        if !is_chunked || chunk.is_empty() || chunk.contains(&0) {
            return None;
        }
        let kind = (library.H5Dget_type)(id);
        // In the file, a string of variable length is a reference to its heap.
        let element_size = if (library.H5Tis_variable_str)(kind) > 0 { 16 } else { (library.H5Tget_size)(kind) as u32 };
        (library.H5Tclose)(kind);
        let lengths = Selection::of(library, id, 0).map_or_else(Vec::new, |whole| whole.lengths);
        let is_empty = is_new && allocation != ALLOCATED_EARLY;
        let stored =
            lengths.iter().zip(&chunk).map(|(length, &chunk)| if is_empty { 0 } else { length.div_ceil(chunk) });
        Some(Layout { name: ask_name(library, id), element_size, filter, stored: stored.collect(), chunk })
    }
}

/// HDF5 searches the file for the name of a dataset that was not opened by one. Once that happens, no more are asked for.
unsafe fn ask_name(library: &Library, id: Id) -> Vec<u8> {
    static HAS_SEARCHED: AtomicBool = AtomicBool::new(false);
    let mut name = vec![0; LONGEST_NAME];
    last_seen::take_last_header();
    let length = if HAS_SEARCHED.load(Relaxed) {
        0
    } else {
        unsafe { (library.H5Iget_name)(id, name.as_mut_ptr(), name.len()) }
    };
    HAS_SEARCHED.fetch_or(last_seen::take_last_header().is_some(), Relaxed);
    name.get(..length.max(0) as usize).unwrap_or_default().into()
}

pub fn transferred(library: &'static Library, id: Id, space: Id, list: Id, is_write: bool) -> Option<()> {
    let ((stream, key), layout) = layout_of(library, id)?;
    let opening = streams::opening_of(stream)?;
    // Under MPI, the chunk cache serves only independent reads of a file that is not being written.
    if opening.traits.has(Traits::PARALLEL) && (opening.traits.has(Traits::WRITABLE) || library.is_collective(list)) {
        return None;
    }
    let selection =
        unsafe { Selection::of(library, id, space) }.filter(|found| found.lengths.len() == layout.chunk.len())?;
    let bits =
        Vec::from_iter(layout.chunk.iter().zip(&selection.lengths).skip(1).map(|(&chunk, &all)| bits_of(chunk, all)));
    let is_sieved = library.version >= [2, 1, 0];
    let announcement = DATASETS.with(|all| {
        let shared = all.shared.get_mut(&(stream, key))?;
        shared.transfers += 1;
        let is_news = shared.bits.replace(bits.clone()).as_ref() != Some(&bits) || shared.transfers.is_power_of_two();
        is_news.then_some(shared.own)
    });
    if let Some(own) = announcement.map(|own| own.laid_over(opening.chunk_cache)) {
        let in_force = session::get().settings.for_name(&opening.path).chunk_cache().laid_over(own);
        let axes = layout.chunk.iter().zip(&selection.lengths).zip(selection.extents());
        let axes = axes.map(|((&chunk, &length), selected)| [chunk, length, selected]).collect();
        let Layout { element_size, filter, .. } = *layout;
        let dataset = Dataset { key, name: layout.name.clone(), element_size, filter, is_sieved, axes, own, in_force };
        streams::write(stream, Control::Dataset(Box::new(dataset)));
    }
    let mut pieces = Vec::new();
    let send = |pieces| streams::write(stream, Control::Transfer(Transfer { key, is_write, pieces }));
    selection.each_chunk(&layout.chunk, &mut |coordinates, Part { elements, runs, first, last }| {
        let windows = ((last - first + 1) * u64::from(layout.element_size)).div_ceil(SIEVE);
        let is_tail = runs == 1 && last + 1 == layout.chunk.iter().product::<u64>();
        let fills_window = is_sieved && (is_tail || elements / runs.max(1) * u64::from(layout.element_size) > SIEVE);
        let runs = if is_sieved { runs.min(windows) } else { runs };
        let shifts = [0].iter().chain(&bits);
        let place = coordinates.iter().zip(shifts).fold(0u64, |place, (&at, &bits)| place.wrapping_shl(bits) ^ at);
        let is_new =
            layout.stored.is_empty() || coordinates.iter().zip(&layout.stored).any(|(at, stored)| at >= stored);
        pieces.push(Piece { place, elements: elements as u32, runs: runs as u32, is_new, fills_window });
        if pieces.len() == MOST_PIECES {
            send(std::mem::take(&mut pieces));
        }
    });
    (!pieces.is_empty()).then(|| send(pieces))
}
