//! The user's file, which is only ever read, and only while no one writes it.

use crate::hdf5::*;
use rustix::fs::{FlockOperation, flock};
use std::ffi::{CString, OsStr};
use std::fs::File;
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;

pub struct Original {
    pub handle: Handle,
    pub path: CString,
    /// It holds the lock that keeps HDF5's writers away.
    pub bytes: File,
    /// The size of what comes before HDF5's own part.
    pub user_block: u64,
    pub superblock_version: u8,
}

/// Linux grants a file's owner a lease unless someone on this host has it open for writing, locked or not.
fn has_writer(file: &File) -> bool {
    let lease = |kind: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETLEASE, kind) };
    let is_refused = lease(libc::F_RDLCK) < 0 && std::io::Error::last_os_error().raw_os_error() == Some(libc::EAGAIN);
    lease(libc::F_UNLCK);
    // NFS refuses for want of a delegation too.
    is_refused && rustix::fs::fstatfs(file).is_ok_and(|disk| disk.f_type != libc::NFS_SUPER_MAGIC)
}

impl Original {
    pub fn open(path: &OsStr) -> Result<Original> {
        const BEING_WRITTEN: &str = "it is being written; wait until its writer has closed it";
        let bytes = File::open(path).map_err(|error| error.to_string())?;
        if flock(&bytes, FlockOperation::NonBlockingLockShared) == Err(rustix::io::Errno::WOULDBLOCK)
            || has_writer(&bytes)
        {
            return Err(BEING_WRITTEN.into());
        }
        let marked = || format!("{BEING_WRITTEN}, or if that has crashed, clear its mark with `h5clear -s`");
        let handle = open_file(path).map_err(|why| if why.contains("already open") { marked() } else { why })?;
        let (mut user_block, mut superblock) = (0, [0; 12]);
        H5Pget_userblock(&H5Fget_create_plist(&handle)?, &mut user_block)?;
        bytes.read_exact_at(&mut superblock, user_block).map_err(|error| error.to_string())?;
        // From version 3, the superblock has a flag for a writer and one for a single writer with readers.
        let [.., superblock_version, _, _, flags] = superblock;
        if superblock_version >= 3 && flags & 0b101 != 0 {
            return Err(marked());
        }
        Ok(Original { handle, path: c_path(path)?, bytes, user_block, superblock_version })
    }
}
