//! The few C library calls that `std` does not offer, as they are on 64-bit Linux.

use std::ffi::{c_char, c_int, c_void};
use std::sync::atomic::{AtomicPtr, Ordering::Relaxed};

pub type Stream = c_void;

/// `AT_FDCWD`.
pub const CURRENT_FOLDER: c_int = -100;
pub const RTLD_NEXT: *mut c_void = -1isize as *mut c_void;
pub const RTLD_LAZY_NOLOAD: c_int = 1 | 4;

#[repr(C)]
pub struct CookieFunctions {
    pub read: usize,
    pub write: unsafe extern "C" fn(*mut c_void, *const u8, usize) -> isize,
    pub seek: usize,
    pub close: unsafe extern "C" fn(*mut c_void) -> c_int,
}

#[repr(C)]
pub struct DlInfo {
    pub object_name: *const c_char,
    pub base: usize,
    pub symbol: [usize; 2],
}

/// The start of `struct dl_phdr_info`.
#[repr(C)]
pub struct LoadedObject {
    base: usize,
    pub name: *const c_char,
    headers: usize,
    header_count: u16,
    pub loads_so_far: u64,
}

unsafe extern "C" {
    pub fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    pub fn dlopen(name: *const c_char, flags: c_int) -> *mut c_void;
    pub fn dladdr(address: *const c_void, info: *mut DlInfo) -> c_int;
    pub safe fn dlerror() -> *const c_char;
    pub fn dl_iterate_phdr(
        each: unsafe extern "C" fn(&LoadedObject, usize, *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    pub fn backtrace(frames: *mut *const c_void, most: c_int) -> c_int;
    pub fn fopencookie(cookie: *mut c_void, mode: *const c_char, functions: CookieFunctions) -> *mut Stream;
    pub fn close(descriptor: c_int) -> c_int;
    pub safe fn socket(family: c_int, kind: c_int, protocol: c_int) -> c_int;
    pub fn send(descriptor: c_int, bytes: *const u8, length: usize, flags: c_int) -> isize;
    pub fn recv(descriptor: c_int, bytes: *mut u8, length: usize, flags: c_int) -> isize;
    pub fn getsockname(descriptor: c_int, address: *mut u8, length: &mut u32) -> c_int;
    pub fn faccessat(folder: c_int, path: *const c_char, mode: c_int, flags: c_int) -> c_int;
    pub fn getenv(name: *const c_char) -> *const c_char;
    pub static environ: *const *const c_char;
    safe fn pthread_setcancelstate(state: c_int, old: &mut c_int) -> c_int;
    pub fn munmap(address: *mut u8, length: usize) -> c_int;
    pub safe fn posix_fallocate(descriptor: c_int, offset: i64, length: i64) -> c_int;
    pub safe fn atexit(handler: extern "C" fn()) -> c_int;
    pub safe fn pthread_atfork(before: extern "C" fn(), parent: extern "C" fn(), child: extern "C" fn()) -> c_int;
    fn mmap(
        address: *mut u8,
        length: usize,
        protection: c_int,
        flags: c_int,
        descriptor: c_int,
        offset: i64,
    ) -> *mut u8;
    safe fn gethostname(name: &mut [u8; 256], length: usize) -> c_int;
    safe fn getrlimit(resource: c_int, limits: &mut [u64; 2]) -> c_int;
    safe fn fstatvfs(descriptor: c_int, words: &mut [u64; 16]) -> c_int;
    safe fn __errno_location() -> *mut c_int;
}

/// Maps part of a file for reading and writing, shared with other processes.
pub fn map_shared(descriptor: c_int, offset: u64, length: usize) -> Option<*mut u8> {
    // SAFETY: the kernel picks the address, so no existing mapping is touched.
    let address = unsafe { mmap(std::ptr::null_mut(), length, 1 | 2, 1, descriptor, offset as i64) };
    (address as isize != -1).then_some(address)
}

/// Growing a file past this would kill the program with `SIGXFSZ`.
pub fn file_size_limit() -> u64 {
    let mut limits = [0; 2];
    getrlimit(1, &mut limits);
    let [soft, _] = limits;
    soft
}

pub fn host_name() -> String {
    let mut name = [0; 256];
    gethostname(&mut name, 200);
    name.iter().filter(|&&byte| byte.is_ascii_graphic() && byte != b'/').map(|&byte| char::from(byte)).collect()
}

pub fn free_bytes(descriptor: c_int) -> Option<u64> {
    let mut words = [0; 16];
    let known = fstatvfs(descriptor, &mut words) == 0;
    let [_, block_size, blocks, _, available, ..] = words;
    (known && blocks > 0).then(|| block_size.saturating_mul(available))
}

pub fn keeping_errno<T>(work: impl FnOnce() -> T) -> T {
    let errno = __errno_location();
    // SAFETY: the location is this thread's own, and lives as long as the thread.
    let saved = unsafe { errno.read() };
    let result = work();
    unsafe { errno.write(saved) };
    result
}

pub fn errno() -> c_int {
    // SAFETY: the location is this thread's own.
    unsafe { __errno_location().read() }
}

/// Keeps a call such as `unlink` from becoming a point at which its thread can be cancelled.
pub fn without_cancellation<T>(work: impl FnOnce() -> T) -> T {
    const DISABLE: c_int = 1;
    let mut state = 0;
    pthread_setcancelstate(DISABLE, &mut state);
    let result = work();
    pthread_setcancelstate(state, &mut 0);
    result
}

/// The definition that a hook stands in front of, looked up once.
pub struct Next(&'static str, AtomicPtr<c_void>);

impl Next {
    /// `name` ends with a NUL.
    pub const fn new(name: &'static str) -> Self {
        Next(name, AtomicPtr::new(std::ptr::null_mut()))
    }

    /// # Safety
    /// `F` must be the function's pointer type.
    pub unsafe fn get<F: Copy>(&self) -> Option<F> {
        unsafe { function(self.address()) }
    }

    pub fn address(&self) -> *mut c_void {
        if self.1.load(Relaxed).is_null() {
            // SAFETY: the name ends with a NUL.
            self.1.store(unsafe { dlsym(RTLD_NEXT, self.0.as_ptr().cast()) }, Relaxed);
        }
        self.1.load(Relaxed)
    }
}

/// # Safety
/// `address` must be null or a function whose pointer type is `F`.
pub unsafe fn function<F: Copy>(address: *mut c_void) -> Option<F> {
    (!address.is_null()).then(|| unsafe { std::mem::transmute_copy(&address) })
}
