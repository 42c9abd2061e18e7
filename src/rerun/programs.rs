//! Which processes are a job's own, and which programs the recorder can see into.

use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ReadCache, elf};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

/// The kernel follows a script to its interpreter this many times.
const MOST_INTERPRETERS: u32 = 4;
const REMOTE_SHELLS: [&str; 3] = ["ssh", "rsh", "qrsh"];

/// The file that a search for `name` finds. Relative paths start from `folder`.
pub fn find(name: &Path, search_path: &OsStr, folder: &Path) -> Option<PathBuf> {
    let is_program =
        |path: &PathBuf| fs::metadata(path).is_ok_and(|found| found.is_file() && found.mode() & 0o111 != 0);
    let search_path = if name.as_os_str().as_bytes().contains(&b'/') { OsStr::new("") } else { search_path };
    std::env::split_paths(search_path).map(|place| folder.join(place).join(name)).find(is_program)
}

/// Whether it loads the recorder, and changes files only through the C library. Go calls the kernel directly.
pub fn can_be_watched(program: &Path) -> bool {
    can_be_watched_within(program, MOST_INTERPRETERS).unwrap_or(false)
}

fn can_be_watched_within(program: &Path, interpreters: u32) -> Option<bool> {
    let (file, mut head) = (File::open(program).ok()?, [0; 256]);
    file.read_at(&mut head, 0).ok()?;
    if let Some(line) = head.strip_prefix(b"#!") {
        let interpreter = line.split(|byte| b" \t\n\0".contains(byte)).find(|word| !word.is_empty())?;
        return can_be_watched_within(OsStr::from_bytes(interpreter).as_ref(), interpreters.checked_sub(1)?);
    }
    if !head.starts_with(&elf::ELFMAG) {
        // It fails to start, or a shell runs it.
        return Some(true);
    }
    let changes_user = file.metadata().ok()?.mode() & (libc::S_ISUID | libc::S_ISGID) != 0;
    let cache = ReadCache::new(file);
    let image = ElfFile64::<Endianness, _>::parse(&cache).ok()?;
    let is_dynamic = image.elf_program_headers().iter().any(|segment| segment.p_type(image.endian()) == elf::PT_INTERP);
    Some(is_dynamic && !changes_user && image.section_by_name(".go.buildinfo").is_none())
}

#[derive(Clone, Copy, PartialEq)]
pub struct Process(pub u32);

impl Process {
    pub fn own() -> Self {
        Process(std::process::id())
    }

    /// What a link in its folder under `/proc` leads to.
    pub fn link(self, name: &str) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{}/{name}", self.0)).ok()
    }

    fn parent_and_session(self) -> Option<(Process, u32)> {
        let status = fs::read(format!("/proc/{}/stat", self.0)).ok()?;
        let after_name = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
        let mut numbers = after_name.split_whitespace().skip(1).map_while(|field| field.parse().ok());
        Some((Process(numbers.next()?), numbers.nth(1)?))
    }

    fn parent(self) -> Option<Process> {
        self.parent_and_session().map(|(parent, _)| parent)
    }

    /// Whether we started it, directly or not, and its paths mean what ours do. An orphan keeps its session.
    pub fn is_ours(self) -> bool {
        let (own, session) =
            (Process::own(), |process: Process| process.parent_and_session().map(|(_, session)| session));
        let is_descendant = || std::iter::successors(Some(self), |process| process.parent()).any(|above| above == own);
        self.link("ns/mnt") == own.link("ns/mnt") && (session(self) == session(own) || is_descendant())
    }

    /// Whether it is `mpirun` or the like, or the remote shell by which that starts ranks.
    pub fn starts_ranks(self) -> bool {
        let is_launcher =
            |process: Process| process.link("exe").is_some_and(|path| crate::inject::is_launcher(path.as_ref()));
        let is_remote_shell =
            self.link("exe").is_some_and(|path| REMOTE_SHELLS.iter().any(|name| path.ends_with(name)));
        is_launcher(self) || (is_remote_shell && self.parent().is_some_and(is_launcher))
    }
}
