//! Reading within a limit, and writing whole or not at all.

use rustix::fs::{Access, XattrFlags};
use std::ffi::CString;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};
use tempfile::{TempDir, TempPath};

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

/// For refusing before long work a path that could not be written after it.
pub fn check_writable(path: &Path) -> io::Result<()> {
    match fs::metadata(path) {
        _ if path.as_os_str().is_empty() => Err(io::Error::other("the file's name is empty")),
        Ok(found) if found.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        Ok(found) if !found.is_file() => Ok(()),
        _ if path.as_os_str().as_encoded_bytes().ends_with(b"/") => Err(io::ErrorKind::IsADirectory.into()),
        _ => check_replaceable(path).and_then(|()| tempfile::tempfile_in(folder_of(path)?)).map(drop),
    }
}

/// Replacing takes only the right to write in the folder, so the file's own protection must be asked for.
fn check_replaceable(path: &Path) -> io::Result<()> {
    let refuse = |why: &str| Err(io::Error::other(format!("it is {why}, so it is not replaced; name another file")));
    match fs::metadata(path) {
        Ok(_) if is_hdf5(path) => refuse("an HDF5 file"),
        Ok(found) if found.permissions().readonly() || rustix::fs::access(path, Access::WRITE_OK).is_err() => {
            refuse("read-only")
        }
        _ => Ok(()),
    }
}

/// The signature is at the start, or after a user block of 512 bytes times a power of two.
pub fn is_hdf5(path: &Path) -> bool {
    let (Ok(file), mut head) = (File::open(path), [0; 8]) else { return false };
    let offsets = [0].into_iter().chain((9..48).map(|power| 1 << power));
    offsets
        .map_while(|offset| file.read_exact_at(&mut head, offset).ok().map(|()| head))
        .any(|head| &head == b"\x89HDF\r\n\x1a\n")
}

pub fn free_bytes(folder: &Path) -> io::Result<u64> {
    Ok(rustix::fs::statvfs(folder).map(|disk| disk.f_bavail.saturating_mul(disk.f_frsize))?)
}

/// `TMPDIR`, and then the system's.
pub fn temporary_folders() -> [PathBuf; 4] {
    [std::env::temp_dir(), "/tmp".into(), "/var/tmp".into(), "/dev/shm".into()]
}

pub fn device_of(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|metadata| metadata.dev())
}

/// A temporary folder that no one else can look into.
pub fn private_folder(parent: &Path) -> io::Result<TempDir> {
    tempfile::Builder::new().prefix("proftune-").permissions(Permissions::from_mode(0o700)).tempdir_in(parent)
}

/// Gives a draft the owner and permissions of the file at `path`, if there is one.
pub fn inherit_access(draft: &File, path: &Path) -> io::Result<()> {
    const ACCESS_LIST: &str = "system.posix_acl_access";
    let Ok(old) = fs::metadata(path) else { return Ok(()) };
    fchown(draft, Some(old.uid()), None).ok();
    // The old group's rights must not pass to another.
    let keeps_group = fchown(draft, None, Some(old.gid())).is_ok();
    let mut list = vec![0; 1 << 16];
    match rustix::fs::getxattr(path, ACCESS_LIST, &mut list) {
        Ok(length) => rustix::fs::fsetxattr(draft, ACCESS_LIST, &list[..length], XattrFlags::empty())?,
        Err(_) => _ = rustix::fs::fremovexattr(draft, ACCESS_LIST),
    }
    let mode = old.mode() & if keeps_group { 0o7777 } else { 0o707 };
    // Some file systems give every file one mode, and refuse to set it.
    if draft.metadata()?.mode() & 0o7777 == mode { Ok(()) } else { draft.set_permissions(Permissions::from_mode(mode)) }
}

/// A file to be filled and then handed to [`commit`].
pub struct Draft {
    pub file: File,
    /// Where the file system allows, it has none, so that not even a kill leaves it behind.
    name: Option<TempPath>,
}

pub fn draft_of(path: &Path) -> io::Result<Draft> {
    check_replaceable(path)?;
    let (folder, mode) = (folder_of(path)?, if path.exists() { 0o600 } else { 0o666 });
    let draft = match File::options().write(true).mode(mode).custom_flags(libc::O_TMPFILE).open(folder) {
        Ok(file) if Path::new(&descriptor_path(&file)).exists() => Draft { file, name: None },
        _ => {
            let (file, name) = hidden(mode).tempfile_in(folder)?.into_parts();
            Draft { file, name: Some(name) }
        }
    };
    inherit_access(&draft.file, path).map(|()| draft)
}

fn descriptor_path(file: &File) -> String {
    format!("/proc/self/fd/{}", file.as_raw_fd())
}

fn link(file: &File, name: &Path) -> io::Result<()> {
    let (from, to) = (CString::new(descriptor_path(file))?, CString::new(name.as_os_str().as_encoded_bytes())?);
    // SAFETY: both strings end with a NUL and outlive the call.
    match unsafe { libc::linkat(libc::AT_FDCWD, from.as_ptr(), libc::AT_FDCWD, to.as_ptr(), libc::AT_SYMLINK_FOLLOW) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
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

pub fn commit(draft: Draft, path: &Path) -> io::Result<()> {
    draft.file.sync_data()?;
    let name = match draft.name {
        Some(name) => name,
        None if link(&draft.file, path).is_ok() => return Ok(()),
        // A link cannot replace a file, so it is made under a hidden name first.
        None => hidden(0o666).make_in(folder_of(path)?, |name| link(&draft.file, name))?.into_temp_path(),
    };
    name.persist(path).map_err(|failure| failure.error)
}

/// Whether it names something that is already open, which is added to and never replaced.
pub fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"].iter().any(|start| path.starts_with(start))
}

pub fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    write_whole_with(path, |file| file.write_all(bytes))
}

pub fn write_whole_with(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // A device or pipe such as /dev/stdout must be written to, not replaced; a link must stay a link.
    if is_descriptor(path) || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return buffered(&File::options().append(true).open(path)?, write);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let draft = draft_of(&path)?;
    buffered(&draft.file, write)?;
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
    inherit_access(&File::open(draft.path())?, &path)?;
    fill(draft.path())?;
    fs::rename(draft.path(), path)?;
    drop(draft.keep());
    Ok(())
}

/// Moves files into a folder that holds others, once `fill` has written them all in a hidden one.
pub fn write_into_folder(folder: &Path, fill: impl FnOnce(&Path) -> io::Result<()>) -> io::Result<()> {
    let draft = hidden(0o777).tempdir_in(folder)?;
    fill(draft.path())?;
    let entries: Vec<_> = walkdir::WalkDir::new(draft.path()).min_depth(1).into_iter().collect::<Result<_, _>>()?;
    let mut files = entries.iter().filter(|entry| entry.file_type().is_file());
    let place = |path: &Path| path.strip_prefix(draft.path()).map(|inner| folder.join(inner)).map_err(io::Error::other);
    files.try_for_each(|entry| {
        let file = File::open(entry.path())?;
        inherit_access(&file, &place(entry.path())?).and_then(|()| file.sync_data())
    })?;
    entries.iter().try_for_each(|entry| {
        let place = place(entry.path())?;
        if entry.file_type().is_dir() { fs::create_dir_all(place) } else { fs::rename(entry.path(), place) }
    })
}
