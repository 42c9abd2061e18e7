//! Finds the libhdf5 that a hook's caller meant to reach.
//!
//! One in the global scope wins, as it would without the preload, unless it lacks the symbol version that the caller
//! asks for: Debian keeps its serial and MPI builds apart that way. Python wheels load theirs privately, and keep it
//! even if a global one comes later. The answer is worked out once for each calling object.
//!
//! A hook knows its caller by the return address, which a tail call hides. So once a second library is in use, each
//! known caller's offset table is pointed at entries that serve only that caller's library.

use crate::hdf5::Library;
use crate::imports::Tables;
use crate::interpose::{function, symbol};
use crate::list::List;
use crate::nesting;
use crate::objects::{Object, exclusively};
use once_cell::race::OnceRef;
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

/// A libhdf5 in this process. It is pinned, since these addresses and the exit handler outlive any `dlclose`.
pub struct Loaded {
    object: Object,
    span: Range<usize>,
    /// For each hook, the function that it stands in front of, or zero.
    pub real: Box<[usize]>,
    /// `None` if it is too old, and is left alone.
    pub library: Option<Library>,
}

/// How many libraries get entries of their own.
pub const ENTRIES: usize = 4;

pub struct Hook {
    pub name: &'static CStr,
    /// Each does what the exported function does when it is called from [`entry_address`] of its index.
    pub entries: [*const (); ENTRIES],
}

// SAFETY: the entries are addresses of functions.
unsafe impl Sync for Hook {}

/// A function that neither the preload nor any other tool stands in front of.
pub const PROBE: &CStr = c"H5check_version";

/// The first library in the global scope.
static GLOBAL: OnceRef<Loaded> = OnceRef::new();
/// The first library that was used. While it is the only one, no call pays for [`LATEST`].
static FIRST: OnceRef<Loaded> = OnceRef::new();
static HAS_SEVERAL: AtomicBool = AtomicBool::new(false);
/// The library that each entry serves.
static SERVED: [OnceRef<Loaded>; ENTRIES] = [const { OnceRef::new() }; ENTRIES];
static LIBRARIES: List<Loaded> = List::new();
/// The addresses of each calling object, and the library that it depends on.
static CALLERS: List<(Range<usize>, Option<&'static Loaded>)> = List::new();

thread_local! {
    static LATEST: Cell<Option<&'static Loaded>> = const { Cell::new(None) };
}

/// `caller` is the hook's return address.
#[inline]
pub fn for_caller(caller: usize, hooks: &[Hook]) -> Option<&'static Loaded> {
    match CALLERS.find(|(span, _)| span.contains(&caller)) {
        Some(&(_, Some(library))) if !HAS_SEVERAL.load(Acquire) => Some(library),
        known => choose(known.map(|&(_, library)| library), caller, hooks),
    }
}

#[inline(never)]
fn choose(known: Option<Option<&'static Loaded>>, caller: usize, hooks: &[Hook]) -> Option<&'static Loaded> {
    let own = known.unwrap_or_else(|| nesting::own_io(|| look_up(caller, hooks)));
    // After a tail call the return address is in an object that may not use HDF5.
    let found = own.or_else(latest).or_else(|| nesting::own_io(|| any_library(hooks)));
    LATEST.set(found);
    found
}

/// What [`for_caller`] last gave on this thread.
#[inline]
pub fn latest() -> Option<&'static Loaded> {
    HAS_SEVERAL.load(Acquire).then(|| LATEST.get()).flatten().or_else(|| FIRST.get())
}

/// An address in the library that an entry serves.
pub fn entry_address(index: usize) -> usize {
    SERVED.get(index).and_then(OnceRef::get).map_or(0, |library| library.span.start)
}

/// Whether the code at this address is that of a libhdf5 that is in use.
#[inline]
pub fn is_in_library(address: usize) -> bool {
    LIBRARIES.find(|library| library.span.contains(&address)).is_some()
}

pub fn library_at(address: usize) -> Option<&'static Library> {
    LIBRARIES.find(|library| library.span.contains(&address))?.library.as_ref()
}

#[cold]
fn look_up(caller: usize, hooks: &[Hook]) -> Option<&'static Loaded> {
    let object = Object::at(caller);
    let found = LIBRARIES.find(|library| library.span.contains(&caller)).or_else(|| bound_to(object?, hooks));
    // Code that was made at run time belongs to no object.
    let span = object.map_or(caller..caller + 1, |object| object.span());
    let &(_, found) = CALLERS.find_or_add(|(span, _)| span.contains(&caller), (span, found));
    if HAS_SEVERAL.load(Acquire) {
        // No object is unloaded during the walk.
        Object::find(|&object| {
            rebind(object, hooks);
            false
        });
    }
    found
}

fn hook_named<'a>(name: &CStr, hooks: &'a [Hook]) -> Option<&'a Hook> {
    name.to_bytes().starts_with(b"H5").then(|| hooks.iter().find(|hook| hook.name == name))?
}

/// Points a known caller at the entries for its library. A library's calls to itself always return into it.
fn rebind(object: Object, hooks: &[Hook]) -> Option<()> {
    let own = object.span();
    let library = CALLERS.find(|(span, _)| *span == own)?.1.filter(|library| library.span != own)?;
    let index = SERVED.iter().position(|served| std::ptr::eq(served.get_or_init(|| library), library))?;
    let imports = Tables::of(object)?.imports();
    for (slot, hook) in imports.filter_map(|import| Some((import.slot?, hook_named(import.name, hooks)?))) {
        // SAFETY: the slot is an aligned pointer in the object's offset table.
        let (slot, entry) = (unsafe { AtomicUsize::from_ptr(slot as *mut usize) }, *hook.entries.get(index)? as usize);
        if slot.load(Relaxed) != entry {
            object.overwrite(slot, entry)?;
        }
    }
    Some(())
}

