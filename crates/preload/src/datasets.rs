//! The open datasets of recorded files, and their transfers.
//!
//! SAFETY, throughout: a dataset's identifier has just served in a call that succeeded.

use crate::dataset_list::whole_path;
use crate::hdf5::{Id, Library};
use crate::layout::{self, Layout, Storage};
use crate::lock::Lock;
use crate::selection::{Part, Selection};
use crate::{session, streams};
use proftune_settings::ChunkSettings;
use proftune_wire::chunks::{Dataset, MOST_PIECES, Piece, Transfer, bits_of};
use proftune_wire::record::{Control, FileInfo};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

/// What the call that opened a dataset says about it.
#[derive(Default)]
pub struct Handle<'a> {
    /// As the program gave it.
    pub name: Option<&'a [u8]>,
    /// The name starts at the file's root, and not at some group.
    pub is_from_root: bool,
    pub own: ChunkSettings,
    /// The settings that went into its access list, if any did.
    pub applied: Option<ChunkSettings>,
    pub is_new: bool,
}

/// The first of a dataset's open handles decides its chunk cache, as in HDF5.
#[derive(Clone, Default)]
struct FirstOpen {
    /// The name that it was given, with one slash before each part. It is empty if there was none.
    path: Vec<u8>,
    is_from_root: bool,
    own: ChunkSettings,
    applied: Option<ChunkSettings>,
}

impl FirstOpen {
    /// What sections were matched against, if not the path that HDF5 gives. After an external link they differ.
    fn opened_as(self, name: &[u8]) -> Option<Vec<u8>> {
        let is_same =
            if self.is_from_root || self.path.is_empty() { name == self.path } else { name.ends_with(&self.path) };
        (!is_same).then_some(self.path)
    }
}

enum Name {
    None,
    /// As the program gave it. The whole path is asked for only if the dataset is chunked and used.
    Given(Vec<u8>),
    Path(Vec<u8>),
}

/// One dataset, under all its identifiers.
struct Shared {
    /// What the recording knows it by.
    key: u64,
    name: Name,
    handles: u32,
    is_new: bool,
    first: FirstOpen,
    /// Not yet asked for, or `None` if it is not chunked.
    layout: Option<Option<Arc<Layout>>>,
    transfers: u64,
    /// What the recording last said of it since it was opened, and the bits of its chunks' places then.
    announced: Option<(Box<Dataset>, Vec<u32>)>,
}

/// A stream, and the address of the dataset's header or a number that stands for that.
type Place = (u32, u64);

/// Marks a number that no header has as its address.
const NO_ADDRESS: u64 = 1 << 63;

struct Datasets {
    /// By library and identifier.
    handles: BTreeMap<(usize, Id), Place>,
    shared: BTreeMap<Place, Shared>,
}

const NONE: Datasets = Datasets { handles: BTreeMap::new(), shared: BTreeMap::new() };

static DATASETS: Lock<Datasets> = Lock::new(NONE);

/// # Safety
/// The process must have no other thread.
pub unsafe fn after_fork_in_child() {
    unsafe { DATASETS.recover_after_fork(NONE) };
}

fn handle(library: &Library, id: Id) -> (usize, Id) {
    (std::ptr::from_ref(library) as usize, id)
}

fn with<R>(work: impl FnOnce(&mut Datasets) -> R) -> Option<R> {
    DATASETS.with(work).ok_or_else(streams::interrupt).ok()
}

fn with_shared<R>(place: Place, work: impl FnOnce(&mut Shared) -> Option<R>) -> Option<R> {
    with(|all| work(all.shared.get_mut(&place)?))?
}

