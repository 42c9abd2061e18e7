//! Puts a process where it can change nothing but a view's layers: no other file, no server and no other process.

use super::peers;
use super::view::{OVERLAY_OPTIONS, View};
use rustix::fs::{Mode, OFlags, open};
use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind, mount_change};
use rustix::net::{AddressFamily, SocketType};
use rustix::process::{chdir, fchdir, getegid, geteuid};
use std::ffi::{CStr, CString, c_int};
use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::path::Path;

/// All that [`Namespaces::enter`] needs, made beforehand because a forked child must not allocate.
pub struct Namespaces {
    user_map: String,
    group_map: String,
    writable: Vec<Writable>,
    servers: Vec<CString>,
    working_folder: CString,
}

struct Writable {
    source: CString,
    target: CString,
    is_overlay: bool,
    opened: Option<OwnedFd>,
}

fn c_path(path: &Path) -> io::Result<CString> {
    Ok(CString::new(path.as_os_str().as_encoded_bytes())?)
}

fn checked(status: impl Into<i64>) -> io::Result<()> {
    if status.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

impl Namespaces {
    /// `shared` stays the real folder.
    pub fn new(view: &View, shared: &Path) -> io::Result<Self> {
        let overlays = view.layers.iter().map(|layer| (layer.folder.as_path(), layer.target.as_path(), true));
        let writable = overlays.chain([(shared, shared, false)]).map(|(source, target, is_overlay)| {
            Ok(Writable { source: c_path(source)?, target: c_path(target)?, is_overlay, opened: None })
        });
        Ok(Namespaces {
            user_map: format!("{0} {0} 1", geteuid().as_raw()),
            group_map: format!("{0} {0} 1", getegid().as_raw()),
            writable: writable.collect::<io::Result<_>>()?,
            servers: peers::server_paths().iter().flat_map(|path| c_path(path)).collect(),
            working_folder: c_path(&std::env::current_dir()?)?,
        })
    }

    /// The process must have one thread. Its next child is the first of a new process namespace.
    pub fn enter(&mut self) -> io::Result<()> {
        self.unshare()?;
        mount_change(c"/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
        // One mount may hide the source of the next.
        for place in &mut self.writable {
            place.opened = Some(open(&*place.source, OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?);
        }
        for Writable { target, is_overlay, opened, .. } in &mut self.writable {
            opened.take().map(fchdir).transpose()?;
            match is_overlay {
                true => mount(c"overlay", &**target, c"overlay", MountFlags::empty(), OVERLAY_OPTIONS)?,
                false => mount_bind(c".", &**target)?,
            }
        }
        // One that cannot be covered is out of our reach, or is gone.
        self.servers.iter().for_each(|socket| _ = mount_bind(c"/dev/null", &**socket));
        set_read_only(c"/", true, libc::AT_RECURSIVE)?;
        self.writable.iter().try_for_each(|place| set_read_only(&place.target, false, 0))?;
        raise_loopback()?;
        Ok(chdir(&*self.working_folder)?)
    }

    /// Root needs no user namespace, and in one would lose its right to others' files.
    fn unshare(&self) -> io::Result<()> {
        const ALL: c_int = libc::CLONE_NEWNS | libc::CLONE_NEWNET | libc::CLONE_NEWIPC | libc::CLONE_NEWPID;
        // SAFETY: none of these flags changes the descriptors or the memory.
        let unshare = |flags| checked(unsafe { libc::unshare(flags) });
        if unshare(ALL).is_err() {
            // The kernel reports a limit of no namespaces as a full disk.
            unshare(ALL | libc::CLONE_NEWUSER).map_err(|_| io::Error::from_raw_os_error(libc::EPERM))?;
            let maps = [
                (c"/proc/self/setgroups", "deny"),
                (c"/proc/self/uid_map", &self.user_map),
                (c"/proc/self/gid_map", &self.group_map),
            ];
            for (path, text) in maps {
                rustix::io::write(open(path, OFlags::WRONLY, Mode::empty())?, text.as_bytes())?;
            }
        }
        Ok(())
    }
}

/// The first process of the namespace calls this. A container may forbid it, and most programs work without.
pub fn mount_own_processes() {
    mount(c"proc", c"/proc", c"proc", MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC, None).ok();
}

fn set_read_only(path: &CStr, is_read_only: bool, flags: c_int) -> io::Result<()> {
    let (attr_set, attr_clr) = if is_read_only { (libc::MOUNT_ATTR_RDONLY, 0) } else { (0, libc::MOUNT_ATTR_RDONLY) };
    let change = libc::mount_attr { attr_set, attr_clr, propagation: 0, userns_fd: 0 };
    // SAFETY: the path and the structure outlive the call, which is given the structure's size.
    checked(unsafe {
        libc::syscall(libc::SYS_mount_setattr, libc::AT_FDCWD, path.as_ptr(), flags, &change, size_of_val(&change))
    })
}

/// The ranks of an MPI job talk to their launcher through it.
fn raise_loopback() -> io::Result<()> {
    let socket = rustix::net::socket(AddressFamily::INET, SocketType::DGRAM, None)?;
    // SAFETY: zeros are a valid request, and it outlives the call.
    unsafe {
        let mut request: libc::ifreq = std::mem::zeroed();
        request.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        request.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        checked(libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS, &request))
    }
}
