//! The caches being recorded. HDF5 opens one trace for each, which is how they are told apart.
//!
//! Where HDF5 cannot trace, a stream follows the file's identifiers, and holds only the transfers of its datasets.

use crate::hdf5::{Id, Library};
use crate::lock::Lock;
use crate::spool::Spool;
use crate::{last_seen, session};
use proftune_settings::ChunkCache;
use proftune_wire::record::{Checkpoint, Configuration, Control, FileInfo, Interface, Record};
use proftune_wire::session::Counter;
use proftune_wire::trace_line::Event;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};

/// What an open is about to use, for the stream that may start during it.
pub struct Opening {
    pub library: &'static Library,
    pub path: Vec<u8>,
    pub configuration: Configuration,
    /// The program's own.
    pub chunk_cache: ChunkCache,
    /// The one in force.
    pub sieve_size: u64,
    pub info: FileInfo,
    pub free_lists: bool,
}

struct Stream {
    /// A file reached by a link passes through no hook, and shares that of the file that holds the link.
    opening: Arc<Opening>,
    /// The spellings that the file was opened by.
    paths: Vec<Vec<u8>>,
    inode: Option<(u64, u64)>,
    /// Those that its opens returned and that are not known to be closed.
    ids: Vec<Id>,
    /// Its events up to the last switch to another stream.
    events: u64,
    /// Set in a forked child until it first uses the cache.
    inherited: Option<Record>,
}

/// The stream that the spool's last record was about.
struct Current {
    number: u32,
    opening: Arc<Opening>,
    events: u64,
    owner: Option<u64>,
}

struct Streams {
    open: BTreeMap<u32, Stream>,
    current: Option<Current>,
    /// The stream of the last event, which holds the link if HDF5 now opens a file by itself.
    last_used: u32,
    has_changed: bool,
    spool: Option<Spool>,
    cut_short: bool,
}

const NONE: Streams =
    Streams { open: BTreeMap::new(), current: None, last_used: 0, has_changed: false, spool: None, cut_short: false };

static STREAMS: Lock<Streams> = Lock::new(NONE);

thread_local! {
    // A raw `Arc`, since a value with a destructor would be gone before `atexit` handlers run.
    static OPENING: Cell<*const Opening> = const { Cell::new(std::ptr::null()) };
    static STARTED: Cell<Option<u32>> = const { Cell::new(None) };
}

const HEADER: u8 = 5;
const HEADER_CHUNK: u8 = 6;

impl Opening {
    pub fn is_traced(&self) -> bool {
        !self.info.has(FileInfo::UNTRACED)
    }
}

impl Streams {
    /// Says whether records about the stream can be written. `is_use` is false for those that only follow others.
    #[inline]
    fn switch_to(&mut self, number: u32, is_use: bool) -> bool {
        if self.current.as_ref().is_some_and(|current| current.number == number) {
            return true;
        }
        // A child that only closes what it inherited has nothing to tell.
        let Some(stream) = self.open.get_mut(&number).filter(|stream| is_use || stream.inherited.is_none()) else {
            return false;
        };
        let inherited = stream.inherited.take();
        let current = Current { number, opening: stream.opening.clone(), events: stream.events, owner: None };
        if let Some(former) = self.current.replace(current) {
            self.open.entry(former.number).and_modify(|stream| stream.events = former.events);
        }
        self.append(&Record::Control(Control::Switch(number)));
        inherited.inspect(|history| self.append(history));
        true
    }

    fn write(&mut self, number: u32, control: Control) {
        if self.switch_to(number, matches!(control, Control::Dataset(_) | Control::Transfer(_))) {
            self.append(&Record::Control(control));
        }
    }

    #[inline]
    fn write_event(&mut self, number: u32, event: Event) -> Option<()> {
        let entry = if let Event::Protect(entry) | Event::Insert(entry) = event { Some(entry) } else { None };
        self.switch_to(number, entry.is_some()).then_some(())?;
        let current = self.current.as_mut().filter(|current| current.opening.is_traced())?;
        current.events += 1;
        (self.last_used, self.has_changed) = (number, true);
        // HDF5 tags each entry with its object's address. A header and its chunks need no tag.
        match (entry, current.opening.library.H5CX_get_tag) {
            (Some(entry), _) if entry.kind == HEADER => last_seen::note_header(number, entry.address),
            (Some(entry), Some(get_tag)) if entry.kind != HEADER_CHUNK => {
                // SAFETY: HDF5 writes its trace inside a call of its API, where this only reads a field.
                let owner = unsafe { get_tag() };
                if current.owner.replace(owner) != Some(owner) {
                    self.append(&Record::Event(Event::Owner(owner)));
                }
            }
            _ => {}
        }
        self.append(&Record::Event(event));
        Some(())
    }

