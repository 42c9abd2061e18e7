//! Reports the program's actions to the launcher's watcher.
//!
//! Signal handlers and the children of `vfork` get here, so nothing allocates or takes a lock.

use crate::session;
use crate::sys::{self, CURRENT_FOLDER, Next};
use proftune_wire::session::{Counter, RECORD_VARIABLE, SESSION_VARIABLE};
use proftune_wire::watch::{Action, Header, LONGEST_OPERAND, WATCH_VARIABLE};
use std::ffi::{CStr, c_char, c_int};
use std::os::unix::ffi::OsStringExt;

const UNIX: u16 = 1;
const STREAM_CLOSED_ON_EXEC: c_int = 1 | 0o2000000;
const NO_SIGNAL: c_int = 0x4000;
const INTERRUPTED: c_int = 4;
/// Where Open MPI and PMIx keep their own files on each host.
const MPI_FOLDER_VARIABLES: [&str; 3] = ["OMPI_MCA_orte_top_session_dir", "PMIX_SERVER_TMPDIR", "OMPI_FILE_LOCATION"];

pub struct Watcher {
    /// A whole `sockaddr_un`.
    address: Vec<u8>,
    /// The recorder's own files are in these.
    own_folders: Vec<Vec<u8>>,
    /// What is changed in these is gone with the job.
    passing_folders: Vec<Vec<u8>>,
}

/// Bytes, and the descriptor that they start from if they are a relative path.
#[derive(Clone, Copy)]
pub struct Operand<'a>(pub c_int, pub &'a [u8]);

impl Operand<'_> {
    pub const NONE: Operand<'static> = Operand(CURRENT_FOLDER, b"");

    /// # Safety
    /// `path` must be null, or a C string that outlives the operand.
    pub unsafe fn path(folder: c_int, path: *const c_char) -> Self {
        Operand(folder, if path.is_null() { c"" } else { unsafe { CStr::from_ptr(path) } }.to_bytes())
    }

    fn is_in(self, folders: &[Vec<u8>]) -> bool {
        folders.iter().any(|folder| matches!(self.1.strip_prefix(&folder[..]), Some([] | [b'/', ..])))
    }
}

impl Watcher {
    pub fn from_environment() -> Option<Self> {
        let value = |name: &str| std::env::var_os(name).map(OsStringExt::into_vec).filter(|value| !value.is_empty());
        let system = [&b"/dev"[..], b"/proc"].map(Vec::from);
        Some(Watcher {
            address: [&UNIX.to_ne_bytes()[..], &[0], &value(WATCH_VARIABLE)?].concat(),
            own_folders: [SESSION_VARIABLE, RECORD_VARIABLE].into_iter().filter_map(value).collect(),
            passing_folders: MPI_FOLDER_VARIABLES.into_iter().filter_map(value).chain(system).collect(),
        })
    }

    /// Whether the watcher took note.
    fn ask(&self, action: Action, operands: [Operand; 2]) -> bool {
        static CONNECT: Next = Next::new("connect\0");
        let [Operand(from, first), Operand(to, second)] =
            operands.map(|Operand(folder, bytes)| Operand(folder, bytes.get(..LONGEST_OPERAND).unwrap_or(bytes)));
        let header: Header = [action as i32, from, first.len() as i32, to, second.len() as i32].map(i32::to_ne_bytes);
        let socket = sys::socket(UNIX.into(), STREAM_CLOSED_ON_EXEC, 0);
        // SAFETY: the signatures are the C library's, each pointer comes with its length, and the socket is ours.
        unsafe {
            let connect: Option<unsafe extern "C" fn(c_int, *const u8, u32) -> c_int> = CONNECT.get();
            let (address, length) = (self.address.as_ptr(), self.address.len() as u32);
            let send = |bytes: &[u8]| {
                bytes.is_empty() || retrying(|| sys::send(socket, bytes.as_ptr(), bytes.len(), NO_SIGNAL)) > 0
            };
            let is_answered = connect
                .is_some_and(|connect| retrying(|| connect(socket, address, length) as isize) == 0)
                && [header.as_flattened(), first, second].into_iter().all(send)
                && retrying(|| sys::recv(socket, &mut 0, 1, 0)) == 1;
            sys::close(socket);
            is_answered
        }
    }
}

fn retrying(mut call: impl FnMut() -> isize) -> isize {
    loop {
        let result = call();
        if result >= 0 || sys::errno() != INTERRUPTED {
            return result;
        }
    }
}

pub fn is_watching() -> bool {
    session::get_if_ready().is_some_and(|session| session.watcher.is_some())
}

pub fn announce_process() {
    report(Action::Start, Operand::NONE, Operand::NONE);
}

/// Returns once the watcher is ready for the action. Without an answer, it counts what may outlast the process.
pub fn report(action: Action, first: Operand, second: Operand) {
    let Some((session, watcher)) = session::get_if_ready().and_then(|all| Some((all, all.watcher.as_ref()?))) else {
        return;
    };
    let ask = || sys::keeping_errno(|| sys::without_cancellation(|| watcher.ask(action, [first, second])));
    if first.is_in(&watcher.own_folders) || ask() {
        return;
    }
    match action {
        Action::Start => session.count(Counter::Unwatched),
        Action::Bind | Action::CreateUnnamed => {}
        _ if first.is_in(&watcher.passing_folders) => {}
        // SAFETY: a path's bytes come from a C string, so a NUL follows them.
        Action::Create
            if sys::keeping_errno(|| unsafe { sys::faccessat(first.0, first.1.as_ptr().cast(), 0, 0) }) == 0 => {}
        _ => session.count(Counter::UnwatchedEffects),
    }
}
