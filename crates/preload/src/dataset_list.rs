//! A dataset access list with the settings in it, for the length of one open.
//!
//! SAFETY, throughout: each identifier is checked before it is used, and the pointers are to live values.

use crate::hdf5::{Id, Library, Status};
use crate::interpose::Text;
use crate::session;
use proftune_settings::ChunkSettings;
use std::ffi::c_void;
use std::ptr::null_mut;

pub struct DatasetList<'a> {
    library: &'a Library,
    pub id: Id,
}

impl<'a> DatasetList<'a> {
    /// `None` if the program's list will do. `own` is what that list says of the chunk cache, which would win over
    /// the file's settings. `name` is empty if the call has none.
    pub fn new(library: &'a Library, place: Id, name: &[u8], given: Id, own: ChunkSettings) -> Option<Self> {
        let (all, has_own) = (&session::get().settings, own != ChunkSettings::default());
        let may_matter = if has_own { all.sets_chunk_cache() } else { all.has_dataset_sections() };
        let for_file = all.for_name(&(may_matter && library.is_in_file(place)).then(|| library.file_name(place))??);
        // HDF5 may have to search the file for a group's path, so that is asked only if a pattern needs it.
        let needs_group = for_file.datasets.iter().any(|(pattern, _)| pattern.contains('/'));
        let path = whole_path(name, || if needs_group { library.object_name(place) } else { Some(Vec::new()) });
        let wanted = path.map_or(for_file.chunk_cache(), |path| for_file.for_dataset(path).chunk_cache());
        if !has_own && wanted == for_file.chunk_cache() {
            return None;
        }
        let list = DatasetList { library, id: private_copy(library, given)? };
        library.set_chunk_settings(list.id, wanted);
        Some(list)
    }
}

impl Drop for DatasetList<'_> {
    fn drop(&mut self) {
        self.library.keeping_errors(|| _ = unsafe { (self.library.H5Pclose)(self.id) });
    }
}

/// As `H5Iget_name` will give it once the dataset is open.
fn whole_path(name: &[u8], group: impl FnOnce() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
    let start = if *name.first()? == b'/' { Vec::new() } else { group()? };
    let parts = [&start[..], name].into_iter().flat_map(|path| path.split(|&byte| byte == b'/'));
    Some(parts.filter(|part| !matches!(part, [] | [b'.'])).flat_map(|part| b"/".iter().chain(part)).copied().collect())
}

/// `H5Oopen` may be given a plain link access list, whose properties a dataset access list has too.
fn private_copy(library: &Library, given: Id) -> Option<Id> {
    unsafe extern "C" fn copy_property(from: Id, name: Text, to: *mut c_void) -> Status {
        let &(library, list) = unsafe { &*to.cast::<(&Library, Id)>() };
        unsafe { (library.H5Pcopy_prop)(list, from, name) }
    }
    if given != 0 && library.is_list_of_class(given, c"dataset access") {
        return Some(unsafe { (library.H5Pcopy)(given) }).filter(|&copy| copy >= 0);
    }
    let mut target = (
        library,
        (given == 0 || library.is_list_of_class(given, c"link access")).then(|| library.empty_dataset_list())??,
    );
    if given != 0 {
        unsafe { (library.H5Piterate)(given, null_mut(), copy_property, (&raw mut target).cast()) };
    }
    Some(target.1)
}
