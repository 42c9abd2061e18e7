//! The file functions that the recorder stands in front of. Without a libhdf5 behind them, they fail.
//!
//! SAFETY, throughout: each hook has the signature of the function that it replaces, and passes its arguments on.

use crate::access_list::{AccessList, settle};
use crate::hdf5::{Id, Library, Status, Text};
use crate::internal_hooks::CACHE_OWNERS;
use crate::questions::SINGLE_WRITER;
use crate::streams::{self, Opening};
use crate::{dataset_hooks, locate, session, sys};
use proftune_settings::CacheConfig;
use proftune_wire::record::{Control, Traits};
use proftune_wire::session::Counter;
use std::ffi::{CStr, OsStr, c_int, c_uint};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::Ordering::Relaxed;

const READ_WRITE: c_uint = 1;
const TRUNCATE: c_uint = 2;
const EXCLUSIVE: c_uint = 4;
const WRITING: c_uint = READ_WRITE | TRUNCATE | EXCLUSIVE;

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
    let Some(list) = (!path.is_null()).then(|| AccessList::new(library, access)).flatten() else {
        return real(library, access);
    };
    let (session, path) = (session::get(), unsafe { CStr::from_ptr(path) }.to_bytes());
    let settings = session.settings_for(path, list.is_parallel);
    let (configuration, recording) = list.apply(&settings);
    CACHE_OWNERS.with(Vec::clear);
    let file = match recording {
        true => {
            let (traits, free_lists) = (traits_of(library, flags, list.is_parallel), library.has_free_lists());
            let opening = Opening {
                library,
                path: path.into(),
                configuration,
                chunk_cache: list.chunk_cache,
                traits,
                free_lists,
            };
            streams::watch_open(opening, || real(library, list.id))
        }
        false => real(library, list.id),
    };
    if file < 0 {
        return file;
    }
    if let Some(stream) = stream_of(library, file).filter(|_| library.has_cache_image(list.id, file)) {
        streams::add_feature(stream, Traits::CACHE_IMAGE);
    }
    let can_evict = library.is_hooked_inside.load(Relaxed) && !list.is_parallel && flags & SINGLE_WRITER == 0;
    if settings.evict_on_close() == Some(true) && !can_evict {
        session.count(Counter::Unevicted);
    }
    sys::keeping_errno(|| session.note_opened(OsStr::from_bytes(path).as_ref(), flags & WRITING != 0, library));
    session.count(Counter::Opens);
    // Registered after the library's own handler, this one runs before it, while the files are still open.
    library.exit_handler.call_once(|| _ = sys::atexit(checkpoint_open_files));
    file
}

fn traits_of(library: &Library, flags: c_uint, is_parallel: bool) -> Traits {
    let features = [
        (Traits::WRITABLE, flags & WRITING != 0),
        (Traits::PARALLEL, is_parallel),
        (Traits::SINGLE_WRITER, flags & SINGLE_WRITER != 0),
    ];
    let features = features.into_iter().filter_map(|(feature, has)| has.then_some(feature)).sum();
    Traits { version: library.version, caller: sys::keeping_errno(locate::kind_of_caller), features }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn H5Fstart_swmr_write(file: Id) -> Status {
    let Some(library) = locate::library() else { return -1 };
    stream_of(library, file).inspect(|&stream| streams::add_feature(stream, Traits::SINGLE_WRITER));
    library.H5Fstart_swmr_write.map_or(-1, |real| unsafe { real(file) })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn H5Fset_mdc_config(file: Id, config: *const CacheConfig) -> Status {
    let Some(library) = locate::library() else { return -1 };
    let Some(own) = unsafe { config.as_ref() }.filter(|own| own.validate().is_ok() && library.is_file(file)) else {
        return unsafe { (library.H5Fset_mdc_config)(file, config) };
    };
    // Whether the file is a parallel one cannot be asked without a collective call.
    let settings = session::get().settings_for(&library.file_name(file).unwrap_or_default(), true);
    let (stream, configuration) = (stream_of(library, file), settle(own.clone(), &settings));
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
    if library.is_file(id) && unsafe { (library.H5Iget_ref)(id) } == 1 {
        return close(library, id, real);
    }
    let left = dataset_hooks::closed(library, id, real());
    // Python's worker processes end without a close, so the last state that was seen has to serve.
    if let Some((stream, file)) = (left >= 0).then(|| streams::changed_by_h5py(library)).flatten()
        && let Some(state) = library.is_file(file).then(|| library.cache_state(file)).flatten()
    {
        streams::write(stream, Control::Glance(state));
    }
    left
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
