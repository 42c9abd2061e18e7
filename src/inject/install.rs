//! Puts an embedded file where the dynamic loader, on this node or another, can find it.

use crate::cache::Error;
use crate::files;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hasher};
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs, io};

/// A file that the library carries.
pub struct Embedded {
    pub name: &'static str,
    pub bytes: &'static [u8],
}

const RECORDER: Embedded =
    Embedded { name: "libproftune-recorder.so", bytes: include_bytes!(concat!(env!("OUT_DIR"), "/recorder.so")) };

fn variable(name: &str) -> Option<OsString> {
    env::var_os(name).filter(|value| !value.is_empty())
}

pub fn cache_folder() -> io::Result<PathBuf> {
    let user_cache = || variable("XDG_CACHE_HOME").map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = variable("PROFTUNE_CACHE_DIR").map(PathBuf::from).or_else(|| Some(user_cache()?.join("proftune")));
    std::path::absolute(cache.ok_or_else(|| io::Error::other("there is no home folder"))?)
}

/// Gives its path, in a folder named for its contents.
pub fn install(file: &Embedded) -> io::Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    hasher.write(file.bytes);
    let hash = format!("{:016x}", hasher.finish());
    let folder = cache_folder()?.join(hash);
    let in_folder = |error: io::Error| io::Error::new(error.kind(), format!("{}: {error}", folder.display()));
    if folder.as_os_str().as_encoded_bytes().iter().any(|byte| b":;$".contains(byte)) {
        return Err(in_folder(io::Error::other("the loader gives `:`, `;` and `$` in a path a meaning of their own")));
    }
    let path = folder.join(file.name);
    if !fs::read(&path).is_ok_and(|present| present == file.bytes) {
        fs::create_dir_all(&folder).and_then(|()| files::write_whole(&path, file.bytes)).map_err(in_folder)?;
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
