//! The one run that works on the user's files as they are. It is recorded, and must succeed.

use crate::Error;
use crate::launch::{Finished, Launch};
use crate::record::{launch_once, record_into};
use proftune_base::mention;
use proftune_base::process::describe_status;
use proftune_base::progress::Reporter;
use proftune_experiment::rerun::Watch;
use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;

/// `if_failed` follows the words that say how the program failed.
pub fn run_first(
    launch: Launch,
    folder: &Path,
    watch: Option<&mut Watch>,
    prepare: Option<&OsStr>,
    if_failed: &str,
    reporter: &mut Reporter,
) -> Result<Finished, Error> {
    let watcher = watch.as_ref().map(|watch| watch.name().to_owned());
    let launch = Launch { watcher: watcher.as_deref(), ..launch };
    if let Some(script) = prepare {
        let script = Launch { program: &launch.program.script(script), traces_caches: false, ..launch };
        let status = launch_once(script, |command| _ = command.stdin(Stdio::null()), reporter)?.status;
        if !status.success() {
            return Err(Error::Program(format!(
                "the command of {} {}",
                mention::option("prepare"),
                describe_status(status)
            )));
        }
    }
    let recorded = record_into(folder, launch, |command| _ = watch.map(|watch| watch.attach(command)), reporter)?;
    // A program that ends on the signal which cancels the call has not failed.
    reporter.tick()?;
    if !recorded.status.success() {
        return Err(Error::Program(format!(
            "{} {}, {if_failed}",
            launch.program.name(),
            describe_status(recorded.status)
        )));
    }
    recorded.unreached.clone().map_or(Ok(recorded), |reason| Err(Error::Program(reason)))
}
