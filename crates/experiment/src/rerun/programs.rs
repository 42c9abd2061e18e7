//! Which programs the recorder can see into.

use object::read::elf::{ElfFile64, ProgramHeader};
use object::{Endianness, Object, ReadCache, elf};
use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::Path;

/// The kernel follows a script to its interpreter this many times.
const MOST_INTERPRETERS: u32 = 4;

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
