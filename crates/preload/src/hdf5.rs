//! The functions of one loaded libhdf5. Those that the oldest libraries lack, or that are internal, are optional.

use crate::sys;
use proftune_settings::CacheConfig;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::Once;
use std::sync::atomic::AtomicBool;

pub type Id = i64;
pub type Status = c_int;
pub type Text = *const c_char;
pub type Buffer = *mut c_void;
type Lengths = *mut u64;
pub type Ids = *const Id;
type Transfer = unsafe extern "C" fn(Id, Id, Id, Id, Id, Buffer) -> Status;
type Transfers = unsafe extern "C" fn(usize, Ids, Ids, Ids, Ids, Id, Buffer) -> Status;
type AsyncTransfer = unsafe extern "C" fn(Text, Text, c_uint, Id, Id, Id, Id, Id, Buffer, Id) -> Status;
type AsyncTransfers = unsafe extern "C" fn(Text, Text, c_uint, usize, Ids, Ids, Ids, Ids, Id, Buffer, Id) -> Status;
pub type Iterate = unsafe extern "C" fn(usize, usize, usize, usize, usize, usize, usize, usize, usize) -> Status;
pub type Internal = unsafe extern "C" fn(usize, usize, usize, usize) -> Status;

macro_rules! library {
    (required { $($name:ident: $signature:ty,)* } optional { $($optional:ident: $optional_signature:ty,)* }) => {
        #[allow(non_snake_case)]
        pub struct Library {
            $(pub $name: $signature,)*
            $(pub $optional: Option<$optional_signature>,)*
            pub exit_handler: Once,
            pub is_noted: Once,
            pub is_hooked_inside: AtomicBool,
            pub version: [c_uint; 3],
        }

        impl Library {
            /// # Safety
            /// `handle` must be that of a libhdf5, or find one first.
            pub unsafe fn load(handle: *mut c_void) -> Option<Library> {
                let find = |name: &str| unsafe { sys::dlsym(handle, name.as_ptr().cast()) };
                let get_version: unsafe extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint) -> Status =
                    unsafe { sys::function(find("H5get_libversion\0")) }?;
                let [mut major, mut minor, mut release] = [0; 3];
                unsafe { get_version(&mut major, &mut minor, &mut release) };
                Some(Library {
                    $($name: unsafe { sys::function(find(concat!(stringify!($name), "\0"))) }?,)*
                    $($optional: unsafe { sys::function(find(concat!(stringify!($optional), "\0"))) },)*
                    exit_handler: Once::new(),
                    is_noted: Once::new(),
                    is_hooked_inside: AtomicBool::new(false),
                    version: [major, minor, release],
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
        H5Dget_create_plist: unsafe extern "C" fn(Id) -> Id,
        H5Dget_offset: unsafe extern "C" fn(Id) -> u64,
        H5Dget_space: unsafe extern "C" fn(Id) -> Id,
        H5Dget_type: unsafe extern "C" fn(Id) -> Id,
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
        H5Iget_name: unsafe extern "C" fn(Id, *mut u8, usize) -> isize,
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
        H5Pget: unsafe extern "C" fn(Id, Text, Buffer) -> Status,
        H5Pset: unsafe extern "C" fn(Id, Text, Buffer) -> Status,
        H5Pget_alloc_time: unsafe extern "C" fn(Id, &mut c_int) -> Status,
        H5Pget_cache: unsafe extern "C" fn(Id, &mut c_int, &mut u64, &mut u64, &mut f64) -> Status,
        H5Pset_cache: unsafe extern "C" fn(Id, c_int, u64, u64, f64) -> Status,
        H5Pget_chunk: unsafe extern "C" fn(Id, c_int, Lengths) -> c_int,
        H5Pget_driver: unsafe extern "C" fn(Id) -> Id,
        H5Pget_filter2: unsafe extern "C" fn(Id, c_uint, Buffer, Buffer, Buffer, usize, Buffer, Buffer) -> c_int,
        H5Pget_layout: unsafe extern "C" fn(Id) -> c_int,
        H5Pget_nfilters: unsafe extern "C" fn(Id) -> c_int,
        H5Sclose: unsafe extern "C" fn(Id) -> Status,
        H5Sget_select_bounds: unsafe extern "C" fn(Id, Lengths, Lengths) -> Status,
        H5Sget_select_elem_pointlist: unsafe extern "C" fn(Id, u64, u64, Lengths) -> Status,
        H5Sget_select_hyper_blocklist: unsafe extern "C" fn(Id, u64, u64, Lengths) -> Status,
        H5Sget_select_hyper_nblocks: unsafe extern "C" fn(Id) -> i64,
        H5Sget_select_npoints: unsafe extern "C" fn(Id) -> i64,
        H5Sget_select_type: unsafe extern "C" fn(Id) -> c_int,
        H5Sget_simple_extent_dims: unsafe extern "C" fn(Id, Lengths, Lengths) -> c_int,
        H5Tclose: unsafe extern "C" fn(Id) -> Status,
        H5Tget_size: unsafe extern "C" fn(Id) -> usize,
        H5Tis_variable_str: unsafe extern "C" fn(Id) -> c_int,
    }
    optional {
        H5get_free_list_sizes: unsafe extern "C" fn(&mut usize, &mut usize, &mut usize, &mut usize) -> Status,
        H5Pdecode: unsafe extern "C" fn(*const u8) -> Id,
        H5Pget_mdc_log_options: unsafe extern "C" fn(Id, &mut c_uint, *mut c_char, *mut usize, *mut c_uint) -> Status,
        H5Fopen_async: unsafe extern "C" fn(Text, Text, c_uint, Text, c_uint, Id, Id) -> Id,
        H5Fcreate_async: unsafe extern "C" fn(Text, Text, c_uint, Text, c_uint, Id, Id, Id) -> Id,
        H5Fclose_async: unsafe extern "C" fn(Text, Text, c_uint, Id, Id) -> Status,
        H5Fget_mdc_image_info: unsafe extern "C" fn(Id, &mut u64, &mut u64) -> Status,
        H5Fstart_swmr_write: unsafe extern "C" fn(Id) -> Status,
        H5FDdriver_query: unsafe extern "C" fn(Id, &mut u64) -> Status,
        H5Pget_dxpl_mpio: unsafe extern "C" fn(Id, &mut c_int) -> Status,
        H5Pget_mdc_image_config: unsafe extern "C" fn(Id, &mut [c_int; 8]) -> Status,
        H5Sget_regular_hyperslab: unsafe extern "C" fn(Id, Lengths, Lengths, Lengths, Lengths) -> Status,
        H5Sis_regular_hyperslab: unsafe extern "C" fn(Id) -> c_int,
        H5Dopen2: unsafe extern "C" fn(Id, Text, Id) -> Id,
        H5Dopen_async: unsafe extern "C" fn(Text, Text, c_uint, Id, Text, Id, Id) -> Id,
        H5Dcreate2: unsafe extern "C" fn(Id, Text, Id, Id, Id, Id, Id) -> Id,
        H5Dcreate_anon: unsafe extern "C" fn(Id, Id, Id, Id, Id) -> Id,
        H5Dread: Transfer,
        H5Dwrite: Transfer,
        H5Dread_multi: Transfers,
        H5Dwrite_multi: Transfers,
        H5Dset_extent: unsafe extern "C" fn(Id, *const u64) -> Status,
        H5Dclose: unsafe extern "C" fn(Id) -> Status,
        H5Dclose_async: unsafe extern "C" fn(Text, Text, c_uint, Id, Id) -> Status,
        H5Dcreate_async: unsafe extern "C" fn(Text, Text, c_uint, Id, Text, Id, Id, Id, Id, Id, Id) -> Id,
        H5Dread_async: AsyncTransfer,
        H5Dwrite_async: AsyncTransfer,
        H5Dread_multi_async: AsyncTransfers,
        H5Dwrite_multi_async: AsyncTransfers,
        H5Dset_extent_async: unsafe extern "C" fn(Text, Text, c_uint, Id, *const u64, Id) -> Status,
        H5Oopen_async: unsafe extern "C" fn(Text, Text, c_uint, Id, Text, Id, Id) -> Id,
        H5Oclose_async: unsafe extern "C" fn(Text, Text, c_uint, Id, Id) -> Status,
        H5Oopen: unsafe extern "C" fn(Id, Text, Id) -> Id,
        H5Oclose: unsafe extern "C" fn(Id) -> Status,
        H5A__dense_iterate: Iterate,
        H5D__chunk_iter: Iterate,
        H5G__obj_iterate: Iterate,
        H5AC_evict_tagged_metadata: Internal,
        H5AC_flush_tagged_metadata: Internal,
        H5AC_validate_config: Internal,
        H5C_log_write_protect_entry_msg: LogProtect,
        H5CX_get_tag: unsafe extern "C" fn() -> u64,
        H5F_get_evict_on_close: unsafe extern "C" fn(usize) -> bool,
        H5F_get_intent: unsafe extern "C" fn(usize) -> c_uint,
        H5F_get_open_name: unsafe extern "C" fn(usize) -> Text,
        H5F_has_feature: unsafe extern "C" fn(usize, c_uint) -> bool,
        H5FO_delete: Internal,
        H5O_get_create_plist: Internal,
    }
}
