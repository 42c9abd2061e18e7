//! Takes HDF5's trace in memory. The preload gives the trace a name of its own, and answers the call that opens that.

use crate::calls::{self, meter};
use crate::interpose::Text;
use crate::{datasets, nesting, streams};
use libc::FILE;
use proftune_wire::trace_line::{self, Line};
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A spelling that no program uses, of a file that does no harm should the hooks be passed by.
pub const NAME: &CStr = c"/dev/.//././/null";

/// What HDF5 takes to write one line, which the call log leaves out.
static LINE_NANOS: AtomicU64 = AtomicU64::new(0);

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
    if LINE_NANOS.load(Relaxed) == 0 {
        LINE_NANOS.store(nesting::own_io(|| meter::as_overhead(measure_line)).unwrap_or(1), Relaxed);
    }
    let functions = CookieFunctions { read: 0, write: take_line, seek: 0, close };
    let stream = nesting::own_code(|| meter::as_overhead(streams::start_traced));
    // SAFETY: the cookie is a number that is never dereferenced.
    let file = unsafe { fopencookie(stream as usize, c"w".as_ptr(), functions) };
    JUST_OPENED.set(file);
    file
}

unsafe extern "C" fn take_line(stream: usize, text: *const u8, length: usize) -> isize {
    meter::as_overhead(|| {
        // SAFETY: stdio passes `length` readable bytes.
        if let Some(Line::Event(event)) = trace_line::parse(unsafe { std::slice::from_raw_parts(text, length) }) {
            streams::write_event(stream as u32, event);
        }
    });
    meter::add_overhead(LINE_NANOS.load(Relaxed));
    length as isize
}

/// Times what HDF5 does for a line: it prints that into a buffer, and then the buffer into the trace.
fn measure_line() -> Option<u64> {
    const LINES: u64 = 20;
    unsafe extern "C" fn discard(_: usize, _: *const u8, length: usize) -> isize {
        length as isize
    }
    extern "C" fn nothing_to_close(_: usize) -> c_int {
        0
    }
    let functions = CookieFunctions { read: 0, write: discard, seek: 0, close: nothing_to_close };
    let (mut line, format) = ([0; 100], c"H5AC_protect 0x%lx %d 0x%x %d %d\n");
    // SAFETY: the stream is ours, and each format has its arguments.
    unsafe {
        let file = Some(fopencookie(0, c"w".as_ptr(), functions)).filter(|file| !file.is_null())?;
        libc::setvbuf(file, std::ptr::null_mut(), libc::_IOLBF, 0);
        let round = |_| {
            let start = calls::now();
            for _ in 0..LINES {
                libc::snprintf(line.as_mut_ptr(), line.len(), format.as_ptr(), 0x12_3456usize, 5, 0x200, 272, 0);
                libc::fprintf(file, c"%.99s".as_ptr(), line.as_ptr());
            }
            calls::now().saturating_sub(start) / LINES
        };
        let least = (0..4).map(round).min();
        libc::fclose(file);
        least
    }
}

extern "C" fn close(stream: usize) -> c_int {
    JUST_OPENED.set(std::ptr::null_mut());
    nesting::own_code(|| meter::as_overhead(|| datasets::end_stream(stream as u32)));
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