    fn append(&mut self, record: &Record) {
        if self.cut_short {
            return;
        }
        if self.spool.is_none() {
            self.spool = Spool::create();
        }
        if self.spool.as_mut().and_then(|spool| spool.write(record)).is_none() {
            self.cut_short = true;
            session::get().count(Counter::CutShort);
        }
    }

    fn events_of(&self, number: u32) -> Option<u64> {
        let current = self.current.as_ref().filter(|current| current.number == number);
        let stream = self.open.get(&number).filter(|stream| stream.opening.is_traced())?;
        Some(current.map_or(stream.events, |current| current.events))
    }

    fn find(&self, library: &Library, matches: impl Fn(&Stream) -> bool) -> Option<u32> {
        let current = self.current.as_ref().and_then(|current| self.open.get_key_value(&current.number));
        let mut candidates = current.into_iter().chain(self.open.iter().rev());
        Some(*candidates.find(|(_, stream)| std::ptr::eq(stream.opening.library, library) && matches(stream))?.0)
    }

    /// `linked` is the path of a file that HDF5 reached from that of `opening`.
    fn start(&mut self, opening: Arc<Opening>, linked: Option<Vec<u8>>) -> u32 {
        // Outside the lock's value, so that a child which starts afresh reuses no number of a trace that it inherited.
        static STREAMS_STARTED: AtomicU32 = AtomicU32::new(0);
        let number = STREAMS_STARTED.fetch_add(1, Relaxed).wrapping_add(1);
        let path = linked.clone().unwrap_or(opening.path.clone());
        let controls = [
            Some(Control::Open { path: path.clone() }),
            linked.map(|_| Control::LinkedFrom(opening.path.clone())),
            Some(Control::FileInfo(opening.info)),
            Some(Control::Configure(Box::new(opening.configuration.clone()))),
            (!opening.free_lists).then_some(Control::NoFreeLists),
        ];
        let stream = Stream { opening, paths: vec![path], inode: None, ids: Vec::new(), events: 0, inherited: None };
        self.open.insert(number, stream);
        controls.into_iter().flatten().for_each(|control| self.write(number, control));
        number
    }
}

/// A recording with a hole would mislead, so it ends where a lock first fails.
#[cold]
pub fn interrupt() {
    static IS_REPORTED: AtomicBool = AtomicBool::new(false);
    STREAMS.poison();
    if !IS_REPORTED.swap(true, Relaxed) {
        session::get().count(Counter::Interrupted);
    }
}

#[inline]
fn with<R>(work: impl FnOnce(&mut Streams) -> Option<R>) -> Option<R> {
    STREAMS.with(work).ok_or_else(interrupt).ok()?
}

fn replace_opening(opening: Option<Arc<Opening>>) -> Option<Arc<Opening>> {
    let former = OPENING.replace(opening.map_or(std::ptr::null(), Arc::into_raw));
    // SAFETY: only the line above stores a pointer there.
    (!former.is_null()).then(|| unsafe { Arc::from_raw(former) })
}

/// Runs `open`, and ties the identifier that it returns to the cache that it made or joined.
pub fn watch_open(opening: Opening, open: impl FnOnce() -> Id) -> (Id, Option<u32>) {
    let opening = Arc::new(opening);
    // A connector or a driver may open files of its own inside the call.
    let outer = (replace_opening(Some(opening.clone())), STARTED.take());
    let id = open();
    replace_opening(outer.0);
    let started = STARTED.replace(outer.1);
    if id < 0 {
        return (id, None);
    }
    let inode = std::fs::metadata(OsStr::from_bytes(&opening.path)).ok().map(|file| (file.dev(), file.ino()));
    let number = with(|streams| {
        let number = started
            .or_else(|| streams.find(opening.library, |stream| inode.is_some() && stream.inode == inode))
            .or_else(|| (!opening.is_traced()).then(|| streams.start(opening.clone(), None)))?;
        let stream = streams.open.get_mut(&number)?;
        stream.inode = inode;
        stream.ids.push(id);
        if !stream.paths.contains(&opening.path) {
            stream.paths.push(opening.path.clone());
        }
        Some(number)
    });
    (id, number)
}

