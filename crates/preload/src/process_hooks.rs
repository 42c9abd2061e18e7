//! The C library's functions by which a program acts through other processes: starting them, and talking to them.
//!
//! SAFETY, throughout: each hook passes its arguments on, and reads them only as the real function would.

use crate::interpose::{Text, Word};
use crate::watcher::Operand;
use crate::{callers, nesting, session};
use libc::{AT_FDCWD as HERE, msghdr, socklen_t};
use proftune_wire::watch::{Action, WATCH_VARIABLE};
use std::ffi::{CStr, c_int};
use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

type Texts = *const Text;

const NO_SEARCH: Text = std::ptr::null();
/// A connection that was not refused at once, and goes on being made.
const UNDER_WAY: [c_int; 2] = [libc::EINTR, libc::EINPROGRESS];

/// Whether a program with this environment loads the recorder, and reports too.
unsafe fn keeps_watch(environment: Texts) -> bool {
    let has = |name: &str, part: &[u8]| {
        let entries = (0..).map(|place| unsafe { *environment.add(place) }).take_while(|entry| !entry.is_null());
        let mut values =
            entries.filter_map(|entry| unsafe { CStr::from_ptr(entry) }.to_bytes().strip_prefix(name.as_bytes()));
        values.any(|value| value.starts_with(b"=") && value.windows(part.len()).any(|window| window == part))
    };
    !environment.is_null() && has(WATCH_VARIABLE, b"=") && has("LD_PRELOAD", b"libproftune-recorder.so")
}

unsafe fn report_program(folder: c_int, program: Text, search: Text, environment: Texts) {
    if session::is_watching() {
        let action = if unsafe { keeps_watch(environment) } { Action::Execute } else { Action::ExecuteAlone };
        unsafe { session::report(action, Operand::path(folder, program), Operand::path(HERE, search)) };
    }
}

unsafe fn own_environment() -> Texts {
    unsafe { libc::environ as Texts }
}

unsafe fn search_path() -> Text {
    Some(unsafe { libc::getenv(c"PATH".as_ptr()) })
        .filter(|path| !path.is_null())
        .map_or(c"/bin:/usr/bin".as_ptr(), |path| path)
}

before! {
    [execv](path: Text, words: Word) => report_program(HERE, path, NO_SEARCH, own_environment());
    [execve](path: Text, words: Word, environment: Texts) => report_program(HERE, path, NO_SEARCH, environment);
    [execvp](name: Text, words: Word) => report_program(HERE, name, search_path(), own_environment());
    [execvpe](name: Text, words: Word, environment: Texts) => report_program(HERE, name, search_path(), environment);
    [fexecve](file: c_int, words: Word, environment: Texts) => report_program(file, c"".as_ptr(), NO_SEARCH, environment);
    [execveat](folder: c_int, path: Text, words: Word, environment: Texts, flags: Word) =>
        report_program(folder, path, NO_SEARCH, environment);
    [posix_spawn](id: Word, path: Text, actions: Word, attributes: Word, words: Word, environment: Texts) =>
        report_program(HERE, path, NO_SEARCH, environment);
    [posix_spawnp](id: Word, name: Text, actions: Word, attributes: Word, words: Word, environment: Texts) =>
        report_program(HERE, name, search_path(), environment);
    [system](script: Word) => report_program(HERE, c"/bin/sh".as_ptr(), NO_SEARCH, own_environment());
    [popen](script: Word, mode: Word) => report_program(HERE, c"/bin/sh".as_ptr(), NO_SEARCH, own_environment());
}

/// Defines a hook for a function with any number of arguments, which Rust cannot pass on.
macro_rules! before_variadic {
    ($($name:ident($path:ident) => $report:expr;)*) => {$(
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        const _: () = {
            unsafe extern "C" fn route(_caller: usize, $path: Text) -> usize {
                unsafe { $report };
                next!($name)
            }
            export_routed!($name() -> c_int, route);
        };
    )*};
}

before_variadic! {
    execl(path) => report_program(HERE, path, NO_SEARCH, own_environment());
    execlp(name) => report_program(HERE, name, search_path(), own_environment());
    // Its environment comes after all its arguments, so the worst is assumed.
    execle(path) => report_program(HERE, path, NO_SEARCH, std::ptr::null());
}

/// Reports a peer, unless it is the same as last time or MPI's own.
unsafe fn report_peer(address: *const u8, length: socklen_t) {
    static LAST: AtomicU64 = AtomicU64::new(0);
    if session::is_watching() && !address.is_null() {
        let (address, mut hasher) =
            (unsafe { std::slice::from_raw_parts(address, length as usize) }, DefaultHasher::new());
        hasher.write(address);
        if LAST.swap(hasher.finish(), Relaxed) != hasher.finish() && !nesting::own_code(callers::is_mpi) {
            session::report(Action::Connect, Operand(HERE, address), Operand::NONE);
        }
    }
}

around! {
    [connect](socket: c_int, address: *const u8, length: socklen_t) -> c_int = |real| {
        let status = real(socket, address, length);
        if status == 0 || UNDER_WAY.contains(&nesting::errno()) {
            report_peer(address, length);
        }
        status
    };
    [sendto](socket: c_int, bytes: Word, count: Word, flags: Word, address: *const u8, length: socklen_t) -> isize = |real| {
        let sent = real(socket, bytes, count, flags, address, length);
        if sent >= 0 {
            report_peer(address, length);
        }
        sent
    };
    [sendmsg](socket: c_int, message: *const msghdr, flags: Word) -> isize = |real| {
        let sent = real(socket, message, flags);
        if sent >= 0 {
            report_peer((*message).msg_name.cast(), (*message).msg_namelen);
        }
        sent
    };
    [bind](socket: c_int, address: *const u8, length: socklen_t) -> c_int = |real| {
        let status = real(socket, address, length);
        // The kernel may have chosen the port.
        let (mut taken, mut length) = ([0u8; 128], 128);
        if status == 0 && session::is_watching() && libc::getsockname(socket, taken.as_mut_ptr().cast(), &mut length) == 0 {
            session::report(Action::Bind, Operand(HERE, taken.get(..length as usize).unwrap_or(&taken)), Operand::NONE);
        }
        status
    };
}
