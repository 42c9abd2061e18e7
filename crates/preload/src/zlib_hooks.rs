//! Stands between libhdf5 and zlib. Where no private hook runs, that is the only way to time or accelerate deflate.
//!
//! SAFETY, throughout: each hook has the signature of zlib's function, and passes its arguments on.

use crate::accelerator::zlib as fast;
use crate::calls::codec;
use crate::hdf5::Library;
use crate::imports::Tables;
use crate::interpose::{Word, function, symbol};
use crate::objects::exclusively;
use std::ffi::{CStr, c_int, c_uint};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// The start of a `z_stream`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stream {
    pub next_in: *const u8,
    pub avail_in: c_uint,
    pub total_in: usize,
    pub next_out: *mut u8,
    pub avail_out: c_uint,
    pub total_out: usize,
}

impl Stream {
    pub const OK: c_int = 0;
    pub const END: c_int = 1;
}

static INFLATE: AtomicUsize = AtomicUsize::new(0);
static COMPRESS: AtomicUsize = AtomicUsize::new(0);

unsafe extern "C" fn inflate(stream: *mut Stream, flush: c_int) -> c_int {
    unsafe {
        let Some(real) = function::<unsafe extern "C" fn(*mut Stream, c_int) -> c_int>(INFLATE.load(Relaxed)) else {
            return -1;
        };
        codec::inflate(stream, || fast::inflate(stream).unwrap_or_else(|| real(stream, flush)))
    }
}

unsafe extern "C" fn compress2(out: *mut u8, packed: *mut usize, data: Word, length: usize, level: c_int) -> c_int {
    type Compress = unsafe extern "C" fn(*mut u8, *mut usize, Word, usize, c_int) -> c_int;
    unsafe {
        let Some(real) = function::<Compress>(COMPRESS.load(Relaxed)) else { return -1 };
        codec::compress(packed, data, length, || {
            fast::compress(out, packed, data, length, level).unwrap_or_else(|| real(out, packed, data, length, level))
        })
    }
}

/// Says whether the library's private functions are out of reach. It must have opened a file.
pub fn install_if_hidden(library: &Library) -> bool {
    let is_hidden = !library.is_hooked_inside.load(Relaxed);
    if is_hidden && !library.is_zlib_watched.swap(true, Relaxed) {
        let [own_inflate, own_compress] = library.zlib;
        redirect(library, c"inflate", own_inflate, &INFLATE, inflate as *const ());
        redirect(library, c"compress2", own_compress, &COMPRESS, compress2 as *const ());
    }
    is_hidden
}

fn redirect(library: &Library, name: &CStr, own: usize, real: &AtomicUsize, hook: *const ()) -> Option<()> {
    let slot = Tables::of(library.object)?.imports().find(|import| import.name == name)?.slot?;
    // SAFETY: the slot is an aligned pointer in the library's offset table.
    let slot = unsafe { AtomicUsize::from_ptr(slot as *mut usize) };
    // A slot that is not bound yet points into the library. The loader would search the global scope first.
    let bound = Some(slot.load(Relaxed)).filter(|address| !library.object.span().contains(address));
    let target = bound.into_iter().chain([symbol(libc::RTLD_DEFAULT, name), own]).find(|&address| address != 0)?;
    // A second library may use another zlib, and is then left alone.
    let first = real.compare_exchange(0, target, Relaxed, Relaxed).err();
    first.is_none_or(|first| first == target).then(|| exclusively(|| library.object.overwrite(slot, hook as usize)))?
}
