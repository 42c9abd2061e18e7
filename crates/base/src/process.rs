//! Runs one process to its end, and measures it.

use crate::procfs::Process;
use crate::progress::Reporter;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

const REPORT_EVERY: Duration = Duration::from_millis(50);
/// How long a cancelled program has to end by itself.
const GRACE: Duration = Duration::from_secs(5);

pub enum Error {
    Start { program: String, source: io::Error },
    Cancelled,
}

#[derive(Clone, Copy)]
pub struct Usage {
    pub status: ExitStatus,
    pub cpu_seconds: f64,
    pub system_seconds: f64,
    pub wall_seconds: f64,
    /// Never less than the peak of this process, from which the kernel starts the child's.
    pub max_resident: u64,
}

impl Usage {
    pub fn new(status: ExitStatus, usage: &libc::rusage, wall_time: Duration) -> Self {
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        Usage {
            status,
            cpu_seconds: seconds(usage.ru_utime) + seconds(usage.ru_stime),
            system_seconds: seconds(usage.ru_stime),
            wall_seconds: wall_time.as_secs_f64(),
            max_resident: (usage.ru_maxrss as u64) << 10,
        }
    }
}

pub fn run(command: &mut Command, reporter: &mut Reporter) -> Result<Usage, Error> {
    let program = command.get_program().to_string_lossy().into_owned();
    let failed = |source| Error::Start { program: program.clone(), source };
    let start = Instant::now();
    let id = command.spawn().map_err(failed)?.id();
    let (sender, ended) = mpsc::channel();
    // The watcher leaves the child unreaped, so that its id cannot pass to another process before `stop` uses it.
    let watcher = crate::threads::builder().spawn(move || {
        wait_without_reaping(id);
        sender.send(Instant::now())
    });
    let end = match watcher {
        Ok(_) => wait_or_stop(id, &ended, reporter),
        Err(source) => {
            Process(id).signal(libc::SIGKILL);
            Err(failed(source))
        }
    };
    let (status, usage) = reap(id).map_err(failed)?;
    Ok(Usage::new(status, &usage, end? - start))
}

fn wait_or_stop(id: u32, ended: &Receiver<Instant>, reporter: &mut Reporter) -> Result<Instant, Error> {
    while reporter.waiting_for(id).is_ok() {
        match ended.recv_timeout(REPORT_EVERY) {
            Err(RecvTimeoutError::Timeout) => {}
            end => return Ok(end.unwrap_or_else(|_| Instant::now())),
        }
    }
    // A wrapper script would not pass the signal on.
    let signal_family = |signal| Process(id).family().into_iter().for_each(|member| member.signal(signal));
    signal_family(libc::SIGTERM);
    if ended.recv_timeout(GRACE).is_err() {
        signal_family(libc::SIGKILL);
        ended.recv().ok();
    }
    Err(Error::Cancelled)
}

fn uninterrupted(mut call: impl FnMut() -> libc::c_int) -> io::Result<()> {
    while call() < 0 {
        let error = io::Error::last_os_error();
        if error.kind() != io::ErrorKind::Interrupted {
            return Err(error);
        }
    }
    Ok(())
}

/// A failure here shows again in `reap`.
fn wait_without_reaping(id: u32) {
    // SAFETY: zeros are a valid `siginfo_t`, which outlives the call.
    let mut info = unsafe { std::mem::zeroed() };
    uninterrupted(|| unsafe { libc::waitid(libc::P_PID, id, &mut info, libc::WEXITED | libc::WNOWAIT) }).ok();
}

fn reap(id: u32) -> io::Result<(ExitStatus, libc::rusage)> {
    // SAFETY: zeros are a valid `rusage`, and both outputs outlive the call.
    let (mut status, mut usage) = (0, unsafe { std::mem::zeroed() });
    uninterrupted(|| unsafe { libc::wait4(id as libc::pid_t, &mut status, 0, &mut usage) })?;
    Ok((ExitStatus::from_raw(status), usage))
}

/// As a shell reports it: 128 and the signal's number for a process that was killed.
pub fn shell_status(status: ExitStatus) -> i32 {
    status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0))
}

/// `exited with status 1`, or `was killed by signal 9`.
pub fn describe_status(status: ExitStatus) -> String {
    match status.signal() {
        Some(signal) => format!("was killed by signal {signal}"),
        None => format!("exited with status {}", shell_status(status)),
    }
}
