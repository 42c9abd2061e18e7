//! A dataset access list with the settings in it, for the length of one open.
//!
//! SAFETY, throughout: each identifier is checked before it is used, and the pointers are to live values.

use crate::hdf5::{Id, Library};
use crate::queries::name_from;
use crate::session;
use proftune_settings::{ChunkSettings, Settings};

pub struct DatasetList<'a> {
    library: &'a Library,
    pub id: Id,
    pub applied: ChunkSettings,
}

impl<'a> DatasetList<'a> {
    /// `None` if the program's list will do. `own` is what that list says of the chunk cache, which would win over
    /// the file's settings. `name` is empty if the call has none.
    pub fn new(library: &'a Library, place: Id, name: &[u8], given: Id, own: ChunkSettings) -> Option<Self> {
        let (all, has_own) = (&session::get().settings, own != ChunkSettings::default());
        let may_matter = if has_own { all.sets_chunk_cache() } else { all.has_dataset_sections() };
        let for_file = all.for_name(&(may_matter && library.is_in_file(place)).then(|| library.file_name(place))??);
        let path = path_of_dataset(library, place, name, &for_file);
        let wanted = path.map_or(for_file.chunk_cache(), |path| for_file.for_dataset(path).chunk_cache());
        if !has_own && wanted == for_file.chunk_cache() {
            return None;
        }
        let list = DatasetList { library, id: private_copy(library, given)?, applied: wanted };
        library.set_chunk_settings(list.id, wanted);
        Some(list)
    }
}

impl Drop for DatasetList<'_> {
    fn drop(&mut self) {
        self.library.keeping_errors(|| _ = unsafe { (self.library.H5Pclose)(self.id) });
    }
}

/// As much of it as the settings' patterns need, since HDF5 may have to search the file for a group's path.
pub fn path_of_dataset(library: &Library, place: Id, name: &[u8], for_file: &Settings) -> Option<Vec<u8>> {
    let needs_group = for_file.datasets.iter().any(|(pattern, _)| pattern.contains('/'));
    whole_path(name, || if needs_group { library.object_name(place) } else { Some(Vec::new()) })
}

/// As `H5Iget_name` will give it once the dataset is open.
pub fn whole_path<S: AsRef<[u8]>>(name: &[u8], group: impl FnOnce() -> Option<S>) -> Option<Vec<u8>> {
    let group = if *name.first()? == b'/' { None } else { Some(group()?) };
    let start = group.as_ref().map_or(&[][..], S::as_ref);
    let mut path = Vec::with_capacity(start.len() + 1 + name.len());
    let parts = [start, name].into_iter().flat_map(|path| path.split(|&byte| byte == b'/'));
    for part in parts.filter(|part| !matches!(part, [] | [b'.'])) {
        path.push(b'/');
        path.extend_from_slice(part);
    }
    Some(path)
}

/// `H5Oopen` may be given a plain link access list, whose properties a dataset access list has too.
fn private_copy(library: &Library, given: Id) -> Option<Id> {
    match given {
        0 => library.default_dataset_list().map_or_else(|| library.empty_dataset_list(), |own| library.copy_of(own)),
        _ if library.is_list_of_class(given, c"dataset access") => library.copy_of(given),
        _ if library.is_list_of_class(given, c"link access") => {
            library.empty_dataset_list().inspect(|&copy| copy_link_properties(library, given, copy))
        }
        _ => None,
    }
}

/// In 1.10, `H5Pcopy_prop` deletes the property that it should replace.
fn copy_link_properties(library: &Library, from: Id, to: Id) {
    let (mut most_links, mut flags, mut callback, mut data, mut is_collective) = (0, 0, 0, 0, false);
    unsafe {
        (library.H5Pget_nlinks)(from, &mut most_links);
        (library.H5Pset_nlinks)(to, most_links);
        (library.H5Pget_elink_acc_flags)(from, &mut flags);
        (library.H5Pset_elink_acc_flags)(to, flags);
        (library.H5Pget_elink_cb)(from, &mut callback, &mut data);
        (library.H5Pset_elink_cb)(to, callback, data);
        if let Some(prefix) = name_from(library.H5Pget_elink_prefix, from).filter(|prefix| !prefix.is_empty()) {
            (library.H5Pset_elink_prefix)(to, [prefix, vec![0]].concat().as_ptr().cast());
        }
        if let file_list @ 1.. = (library.H5Pget_elink_fapl)(from) {
            (library.H5Pset_elink_fapl)(to, file_list);
            (library.H5Pclose)(file_list);
        }
        if let Some((get, set)) = library.H5Pget_all_coll_metadata_ops.zip(library.H5Pset_all_coll_metadata_ops)
            && get(from, &mut is_collective) >= 0
            && is_collective
        {
            set(to, true);
        }
    }
}
