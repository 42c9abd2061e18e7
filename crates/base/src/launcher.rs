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

/// The long options of the launchers whose values could pass for programs, as `--map-by node` or `--job-name test` do.
const WITH_A_VALUE: &str = "account bind-to bootstrap chdir comment constraint cpu-bind distribution error export \
    genvlist envlist host hostfile hosts iface input job-name launcher machinefile map-by mem-bind mpi nodelist output \
    partition path prefix qos queue rank-by rankfile reservation wd wdir launch-agent epilog prolog task-epilog \
    task-prolog output-filename app configfile exclude gres hint";
const WITH_TWO_VALUES: [&str; 7] = ["mca", "gmca", "omca", "prtemca", "pmixmca", "genv", "env"];
/// Those of one letter that take a value: Slurm's, and those of the MPI launchers.
const SLURM_LETTERS: &str = "ACDGJLMNSTWbcdeimnopqrtwx";
const MPI_LETTERS: &str = "HNcfnx";

/// How many words after this one are its values.
fn values_of(word: &str, is_slurm: bool) -> usize {
    let Some(option) = word.strip_prefix('-').map(|option| option.trim_start_matches('-')) else { return 0 };
    let is_letter = option.len() == 1 && if is_slurm { SLURM_LETTERS } else { MPI_LETTERS }.contains(option);
    match WITH_TWO_VALUES.contains(&option) {
        true => 2,
        false => (is_letter || WITH_A_VALUE.split(' ').any(|known| known == option)).into(),
    }
}

/// A launcher's arguments, with `prefix` before each program that it starts. A program is the first word that can be
/// run and is no option's value. Gives nothing if there is none.
pub fn with_prefix(launcher: &OsStr, arguments: &[OsString], prefix: &[OsString]) -> Option<Vec<OsString>> {
    let is_slurm = plain_name(launcher) == "srun";
    let is_program = |word: &OsStr| {
        let here = || crate::program::find(word, ".".as_ref(), "".as_ref());
        !word.as_encoded_bytes().starts_with(b"-") && crate::program::find_here(word).or_else(here).is_some()
    };
    let mut parts = Vec::new();
    for part in arguments.split(|word| word == ":") {
        let mut start = usize::from(parts.is_empty() && plain_name(launcher) == "flux");
        while !is_program(part.get(start)?) {
            start += 1 + values_of(&part[start].to_string_lossy(), is_slurm);
        }
        let mut words = [&part[..start], prefix, &part[start..]].concat();
        // A launcher also looks in the current folder, and a shell does not.
        if crate::program::find_here(&part[start]).is_none() {
            words[start + prefix.len()] = Path::new(".").join(&part[start]).into();
        }
        parts.push(words);
    }
    Some(parts.join(&OsString::from(":")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_prefix_goes_before_each_program_and_no_value() {
        let cases = [
            ("mpirun", "-n 2 --map-by sh --oversubscribe X cat -n 1", true),
            ("mpiexec", "-genv env cat -np 2 X /bin/sh : -n 1 X cat", true),
            ("srun", "-p test -J cat --ntasks 4 -l X env cat", true),
            ("mpirun", "-n 2 ./absent", false),
        ];
        for (launcher, expected, is_found) in cases {
            let words = Vec::from_iter(expected.split(' ').map(OsString::from));
            let given = Vec::from_iter(words.iter().filter(|&word| word != "X").cloned());
            assert_eq!(with_prefix(launcher.as_ref(), &given, &["X".into()]), is_found.then_some(words));
        }
    }
}
