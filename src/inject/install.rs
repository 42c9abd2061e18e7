//! Puts an embedded file where the dynamic loader, on this node or another, can find it.

use super::cache_folder::{self, variable};
use super::wire::rank::Rank;
use super::wire::session::ONE_HOST_VARIABLE;
use crate::cache::Error;
use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// A file that the library carries.
pub struct Embedded {
    pub name: &'static str,
    pub bytes: &'static [u8],
}

const RECORDER: Embedded =
    Embedded { name: "libproftune-recorder.so", bytes: include_bytes!(concat!(env!("OUT_DIR"), "/recorder.so")) };

/// Gives its path, in a folder named for its contents.
pub fn install(file: &Embedded) -> io::Result<PathBuf> {
    cache_folder::first_usable(|cache| install_in(cache, file))
}

fn install_in(cache: &Path, file: &Embedded) -> io::Result<PathBuf> {
    let folder = cache_folder::make_trusted(&cache.join(format!("{:016x}", xxhash_rust::xxh3::xxh3_64(file.bytes))))?;
    if folder.as_os_str().as_encoded_bytes().iter().any(|byte| b":;$".contains(byte)) {
        return Err(io::Error::other("the loader gives `:`, `;` and `$` in a path a meaning of their own"));
    }
    let path = folder.join(file.name);
    if cache_folder::check_trusted(&path).is_err() || !fs::read(&path).is_ok_and(|present| present == file.bytes) {
        // It must not take on the owner or mode of what it replaces, as an output would.
        let mut draft = tempfile::Builder::new().permissions(Permissions::from_mode(0o755)).tempfile_in(&folder)?;
        draft.write_all(file.bytes).and_then(|()| draft.as_file().sync_data())?;
        draft.persist(&path)?;
    }
    Ok(path)
}

fn append(command: &mut Command, name: &str, item: &OsStr) {
    let items: Vec<_> = variable(name).into_iter().chain([item.into()]).collect();
    command.env(name, items.join(OsStr::new(":")));
}

/// First, so that the time which another preloaded library adds to a read is measured too.
fn preload(command: &mut Command, object: &OsStr) {
    let items: Vec<_> = [object.into()].into_iter().chain(variable("LD_PRELOAD")).collect();
    command.env("LD_PRELOAD", items.join(OsStr::new(":")));
}

pub fn preload_into(command: &mut Command) -> Result<(), Error> {
    let path = install(&RECORDER).map_err(Error::Install)?;
    let folder = path.parent().unwrap_or(&path);
    // After a launcher, each rank has made a copy for itself.
    if cache_folder::is_stand_in(folder) && Rank::own().is_none() {
        command.env(ONE_HOST_VARIABLE, "1");
    }
    // LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not.
    if folder.as_os_str().as_encoded_bytes().contains(&b' ') {
        append(command, "LD_LIBRARY_PATH", folder.as_os_str());
        preload(command, RECORDER.name.as_ref());
    } else {
        preload(command, path.as_os_str());
    }
    // A program built with AddressSanitizer would refuse to start behind any preloaded object.
    append(command, "ASAN_OPTIONS", "verify_asan_link_order=0".as_ref());
    Ok(())
}
