//! Writes the process's spool through a mapped window.
//!
//! A mapping loses nothing to `_exit` or a signal, and holds no descriptor that the program could close or miss.

use crate::{nesting, session, sys};
use proftune_wire::record::{Record, SPOOL_EXTENSION, SPOOL_MAGIC, SpoolCodec, VERSION, WINDOW};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::path::PathBuf;
use std::sync::atomic::{Ordering, compiler_fence};

pub struct Spool {
    path: PathBuf,
    window: Window,
    window_start: u64,
    used: usize,
    codec: SpoolCodec,
    scratch: Vec<u8>,
}

struct Window(*mut u8);

// SAFETY: a window is plain memory that only its spool refers to.
unsafe impl Send for Window {}

impl Window {
    /// Keeps to the job's floor of free space, which leaves room for the program's own files.
    fn map(file: &File, start: u64) -> Option<Window> {
        let descriptor = file.as_raw_fd();
        let has_room = |free| free >= session::get().disk_floor + WINDOW as u64;
        if !sys::free_bytes(descriptor).is_none_or(has_room) || !sys::allocate(descriptor, start, WINDOW) {
            return None;
        }
        sys::map_shared(descriptor, start, WINDOW).map(Window)
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `map` made.
        unsafe { libc::munmap(self.0.cast(), WINDOW) };
    }
}

impl Spool {
    #[cold]
    pub fn create() -> Option<Spool> {
        nesting::own_io(Spool::create_file)
    }

    fn create_file() -> Option<Spool> {
        let folder = session::get().spool_folder.as_ref()?;
        let rank = session::get().rank.map(|rank| rank.label() + "-").unwrap_or_default();
        let path = folder.join(format!("{}-{rank}{}.{SPOOL_EXTENSION}", session::unix_nanos(), std::process::id()));
        let file = File::create_new(&path).ok()?;
        let Some(window) = Window::map(&file, 0) else {
            std::fs::remove_file(&path).ok();
            return None;
        };
        let scratch = [SPOOL_MAGIC, &[VERSION]].concat();
        let mut spool = Spool { path, window, window_start: 0, used: 0, codec: SpoolCodec::new(VERSION), scratch };
        spool.append_scratch().map(|()| spool)
    }

    /// After `None` the spool is whole up to the previous record, and must not be written again.
    pub fn write(&mut self, record: &Record) -> Option<()> {
        self.scratch.clear();
        self.codec.encode(record, &mut self.scratch);
        self.append_scratch()
    }

    fn append_scratch(&mut self) -> Option<()> {
        if self.used + self.scratch.len() > WINDOW {
            nesting::own_io(|| self.advance())?;
        }
        let (&first, rest) = self.scratch.split_first().filter(|_| self.scratch.len() <= WINDOW)?;
        // SAFETY: the record fits between `used` and the end of the window.
        unsafe {
            let target = self.window.0.add(self.used);
            target.add(1).copy_from_nonoverlapping(rest.as_ptr(), rest.len());
            compiler_fence(Ordering::Release);
            target.write_volatile(first);
        }
        self.used += self.scratch.len();
        Some(())
    }

    #[cold]
    fn advance(&mut self) -> Option<()> {
        let file = File::options().read(true).write(true).open(&self.path).ok()?;
        self.window = Window::map(&file, self.window_start + WINDOW as u64)?;
        self.window_start += WINDOW as u64;
        self.used = 0;
        Some(())
    }

    /// The record by which a forked child refers to everything written so far.
    pub fn inherited_state(&self) -> Option<Record> {
        let spool = self.path.file_name()?.as_encoded_bytes().into();
        Some(Record::Inherit { spool, length: self.window_start + self.used as u64 })
    }
}
