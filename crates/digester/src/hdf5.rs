//! The functions of HDF5 that the digester calls. They are alike from 1.10 to 2, though some were renamed.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_int, c_uint, c_void};

pub type Id = i64;
pub type Text = *const c_char;
/// For both links and attributes. The third argument describes the one visited.
pub type Visitor = unsafe extern "C" fn(Id, Text, *const u8, *mut c_void) -> c_int;

pub const DEFAULT: Id = 0;
pub const BY_NAME: c_int = 0;
pub const INCREASING: c_int = 0;

unsafe extern "C" {
    fn dlopen(path: Text, flags: c_int) -> *mut c_void;
    fn dlsym(library: *mut c_void, name: Text) -> *mut c_void;
}

macro_rules! library {
    ($($name:ident $(or $newer:ident)* ($($parameter:ty),*) -> $result:ty;)*) => {
        pub struct Library {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result,)*
        }

        impl Library {
            pub fn load(path: &CStr) -> Option<Self> {
                const LAZY: c_int = 1;
                // SAFETY: each name ends with a NUL, and has the signature given.
                unsafe {
                    let handle = Some(dlopen(path.as_ptr(), LAZY)).filter(|handle| !handle.is_null())?;
                    let find = |names: &[&str]| {
                        names.iter().map(|name| dlsym(handle, name.as_ptr().cast())).find(|found| !found.is_null())
                    };
                    let library = Library {$(
                        $name: std::mem::transmute::<*mut c_void, unsafe extern "C" fn($($parameter),*) -> $result>(
                            find(&[concat!(stringify!($name), "\0") $(, concat!(stringify!($newer), "\0"))*])?
                        ),
                    )*};
                    ((library.H5open)() >= 0 && (library.H5Eset_auto2)(DEFAULT, 0, 0) >= 0).then_some(library)
                }
            }
        }
    };
}

library! {
    H5open() -> c_int;
    H5Eset_auto2(Id, usize, usize) -> c_int;
    H5Idec_ref(Id) -> c_int;
    H5Iget_type(Id) -> c_int;
    H5Fopen(Text, c_uint, Id) -> Id;
    H5Lvisit or H5Lvisit2(Id, c_int, c_int, Visitor, *mut c_void) -> c_int;
    H5Lget_val(Id, Text, *mut u8, usize, Id) -> c_int;
    H5Oopen(Id, Text, Id) -> Id;
    H5Aiterate2(Id, c_int, c_int, *mut u64, Visitor, *mut c_void) -> c_int;
    H5Aopen(Id, Text, Id) -> Id;
    H5Aget_type(Id) -> Id;
    H5Aget_space(Id) -> Id;
    H5Aread(Id, Id, *mut u8) -> c_int;
    H5Dget_type(Id) -> Id;
    H5Dget_space(Id) -> Id;
    H5Dget_create_plist(Id) -> Id;
    H5Dget_storage_size(Id) -> u64;
    H5Dget_chunk_storage_size(Id, *const u64, *mut u64) -> c_int;
    H5Dread(Id, Id, Id, Id, Id, *mut u8) -> c_int;
    H5Dread_chunk or H5Dread_chunk1(Id, Id, *const u64, *mut u32, *mut u8) -> c_int;
    H5Treclaim or H5Dvlen_reclaim(Id, Id, Id, *mut u8) -> c_int;
    H5Pget_layout(Id) -> c_int;
    H5Pget_chunk(Id, c_int, *mut u64) -> c_int;
    H5Pget_external_count(Id) -> c_int;
    H5Screate_simple(c_int, *const u64, *const u64) -> Id;
    H5Sget_simple_extent_dims(Id, *mut u64, *mut u64) -> c_int;
    H5Sget_simple_extent_npoints(Id) -> i64;
    H5Sselect_hyperslab(Id, c_int, *const u64, *const u64, *const u64, *const u64) -> c_int;
    H5Tcopy(Id) -> Id;
    H5Tget_native_type(Id, c_int) -> Id;
    H5Tget_class(Id) -> c_int;
    H5Tget_size(Id) -> usize;
    H5Tget_super(Id) -> Id;
    H5Tget_nmembers(Id) -> c_int;
    H5Tget_member_type(Id, c_uint) -> Id;
    H5Tget_member_offset(Id, c_uint) -> usize;
    H5Tis_variable_str(Id) -> c_int;
}

/// An identifier that is closed when dropped.
pub struct Handle<'a> {
    pub id: Id,
    library: &'a Library,
}

impl Library {
    /// Nothing if the call that gave the identifier failed.
    pub fn own(&self, id: Id) -> Option<Handle<'_>> {
        (id >= 0).then(|| Handle { id, library: self })
    }
}

impl Drop for Handle<'_> {
    fn drop(&mut self) {
        // SAFETY: the identifier is open, and is ours.
        unsafe { (self.library.H5Idec_ref)(self.id) };
    }
}
