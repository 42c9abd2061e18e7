//! An ordinary user's folders, with a program that the tuner can improve.

use crate::common::*;
use serde_json::Value;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

/// What the kernel offers: everything, only Landlock, or neither.
pub const KERNELS: [&str; 3] = ["full", "landlock", "bare"];
/// The latency makes the gain a matter of counted reads.
pub const TUNE: &str = "proftune --json tune --read-latency 1s --runs 2";
/// Prints the name, kind, mode and contents of all that is under the job's folder and the one beside it.
pub const FINGERPRINT: &str = "find . ../beside -printf '%p %y %m %l\\n' -type f -exec cksum {} + | sort | cksum";

pub struct Account {
    top: tempfile::TempDir,
    kernel: &'static str,
}

impl Account {
    /// Its commands start in `job`, where `scenarios thrashing` reads `data.h5`.
    pub fn new(kernel: &'static str) -> Self {
        // The build's folder may be closed to other users.
        let top = tempfile::Builder::new().tempdir_in("/tmp").unwrap();
        fs::set_permissions(top.path(), Permissions::from_mode(0o1777)).unwrap();
        let account = Account { top, kernel };
        account.add_program("proftune", PROFTUNE);
        account.add_program("scenarios", &system_library().program("scenarios"));
        succeed(account.shell("mkdir home tmp job beside && cd job && scenarios make").current_dir(account.path("")));
        account
    }

    pub fn add_program(&self, name: &str, program: &str) {
        // A copy made by this process would be open for writing in the children of other tests, and so could not run.
        if fs::hard_link(program, self.path(name)).is_err() {
            succeed(Command::new("cp").arg(program).arg(self.path(name)));
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.top.path().join(name)
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut command = Command::new(compile("tests/programs/ordinary.c", &[]));
        command.args([self.kernel, "sh", "-ec", script]).current_dir(self.path("job")).stdin(Stdio::null()).env_clear();
        command.env("PATH", format!("{}:/usr/bin:/bin", self.top.path().display()));
        command.env("HOME", self.path("home")).env("TMPDIR", self.path("tmp"));
        command
    }

    pub fn run(&self, script: &str) -> String {
        succeed(&mut self.shell(script))
    }

    /// `job` is a shell script, which `command` finds in `$JOB`.
    pub fn json(&self, command: &str, job: &str) -> Value {
        serde_json::from_str(&succeed(self.shell(command).env("JOB", job))).unwrap()
    }

    pub fn tune(&self, options: &str, job: &str) -> Value {
        self.json(&format!("{TUNE} {options} -- sh -ec \"$JOB\""), job)
    }

    pub fn has_temporary_files(&self) -> bool {
        self.path("tmp").read_dir().unwrap().next().is_some()
    }

    /// The command lines of the processes that have this account's environment.
    pub fn processes(&self) -> Vec<String> {
        let home = format!("HOME={}\0", self.path("home").display());
        let read = |process: &fs::DirEntry, name| {
            fs::read(process.path().join(name)).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
        };
        let own = fs::read_dir("/proc")
            .unwrap()
            .flatten()
            .filter(|process| read(process, "environ").is_ok_and(|all| all.contains(&home)));
        own.flat_map(|process| read(&process, "cmdline")).map(|words| words.replace('\0', " ")).collect()
    }
}

#[track_caller]
pub fn wait_until(is_so: impl Fn() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "it never came to that");
        std::thread::sleep(Duration::from_millis(10));
    }
}
