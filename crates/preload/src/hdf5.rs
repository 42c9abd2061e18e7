//! The functions of one loaded libhdf5 that the preload calls on its own account.

use crate::interpose::{Text, Word, function, symbol};
use crate::objects::Object;
use once_cell::race::OnceBool;
use proftune_settings::CacheConfig;
use proftune_wire::release::Release;
use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::atomic::AtomicBool;

pub type Id = i64;
pub type Status = c_int;
pub type Buffer = *mut c_void;
type Lengths = *mut u64;

macro_rules! library {
    (
        required { $($name:ident $parameters:tt -> $result:ty,)* }
        optional { $($optional:ident $optional_parameters:tt -> $optional_result:ty,)* }
        private { $($private:ident $private_parameters:tt -> $private_result:ty,)* }
    ) => {
        #[allow(non_snake_case)]
        pub struct Library {
            $(pub $name: unsafe extern "C" fn $parameters -> $result,)*
            $(pub $optional: Option<unsafe extern "C" fn $optional_parameters -> $optional_result>,)*
            $(pub $private: Option<unsafe extern "C" fn $private_parameters -> $private_result>,)*
            pub object: Object,
            pub release: Release,
            /// Where the identifiers of the default file and dataset access lists may be.
            pub default_lists: [[usize; 2]; 2],
            /// The address of the text that says how it was built, or zero.
            pub build_summary: usize,
            /// Whether `release` was checked, so that its private functions may be called and hooked.
            pub is_checked: bool,
            /// A private hook has run. None does in a build that binds its own calls directly.
            pub is_hooked_inside: AtomicBool,
            /// Whether its caches can be traced without risk to the program. The first recorded open finds out.
            pub is_traceable: OnceBool,
            pub has_opened_a_file: AtomicBool,
            /// The addresses of `inflate` and `compress2` among its dependencies, or zeros.
            pub zlib: [usize; 2],
            pub is_zlib_watched: AtomicBool,
        }

        impl Library {
            /// `None` before 1.10, where identifiers have 32 bits.
            ///
            /// # Safety
            /// `scope`, where the program found it, and `handle` must lead to the libhdf5 that `object` is.
            pub unsafe fn load(scope: *mut c_void, handle: *mut c_void, object: Object) -> Option<Library> {
                let get_version: unsafe extern "C" fn(&mut c_uint, &mut c_uint, &mut c_uint) -> Status =
                    unsafe { function(symbol(scope, c"H5get_libversion")) }?;
                let [mut major, mut minor, mut patch] = [0; 3];
                unsafe { get_version(&mut major, &mut minor, &mut patch) };
                let release = Release([major, minor, patch]);
                Some(Library {
                    $($name: unsafe { function(symbol(handle, c_name!($name))) }?,)*
                    $($optional: unsafe { function(symbol(handle, c_name!($optional))) },)*
                    $($private: unsafe { function(symbol(handle, c_name!($private))) }.filter(|_| release.is_checked()),)*
                    object,
                    release,
                    // A copy relocation moves such a variable into the program, and leaves the library's own unset.
                    default_lists: [c"H5P_LST_FILE_ACCESS_ID_g", c"H5P_LST_DATASET_ACCESS_ID_g"]
                        .map(|name| [handle, libc::RTLD_DEFAULT].map(|scope| symbol(scope, name))),
                    build_summary: symbol(handle, c"H5libhdf5_settings"),
                    is_checked: release.is_checked(),
                    is_hooked_inside: AtomicBool::new(false),
                    is_traceable: OnceBool::new(),
                    has_opened_a_file: AtomicBool::new(false),
                    zlib: [c"inflate", c"compress2"].map(|name| symbol(handle, name)),
                    is_zlib_watched: AtomicBool::new(false),
                })
            }
        }
    };
}

