//! The HDF5 functions that the recorder stands in front of. Without a libhdf5 behind them, they fail.
//!
//! SAFETY, throughout: each hook has the signature of the function that it replaces, and passes its arguments on.

use crate::cache::config::CacheConfig;
use crate::hdf5::{Id, Library, LogProtect, Status};
use crate::libc_hooks::{TRACE_NAME, is_trace_name};
use crate::lock::Lock;
use crate::streams::{self, Opening};
use crate::wire::record::{Configuration, Control};
use crate::wire::session::Counter;
use crate::{locate, session, sys};
use std::ffi::{CStr, OsStr, c_char, c_int, c_uint, c_void};
use std::os::unix::ffi::OsStrExt;

type Text = *const c_char;

const READ_WRITE: c_uint = 1;
const TRUNCATE: c_uint = 2;
const EXCLUSIVE: c_uint = 4;

#[unsafe(no_mangle)]
unsafe extern "C" fn H5Fopen(path: Text, flags: c_uint, access: Id) -> Id {
    unsafe { open(path, flags, access, |hdf5, access| (hdf5.H5Fopen)(path, flags, access)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn H5Fcreate(path: Text, flags: c_uint, creation: Id, access: Id) -> Id {
    unsafe { open(path, creating(flags), access, |hdf5, access| (hdf5.H5Fcreate)(path, flags, creation, access)) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn H5Fopen_async(
    file: Text,
    caller: Text,
    line: c_uint,
    path: Text,
    flags: c_uint,
    access: Id,
    events: Id,
) -> Id {
    unsafe {
        open(path, flags, access, |hdf5, access| {
            hdf5.H5Fopen_async.map_or(-1, |real| real(file, caller, line, path, flags, access, events))
        })
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn H5Fcreate_async(
    file: Text,
    caller: Text,
    line: c_uint,
    path: Text,
    flags: c_uint,
    creation: Id,
    access: Id,
    events: Id,
) -> Id {
    unsafe {
        open(path, creating(flags), access, |hdf5, access| {
            hdf5.H5Fcreate_async.map_or(-1, |real| real(file, caller, line, path, flags, creation, access, events))
        })
    }
}

fn creating(flags: c_uint) -> c_uint {
    if flags & TRUNCATE == 0 { flags | EXCLUSIVE } else { flags }
}

unsafe fn open(path: Text, flags: c_uint, access: Id, real: impl FnOnce(&Library, Id) -> Id) -> Id {
    let Some(library) = locate::library() else { return -1 };
    let Some(list) = (!path.is_null()).then(|| library.copy_access_list(access)).flatten() else {
        return real(library, access);
    };
    let (session, path) = (session::get(), unsafe { CStr::from_ptr(path) }.to_bytes());
    let watched = sys::keeping_errno(|| session.look_at(OsStr::from_bytes(path).as_ref()));
    let configuration = settle(library.config_of(list));
    let mut config = configuration.in_force.clone();
    let has_own_log = config.open_trace_file.get() || library.logs_as_json(list);
    let recording = session.spool_folder.is_some() && !has_own_log;
    if recording {
        config.open_trace_file = true.into();
        for (slot, &byte) in config.trace_file_name.iter_mut().zip(TRACE_NAME.to_bytes_with_nul()) {
            *slot = byte as c_char;
        }
    } else if session.spool_folder.is_some() {
        session.count(Counter::OwnTraces);
    }
    // An older library may have accepted a value that is refused here; it then keeps the list as it is.
    if config.validate().is_ok() {
        unsafe { (library.H5Pset_mdc_config)(list, &config) };
    }
    CACHE_OWNERS.with(Vec::clear);
    let file = match recording {
        true => streams::watch_open(
            &Opening { library, path: path.into(), configuration, free_lists: library.has_free_lists() },
            || real(library, list),
        ),
        false => real(library, list),
    };
    sys::keeping_errno(|| library.close_list_keeping_errors(list));
    if let Some((path, before)) = watched.filter(|_| file >= 0) {
        // The family and split drivers keep a file under other names, so an update there is taken to change it.
        let hidden_update = before.is_none() && flags & (READ_WRITE | TRUNCATE | EXCLUSIVE) == READ_WRITE;
        let before = if hidden_update { Some([0; 4]) } else { before };
        if before.is_some() || flags & (TRUNCATE | EXCLUSIVE) != 0 {
            sys::keeping_errno(|| session.note_opened(path, before, flags & TRUNCATE != 0));
        }
    }
    if file >= 0 {
        session.count(Counter::Opens);
        // Registered after the library's own handler, this one runs before it, while the files are still open.
        library.exit_handler.call_once(|| _ = sys::atexit(checkpoint_open_files));
    }
    file
}

fn settle(mut own: CacheConfig) -> Configuration {
    // A list from H5Fget_access_plist still asks for the recorder's trace.
    if own.trace_file_name.contains(&0) && unsafe { is_trace_name(own.trace_file_name.as_ptr()) } {
        own.open_trace_file = false.into();
        own.trace_file_name.fill(0);
    }
    Configuration { in_force: session::get().settle(&own), own }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn H5Fset_mdc_config(file: Id, config: *const CacheConfig) -> Status {
    let Some(library) = locate::library() else { return -1 };
    let Some(own) = unsafe { config.as_ref() }.filter(|own| own.validate().is_ok() && library.is_file(file)) else {
        return unsafe { (library.H5Fset_mdc_config)(file, config) };
    };
    let (stream, configuration) = (stream_of(library, file), settle(own.clone()));
    let mut config = configuration.in_force.clone();
    if stream.is_some() && config.open_trace_file.get() {
        // The program wants the cache's one trace for itself, so the recording of this file ends here.
        config.close_trace_file = true.into();
        session::get().count(Counter::OwnTraces);
    }
    let status = unsafe { (library.H5Fset_mdc_config)(file, &config) };
    if let Some(stream) = stream.filter(|_| status >= 0) {
        streams::write(stream, Control::Configure(Box::new(configuration)));
    }
    status
}

/// This call moves the end of the epoch, and leaves no line in the trace.
#[unsafe(no_mangle)]
unsafe extern "C" fn H5Freset_mdc_hit_rate_stats(file: Id) -> Status {
    let Some(library) = locate::library() else { return -1 };
    if let Some(stream) = stream_of(library, file) {
        streams::write(stream, Control::ResetHitRate);
    }
    unsafe { (library.H5Freset_mdc_hit_rate_stats)(file) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn H5Fclose(file: Id) -> Status {
    let Some(library) = locate::library() else { return -1 };
    close(library, file, || unsafe { (library.H5Fclose)(file) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn H5Fclose_async(source: Text, caller: Text, line: c_uint, file: Id, events: Id) -> Status {
    let Some(library) = locate::library() else { return -1 };
    close(library, file, || {
        library.H5Fclose_async.map_or(-1, |real| unsafe { real(source, caller, line, file, events) })
    })
}

/// h5py closes its files this way.
#[unsafe(no_mangle)]
unsafe extern "C" fn H5Idec_ref(id: Id) -> c_int {
    let Some(library) = locate::library() else { return -1 };
    let real = || unsafe { (library.H5Idec_ref)(id) };
    if library.is_file(id) && unsafe { (library.H5Iget_ref)(id) } == 1 { close(library, id, real) } else { real() }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn H5close() -> Status {
    let Some(library) = locate::library() else { return -1 };
    checkpoint_open_files();
    unsafe { (library.H5close)() }
}

fn stream_of(library: &Library, file: Id) -> Option<u32> {
    (session::get().spool_folder.is_some() && library.is_file(file)).then(|| streams::of_file(library, file))?
}

fn checkpoint(library: &Library, file: Id) -> Option<u32> {
    let stream = stream_of(library, file)?;
    streams::write(stream, Control::Checkpoint(library.cache_state(file)?));
    Some(stream)
}

fn close(library: &Library, file: Id, real: impl FnOnce() -> c_int) -> c_int {
    let stream = checkpoint(library, file);
    session::tally_peak_resident_now_and_then();
    let result = real();
    if let Some(stream) = stream {
        streams::write(stream, Control::StillOpen);
    }
    result
}

extern "C" fn checkpoint_open_files() {
    for library in streams::libraries() {
        for file in library.open_files() {
            checkpoint(library, file);
        }
    }
}

/// With several libraries in the process: the logging function of each cache seen since the last open.
static CACHE_OWNERS: Lock<Vec<(usize, LogProtect)>> = Lock::new(Vec::new());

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
