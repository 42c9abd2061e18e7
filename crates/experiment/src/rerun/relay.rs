//! Passes a pipe or socket on to the first run, and keeps a copy.
//!
//! It takes from the source only what the program has read, so the rest is there for whoever reads next.

use super::Scratch;
use super::worker::{Wait, Worker};
use rustix::net::RecvFlags;
use rustix::pipe::{self, SpliceFlags};
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::time::{Duration, Instant};

const SHORTEST_PAUSE: Duration = Duration::from_micros(20);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// The worker gives the path of the copy.
pub fn start(source: File, command: &mut Command, scratch: Arc<Scratch>) -> io::Result<Worker<io::Result<PathBuf>>> {
    let ((reader, writer), is_socket) = (io::pipe()?, source.metadata()?.file_type().is_socket());
    // One read must give as much as it would have from the source.
    pipe::fcntl_getpipe_size(&source).and_then(|size| pipe::fcntl_setpipe_size(&writer, size)).ok();
    let (theirs, path) = (reader.try_clone()?, scratch.path().join("stdin"));
    let (copy, buffer) = (Ok(File::create_new(&path)?), vec![0; pipe::fcntl_getpipe_size(&writer)?]);
    let relay = Relay { source, is_socket, reader, buffer, copy, length: 0, scratch };
    let worker = Worker::start(move |wait| relay.run(writer, wait).map(|()| path))?;
    command.stdin(theirs);
    Ok(worker)
}

struct Relay {
    source: File,
    is_socket: bool,
    /// The program's end of the pipe shows how much is unread.
    reader: PipeReader,
    /// It is as large as the pipe.
    buffer: Vec<u8>,
    copy: io::Result<File>,
    length: u64,
    scratch: Arc<Scratch>,
}

impl Relay {
    fn run(mut self, mut writer: PipeWriter, wait: &Wait) -> io::Result<()> {
        while wait.for_input(&[self.source.as_fd()]) {
            let offered = match self.offer(&mut writer) {
                Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => continue,
                Ok(0) | Err(_) => break,
                Ok(offered) => offered,
            };
            // No event says that a pipe has become empty. Pauses in proportion keep the delay a small share.
            let start = Instant::now();
            while self.unread() > 0 && wait.for_a_while((start.elapsed() / 8).clamp(SHORTEST_PAUSE, LONGEST_PAUSE)) {}
            self.take(offered.saturating_sub(self.unread()))?;
        }
        self.copy.map(drop)
    }

    fn unread(&self) -> usize {
        rustix::io::ioctl_fionread(&self.reader).unwrap_or(0) as usize
    }

    /// Passes bytes on, and leaves them in the source.
    fn offer(&mut self, writer: &mut PipeWriter) -> io::Result<usize> {
        if !self.is_socket {
            return Ok(pipe::tee(&self.source, writer, self.buffer.len(), SpliceFlags::NONBLOCK)?);
        }
        let (length, _) = rustix::net::recv(&self.source, &mut self.buffer, RecvFlags::PEEK | RecvFlags::DONTWAIT)?;
        writer.write_all(&self.buffer[..length]).map(|()| length)
    }

    /// The program gets its input even if the copy fails.
    fn take(&mut self, count: usize) -> io::Result<()> {
        let bytes = &mut self.buffer[..count];
        self.source.read_exact(bytes)?;
        self.length += count as u64;
        if let Ok(copy) = &mut self.copy
            && let Err(error) =
                self.scratch.check_growth(count as u64, self.length).and_then(|()| copy.write_all(bytes))
        {
            copy.set_len(0).ok();
            self.copy = Err(error);
        }
        Ok(())
    }
}
