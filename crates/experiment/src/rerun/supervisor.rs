//! The process between us and a rerun. It confines, prepares and measures it, and outlives us if need be.
//!
//! It is a forked copy of the caller, which may have had other threads. So it only makes system calls.

use super::forked::{Words, fork, io_calls_so_far, pipe_stdin, start_draining};
use super::input::{Inherited, Input, open_descriptors};
use super::namespaces::{self, Namespaces};
use memmap2::{MmapOptions, MmapRaw};
use proftune_base::process::Usage;
use std::ffi::{OsStr, c_int};
use std::os::fd::{AsFd, AsRawFd, OwnedFd, RawFd};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::time::Instant;
use std::{io, mem, ptr};

/// Other threads may open this many descriptors between our count and the fork.
const LATE_DESCRIPTORS: RawFd = 256;

pub enum Confinement {
    /// The rerun is killed with us, and nothing of it remains.
    Namespaces(Namespaces),
    /// If the kernel has Landlock, these rules forbid writing. The rerun is killed with us, unless it runs to its end:
    /// killing a launcher could leave ranks behind on other hosts.
    Guard { rules: Option<OwnedFd>, runs_to_end: bool },
    /// It writes the real files, so it runs to its end whatever becomes of us.
    None,
}

#[derive(Clone, Copy)]
pub enum Report {
    Nothing,
    PrepareFailed(ExitStatus),
    Ran { usage: Usage, io_calls: u64 },
}

/// Memory that the supervisor shares with us.
pub struct Mailbox(Arc<MmapRaw>);

impl Mailbox {
    fn new() -> io::Result<Self> {
        let file = std::fs::File::from(rustix::fs::memfd_create("report", rustix::fs::MemfdFlags::CLOEXEC)?);
        file.set_len(size_of::<Report>() as u64)?;
        let mailbox = Mailbox(Arc::new(MmapOptions::new().map_raw(&file)?));
        mailbox.post(Report::Nothing);
        Ok(mailbox)
    }

    fn post(&self, report: Report) {
        // SAFETY: the mapping is aligned to a page and large enough, and only one process uses it at a time.
        unsafe { self.0.as_mut_ptr().cast::<Report>().write_volatile(report) }
    }

    /// The supervisor must have ended.
    pub fn read(&self) -> Report {
        // SAFETY: as in `post`, which has filled it.
        unsafe { self.0.as_ptr().cast::<Report>().read_volatile() }
    }
}

struct Supervisor {
    confinement: Confinement,
    /// Each is its arguments and its environment.
    program: [Words; 2],
    prepare: Option<[Words; 2]>,
    files: Vec<Inherited>,
    has_piped_stdin: bool,
    /// These are our ends of the rerun's stdout and stderr.
    pipes: [RawFd; 2],
    own_stderr: OwnedFd,
    null: OwnedFd,
    last_descriptor: RawFd,
    caller: libc::pid_t,
    mailbox: Mailbox,
}

/// Makes the command start a supervisor, which runs `prepare` and then what the command would have.
pub fn install(
    command: &mut Command,
    confinement: Confinement,
    prepare: Option<&OsStr>,
    input: Option<&Input>,
    pipes: [RawFd; 2],
) -> io::Result<Mailbox> {
    let shell = |script| {
        Ok::<_, io::Error>([
            Words::new(["/bin/sh".as_ref(), "-c".as_ref(), script])?,
            Words::environment(&Command::new(""))?,
        ])
    };
    let open = open_descriptors()?;
    let mailbox = Mailbox::new()?;
    let mut supervisor = Supervisor {
        confinement,
        program: [
            Words::new([command.get_program()].into_iter().chain(command.get_args()))?,
            Words::environment(command)?,
        ],
        prepare: prepare.map(shell).transpose()?,
        files: input.map(|input| input.files.clone()).unwrap_or_default(),
        has_piped_stdin: input.is_some_and(|input| input.is_pipe),
        pipes,
        own_stderr: io::stderr().as_fd().try_clone_to_owned()?,
        null: std::fs::File::options().read(true).write(true).open("/dev/null")?.into(),
        last_descriptor: open.into_iter().max().unwrap_or(0) + LATE_DESCRIPTORS,
        caller: std::process::id() as libc::pid_t,
        mailbox: Mailbox(mailbox.0.clone()),
    };
    // SAFETY: the supervisor only makes system calls.
    unsafe { command.pre_exec(move || supervisor.take_over()) };
    Ok(mailbox)
}

// SAFETY, throughout: the process has one thread, and each pointer is to a local value or to one of its fields.
impl Supervisor {
    /// Returns only with an error, which the caller's `spawn` gives.
    unsafe fn take_over(&mut self) -> io::Result<()> {
        unsafe {
            let (mut all, mut usual) = (mem::zeroed(), mem::zeroed());
            libc::sigfillset(&mut all);
            libc::sigprocmask(libc::SIG_SETMASK, &all, &mut usual);
            // The terminal's signals are then ours alone to act on.
            rustix::process::setsid()?;
            self.confine()?;
            let is_contained = matches!(self.confinement, Confinement::Namespaces(_));
            libc::prctl(libc::PR_SET_PDEATHSIG, if is_contained { libc::SIGKILL } else { libc::SIGHUP });
            if libc::getppid() != self.caller {
                libc::_exit(1);
            }
            self.release_descriptors();
            if is_contained {
                // When the first process of a namespace ends, the kernel kills the rest.
                let first = fork();
                if first != 0 {
                    libc::waitpid(first, ptr::null_mut(), 0);
                    libc::_exit(0);
                }
                libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
                namespaces::mount_own_processes();
            }
            let prepared = self.prepare.as_ref().map(|prepare| self.run(prepare, true, &usual).status);
            self.mailbox.post(match prepared {
                Some(status) if !status.success() => Report::PrepareFailed(status),
                _ => {
                    self.open_input();
                    let before = io_calls_so_far();
                    let usage = self.run(&self.program, false, &usual);
                    let io_calls = io_calls_so_far().zip(before).map_or(0, |(after, before)| after - before);
                    Report::Ran { usage, io_calls }
                }
            });
            if let Confinement::Guard { .. } = self.confinement {
                libc::kill(0, libc::SIGKILL);
            }
            libc::_exit(0)
        }
    }

