//! Launchers that start a program on other hosts.

use proftune_base::launcher::{LAUNCHERS, launcher_name};
use proftune_wire::session::EVERY_RANK_VARIABLE;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::process::{Command, Stdio};

/// Open MPI refuses `-x` beside this.
const LIST: &str = "mca_base_env_list";
const PRELOAD: &[u8] = b"LD_PRELOAD=";

/// The others pass the whole environment on by themselves.
fn is_open_mpi(program: &OsStr) -> bool {
    let says_so = || {
        let version = Command::new(program).arg("--version").stdin(Stdio::null()).output().ok()?.stdout;
        ["Open MPI", "OpenRTE", "PRRTE"].into_iter().find_map(|name| memchr::memmem::find(&version, name.as_bytes()))
    };
    launcher_name(program).is_some_and(|name| LAUNCHERS[..4].contains(&name)) && says_so().is_some()
}

/// Gives the command its arguments, such that every rank gets the variables that were set on it.
pub fn add_arguments(command: &mut Command, arguments: &[OsString]) {
    // An application file has its own contexts, which the command line does not reach.
    if !is_open_mpi(command.get_program()) || arguments.iter().any(|word| word == "--app" || word == "-app") {
        command.args(arguments);
        return;
    }
    command.env(EVERY_RANK_VARIABLE, "1");
    let names =
        Vec::from_iter(command.get_envs().filter(|(_, value)| value.is_some()).map(|(name, _)| name.to_owned()));
    // The user's own LD_PRELOAD=…, as for another tool, would take the place of the recorder.
    let own_preload =
        command.get_envs().find(|(name, _)| *name == "LD_PRELOAD").and_then(|(_, value)| value).unwrap_or_default();
    let joined = [PRELOAD, own_preload.as_bytes(), b":"].concat();
    let merged = |item: &[u8]| {
        OsString::from_vec(item.strip_prefix(PRELOAD).map_or(item.into(), |theirs| [&joined, theirs].concat()))
    };
    let with_names = |list: &OsStr| {
        let theirs = list.as_bytes().split(|&byte| byte == b';').map(merged);
        Vec::from_iter(names.iter().cloned().chain(theirs)).join(OsStr::new(";"))
    };
    let variable = format!("OMPI_MCA_{LIST}");
    if let Some(place) = arguments.iter().position(|word| word == LIST).filter(|place| place + 1 < arguments.len()) {
        command.args(&arguments[..=place]).arg(with_names(&arguments[place + 1])).args(&arguments[place + 2..]);
    } else if let Some(list) = std::env::var_os(&variable).filter(|list| !list.is_empty()) {
        command.env(variable, with_names(&list)).args(arguments);
    } else {
        // Each program between colons has its own options.
        for context in arguments.split_inclusive(|word| word == ":") {
            command.args(names.iter().flat_map(|name| [OsStr::new("-x"), name]));
            let befores = [None].into_iter().chain(context.iter().map(Some));
            command.args(befores.zip(context).map(|(before, word)| match before {
                Some(before) if before == "-x" => merged(word.as_bytes()),
                _ => word.clone(),
            }));
        }
    }
}
