//! The program and the shared objects that are loaded into it.

use crate::interpose::Word;
use crate::lock::Lock;
use libc::{Elf64_Phdr, dl_phdr_info};
use once_cell::race::OnceBox;
use std::ffi::{CStr, c_int, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::*};

/// It borrows from the loader, so it must be on this thread's stack, or pinned.
#[derive(Clone, Copy)]
pub struct Object {
    /// Empty for the program itself.
    pub path: &'static CStr,
    pub bias: usize,
    headers: &'static [Elf64_Phdr],
}

/// `fork` does not reset the lock that a walk over the objects takes in the loader, so it has to wait for the walk.
static WALKING: Lock<()> = Lock::new(());

extern "C" fn before_fork() {
    WALKING.acquire();
}

extern "C" fn after_fork() {
    // SAFETY: the lock has no value.
    unsafe { WALKING.release() };
}

/// The handlers that were registered first run closest to the fork. These must, since any other may wait for a thread
/// that needs [`WALKING`].
pub fn register_fork_handlers() {
    static IS_DONE: AtomicBool = AtomicBool::new(false);
    if !IS_DONE.swap(true, Relaxed) {
        // SAFETY: the preload is never unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork)) };
    }
}

around! {
    // Every `pthread_atfork` ends here, also those of constructors that run before the preload's.
    [__register_atfork](prepare: Word, parent: Word, child: Word, owner: Word) -> c_int = |real| {
        register_fork_handlers();
        real(prepare, parent, child, owner)
    };
}

/// Runs `work` while no other thread does, and none forks. It must not be nested.
pub fn exclusively<T>(work: impl FnOnce() -> T) -> T {
    before_fork();
    let result = work();
    after_fork();
    result
}

/// Those of the nearest `DEPTH` frames on this thread's stack, without the preload's own.
pub fn return_addresses<const DEPTH: usize>() -> impl Iterator<Item = usize> {
    static OWN: OnceBox<Range<usize>> = OnceBox::new();
    let own = OWN
        .get_or_init(|| Object::at(before_fork as *const () as usize).map(|own| own.span()).unwrap_or_default().into());
    let mut frames = [std::ptr::null_mut(); DEPTH];
    // SAFETY: the array has room for that many frames.
    let depth = exclusively(|| unsafe { libc::backtrace(frames.as_mut_ptr(), DEPTH as c_int) });
    frames.into_iter().take(depth as usize).map(|frame| frame as usize).filter(|address| !own.contains(address))
}

impl Object {
    /// The first for which `matches` holds. Unlike `dladdr`, this does not wait for another thread's constructors.
    pub fn find(mut matches: impl FnMut(&Object) -> bool) -> Option<Object> {
        type Visit<'a> = &'a mut dyn FnMut(Object) -> bool;
        unsafe extern "C" fn step(info: *mut dl_phdr_info, _size: usize, visit: *mut c_void) -> c_int {
            // SAFETY: the loader passes a whole description, and `visit` is the reference below.
            unsafe {
                let dl_phdr_info { dlpi_addr, dlpi_name, dlpi_phdr, dlpi_phnum, .. } = *info;
                let path = if dlpi_name.is_null() { c"" } else { CStr::from_ptr(dlpi_name) };
                let headers =
                    if dlpi_phdr.is_null() { &[] } else { std::slice::from_raw_parts(dlpi_phdr, dlpi_phnum.into()) };
                (*visit.cast::<Visit>())(Object { path, bias: dlpi_addr as usize, headers }).into()
            }
        }
        let mut found = None;
        let mut visit: Visit = &mut |object| {
            found = Some(object).filter(&mut matches);
            found.is_some()
        };
        // SAFETY: the reference outlives the walk.
        exclusively(|| unsafe { libc::dl_iterate_phdr(Some(step), (&raw mut visit).cast()) });
        found
    }

    pub fn at(address: usize) -> Option<Object> {
        Object::find(|object| object.segments(libc::PT_LOAD, 0).any(|segment| segment.contains(&address)))
    }

    /// Those whose code is on this thread's stack, the nearest first. The preload is left out.
    pub fn callers() -> impl Iterator<Item = Object> {
        return_addresses::<14>().filter_map(Object::at)
    }

    pub fn file_name(&self) -> &'static [u8] {
        self.path.to_bytes().rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }

    /// The addresses of the segments of one type that have all these flags.
    pub fn segments(&self, kind: u32, flags: u32) -> impl Iterator<Item = Range<usize>> {
        let headers =
            self.headers.iter().filter(move |header| header.p_type == kind && header.p_flags & flags == flags);
        headers.map(|header| {
            let start = self.bias.wrapping_add(header.p_vaddr as usize);
            start..start + header.p_memsz as usize
        })
    }

    /// Replaces a pointer that the loader filled in. It must run [`exclusively`], or in a walk.
    pub fn overwrite(&self, slot: &AtomicUsize, value: usize) -> Option<()> {
        // SAFETY: it takes only a number.
        let page_size = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
        let page = |address: usize| address - address % page_size;
        let own_page = page(slot.as_ptr() as usize);
        let is_read_only =
            self.segments(libc::PT_GNU_RELRO, 0).any(|all| (page(all.start)..page(all.end)).contains(&own_page));
        // SAFETY: the page is one of those that the loader made read-only after filling them in.
        let protect = |access| !is_read_only || unsafe { libc::mprotect(own_page as *mut _, page_size, access) } == 0;
        protect(libc::PROT_READ | libc::PROT_WRITE).then(|| {
            slot.store(value, Release);
            protect(libc::PROT_READ);
        })
    }

    pub fn span(&self) -> Range<usize> {
        self.segments(libc::PT_LOAD, 0).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
    }
}
