//! What the preload may ask a libhdf5.
//!
//! A failing call would run the program's error handler, so every identifier is checked before it is used.

use crate::hdf5::{Id, Library};
use proftune_settings::{CacheConfig, ChunkCache, ChunkSettings};
use proftune_wire::record::Checkpoint;
use std::ffi::{CStr, c_int, c_uint};
use std::ptr::null_mut;

/// Features of a driver.
pub const HAS_DESCRIPTOR: c_uint = 0x80;
pub const HAS_MPI: c_uint = 0x100;
pub const ALLOWS_FILE_IMAGE: c_uint = 0x400;
/// In a file's flags: for writing, and for reading.
pub const SINGLE_WRITER: c_uint = 0x20 | 0x40;
const CHUNK_PROPERTIES: [&CStr; 3] = [c"rdcc_nbytes", c"rdcc_nslots", c"rdcc_w0"];

// SAFETY, for every call below: the signatures are HDF5's, and the pointers are to live values of the right size.
impl Library {
    /// An identifier's top byte is its type, and files are type 1.
    pub fn could_be_file(id: Id) -> bool {
        id >> 56 == 1
    }

    pub fn is_file(&self, id: Id) -> bool {
        Self::could_be_file(id) && unsafe { (self.H5Iis_valid)(id) } > 0
    }

    /// Datasets are type 5.
    pub fn could_be_dataset(id: Id) -> bool {
        id >> 56 == 5
    }

    pub fn is_dataset(&self, id: Id) -> bool {
        Self::could_be_dataset(id) && unsafe { (self.H5Iis_valid)(id) } > 0
    }

    /// Whether it has the type of a file, a group or a dataset.
    pub fn could_be_in_file(id: Id) -> bool {
        matches!(id >> 56, 1 | 2 | 5)
    }

    pub fn is_in_file(&self, id: Id) -> bool {
        Self::could_be_in_file(id) && unsafe { (self.H5Iis_valid)(id) } > 0
    }

    /// The class's own identifier is a data symbol, which a copy relocation in the program leaves unset here.
    pub fn empty_access_list(&self) -> Option<Id> {
        Some(unsafe { (self.H5Pdecode)([0, 4, 0].as_ptr()) }).filter(|&list| list >= 0)
    }

    pub fn empty_creation_list(&self) -> Option<Id> {
        Some(unsafe { (self.H5Pdecode)([0, 5, 0].as_ptr()) }).filter(|&list| list >= 0)
    }

    pub fn empty_dataset_list(&self) -> Option<Id> {
        Some(unsafe { (self.H5Pdecode)([0, 6, 0].as_ptr()) }).filter(|&list| list >= 0)
    }

    pub fn copy_of(&self, list: Id) -> Option<Id> {
        Some(unsafe { (self.H5Pcopy)(list) }).filter(|&copy| copy >= 0)
    }

    /// The list that `H5P_DEFAULT` stands for, which a program can change before HDF5 2.
    pub fn default_file_list(&self) -> Option<Id> {
        self.default_list(self.default_lists[0], c"file access")
    }

    pub fn default_dataset_list(&self) -> Option<Id> {
        self.default_list(self.default_lists[1], c"dataset access")
    }

    fn default_list(&self, addresses: [usize; 2], class_name: &CStr) -> Option<Id> {
        // The variables are set when the library starts, which any call sees to.
        unsafe { (self.H5Iis_valid)(0) };
        let ids = addresses.into_iter().filter_map(|address| unsafe { (address as *const Id).as_ref() }).copied();
        ids.filter(|&id| id > 0).find(|&id| self.is_list_of_class(id, class_name))
    }

    /// Whether HDF5 will keep other processes from a file that is opened with this list.
    pub fn locks_files(&self, list: Id) -> bool {
        match std::env::var("HDF5_USE_FILE_LOCKING").as_deref() {
            Ok("FALSE" | "0") => false,
            Ok("TRUE" | "1" | "BEST_EFFORT") => true,
            _ => self.property(list, c"use_file_locking").is_none_or(|flag| flag.first() != Some(&0)),
        }
    }

    pub fn is_list_of_class(&self, list: Id, class_name: &CStr) -> bool {
        // The number of the type differs between versions.
        let Some(sample) = self.empty_access_list() else { return false };
        unsafe {
            // `H5Iis_valid` would deny the library's own default lists.
            let is_list = (self.H5Iget_type)(list) == (self.H5Iget_type)(sample);
            (self.H5Pclose)(sample);
            if !is_list {
                return false;
            }
            let class = (self.H5Pget_class)(list);
            let name = (self.H5Pget_class_name)(class);
            let matches = !name.is_null() && CStr::from_ptr(name) == class_name;
            (self.H5free_memory)(name);
            (self.H5Pclose_class)(class);
            matches
        }
    }

