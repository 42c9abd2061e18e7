//! What the hooks of HDF5's dataset functions do, for the settings and the trace. Each gets the real call, or its status.
//!
//! SAFETY, throughout: a name is null or a C string, and after a call that succeeded its lists are as long as it said.

use crate::creation_list::{self, Creation};
use crate::dataset_list::DatasetList;
use crate::datasets::{self, Handle};
use crate::hdf5::{Id, Library, Status};
use crate::interpose::Text;
use crate::last_seen;
use crate::session::{self, is_recording};
use proftune_settings::ChunkSettings;
use std::ffi::CStr;
use std::slice;

pub unsafe fn open(library: &Library, place: Id, name: Text, access: Id, real: impl FnOnce(Id) -> Id) -> Id {
    unsafe { open_or_create(library, place, name, access, false, real) }
}

/// `real` gets the creation list and the access list.
pub unsafe fn create(library: &Library, creation: Creation, access: Id, real: impl FnOnce(Id, Id) -> Id) -> Id {
    let Creation { place, name, .. } = creation;
    let create = |list| unsafe { open_or_create(library, place, name, access, true, |access| real(list, access)) };
    unsafe { creation_list::with_settings(library, creation, create) }
}

unsafe fn open_or_create(
    library: &Library,
    place: Id,
    name: Text,
    access: Id,
    is_new: bool,
    real: impl FnOnce(Id) -> Id,
) -> Id {
    let settings = &session::get().settings;
    let matters = access != 0 && (is_recording() || settings.sets_chunk_cache());
    let has_list = matters && library.is_list_of_class(access, c"dataset access");
    let own = if has_list { library.chunk_settings_of(access) } else { ChunkSettings::default() };
    let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }.to_bytes());
    let list = DatasetList::new(library, place, name.unwrap_or_default(), access, own);
    last_seen::take_last_header();
    let id = real(list.as_ref().map_or(access, |list| list.id));
    let header = last_seen::take_last_header();
    let applied = list.map(|list| list.applied);
    if is_recording() && Library::could_be_dataset(id) {
        let is_from_root = name.is_some_and(|name| name.starts_with(b"/")) || Library::could_be_file(place);
        datasets::opened(library, id, header, Handle { name, is_from_root, own, applied, is_new });
    }
    id
}

pub unsafe fn linked(library: &Library, object: Id, name: Text, status: Status) -> Status {
    if status >= 0 && is_recording() && Library::could_be_dataset(object) {
        datasets::linked(library, object, unsafe { CStr::from_ptr(name) }.to_bytes());
    }
    status
}

/// The extent before the change says which chunks the file already has.
pub fn resize(library: &Library, set: Id, real: impl FnOnce() -> Status) -> Status {
    if is_recording() && library.is_dataset(set) {
        datasets::look_at(library, set);
    }
    real()
}

pub unsafe fn read(
    library: &Library,
    count: usize,
    sets: *const Id,
    spaces: *const Id,
    list: Id,
    status: Status,
) -> Status {
    unsafe { transferred(library, count, sets, spaces, list, status, false) }
}

pub unsafe fn written(
    library: &Library,
    count: usize,
    sets: *const Id,
    spaces: *const Id,
    list: Id,
    status: Status,
) -> Status {
    unsafe { transferred(library, count, sets, spaces, list, status, true) }
}

unsafe fn transferred(
    library: &Library,
    count: usize,
    sets: *const Id,
    spaces: *const Id,
    list: Id,
    status: Status,
    is_write: bool,
) -> Status {
    if status >= 0 && count > 0 && is_recording() {
        let pairs = unsafe { slice::from_raw_parts(sets, count).iter().zip(slice::from_raw_parts(spaces, count)) };
        for (&set, &space) in pairs.filter(|&(&set, _)| Library::could_be_dataset(set)) {
            datasets::transferred(library, set, space, list, is_write);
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
