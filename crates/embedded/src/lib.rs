//! The objects that the library carries, and putting one where the loader, on this node or another, can find it.

use proftune_base::cache_folder;
use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

/// A file that the library carries.
pub struct Embedded {
    /// The name that it is installed under.
    pub name: &'static str,
    /// Its contents.
    pub bytes: &'static [u8],
}

macro_rules! built {
    ($name:literal, $file:literal) => {
        Embedded { name: $name, bytes: include_bytes!(concat!(env!("EMBEDDED_FOLDER"), "/", $file)) }
    };
}

/// The shared object that `LD_PRELOAD` puts into an HDF5 program.
pub static PRELOAD: Embedded = built!("libproftune-recorder.so", "libproftune_preload.so");
/// What a program is linked with, in order to load [`PRELOAD`] as the accelerator.
pub static LINK_STUB: Embedded = built!("libproftune-accelerator-stub.so", "examples/liblink_stub.so");
/// The shared object that a traced build links to.
pub static FLOW_RUNTIME: Embedded = built!("libproftune-flow.so", "libproftune_flow_runtime.so");
/// The shared object that reads and writes HDF5 files with a program's own libhdf5.
pub static WORKER: Embedded = built!("libproftune-worker.so", "libproftune_worker.so");
/// The program that runs [`WORKER`] where no Python has to.
pub static WORKER_HOST: Embedded = built!("proftune-worker", "examples/worker_host");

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
