//! Finds the libhdf5 that a hook's caller meant to reach.
//!
//! One in the global scope wins, as it would without the recorder. Python wheels load theirs privately, and a process
//! may hold several; then the caller's own dependencies decide.

use crate::hdf5::Library;
use crate::lock::Lock;
use crate::sys::{self, DlInfo, LoadedObject};
use proftune_wire::record::Caller;
use std::ffi::{CStr, CString, OsStr, c_int, c_void};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::sync::OnceLock;

static GLOBAL: OnceLock<&'static Library> = OnceLock::new();

#[derive(Default)]
struct Known {
    /// The loader's count of objects when `private` was last brought up to date.
    loads: u64,
    /// Each library under the address of its `H5get_libversion`, a name that the recorder does not export.
    private: Vec<(usize, &'static Library)>,
    /// The library behind each calling object, under the object's base address.
    callers: Vec<(usize, Option<&'static Library>)>,
}

static KNOWN: Lock<Known> = Lock::new(Known { loads: 0, private: Vec::new(), callers: Vec::new() });

#[inline]
pub fn library() -> Option<&'static Library> {
    GLOBAL.get().copied().or_else(|| sys::keeping_errno(search))
}

/// The library, if this process has only one that could be meant. It does not look for new ones.
#[inline]
pub fn only_library() -> Option<&'static Library> {
    let only_private = |known: &mut Known| if let [(_, only)] = *known.private { Some(only) } else { None };
    GLOBAL.get().copied().or_else(|| KNOWN.with(only_private))
}

fn search() -> Option<&'static Library> {
    let loads = loads_so_far();
    if KNOWN.with(|known| known.loads != loads) {
        if let Some(global) = behind(sys::RTLD_NEXT) {
            return Some(GLOBAL.get_or_init(|| global));
        }
        for name in hdf5_objects() {
            behind_object(&name);
        }
        KNOWN.with(|known| (known.loads, known.callers) = (loads, Vec::new()));
    }
    // After a tail call the stack shows no caller that uses HDF5, and any library is the best guess.
    only_library().or_else(of_caller).or_else(|| KNOWN.with(|known| Some(known.private.first()?.1)))
}

/// The library that `dlsym` finds through `handle`.
fn behind(handle: *mut c_void) -> Option<&'static Library> {
    // SAFETY: the handle is the loader's own.
    let probe = unsafe { sys::dlsym(handle, c"H5get_libversion".as_ptr()) } as usize;
    let known = KNOWN.with(|known| known.private.iter().find(|entry| entry.0 == probe).map(|entry| entry.1));
    let found = known.or_else(|| {
        let library: &Library = Box::leak(Box::new(unsafe { (probe != 0).then(|| Library::load(handle)) }??));
        KNOWN.with(|known| known.private.push((probe, library)));
        Some(library)
    });
    // A failed look-up must not show in the program's next `dlerror`.
    sys::dlerror();
    found
}

/// The handle is never closed, which keeps the library loaded for the exit handler.
fn behind_object(name: &CStr) -> Option<&'static Library> {
    // SAFETY: with NOLOAD this runs no code.
    let handle = unsafe { sys::dlopen(name.as_ptr(), sys::RTLD_LAZY_NOLOAD) };
    if handle.is_null() || name.is_empty() {
        sys::dlerror();
        return None;
    }
    behind(handle)
}

/// The objects whose code called the hook, the nearest first.
fn callers() -> impl Iterator<Item = DlInfo> {
    let own_base = object_at(callers as *const c_void).map(|object| object.base);
    let mut frames = [std::ptr::null(); 10];
    // SAFETY: the array has room for that many frames.
    let depth = unsafe { sys::backtrace(frames.as_mut_ptr(), frames.len() as c_int) };
    let objects = frames.into_iter().take(depth as usize).filter_map(object_at);
    objects.filter(move |object| Some(object.base) != own_base)
}