library! {
    required {
        H5free_memory(*mut c_char) -> Status,
        H5Dcreate2(Id, Text, Id, Id, Id, Id, Id) -> Id,
        H5Dget_access_plist(Id) -> Id,
        H5Dget_create_plist(Id) -> Id,
        H5Dget_offset(Id) -> u64,
        H5Dget_space(Id) -> Id,
        H5Dget_storage_size(Id) -> u64,
        H5Dget_type(Id) -> Id,
        H5Dopen2(Id, Text, Id) -> Id,
        H5Eauto_is_v2(Id, &mut c_uint) -> Status,
        H5Eclear2(Id) -> Status,
        H5Eget_auto2(Id, &mut Word, &mut Word) -> Status,
        H5Eget_current_stack() -> Id,
        H5Eset_auto2(Id, Word, Word) -> Status,
        H5Eset_current_stack(Id) -> Status,
        H5Fget_create_plist(Id) -> Id,
        H5Fget_mdc_hit_rate(Id, &mut f64) -> Status,
        H5Fget_mdc_size(Id, &mut usize, &mut usize, &mut usize, &mut c_int) -> Status,
        H5Fget_name(Id, *mut u8, usize) -> isize,
        H5Fget_obj_count(Id, c_uint) -> isize,
        H5Fget_obj_ids(Id, c_uint, usize, *mut Id) -> isize,
        H5Iget_name(Id, *mut u8, usize) -> isize,
        H5Iget_ref(Id) -> c_int,
        H5Iget_type(Id) -> c_int,
        H5Iis_valid(Id) -> c_int,
        H5Pclose(Id) -> Status,
        H5Pclose_class(Id) -> Status,
        H5Pcopy(Id) -> Id,
        H5Pdecode(*const u8) -> Id,
        H5Pfill_value_defined(Id, &mut c_int) -> Status,
        H5Pexist(Id, Text) -> c_int,
        H5Pget(Id, Text, Buffer) -> Status,
        H5Pget_alloc_time(Id, &mut c_int) -> Status,
        H5Pget_cache(Id, &mut c_int, &mut u64, &mut u64, &mut f64) -> Status,
        H5Pget_chunk(Id, c_int, Lengths) -> c_int,
        H5Pget_chunk_cache(Id, &mut u64, &mut u64, &mut f64) -> Status,
        H5Pget_class(Id) -> Id,
        H5Pget_class_name(Id) -> *mut c_char,
        H5Pget_driver(Id) -> Id,
        H5Pget_elink_acc_flags(Id, &mut c_uint) -> Status,
        H5Pget_elink_cb(Id, &mut Word, &mut Word) -> Status,
        H5Pget_elink_fapl(Id) -> Id,
        H5Pget_elink_prefix(Id, *mut u8, usize) -> isize,
        H5Pget_external_count(Id) -> c_int,
        H5Pget_fill_time(Id, &mut c_int) -> Status,
        H5Pget_filter2(Id, c_uint, Buffer, Buffer, Buffer, usize, Buffer, Buffer) -> c_int,
        H5Pget_layout(Id) -> c_int,
        H5Pget_mdc_config(Id, &mut CacheConfig) -> Status,
        H5Pget_nfilters(Id) -> c_int,
        H5Pget_nlinks(Id, &mut usize) -> Status,
        H5Pget_sieve_buf_size(Id, &mut usize) -> Status,
        H5Pget_size(Id, Text, &mut usize) -> Status,
        H5Pget_virtual_count(Id, &mut usize) -> Status,
        H5Pget_virtual_vspace(Id, usize) -> Id,
        H5Pmodify_filter(Id, c_int, c_uint, usize, &c_uint) -> Status,
        H5Pset(Id, Text, Buffer) -> Status,
        H5Pset_alloc_time(Id, c_int) -> Status,
        H5Pset_cache(Id, c_int, u64, u64, f64) -> Status,
        H5Pset_chunk(Id, c_int, *const u64) -> Status,
        H5Pset_elink_acc_flags(Id, c_uint) -> Status,
        H5Pset_elink_cb(Id, Word, Word) -> Status,
        H5Pset_elink_fapl(Id, Id) -> Status,
        H5Pset_elink_prefix(Id, Text) -> Status,
        H5Pset_fill_time(Id, c_int) -> Status,
        H5Pset_mdc_config(Id, &CacheConfig) -> Status,
        H5Pset_nlinks(Id, usize) -> Status,
        H5Sclose(Id) -> Status,
        H5Sget_regular_hyperslab(Id, Lengths, Lengths, Lengths, Lengths) -> Status,
        H5Sget_select_bounds(Id, Lengths, Lengths) -> Status,
        H5Sget_select_elem_pointlist(Id, u64, u64, Lengths) -> Status,
        H5Sget_select_hyper_blocklist(Id, u64, u64, Lengths) -> Status,
        H5Sget_select_hyper_nblocks(Id) -> i64,
        H5Sget_select_npoints(Id) -> i64,
        H5Sget_select_type(Id) -> c_int,
        H5Sget_simple_extent_dims(Id, Lengths, Lengths) -> c_int,
        H5Sget_simple_extent_npoints(Id) -> i64,
        H5Sis_regular_hyperslab(Id) -> c_int,
        H5Tclose(Id) -> Status,
        H5Tdetect_class(Id, c_int) -> c_int,
        H5Tequal(Id, Id) -> c_int,
        H5Tget_class(Id) -> c_int,
        H5Tget_order(Id) -> c_int,
        H5Tget_sign(Id) -> c_int,
        H5Tget_size(Id) -> usize,
        H5Tis_variable_str(Id) -> c_int,
    }
    optional {
        H5get_free_list_sizes(&mut usize, &mut usize, &mut usize, &mut usize) -> Status,
        H5Fget_mdc_image_info(Id, &mut u64, &mut u64) -> Status,
        H5FDdriver_query(Id, &mut u64) -> Status,
        H5Pget_all_coll_metadata_ops(Id, &mut bool) -> Status,
        H5Pget_dxpl_mpio(Id, &mut c_int) -> Status,
        H5Pget_file_space_strategy(Id, &mut c_int, Buffer, Buffer) -> Status,
        H5Pget_mdc_image_config(Id, &mut [c_int; 8]) -> Status,
        H5Pget_mdc_log_options(Id, &mut c_uint, *mut c_char, *mut usize, *mut c_uint) -> Status,
        H5Pget_page_buffer_size(Id, &mut usize, Buffer, Buffer) -> Status,
        H5Pset_all_coll_metadata_ops(Id, bool) -> Status,
    }
    private {
        H5CX_get_tag() -> u64,
        H5D__chunk_lookup(Word, *const u64, Word) -> Status,
        H5D_oloc(Word) -> *const Word,
        H5E_clear_stack(Word) -> Status,
        H5F_block_read(Word, c_int, u64, usize, Buffer) -> Status,
        H5F_get_intent(Word) -> c_uint,
        H5F_get_open_name(Word) -> Text,
        H5F_has_feature(Word, c_uint) -> bool,
        H5MM_sanity_check_all() -> (),
        H5Z_all_filters_avail(Word) -> c_int,
    }
}
