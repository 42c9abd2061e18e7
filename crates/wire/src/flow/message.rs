//! What a traced program asks of `flow record`: one request to a connection, on a socket in a private folder.

/// Holds the socket's path. Without it the runtime does nothing.
pub const SOCKET_VARIABLE: &std::ffi::CStr = c"PROFTUNE_FLOW_SOCKET";
/// The most programs and libraries with traced code in one run.
pub const MOST_TABLES: usize = 4096;

/// The table for the code at the address `subject`.
pub const ASK_TABLE: u64 = 1;
/// An area for a thread to count in.
pub const ASK_AREA: u64 = 2;
/// That the counts be taken out of the area numbered `subject`.
pub const ASK_DRAIN: u64 = 3;

#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Request {
    pub kind: u64,
    pub subject: u64,
    pub process: u64,
    pub thread: u64,
}

/// The runtime answers this with one byte, once it has opened the file.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct Reply {
    pub id: u64,
    /// What the loader added to the addresses in a table's file.
    pub bias: u64,
    /// The addresses that a table is for.
    pub code: [u64; 2],
    /// The size and path of the file to map, if there is one.
    pub size: u64,
    pub path: [u8; 32],
}

/// # Safety
/// The type must be made of integers, with no padding.
pub unsafe trait Plain: Copy {}
unsafe impl Plain for Request {}
unsafe impl Plain for Reply {}
unsafe impl Plain for u64 {}

pub fn bytes_of<T: Plain>(items: &[T]) -> &[u8] {
    // SAFETY: every byte of a plain type is initialised.
    unsafe { std::slice::from_raw_parts(items.as_ptr().cast(), size_of_val(items)) }
}

pub fn bytes_of_mut<T: Plain>(item: &mut T) -> &mut [u8] {
    // SAFETY: any bytes make a valid plain type.
    unsafe { std::slice::from_raw_parts_mut((&raw mut *item).cast(), size_of::<T>()) }
}