pub fn kind_of_caller() -> Caller {
    use Caller::*;
    let kind = |object: DlInfo| {
        // SAFETY: the name belongs to an object that is on this thread's stack.
        let path = unsafe { CStr::from_ptr(object.object_name) }.to_string_lossy();
        let name = path.rsplit('/').next()?;
        let signs = [
            ("libnetcdf", NetCdf),
            ("fortran", Fortran),
            ("f90", Fortran),
            ("hdf5_java", Java),
            ("libjni", Java),
            ("hdf5_tools", Tool),
        ];
        let library =
            signs.into_iter().find(|(sign, _)| name.starts_with("lib") && name.contains(sign)).map(|(_, kind)| kind);
        let is_tool = ["h5dump", "h5repack", "h5ls", "h5diff", "h5copy", "h5stat"].contains(&name);
        library.or(path.contains("/h5py/").then_some(H5py)).or(is_tool.then_some(Tool))
    };
    callers().find_map(kind).unwrap_or_default()
}

/// Whether an MPI library, or one that serves it, made the call. Those talk only to other parts of the job.
pub fn is_called_by_mpi() -> bool {
    const RUNTIMES: [&str; 11] = [
        "libmpi",
        "libopen-pal",
        "libopen-rte",
        "libpmi",
        "libprrte",
        "mca_",
        "libucs",
        "libuct",
        "libfabric",
        "libpsm",
        "libhwloc",
    ];
    callers().any(|object| {
        // SAFETY: the name belongs to an object that is on this thread's stack.
        let path = unsafe { CStr::from_ptr(object.object_name) }.to_bytes();
        let name = path.rsplit(|&byte| byte == b'/').next().unwrap_or_default();
        RUNTIMES.iter().any(|runtime| name.starts_with(runtime.as_bytes()))
    })
}

impl Library {
    /// The file that it was loaded from.
    pub fn path(&self) -> Option<Vec<u8>> {
        // SAFETY: the library is loaded, and so is its name.
        let name = unsafe { CStr::from_ptr(object_at(self.H5Pclose as *const c_void)?.object_name) };
        Some(std::path::absolute(OsStr::from_bytes(name.to_bytes())).ok()?.into_os_string().into_vec())
    }
}

fn of_caller() -> Option<&'static Library> {
    callers().find_map(|object| {
        let known = KNOWN.with(|known| known.callers.iter().find(|entry| entry.0 == object.base).map(|entry| entry.1));
        known.unwrap_or_else(|| {
            // SAFETY: the name belongs to an object that is on this thread's stack.
            let library = behind_object(unsafe { CStr::from_ptr(object.object_name) });
            KNOWN.with(|known| known.callers.push((object.base, library)));
            library
        })
    })
}

fn object_at(address: *const c_void) -> Option<DlInfo> {
    let mut info = DlInfo { object_name: std::ptr::null(), base: 0, symbol: [0; 2] };
    // SAFETY: any address may be asked about.
    (unsafe { sys::dladdr(address, &mut info) } != 0 && !info.object_name.is_null()).then_some(info)
}

fn loads_so_far() -> u64 {
    let mut loads = 0;
    each_object(&mut |object| {
        loads = object.loads_so_far;
        false
    });
    loads
}

fn hdf5_objects() -> Vec<CString> {
    let mut names = Vec::new();
    each_object(&mut |object| {
        // SAFETY: the loader keeps the name alive during the walk.
        let name = if object.name.is_null() { c"" } else { unsafe { CStr::from_ptr(object.name) } };
        if name.to_bytes().rsplit(|&byte| byte == b'/').next().is_some_and(|file| file.starts_with(b"libhdf5")) {
            names.push(name.into());
        }
        true
    });
    names
}

/// Visits the loaded objects while `visit` returns true.
fn each_object(mut visit: &mut dyn FnMut(&LoadedObject) -> bool) {
    unsafe extern "C" fn step(object: &LoadedObject, _size: usize, visit: *mut c_void) -> c_int {
        // SAFETY: `visit` is the reference passed below.
        (!unsafe { (*visit.cast::<&mut dyn FnMut(&LoadedObject) -> bool>())(object) }).into()
    }
    unsafe { sys::dl_iterate_phdr(step, (&raw mut visit).cast()) };
}
