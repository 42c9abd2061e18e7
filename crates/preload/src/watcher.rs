//! Reports the program's actions to the launcher's watcher.
//!
//! Signal handlers and the children of `vfork` get here, so nothing allocates or takes a lock.

use crate::interpose::{Text, function};
use crate::nesting;
use proftune_wire::mpi_runtime;
use proftune_wire::session::{CALLS_VARIABLE, Counter, SESSION_VARIABLE};
use proftune_wire::watch::{Action, Header, LONGEST_OPERAND, WATCH_VARIABLE};
use std::ffi::{CStr, c_int};
use std::os::unix::ffi::OsStringExt;

pub struct Watcher {
    /// A whole `sockaddr_un`.
    address: Vec<u8>,
    /// The recorder's own files are in these.
    own_folders: Vec<Vec<u8>>,
    /// What is changed in these is gone with the job.
    passing_folders: Vec<Vec<u8>>,
    pub is_in_mpi_daemon: bool,
}

/// Bytes, and the descriptor that they start from if they are a relative path.
#[derive(Clone, Copy)]
pub struct Operand<'a>(pub c_int, pub &'a [u8]);

impl Operand<'_> {
    pub const NONE: Operand<'static> = Operand(libc::AT_FDCWD, b"");

    /// # Safety
    /// `path` must be null, or a C string that outlives the operand.
    pub unsafe fn path(folder: c_int, path: Text) -> Self {
        Operand(folder, if path.is_null() { c"" } else { unsafe { CStr::from_ptr(path) } }.to_bytes())
    }

    fn is_in(self, folders: &[Vec<u8>]) -> bool {
        let mut folders = folders.iter().map(|folder| folder.strip_suffix(b"/").unwrap_or(folder));
        folders.any(|folder| matches!(self.1.strip_prefix(folder), Some([] | [b'/', ..])))
    }
}

impl Watcher {
    pub fn from_environment() -> Option<Self> {
        let value = |name: &str| std::env::var_os(name).map(OsStringExt::into_vec).filter(|value| !value.is_empty());
        let system = [&b"/dev"[..], b"/proc"].map(Vec::from);
        Some(Watcher {
            address: [&(libc::AF_UNIX as libc::sa_family_t).to_ne_bytes()[..], &[0], &value(WATCH_VARIABLE)?].concat(),
            own_folders: [SESSION_VARIABLE, CALLS_VARIABLE].into_iter().filter_map(value).collect(),
            passing_folders: mpi_runtime::FOLDER_VARIABLES.into_iter().filter_map(value).chain(system).collect(),
            is_in_mpi_daemon: std::env::current_exe().is_ok_and(|program| mpi_runtime::is_daemon(&program)),
        })
    }

    /// Waits until the watcher is ready for the action. Without an answer, it gives the counter to add to, if any.
    pub fn report(&self, action: Action, first: Operand, second: Operand) -> Option<Counter> {
        if first.is_in(&self.own_folders) || self.ask(action, [first, second]) {
            return None;
        }
        // SAFETY: a path's bytes come from a C string, so a NUL follows them.
        let exists = || unsafe { libc::faccessat(first.0, first.1.as_ptr().cast(), libc::F_OK, 0) } == 0;
        match action {
            Action::Start => Some(Counter::Unwatched),
            Action::Bind | Action::CreateUnnamed => None,
            // Each rank that a daemon starts reports for itself, and the library checks that none is missing.
            _ if self.is_in_mpi_daemon => None,
            _ if first.is_in(&self.passing_folders) || mpi_runtime::has_scratch_name(first.1) => None,
            Action::Create if exists() => None,
            // A search may try each folder in turn.
            Action::Execute if first.1.starts_with(b"/") && !exists() => None,
            _ => Some(Counter::UnwatchedEffects),
        }
    }

    /// Whether the watcher took note.
    fn ask(&self, action: Action, operands: [Operand; 2]) -> bool {
        let [Operand(from, first), Operand(to, second)] =
            operands.map(|Operand(folder, bytes)| Operand(folder, bytes.get(..LONGEST_OPERAND).unwrap_or(bytes)));
        let header: Header = [action as i32, from, first.len() as i32, to, second.len() as i32].map(i32::to_ne_bytes);
        // SAFETY: the signatures are the C library's, each pointer comes with its length, and the socket is ours.
        unsafe {
            let socket = libc::socket(libc::AF_UNIX, libc::SOCK_STREAM | libc::SOCK_CLOEXEC, 0);
            let connect: Option<unsafe extern "C" fn(c_int, *const u8, u32) -> c_int> = function(next!(connect));
            let (address, length) = (self.address.as_ptr(), self.address.len() as u32);
            let send = |bytes: &[u8]| {
                bytes.is_empty()
                    || retrying(|| libc::send(socket, bytes.as_ptr().cast(), bytes.len(), libc::MSG_NOSIGNAL)) > 0
            };
            let is_answered = connect
                .is_some_and(|connect| retrying(|| connect(socket, address, length) as isize) == 0)
                && [header.as_flattened(), first, second].into_iter().all(send)
                && retrying(|| libc::recv(socket, [0u8].as_mut_ptr().cast(), 1, 0)) == 1;
            libc::close(socket);
            is_answered
        }
    }
}

fn retrying(mut call: impl FnMut() -> isize) -> isize {
    loop {
        let result = call();
        if result >= 0 || nesting::errno() != libc::EINTR {
            return result;
        }
    }
}
