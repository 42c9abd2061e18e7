//! The C library functions that the recorder stands in front of: to catch HDF5 opening its trace, and to time reads and writes.
//!
//! SAFETY, throughout: each hook has the signature of the function that it replaces, and passes its arguments on.

use crate::sys::{self, CURRENT_FOLDER, Stream};
use crate::{change_hooks, last_seen, latency, streams};
use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_uint, c_void};
use std::ptr::null_mut;

/// A spelling that no program uses, of a file that does no harm should these hooks be passed by.
pub const TRACE_NAME: &CStr = c"/dev/.//././/null";

/// Under MPI, HDF5 appends the rank.
///
/// # Safety
/// `path` must be null or a C string.
pub unsafe fn is_trace_name(path: *const c_char) -> bool {
    !path.is_null() && unsafe { CStr::from_ptr(path) }.to_bytes().starts_with(TRACE_NAME.to_bytes())
}

thread_local! {
    /// From 2.3, HDF5 opens its trace with `open` and then `fdopen`.
    static TRACE_DESCRIPTOR: Cell<Option<c_int>> = const { Cell::new(None) };
}

type Text = *const c_char;

hook!(fopen, fopen64: open_stream(path: Text, mode: Text) -> *mut Stream, else null_mut());
unsafe fn open_stream(real: unsafe extern "C" fn(Text, Text) -> *mut Stream, path: Text, mode: Text) -> *mut Stream {
    if unsafe { is_trace_name(path) } {
        return streams::start();
    }
    unsafe { change_hooks::before_stream(path, mode) };
    unsafe { real(path, mode) }
}

// `open` is variadic, but Linux passes its one optional integer as it would a declared one.
hook!(open, open64: open_descriptor(path: Text, flags: c_int, mode: c_uint) -> c_int, else -1);
unsafe fn open_descriptor(
    real: unsafe extern "C" fn(Text, c_int, ...) -> c_int,
    path: Text,
    flags: c_int,
    mode: c_uint,
) -> c_int {
    if !unsafe { is_trace_name(path) } {
        unsafe { change_hooks::before_open(CURRENT_FOLDER, path, flags) };
        let descriptor = unsafe { real(path, flags, mode) };
        if descriptor >= 0 {
            last_seen::note_opened(unsafe { CStr::from_ptr(path) }.to_bytes());
        }
        return descriptor;
    }
    let descriptor = unsafe { real(TRACE_NAME.as_ptr(), flags, mode) };
    TRACE_DESCRIPTOR.set((descriptor >= 0).then_some(descriptor));
    descriptor
}

hook!(fdopen: wrap_descriptor(descriptor: c_int, mode: Text) -> *mut Stream, else null_mut());
unsafe fn wrap_descriptor(
    real: unsafe extern "C" fn(c_int, Text) -> *mut Stream,
    descriptor: c_int,
    mode: Text,
) -> *mut Stream {
    if TRACE_DESCRIPTOR.take() != Some(descriptor) {
        return unsafe { real(descriptor, mode) };
    }
    unsafe { sys::close(descriptor) };
    streams::start()
}

type AtOffset = unsafe extern "C" fn(c_int, *mut c_void, usize, i64) -> isize;

hook!(pread, pread64: read_at(descriptor: c_int, buffer: *mut c_void, length: usize, offset: i64) -> isize, else -1);
unsafe fn read_at(real: AtOffset, descriptor: c_int, buffer: *mut c_void, length: usize, offset: i64) -> isize {
    latency::read(descriptor, length, offset, || unsafe { real(descriptor, buffer, length, offset) })
}

// MPI libraries read this way too. It is counted, and not timed.
hook!(preadv, preadv64: read_parts(descriptor: c_int, parts: *mut c_void, count: usize, offset: i64) -> isize, else -1);
unsafe fn read_parts(real: AtOffset, descriptor: c_int, parts: *mut c_void, count: usize, offset: i64) -> isize {
    latency::read(descriptor, usize::MAX, offset, || unsafe { real(descriptor, parts, count, offset) })
}

hook!(pwrite, pwrite64: write_at(descriptor: c_int, buffer: *mut c_void, length: usize, offset: i64) -> isize, else -1);
unsafe fn write_at(real: AtOffset, descriptor: c_int, buffer: *mut c_void, length: usize, offset: i64) -> isize {
    latency::write(length, || unsafe { real(descriptor, buffer, length, offset) })
}
