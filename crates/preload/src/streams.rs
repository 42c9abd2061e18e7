//! The caches being recorded. HDF5 opens one trace stream for each, which is how they are told apart.

use crate::datasets::{self, DATASETS};
use crate::hdf5::{Id, Library};
use crate::last_seen;
use crate::lock::Lock;
use crate::session;
use crate::spool::Spool;
use crate::sys;
use proftune_settings::ChunkCache;
use proftune_wire::record::{Caller, Configuration, Control, Record, Traits};
use proftune_wire::session::Counter;
use proftune_wire::trace_line::{self, Event, Line};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::sync::{Arc, Once};

/// What an open is about to use, for the stream that HDF5 may start during it.
pub struct Opening {
    pub library: &'static Library,
    pub path: Vec<u8>,
    pub configuration: Configuration,
    /// The program's own.
    pub chunk_cache: ChunkCache,
    pub traits: Traits,
    pub free_lists: bool,
}

struct Stream {
    /// A file reached by a link passes through no hook, and shares that of the file that holds the link.
    opening: Arc<Opening>,
    /// The spellings that the file was opened by.
    paths: Vec<Vec<u8>>,
    inode: Option<(u64, u64)>,
    latest_id: Option<Id>,
    /// Set in a forked child until it first uses the cache.
    inherited: Option<Record>,
}

struct Streams {
    open: BTreeMap<u32, Stream>,
    started: u32,
    /// The stream that the spool's last record was about.
    current: Option<u32>,
    spool: Option<Spool>,
    cut_short: bool,
    /// The next three are of the current stream.
    library: Option<&'static Library>,
    owner: Option<u64>,
    has_changed: bool,
    /// That of the file that was last opened or used.
    latest_opening: Option<Arc<Opening>>,
}

static STREAMS: Lock<Streams> = Lock::new(Streams {
    open: BTreeMap::new(),
    started: 0,
    current: None,
    spool: None,
    cut_short: false,
    library: None,
    owner: None,
    has_changed: false,
    latest_opening: None,
});

thread_local! {
    // A pointer to the caller's stack, since a value with a destructor would be gone before `atexit` handlers run.
    static OPENING: Cell<*const Arc<Opening>> = const { Cell::new(std::ptr::null()) };
    static STARTED: Cell<Option<u32>> = const { Cell::new(None) };
}

const HEADER: u8 = 5;
const HEADER_CHUNK: u8 = 6;

impl Streams {
    fn write(&mut self, stream: u32, record: &Record) {
        if self.current != Some(stream) {
            let Some(entry) = self.open.get_mut(&stream) else { return };
            // A child that only closes what it inherited has nothing to tell.
            if entry.inherited.is_some() && !matches!(record, Record::Event(Event::Protect(_) | Event::Insert(_))) {
                return;
            }
            let inherited = entry.inherited.take();
            (self.current, self.library, self.owner) = (Some(stream), Some(entry.opening.library), None);
            self.latest_opening = Some(entry.opening.clone());
            self.append(&Record::Control(Control::Switch(stream)));
            inherited.inspect(|history| self.append(history));
        }
        if let Record::Event(event) = record {
            self.note(stream, event);
        }
        self.append(record);
    }

    /// HDF5 tags each entry with its object's address. A header and its chunks need no tag.
    fn note(&mut self, stream: u32, event: &Event) {
        self.has_changed = true;
        match event {
            Event::Protect(entry) | Event::Insert(entry) if entry.kind == HEADER => {
                last_seen::note_header(stream, entry.address)
            }
            Event::Protect(entry) | Event::Insert(entry) if entry.kind != HEADER_CHUNK => {
                let get_tag =
                    self.library.and_then(|library| library.H5CX_get_tag.filter(|_| library.has_known_insides()));
                // SAFETY: HDF5 writes its trace inside a call of its API, where this only reads a field.
                let owner = get_tag.map(|get_tag| unsafe { get_tag() });
                if let Some(owner) = owner.filter(|&owner| self.owner.replace(owner) != Some(owner)) {
                    self.append(&Record::Event(Event::Owner(owner)));
                }
            }
            _ => {}
        }
    }

