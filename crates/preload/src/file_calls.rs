//! What the hooks of HDF5's file functions do. Each gets the real call as `real`.

use crate::access_list::{AccessList, Tracing, configuration_with};
use crate::hdf5::{Id, Library, Status};
use crate::interpose::Text;
use crate::queries::SINGLE_WRITER;
use crate::streams::{self, Opening};
use crate::{accelerator, block_reads, callers, creation_list, datasets, exit, session};
use proftune_settings::CacheConfig;
use proftune_wire::record::{Control, FileInfo};
use proftune_wire::session::Counter;
use std::ffi::{CStr, c_int, c_uint};
use std::sync::atomic::Ordering::Relaxed;

const READ_WRITE: c_uint = 1;
const TRUNCATE: c_uint = 2;
const EXCLUSIVE: c_uint = 4;
const WRITING: c_uint = READ_WRITE | TRUNCATE | EXCLUSIVE;

/// # Safety
/// `path` must be null or a C string.
pub unsafe fn create(
    library: &'static Library,
    path: Text,
    flags: c_uint,
    access: Id,
    real: impl FnOnce(Id) -> Id,
) -> Id {
    unsafe { open(library, path, flags | READ_WRITE, access, real) }
}

/// # Safety
/// `path` must be null or a C string.
pub unsafe fn open(
    library: &'static Library,
    path: Text,
    flags: c_uint,
    access: Id,
    real: impl FnOnce(Id) -> Id,
) -> Id {
    if path.is_null() {
        return real(access);
    }
    let (session, c_path) = (session::get(), unsafe { CStr::from_ptr(path) });
    let path = c_path.to_bytes();
    // A list is dear to copy, so that is done only if there is something to put in it.
    let needs_list = session::is_recording() || !session.settings.is_empty();
    let file = match needs_list.then(|| AccessList::new(library, access)).flatten() {
        Some(list) => open_with(library, c_path, flags, list, real),
        None => real(access),
    };
    if file < 0 {
        return file;
    }
    if flags & WRITING != 0 {
        session.note_written(path);
    }
    accelerator::file_opened(library, flags, flags & WRITING != 0, access);
    session.count(Counter::Opens);
    if !library.has_opened_a_file.swap(true, Relaxed) {
        session.note_library(library.object.path.to_bytes());
        session::is_recording().then(exit::register);
    }
    file
}

fn open_with(
    library: &'static Library,
    c_path: &CStr,
    flags: c_uint,
    mut list: AccessList,
    real: impl FnOnce(Id) -> Id,
) -> Id {
    let (session, path) = (session::get(), c_path.to_bytes());
    let settings = session.settings_for(path, list.is_parallel);
    creation_list::HAS_PARALLEL_FILE.fetch_or(list.is_parallel, Relaxed);
    let block_size = settings.read_block_size().filter(|_| flags & (WRITING | SINGLE_WRITER) == 0 && !list.is_parallel);
    let real = |list| block_reads::while_opening(c_path.as_ptr(), block_size, || real(list));
    let (configuration, tracing) = list.apply(&settings, flags & WRITING != 0);
    let (file, stream) = if tracing == Tracing::Off {
        (real(list.id), None)
    } else {
        let features = features_of([
            (FileInfo::WRITABLE, flags & WRITING != 0),
            (FileInfo::PARALLEL, list.is_parallel),
            (FileInfo::MPI_BUILD, library.H5Pget_dxpl_mpio.is_some()),
            (FileInfo::SINGLE_WRITER, flags & SINGLE_WRITER != 0),
            (FileInfo::CORE_DRIVER, library.uses_core_driver(list.id)),
            (FileInfo::UNTRACED, tracing == Tracing::Impossible),
        ]);
        let opening = Opening {
            library,
            path: path.into(),
            configuration,
            chunk_cache: list.chunk_cache,
            sieve_size: library.sieve_size_of(list.id),
            info: FileInfo { release: library.release, interface: callers::interface(), features },
            free_lists: library.has_free_lists(),
        };
        streams::watch_open(opening, || real(list.id))
    };
    if file < 0 {
        return file;
    }
    if let Some(stream) = stream {
        let features = features_of([
            (FileInfo::CACHE_IMAGE, library.has_cache_image(list.id, file)),
            (FileInfo::PAGE_BUFFER, library.has_page_buffer(list.id, file)),
        ]);
        streams::add_features(stream, features);
    }
    let can_evict = library.is_hooked_inside.load(Relaxed) && !list.is_parallel && flags & SINGLE_WRITER == 0;
    if settings.evict_on_close() == Some(true) && !can_evict {
        session.count(Counter::Unevicted);
    }
    if tracing == Tracing::Impossible {
        session.count(Counter::Untraced);
    }
    file
}

