//! What the hooks of HDF5's private functions do. They run only in releases that were checked, and only in builds that
//! call their own functions through the PLT. A `file` is HDF5's own pointer to an open file.

use crate::hdf5::{Library, Status};
use crate::interpose::Word;
use crate::{layout, session, streams};
use proftune_wire::record::FileInfo;
use proftune_wire::trace_line::Event;
use std::cell::Cell;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    /// The address of the object that was last closed for good.
    static CLOSED: Cell<u64> = const { Cell::new(0) };
    /// While its entries are being evicted: whether the program itself asked for that.
    static EVICTING: Cell<Option<bool>> = const { Cell::new(None) };
    /// The iterations under way, during whose callbacks HDF5 keeps entries protected.
    static ITERATIONS: Cell<u32> = const { Cell::new(0) };
}

unsafe fn stream_of(library: &Library, file: Word) -> Option<u32> {
    session::is_recording().then(|| streams::of_path(library, unsafe { library.open_name(file) }))?
}

unsafe fn record(library: &Library, file: Word, event: Event) {
    if let Some(stream) = unsafe { stream_of(library, file) } {
        streams::write_event(stream, event);
    }
}

/// Every change of a list's configuration comes here, which shows that these hooks work.
pub fn reached(library: &Library, real: impl FnOnce() -> Status) -> Status {
    library.is_hooked_inside.store(true, Relaxed);
    real()
}

/// The part of `H5Dget_create_plist` that reads the object's header, for properties that the preload does not need.
pub fn read_header(real: impl FnOnce() -> Status) -> Status {
    if layout::IS_ASKING.get() { 0 } else { real() }
}

pub fn object_closed(address: u64, status: Status) -> Status {
    CLOSED.set(address);
    status
}

pub fn iterate(real: impl FnOnce() -> Status) -> Status {
    let outer = ITERATIONS.replace(ITERATIONS.get() + 1);
    let status = real();
    ITERATIONS.set(outer);
    status
}

/// HDF5 asks this as it closes a dataset or group. Answering here, and not in the access list, keeps two opens of one
/// file from disagreeing, which would make the second fail.
pub unsafe fn evicts_on_close(library: &Library, file: Word, own: bool) -> bool {
    // Under MPI, evicting would be a collective call. Single-writer access has its own order of flushes.
    if unsafe { library.is_shared(file) } {
        return own;
    }
    // HDF5 fails, or crashes, if it evicts while entries are protected.
    if ITERATIONS.get() > 0 {
        if let Some(stream) = unsafe { stream_of(library, file) } {
            streams::add_features(stream, FileInfo::CLOSES_IN_ITERATION);
        }
        if !own {
            return false;
        }
    }
    let evicts = session::get().settings.evict_on_close_for(unsafe { library.open_name(file) }).unwrap_or(own);
    EVICTING.set(evicts.then_some(own));
    if !evicts {
        unsafe { record(library, file, Event::Closed { address: CLOSED.get(), own, in_force: false }) };
    }
    evicts
}

pub unsafe fn object_flushed(library: &Library, file: Word, address: u64, status: Status) -> Status {
    if status >= 0 && EVICTING.get().is_none() {
        unsafe { record(library, file, Event::FlushObject(address)) };
    }
    status
}

/// The event follows the lines that the evictions cause, as a protect's does.
pub unsafe fn object_evicted(library: &Library, file: Word, address: u64, status: Status) -> Status {
    let closed = EVICTING.take().map(|own| Event::Closed { address, own, in_force: true });
    if status >= 0 {
        unsafe { record(library, file, closed.unwrap_or(Event::EvictObject(address))) };
    }
    status
}

pub unsafe fn all_evicted(library: &Library, file: Word, status: Status) -> Status {
    if status >= 0 {
        unsafe { record(library, file, Event::EvictAll) };
    }
    status
}