    fn append(&mut self, record: &Record) {
        if self.cut_short {
            return;
        }
        if self.spool.is_none() {
            self.spool = sys::keeping_errno(|| session::get().spool_folder.as_deref().and_then(Spool::create));
        }
        if self.spool.as_mut().and_then(|spool| spool.write(record)).is_none() {
            self.cut_short = true;
            session::get().count(Counter::CutShort);
        }
    }

    fn find(&mut self, library: &Library, matches: impl Fn(&Stream) -> bool) -> Option<(u32, &mut Stream)> {
        let current = self.current.and_then(|number| self.open.get_key_value(&number));
        let mut candidates = current.into_iter().chain(self.open.iter().rev());
        let (&number, _) =
            candidates.find(|(_, stream)| std::ptr::eq(stream.opening.library, library) && matches(stream))?;
        Some((number, self.open.get_mut(&number)?))
    }
}

/// Runs `open`, and ties the identifier that it returns to the cache that it made or joined.
pub fn watch_open(opening: Opening, open: impl FnOnce() -> Id) -> Id {
    let opening = Arc::new(opening);
    OPENING.set(&opening);
    let id = open();
    OPENING.set(std::ptr::null());
    let started = STARTED.take();
    if id < 0 {
        return id;
    }
    let metadata = sys::keeping_errno(|| std::fs::metadata(OsStr::from_bytes(&opening.path)));
    let inode = metadata.ok().map(|metadata| (metadata.dev(), metadata.ino()));
    STREAMS.with(|streams| {
        let stream = match started {
            Some(number) => streams.open.get_mut(&number),
            None => {
                streams.find(opening.library, |stream| inode.is_some() && stream.inode == inode).map(|found| found.1)
            }
        };
        if let Some(stream) = stream {
            (stream.inode, stream.latest_id) = (inode, Some(id));
            if !stream.paths.contains(&opening.path) {
                stream.paths.push(opening.path.clone());
            }
        }
    });
    id
}

/// The stream of a valid identifier of a file, or of an object in one.
pub fn of_file(library: &Library, file: Id) -> Option<u32> {
    let find = |matches: &dyn Fn(&Stream) -> bool| STREAMS.with(|streams| Some(streams.find(library, matches)?.0));
    find(&|stream| stream.latest_id == Some(file)).or_else(|| {
        let path = library.file_name(file)?;
        find(&|stream| stream.paths.contains(&path))
    })
}

/// The libraries that have a recorded file open.
pub fn libraries() -> Vec<&'static Library> {
    let mut libraries: Vec<_> =
        STREAMS.with(|streams| streams.open.values().map(|stream| stream.opening.library).collect());
    libraries.sort_by_key(|&library| std::ptr::from_ref(library));
    libraries.dedup_by(|a, b| std::ptr::eq(*a, *b));
    libraries
}

/// Does nothing once the stream has ended.
pub fn write(stream: u32, control: Control) {
    STREAMS.with(|streams| streams.write(stream, &Record::Control(control)));
}

/// `record` is given the stream's traits.
pub fn write_by_name(library: &Library, path: &[u8], record: impl FnOnce(Traits) -> Record) {
    STREAMS.with(|streams| {
        let found = streams.find(library, |stream| stream.paths.iter().any(|known| known == path));
        if let Some((number, traits)) = found.map(|(number, stream)| (number, stream.opening.traits)) {
            streams.write(number, &record(traits));
        }
    });
}

pub fn add_feature(stream: u32, features: u32) {
    if let Some(opening) = opening_of(stream) {
        write(stream, Control::Traits(Traits { features, ..opening.traits }));
    }
}

pub fn opening_of(stream: u32) -> Option<Arc<Opening>> {
    STREAMS.with(|streams| Some(streams.open.get(&stream)?.opening.clone()))
}

