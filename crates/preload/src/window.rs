//! A mapped part of one of the process's own files.
//!
//! A mapping loses nothing to `_exit` or a signal, and holds no descriptor that the program could close or miss.

use crate::{session, sys};
use proftune_wire::record::WINDOW;
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

pub struct Window(pub *mut u8);

// SAFETY: a window is plain memory that only its owner refers to.
unsafe impl Send for Window {}

impl Window {
    /// Keeps to the job's floor of free space, which leaves room for the program's own files.
    pub fn map(file: &File, start: u64) -> Option<Window> {
        let descriptor = file.as_raw_fd();
        let has_room = |free| free >= session::get().disk_floor + WINDOW as u64;
        if !sys::free_bytes(descriptor).is_none_or(has_room) || !sys::allocate(descriptor, start, WINDOW) {
            return None;
        }
        sys::map_shared(descriptor, start, WINDOW).map(Window)
    }

    /// The first of a new file.
    pub fn create(path: &Path) -> Option<Window> {
        let window = Window::map(&File::create_new(path).ok()?, 0);
        if window.is_none() {
            std::fs::remove_file(path).ok();
        }
        window
    }

    pub fn leak(self) -> *mut u8 {
        std::mem::ManuallyDrop::new(self).0
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `map` made.
        unsafe { libc::munmap(self.0.cast(), WINDOW) };
    }
}

pub fn own_file_path(folder: &Path, extension: &str) -> PathBuf {
    let rank = session::get().rank.map(|rank| rank.label() + "-").unwrap_or_default();
    folder.join(format!("{}-{rank}{}.{extension}", session::unix_nanos(), std::process::id()))
}
