//! Reading within a limit, and writing whole or not at all.

use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use tempfile::NamedTempFile;

pub fn read_bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    let (stated, mut bytes) = (file.metadata()?.len(), Vec::new());
    if stated <= limit {
        bytes.try_reserve(stated as usize + 1)?;
        file.take(limit + 1).read_to_end(&mut bytes)?;
    }
    if stated.max(bytes.len() as u64) > limit {
        return Err(io::Error::other(format!("the file is over the limit of {}", crate::units::size(limit))));
    }
    Ok(bytes)
}

pub fn read_text(path: &Path, limit: u64) -> io::Result<String> {
    String::from_utf8(read_bytes(path, limit)?)
        .map_err(|_| io::Error::other("the file is not UTF-8 text; save it as UTF-8"))
}

/// One spelling for a source file, however a build reached it: without `.`, and with `..` resolved by name.
pub fn tidy_name(path: &Path) -> String {
    path_clean::clean(path).to_string_lossy().into()
}

/// For refusing before long work what [`write_whole`] would refuse after it.
pub fn check_writable(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        _ if path.as_os_str().is_empty() => Err(io::Error::other("the file's name is empty")),
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(()),
        _ if path.as_os_str().as_encoded_bytes().ends_with(b"/") => Err(io::ErrorKind::IsADirectory.into()),
        _ => tempfile::tempfile_in(folder_of(path)?).map(drop),
    }
}

/// A hidden file beside `path`, to be filled and then handed to [`commit`].
pub fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    hidden(0o666).tempfile_in(folder_of(path)?)
}

fn hidden(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".proftune-").permissions(Permissions::from_mode(mode));
    builder
}

fn folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // Checked here because the error from making a draft would name the draft.
    fs::metadata(folder).map(|_| folder)
}

pub fn commit(draft: NamedTempFile, path: &Path) -> io::Result<()> {
    draft.as_file().sync_data()?;
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_whole_with(path, |file| file.write_all(bytes))
}

pub fn write_whole_with(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // A device or pipe such as /dev/stdout must be written to, not replaced; a link must stay a link.
    let is_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start));
    if is_descriptor || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return buffered(&File::options().append(true).open(path)?, write);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let draft = draft_of(&path)?;
    buffered(draft.as_file(), write)?;
    commit(draft, &path)
}

pub fn buffered(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut writer = BufWriter::with_capacity(1 << 16, file);
    write(&mut writer)?;
    writer.flush()
}

/// Makes a folder, or takes the place of an empty one, once `fill` has filled a hidden one beside it.
pub fn write_folder(path: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    if fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(io::Error::other("the folder is not empty; name a new one"));
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let draft = hidden(0o777).tempdir_in(folder_of(&path)?)?;
    fill(draft.path())?;
    fs::rename(draft.path(), path)?;
    drop(draft.keep());
    Ok(())
}
