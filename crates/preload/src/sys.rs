//! The system calls that `std` does not offer.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::sync::atomic::AtomicU64;

/// Maps part of a file for reading and writing, shared with other processes.
pub fn map_shared(descriptor: c_int, offset: u64, length: usize) -> Option<*mut u8> {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    // SAFETY: the kernel picks the address, so no existing mapping is touched.
    let address =
        unsafe { libc::mmap(std::ptr::null_mut(), length, access, libc::MAP_SHARED, descriptor, offset as _) };
    (address != libc::MAP_FAILED).then_some(address.cast())
}

pub fn words_shared_with_children(count: usize) -> Option<&'static [AtomicU64]> {
    let (access, kind) = (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS);
    // SAFETY: the kernel picks the address. The mapping is aligned, holds zeros, and is never removed.
    unsafe {
        let address = libc::mmap(std::ptr::null_mut(), count * size_of::<u64>(), access, kind, -1, 0);
        (address != libc::MAP_FAILED).then(|| std::slice::from_raw_parts(address.cast(), count))
    }
}

/// Without blocks behind it, a write to the mapping of a full disk would raise SIGBUS.
pub fn allocate(descriptor: c_int, offset: u64, length: usize) -> bool {
    // SAFETY: it takes only numbers.
    offset + length as u64 <= file_size_limit()
        && unsafe { libc::posix_fallocate(descriptor, offset as _, length as _) } == 0
}

/// Growing a file past this would kill the program with `SIGXFSZ`.
pub fn file_size_limit() -> u64 {
    let mut limits = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the pointer is to a live value.
    unsafe { libc::getrlimit(libc::RLIMIT_FSIZE, &mut limits) };
    limits.rlim_cur
}

pub fn host_name() -> String {
    let mut name = [0u8; 200];
    // SAFETY: the pointer comes with its length.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len()) };
    name.iter().filter(|&&byte| byte.is_ascii_graphic() && byte != b'/').map(|&byte| char::from(byte)).collect()
}

pub fn free_bytes(descriptor: c_int) -> Option<u64> {
    let mut disk = MaybeUninit::uninit();
    // SAFETY: a call that succeeds fills the value in.
    let disk = unsafe { (libc::fstatvfs(descriptor, disk.as_mut_ptr()) == 0).then(|| disk.assume_init()) }?;
    (disk.f_blocks > 0).then(|| disk.f_frsize.saturating_mul(disk.f_bavail))
}
