//! The files and datasets of the log, and the identifiers that stand for them.
//!
//! A file is known by its path with links resolved, and a dataset by its file and its path. Paths are put together from
//! the names that the program gives, because HDF5 may search a whole file to find one.

use super::charge::Charge;
use super::log::{Locked, Log};
use super::meter::Call;
use super::role::Role;
use super::selections::{self, KnownSize};
use super::transfers::Usage;
use crate::dataset_list::whole_path;
use crate::hdf5::{Id, Library};
use crate::interpose::{Text, Word};
use crate::nesting;
use proftune_wire::calls::{DatasetCounters, FileCounters, Kind, pattern_of};
use proftune_wire::codec::{put, put_bytes};
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::ffi::{CStr, OsStr};
use std::hash::BuildHasher;
use std::os::unix::ffi::{OsStrExt, OsStringExt};

/// Of files, and of datasets. Later ones are summed by the patterns of their names, and at last as `*`.
const MOST_NAMED: usize = 4096;
const MOST_SERIES: usize = 512;
const LONGEST_NAME: usize = 1024;
/// A program that never closes its identifiers must not make the log grow too.
const MOST_HANDLES: usize = 1 << 16;

#[derive(Clone, Copy)]
pub struct Place {
    pub file: u32,
    pub dataset: Option<u32>,
}

pub struct File {
    pub counters: &'static mut FileCounters,
    /// As the program last gave it, which is how HDF5 gives it back.
    spelling: Vec<u8>,
    /// The datasets whose chunk caches may hold what was written to them.
    pub written: Vec<u32>,
    /// It has answered a question that only HDF5's own connector is sure to.
    pub is_native: bool,
    /// It has been open for writing, so a name may come to stand for another dataset.
    pub has_changed: bool,
}

pub struct Dataset {
    pub counters: &'static mut DatasetCounters,
    file: u32,
    handles: u32,
    pub usage: Usage,
}

/// What an identifier of a file, a group or a dataset stands for.
pub struct Handle {
    pub place: Place,
    /// It is empty for the root group, and `None` if the object has no name.
    pub path: Option<Vec<u8>>,
    pub element_size: Option<u64>,
    pub last_size: Option<KnownSize>,
    rank: Option<usize>,
}

#[derive(Default)]
pub struct Objects {
    pub files: Vec<File>,
    pub datasets: Vec<Dataset>,
    /// By the hash of an absolute path, of a resolved one, or of a pattern.
    file_places: FxHashMap<u64, u32>,
    dataset_places: FxHashMap<(u32, u64), u32>,
    handles: FxHashMap<(usize, Id), Handle>,
    /// An attribute's identifier is taken to be in the file that was used last.
    last_file: Option<u32>,
    /// What all chunk caches hold now.
    pub cached_bytes: u64,
}

