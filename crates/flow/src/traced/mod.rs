//! Profiles from traced builds. The library reads each program's graphs from its machine code, and the runtime in
//! the flow runtime counts along them.

mod binary;
mod collector;
mod disassembly;
mod flags;
mod landing_pads;
mod module;
mod server;

pub use flags::{compile_flags, link_flags};

use super::{Error, FlowProfile, Program, Source};
use proftune_base::destination::{self, Kind};
use proftune_base::files;
use proftune_base::memory;
use proftune_base::progress::{OnProgress, Reporter, Stage};
use proftune_wire::flow::message::SOCKET_VARIABLE;
use server::Server;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

const LARGEST_PROGRAM: u64 = 4 << 30;

/// A traced run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Recorded {
    /// Of all its threads and processes, up to their end, however that came.
    pub profile: FlowProfile,
    /// As a shell gives it. A program that fails is not an error of the call that ran it.
    pub exit_status: i32,
    /// Where the profile was written, which is not `out` if that had to be spared.
    pub written: Option<PathBuf>,
}

/// Runs a program that was built with [`compile_flags`] and [`link_flags`], or one that starts such programs.
///
/// The profile is also written to `out`, if that is given; a path that cannot be written is refused before the run.
/// A run that fails, or is counted only in part, never replaces a profile: it goes to `OUT.partial`, with a warning.
pub fn record(program: &Program, out: Option<&Path>, on_progress: OnProgress) -> Result<Recorded, Error> {
    let check = |out| destination::check_ahead(out, Kind::Flow);
    out.map(|out| check(out).map_err(Error::io(out))).transpose()?;
    let mut reporter = Reporter::new(on_progress);
    reporter.step(Stage::Running, 0, 0)?;
    let server = Server::start().map_err(Error::io(&std::env::temp_dir()))?;
    let ran = program.run_with(OsStr::from_bytes(SOCKET_VARIABLE.to_bytes()), server.address(), &mut reporter);
    let (mut profile, exit_status) = (memory::catch(|| Ok::<_, Error>(server.finish()))?, ran?);
    if profile.has_no_counts() {
        let nothing = || format!("{} ran no traced code; {}", program.name(), flags::how_to_build());
        return Err(Error::Program(profile.warnings().first().cloned().unwrap_or_else(nothing)));
    }
    let is_cut_off = |warning: &String| warning.starts_with(server::LOST) || warning == collector::STILL_RUNNING;
    let is_whole = exit_status == 0 && !profile.warnings().iter().any(is_cut_off);
    if exit_status > 128 {
        profile
            .warn(format!("a run ended with status {exit_status}, as by a signal, so it may be counted only in part"));
    }
    let written = out.map(|out| store(&mut profile, out, is_whole)).transpose()?;
    Ok(Recorded { profile, exit_status, written })
}

/// Gives the path that it wrote.
fn store(profile: &mut FlowProfile, out: &Path, is_whole: bool) -> Result<PathBuf, Error> {
    let reason = match destination::check(out, Kind::Flow) {
        Err(_) => "the program wrote something else there",
        Ok(()) if !is_whole && destination::holds(out, Kind::Flow) => "this run failed or was not counted to its end",
        Ok(()) => return profile.write(out).map(|()| out.into()),
    };
    let numbered = (1..).map(|number| {
        let mut name = out.as_os_str().to_owned();
        name.push(if number == 1 { ".partial".into() } else { format!(".partial-{number}") });
        PathBuf::from(name)
    });
    let aside = numbered.into_iter().find(|path| path.symlink_metadata().is_err()).unwrap_or_default();
    profile.write(&aside)?;
    profile.warn(format!("{} is left as it is, since {reason}; the counts are in {}", out.display(), aside.display()));
    Ok(aside)
}

/// A program's graphs, with no counts.
pub(super) fn open_program(path: &Path) -> Result<FlowProfile, Error> {
    let bytes = files::read_bytes(path, LARGEST_PROGRAM).map_err(Error::io(path))?;
    let mut profile = parse_program(&bytes).map_err(|message| Error::format(path, message))?;
    profile.warnings.iter_mut().for_each(|warning| *warning = format!("{}: {warning}", path.display()));
    profile.warn_if_no_counts();
    Ok(profile)
}

pub(super) fn parse_program(bytes: &[u8]) -> Result<FlowProfile, String> {
    let (binary, mut profile) = (binary::parse(bytes)?, FlowProfile::of(Source::Traced));
    binary.functions.into_iter().for_each(|function| profile.include(function.profile));
    profile.warnings = binary.warnings;
    Ok(profile)
}
