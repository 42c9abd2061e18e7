//! The dataset functions that the recorder stands in front of, for the chunk cache.
//!
//! SAFETY, throughout: each hook has the signature of the function that it replaces, and passes its arguments on.

use crate::hdf5::{Buffer, Id, Ids, Library, Status, Text};
use crate::{datasets, last_seen, locate, session, sys};
use proftune_settings::ChunkSettings;
use std::ffi::c_uint;

/// Defines a hook, whose body gets the library and HDF5's own function.
///
/// A second name is the asynchronous form, which also takes the caller's place in the source and an event set.
macro_rules! hook {
    ($name:ident($($parameter:ident: $type:ty),*) -> $result:ty, |$library:ident, $real:ident| $body:expr) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> $result {
            let Some(($library, $real)) = locate::library().and_then(|found| Some((found, found.$name?))) else { return -1 };
            unsafe { $body }
        }
    };
    ($name:ident, $asynchronous:ident($($parameter:ident: $type:ty),*) -> $result:ty, |$library:ident, $real:ident| $body:expr) => {
        hook!($name($($parameter: $type),*) -> $result, |$library, $real| $body);
        hook!($asynchronous(file: Text, caller: Text, line: c_uint, $($parameter: $type,)* events: Id) -> $result, |$library, real| {
            let $real = |$($parameter),*| real(file, caller, line, $($parameter,)* events);
            $body
        });
    };
}

hook!(H5Dopen2, H5Dopen_async(place: Id, name: Text, access: Id) -> Id, |library, real| {
    open(library, place, access, false, |access| real(place, name, access))
});
// h5py opens its datasets this way.
hook!(H5Oopen, H5Oopen_async(place: Id, name: Text, access: Id) -> Id, |library, real| {
    open(library, place, access, false, |access| real(place, name, access))
});
hook!(H5Dcreate2, H5Dcreate_async(place: Id, name: Text, kind: Id, space: Id, link: Id, creation: Id, access: Id) -> Id, |library, real| {
    open(library, place, access, true, |access| real(place, name, kind, space, link, creation, access))
});
// And makes them this way.
hook!(H5Dcreate_anon(place: Id, kind: Id, space: Id, creation: Id, access: Id) -> Id, |library, real| {
    open(library, place, access, true, |access| real(place, kind, space, creation, access))
});

hook!(H5Dread, H5Dread_async(set: Id, kind: Id, memory: Id, space: Id, list: Id, buffer: Buffer) -> Status, |library, real| {
    transferred(library, real(set, kind, memory, space, list, buffer), &[set], &[space], list, false)
});
hook!(H5Dwrite, H5Dwrite_async(set: Id, kind: Id, memory: Id, space: Id, list: Id, buffer: Buffer) -> Status, |library, real| {
    transferred(library, real(set, kind, memory, space, list, buffer), &[set], &[space], list, true)
});
hook!(H5Dread_multi, H5Dread_multi_async(n: usize, sets: Ids, kinds: Ids, memory: Ids, spaces: Ids, list: Id, buffers: Buffer) -> Status, |library, real| {
    let status = real(n, sets, kinds, memory, spaces, list, buffers);
    transferred(library, status, listed(sets, n, status), listed(spaces, n, status), list, false)
});
hook!(H5Dwrite_multi, H5Dwrite_multi_async(n: usize, sets: Ids, kinds: Ids, memory: Ids, spaces: Ids, list: Id, buffers: Buffer) -> Status, |library, real| {
    let status = real(n, sets, kinds, memory, spaces, list, buffers);
    transferred(library, status, listed(sets, n, status), listed(spaces, n, status), list, true)
});
// The extent before the change says which chunks the file already has.
hook!(H5Dset_extent, H5Dset_extent_async(set: Id, lengths: *const u64) -> Status, |library, real| {
    if is_recording() && library.is_dataset(set) {
        sys::keeping_errno(|| datasets::look_at(library, set));
    }
    real(set, lengths)
});

hook!(H5Dclose, H5Dclose_async(set: Id) -> Status, |library, real| closed(library, set, real(set)));
hook!(H5Oclose, H5Oclose_async(object: Id) -> Status, |library, real| closed(library, object, real(object)));

unsafe fn listed<'a>(ids: Ids, count: usize, status: Status) -> &'a [Id] {
    if status < 0 || count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(ids, count) } }
}

fn is_recording() -> bool {
    session::get().spool_folder.is_some()
}

/// A dataset's own list wins over its file's, so the settings go into a copy of that too.
fn open(library: &'static Library, place: Id, access: Id, is_new: bool, real: impl FnOnce(Id) -> Id) -> Id {
    let settings = &session::get().settings;
    let matters = access != 0 && (is_recording() || settings.sets_chunk_cache());
    let has_list = matters && library.is_list_of_class(access, c"dataset access");
    let own = if has_list { library.chunk_settings_of(access) } else { ChunkSettings::default() };
    let copy = (own != ChunkSettings::default() && settings.sets_chunk_cache() && library.is_in_file(place))
        .then(|| library.copy_with(access, settings.for_name(&library.file_name(place)?).chunk_cache()))
        .flatten();
    last_seen::take_last_header();
    let id = real(copy.unwrap_or(access));
    if let Some(copy) = copy {
        // SAFETY: the copy is the recorder's own.
        library.keeping_errors(|| _ = unsafe { (library.H5Pclose)(copy) });
    }
    if let Some((stream, address)) = last_seen::take_last_header().filter(|_| Library::could_be_dataset(id)) {
        datasets::opened(library, id, stream, address, own, is_new);
    }
    id
}

fn transferred(library: &'static Library, status: Status, sets: &[Id], spaces: &[Id], list: Id, write: bool) -> Status {
    for (&set, &space) in sets.iter().zip(spaces).filter(|_| status >= 0 && is_recording()) {
        if Library::could_be_dataset(set) {
            sys::keeping_errno(|| datasets::transferred(library, set, space, list, write));
        }
    }
    status
}

pub fn closed(library: &Library, id: Id, status: Status) -> Status {
    if status >= 0 && is_recording() && Library::could_be_dataset(id) && !library.is_dataset(id) {
        datasets::closed(library, id);
    }
    status
}
