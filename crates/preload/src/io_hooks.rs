//! The C library's functions that open, read and write files: to catch HDF5 opening its trace, and to time the storage.
//!
//! SAFETY, throughout: each hook has the signature of the function that it replaces, and passes its arguments on.

use crate::calls::meter;
use crate::interpose::{Text, Word};
use crate::{block_reads, change_hooks, last_seen, latency, substitute, trace};
use libc::{AT_FDCWD, FILE, off64_t};
use std::cell::Cell;
use std::ffi::{CStr, c_int, c_uint};

thread_local! {
    /// From 2.3, HDF5 opens its trace with `open` and then `fdopen`.
    static TRACE_DESCRIPTOR: Cell<Option<c_int>> = const { Cell::new(None) };
}

around! {
    [fopen, fopen64](path: Text, mode: Text) -> *mut FILE = |real| {
        if trace::is_name(path) {
            return trace::open();
        }
        change_hooks::before_stream(path, mode);
        real(path, mode)
    };
    [open, open64](path: Text, flags: c_int, mode: c_uint) -> c_int = |real| {
        // It is variadic, but Linux passes its one optional integer as it would a declared one.
        let real: unsafe extern "C" fn(Text, c_int, ...) -> c_int = std::mem::transmute(real);
        if trace::is_name(path) {
            let descriptor = real(trace::NAME.as_ptr(), flags, mode);
            TRACE_DESCRIPTOR.set((descriptor >= 0).then_some(descriptor));
            return descriptor;
        }
        change_hooks::before_open(AT_FDCWD, path, flags);
        let descriptor = meter::storage(|| real(substitute::path_for(path), flags, mode));
        if descriptor >= 0 {
            block_reads::opened(descriptor, path, flags);
            last_seen::note_opened(CStr::from_ptr(path).to_bytes());
        }
        descriptor
    };
    [fdopen](descriptor: c_int, mode: Text) -> *mut FILE = |real| {
        if TRACE_DESCRIPTOR.take() != Some(descriptor) {
            return real(descriptor, mode);
        }
        libc::close(descriptor);
        trace::open()
    };

    [pread, pread64](file: c_int, buffer: Word, length: usize, offset: off64_t) -> isize = |real| {
        let read = |buffer, length, offset| latency::read(file, length, || offset, || real(file, buffer, length, offset));
        block_reads::read(file, buffer, length, offset, read)
    };
    // MPI libraries read this way too. It is counted, and not timed.
    [preadv, preadv64](file: c_int, parts: Word, count: c_int, offset: off64_t) -> isize =
        |real| latency::read(file, usize::MAX, || offset, || real(file, parts, count, offset));
    [pwrite, pwrite64](file: c_int, buffer: Word, length: usize, offset: off64_t) -> isize =
        |real| latency::write(length, || real(file, buffer, length, offset));
    [pwritev, pwritev64](file: c_int, parts: Word, count: c_int, offset: off64_t) -> isize =
        |real| latency::write(usize::MAX, || real(file, parts, count, offset));
    // On a network file system these can take longer than the transfers. None has more than two arguments.
    [flock, ftruncate, ftruncate64, fsync](file: c_int, argument: Word) -> c_int =
        |real| meter::storage(|| real(file, argument));
    [close](file: c_int) -> c_int = |real| {
        block_reads::closed(file);
        meter::storage(|| real(file))
    };
}

/// HDF5 before 1.10.5 seeks and then reads or writes. Anyone else's calls of these, often on pipes, go straight on.
macro_rules! when_called_by_hdf5 {
    ($($name:ident($($parameter:ident: $type:ty),*) = |$real:ident| $body:expr;)*) => {$(
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        const _: () = {
            use crate::{interpose, locate};
            fn next() -> usize {
                next!($name)
            }
            unsafe extern "C" fn body($($parameter: $type),*) -> isize {
                unsafe { interpose::function(next()).map_or(-1, |$real: unsafe extern "C" fn($($type),*) -> isize| $body) }
            }
            extern "C" fn route(caller: usize, _: Word) -> usize {
                if locate::is_in_library(caller) { body as *const () as usize } else { next() }
            }
            export_routed!($name() -> isize, route);
        };
    )*};
}

when_called_by_hdf5! {
    read(file: c_int, buffer: Word, length: usize) = |real| {
        let offset = || crate::nesting::own_code(|| libc::lseek(file, 0, libc::SEEK_CUR));
        latency::read(file, length, offset, || real(file, buffer, length))
    };
    write(file: c_int, buffer: Word, length: usize) = |real| latency::write(length, || real(file, buffer, length));
}