fn features_of<const N: usize>(features: [(u32, bool); N]) -> u32 {
    features.into_iter().filter_map(|(feature, has)| has.then_some(feature)).sum()
}

fn stream_of(library: &Library, file: Id) -> Option<u32> {
    (session::is_recording() && library.is_file(file)).then(|| streams::of_file(library, file))?
}

pub fn start_swmr(library: &Library, file: Id, real: impl FnOnce() -> Status) -> Status {
    stream_of(library, file).inspect(|&stream| streams::add_features(stream, FileInfo::SINGLE_WRITER));
    accelerator::single_writer_started();
    real()
}

/// # Safety
/// `own` must be null or point to a configuration.
pub unsafe fn configure(
    library: &Library,
    file: Id,
    own: *const CacheConfig,
    real: impl FnOnce(*const CacheConfig) -> Status,
) -> Status {
    let Some(own) = unsafe { own.as_ref() }.filter(|own| own.validate().is_ok() && library.is_file(file)) else {
        return real(own);
    };
    // Whether the file is a parallel one cannot be asked without a collective call.
    let settings = session::get().settings_for(&library.file_name(file).unwrap_or_default(), true);
    let (stream, configuration) = (stream_of(library, file), configuration_with(own.clone(), &settings));
    let mut config = configuration.in_force.clone();
    if config.open_trace_file.get() && stream.and_then(streams::opening_of).is_some_and(|opening| opening.is_traced()) {
        // The program wants the cache's one trace for itself, so the recording of this file ends here.
        config.close_trace_file = true.into();
        session::get().count(Counter::OwnTraces);
    }
    let status = real(&config);
    if let Some(stream) = stream.filter(|_| status >= 0) {
        streams::write(stream, Control::Configure(Box::new(configuration)));
    }
    status
}

/// This call moves the end of the epoch, and leaves no line in the trace.
pub fn reset_hit_rate(library: &Library, file: Id, real: impl FnOnce() -> Status) -> Status {
    stream_of(library, file).inspect(|&stream| streams::write(stream, Control::ResetHitRate));
    real()
}

pub fn close(library: &Library, file: Id, real: impl FnOnce() -> c_int) -> c_int {
    let stream = stream_of(library, file);
    stream.and_then(|stream| streams::write_state(library, stream, file, Control::Checkpoint));
    session::tally_peak_resident_now_and_then();
    let result = real();
    if let Some(stream) = stream {
        streams::write(stream, Control::StillOpen);
        if result >= 0 && !library.is_file(file) {
            streams::forget_id(stream, file);
            datasets::end_stream_if_unused(stream);
        }
    }
    result
}

/// Drops one reference to an identifier of any type.
pub fn release(library: &Library, id: Id, real: impl FnOnce() -> c_int) -> c_int {
    // SAFETY: the identifier is valid.
    if library.is_file(id) && unsafe { (library.H5Iget_ref)(id) } == 1 {
        return close(library, id, real);
    }
    let left = real();
    // Python's worker processes end without a close, so the last state that was seen has to serve.
    let changed = (left >= 0 && session::is_recording()).then(|| streams::changed_by_h5py(library)).flatten();
    if let Some((stream, file)) = changed.filter(|&(_, file)| library.is_file(file)) {
        streams::write_state(library, stream, file, Control::InterimCheckpoint);
    }
    left
}

pub fn close_all(library: &Library, real: impl FnOnce() -> Status) -> Status {
    let own = Vec::from_iter(streams::all().into_iter().filter(|(_, opening)| std::ptr::eq(opening.library, library)));
    if !own.is_empty() {
        streams::checkpoint_open_files(library);
    }
    let status = real();
    own.iter().filter(|(_, opening)| !opening.is_traced()).for_each(|&(stream, _)| datasets::end_stream(stream));
    status
}