    /// Any call clears the error stack, and the program may want to read why its own call failed.
    pub fn keeping_errors(&self, work: impl FnOnce()) {
        unsafe {
            let errors = (self.H5Eget_current_stack)();
            work();
            (self.H5Eset_current_stack)(errors);
        }
    }

    /// Those of the driver of a file access list.
    pub fn driver_features(&self, list: Id) -> c_uint {
        let mut features = 0;
        if let Some(query) = self.H5FDdriver_query {
            unsafe { query((self.H5Pget_driver)(list), &mut features) };
        }
        features as c_uint
    }

    /// Only a library built with MPI has transfer modes.
    pub fn uses_mpi(&self, list: Id) -> bool {
        self.H5Pget_dxpl_mpio.is_some() && self.driver_features(list) & HAS_MPI != 0
    }

    /// No other driver takes a file image.
    pub fn uses_core_driver(&self, list: Id) -> bool {
        self.driver_features(list) & ALLOWS_FILE_IMAGE != 0
    }

    /// Later releases drop the buffer in silence if the file is not paged.
    pub fn has_page_buffer(&self, list: Id, file: Id) -> bool {
        const PAGED: c_int = 1;
        let (mut size, mut strategy) = (0, 0);
        if let Some((get_size, get_strategy)) = self.H5Pget_page_buffer_size.zip(self.H5Pget_file_space_strategy) {
            unsafe { get_size(list, &mut size, null_mut(), null_mut()) };
            if let Some(creation) = (size > 0).then(|| unsafe { (self.H5Fget_create_plist)(file) }) {
                unsafe { (get_strategy(creation, &mut strategy, null_mut(), null_mut()), (self.H5Pclose)(creation)) };
            }
        }
        strategy == PAGED
    }

    pub fn sieve_size_of(&self, list: Id) -> u64 {
        let mut size = 0;
        unsafe { (self.H5Pget_sieve_buf_size)(list, &mut size) };
        size as u64
    }

    pub fn is_collective(&self, transfer_list: Id) -> bool {
        let mut mode = 0;
        if let Some(get) = self.H5Pget_dxpl_mpio.filter(|_| transfer_list != 0) {
            unsafe { get(transfer_list, &mut mode) };
        }
        mode != 0
    }

    /// Whether the cache is to be saved in the file, or was loaded from it.
    pub fn has_cache_image(&self, list: Id, file: Id) -> bool {
        // A version, and then the flag.
        let (mut config, mut address, mut size) = ([1, 0, 0, 0, 0, 0, 0, 0], 0, 0);
        if let Some((of_list, of_file)) = self.H5Pget_mdc_image_config.zip(self.H5Fget_mdc_image_info) {
            unsafe { (of_list(list, &mut config), of_file(file, &mut address, &mut size)) };
        }
        size > 0 || matches!(config, [_, flags, ..] if flags & 0xff != 0)
    }

    /// `list` must be a file access list.
    pub fn chunk_cache_of(&self, list: Id) -> ChunkCache {
        let mut cache = ChunkCache::default();
        unsafe { (self.H5Pget_cache)(list, &mut 0, &mut cache.nslots, &mut cache.nbytes, &mut cache.w0) };
        cache
    }

    /// `list` must be a dataset access list. `H5Pget_chunk_cache` would hide which fields are left to the file.
    pub fn chunk_settings_of(&self, list: Id) -> ChunkSettings {
        let [nbytes, nslots, w0] = CHUNK_PROPERTIES.map(|name| {
            let mut word = u64::MAX;
            unsafe { (self.H5Pget)(list, name.as_ptr(), (&raw mut word).cast()) };
            Some(word).filter(|&word| word != u64::MAX)
        });
        ChunkSettings { nbytes, nslots, w0: w0.map(f64::from_bits).filter(|&w0| w0 >= 0.0) }
    }

    pub fn set_chunk_settings(&self, list: Id, ChunkSettings { nbytes, nslots, w0 }: ChunkSettings) {
        for (name, word) in CHUNK_PROPERTIES.into_iter().zip([nbytes, nslots, w0.map(f64::to_bits)]) {
            word.map(|word| self.replace_property(list, name, &word.to_ne_bytes()));
        }
    }

    /// The bytes of a property that holds a plain value, if the list has it.
    pub fn property(&self, list: Id, name: &CStr) -> Option<Vec<u8>> {
        let (name, mut size) = (name.as_ptr(), 0);
        let exists = unsafe { (self.H5Pexist)(list, name) > 0 && (self.H5Pget_size)(list, name, &mut size) >= 0 };
        let mut bytes = vec![0; size];
        (exists && unsafe { (self.H5Pget)(list, name, bytes.as_mut_ptr().cast()) } >= 0).then_some(bytes)
    }

