//! The C library's functions by which a program acts through other processes: starting them, and talking to them.
//!
//! SAFETY, throughout: each hook passes its arguments on, and reads them only as the real function would.

use crate::locate;
use crate::sys::{self, CURRENT_FOLDER as HERE};
use crate::watcher::{self, Operand};
use proftune_wire::watch::{Action, WATCH_VARIABLE};
use std::ffi::{CStr, c_char, c_int};
use std::hash::{DefaultHasher, Hasher};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

type Text = *const c_char;
type Texts = *const Text;
type Word = usize;

const NO_SEARCH: Text = std::ptr::null();
/// A connection that was not refused at once, and goes on being made: `EINTR` and `EINPROGRESS`.
const UNDER_WAY: [c_int; 2] = [4, 115];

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
    if watcher::is_watching() {
        let action = if unsafe { keeps_watch(environment) } { Action::Execute } else { Action::ExecuteAlone };
        unsafe { watcher::report(action, Operand::path(folder, program), Operand::path(HERE, search)) };
    }
}

unsafe fn search_path() -> Text {
    Some(unsafe { sys::getenv(c"PATH".as_ptr()) }).filter(|path| !path.is_null()).unwrap_or(c"/bin:/usr/bin".as_ptr())
}

before! {
    [execv](path: Text, words: Word) => report_program(HERE, path, NO_SEARCH, sys::environ);
    [execve](path: Text, words: Word, environment: Texts) => report_program(HERE, path, NO_SEARCH, environment);
    [execvp](name: Text, words: Word) => report_program(HERE, name, search_path(), sys::environ);
    [execvpe](name: Text, words: Word, environment: Texts) => report_program(HERE, name, search_path(), environment);
    [fexecve](file: c_int, words: Word, environment: Texts) => report_program(file, c"".as_ptr(), NO_SEARCH, environment);
    [execveat](folder: c_int, path: Text, words: Word, environment: Texts, flags: Word) =>
        report_program(folder, path, NO_SEARCH, environment);
    [posix_spawn](id: Word, path: Text, actions: Word, attributes: Word, words: Word, environment: Texts) =>
        report_program(HERE, path, NO_SEARCH, environment);
    [posix_spawnp](id: Word, name: Text, actions: Word, attributes: Word, words: Word, environment: Texts) =>
        report_program(HERE, name, search_path(), environment);
    [system](script: Word) => report_program(HERE, c"/bin/sh".as_ptr(), NO_SEARCH, sys::environ);
    [popen](script: Word, mode: Word) => report_program(HERE, c"/bin/sh".as_ptr(), NO_SEARCH, sys::environ);
}

/// Defines a hook for a function with any number of arguments, which Rust cannot pass on. It keeps the registers that
/// hold them, reports the first, and jumps to the real function with the stack as it was.
macro_rules! before_variadic {
    ($($name:ident($path:ident) => $report:expr;)*) => {$(
        #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $name() {
            unsafe extern "C" fn report($path: Text) -> *mut std::ffi::c_void {
                static NEXT: sys::Next = sys::Next::new(concat!(stringify!($name), "\0"));
                unsafe { $report };
                NEXT.address()
            }
            #[cfg(target_arch = "x86_64")]
            std::arch::naked_asm!(
                "push rax; push rdi; push rsi; push rdx; push rcx; push r8; push r9",
                "call {report}; mov r11, rax",
                "pop r9; pop r8; pop rcx; pop rdx; pop rsi; pop rdi; pop rax",
                "jmp r11",
                report = sym report,
            );
            #[cfg(target_arch = "aarch64")]
            std::arch::naked_asm!(
                "stp x29, x30, [sp, #-80]!; stp x0, x1, [sp, #16]; stp x2, x3, [sp, #32]",
                "stp x4, x5, [sp, #48]; stp x6, x7, [sp, #64]",
                "bl {report}; mov x16, x0",
                "ldp x0, x1, [sp, #16]; ldp x2, x3, [sp, #32]; ldp x4, x5, [sp, #48]",
                "ldp x6, x7, [sp, #64]; ldp x29, x30, [sp], #80",
                "br x16",
                report = sym report,
            );
        }
    )*};
}

before_variadic! {
    execl(path) => report_program(HERE, path, NO_SEARCH, sys::environ);
    execlp(name) => report_program(HERE, name, search_path(), sys::environ);
    // Its environment comes after all its arguments, so the worst is assumed.
    execle(path) => report_program(HERE, path, NO_SEARCH, std::ptr::null());
}

/// Reports a peer, unless it is the same as last time or MPI's own.
unsafe fn report_peer(address: *const u8, length: u32) {
    static LAST: AtomicU64 = AtomicU64::new(0);
    if watcher::is_watching() && !address.is_null() {
        let (address, mut hasher) =
            (unsafe { std::slice::from_raw_parts(address, length as usize) }, DefaultHasher::new());
        hasher.write(address);
        if LAST.swap(hasher.finish(), Relaxed) != hasher.finish() && !sys::keeping_errno(locate::is_called_by_mpi) {
            watcher::report(Action::Connect, Operand(HERE, address), Operand::NONE);
        }
    }
}

type AtAddress = unsafe extern "C" fn(c_int, *const u8, u32) -> c_int;

hook!(connect: reach(socket: c_int, address: *const u8, length: u32) -> c_int, else -1);
unsafe fn reach(real: AtAddress, socket: c_int, address: *const u8, length: u32) -> c_int {
    let status = unsafe { real(socket, address, length) };
    if status == 0 || UNDER_WAY.contains(&sys::errno()) {
        unsafe { report_peer(address, length) };
    }
    status
}

hook!(sendto: send_to(socket: c_int, bytes: Word, count: Word, flags: Word, address: *const u8, length: u32) -> isize, else -1);
unsafe fn send_to(
    real: unsafe extern "C" fn(c_int, Word, Word, Word, *const u8, u32) -> isize,
    socket: c_int,
    bytes: Word,
    count: Word,
    flags: Word,
    address: *const u8,
    length: u32,
) -> isize {
    let sent = unsafe { real(socket, bytes, count, flags, address, length) };
    if sent >= 0 {
        unsafe { report_peer(address, length) };
    }
    sent
}

/// The start of `struct msghdr`.
#[repr(C)]
struct Message {
    address: *const u8,
    length: u32,
}

hook!(sendmsg: send_message(socket: c_int, message: *const Message, flags: Word) -> isize, else -1);
unsafe fn send_message(
    real: unsafe extern "C" fn(c_int, *const Message, Word) -> isize,
    socket: c_int,
    message: *const Message,
    flags: Word,
) -> isize {
    let sent = unsafe { real(socket, message, flags) };
    if sent >= 0 {
        unsafe { report_peer((*message).address, (*message).length) };
    }
    sent
}

hook!(bind: take_address(socket: c_int, address: *const u8, length: u32) -> c_int, else -1);
unsafe fn take_address(real: AtAddress, socket: c_int, address: *const u8, length: u32) -> c_int {
    let status = unsafe { real(socket, address, length) };
    // The kernel may have chosen the port.
    let (mut taken, mut length) = ([0; 128], 128);
    if status == 0
        && watcher::is_watching()
        && unsafe { sys::getsockname(socket, taken.as_mut_ptr(), &mut length) } == 0
    {
        watcher::report(Action::Bind, Operand(HERE, taken.get(..length as usize).unwrap_or(&taken)), Operand::NONE);
    }
    status
}
