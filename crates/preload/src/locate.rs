//! Finds the libhdf5 that a hook's caller meant to reach.
//!
//! One in the global scope wins, as it would without the preload. Python wheels load theirs privately, and a process
//! may hold several; then the caller's own dependencies decide. The loader is asked once for each calling object.

use crate::hdf5::Library;
use crate::interpose::{function, symbol};
use crate::list::List;
use crate::nesting;
use crate::objects::Object;
use once_cell::race::OnceRef;
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;

/// A libhdf5 in this process. It is pinned, since these addresses and the exit handler outlive any `dlclose`.
pub struct Loaded {
    span: Range<usize>,
    /// For each hook, the function that it stands in front of, or zero.
    pub real: Box<[usize]>,
    /// `None` if it is too old, and is left alone.
    pub library: Option<Library>,
}

/// A function that neither the preload nor any other tool stands in front of.
const PROBE: &CStr = c"H5check_version";

/// Set if the first library was found in the global scope, where every caller reaches it.
static GLOBAL: OnceRef<Loaded> = OnceRef::new();
static LIBRARIES: List<Loaded> = List::new();
/// The addresses of each calling object, and the library that it depends on.
static CALLERS: List<(Range<usize>, Option<&'static Loaded>)> = List::new();

thread_local! {
    static LATEST: Cell<Option<&'static Loaded>> = const { Cell::new(None) };
}

/// `caller` is the hook's return address, and `hooks` has the names of all the hooks.
#[inline]
pub fn for_caller(caller: usize, hooks: &[&CStr]) -> Option<&'static Loaded> {
    GLOBAL.get().or_else(|| {
        let known = CALLERS.find(|(span, _)| span.contains(&caller));
        let own = known.map_or_else(|| nesting::own_io(|| look_up(caller, hooks)), |&(_, library)| library);
        // After a tail call the return address is in an object that may not use HDF5.
        let found = own.or(LATEST.get()).or_else(|| nesting::own_io(|| any_library(hooks)));
        LATEST.set(found);
        found
    })
}

/// What [`for_caller`] last gave on this thread.
#[inline]
pub fn latest() -> Option<&'static Loaded> {
    GLOBAL.get().or_else(|| LATEST.get())
}

/// Whether the code at this address is that of a libhdf5 that is in use.
#[inline]
pub fn is_in_library(address: usize) -> bool {
    LIBRARIES.find(|library| library.span.contains(&address)).is_some()
}

#[cold]
fn look_up(caller: usize, hooks: &[&CStr]) -> Option<&'static Loaded> {
    let (object, is_first) = (Object::at(caller), LIBRARIES.find(|_| true).is_none());
    let found = LIBRARIES.find(|library| library.span.contains(&caller)).or_else(|| {
        let global = behind(libc::RTLD_NEXT, hooks);
        global.filter(|_| is_first).map(|global| GLOBAL.set(global));
        global.or_else(|| behind_object(object?, hooks))
    });
    // Code that was made at run time belongs to no object.
    let span = object.map_or(caller..caller + 1, |object| object.span());
    CALLERS.find_or_add(|(span, _)| span.contains(&caller), (span, found)).1
}

#[cold]
fn any_library(hooks: &[&CStr]) -> Option<&'static Loaded> {
    LIBRARIES
        .find(|_| true)
        .or_else(|| behind(libc::RTLD_NEXT, hooks))
        .or_else(|| behind_object(Object::find(|object| object.file_name().starts_with(b"libhdf5"))?, hooks))
}

/// A new handle of an object that is already loaded. The program's own would lead back to the hooks.
fn open(object: Object, flags: c_int) -> Option<*mut c_void> {
    // SAFETY: with NOLOAD this runs no code.
    let open = || unsafe { libc::dlopen(object.path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD | flags) };
    let handle = (!object.path.is_empty()).then(open)?;
    if handle.is_null() {
        // SAFETY: it takes no arguments.
        unsafe { libc::dlerror() };
        return None;
    }
    Some(handle)
}

fn behind_object(object: Object, hooks: &[&CStr]) -> Option<&'static Loaded> {
    let handle = open(object, 0)?;
    let found = behind(handle, hooks);
    // SAFETY: the signature is the C library's, and the handle is ours. The program may want to unload its plugin.
    unsafe { function::<unsafe extern "C" fn(*mut c_void) -> c_int>(next!(dlclose)).map(|close| close(handle)) };
    found
}

/// The library that `dlsym` finds through `handle`.
fn behind(handle: *mut c_void, hooks: &[&CStr]) -> Option<&'static Loaded> {
    let probe = Some(symbol(handle, PROBE)).filter(|&address| address != 0)?;
    let is_it = |library: &Loaded| library.span.contains(&probe);
    LIBRARIES.find(is_it).or_else(|| {
        let object = Object::at(probe)?;
        let own = open(object, libc::RTLD_NODELETE);
        // In the global scope another preloaded tool may come next. Otherwise nothing but the library is pinned.
        let handle = own.filter(|_| handle != libc::RTLD_NEXT).unwrap_or(handle);
        let real = hooks.iter().map(|name| symbol(handle, name)).collect();
        // SAFETY: the handle leads to a libhdf5.
        let library = unsafe { Library::load(handle, object) };
        Some(LIBRARIES.find_or_add(is_it, Loaded { span: object.span(), real, library }))
    })
}

around! {
    // Another object may get the addresses of one that was unloaded.
    [dlclose](handle: *mut c_void) -> c_int = |real| {
        let status = real(handle);
        CALLERS.clear();
        status
    };
}
