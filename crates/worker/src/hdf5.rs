//! The functions of HDF5 that the worker calls. They are alike from 1.10 to 2, though some were renamed.
//!
//! Each gives HDF5's own reason if it fails. One that a release lacks fails only when it is called.

#![allow(non_snake_case, clippy::too_many_arguments)]

use std::ffi::{CStr, CString, OsStr, OsString, c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub type Result<T> = std::result::Result<T, String>;
/// For both links and attributes. The third argument describes the one visited.
pub type Visitor = unsafe extern "C" fn(i64, *const c_char, *const u8, *mut c_void) -> c_int;
type Bytes = *mut u8;
type Lengths = *const u64;
type Status = c_int;

/// An identifier that is closed when dropped.
#[repr(transparent)]
pub struct Handle(i64);

/// It stands for the default list, and for the whole of a dataspace.
pub static DEFAULT: &Handle = &Handle(0);
pub static NO_REGION: &Handle = &Handle(-1);
pub const BY_NAME: c_int = 0;
pub const PAGE_BYTES: u64 = 4 << 10;
pub const MOST_DIMENSIONS: usize = 32;

static LIBRARY: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

pub fn c_path(path: &OsStr) -> Result<CString> {
    CString::new(path.as_encoded_bytes()).map_err(|error| error.to_string())
}

fn open_object(path: &OsStr) -> Result<*mut c_void> {
    // A plugin need not be linked to HDF5, and then looks for it among the global names.
    let object = unsafe { libc::dlopen(c_path(path)?.as_ptr(), libc::RTLD_LAZY | libc::RTLD_GLOBAL) };
    if object.is_null() { Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into()) } else { Ok(object) }
}

fn symbol(object: *mut c_void, name: &str) -> Option<usize> {
    Some(unsafe { libc::dlsym(object, CString::new(name).ok()?.as_ptr()) } as usize).filter(|&address| address != 0)
}

/// A plugin that does not load is passed over, since only a dataset that needs its filter can say that this matters.
pub fn load(library: &OsStr, plugins: &[OsString]) -> Result<()> {
    LIBRARY.store(open_object(library)?, Relaxed);
    H5open()?;
    unsafe { H5Eset_auto2(DEFAULT, 0, 0) }?;
    for plugin in plugins.iter().flat_map(|path| open_object(path)) {
        if let Some(address) = symbol(plugin, "H5PLget_plugin_info") {
            unsafe { H5Zregister(std::mem::transmute::<usize, extern "C" fn() -> Bytes>(address)()) }.ok();
        }
    }
    Ok(())
}

/// A new property list, of a class such as `FILE_ACCESS`.
pub fn new_list(class: &str) -> Result<Handle> {
    let address = symbol(LIBRARY.load(Relaxed), &format!("H5P_CLS_{class}_ID_g")).ok_or("this is not libhdf5")?;
    H5Pcreate(unsafe { &*(address as *const i64).cast::<Handle>() })
}

/// The innermost entry of the error stack, or only the system's part of that.
fn last_error() -> String {
    unsafe extern "C" fn take(_: c_uint, entry: *const *const c_char, text: *mut String) -> Status {
        // The description is the seventh word of an `H5E_error2_t`.
        unsafe { *text = CStr::from_ptr(*entry.add(6)).to_string_lossy().into() };
        1
    }
    let mut text = String::new();
    if let Some(walk) = symbol(LIBRARY.load(Relaxed), "H5Ewalk2") {
        type Walk = unsafe extern "C" fn(i64, c_int, *const (), &mut String) -> Status;
        unsafe { std::mem::transmute::<usize, Walk>(walk)(0, 0, take as *const (), &mut text) };
    }
    let system = text.split_once("error message = '").and_then(|(_, rest)| rest.split('\'').next());
    system.unwrap_or(&text).into()
}

/// Every argument is passed in an integer register.
trait Argument {
    fn word(self) -> usize;
}

macro_rules! arguments {
    ($($type:ty => |$value:ident| $word:expr,)*) => {$(
        impl Argument for $type {
            fn word(self) -> usize {
                let $value = self;
                $word as usize
            }
        }
    )*};
    ($($type:ty),*) => { arguments!($($type => |value| value,)*); };
}

