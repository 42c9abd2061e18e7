//! Takes HDF5's trace in memory. The preload gives the trace a name of its own, and answers the call that opens that.

use crate::interpose::Text;
use crate::{datasets, nesting, streams};
use libc::FILE;
use proftune_wire::trace_line::{self, Line};
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};

/// A spelling that no program uses, of a file that does no harm should the hooks be passed by.
pub const NAME: &CStr = c"/dev/.//././/null";

thread_local! {
    /// The trace that this thread has just opened, until HDF5 sets its buffering.
    static JUST_OPENED: Cell<*mut FILE> = const { Cell::new(std::ptr::null_mut()) };
}

/// `cookie_io_functions_t`, which the `libc` crate lacks.
#[repr(C)]
struct CookieFunctions {
    read: usize,
    write: unsafe extern "C" fn(usize, *const u8, usize) -> isize,
    seek: usize,
    close: extern "C" fn(usize) -> c_int,
}

unsafe extern "C" {
    fn fopencookie(cookie: usize, mode: Text, functions: CookieFunctions) -> *mut FILE;
}

/// Under MPI, HDF5 appends the rank.
///
/// # Safety
/// `path` must be null or a C string.
pub unsafe fn is_name(path: Text) -> bool {
    !path.is_null() && unsafe { CStr::from_ptr(path) }.to_bytes().starts_with(NAME.to_bytes())
}

/// A `FILE` for HDF5 to write a new cache's trace to.
pub fn open() -> *mut FILE {
    let functions = CookieFunctions { read: 0, write: take_line, seek: 0, close };
    // SAFETY: the cookie is a number that is never dereferenced.
    let file = unsafe { fopencookie(nesting::own_code(streams::start_traced) as usize, c"w".as_ptr(), functions) };
    JUST_OPENED.set(file);
    file
}

unsafe extern "C" fn take_line(stream: usize, text: *const u8, length: usize) -> isize {
    // SAFETY: stdio passes `length` readable bytes.
    if let Some(Line::Event(event)) = trace_line::parse(unsafe { std::slice::from_raw_parts(text, length) }) {
        streams::write_event(stream as u32, event);
    }
    length as isize
}

extern "C" fn close(stream: usize) -> c_int {
    JUST_OPENED.set(std::ptr::null_mut());
    nesting::own_code(|| datasets::end_stream(stream as u32));
    0
}

around! {
    // HDF5 turns the trace's buffer off, and 1.10.5 and 1.10.6 then send a character at a time.
    [setbuf](file: *mut FILE, buffer: *mut c_void) -> c_int = |real| {
        if JUST_OPENED.replace(std::ptr::null_mut()) == file {
            return libc::setvbuf(file, std::ptr::null_mut(), libc::_IOLBF, 0);
        }
        real(file, buffer)
    };
}
