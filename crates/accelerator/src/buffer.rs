//! Bytes that can be handed to HDF5.

use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// It comes from `malloc`, since HDF5 frees it. A lack of memory gives `None`, and does not end the program.
pub struct Buffer {
    start: NonNull<u8>,
    length: usize,
    room: usize,
}

// SAFETY: it owns its bytes.
unsafe impl Send for Buffer {}
unsafe impl Sync for Buffer {}

impl Buffer {
    /// An empty one.
    pub fn with_room(room: usize) -> Option<Buffer> {
        // SAFETY: any size may be asked for.
        Some(Buffer { start: NonNull::new(unsafe { libc::malloc(room.max(1)) }.cast())?, length: 0, room })
    }

    #[allow(missing_docs)]
    pub fn copy_of(bytes: &[u8]) -> Option<Buffer> {
        let mut buffer = Buffer::with_room(bytes.len())?;
        buffer.extend(bytes).map(|()| buffer)
    }

    #[allow(missing_docs)]
    pub fn room(&self) -> usize {
        self.room
    }

    pub(crate) fn extend(&mut self, bytes: &[u8]) -> Option<()> {
        // SAFETY: the copy fills as many bytes as it says.
        unsafe {
            self.append(|spare| {
                spare.get_mut(..bytes.len())?.as_mut_ptr().copy_from_nonoverlapping(bytes.as_ptr().cast(), bytes.len());
                Some(bytes.len())
            })
        }
    }

    /// Lets `fill` write to the room that is left.
    ///
    /// # Safety
    /// It must give the number of bytes that it wrote from the start.
    pub unsafe fn append(&mut self, fill: impl FnOnce(&mut [MaybeUninit<u8>]) -> Option<usize>) -> Option<()> {
        let spare = unsafe { self.start.add(self.length) }.as_ptr().cast();
        self.length += fill(unsafe { std::slice::from_raw_parts_mut(spare, self.room - self.length) })?;
        Some(())
    }

    pub(crate) fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }

    /// Gives back the room that is left.
    pub(crate) fn shrunk(mut self) -> Buffer {
        // SAFETY: the pointer is `malloc`'s, and stays valid if this fails.
        if let Some(start) = NonNull::new(unsafe { libc::realloc(self.start.as_ptr().cast(), self.length.max(1)) }) {
            (self.start, self.room) = (start.cast(), self.length);
        }
        self
    }

    /// The caller has to `free` it.
    pub fn into_raw(self) -> *mut u8 {
        std::mem::ManuallyDrop::new(self).start.as_ptr()
    }
}

impl std::ops::Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        // SAFETY: that many bytes have been written.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.length) }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        // SAFETY: the pointer is `malloc`'s.
        unsafe { libc::free(self.start.as_ptr().cast()) }
    }
}
