//! Starting and measuring processes from a forked child, which must not allocate or take a lock.

use rustix::fs::{Mode, OFlags, open};
use std::ffi::{CString, OsStr, c_char};
use std::os::fd::RawFd;
use std::process::Command;
use std::{env, io, ptr};

/// It holds strings as `exec` takes them.
pub struct Words {
    _owned: Vec<CString>,
    addresses: Vec<usize>,
}

impl Words {
    pub fn new(words: impl IntoIterator<Item: AsRef<OsStr>>) -> io::Result<Self> {
        let owned: Vec<_> =
            words.into_iter().map(|word| CString::new(word.as_ref().as_encoded_bytes())).collect::<Result<_, _>>()?;
        Ok(Words {
            addresses: owned.iter().map(|word| word.as_ptr().expose_provenance()).chain([0]).collect(),
            _owned: owned,
        })
    }

    pub fn environment(changes: &Command) -> io::Result<Self> {
        let is_kept = |name: &OsStr| !changes.get_envs().any(|(changed, _)| changed == name);
        let set = changes.get_envs().filter_map(|(name, value)| Some((name.into(), value?.into())));
        let all = env::vars_os().filter(|(name, _)| is_kept(name)).chain(set);
        Words::new(all.map(|(name, value)| [name, value].join(OsStr::new("="))))
    }

    pub fn as_ptr(&self) -> *const *const c_char {
        self.addresses.as_ptr().cast()
    }
}

/// Unlike the C library's, it runs none of the caller's handlers.
pub unsafe fn fork() -> libc::pid_t {
    unsafe { libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0usize, 0usize, 0usize, 0usize) as libc::pid_t }
}

/// The reads and writes of this process and of the descendants that have been reaped, if the kernel counts them.
pub fn io_calls_so_far() -> Option<u64> {
    let (file, mut bytes) = (open(c"/proc/self/io", OFlags::RDONLY, Mode::empty()).ok()?, [0; 512]);
    let length = rustix::io::read(file, &mut bytes).ok()?;
    let fields = str::from_utf8(&bytes[..length]).ok()?.lines().filter_map(|line| line.split_once(": "));
    fields.filter(|(name, _)| ["syscr", "syscw"].contains(name)).map(|(_, count)| count.parse::<u64>().ok()).sum()
}

/// Starts a process that throws away what comes through the pipe, since the rerun would stop when that is full.
pub unsafe fn start_draining(pipe: RawFd) {
    // SAFETY: the buffer outlives each read into it.
    unsafe {
        if fork() == 0 {
            let mut bytes = [0u8; 4096];
            libc::close(libc::STDOUT_FILENO);
            libc::close(libc::STDERR_FILENO);
            while libc::read(pipe, bytes.as_mut_ptr().cast(), bytes.len()) > 0 {}
            libc::_exit(0);
        }
    }
}

/// Turns stdin from a file into a pipe with the same bytes. The pipe is filled before the program can read it.
pub unsafe fn pipe_stdin() {
    // SAFETY: `ends` outlives the call that fills it.
    unsafe {
        let mut ends = [0; 2];
        if libc::pipe(ends.as_mut_ptr()) < 0 {
            libc::_exit(1);
        }
        let ([reader, writer], capacity) = (ends, libc::fcntl(ends[0], libc::F_GETPIPE_SZ) as usize);
        let feed = || libc::splice(libc::STDIN_FILENO, ptr::null_mut(), writer, ptr::null_mut(), capacity, 0);
        if feed() > 0 && fork() == 0 {
            libc::close(reader);
            while feed() > 0 {}
            libc::_exit(0);
        }
        libc::dup2(reader, libc::STDIN_FILENO);
        ends.into_iter().for_each(|end| _ = libc::close(end));
    }
}
