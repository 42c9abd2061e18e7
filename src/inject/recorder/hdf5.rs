//! One loaded libhdf5, and the questions that the recorder may ask it.
//!
//! A failing call would run the program's error handler, so every identifier is checked before it is used.

use crate::cache::config::CacheConfig;
use crate::sys;
use crate::wire::record::CacheState;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::Once;

pub type Id = i64;
pub type Status = c_int;
type Text = *const c_char;

macro_rules! library {
    (required { $($name:ident: $signature:ty,)* } optional { $($optional:ident: $optional_signature:ty,)* }) => {
        #[allow(non_snake_case)]
        pub struct Library {
            $(pub $name: $signature,)*
            $(pub $optional: Option<$optional_signature>,)*
            pub exit_handler: Once,
        }

        impl Library {
            /// # Safety
            /// `handle` must be that of a libhdf5, or find one first.
            pub unsafe fn load(handle: *mut c_void) -> Option<Library> {
                let find = |name: &str| unsafe { sys::dlsym(handle, name.as_ptr().cast()) };
                Some(Library {
                    $($name: unsafe { sys::function(find(concat!(stringify!($name), "\0"))) }?,)*
                    $($optional: unsafe { sys::function(find(concat!(stringify!($optional), "\0"))) },)*
                    exit_handler: Once::new(),
                })
            }
        }
    };
}

pub type LogProtect = unsafe extern "C" fn(*mut c_void, *const c_void, c_int, c_uint, Status) -> Status;

library! {
    required {
        H5close: unsafe extern "C" fn() -> Status,
        H5free_memory: unsafe extern "C" fn(*mut c_char) -> Status,
        H5Eget_current_stack: unsafe extern "C" fn() -> Id,
        H5Eset_current_stack: unsafe extern "C" fn(Id) -> Status,
        H5Fopen: unsafe extern "C" fn(Text, c_uint, Id) -> Id,
        H5Fcreate: unsafe extern "C" fn(Text, c_uint, Id, Id) -> Id,
        H5Fclose: unsafe extern "C" fn(Id) -> Status,
        H5Fget_name: unsafe extern "C" fn(Id, *mut u8, usize) -> isize,
        H5Fget_obj_count: unsafe extern "C" fn(Id, c_uint) -> isize,
        H5Fget_obj_ids: unsafe extern "C" fn(Id, c_uint, usize, *mut Id) -> isize,
        H5Fget_mdc_size: unsafe extern "C" fn(Id, &mut usize, &mut usize, &mut usize, &mut c_int) -> Status,
        H5Fget_mdc_hit_rate: unsafe extern "C" fn(Id, &mut f64) -> Status,
        H5Fset_mdc_config: unsafe extern "C" fn(Id, *const CacheConfig) -> Status,
        H5Freset_mdc_hit_rate_stats: unsafe extern "C" fn(Id) -> Status,
        H5Idec_ref: unsafe extern "C" fn(Id) -> c_int,
        H5Iget_ref: unsafe extern "C" fn(Id) -> c_int,
        H5Iget_type: unsafe extern "C" fn(Id) -> c_int,
        H5Iis_valid: unsafe extern "C" fn(Id) -> c_int,
        H5Pclose: unsafe extern "C" fn(Id) -> Status,
        H5Pclose_class: unsafe extern "C" fn(Id) -> Status,
        H5Pcopy: unsafe extern "C" fn(Id) -> Id,
        H5Pget_class: unsafe extern "C" fn(Id) -> Id,
        H5Pget_class_name: unsafe extern "C" fn(Id) -> *mut c_char,
        H5Pget_mdc_config: unsafe extern "C" fn(Id, &mut CacheConfig) -> Status,
        H5Pset_mdc_config: unsafe extern "C" fn(Id, &CacheConfig) -> Status,
    }
    optional {
        H5get_free_list_sizes: unsafe extern "C" fn(&mut usize, &mut usize, &mut usize, &mut usize) -> Status,
        H5Pdecode: unsafe extern "C" fn(*const u8) -> Id,
        H5Pget_mdc_log_options: unsafe extern "C" fn(Id, &mut c_uint, *mut c_char, *mut usize, *mut c_uint) -> Status,
        H5Fopen_async: unsafe extern "C" fn(Text, Text, c_uint, Text, c_uint, Id, Id) -> Id,
        H5Fcreate_async: unsafe extern "C" fn(Text, Text, c_uint, Text, c_uint, Id, Id, Id) -> Id,
        H5Fclose_async: unsafe extern "C" fn(Text, Text, c_uint, Id, Id) -> Status,
        H5C_log_write_protect_entry_msg: LogProtect,
    }
}

