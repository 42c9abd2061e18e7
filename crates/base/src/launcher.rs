//! The commands that start a program on other hosts.

use std::ffi::OsStr;
use std::path::Path;

pub const LAUNCHERS: [&str; 8] = ["mpirun", "mpiexec", "orterun", "prterun", "srun", "aprun", "jsrun", "ibrun"];

/// With any suffix, as in `mpirun.openmpi`.
pub fn launcher_name(program: &OsStr) -> Option<&str> {
    Path::new(program).file_stem()?.to_str().filter(|name| LAUNCHERS.contains(name))
}

pub fn is_launcher(program: &OsStr) -> bool {
    launcher_name(program).is_some()
}
