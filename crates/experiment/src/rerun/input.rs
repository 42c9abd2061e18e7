//! What the first run read through the descriptors that it inherited, kept so that each rerun reads the same.

use super::Scratch;
use super::journal::{Before, Journal};
use super::relay;
use super::worker::Worker;
use rustix::fs::{OFlags, Timespec, Timestamps, UTIME_OMIT};
use std::ffi::CString;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Seek, SeekFrom};
use std::os::fd::{AsFd, RawFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::Arc;

const OWN_STDIN: &str = "/proc/self/fd/0";

/// A file that the program is handed open for reading.
#[derive(Clone)]
pub struct Inherited {
    pub descriptor: RawFd,
    pub path: CString,
    pub start: i64,
}

/// The input while the first run reads it.
#[derive(Default)]
pub struct Tap {
    stdin: Stdin,
    files: Vec<Inherited>,
}

#[derive(Default)]
enum Stdin {
    #[default]
    Closed,
    File {
        start: u64,
    },
    Stream(Worker<io::Result<PathBuf>>),
    Terminal(Terminal),
}

pub struct Input {
    /// Stdin starts at this offset in this file. With none, it is empty.
    stdin: Option<(PathBuf, u64)>,
    pub is_pipe: bool,
    /// These are opened again where the rerun takes place.
    pub files: Vec<Inherited>,
}

impl Tap {
    pub fn attach(command: &mut Command, scratch: &Arc<Scratch>) -> io::Result<Self> {
        let files = open_descriptors()?.into_iter().filter_map(inherited).collect();
        let Ok(mut source) = io::stdin().as_fd().try_clone_to_owned().map(File::from) else {
            return Ok(Tap { stdin: Stdin::Closed, files });
        };
        let stdin = match source.metadata()?.file_type() {
            kind if kind.is_fifo() || kind.is_socket() => {
                Stdin::Stream(relay::start(source, command, scratch.clone())?)
            }
            _ if source.is_terminal() => Stdin::Terminal(Terminal::mark(source)),
            _ => source.stream_position().map_or(Stdin::Closed, |start| Stdin::File { start }),
        };
        Ok(Tap { stdin, files })
    }

    pub fn finish(self, journal: &Journal) -> io::Result<Input> {
        let is_pipe = matches!(self.stdin, Stdin::Stream(_));
        let stdin = match self.stdin {
            Stdin::Terminal(terminal) if terminal.was_read() => {
                return Err(io::Error::other("it was typed at a terminal"));
            }
            Stdin::Closed | Stdin::Terminal(_) => None,
            Stdin::Stream(worker) => Some((worker.finish()??, 0)),
            Stdin::File { start } => match fs::read_link(OWN_STDIN).ok().and_then(|path| journal.entries.get(&path)) {
                Some(Before::File { copy, .. }) => Some((copy.clone(), start)),
                _ => Some((OWN_STDIN.into(), start)),
            },
        };
        Ok(Input { stdin, is_pipe, files: self.files })
    }
}

pub fn open_descriptors() -> io::Result<Vec<RawFd>> {
    Ok(fs::read_dir("/proc/self/fd")?.flatten().filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect())
}

pub fn path_of(descriptor: RawFd) -> Option<PathBuf> {
    fs::read_link(format!("/proc/self/fd/{descriptor}")).ok()
}

fn inherited(descriptor: RawFd) -> Option<Inherited> {
    let about = fs::read_to_string(format!("/proc/self/fdinfo/{descriptor}")).ok()?;
    let field = |name| about.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
    let flags = OFlags::from_bits_retain(u32::from_str_radix(field("flags:")?, 8).ok()?);
    let path = path_of(descriptor).filter(|path| path.is_file())?;
    let path = CString::new(path.as_os_str().as_encoded_bytes()).ok()?;
    let is_input = !flags.intersects(OFlags::CLOEXEC | OFlags::WRONLY | OFlags::RDWR);
    is_input.then_some(Inherited { descriptor, path, start: field("pos:")?.parse().ok()? })
}

impl Input {
    /// It is opened afresh, so the caller's own place in the file stays where the first run left it.
    pub fn open_stdin(&self) -> io::Result<Stdio> {
        let Some((path, start)) = &self.stdin else { return Ok(Stdio::null()) };
        let mut file = File::open(path)?;
        file.seek(SeekFrom::Start(*start)).map(|_| file.into())
    }
}

/// Tells whether the program read from the terminal, by the terminal's time of access.
struct Terminal {
    file: File,
    accessed: Option<i64>,
}

fn accessed(file: &File) -> Option<i64> {
    file.metadata().ok().map(|metadata| metadata.atime())
}

fn set_accessed(file: &File, tv_sec: i64) {
    let (last_access, last_modification) =
        (Timespec { tv_sec, tv_nsec: 0 }, Timespec { tv_sec: 0, tv_nsec: UTIME_OMIT });
    rustix::fs::futimens(file, &Timestamps { last_access, last_modification }).ok();
}

impl Terminal {
    /// The kernel moves the time only in steps of eight seconds, so it is set back by two steps.
    fn mark(file: File) -> Self {
        accessed(&file).inspect(|seconds| set_accessed(&file, seconds - 16));
        Terminal { accessed: accessed(&file), file }
    }

    fn was_read(&self) -> bool {
        accessed(&self.file) != self.accessed
    }
}
