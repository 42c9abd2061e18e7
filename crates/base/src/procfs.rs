//! What `/proc` says of a process on this host.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Process(pub u32);

impl Process {
    pub fn own() -> Self {
        Process(std::process::id())
    }

    /// Gives a field of `stat` by its number in proc(5), unless the process has ended.
    fn stat(self, number: usize) -> Option<u64> {
        let stat = fs::read(format!("/proc/{}/stat", self.0)).ok()?;
        // The second field is the program's name, in brackets, and may hold any bytes.
        let mut fields = str::from_utf8(stat.rsplit(|&byte| byte == b')').next()?).ok()?.split_whitespace();
        fields.next().filter(|&state| state != "Z")?;
        fields.nth(number - 4)?.parse().ok()
    }

    /// It is counted in ticks since the boot. A process that has ended has none.
    pub fn start_time(self) -> Option<u64> {
        self.stat(22)
    }

    /// Its parent comes first.
    pub fn ancestors(self) -> impl Iterator<Item = Process> {
        let parent = |process: &Process| Some(Process(process.stat(4)?.try_into().ok()?));
        std::iter::successors(parent(&self), parent)
    }

    /// Gives the process and its descendants.
    pub fn family(self) -> Vec<Process> {
        let threads = fs::read_dir(format!("/proc/{}/task", self.0)).into_iter().flatten().flatten();
        let lists = String::from_iter(threads.flat_map(|thread| fs::read_to_string(thread.path().join("children"))));
        let children = lists.split_whitespace().flat_map(str::parse).map(Process);
        [self].into_iter().chain(children.flat_map(Process::family)).collect()
    }

    /// Follows one of its links, such as `exe` or `cwd`.
    pub fn link(self, name: &str) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{}/{name}", self.0)).ok()
    }

    fn words(self, file: &str) -> Vec<OsString> {
        let bytes = fs::read(format!("/proc/{}/{file}", self.0)).unwrap_or_default();
        bytes.split(|&byte| byte == 0).map(|word| OsStr::from_bytes(word).into()).collect()
    }

    pub fn command_line(self) -> Vec<OsString> {
        self.words("cmdline")
    }

    /// Gives each `NAME=value` that it was started with.
    pub fn environment(self) -> Vec<OsString> {
        self.words("environ")
    }

    pub fn signal(self, signal: libc::c_int) {
        // SAFETY: `kill` touches no memory.
        unsafe { libc::kill(self.0 as libc::pid_t, signal) };
    }
}
