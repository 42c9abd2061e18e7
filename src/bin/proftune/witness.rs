//! Tells a signal that was sent to this process alone from one that reached the program too.
//!
//! Nothing in a signal says to whom else it went. So an idle process stands beside the program with all signals
//! blocked: what was sent to the process group, to the job or to a matching command line is pending there.

use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

pub struct Witness(Child);

impl Witness {
    /// It ends when this process does, with its input.
    pub fn start() -> Option<Self> {
        let program = std::env::args_os().skip_while(|word| word != "--").skip(1);
        let mut command = Command::new("/bin/sh");
        command.args(["-c", "read -r _", "witness"]).args(program).env_clear();
        command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        // SAFETY: the closure only makes a system call, on a set that it has filled.
        unsafe {
            command.pre_exec(|| {
                let mut all = std::mem::zeroed();
                libc::sigfillset(&mut all);
                libc::sigprocmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
                Ok(())
            })
        };
        command.spawn().ok().map(Witness)
    }

    /// Gives the signals that it was sent, with signal 1 as the lowest bit.
    pub fn signals(&self) -> Option<u64> {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.0.id())).ok()?;
        u64::from_str_radix(status.lines().find_map(|line| line.strip_prefix("ShdPnd:"))?.trim(), 16).ok()
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).ok();
    }
}