// SAFETY, for every call below: the signatures are HDF5's, and the pointers are to live values of the right size.
impl Library {
    /// Identifiers had 32 bits before 1.10, which also brought `H5Pdecode`. Such a library is left alone.
    fn is_supported(&self) -> bool {
        self.H5Pdecode.is_some()
    }

    /// An identifier's top byte is its type, and files are type 1.
    pub fn is_file(&self, id: Id) -> bool {
        self.is_supported() && id >> 56 == 1 && unsafe { (self.H5Iis_valid)(id) } > 0
    }

    /// A private copy of an access list, or `None` if `list` is not one.
    pub fn copy_access_list(&self, list: Id) -> Option<Id> {
        let decode = self.H5Pdecode?;
        // The class's own identifier is a data symbol, which a copy relocation in the program leaves unset here.
        let empty_access_list = [0, 4, 0];
        let copy = match list {
            0 => unsafe { decode(empty_access_list.as_ptr()) },
            _ if self.is_access_list(list, unsafe { decode(empty_access_list.as_ptr()) }) => unsafe {
                (self.H5Pcopy)(list)
            },
            _ => -1,
        };
        (copy >= 0).then_some(copy)
    }

    /// Closes `sample`, which is any property list: the number of that type differs between versions.
    fn is_access_list(&self, list: Id, sample: Id) -> bool {
        unsafe {
            let is_list = (self.H5Iis_valid)(list) > 0 && (self.H5Iget_type)(list) == (self.H5Iget_type)(sample);
            (self.H5Pclose)(sample);
            if !is_list {
                return false;
            }
            let class = (self.H5Pget_class)(list);
            let name = (self.H5Pget_class_name)(class);
            let matches = !name.is_null() && CStr::from_ptr(name) == c"file access";
            (self.H5free_memory)(name);
            (self.H5Pclose_class)(class);
            matches
        }
    }

    /// Any call clears the error stack, and the program may want to read why its open failed.
    pub fn close_list_keeping_errors(&self, list: Id) {
        unsafe {
            let errors = (self.H5Eget_current_stack)();
            (self.H5Pclose)(list);
            (self.H5Eset_current_stack)(errors);
        }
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

    pub fn has_free_lists(&self) -> bool {
        let [mut regular, mut arrays, mut blocks, mut factories] = [1; 4];
        if let Some(get) = self.H5get_free_list_sizes {
            unsafe { get(&mut regular, &mut arrays, &mut blocks, &mut factories) };
        }
        regular > 0
    }

    pub fn file_name(&self, file: Id) -> Option<Vec<u8>> {
        let length = usize::try_from(unsafe { (self.H5Fget_name)(file, null_mut(), 0) }).ok()?;
        let mut name = vec![0; length + 1];
        unsafe { (self.H5Fget_name)(file, name.as_mut_ptr(), name.len()) };
        name.truncate(length);
        Some(name)
    }

    pub fn cache_state(&self, file: Id) -> Option<CacheState> {
        let (mut limit, mut min_clean, mut held, mut entries, mut hit_rate) = (0, 0, 0, 0, 0.0);
        let known = unsafe {
            (self.H5Fget_mdc_size)(file, &mut limit, &mut min_clean, &mut held, &mut entries) >= 0
                && (self.H5Fget_mdc_hit_rate)(file, &mut hit_rate) >= 0
        };
        known.then_some(CacheState { max_size: limit as u64, cur_size: held as u64, entries: entries as u64, hit_rate })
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
