//! What a rerun prints: a digest of its stdout and the end of its stderr. Nothing is stored.

use super::worker::{Wait, Worker};
use crate::StreamDigest;
use std::io::{self, PipeReader, Read};
use std::os::fd::{AsFd, AsRawFd, RawFd};
use std::process::Command;
use std::sync::Arc;

const TAIL: usize = 200;
/// This is the most that a user may ask for, so that the program seldom waits for us.
const PIPE_SIZE: usize = 1 << 20;

#[derive(Default)]
pub struct Printed {
    pub stdout: StreamDigest,
    stderr_tail: Vec<u8>,
}

impl Printed {
    /// The last line of stderr, in brackets after a space.
    pub fn last_words(&self) -> String {
        let tail = String::from_utf8_lossy(&self.stderr_tail);
        let line = tail.trim().lines().last();
        line.map(|line| format!(" ({})", line.trim().replace(char::is_control, " "))).unwrap_or_default()
    }

    fn add(&mut self, stream: usize, bytes: &[u8]) {
        if stream == 0 {
            self.stdout.update(bytes);
        } else {
            self.stderr_tail.extend(bytes);
            self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(TAIL));
        }
    }
}

pub struct Capture {
    pipes: Arc<[PipeReader; 2]>,
    worker: Worker<Printed>,
}

impl Capture {
    pub fn attach(command: &mut Command) -> io::Result<Self> {
        let ((stdout, into_stdout), (stderr, into_stderr)) = (io::pipe()?, io::pipe()?);
        rustix::pipe::fcntl_setpipe_size(&stdout, PIPE_SIZE).ok();
        command.stdout(into_stdout).stderr(into_stderr);
        let pipes = Arc::new([stdout, stderr]);
        let theirs = pipes.clone();
        Ok(Capture { pipes, worker: Worker::start(move |wait| read_all(&theirs, wait))? })
    }

    pub fn descriptors(&self) -> [RawFd; 2] {
        self.pipes.each_ref().map(AsRawFd::as_raw_fd)
    }

    pub fn finish(self) -> io::Result<Printed> {
        self.worker.finish()
    }
}

/// It does not wait for the pipes' end, since a process that the program left behind may hold them open.
fn read_all(pipes: &[PipeReader; 2], wait: &Wait) -> Printed {
    let (mut printed, mut buffer) = (Printed::default(), vec![0; PIPE_SIZE]);
    loop {
        let goes_on = wait.for_input(&pipes.each_ref().map(AsFd::as_fd));
        for (stream, mut pipe) in pipes.iter().enumerate() {
            if rustix::io::ioctl_fionread(pipe).is_ok_and(|waiting| waiting > 0) {
                let length = pipe.read(&mut buffer).unwrap_or(0);
                printed.add(stream, &buffer[..length]);
            }
        }
        if !goes_on {
            return printed;
        }
    }
}
