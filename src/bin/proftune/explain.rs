//! `proftune explain`.

use crate::console::Console;
use crate::options::{Report, SettingsChoice, form};
use crate::record::program;
use crate::signals::Response;
use crate::{Failure, Output};
use proftune::cache::{self, Explanation, Recording};
use proftune::profile::Format;
use proftune::progress::Progress;
use proftune::report::{Page, Render};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    override_usage = "proftune explain [OPTIONS] (RECORDING | -- PROGRAM [ARGS]...)",
    group = clap::ArgGroup::new("subject").required(true).args(["recording", "program"]),
    after_help = "Examples:
  proftune explain -- python analysis.py data.h5
  proftune explain --accelerate -- python analysis.py data.h5
  proftune explain --report io.html -- mpirun -n 4 ./simulation
  proftune explain my-recording"
)]
pub struct Arguments {
    /// A folder made by `proftune record`
    #[arg(conflicts_with = "settings")]
    recording: Option<PathBuf>,
    /// The program to run, and its arguments
    #[arg(last = true)]
    program: Vec<OsString>,
    #[command(flatten)]
    settings: SettingsChoice,
    #[command(flatten)]
    report: Report,
    /// Also write the HDF5 calls as a JSON profile that `proftune profile` can read
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,
    /// Print the table of datasets as CSV; the program's output goes to stderr
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

fn write_profile(explanation: &Explanation, path: Option<PathBuf>) -> Result<(), Failure> {
    path.map_or(Ok(()), |path| Ok(explanation.trial()?.write(path, &Format::Json)?))
}

pub fn explain(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    arguments.report.check()?;
    let settings = arguments.settings.load(Default::default())?;
    let mut console = Console::new(if arguments.recording.is_some() { Response::Cancel } else { Response::PassOn });
    let on_progress = &mut |progress: &Progress| console.show(progress);
    let explanation = match &arguments.recording {
        Some(path) => Recording::open(path)?.explain(on_progress)?,
        None => cache::explain(&program(arguments.program, json || arguments.csv), &settings, on_progress)?,
    };
    // The run cannot be had again, so its explanation is printed even if it cannot be saved.
    let saved = [
        arguments.report.write(|| Ok(Page::of_explanation(&explanation))),
        write_profile(&explanation, arguments.profile),
    ];
    let mut output = Output::despite(explanation.render(form(json, arguments.csv)), saved);
    if let Some(status @ 1..) = explanation.exit_status.filter(|_| arguments.recording.is_none()) {
        output.status = status as u8;
    }
    Ok(output)
}
