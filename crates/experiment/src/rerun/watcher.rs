//! Answers the recorder's reports during the first run, and keeps what they show.

use super::journal::Journal;
use super::launchers::{self, Launchers};
use super::listing::Listing;
use super::peers::{Address, Peers};
use super::programs;
use proftune_base::procfs::Process;
use proftune_base::program;
use proftune_wire::watch::{Action, Header, LONGEST_OPERAND};
use rustix::fs::{Access, access};
use rustix::net::{SendFlags, sockopt};
use std::ffi::OsStr;
use std::fs;
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileTypeExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

/// A process that is stopped halfway through a report must not hold up the others for long.
const PATIENCE: Duration = Duration::from_secs(2);
const MOST_LINKS: usize = 40;
/// Paths under these name a process's own descriptors and settings.
const OF_THE_PROCESS: [&str; 5] = ["/proc", "/dev/fd", "/dev/stdin", "/dev/stdout", "/dev/stderr"];
const OF_THE_KERNEL: [&str; 2] = ["/proc/sys", "/sys"];

pub struct Watcher {
    pub journal: Journal,
    pub listing: Listing,
    /// The first thing done that no view could contain, in words that follow "it".
    pub outside_effect: Option<String>,
    /// The first program that ran out of the recorder's sight.
    pub unwatched_program: Option<PathBuf>,
    pub launchers: Launchers,
    peers: Peers,
}

/// A path or an address, as a process gave it.
struct Operand {
    process: Process,
    folder: i32,
    bytes: Vec<u8>,
}

impl Operand {
    fn text(&self) -> &OsStr {
        OsStr::from_bytes(&self.bytes)
    }

    fn start(&self) -> Option<PathBuf> {
        match self.folder {
            _ if self.bytes.starts_with(b"/") => Some("/".into()),
            libc::AT_FDCWD => self.process.link("cwd"),
            descriptor => self.process.link(&format!("fd/{descriptor}")),
        }
    }

    /// Gives nothing if it cannot name a file that others see.
    fn path(&self, follows_link: bool) -> Option<PathBuf> {
        let start = self.start().filter(|start| start.is_absolute())?;
        if self.bytes.is_empty() {
            return (self.folder != libc::AT_FDCWD && start.exists()).then_some(start);
        }
        resolve(start.join(self.text()), follows_link)
    }

    fn address(&self) -> Option<Address> {
        match Address::decode(&self.bytes)? {
            Address::Path(path) => resolve(self.process.link("cwd")?.join(path), true).map(Address::Path),
            other => Some(other),
        }
    }
}

fn is_under(path: &Path, folders: &[&str]) -> bool {
    folders.iter().any(|folder| path.starts_with(folder))
}

/// Unlike `canonicalize`, it takes a last part that does not exist, and stops at what differs between processes.
fn resolve(mut path: PathBuf, follows_link: bool) -> Option<PathBuf> {
    for _ in 0..MOST_LINKS {
        if is_under(&path, &OF_THE_PROCESS) && !is_under(&path, &OF_THE_KERNEL) {
            return None;
        }
        let Some(name) = path.file_name() else { return path.canonicalize().ok() };
        let folder = path.parent()?.canonicalize().ok()?;
        match fs::read_link(folder.join(name)) {
            Ok(target) if follows_link => path = folder.join(target),
            _ => return Some(folder.join(name)),
        }
    }
    None
}

fn is_writable(path: &Path) -> bool {
    access(path, Access::WRITE_OK).is_ok()
}

impl Watcher {
    pub fn new(journal: Journal, listing: Listing) -> Self {
        let (peers, launchers) = Default::default();
        Watcher { journal, listing, outside_effect: None, unwatched_program: None, launchers, peers }
    }

