//! Why the recorder saw no HDF5 file in a run, and what to do about it.

use proftune_base::{mention, program};
use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const TRACE_CODE: &str = "Between H5Pget_mdc_config and H5Pset_mdc_config on the access list:
    config.open_trace_file = 1;
    strcpy(config.trace_file_name, \"cache.trace\");";

/// This bounds the search through a build script's many helpers.
const MOST_PROGRAMS: usize = 64;

/// `programs` are those that the recorder was loaded into.
pub fn explain(name: &OsStr, programs: &BTreeSet<PathBuf>, loaded: bool, wants_trace: bool) -> String {
    let own_trace = || {
        format!(
            " Otherwise have HDF5 write its own trace, and give that file to {}. {TRACE_CODE}",
            mention::call("tune")
        )
    };
    let own_trace = wants_trace.then(own_trace).unwrap_or_default();
    let first = program::find_here(name);
    let mut candidates = first.iter().chain(programs).take(MOST_PROGRAMS);
    if let Some(program) = candidates.find(|program| carries_hdf5(program)) {
        return format!(
            "{} has HDF5 linked statically, where proftune cannot reach it. Link it to the shared library \
             (Debian's h5cc needs -shlib).{own_trace}",
            program.display()
        );
    }
    if programs.iter().any(|program| program.ends_with("proftune")) {
        return format!(
            "the program was started by a second proftune, which took it over; give its settings to {} instead",
            mention::call("record")
        );
    }
    let name = name.display();
    if loaded {
        format!(
            "{name} opened no HDF5 file. Check its arguments, and that it passes LD_PRELOAD on to any program that it starts."
        )
    } else {
        format!(
            "the recorder did not load into {name}: it is statically linked or setuid, or the recorder's folder cannot \
             hold programs. Link it dynamically, or set PROFTUNE_CACHE_DIR to another folder.{own_trace}"
        )
    }
}

/// Every libhdf5 holds this text followed by its version, and `strip` leaves it.
fn carries_hdf5(program: &Path) -> bool {
    const MARK: &[u8] = b"HDF5 library version: ";
    let Ok(mut file) = File::open(program) else { return false };
    let mut window = Vec::new();
    while file.by_ref().take(1 << 20).read_to_end(&mut window).is_ok_and(|read| read > 0) {
        let has_version = |at: usize| matches!(window.get(at + MARK.len()..), Some([b'1'..=b'9', b'.', ..]));
        if memchr::memmem::find_iter(&window, MARK).any(has_version) {
            return true;
        }
        window.drain(..window.len().saturating_sub(MARK.len() + 2));
    }
    false
}