/// `header` is what the trace showed during the open. Without it, a dataset is known by its path or its identifier.
pub fn opened(library: &Library, id: Id, header: Option<Place>, given: Handle) -> Option<Place> {
    let Handle { name, is_from_root, own, applied, is_new } = given;
    let path = name.and_then(|name| whole_path(name, || Some(b""))).unwrap_or_default();
    let place = header.or_else(|| {
        let stream = streams::of_file(library, id)?;
        let path = name.map(|given| unsafe { layout::ask_name(library, id, given) }).filter(|path| !path.is_empty());
        let number = path.map_or(id as u64, |path| BuildHasherDefault::<DefaultHasher>::new().hash_one(path));
        Some((stream, NO_ADDRESS | number))
    })?;
    let fresh = |key| Shared {
        key,
        name: Name::None,
        handles: 0,
        is_new,
        first: FirstOpen::default(),
        layout: None,
        transfers: 0,
        announced: None,
    };
    with(|all| {
        all.handles.insert(handle(library, id), place);
        // A new dataset can get the address of one that was deleted, as every anonymous one is when it is closed.
        let shared = all.shared.entry(place).and_modify(|former| {
            if is_new {
                *former = fresh(NO_ADDRESS | id as u64);
            }
        });
        let shared = shared.or_insert_with(|| fresh(place.1));
        if let (Name::None | Name::Given(_), Some(name)) = (&shared.name, name) {
            shared.name = Name::Given(name.into());
        }
        if shared.handles == 0 {
            shared.first = FirstOpen { path, is_from_root, own, applied };
        }
        shared.handles += 1;
        place
    })
}

/// Gives an anonymous dataset its name.
pub fn linked(library: &Library, id: Id, given: &[u8]) -> Option<()> {
    let place = with(|all| all.handles.get(&handle(library, id)).copied())??;
    let mut dataset = with_shared(place, |shared| {
        matches!(shared.name, Name::None).then(|| shared.name = Name::Given(given.into()))?;
        Some(shared.announced.as_ref()?.0.clone())
    })?;
    // It had no name when it was made, so no section was applied to it.
    (dataset.name, dataset.opened_as) = (name_of(library, id, place)?, Some(Vec::new()));
    streams::write(place.0, Control::Dataset(dataset));
    Some(())
}

pub fn closed(library: &Library, id: Id) -> Option<()> {
    let (stream, ended) = with(|all| {
        let place = all.handles.remove(&handle(library, id))?;
        let shared = all.shared.get_mut(&place)?;
        shared.handles = shared.handles.checked_sub(1)?;
        let ended = shared.announced.take_if(|_| shared.handles == 0).map(|_| shared.key);
        if shared.handles == 0 && !shared.is_new && !matches!(shared.layout, Some(Some(_))) {
            all.shared.remove(&place);
        }
        Some((place.0, ended))
    })??;
    ended.inspect(|&key| streams::write(stream, Control::DatasetClosed(key)));
    (library.is_traceable.get() == Some(false)).then(|| end_stream_if_unused(stream))
}

/// Ends a stream, and forgets its datasets.
pub fn end_stream(stream: u32) {
    streams::end(stream);
    with(|all| {
        let places = Vec::from_iter(all.shared.range((stream, 0)..=(stream, u64::MAX)).map(|(&place, _)| place));
        let handles: u32 = places.iter().filter_map(|place| all.shared.remove(place)).map(|one| one.handles).sum();
        if handles > 0 {
            all.handles.retain(|_, place| place.0 != stream);
        }
    });
}

/// A stream without a trace ends when the file and all its datasets are closed.
pub fn end_stream_if_unused(stream: u32) {
    let is_unused = |all: &mut Datasets| all.handles.values().all(|place| place.0 != stream);
    if streams::is_untraced_and_closed(stream) && with(is_unused) == Some(true) {
        end_stream(stream);
    }
}

/// Finds out how a dataset is stored, unless that is known.
pub fn look_at(library: &Library, id: Id) -> Option<(Place, Arc<Layout>)> {
    // One that no hook saw being opened was reached by a reference or an address.
    let place = with(|all| all.handles.get(&handle(library, id)).copied())?;
    let place = place.or_else(|| opened(library, id, None, Handle::default()))?;
    let (known, is_new) = with_shared(place, |shared| Some((shared.layout.clone(), shared.is_new)))?;
    let layout = known.unwrap_or_else(|| {
        let layout = match unsafe { layout::ask_storage(library, id, is_new) } {
            Storage::Chunked(layout) => Some(Arc::new(layout)),
            Storage::Virtual => {
                streams::add_features(place.0, FileInfo::VIRTUAL);
                None
            }
            Storage::Other => None,
        };
        with_shared(place, |shared| shared.layout.replace(layout.clone()));
        layout
    });
    Some((place, layout?))
}