    /// Gives no answer to a process in a container, which then counts itself as unwatched.
    pub fn answer(&mut self, mut stream: UnixStream) -> Option<()> {
        let sender =
            sockopt::socket_peercred(&stream).ok().filter(|sender| sender.uid == rustix::process::geteuid())?;
        let process = Some(Process(sender.pid.as_raw_pid() as u32))
            .filter(|process| process.link("ns/mnt") == Process::own().link("ns/mnt"))?;
        let mut header = Header::default();
        stream.set_read_timeout(Some(PATIENCE)).and_then(|()| stream.read_exact(header.as_flattened_mut())).ok()?;
        let [action, first_folder, first_length, second_folder, second_length] = header.map(i32::from_ne_bytes);
        let mut read = |folder, length: i32| {
            let mut bytes = vec![0; usize::try_from(length).ok().filter(|&length| length <= LONGEST_OPERAND)?];
            stream.read_exact(&mut bytes).ok().map(|()| Operand { process, folder, bytes })
        };
        let (first, second) = (read(first_folder, first_length)?, read(second_folder, second_length)?);
        self.note(Action::from_number(action)?, &first, &second);
        rustix::net::send(&stream, &[1], SendFlags::NOSIGNAL).ok().map(drop)
    }

    fn note(&mut self, action: Action, first: &Operand, second: &Operand) -> Option<()> {
        match action {
            Action::Start => self.launchers.note_start(first.process),
            Action::Write => self.before_write(&first.path(true)?),
            Action::Replace => self.before_replacing(&first.path(false)?),
            Action::Create => self.before_write(&first.path(false).filter(|path| fs::symlink_metadata(path).is_err())?),
            Action::Created => self.after_creation(&first.path(false)?),
            Action::CreateUnnamed => self.journal.folders.extend(first.path(true)),
            Action::Rename => self.before_rename(first.path(false), second.path(false)?),
            Action::Execute | Action::ExecuteAlone => {
                let program = match first.bytes[..] {
                    [] => first.start()?,
                    _ => program::find(first.text(), second.text(), &first.start()?)?,
                };
                self.before_program(program, action == Action::Execute);
            }
            Action::Bind => {
                let address = first.address()?;
                self.peers.note_own(&address);
                if let Address::Path(path) = address {
                    self.after_creation(&path);
                }
            }
            Action::Connect => match first.address().filter(|address| self.peers.is_server(address))? {
                _ if launchers::starts_ranks(first.process) => self.launchers.reached_out = true,
                address => self.note_outside(format!("talked to a server at {address}")),
            },
        }
        Some(())
    }

    pub fn note_outside(&mut self, effect: String) {
        self.outside_effect.get_or_insert(effect);
    }

    pub fn before_program(&mut self, program: PathBuf, has_recorder: bool) {
        if self.unwatched_program.is_none() && !(has_recorder && programs::can_be_watched(&program)) {
            self.listing.keep_spares(&self.journal);
            self.unwatched_program = Some(program);
        }
    }

    fn before_write(&mut self, path: &Path) {
        let Ok(kind) = fs::symlink_metadata(path).map(|metadata| metadata.file_type()) else {
            if path.parent().is_some_and(is_writable) {
                self.after_creation(path);
            }
            return;
        };
        if kind.is_char_device() || kind.is_socket() {
        } else if kind.is_fifo() && !self.journal.knows(path) {
            self.note_outside(format!("used the pipe {}", path.display()));
        } else if !is_writable(path) && !path.parent().is_some_and(is_writable) {
        } else if kind.is_block_device() || is_under(path, &OF_THE_KERNEL) {
            self.note_outside(format!("wrote to {}", path.display()));
        } else {
            self.journal.folders.extend(if kind.is_dir() { Some(path) } else { path.parent() }.map(Into::into));
            self.journal.save(path);
        }
    }

    fn before_replacing(&mut self, path: &Path) {
        if path.parent().is_some_and(is_writable) {
            self.journal.allow_change_of(path);
            if fs::symlink_metadata(path).is_ok() {
                self.journal.save(path);
            }
        }
    }

    fn after_creation(&mut self, path: &Path) {
        self.journal.allow_change_of(path);
        self.journal.note_new(path);
    }

    fn before_rename(&mut self, from: Option<PathBuf>, to: PathBuf) {
        if to.parent().is_some_and(is_writable) {
            for path in from.iter().chain([&to]) {
                self.journal.allow_change_of(path);
                self.journal.save_with_contents(path);
            }
            let common = from.and_then(|from| to.ancestors().skip(1).find(|folder| from.starts_with(folder)));
            self.journal.bridges.extend(common.map(Into::into));
        }
    }
}
