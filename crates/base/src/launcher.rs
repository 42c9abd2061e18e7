//! The commands that start a program on other hosts, and wait for it.

use std::ffi::{OsStr, OsString};
use std::path::Path;

const LAUNCHERS: [&str; 9] =
    ["mpirun", "mpiexec", "orterun", "prterun", "mpirun_rsh", "srun", "aprun", "jsrun", "ibrun"];

/// Leaves out the folder, and any suffix such as that of `mpirun.openmpi`.
pub fn plain_name(program: &OsStr) -> &str {
    Path::new(program).file_stem().and_then(OsStr::to_str).unwrap_or_default()
}

pub fn is_launcher(program: &OsStr, arguments: &[OsString]) -> bool {
    let words = Vec::from_iter(arguments.iter().take(2).map(|word| plain_name(word)));
    match (plain_name(program), &words[..]) {
        // `flux run` becomes a Python script, and that becomes `flux job attach`.
        ("flux", ["run", ..]) | ("flux-job", ["attach", ..]) => true,
        (name, _) => LAUNCHERS.contains(&name) || (name.starts_with("python") && words.contains(&"flux-run")),
    }
}