arguments!(bool, i32, u32, u64, usize, Bytes, Lengths, *mut u64, *mut u32, *mut c_void, Visitor);
arguments! {
    &Handle => |handle| handle.0,
    &CStr => |text| text.as_ptr(),
}

impl<T> Argument for &mut T {
    fn word(self) -> usize {
        std::ptr::from_mut(self) as usize
    }
}

trait Returned: Sized {
    type Raw;
    fn unless_failed(raw: Self::Raw) -> Option<Self>;
}

macro_rules! returned {
    ($($type:ty: |$raw:ident: $raw_type:ty| $value:expr,)*) => {$(
        impl Returned for $type {
            type Raw = $raw_type;
            fn unless_failed($raw: $raw_type) -> Option<Self> {
                $value
            }
        }
    )*};
}

returned! {
    Handle: |id: i64| (id >= 0).then(|| Handle(id)),
    c_int: |status: c_int| (status >= 0).then_some(status),
    bool: |answer: c_int| (answer >= 0).then_some(answer > 0),
    usize: |count: isize| count.try_into().ok(),
    u64: |bytes: u64| Some(bytes),
}

macro_rules! functions {
    ($safety:tt $($name:ident $(or $other:ident)* ($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {
        $(functions!(@one $safety $name [$name $($other)*] ($($parameter: $type),*) $result);)*
    };
    (@one [$($unsafe:ident)?] $name:ident [$($names:ident)*] ($($parameter:ident: $type:ty),*) $result:ty) => {
        pub $($unsafe)? fn $name($($parameter: $type),*) -> Result<$result> {
            static ADDRESS: OnceLock<Option<usize>> = OnceLock::new();
            let find = || [$(stringify!($names)),*].into_iter().find_map(|name| symbol(LIBRARY.load(Relaxed), name));
            let address = ADDRESS.get_or_init(find).ok_or(concat!("this release of HDF5 has no ", stringify!($name)))?;
            type Function = unsafe extern "C" fn($(functions!(@word $type)),*) -> <$result as Returned>::Raw;
            let raw = unsafe { std::mem::transmute::<usize, Function>(address)($($parameter.word()),*) };
            <$result>::unless_failed(raw).ok_or_else(last_error)
        }
    };
    (@word $type:ty) => { usize };
}

functions! {
    []
    H5open() -> Status;
    H5Idec_ref(id: &Handle) -> c_int;
    H5Iget_type(id: &Handle) -> c_int;
    H5Iget_file_id(object: &Handle) -> Handle;
    H5Fopen(path: &CStr, flags: c_uint, access: &Handle) -> Handle;
    H5Fcreate(path: &CStr, flags: c_uint, creation: &Handle, access: &Handle) -> Handle;
    H5Fflush(object: &Handle, scope: c_int) -> Status;
    H5Fget_create_plist(file: &Handle) -> Handle;
    H5Fget_vfd_handle(file: &Handle, access: &Handle, descriptor: &mut *mut c_int) -> Status;
    H5Gcreate2(group: &Handle, name: &CStr, link: &Handle, creation: &Handle, access: &Handle) -> Handle;
    H5Gget_create_plist(group: &Handle) -> Handle;
    H5Lcreate_soft(target: &CStr, group: &Handle, name: &CStr, link: &Handle, access: &Handle) -> Status;
    H5Oopen(place: &Handle, name: &CStr, access: &Handle) -> Handle;
    H5Ocopy(from: &Handle, old: &CStr, to: &Handle, new: &CStr, options: &Handle, link: &Handle) -> Status;
    H5Olink(object: &Handle, group: &Handle, name: &CStr, link: &Handle, access: &Handle) -> Status;
    H5Oset_comment(object: &Handle, comment: &CStr) -> Status;
    H5Aopen(object: &Handle, name: &CStr, access: &Handle) -> Handle;
    H5Acreate2(object: &Handle, name: &CStr, kind: &Handle, space: &Handle, creation: &Handle, access: &Handle) -> Handle;
    H5Aget_type(attribute: &Handle) -> Handle;
    H5Aget_space(attribute: &Handle) -> Handle;
    H5Aget_create_plist(attribute: &Handle) -> Handle;
    H5Dcreate2(group: &Handle, name: &CStr, kind: &Handle, space: &Handle, link: &Handle, creation: &Handle, access: &Handle) -> Handle;
    H5Dflush(dataset: &Handle) -> Status;
    H5Dget_type(dataset: &Handle) -> Handle;
    H5Dget_space(dataset: &Handle) -> Handle;
    H5Dget_create_plist(dataset: &Handle) -> Handle;
    H5Dget_storage_size(dataset: &Handle) -> u64;
    H5Dget_space_status(dataset: &Handle, status: &mut c_int) -> Status;
    H5Dget_num_chunks(dataset: &Handle, space: &Handle, count: &mut u64) -> Status;
    H5Dget_chunk_info(dataset: &Handle, space: &Handle, index: u64, start: &mut [u64; MOST_DIMENSIONS], mask: &mut u32, address: &mut u64, size: &mut u64) -> Status;
    H5Pcreate(class: &Handle) -> Handle;
    H5Pcopy(list: &Handle) -> Handle;
    H5Pequal(a: &Handle, b: &Handle) -> bool;
    H5Pfill_value_defined(list: &Handle, status: &mut c_int) -> Status;
    H5Pget_attr_creation_order(list: &Handle, flags: &mut c_uint) -> Status;
    H5Pset_attr_creation_order(list: &Handle, flags: c_uint) -> Status;
    H5Pget_attr_phase_change(list: &Handle, most_compact: &mut c_uint, least_dense: &mut c_uint) -> Status;
    H5Pset_attr_phase_change(list: &Handle, most_compact: c_uint, least_dense: c_uint) -> Status;
    H5Pget_link_creation_order(list: &Handle, flags: &mut c_uint) -> Status;
    H5Pset_link_creation_order(list: &Handle, flags: c_uint) -> Status;
    H5Pget_link_phase_change(list: &Handle, most_compact: &mut c_uint, least_dense: &mut c_uint) -> Status;
    H5Pset_link_phase_change(list: &Handle, most_compact: c_uint, least_dense: c_uint) -> Status;
    H5Pget_obj_track_times(list: &Handle, tracks: &mut u32) -> Status;
    H5Pset_obj_track_times(list: &Handle, tracks: bool) -> Status;
    H5Pget_chunk(list: &Handle, most: c_int, lengths: &mut [u64; MOST_DIMENSIONS]) -> c_int;
    H5Pget_chunk_opts(list: &Handle, options: &mut c_uint) -> Status;
    H5Pget_external_count(list: &Handle) -> c_int;
    H5Pget_fill_time(list: &Handle, time: &mut c_int) -> Status;
    H5Pget_filter2(list: &Handle, place: c_int, flags: &mut c_uint, count: &mut usize, parameters: &mut [u32; 256], room: usize, name: &mut [u8; 256], abilities: &mut c_uint) -> c_int;
    H5Pget_layout(list: &Handle) -> c_int;
    H5Pset_layout(list: &Handle, layout: c_int) -> Status;
    H5Pget_libver_bounds(list: &Handle, low: &mut c_int, high: &mut c_int) -> Status;
    H5Pset_libver_bounds(list: &Handle, low: c_int, high: c_int) -> Status;
    H5Pget_nfilters(list: &Handle) -> c_int;
    H5Pget_userblock(list: &Handle, bytes: &mut u64) -> Status;
    H5Premove_filter(list: &Handle, filter: c_int) -> Status;
    H5Pset_alloc_time(list: &Handle, time: c_int) -> Status;
    H5Pset_char_encoding(list: &Handle, encoding: c_int) -> Status;
    H5Pset_copy_object(list: &Handle, options: c_uint) -> Status;
    H5Pset_sieve_buf_size(list: &Handle, bytes: u64) -> Status;
    H5Pset_fapl_core(list: &Handle, increment: usize, is_backed: bool) -> Status;
    H5Sget_simple_extent_dims(space: &Handle, lengths: &mut [u64; MOST_DIMENSIONS], most: &mut [u64; MOST_DIMENSIONS]) -> c_int;
    H5Sget_simple_extent_npoints(space: &Handle) -> usize;
    H5Sget_select_type(space: &Handle) -> c_int;
    H5Sget_select_elem_npoints(space: &Handle) -> usize;
    H5Sget_select_hyper_nblocks(space: &Handle) -> usize;
    H5Tcommit_anon(file: &Handle, kind: &Handle, creation: &Handle, access: &Handle) -> Status;
    H5Tcommitted(kind: &Handle) -> bool;
    H5Tcopy(kind: &Handle) -> Handle;
    H5Tequal(a: &Handle, b: &Handle) -> bool;
    H5Tget_create_plist(kind: &Handle) -> Handle;
    H5Tget_native_type(kind: &Handle, direction: c_int) -> Handle;
    H5Tget_class(kind: &Handle) -> c_int;
    H5Tget_size(kind: &Handle) -> usize;
    H5Tget_super(kind: &Handle) -> Handle;
    H5Tget_nmembers(kind: &Handle) -> c_int;
    H5Tget_member_type(kind: &Handle, member: c_int) -> Handle;
    H5Tget_member_offset(kind: &Handle, member: c_int) -> usize;
    H5Tis_variable_str(kind: &Handle) -> bool;
    H5Zfilter_avail(filter: c_int) -> bool;
    H5Zget_filter_info(filter: c_int, abilities: &mut c_uint) -> Status;
}

functions! {
    [unsafe]
    H5Eset_auto2(stack: &Handle, handler: usize, data: usize) -> Status;
    H5Zregister(class: Bytes) -> Status;
    H5Literate or H5Literate2(group: &Handle, index: c_int, order: c_int, next: &mut u64, visit: Visitor, data: *mut c_void) -> Status;
    H5Fget_name(object: &Handle, name: Bytes, size: usize) -> usize;
    H5Lget_val(group: &Handle, name: &CStr, value: Bytes, size: usize, access: &Handle) -> Status;
    H5Lcreate_ud(group: &Handle, name: &CStr, class: c_int, value: Bytes, size: usize, link: &Handle, access: &Handle) -> Status;
    H5Oget_comment(object: &Handle, comment: Bytes, size: usize) -> usize;
    H5Aiterate2(object: &Handle, index: c_int, order: c_int, next: &mut u64, visit: Visitor, data: *mut c_void) -> Status;
    H5Aread(attribute: &Handle, kind: &Handle, values: Bytes) -> Status;
    H5Awrite(attribute: &Handle, kind: &Handle, values: Bytes) -> Status;
    H5Dread(dataset: &Handle, kind: &Handle, memory: &Handle, space: &Handle, list: &Handle, values: Bytes) -> Status;
    H5Dwrite(dataset: &Handle, kind: &Handle, memory: &Handle, space: &Handle, list: &Handle, values: Bytes) -> Status;
    H5Dget_chunk_storage_size(dataset: &Handle, start: Lengths, size: &mut u64) -> Status;
    H5Dread_chunk or H5Dread_chunk1(dataset: &Handle, list: &Handle, start: Lengths, mask: &mut u32, bytes: Bytes) -> Status;
    H5Dwrite_chunk(dataset: &Handle, list: &Handle, mask: u32, start: Lengths, size: usize, bytes: Bytes) -> Status;
    H5Treclaim or H5Dvlen_reclaim(kind: &Handle, space: &Handle, list: &Handle, values: Bytes) -> Status;
    H5Pget_fill_value(list: &Handle, kind: &Handle, value: Bytes) -> Status;
    H5Pset(list: &Handle, name: &CStr, value: &mut usize) -> Status;
    H5Pset_chunk(list: &Handle, rank: usize, lengths: Lengths) -> Status;
    H5Pset_filter(list: &Handle, filter: c_int, flags: c_uint, count: usize, parameters: *mut u32) -> Status;
    H5Screate_simple(rank: usize, lengths: Lengths, most: Lengths) -> Handle;
    H5Sselect_hyperslab(space: &Handle, operation: c_int, start: Lengths, stride: Lengths, count: Lengths, block: Lengths) -> Status;
    H5Sget_select_elem_pointlist(space: &Handle, first: u64, count: usize, points: *mut u64) -> Status;
    H5Sget_select_hyper_blocklist(space: &Handle, first: u64, count: usize, corners: *mut u64) -> Status;
    H5Rcreate(reference: Bytes, place: &Handle, name: &CStr, kind: c_int, region: &Handle) -> Status;
    H5Rdereference2(file: &Handle, access: &Handle, kind: c_int, reference: Bytes) -> Handle;
    H5Rget_region(file: &Handle, kind: c_int, reference: Bytes) -> Handle;
    H5Rget_type(reference: Bytes) -> c_int;
    H5Rget_file_name(reference: Bytes, name: Bytes, size: usize) -> usize;
    H5Rget_attr_name(reference: Bytes, name: Bytes, size: usize) -> usize;
    H5Ropen_object(reference: Bytes, access: &Handle, object_access: &Handle) -> Handle;
    H5Ropen_region(reference: Bytes, access: &Handle, object_access: &Handle) -> Handle;
    H5Rcreate_object(place: &Handle, name: &CStr, access: &Handle, reference: Bytes) -> Status;
    H5Rcreate_region(place: &Handle, name: &CStr, region: &Handle, access: &Handle, reference: Bytes) -> Status;
    H5Rcreate_attr(place: &Handle, name: &CStr, attribute: &CStr, access: &Handle, reference: Bytes) -> Status;
    H5Rdestroy(reference: Bytes) -> Status;
}

/// For the calls that give a text's length when they have no buffer.
pub fn text_from(get: impl Fn(Bytes, usize) -> Result<usize>) -> Result<CString> {
    let mut text = vec![0; get(std::ptr::null_mut(), 0)? + 1];
    get(text.as_mut_ptr(), text.len())?;
    Ok(CStr::from_bytes_until_nul(&text).unwrap_or_default().into())
}

pub fn simple_space(lengths: &[u64]) -> Result<Handle> {
    unsafe { H5Screate_simple(lengths.len(), lengths.as_ptr(), std::ptr::null()) }
}

/// The lengths of a dataspace, and what they may grow to.
pub fn extent_of(space: &Handle) -> Result<[Vec<u64>; 2]> {
    let [mut lengths, mut most] = [[0; MOST_DIMENSIONS]; 2];
    let rank = H5Sget_simple_extent_dims(space, &mut lengths, &mut most)? as usize;
    Ok([lengths[..rank].into(), most[..rank].into()])
}

/// Each dataset's cache then holds one chunk of almost any size, since the worker never comes back to one. A run of
/// a page or more goes past the sieve buffer.
pub fn file_access() -> Result<Handle> {
    let list = new_list("FILE_ACCESS")?;
    unsafe { H5Pset(&list, c"rdcc_nslots", &mut 1).and_then(|_| H5Pset(&list, c"rdcc_nbytes", &mut (256 << 20))) }?;
    H5Pset_sieve_buf_size(&list, PAGE_BYTES / 2)?;
    Ok(list)
}

pub fn open_file(path: &OsStr) -> Result<Handle> {
    H5Fopen(&c_path(path)?, 0, &file_access()?)
}

pub fn create_file(path: &OsStr, creation: &Handle, access: &Handle) -> Result<Handle> {
    const TRUNCATE: c_uint = 2;
    H5Fcreate(&c_path(path)?, TRUNCATE, creation, access)
}

/// That of the file which holds the object.
pub fn descriptor_of(object: &Handle) -> Result<c_int> {
    let mut descriptor = std::ptr::null_mut();
    H5Fget_vfd_handle(&H5Iget_file_id(object)?, DEFAULT, &mut descriptor)?;
    // SAFETY: the default driver gives the address of its descriptor.
    Ok(unsafe { *descriptor })
}

impl Handle {
    /// Unlike dropping it, this says whether what was left to write has been written.
    pub fn close(self) -> Result<()> {
        let left = H5Idec_ref(&std::mem::ManuallyDrop::new(self))?;
        if left == 0 { Ok(()) } else { Err("it is still in use".into()) }
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        H5Idec_ref(self).ok();
    }
}
