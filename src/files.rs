//! Reading within a limit, and writing whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tempfile::NamedTempFile;

pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limit {
        return Err(io::Error::other(format!("the file is over the limit of {}", crate::units::size(limit))));
    }
    String::from_utf8(bytes).map_err(|_| io::Error::other("the file is not UTF-8 text; save it as UTF-8"))
}

/// A hidden file beside `path`, to be filled and then handed to [`commit`].
pub fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Checked first because the error of the next call would name the draft.
    fs::metadata(folder)?;
    tempfile::Builder::new().prefix(".proftune-").permissions(Permissions::from_mode(0o666)).tempfile_in(folder)
}

pub fn commit(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    draft.as_file().sync_data()?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    // A device or pipe such as /dev/stdout must be written to, not replaced; a link must stay a link.
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
    if is_descriptor || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return File::options().append(true).open(path)?.write_all(bytes);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let mut draft = draft_of(&path)?;
    draft.as_file_mut().write_all(bytes)?;
    commit(draft, &path)
}