/// The stream for a trace that HDF5 is opening, or 0 if it is not to be recorded.
pub fn start_traced() -> u32 {
    let number = match replace_opening(None) {
        Some(opening) => {
            with(|streams| Some(streams.start(opening, None))).inspect(|&number| STARTED.set(Some(number)))
        }
        None => with(|streams| {
            let holder = streams.open.get(&streams.last_used).or(streams.open.values().next_back())?.opening.clone();
            let path = last_seen::take_last_path().unwrap_or(b"(a file reached by a link)".into());
            Some(streams.start(holder, Some(path)))
        }),
    };
    number.unwrap_or(0)
}

pub fn end(stream: u32) {
    with(|streams| {
        streams.write(stream, Control::Close { unix_nanos: session::unix_nanos() });
        streams.current.take_if(|current| current.number == stream);
        streams.open.remove(&stream)
    });
}

/// The stream of a valid identifier of a file, or of an object in one.
pub fn of_file(library: &Library, file: Id) -> Option<u32> {
    with(|streams| streams.find(library, |stream| stream.ids.contains(&file)))
        .or_else(|| of_path(library, &library.file_name(file)?))
}

pub fn of_path(library: &Library, path: &[u8]) -> Option<u32> {
    with(|streams| streams.find(library, |stream| stream.paths.iter().any(|known| known == path)))
}

pub fn forget_id(stream: u32, file: Id) {
    with(|streams| streams.open.get_mut(&stream).map(|stream| stream.ids.retain(|&id| id != file)));
}

/// Whether it has no trace whose closing would end it, and the program has closed the file.
pub fn is_untraced_and_closed(stream: u32) -> bool {
    with(|streams| streams.open.get(&stream).map(|stream| !stream.opening.is_traced() && stream.ids.is_empty()))
        == Some(true)
}

/// The open streams that this process has used itself.
pub fn all() -> Vec<(u32, Arc<Opening>)> {
    let own = |streams: &mut Streams| {
        let used = streams.open.iter().filter(|(_, stream)| stream.inherited.is_none());
        Some(used.map(|(&number, stream)| (number, stream.opening.clone())).collect())
    };
    with(own).unwrap_or_default()
}

/// Does nothing once the stream has ended.
pub fn write(stream: u32, control: Control) {
    with(|streams| {
        streams.write(stream, control);
        Some(())
    });
}

#[inline]
pub fn write_event(stream: u32, event: Event) {
    with(|streams| streams.write_event(stream, event));
}

/// Writes the real cache's state, unless another thread uses the cache while it is being asked for.
pub fn write_state(library: &Library, stream: u32, file: Id, record: fn(Checkpoint) -> Control) -> Option<()> {
    let events = with(|streams| streams.events_of(stream))?;
    let state = library.cache_state(file)?;
    with(|streams| (streams.events_of(stream)? == events).then(|| streams.write(stream, record(state))))
}

pub fn checkpoint_open_files(library: &Library) {
    for file in library.open_files() {
        of_file(library, file).and_then(|stream| write_state(library, stream, file, Control::Checkpoint));
    }
}

pub fn add_features(stream: u32, features: u32) {
    if let Some(opening) = opening_of(stream).filter(|_| features != 0) {
        write(stream, Control::FileInfo(FileInfo { features, ..opening.info }));
    }
}

pub fn opening_of(stream: u32) -> Option<Arc<Opening>> {
    with(|streams| Some(streams.open.get(&stream)?.opening.clone()))
}

/// The stream last used and its file, if h5py has used that since this was last asked.
pub fn changed_by_h5py(library: &Library) -> Option<(u32, Id)> {
    with(|streams| {
        let Stream { opening, ids, .. } = streams.open.get(&streams.last_used)?;
        let is_its = opening.info.interface == Interface::H5py && std::ptr::eq(opening.library, library);
        (is_its && std::mem::take(&mut streams.has_changed)).then_some((streams.last_used, *ids.last()?))
    })
}

/// The child shares the parent's window, so it lets go of it, and starts a spool of its own when it needs one.
///
/// # Safety
/// The process must have no other thread.
pub unsafe fn after_fork_in_child() {
    unsafe { STREAMS.recover_after_fork(NONE) };
    STREAMS.with(|streams| {
        let history = streams.spool.take().and_then(|spool| spool.inherited_state());
        for stream in streams.open.values_mut().filter(|stream| stream.inherited.is_none()) {
            stream.inherited = history.clone();
        }
        streams.current = None;
    });
}
