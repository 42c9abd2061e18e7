//! A program to run, as the caller names it.

use crate::process::{self, Usage};
use crate::progress::Reporter;
use crate::{cache_folder, launcher};
use rustix::process::{Signal, set_parent_process_death_signal};
use std::ffi::{OsStr, OsString};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

/// Gives the file that a search for `name` finds. Relative paths start from `folder`.
#[doc(hidden)]
pub fn find(name: &OsStr, search_path: &OsStr, folder: &Path) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| fs::metadata(path).is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0);
    let search_path = if name.as_encoded_bytes().contains(&b'/') { OsStr::new("") } else { search_path };
    env::split_paths(search_path).map(|place| folder.join(place).join(name)).find(is_program)
}

/// Searches as this process would.
#[doc(hidden)]
pub fn find_here(name: &OsStr) -> Option<PathBuf> {
    find(name, &env::var_os("PATH").unwrap_or_default(), "".as_ref())
}

/// A program and its arguments. It runs in the caller's folder and environment, and is not passed to a shell.
#[derive(Clone, Debug)]
pub struct Program {
    #[doc(hidden)]
    pub name: OsString,
    #[doc(hidden)]
    pub arguments: Vec<OsString>,
    stdout_to_stderr: bool,
    dies_with_caller: bool,
}

impl Program {
    /// A name without a slash is looked for in `PATH`.
    pub fn new(name: impl Into<OsString>, arguments: impl IntoIterator<Item: Into<OsString>>) -> Self {
        Program {
            name: name.into(),
            arguments: arguments.into_iter().map(Into::into).collect(),
            stdout_to_stderr: false,
            dies_with_caller: false,
        }
    }

    /// Sends what the program prints to stderr, for a caller whose own stdout is read by a script.
    pub fn stdout_to_stderr(self, stdout_to_stderr: bool) -> Self {
        Program { stdout_to_stderr, ..self }
    }

    /// Has the kernel kill the program if the caller is killed, for a caller that stands in for it.
    pub fn dies_with_caller(self, dies_with_caller: bool) -> Self {
        Program { dies_with_caller, ..self }
    }

    /// A shell command of the user's, with what it prints sent to stderr.
    #[doc(hidden)]
    pub fn script(&self, script: &OsStr) -> Self {
        Program::new("/bin/sh", ["-c".as_ref(), script]).stdout_to_stderr(true).dies_with_caller(self.dies_with_caller)
    }

    #[doc(hidden)]
    pub fn name(&self) -> String {
        self.name.to_string_lossy().into()
    }

    /// A place for temporary files that all its processes can see. `TMPDIR` is seldom shared between hosts.
    #[doc(hidden)]
    pub fn temporary_folder(&self) -> io::Result<PathBuf> {
        if launcher::is_launcher(&self.name, &self.arguments) { cache_folder::writable() } else { Ok(env::temp_dir()) }
    }

    /// Without its arguments.
    #[doc(hidden)]
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.name);
        if self.stdout_to_stderr {
            command.stdout(io::stderr());
        }
        command
    }

    /// Runs a command that was made from it.
    #[doc(hidden)]
    pub fn run(&self, mut command: Command, reporter: &mut Reporter) -> Result<Usage, process::Error> {
        if self.dies_with_caller {
            // SAFETY: it only makes a system call.
            unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
        }
        process::run(&mut command, reporter)
    }

    /// Runs it with one more variable in its environment, and gives its status as a shell would.
    #[doc(hidden)]
    pub fn run_with(&self, name: &OsStr, value: &str, reporter: &mut Reporter) -> Result<i32, process::Error> {
        let mut command = self.command();
        command.args(&self.arguments).env(name, value);
        self.run(command, reporter).map(|usage| process::shell_status(usage.status))
    }
}
