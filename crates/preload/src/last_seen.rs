//! What HDF5 last did on this thread, from which the recorder learns what it cannot ask without touching the cache.

use crate::{nesting, session};
use std::cell::{Cell, RefCell};

thread_local! {
    /// The stream and address of the object header that this thread last used.
    static LAST_HEADER: Cell<Option<(u32, u64)>> = const { Cell::new(None) };
    /// The path that this thread last opened, which names a file that HDF5 reaches by itself.
    static LAST_PATH: RefCell<([u8; LONGEST_PATH], usize)> = const { RefCell::new(([0; LONGEST_PATH], 0)) };
}

const LONGEST_PATH: usize = 1024;

pub fn note_header(stream: u32, address: u64) {
    LAST_HEADER.set(Some((stream, address)));
}

pub fn take_last_header() -> Option<(u32, u64)> {
    LAST_HEADER.take()
}

pub fn note_opened(path: &[u8]) {
    if session::get_if_ready().is_some_and(|session| session.spool_folder.is_some()) && !nesting::is_nested() {
        // A signal handler may open a file in the middle of this.
        LAST_PATH.with(|last| {
            let (bytes, length) = &mut *last.try_borrow_mut().ok()?;
            *length = bytes.get_mut(..path.len()).map(|bytes| bytes.copy_from_slice(path)).map_or(0, |()| path.len());
            Some(())
        });
    }
}

pub fn take_last_path() -> Option<Vec<u8>> {
    LAST_PATH.with(|last| {
        let (bytes, length) = &mut *last.try_borrow_mut().ok()?;
        bytes.get(..std::mem::take(length)).filter(|path| !path.is_empty()).map(Into::into)
    })
}
