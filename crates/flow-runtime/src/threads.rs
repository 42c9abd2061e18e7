//! Each thread's area: got at its first block, and passed on to a later thread when it ends.

use crate::link;
use crate::tables::Known;
use proftune_wire::flow::counter::{Area, Frame};
use proftune_wire::flow::message::ASK_AREA;
use proftune_wire::flow::message::ASK_DRAIN;
use std::cell::Cell;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

#[repr(C)]
pub struct Thread {
    /// The innermost call in the area, or null.
    pub frame: Cell<*mut Frame>,
    pub area: Cell<*mut Area>,
    /// The frame whose event is being counted, or 0.
    pub busy_at: Cell<u64>,
}

// `thread_local!` would cost a call for each block, and that call may allocate.
std::arch::global_asm!(
    ".pushsection .tbss,\"awT\",@nobits", ".balign 8", "proftune_thread: .zero {}", ".popsection",
    const size_of::<Thread>()
);

#[inline(always)]
pub fn current() -> &'static Thread {
    let thread: *const Thread;
    // SAFETY: this is the address of the variable above, which starts as zeros. A `Thread` cannot leave its thread.
    unsafe {
        std::arch::asm!(
            "mov {0}, fs:0", "add {0}, [rip + proftune_thread@gottpoff]",
            out(reg) thread, options(nostack, pure, nomem)
        );
        &*thread
    }
}

static SPARE: [AtomicPtr<Area>; 1024] = [const { AtomicPtr::new(null_mut()) }; 1024];
static FORKS: AtomicUsize = AtomicUsize::new(0);
static KEY: OnceLock<c_uint> = OnceLock::new();

type Handler = Option<extern "C" fn()>;

unsafe extern "C" {
    fn pthread_key_create(key: *mut c_uint, destructor: extern "C" fn(*mut c_void)) -> c_int;
    fn pthread_setspecific(key: c_uint, value: *const c_void) -> c_int;
    fn pthread_atfork(prepare: Handler, parent: Handler, child: Handler) -> c_int;
}

#[used]
#[unsafe(link_section = ".init_array")]
static START: extern "C" fn() = start;

extern "C" fn start() {
    let mut key = 0;
    // SAFETY: the handlers stay loaded, since this object is never unloaded.
    if link::open() && unsafe { pthread_atfork(None, None, Some(forked)) | pthread_key_create(&mut key, ended) } == 0 {
        KEY.set(key).ok();
    }
}

/// The calling thread's, if this process is being recorded.
#[inline(always)]
pub fn area() -> Option<*mut Area> {
    link::is_open().then(|| Some(current().area.get()).filter(|area| !area.is_null()).or_else(new_area))?
}

fn take_spare() -> impl Iterator<Item = *mut Area> {
    let filled = SPARE.iter().filter(|spare| !spare.load(Relaxed).is_null());
    filled.map(|spare| spare.swap(null_mut(), AcqRel)).filter(|area| !area.is_null())
}

#[cold]
fn new_area() -> Option<*mut Area> {
    KEY.get()?;
    let area = take_spare().next().or_else(|| Some(link::ask(ASK_AREA, 0)?.1.cast()))?;
    attach_area(area);
    Some(area)
}

pub fn attach_area(area: *mut Area) {
    current().area.set(area);
    // SAFETY: the key is valid.
    KEY.get().map(|&key| unsafe { pthread_setspecific(key, area.cast()) });
}

/// How many times `fork` stands between the program's start and this process.
pub fn forks() -> usize {
    FORKS.load(Relaxed)
}

pub fn detach_area() -> *mut Area {
    current().frame.set(null_mut());
    current().area.replace(null_mut())
}

extern "C" fn ended(_: *mut c_void) {
    release();
}

/// Ends the calls in the thread's area, and passes it on.
pub fn release() {
    let area = detach_area();
    let put = |spare: &AtomicPtr<Area>| spare.compare_exchange(null_mut(), area, AcqRel, Relaxed).is_ok();
    if area.is_null() {
        return;
    }
    // SAFETY: nothing else has the area until it is put among the spare ones.
    unsafe {
        if !(end_calls_below(area, u64::MAX).is_some() && SPARE.iter().any(put)) {
            link::unmap(area.cast(), size_of::<Area>());
        }
    }
}

/// The areas are still the parent's.
extern "C" fn forked() {
    FORKS.fetch_add(1, Relaxed);
    // A handler that forked returns to an event that is under way, which needs its area.
    let own = Some(detach_area()).filter(|area| !area.is_null() && current().busy_at.get() == 0);
    // SAFETY: this is the only thread, and it has let go of them.
    take_spare().chain(own).for_each(|area| unsafe { link::unmap(area.cast(), size_of::<Area>()) });
}

/// The area must be the calling thread's. No reference to it lives while the library drains it.
pub unsafe fn end_calls_below(area: *mut Area, base: u64) -> Option<()> {
    while !unsafe { (*area).end_calls_below(base, &Known) } {
        link::ask(ASK_DRAIN, unsafe { (*area).id })?;
    }
    Some(())
}
