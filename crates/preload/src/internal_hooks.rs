//! Functions inside HDF5 that the recorder stands in front of. That works in builds that call their own functions
//! through the PLT; in others none of these runs.
//!
//! SAFETY, throughout: each hook passes on its arguments. Those that once had more take four words, whatever they mean.

use crate::hdf5::{Internal, Library, LogProtect, Status};
use crate::lock::Lock;
use crate::{locate, session, streams};
use proftune_wire::record::{Control, Record, Traits};
use proftune_wire::trace_line::Event;
use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    /// The address of the object that was last closed for good.
    static CLOSED: Cell<u64> = const { Cell::new(0) };
    /// While its entries are being evicted: whether the program itself asked for that.
    static EVICTING: Cell<Option<bool>> = const { Cell::new(None) };
    /// The iterations under way, during whose callbacks HDF5 keeps entries protected.
    static ITERATIONS: Cell<u32> = const { Cell::new(0) };
    /// The recorder is asking about a dataset, and must not touch the cache.
    pub static IS_ASKING: Cell<bool> = const { Cell::new(false) };
}

fn pass_on(pick: fn(&Library) -> Option<Internal>, [a, b, c, d]: [usize; 4]) -> (Status, Option<&'static Library>) {
    let library = locate::library();
    let status = library.and_then(pick).map_or(-1, |real| unsafe { real(a, b, c, d) });
    (status, library.filter(|library| status >= 0 && library.has_known_insides()))
}

fn record(library: &Library, file: usize, event: Event) {
    if session::get().spool_folder.is_some() {
        streams::write_by_name(library, unsafe { library.open_name(file) }, |_| Record::Event(event));
    }
}

/// Every change of a list's configuration comes here, which shows that these hooks work.
#[unsafe(no_mangle)]
extern "C" fn H5AC_validate_config(a: usize, b: usize, c: usize, d: usize) -> Status {
    let (status, library) = pass_on(|library| library.H5AC_validate_config, [a, b, c, d]);
    library.inspect(|library| library.is_hooked_inside.store(true, Relaxed));
    status
}

#[unsafe(no_mangle)]
extern "C" fn H5FO_delete(file: usize, address: usize, c: usize, d: usize) -> Status {
    let (status, _) = pass_on(|library| library.H5FO_delete, [file, address, c, d]);
    CLOSED.set(address as u64);
    status
}

macro_rules! iterations {
    ($($name:ident),*) => {$(
        /// It takes nine words, which is the most that any of them has.
        #[unsafe(no_mangle)]
        extern "C" fn $name(a: usize, b: usize, c: usize, d: usize, e: usize, f: usize, g: usize, h: usize, i: usize) -> Status {
            let outer = ITERATIONS.replace(ITERATIONS.get() + 1);
            let status = locate::library().and_then(|library| library.$name).map_or(-1, |real| unsafe { real(a, b, c, d, e, f, g, h, i) });
            ITERATIONS.set(outer);
            status
        }
    )*};
}
iterations!(H5A__dense_iterate, H5D__chunk_iter, H5G__obj_iterate);

/// HDF5 asks this as it closes a dataset or group. Answering here, and not in the access list, keeps two opens of one
/// file from disagreeing, which would make the second fail.
#[unsafe(no_mangle)]
unsafe extern "C" fn H5F_get_evict_on_close(file: usize) -> bool {
    let Some(library) = locate::library() else { return false };
    let own = library.H5F_get_evict_on_close.is_some_and(|real| unsafe { real(file) });
    // Under MPI, evicting would be a collective call. Single-writer access has its own order of flushes.
    if !library.has_known_insides() || unsafe { library.is_shared(file) } {
        return own;
    }
    // HDF5 fails, or crashes, if it evicts while entries are protected.
    if ITERATIONS.get() > 0 || library.H5G__obj_iterate.is_none() {
        let traits =
            |traits| Record::Control(Control::Traits(Traits { features: Traits::CLOSES_IN_ITERATION, ..traits }));
        streams::write_by_name(library, unsafe { library.open_name(file) }, traits);
        if !own {
            return false;
        }
    }
    let evicts = session::get().settings.evict_on_close_for(unsafe { library.open_name(file) }).unwrap_or(own);
    EVICTING.set(evicts.then_some(own));
    if !evicts {
        record(library, file, Event::Closed { address: CLOSED.get(), own, in_force: false });
    }
    evicts
}

#[unsafe(no_mangle)]
extern "C" fn H5AC_flush_tagged_metadata(file: usize, address: usize, c: usize, d: usize) -> Status {
    let (status, library) = pass_on(|library| library.H5AC_flush_tagged_metadata, [file, address, c, d]);
    if let Some(library) = library.filter(|_| EVICTING.get().is_none()) {
        record(library, file, Event::FlushObject(address as u64));
    }
    status
}

/// The event follows the lines that the evictions cause, as a protect's does.
#[unsafe(no_mangle)]
extern "C" fn H5AC_evict_tagged_metadata(file: usize, address: usize, c: usize, d: usize) -> Status {
    let (status, library) = pass_on(|library| library.H5AC_evict_tagged_metadata, [file, address, c, d]);
    if let Some((library, own)) = library.zip(EVICTING.take()) {
        record(library, file, Event::Closed { address: address as u64, own, in_force: true });
    }
    status
}

/// The part of `H5Dget_create_plist` that reads the object's header, for properties that the recorder does not need.
#[unsafe(no_mangle)]
extern "C" fn H5O_get_create_plist(a: usize, b: usize, c: usize, d: usize) -> Status {
    if IS_ASKING.get() { 0 } else { pass_on(|library| library.H5O_get_create_plist, [a, b, c, d]).0 }
}

/// With several libraries in the process: the logging function of each cache seen since the last open.
pub static CACHE_OWNERS: Lock<Vec<(usize, LogProtect)>> = Lock::new(Vec::new());

/// When a protect fails, as it does on a damaged file or a write to a read-only one, HDF5's trace reads the address
/// of the entry that it did not get, and crashes. The line is of no use, so it is left out.
#[unsafe(no_mangle)]
unsafe extern "C" fn H5C_log_write_protect_entry_msg(
    cache: *mut c_void,
    entry: *const c_void,
    kind: c_int,
    flags: c_uint,
    status: Status,
) -> Status {
    if entry.is_null() {
        return 0;
    }
    let real =
        locate::only_library().map_or_else(|| owner_of(cache as usize), |only| only.H5C_log_write_protect_entry_msg);
    real.map_or(0, |real| unsafe { real(cache, entry, kind, flags, status) })
}

fn owner_of(cache: usize) -> Option<LogProtect> {
    CACHE_OWNERS.with(|owners| owners.iter().rfind(|owner| owner.0 == cache).map(|owner| owner.1)).or_else(|| {
        let real = locate::library()?.H5C_log_write_protect_entry_msg?;
        CACHE_OWNERS.with(|owners| owners.push((cache, real)));
        Some(real)
    })
}