    /// Gives the old bytes. It changes nothing unless the list has such a property, of that size.
    pub fn replace_property(&self, list: Id, name: &CStr, bytes: &[u8]) -> Option<Vec<u8>> {
        let old = self.property(list, name).filter(|old| old.len() == bytes.len())?;
        (unsafe { (self.H5Pset)(list, name.as_ptr(), bytes.as_ptr().cast_mut().cast()) } >= 0).then_some(old)
    }

    /// # Safety
    /// `file` must be HDF5's own pointer to an open file. The name lasts as long as that.
    pub unsafe fn open_name<'a>(&self, file: usize) -> &'a [u8] {
        let name = self.H5F_get_open_name.map(|get| unsafe { get(file) }).filter(|name| !name.is_null());
        name.map_or(b"", |name| unsafe { CStr::from_ptr(name) }.to_bytes())
    }

    /// Whether other processes may have it open too, through MPI or single-writer access.
    ///
    /// # Safety
    /// As for [`open_name`](Self::open_name).
    pub unsafe fn is_shared(&self, file: usize) -> bool {
        let questions = self.H5F_has_feature.zip(self.H5F_get_intent);
        questions.is_none_or(|(has, intent)| unsafe { has(file, HAS_MPI) || intent(file) & SINGLE_WRITER != 0 })
    }

    pub fn config_of(&self, list: Id) -> CacheConfig {
        let mut config = CacheConfig::default();
        unsafe { (self.H5Pget_mdc_config)(list, &mut config) };
        config
    }

    /// A cache has room for one log, whether JSON or trace.
    pub fn logs_as_json(&self, list: Id) -> bool {
        let mut enabled = 0;
        if let Some(get) = self.H5Pget_mdc_log_options {
            unsafe { get(list, &mut enabled, null_mut(), null_mut(), null_mut()) };
        }
        enabled != 0
    }

    /// A build for memory checkers has none. Before 1.10.7, only its summary tells.
    pub fn has_free_lists(&self) -> bool {
        let Some(get) = self.H5get_free_list_sizes else {
            let summary = (self.build_summary != 0).then(|| unsafe { CStr::from_ptr(self.build_summary as _) });
            return !summary.is_some_and(|summary| summary.to_string_lossy().contains("Using memory checker: yes"));
        };
        let [mut regular, mut arrays, mut blocks, mut factories] = [1; 4];
        unsafe { get(&mut regular, &mut arrays, &mut blocks, &mut factories) };
        regular > 0
    }

    pub fn file_name(&self, file: Id) -> Option<Vec<u8>> {
        name_from(self.H5Fget_name, file)
    }

    /// An anonymous object has none.
    pub fn object_name(&self, object: Id) -> Option<Vec<u8>> {
        name_from(self.H5Iget_name, object).filter(|name| !name.is_empty())
    }

    pub fn cache_state(&self, file: Id) -> Option<Checkpoint> {
        let (mut limit, mut min_clean, mut held, mut entries, mut hit_rate) = (0, 0, 0, 0, 0.0);
        let known = unsafe {
            (self.H5Fget_mdc_size)(file, &mut limit, &mut min_clean, &mut held, &mut entries) >= 0
                && (self.H5Fget_mdc_hit_rate)(file, &mut hit_rate) >= 0
        };
        known.then_some(Checkpoint { max_size: limit as u64, cur_size: held as u64, entries: entries as u64, hit_rate })
    }

    pub fn open_files(&self) -> Vec<Id> {
        const EVERY_FILE: Id = 0x1f;
        const FILES: c_uint = 1;
        let mut ids = vec![0; usize::try_from(unsafe { (self.H5Fget_obj_count)(EVERY_FILE, FILES) }).unwrap_or(0)];
        if !ids.is_empty() {
            let found = unsafe { (self.H5Fget_obj_ids)(EVERY_FILE, FILES, ids.len(), ids.as_mut_ptr()) };
            ids.truncate(usize::try_from(found).unwrap_or(0));
        }
        ids
    }
}

/// For the calls that give a text's length when they have no buffer.
pub fn name_from(get: unsafe extern "C" fn(Id, *mut u8, usize) -> isize, id: Id) -> Option<Vec<u8>> {
    // SAFETY: the buffer is as long as it is said to be.
    let length = usize::try_from(unsafe { get(id, null_mut(), 0) }).ok()?;
    let mut name = vec![0; length + 1];
    unsafe { get(id, name.as_mut_ptr(), name.len()) };
    name.truncate(length);
    Some(name)
}
