//! The C library's functions that change files. Each is reported first, so that the old state can be saved.
//!
//! SAFETY, throughout: each hook passes its arguments on, and paths are null or C strings.

use crate::interpose::{Text, Word};
use crate::watcher::Operand;
use crate::{nesting, session};
use libc::{AT_FDCWD as HERE, AT_SYMLINK_NOFOLLOW, O_CREAT, O_EXCL, O_TMPFILE};
use proftune_wire::watch::Action::{self, *};
use std::ffi::{CStr, OsStr, c_char, c_int};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;

const WRITE_OR_TRUNCATE: c_int = libc::O_WRONLY | libc::O_RDWR | libc::O_TRUNC;

unsafe fn report(action: Action, folder: c_int, path: Text) {
    if session::is_watching() {
        session::report(action, unsafe { Operand::path(folder, path) }, Operand::NONE);
    }
}

unsafe fn report_rename(from_folder: c_int, from: Text, to_folder: c_int, to: Text) {
    if session::is_watching() {
        unsafe { session::report(Rename, Operand::path(from_folder, from), Operand::path(to_folder, to)) };
    }
}

unsafe fn report_attributes(folder: c_int, path: Text, flags: c_int) {
    unsafe { report(if flags & AT_SYMLINK_NOFOLLOW == 0 { Write } else { Replace }, folder, path) }
}

pub unsafe fn before_open(folder: c_int, path: Text, flags: c_int) {
    let action = match flags {
        _ if flags & O_TMPFILE == O_TMPFILE => CreateUnnamed,
        _ if flags & O_CREAT != 0 && flags & O_EXCL != 0 => Create,
        _ if flags & WRITE_OR_TRUNCATE != 0 => Write,
        _ if flags & O_CREAT != 0 => Create,
        _ if unsafe { is_pipe(folder, path) } => Write,
        _ => return,
    };
    unsafe { report(action, folder, path) }
}

/// What is read from a pipe is gone, so reading changes it too.
unsafe fn is_pipe(folder: c_int, path: Text) -> bool {
    // For a longer path, `metadata` would allocate.
    const LONGEST: usize = 380;
    let look = |path| {
        nesting::own_code(|| fs::metadata(OsStr::from_bytes(path))).is_ok_and(|found| found.file_type().is_fifo())
    };
    session::is_watching() && folder == HERE && {
        let Operand(_, path) = unsafe { Operand::path(folder, path) };
        path.len() < LONGEST && look(path)
    }
}

pub unsafe fn before_stream(path: Text, mode: Text) {
    let writes =
        |mode: &CStr| mode.to_bytes().iter().take_while(|&&byte| byte != b',').any(|byte| b"wa+".contains(byte));
    if !path.is_null() && !mode.is_null() && unsafe { writes(CStr::from_ptr(mode)) || is_pipe(HERE, path) } {
        unsafe { report(Write, HERE, path) }
    }
}

/// Shared memory and semaphores are files in one folder, which the C library opens without passing a hook.
unsafe fn report_shared(action: Action, prefix: &[u8], name: Text) {
    let (mut path, name) = ([0; 300], unsafe { Operand::path(HERE, name) }.1);
    let bytes = prefix.iter().chain(name.iter().skip_while(|&&byte| byte == b'/')).take(path.len() - 1);
    path.iter_mut().zip(bytes).for_each(|(slot, &byte)| *slot = byte);
    unsafe { report(action, HERE, path.as_ptr().cast()) }
}

const NO_PATH: Text = std::ptr::null();

