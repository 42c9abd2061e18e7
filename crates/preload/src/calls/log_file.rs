//! Writes the process's call log through mappings that last as long as the process, so that counters change in place.

use crate::window::{Window, own_file_path};
use crate::{nesting, session};
use proftune_wire::calls::{Counters, EXTENSION, Head, Kind, MAGIC, MOST_BYTES, VERSION};
use proftune_wire::record::WINDOW;
use std::fs::File;
use std::path::PathBuf;
use std::sync::atomic::{Ordering, compiler_fence};

pub struct LogFile {
    path: PathBuf,
    window: *mut u8,
    window_start: u64,
    used: usize,
    payload: Vec<u8>,
    /// A record did not fit, so the log must end here.
    pub is_full: bool,
}

// SAFETY: the windows are plain memory that only this log refers to.
unsafe impl Send for LogFile {}

impl LogFile {
    pub fn create() -> Option<LogFile> {
        let path = own_file_path(session::get().calls_folder.as_ref()?, EXTENSION);
        let window = Window::create(&path)?.leak();
        let start = [&MAGIC[..], &[VERSION]].concat();
        // SAFETY: a window is longer than this.
        unsafe { window.copy_from_nonoverlapping(start.as_ptr(), start.len()) };
        Some(LogFile { path, window, window_start: 0, used: start.len(), payload: Vec::new(), is_full: false })
    }

    /// Adds a record, and gives its counters.
    pub fn add<C: Counters>(&mut self, kind: Kind, write: impl FnOnce(&mut Vec<u8>)) -> Option<&'static mut C> {
        // SAFETY: the words are aligned, as many as `C` has, and never handed out again.
        self.add_words(kind, C::default().words(), write).map(|words| unsafe { &mut *words.as_mut_ptr().cast() })
    }

    pub fn add_words(
        &mut self,
        kind: Kind,
        counters: &[u64],
        write: impl FnOnce(&mut Vec<u8>),
    ) -> Option<&'static mut [u64]> {
        self.payload.clear();
        write(&mut self.payload);
        let head = Head { kind: kind as u8, counters: counters.len(), payload_bytes: self.payload.len() };
        if self.used + head.bytes() > WINDOW {
            self.is_full |= head.bytes() > WINDOW || nesting::own_io(|| self.advance()).is_none();
        }
        if self.is_full {
            return None;
        }
        // SAFETY: the record fits between `used`, which is a multiple of eight, and the end of the window.
        unsafe {
            let start = self.window.add(self.used).cast::<u64>();
            let words = std::slice::from_raw_parts_mut(start.add(1), counters.len());
            words.copy_from_slice(counters);
            let payload = start.add(1 + counters.len()).cast::<u8>();
            payload.copy_from_nonoverlapping(self.payload.as_ptr(), self.payload.len());
            compiler_fence(Ordering::Release);
            start.write_volatile(head.word());
            self.used += head.bytes();
            Some(words)
        }
    }

    pub fn length(&self) -> u64 {
        self.window_start + self.used as u64
    }

    #[cold]
    fn advance(&mut self) -> Option<()> {
        let start = Some(self.window_start + WINDOW as u64).filter(|&start| start < MOST_BYTES)?;
        let file = File::options().read(true).write(true).open(&self.path).ok()?;
        (self.window, self.window_start, self.used) = (Window::map(&file, start)?.leak(), start, 0);
        Some(())
    }
}
