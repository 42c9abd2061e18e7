//! `PROFTUNE_OUT` in the workers of `multiprocessing`, which end by `_exit` or by SIGTERM, and so run no exit handler.

use proftune::binding::contain;
use proftune_base::host_state::HostStateGuard;
use pyo3::prelude::*;
use std::ffi::c_int;
use std::io::Read;
use std::os::fd::IntoRawFd;
use std::sync::Mutex;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering::Relaxed};

/// The signal can come while the worker's own end is writing.
static WRITING: Mutex<()> = Mutex::new(());
/// The process that has the waiting thread. Its own children inherit only the handler.
static WATCHED: AtomicU32 = AtomicU32::new(0);
static WAKER: AtomicI32 = AtomicI32::new(-1);

#[pyfunction]
pub fn write_timers() {
    let _writing = WRITING.lock();
    let _guard = HostStateGuard::enter();
    contain(|| {
        proftune::timers::write_last_profiles();
        Ok(())
    })
    .ok();
}

fn die() {
    // SAFETY: these touch no memory, and are safe in a signal handler.
    unsafe {
        libc::signal(libc::SIGTERM, libc::SIG_DFL);
        libc::kill(libc::getpid(), libc::SIGTERM);
    }
}

extern "C" fn on_terminate(_signal: c_int) {
    // SAFETY: one valid byte is written, which is safe in a signal handler.
    if WATCHED.load(Relaxed) != std::process::id()
        || unsafe { libc::write(WAKER.load(Relaxed), c"".as_ptr().cast(), 1) } != 1
    {
        die();
    }
}

/// Has SIGTERM write the timers before it ends the process, unless the program handles that signal itself. A handler
/// in Python would wait for any long call to return, so a thread that needs no interpreter does the work.
#[pyfunction]
pub fn write_timers_on_terminate() -> PyResult<()> {
    let handler = on_terminate as extern "C" fn(c_int) as usize;
    // SAFETY: zeros are a valid `sigaction`, which outlives the call.
    let mut current: libc::sigaction = unsafe { std::mem::zeroed() };
    unsafe { libc::sigaction(libc::SIGTERM, std::ptr::null(), &mut current) };
    if WATCHED.load(Relaxed) == std::process::id() || ![libc::SIG_DFL, handler].contains(&current.sa_sigaction) {
        return Ok(());
    }
    let (mut woken, waker) = std::io::pipe()?;
    proftune_base::threads::builder().spawn(move || {
        if woken.read_exact(&mut [0]).is_ok() {
            write_timers();
            die();
        }
    })?;
    WAKER.store(waker.into_raw_fd(), Relaxed);
    WATCHED.store(std::process::id(), Relaxed);
    // SAFETY: the handler makes only calls that are safe there.
    unsafe { libc::signal(libc::SIGTERM, handler) };
    Ok(())
}
