//! Writes the process's spool through a mapped window.

use crate::window::{Window, own_file_path};
use crate::{nesting, session};
use proftune_wire::record::{Record, SPOOL_EXTENSION, SPOOL_MAGIC, SpoolCodec, VERSION, WINDOW};
use std::fs::File;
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

impl Spool {
    #[cold]
    pub fn create() -> Option<Spool> {
        nesting::own_io(Spool::create_file)
    }

    fn create_file() -> Option<Spool> {
        let path = own_file_path(session::get().spool_folder.as_ref()?, SPOOL_EXTENSION);
        let window = Window::create(&path)?;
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
