//! A job's processes, and which programs the recorder can see into.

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

#[derive(Clone, Copy)]
pub struct Process(pub u32);

impl Process {
    /// Whether a running process was started with this text in its environment.
    pub fn exists_with(text: &str) -> bool {
        let mut environments = fs::read_dir("/proc")
            .into_iter()
            .flatten()
            .flatten()
            .flat_map(|entry| fs::read(entry.path().join("environ")));
        environments.any(|environment| memchr::memmem::find(&environment, text.as_bytes()).is_some())
    }

    /// What a link in its folder under `/proc` leads to.
    pub fn link(self, name: &str) -> Option<PathBuf> {
        fs::read_link(format!("/proc/{}/{name}", self.0)).ok()
    }

    fn parent(self) -> Option<Process> {
        let status = fs::read(format!("/proc/{}/stat", self.0)).ok()?;
        let after_name = str::from_utf8(status.rsplit(|&byte| byte == b')').next()?).ok()?;
        after_name.split_whitespace().nth(1)?.parse().ok().map(Process)
    }

    /// Whether its paths mean what ours do.
    pub fn sees_our_files(self) -> bool {
        self.link("ns/mnt") == Process(std::process::id()).link("ns/mnt")
    }

    /// Whether it is `mpirun` or the like, or the remote shell by which that starts ranks.
    pub fn starts_ranks(self) -> bool {
        let is_launcher = |process: Process| {
            process.link("exe").is_some_and(|path| proftune_base::launcher::is_launcher(path.as_ref()))
        };
        let is_remote_shell =
            self.link("exe").is_some_and(|path| REMOTE_SHELLS.iter().any(|name| path.ends_with(name)));
        is_launcher(self) || (is_remote_shell && self.parent().is_some_and(is_launcher))
    }
}
