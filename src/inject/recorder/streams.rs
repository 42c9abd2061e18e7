//! The caches being recorded. HDF5 opens one trace stream for each, which is how they are told apart.

use crate::hdf5::{Id, Library};
use crate::lock::Lock;
use crate::session;
use crate::spool::Spool;
use crate::sys;
use crate::wire::record::{Configuration, Control, Record};
use crate::wire::session::Counter;
use crate::wire::trace_line::{self, Event, Line};
use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::{OsStr, c_int, c_void};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::sync::Once;

/// What an open is about to use, for the stream that HDF5 may start during it.
#[derive(Clone)]
pub struct Opening {
    pub library: &'static Library,
    pub path: Vec<u8>,
    pub configuration: Configuration,
    pub free_lists: bool,
}

struct Stream {
    library: &'static Library,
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
    /// A file reached by a link passes through no hook, and takes after the file that holds the link.
    latest_opening: Option<Opening>,
}

static STREAMS: Lock<Streams> = Lock::new(Streams {
    open: BTreeMap::new(),
    started: 0,
    current: None,
    spool: None,
    cut_short: false,
    latest_opening: None,
});

thread_local! {
    // A pointer to the caller's stack, since a value with a destructor would be gone before `atexit` handlers run.
    static OPENING: Cell<*const Opening> = const { Cell::new(std::ptr::null()) };
    static STARTED: Cell<Option<u32>> = const { Cell::new(None) };
}

impl Streams {
    fn write(&mut self, stream: u32, record: &Record) {
        if self.current != Some(stream) {
            let Some(entry) = self.open.get_mut(&stream) else { return };
            // A child that only closes what it inherited has nothing to tell.
            if entry.inherited.is_some() && !matches!(record, Record::Event(Event::Protect(_) | Event::Insert(_))) {
                return;
            }
            let inherited = entry.inherited.take();
            self.current = Some(stream);
            self.append(&Record::Control(Control::Switch(stream)));
            inherited.inspect(|history| self.append(history));
        }
        self.append(record);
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
        let found =
            self.open.iter_mut().rev().find(|(_, stream)| std::ptr::eq(stream.library, library) && matches(stream));
        found.map(|(&number, stream)| (number, stream))
    }
}

/// Runs `open`, and ties the identifier that it returns to the cache that it made or joined.
pub fn watch_open(opening: &Opening, open: impl FnOnce() -> Id) -> Id {
    OPENING.set(opening);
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

/// The stream of a valid file identifier.
pub fn of_file(library: &Library, file: Id) -> Option<u32> {
    let find = |matches: &dyn Fn(&Stream) -> bool| STREAMS.with(|streams| Some(streams.find(library, matches)?.0));
    find(&|stream| stream.latest_id == Some(file)).or_else(|| {
        let path = library.file_name(file)?;
        find(&|stream| stream.paths.contains(&path))
    })
}

/// The libraries that have a recorded file open.
pub fn libraries() -> Vec<&'static Library> {
    let mut libraries: Vec<_> = STREAMS.with(|streams| streams.open.values().map(|stream| stream.library).collect());
    libraries.sort_by_key(|&library| std::ptr::from_ref(library));
    libraries.dedup_by(|a, b| std::ptr::eq(*a, *b));
    libraries
}

/// Does nothing once the stream has ended.
pub fn write(stream: u32, control: Control) {
    STREAMS.with(|streams| streams.write(stream, &Record::Control(control)));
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
        if let Some(Opening { library, mut path, configuration, free_lists }) = streams.latest_opening.clone() {
            if announced.is_none() {
                path = b"(a file reached by a link)".into();
            }
            streams
                .open
                .insert(number, Stream { library, paths: vec![], inode: None, latest_id: None, inherited: None });
            streams.write(number, &Record::Control(Control::Open { path }));
            streams.write(number, &Record::Control(Control::Configure(Box::new(configuration))));
            if !free_lists {
                streams.write(number, &Record::Control(Control::NoFreeLists));
            }
        }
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
    0
}

extern "C" fn before_fork() {
    STREAMS.acquire();
}

extern "C" fn in_parent() {
    // SAFETY: `before_fork` acquired the lock on this thread.
    unsafe { STREAMS.release() };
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