/// The current stream and its file, if h5py has used that since this was last asked.
pub fn changed_by_h5py(library: &Library) -> Option<(u32, Id)> {
    session::get().spool_folder.as_ref()?;
    STREAMS.with(|streams| {
        let (number, stream) = streams.open.get_key_value(&streams.current?)?;
        let is_its = stream.opening.traits.caller == Caller::H5py && std::ptr::eq(stream.opening.library, library);
        (is_its && std::mem::take(&mut streams.has_changed)).then_some((*number, stream.latest_id?))
    })
}

/// A `FILE` for HDF5 to write a new cache's trace to.
pub fn start() -> *mut sys::Stream {
    static FORK_HANDLERS: Once = Once::new();
    FORK_HANDLERS.call_once(|| _ = sys::pthread_atfork(before_fork, in_parent, in_child));
    // SAFETY: `watch_open` clears the pointer before the opening goes away.
    let announced = unsafe { OPENING.replace(std::ptr::null()).as_ref() };
    let number = STREAMS.with(|streams| {
        streams.started = streams.started.wrapping_add(1);
        let number = streams.started;
        if announced.is_some() {
            streams.latest_opening = announced.cloned();
            STARTED.set(Some(number));
        }
        let Some(opening) = streams.latest_opening.clone() else { return number };
        let linked =
            announced.is_none().then(|| last_seen::take_last_path().unwrap_or(b"(a file reached by a link)".into()));
        let path = linked.clone().unwrap_or(opening.path.clone());
        let stream = Stream {
            opening: opening.clone(),
            paths: vec![path.clone()],
            inode: None,
            latest_id: None,
            inherited: None,
        };
        streams.open.insert(number, stream);
        let controls = [
            Some(Control::Open { path }),
            linked.map(|_| Control::HeldBy(opening.path.clone())),
            Some(Control::Traits(opening.traits)),
            Some(Control::Configure(Box::new(opening.configuration.clone()))),
            (!opening.free_lists).then_some(Control::NoFreeLists),
        ];
        controls.into_iter().flatten().for_each(|control| streams.write(number, &Record::Control(control)));
        number
    });
    let functions = sys::CookieFunctions { read: 0, write: take_lines, seek: 0, close: end };
    // SAFETY: the cookie is a number that is never dereferenced.
    unsafe { sys::fopencookie(number as usize as *mut c_void, c"w".as_ptr(), functions) }
}

/// HDF5 makes the stream unbuffered, so each call brings whole lines.
unsafe extern "C" fn take_lines(cookie: *mut c_void, text: *const u8, length: usize) -> isize {
    // SAFETY: stdio passes `length` readable bytes.
    let line = unsafe { std::slice::from_raw_parts(text, length) };
    if let Some(Line::Event(event)) = trace_line::parse(line) {
        STREAMS.with(|streams| streams.write(cookie as usize as u32, &Record::Event(event)));
    }
    length as isize
}

unsafe extern "C" fn end(cookie: *mut c_void) -> c_int {
    let stream = cookie as usize as u32;
    STREAMS.with(|streams| {
        streams.write(stream, &Record::Control(Control::Close { unix_nanos: session::unix_nanos() }));
        streams.open.remove(&stream);
        streams.current = None;
    });
    datasets::end_stream(stream);
    0
}

extern "C" fn before_fork() {
    STREAMS.acquire();
    DATASETS.acquire();
}

extern "C" fn in_parent() {
    // SAFETY: `before_fork` acquired the locks on this thread.
    unsafe {
        DATASETS.release();
        STREAMS.release();
    }
}

/// The child shares the parent's window, so it lets go of it and starts a spool of its own when it needs one.
extern "C" fn in_child() {
    in_parent();
    STREAMS.with(|streams| {
        let history = streams.spool.take().and_then(|spool| spool.bequest());
        for stream in streams.open.values_mut().filter(|stream| stream.inherited.is_none()) {
            stream.inherited = history.clone();
        }
        streams.current = None;
    });
}