pub fn hash(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

fn key(library: &Library, id: Id) -> (usize, Id) {
    (std::ptr::from_ref(library) as usize, id)
}

/// # Safety
/// The word must be zero, or the address of a C string that outlives the result.
pub unsafe fn text<'a>(word: Word) -> &'a [u8] {
    if word == 0 { b"" } else { unsafe { CStr::from_ptr(word as Text) }.to_bytes() }
}

pub fn put_name(out: &mut Vec<u8>, name: &[u8]) {
    put_bytes(out, name.get(..LONGEST_NAME).unwrap_or(name));
}

/// The name of the series that an object joins once `count` records leave no room for its own.
fn series_for(name: &[u8], count: usize, is_known: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    let pattern = (count >= MOST_NAMED).then(|| pattern_of(name))?;
    Some(if count < MOST_NAMED + MOST_SERIES || is_known(&pattern) { pattern } else { b"*".into() })
}

impl Objects {
    #[inline]
    pub fn handle(&mut self, library: &Library, id: Id) -> Option<&mut Handle> {
        self.handles.get_mut(&key(library, id))
    }

    /// What a call is about, as far as that is known without asking.
    #[inline]
    pub fn place_of(&mut self, call: Call) -> Option<Place> {
        if Library::could_be_in_file(call.subject) && call.function.role != Role::CloseAll {
            let place = self.handle(call.library, call.subject)?.place;
            self.last_file = Some(place.file);
            return Some(place);
        }
        let file = self.last_file.filter(|_| call.function.interface == b'A')?;
        Some(Place { file, dataset: None })
    }

    fn insert(&mut self, library: &Library, id: Id, place: Place, path: Option<Vec<u8>>) {
        if self.handles.len() >= MOST_HANDLES {
            self.all_closed(library);
        }
        if let Some(dataset) = place.dataset.and_then(|dataset| self.datasets.get_mut(dataset as usize)) {
            dataset.usage.openings += u64::from(dataset.handles == 0);
            dataset.handles += 1;
        }
        self.handles.insert(key(library, id), Handle { place, path, element_size: None, last_size: None, rank: None });
    }

    #[inline]
    pub fn closed(&mut self, library: &Library, id: Id) -> Option<()> {
        let handle = Library::could_be_in_file(id).then(|| self.handles.remove(&key(library, id)))??;
        let dataset = self.datasets.get_mut(handle.place.dataset? as usize)?;
        dataset.handles = dataset.handles.saturating_sub(1);
        let usage = (dataset.handles == 0).then_some(&mut dataset.usage)?;
        self.cached_bytes -= std::mem::take(&mut usage.cached_bytes);
        usage.unwritten = 0;
        Some(())
    }

    pub fn all_closed(&mut self, library: &Library) {
        let own = Vec::from_iter(self.handles.keys().copied().filter(|&(of, _)| of == key(library, 0).0));
        own.into_iter().for_each(|(_, id)| _ = self.closed(library, id));
    }

    pub fn flushed(&mut self, call: Call, site: u32) -> Option<()> {
        let file = self.place_of(call)?.file;
        let counters = &mut self.files.get_mut(file as usize)?.counters;
        (counters.flushes, counters.flush_site) = (counters.flushes + 1, site.into());
        Some(())
    }
}

impl Log {
    fn add_file(&mut self, given: &[u8], whole: &[u8], is_series: bool) -> Option<u32> {
        let counters: &mut FileCounters = self.file.add(Kind::File, |out| {
            put_name(out, given);
            put_name(out, whole);
        })?;
        counters.is_series = is_series.into();
        self.objects.files.push(File {
            counters,
            spelling: given.into(),
            written: Vec::new(),
            is_native: false,
            has_changed: false,
        });
        let place = self.objects.files.len() as u32 - 1;
        self.objects.file_places.insert(hash(whole), place);
        Some(place)
    }

    /// An empty name makes a dataset that can be named later.
    fn dataset_named(&mut self, file: u32, name: Option<&[u8]>) -> Option<u32> {
        let Objects { files, datasets, dataset_places, .. } = &mut self.objects;
        let known = |name: &[u8]| dataset_places.get(&(file, hash(name))).copied();
        if let Some(place) = name.filter(|name| !name.is_empty()).and_then(known) {
            return Some(place);
        }
        let series =
            name.map_or(Some(b"*".into()), |name| series_for(name, datasets.len(), |all| known(all).is_some()));
        let series = series.map(|series| if series.is_empty() { b"*".into() } else { series });
        if let Some(place) = series.as_deref().and_then(known) {
            return Some(place);
        }
        let name = series.as_deref().or(name)?;
        let counters: &mut DatasetCounters = self.file.add(Kind::Dataset, |out| {
            put(out, file.into());
            put_name(out, name);
        })?;
        counters.is_series = u64::from(series.is_some()) | files.get(file as usize)?.counters.is_series;
        datasets.push(Dataset { counters, file, handles: 0, usage: Usage::default() });
        dataset_places.insert((file, hash(name)), datasets.len() as u32 - 1);
        Some(datasets.len() as u32 - 1)
    }
}

impl Locked {
    fn file_named(&mut self, library: &Library, given: &[u8]) -> Option<u32> {
        let path = std::path::Path::new(OsStr::from_bytes(given));
        let absolute = std::path::absolute(path).map_or(given.into(), |path| path.into_os_string().into_vec());
        let (count, known) =
            (self.objects.files.len(), |log: &Log, path: &[u8]| log.objects.file_places.get(&hash(path)).copied());
        let place = match (known(self, &absolute), series_for(&absolute, count, |all| known(self, all).is_some())) {
            (Some(place), _) => place,
            (None, Some(series)) => known(self, &series).or_else(|| self.add_file(&series, &series, true))?,
            (None, None) => {
                let resolved = self.ask(|| nesting::own_io(|| path.canonicalize()))?;
                let whole = resolved.map_or(absolute.clone(), |path| path.into_os_string().into_vec());
                let place = known(self, &whole).or_else(|| self.add_file(given, &whole, false))?;
                if self.objects.file_places.len() < 4 * MOST_NAMED {
                    self.objects.file_places.insert(hash(&absolute), place);
                }
                place
            }
        };
        let library = self.note_library(library)?;
        let file = self.objects.files.get_mut(place as usize)?;
        given.clone_into(&mut file.spelling);
        file.counters.library = library;
        Some(place)
    }

    /// The file that holds an open object. A link may have led to another than `likely`.
    fn file_holding(&mut self, library: &Library, id: Id, likely: Option<u32>) -> Option<u32> {
        let given = self.unlocked(|| library.file_name(id))?.unwrap_or_default();
        let is_it = |&file: &u32| self.objects.files.get(file as usize).is_some_and(|file| file.spelling == given);
        likely.filter(is_it).or_else(|| self.file_named(library, &given))
    }

    fn add_handle(&mut self, library: &Library, id: Id, file: u32, path: Option<Vec<u8>>) -> Option<Place> {
        let dataset =
            if Library::could_be_dataset(id) { Some(self.dataset_named(file, path.as_deref())?) } else { None };
        self.objects.insert(library, id, Place { file, dataset }, path);
        Some(Place { file, dataset })
    }

    /// `id` must be valid. HDF5 makes some by itself, as for the callback of an iteration, and a child inherits others.
    #[inline]
    pub fn handle_of(&mut self, library: &Library, id: Id) -> Option<&mut Handle> {
        if self.objects.handle(library, id).is_none() {
            self.adopt(library, id)?;
        }
        self.objects.handle(library, id)
    }

    #[cold]
    fn adopt(&mut self, library: &Library, id: Id) -> Option<Place> {
        let file = self.file_holding(library, id, self.objects.last_file)?;
        let path = match Library::could_be_file(id) {
            true => Some(Vec::new()),
            false => self.unlocked(|| library.object_name(id))?.and_then(|name| whole_path(&name, || None::<&[u8]>)),
        };
        self.add_handle(library, id, file, path)
    }

    /// The path of what `name` leads to from `id`, with the file that it starts in.
    pub fn path_from(&mut self, library: &Library, id: Id, name: &[u8]) -> Option<(u32, Option<Vec<u8>>)> {
        let start = self.handle_of(library, id)?;
        Some((start.place.file, whole_path(name, || start.path.as_deref())))
    }
}

/// # Safety
/// For this and the next two: the arguments must be those of a call with that role, which succeeded.
pub unsafe fn file_opened(
    log: &mut Locked,
    call: Call,
    arguments: &[Word],
    access: usize,
    id: Id,
    charge: Charge,
) -> Option<Place> {
    let (file, access) =
        (log.file_named(call.library, unsafe { text(call.subject as Word) })?, *arguments.get(access)? as Id);
    let is_parallel = access != 0 && log.unlocked(|| call.library.uses_mpi(access))?;
    let opens = log.objects.files.get(file as usize)?.counters.opens + 1;
    // The line that opens a file over and over is the one to name, and it may not be the first.
    let site = if opens.is_power_of_two() { Some(log.exact_site(call, charge.site)?) } else { None };
    const WRITING_FLAGS: Word = 0b111;
    let File { counters, has_changed, .. } = log.objects.files.get_mut(file as usize)?;
    *has_changed |= call.function.name.starts_with("H5Fcreate") || arguments.get(1)? & WRITING_FLAGS != 0;
    (counters.opens, counters.is_parallel) = (counters.opens + 1, counters.is_parallel | u64::from(is_parallel));
    site.inspect(|&site| counters.open_site = site.into());
    let is_reopened = counters.opens > 1 && counters.is_series == 0;
    if log.cycle.opened_file.is_some() {
        log.end_cycle(None, 0);
    }
    log.cycle.opened_file = Some((file, is_reopened));
    log.objects.last_file = Some(file);
    log.add_handle(call.library, id, file, Some(Vec::new()))
}

/// It gives no place for what is not a file, a group or a dataset.
pub unsafe fn opened(
    log: &mut Locked,
    call: Call,
    arguments: &[Word],
    id: Id,
    charge: Charge,
) -> Option<Option<Place>> {
    let (Call { library, subject, .. }, role) = (call, call.function.role);
    if !Library::could_be_in_file(id) {
        return Some(None);
    }
    let likely = log.objects.place_of(call).map(|place| place.file);
    let place = match role {
        Role::Open | Role::Create if Library::could_be_in_file(subject) => {
            let (file, path) = log.path_from(library, subject, unsafe { text(*arguments.get(1)?) })?;
            let is_new = |path: &Vec<u8>| !log.objects.dataset_places.contains_key(&(file, hash(path)));
            let may_be_linked =
                role == Role::Open && log.objects.datasets.len() < MOST_NAMED && path.as_ref().is_none_or(is_new);
            match may_be_linked && log.file_holding(library, id, Some(file))? != file {
                true => log.adopt(library, id)?,
                false => log.add_handle(library, id, file, path)?,
            }
        }
        Role::OpenByIndex => log.adopt(library, id)?,
        _ => {
            let file = match likely.filter(|_| role != Role::OpenUnnamed) {
                Some(file) => file,
                None => log.file_holding(library, id, likely)?,
            };
            let is_nameable = role == Role::ShareFile || role == Role::CreateAnonymous && Library::could_be_dataset(id);
            log.add_handle(library, id, file, is_nameable.then(Vec::new))?
        }
    };
    let Some(dataset) = place.dataset else {
        log.objects.files.get_mut(place.file as usize)?.counters.groups_opened += u64::from(role != Role::ShareFile);
        return Some(Some(place));
    };
    let is_new = matches!(role, Role::Create | Role::CreateAnonymous);
    let is_first = log.objects.datasets.get(dataset as usize)?.counters.opens == 0;
    let site = if is_first { Some(log.exact_site(call, charge.site)?) } else { None };
    let Dataset { counters, usage, .. } = log.objects.datasets.get_mut(dataset as usize)?;
    (counters.opens, counters.creates) = (counters.opens + 1, counters.creates + u64::from(is_new));
    site.inspect(|&site| counters.open_site = site.into());
    if is_new {
        if counters.is_series == 0 {
            usage.forget_description();
        }
        let given = arguments.get(if role == Role::Create { 2.. } else { 1.. })?;
        let (kind, space) = (*given.first()? as Id, *given.get(1)? as Id);
        let (size, elements) = log.unlocked(|| unsafe { (library.stored_size(kind), library.elements_in(space)) })?;
        let handle = log.objects.handle(library, id)?;
        (handle.element_size, handle.last_size) = (Some(size), Some(KnownSize::whole(size.saturating_mul(elements))));
    }
    Some(Some(place))
}

/// Gives an anonymous dataset its name.
pub unsafe fn linked(log: &mut Locked, call: Call, arguments: &[Word]) -> Option<()> {
    let (library, start) = (call.library, *arguments.get(1)? as Id);
    let is_anonymous = |handle: &mut Handle| handle.path.as_ref().is_none_or(Vec::is_empty);
    if !Library::could_be_in_file(start) || !log.objects.handle(library, call.subject).is_some_and(is_anonymous) {
        return Some(());
    }
    let (_, path) = log.path_from(library, start, unsafe { text(*arguments.get(2)?) })?;
    let handle = log.objects.handle(library, call.subject)?;
    handle.path.clone_from(&path);
    let (place, Log { objects, file, .. }) = (handle.place.dataset, &mut **log);
    let dataset =
        place.and_then(|place| objects.datasets.get(place as usize)).filter(|one| one.counters.is_series == 0);
    if let Some(((place, dataset), path)) = place.zip(dataset).zip(path) {
        objects.dataset_places.insert((dataset.file, hash(&path)), place);
        file.add_words(Kind::Name, &[], |out| {
            put(out, place.into());
            put_name(out, &path);
        })?;
    }
    Some(())
}

/// # Safety
/// `lengths` must have one for each of the dataset's dimensions.
pub unsafe fn resized(log: &mut Locked, call: Call, lengths: *const u64) -> Option<()> {
    selections::note_change();
    let Some(&mut Handle { place, rank, .. }) = log.objects.handle(call.library, call.subject) else { return Some(()) };
    // The description may be of an earlier dataset with the same name.
    let may_be_virtual = log.objects.files.get(place.file as usize)?.counters.is_parallel == 0;
    let ask = || unsafe { call.library.shape_of(call.subject, may_be_virtual) }.map_or(0, |shape| shape.len());
    let rank = rank.or_else(|| log.unlocked(ask))?;
    log.objects.handle(call.library, call.subject)?.rank = Some(rank);
    let Dataset { counters, usage, .. } = log.objects.datasets.get_mut(place.dataset? as usize)?;
    if let Some(shape) = usage.shape.as_mut().filter(|shape| shape.len() == rank && counters.is_series == 0) {
        shape.copy_from_slice(unsafe { std::slice::from_raw_parts(lengths, rank) });
    }
    Some(())
}
