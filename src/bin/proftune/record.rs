//! `proftune record` and `proftune run`, which both run a program once and pass on its exit status.

use crate::console::Console;
use crate::options::SettingsChoice;
use crate::signals::Response;
use crate::{Failure, Output};
use proftune::cache::config::Settings;
use proftune::cache::{self, Program, RunOutcome};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  proftune record --out my-recording -- ./my-program data.h5
  proftune explain my-recording
  proftune tune my-recording")]
pub struct RecordArguments {
    /// The folder to write the recording to
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    settings: SettingsChoice,
    /// Record only the HDF5 calls, not the cache accesses. This costs far less, and is enough for `explain` and
    /// `repack`
    #[arg(long)]
    calls_only: bool,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    program: Vec<OsString>,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  proftune run -- python analysis.py data.h5
  proftune run --threads 4 --memory 1GiB -- ./my-program data.h5
  proftune run --config cache.toml -- ./my-program data.h5")]
pub struct RunArguments {
    #[command(flatten)]
    settings: SettingsChoice,
    /// The program and its arguments
    #[arg(last = true, required = true)]
    program: Vec<OsString>,
}

pub fn program(words: Vec<OsString>, json: bool) -> Program {
    let mut words = words.into_iter();
    Program::new(words.next().unwrap_or_default(), words).stdout_to_stderr(json).dies_with_caller(true)
}

pub fn record(arguments: RecordArguments, json: bool) -> Result<Output, Failure> {
    let settings = arguments.settings.load(Settings::default())?;
    let mut console = Console::new(Response::PassOn);
    let program = program(arguments.program, json);
    let record = if arguments.calls_only { cache::record_calls } else { cache::record };
    let mut outcome = record(&program, arguments.out, &settings, &mut |progress| console.show(progress))?;
    outcome.problem = outcome.problem.or(failure(outcome.exit_status));
    Ok(output(outcome, json))
}

pub fn failure(status: i32) -> Option<String> {
    (status != 0).then(|| format!("the program ended with status {status}; it is recorded up to there"))
}

pub fn run(arguments: RunArguments, json: bool) -> Result<Output, Failure> {
    let settings = arguments.settings.load(Settings::default().accelerated())?;
    let mut console = Console::new(Response::PassOn);
    Ok(output(cache::run(&program(arguments.program, json), &settings, &mut |progress| console.show(progress))?, json))
}

fn output(outcome: RunOutcome, json: bool) -> Output {
    let stdout = if json { format!("{{\"exit_status\":{}}}\n", outcome.exit_status) } else { String::new() };
    Output { stdout, complaint: outcome.problem, status: outcome.exit_status as u8 }
}