before! {
    [openat, openat64](folder: c_int, path: Text, flags: c_int, mode: Word) => before_open(folder, path, flags);
    [__open_2, __open64_2](path: Text, flags: c_int) => before_open(HERE, path, flags);
    [__openat_2, __openat64_2](folder: c_int, path: Text, flags: c_int) => before_open(folder, path, flags);
    [posix_spawn_file_actions_addopen](actions: Word, number: Word, path: Text, flags: c_int, mode: Word) =>
        before_open(HERE, path, flags);
    [freopen, freopen64](path: Text, mode: Text, stream: Word) => before_stream(path, mode);
    [creat, creat64, truncate, truncate64, chmod, utime, utimes, removexattr](path: Text, a: Word) =>
        report(Write, HERE, path);
    [chown](path: Text, owner: Word, group: Word) => report(Write, HERE, path);
    [setxattr](path: Text, name: Word, value: Word, length: Word, flags: Word) => report(Write, HERE, path);
    [lchown](path: Text, owner: Word, group: Word) => report(Replace, HERE, path);
    [lchmod, lutimes, lremovexattr](path: Text, a: Word) => report(Replace, HERE, path);
    [lsetxattr](path: Text, name: Word, value: Word, length: Word, flags: Word) => report(Replace, HERE, path);
    [fchmod, futimes, futimens, fremovexattr](file: c_int, a: Word) => report(Write, file, NO_PATH);
    [fchown](file: c_int, owner: Word, group: Word) => report(Write, file, NO_PATH);
    [fsetxattr](file: c_int, name: Word, value: Word, length: Word, flags: Word) => report(Write, file, NO_PATH);
    [futimesat](folder: c_int, path: Text, times: Word) => report(Write, folder, path);
    [fchmodat, utimensat](folder: c_int, path: Text, a: Word, flags: c_int) => report_attributes(folder, path, flags);
    [fchownat](folder: c_int, path: Text, owner: Word, group: Word, flags: c_int) =>
        report_attributes(folder, path, flags);

    [unlink, rmdir, remove](path: Text) => report(Replace, HERE, path);
    [unlinkat](folder: c_int, path: Text, flags: Word) => report(Replace, folder, path);
    [rename, link](from: Text, to: Text) => report_rename(HERE, from, HERE, to);
    [renameat](old: c_int, from: Text, new: c_int, to: Text) => report_rename(old, from, new, to);
    [renameat2, linkat](old: c_int, from: Text, new: c_int, to: Text, flags: Word) => report_rename(old, from, new, to);

    [mkdir, mkfifo](path: Text, mode: Word) => report(Create, HERE, path);
    [mkdirat, mkfifoat](folder: c_int, path: Text, mode: Word) => report(Create, folder, path);
    [mknod](path: Text, mode: Word, device: Word) => report(Create, HERE, path);
    [mknodat](folder: c_int, path: Text, mode: Word, device: Word) => report(Create, folder, path);
    [symlink](target: Word, path: Text) => report(Create, HERE, path);
    [symlinkat](target: Word, folder: c_int, path: Text) => report(Create, folder, path);
    [tmpfile, tmpfile64]() => report(CreateUnnamed, HERE, c"/tmp".as_ptr());

    [shm_open](name: Text, flags: c_int, mode: Word) =>
        if flags & (WRITE_OR_TRUNCATE | O_CREAT) != 0 { report_shared(Write, b"/dev/shm/", name) };
    [shm_unlink](name: Text) => report_shared(Replace, b"/dev/shm/", name);
    [sem_open](name: Text, flags: Word, mode: Word, value: Word) => report_shared(Write, b"/dev/shm/sem.", name);
    [sem_unlink](name: Text) => report_shared(Replace, b"/dev/shm/sem.", name);
}

// These fill in a template, so the name is known only afterwards. They take up to two more numbers.
around! {
    [mkstemp, mkstemp64, mkostemp, mkostemp64, mkstemps, mkstemps64, mkostemps, mkostemps64]
    (template: Text, a: Word, b: Word) -> c_int = |real| {
        let descriptor = real(template, a, b);
        if descriptor >= 0 {
            report(Created, HERE, template);
        }
        descriptor
    };
    [mkdtemp](template: Text) -> *mut c_char = |real| {
        let path = real(template);
        if !path.is_null() {
            report(Created, HERE, path);
        }
        path
    };
}
