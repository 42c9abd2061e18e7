//! The first run's stdin, kept so that each rerun reads the same.

use super::Scratch;
use super::journal::{Before, Journal};
use super::worker::{Wait, Worker};
use rustix::event::PollFlags;
use rustix::net::RecvFlags;
use rustix::pipe::{self, SpliceFlags};
use std::fs::{self, File};
use std::io::{self, IsTerminal, PipeReader, PipeWriter, Read, Seek, SeekFrom, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

const OWN_STDIN: &str = "/proc/self/fd/0";
/// A pipe of this size has one slot, so it is writable only when all that it held has been read.
const PAGE: usize = 4096;

/// The input while the first run reads it.
pub enum Tap {
    None,
    File { start: u64 },
    Stream(Worker<io::Result<PathBuf>>),
}

/// Where a rerun's input starts. With none, it is empty.
pub struct Input(Option<(PathBuf, u64)>);

impl Tap {
    pub fn attach(command: &mut Command, scratch: &Arc<Scratch>) -> io::Result<Self> {
        let Ok(mut source) = io::stdin().as_fd().try_clone_to_owned().map(File::from) else { return Ok(Tap::None) };
        let kind = source.metadata()?.file_type();
        if !kind.is_fifo() && !kind.is_socket() {
            let start = source.stream_position().ok().filter(|_| !source.is_terminal());
            return Ok(start.map_or(Tap::None, |start| Tap::File { start }));
        }
        let (reader, writer) = io::pipe()?;
        pipe::fcntl_setpipe_size(&writer, PAGE)?;
        let (theirs, path) = (reader.try_clone()?, scratch.path().join("stdin"));
        let (copy, scratch) = (Ok(File::create_new(&path)?), scratch.clone());
        let relay = Relay { source, is_socket: kind.is_socket(), reader, copy, length: 0, scratch };
        let worker = Worker::start(move |wait| relay.run(writer, wait).map(|()| path))?;
        command.stdin(theirs);
        Ok(Tap::Stream(worker))
    }

    pub fn finish(self, journal: &Journal) -> io::Result<Input> {
        Ok(Input(match self {
            Tap::None => None,
            Tap::Stream(worker) => Some((worker.finish()??, 0)),
            Tap::File { start } => match fs::read_link(OWN_STDIN).ok().and_then(|path| journal.entries.get(&path)) {
                Some(Before::File { copy, .. }) => Some((copy.clone(), start)),
                _ => Some((OWN_STDIN.into(), start)),
            },
        }))
    }
}

impl Input {
    /// It is opened afresh, so the caller's own place in the file stays where the first run left it.
    pub fn open(&self) -> io::Result<Stdio> {
        let Some((path, start)) = &self.0 else { return Ok(Stdio::null()) };
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(*start)).map(|_| file.into())
    }
}

/// Takes from the source only what the program has read, so the rest is there for whoever reads next.
struct Relay {
    source: File,
    is_socket: bool,
    /// The program's end, which shows how much is unread.
    reader: PipeReader,
    copy: io::Result<File>,
    length: u64,
    scratch: Arc<Scratch>,
}

impl Relay {
    fn run(mut self, mut writer: PipeWriter, wait: &Wait) -> io::Result<()> {
        while wait.for_any(&[self.source.as_fd()], PollFlags::IN) {
            let offered = match self.offer(&mut writer) {
                Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                    continue;
                }
                Ok(0) | Err(_) => break,
                Ok(offered) => offered,
            };
            let goes_on = wait.for_any(&[writer.as_fd()], PollFlags::OUT);
            self.take(offered.saturating_sub(rustix::io::ioctl_fionread(&self.reader)? as usize))?;
            if !goes_on {
                break;
            }
        }
        self.copy.map(drop)
    }

    /// Passes bytes on, and leaves them in the source.
    fn offer(&self, writer: &mut PipeWriter) -> io::Result<usize> {
        if !self.is_socket {
            return Ok(pipe::tee(&self.source, writer, usize::MAX >> 1, SpliceFlags::NONBLOCK)?);
        }
        let mut bytes = [0; PAGE];
        let (length, _) = rustix::net::recv(&self.source, &mut bytes, RecvFlags::PEEK | RecvFlags::DONTWAIT)?;
        writer.write_all(&bytes[..length]).map(|()| length)
    }

    /// The program gets its input even if the copy fails.
    fn take(&mut self, count: usize) -> io::Result<()> {
        let mut bytes = vec![0; count];
        self.source.read_exact(&mut bytes)?;
        self.length += count as u64;
        if let Ok(copy) = &mut self.copy
            && let Err(error) =
                self.scratch.check_growth(count as u64, self.length).and_then(|()| copy.write_all(&bytes))
        {
            copy.set_len(0).ok();
            self.copy = Err(error);
        }
        Ok(())
    }
}