/// Binds the calling object's later calls of one function straight to its library.
#[cold]
pub fn bypass(caller: usize, hooks: &[Hook], number: usize) -> Option<()> {
    let library = CALLERS.find(|(span, _)| span.contains(&caller))?.1?;
    let (name, real) = (hooks.get(number)?.name, *library.real.get(number).filter(|&&real| real != 0)?);
    nesting::own_io(|| {
        let object = Object::at(caller)?;
        let slot = Tables::of(object)?.imports().find(|import| import.is_only_called && import.name == name)?.slot?;
        // SAFETY: the slot is an aligned pointer in the object's offset table.
        exclusively(|| object.overwrite(unsafe { AtomicUsize::from_ptr(slot as *mut usize) }, real))
    })
}

/// The library to which the loader would have bound this object's calls.
fn bound_to(object: Object, hooks: &[Hook]) -> Option<&'static Loaded> {
    let tables = Tables::of(object)?;
    // Loading a library initialises it, which an MPI build must not do before the program has started MPI.
    let in_global_scope =
        GLOBAL.get().map(|library| library.object).or_else(|| Object::at(symbol(libc::RTLD_NEXT, PROBE)));
    let Some(import) = tables.imports().find(|import| hook_named(import.name, hooks).is_some()) else {
        // The call came through a pointer or a tail call. A private library is the likeliest for those that loaded it.
        return in_global_scope.is_none().then(|| behind_file(object.path, hooks))?;
    };
    if let Some(private) = in_global_scope.and_then(|global| bound_privately(tables, object, global)) {
        HAS_SEVERAL.store(true, Release);
        return behind_file(private.path, hooks);
    }
    let version = tables.version_of(&import);
    let accepts =
        |library| version.as_ref().is_none_or(|version| Tables::of(library).is_some_and(|its| its.accepts(version)));
    match in_global_scope {
        Some(library) if accepts(library) => return global(hooks),
        Some(_) => HAS_SEVERAL.store(true, Release),
        None => {}
    }
    behind_file(version.and_then(|version| version.file).unwrap_or(object.path), hooks)
}

/// Another libhdf5 that the loader has bound the object to, as it does if the global one came later.
fn bound_privately(tables: Tables, object: Object, global: Object) -> Option<Object> {
    // Variables are bound at once, and a hook stands in front of none.
    let variables = tables.imports().filter(|import| matches!(import.name.to_bytes(), [b'H', b'5', .., b'_', b'g']));
    // SAFETY: a slot is an aligned pointer in the object's offset table.
    let addresses = variables.filter_map(|import| import.slot).map(|slot| unsafe { *(slot as *const usize) });
    let mut owners = addresses.filter(|address| !object.span().contains(address)).take(4).filter_map(Object::at);
    owners.find(|owner| owner.file_name().starts_with(b"libhdf5")).filter(|owner| owner.span() != global.span())
}

fn global(hooks: &[Hook]) -> Option<&'static Loaded> {
    GLOBAL.get().or_else(|| behind(libc::RTLD_NEXT, hooks).map(|library| GLOBAL.get_or_init(|| library)))
}

#[cold]
fn any_library(hooks: &[Hook]) -> Option<&'static Loaded> {
    global(hooks)
        .or_else(|| behind_file(Object::find(|object| object.file_name().starts_with(b"libhdf5"))?.path, hooks))
}

/// A new handle of an object that is already loaded. The program's own would lead back to the hooks.
pub fn open(path: &CStr, flags: c_int) -> Option<*mut c_void> {
    // SAFETY: with NOLOAD this runs no code.
    let open = || unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD | flags) };
    let handle = (!path.is_empty()).then(open)?;
    if handle.is_null() {
        // SAFETY: it takes no arguments.
        unsafe { libc::dlerror() };
        return None;
    }
    Some(handle)
}

fn behind_file(path: &CStr, hooks: &[Hook]) -> Option<&'static Loaded> {
    let handle = open(path, 0)?;
    let found = behind(handle, hooks);
    // SAFETY: the signature is the C library's, and the handle is ours. The program may want to unload its plugin.
    unsafe { function::<unsafe extern "C" fn(*mut c_void) -> c_int>(next!(dlclose)).map(|close| close(handle)) };
    found
}

/// The library that `dlsym` finds through `handle`.
fn behind(handle: *mut c_void, hooks: &[Hook]) -> Option<&'static Loaded> {
    let probe = Some(symbol(handle, PROBE)).filter(|&address| address != 0)?;
    let is_it = |library: &Loaded| library.span.contains(&probe);
    let library = LIBRARIES.find(is_it).or_else(|| {
        let object = Object::at(probe)?;
        let own = open(object.path, libc::RTLD_NODELETE);
        // In the global scope another preloaded tool may come next. Otherwise nothing but the library is pinned.
        let handle = own.filter(|_| handle != libc::RTLD_NEXT).unwrap_or(handle);
        let real = hooks.iter().map(|hook| symbol(handle, hook.name)).collect();
        // SAFETY: both lead to a libhdf5. Unlike the global scope, its own handle has no functions of another build.
        let library = unsafe { Library::load(handle, own.unwrap_or(handle), object) };
        Some(LIBRARIES.find_or_add(is_it, Loaded { object, span: object.span(), real, library }))
    })?;
    if !std::ptr::eq(FIRST.get_or_init(|| library), library) {
        HAS_SEVERAL.store(true, Release);
    }
    Some(library)
}

around! {
    // Another object may get the addresses of one that was unloaded.
    [dlclose](handle: *mut c_void) -> c_int = |real| {
        let status = real(handle);
        CALLERS.clear();
        status
    };
}