/// `None` if it has none. HDF5 would search the whole file for one.
fn name_of(library: &Library, id: Id, place: Place) -> Option<Vec<u8>> {
    let (name, is_whole) = with_shared(place, |shared| match &shared.name {
        Name::None => None,
        Name::Given(name) => Some((name.clone(), false)),
        Name::Path(path) => Some((path.clone(), true)),
    })?;
    if is_whole {
        return Some(name);
    }
    let path = unsafe { layout::ask_name(library, id, &name) };
    with_shared(place, |shared| Some(std::mem::replace(&mut shared.name, Name::Path(path.clone()))));
    Some(path)
}

pub fn transferred(library: &Library, id: Id, space: Id, list: Id, is_write: bool) -> Option<()> {
    let (place @ (stream, _), layout) = look_at(library, id)?;
    let opening = streams::opening_of(stream)?;
    // Under MPI, the chunk cache serves only independent reads of a file that is not being written.
    if opening.info.has(FileInfo::PARALLEL) && (opening.info.has(FileInfo::WRITABLE) || library.is_collective(list)) {
        return None;
    }
    let selection =
        unsafe { Selection::of(library, id, space) }.filter(|found| found.lengths.len() == layout.chunk.len())?;
    let bits =
        Vec::from_iter(layout.chunk.iter().zip(&selection.lengths).skip(1).map(|(&chunk, &all)| bits_of(chunk, all)));
    let sieve_size = if library.release.sieves_chunks() { opening.sieve_size } else { 0 };
    let (key, announcement) = with_shared(place, |shared| {
        shared.transfers += 1;
        let is_known = shared.announced.as_ref().is_some_and(|(_, announced)| *announced == bits);
        Some((shared.key, (!is_known || shared.transfers.is_power_of_two()).then(|| shared.first.clone())))
    })?;
    if let Some(first) = announcement {
        let own = first.own.laid_over(opening.chunk_cache);
        let axes = layout.chunk.iter().zip(&selection.lengths).zip(selection.extents());
        let axes = axes.map(|((&chunk, &length), selected)| [chunk, length, selected]).collect();
        let (name, Layout { element_size, filter, .. }) = (name_of(library, id, place).unwrap_or_default(), &*layout);
        let in_force =
            first.applied.unwrap_or_else(|| session::get().settings.chunk_cache_for(&opening.path, b"")).laid_over(own);
        let dataset = Box::new(Dataset {
            key,
            opened_as: first.opened_as(&name),
            name,
            element_size: *element_size,
            filter: *filter,
            sieve_size,
            axes,
            own,
            in_force,
        });
        streams::write(stream, Control::Dataset(dataset.clone()));
        with_shared(place, |shared| shared.announced.replace((dataset, bits.clone())));
    }
    let mut pieces = Vec::new();
    let send = |pieces| streams::write(stream, Control::Transfer(Transfer { key, is_write, pieces }));
    selection.each_chunk(&layout.chunk, &mut |coordinates, part| {
        pieces.push(piece_of(&layout, &bits, sieve_size, coordinates, part));
        if pieces.len() == MOST_PIECES {
            send(std::mem::take(&mut pieces));
        }
    });
    (!pieces.is_empty()).then(|| send(pieces))
}

fn piece_of(layout: &Layout, bits: &[u32], sieve_size: u64, coordinates: &[u64], part: Part) -> Piece {
    let (Part { elements, mut runs, first, last }, element_size) = (part, u64::from(layout.element_size));
    let is_tail = runs == 1 && last + 1 == layout.chunk.iter().product::<u64>();
    let fills_window = sieve_size > 0 && (is_tail || elements / runs.max(1) * element_size > sieve_size);
    if sieve_size > 0 {
        runs = runs.min(((last - first + 1) * element_size).div_ceil(sieve_size));
    }
    let shifts = [0].iter().chain(bits);
    let place = coordinates.iter().zip(shifts).fold(0u64, |place, (&at, &bits)| place.wrapping_shl(bits) ^ at);
    let is_new = layout.stored.is_empty() || coordinates.iter().zip(&layout.stored).any(|(at, stored)| at >= stored);
    Piece { place, elements: elements as u32, runs: runs as u32, is_new, fills_window }
}
