//! Has the dynamic loader put the preload into a command.

use crate::Error;
use proftune_base::cache_folder::{self, variable};
use proftune_embedded::{PRELOAD, install};
use proftune_wire::rank::Rank;
use proftune_wire::session::ONE_HOST_VARIABLE;
use std::ffi::OsStr;
use std::process::Command;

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
    let path = install(&PRELOAD).map_err(Error::Install)?;
    let folder = path.parent().unwrap_or(&path);
    // After a launcher, each rank has made a copy for itself.
    if cache_folder::is_stand_in(folder) && Rank::own().is_none() {
        command.env(ONE_HOST_VARIABLE, "1");
    }
    // LD_PRELOAD splits at spaces, and LD_LIBRARY_PATH does not.
    if folder.as_os_str().as_encoded_bytes().contains(&b' ') {
        append(command, "LD_LIBRARY_PATH", folder.as_os_str());
        preload(command, PRELOAD.name.as_ref());
    } else {
        preload(command, path.as_os_str());
    }
    // A program built with AddressSanitizer would refuse to start behind any preloaded object.
    append(command, "ASAN_OPTIONS", "verify_asan_link_order=0".as_ref());
    Ok(())
}
