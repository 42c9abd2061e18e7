//! `worker_host WORKER` loads the worker and runs it. As an example, it leaves the command the only program that
//! `cargo install --git` finds.

use std::ffi::{CStr, CString};
use std::os::unix::ffi::OsStringExt;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = CString::new(std::env::args_os().nth(1).unwrap_or_default().into_vec())?;
    // SAFETY: the names are C strings, and the function takes no arguments.
    unsafe {
        let worker = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        let serve = if worker.is_null() { worker } else { libc::dlsym(worker, c"proftune_serve".as_ptr()) };
        if serve.is_null() {
            return Err(CStr::from_ptr(libc::dlerror()).to_string_lossy().into());
        }
        std::mem::transmute::<*mut libc::c_void, extern "C" fn() -> !>(serve)()
    }
}