    unsafe fn confine(&mut self) -> io::Result<()> {
        match &mut self.confinement {
            Confinement::Namespaces(namespaces) => namespaces.enter(),
            Confinement::Guard { rules: Some(rules), .. } => {
                rustix::thread::set_no_new_privs(true)?;
                let status = unsafe { libc::syscall(libc::SYS_landlock_restrict_self, rules.as_raw_fd(), 0) };
                if status < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
            }
            _ => Ok(()),
        }
    }

    /// A descriptor that the caller was given leads to a real file. What is written to one is thrown away.
    unsafe fn release_descriptors(&self) {
        let kept = [self.pipes[0], self.pipes[1], self.own_stderr.as_raw_fd(), self.null.as_raw_fd()];
        for descriptor in (3..=self.last_descriptor).filter(|descriptor| !kept.contains(descriptor)) {
            unsafe {
                let is_inherited = libc::fcntl(descriptor, libc::F_GETFD) == 0;
                if is_inherited && libc::fcntl(descriptor, libc::F_GETFL) & libc::O_ACCMODE == libc::O_WRONLY {
                    libc::dup2(self.null.as_raw_fd(), descriptor);
                } else {
                    libc::close(descriptor);
                }
            }
        }
    }

    /// Files are opened here, so that in a view they are the view's.
    unsafe fn open_input(&self) {
        unsafe {
            for Inherited { descriptor, path, start } in &self.files {
                let opened = libc::open(path.as_ptr(), libc::O_RDONLY);
                if opened >= 0 && libc::lseek(opened, *start, libc::SEEK_SET) >= 0 && opened != *descriptor {
                    libc::dup2(opened, *descriptor);
                    libc::close(opened);
                }
            }
            if self.has_piped_stdin {
                pipe_stdin();
            }
        }
    }

    unsafe fn run(&self, [arguments, environment]: &[Words; 2], is_prepare: bool, mask: &libc::sigset_t) -> Usage {
        unsafe {
            let (start, child) = (Instant::now(), fork());
            if child == 0 {
                let streams = [&self.null, &self.own_stderr, &self.own_stderr].into_iter().filter(|_| is_prepare);
                streams.zip(0..).for_each(|(from, to)| _ = libc::dup2(from.as_raw_fd(), to));
                libc::sigprocmask(libc::SIG_SETMASK, mask, ptr::null_mut());
                libc::execvpe(*arguments.as_ptr(), arguments.as_ptr(), environment.as_ptr());
                libc::_exit(127);
            } else if child < 0 {
                libc::_exit(1);
            }
            let (status, usage) = self.wait_for(child);
            Usage::new(ExitStatus::from_raw(status), &usage, start.elapsed())
        }
    }

    /// Reaps orphans too, as the first process of a namespace must.
    unsafe fn wait_for(&self, child: libc::pid_t) -> (c_int, libc::rusage) {
        unsafe {
            let (mut status, mut usage, mut awaited) = (0, mem::zeroed(), mem::zeroed());
            [libc::SIGCHLD, libc::SIGHUP].into_iter().for_each(|signal| _ = libc::sigaddset(&mut awaited, signal));
            loop {
                match libc::wait4(-1, &mut status, libc::WNOHANG, &mut usage) {
                    ended if ended == child => return (status, usage),
                    ..0 => libc::_exit(1),
                    0 if libc::sigwaitinfo(&awaited, ptr::null_mut()) == libc::SIGHUP => self.carry_on_alone(),
                    _ => {}
                }
            }
        }
    }

    /// This runs once the caller has been killed.
    unsafe fn carry_on_alone(&self) {
        unsafe {
            match self.confinement {
                _ if libc::getppid() == self.caller => {}
                Confinement::Namespaces(_) => {}
                Confinement::Guard { runs_to_end: false, .. } => _ = libc::kill(0, libc::SIGKILL),
                Confinement::Guard { .. } | Confinement::None => {
                    self.pipes.into_iter().for_each(|pipe| start_draining(pipe))
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reads_and_writes_of_all_descendants_are_counted_but_not_those_that_prepare() {
        let copy = "dd if=/dev/zero of=/dev/null bs=1 count=5000 status=none";
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("{copy}; ({copy}); true")]);
        let mailbox = install(&mut command, Confinement::None, Some(copy.as_ref()), None, [-1; 2]).unwrap();
        command.status().unwrap();
        let Report::Ran { io_calls, .. } = mailbox.read() else { panic!("it did not run") };
        assert!((20_000..20_500).contains(&io_calls), "{io_calls}");
    }
}
