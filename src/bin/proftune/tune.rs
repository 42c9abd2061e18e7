//! `proftune tune`.

use crate::console::Console;
use crate::options::{Report, Reruns};
use crate::record::program;
use crate::signals::Response;
use crate::{Failure, Output};
use proftune::cache::config::Settings;
use proftune::cache::{self, Recording, TuneOptions};
use proftune::report::{self, Form, Page, Render};
use proftune::units;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(
    override_usage = "proftune tune [OPTIONS] (RECORDING | -- PROGRAM [ARGS]...)",
    group = clap::ArgGroup::new("subject").required(true).args(["recording", "program"]),
    after_help = "Examples:
  proftune tune --out cache.toml -- ./reader data.h5
  proftune tune --budget 10min -- ./converter in.csv out.h5
  proftune tune --memory 64M --read-latency 1ms my-recording"
)]
pub struct Arguments {
    /// A folder made by `proftune record`, or a cache trace written by HDF5
    recording: Option<PathBuf>,
    /// The program to tune, and its arguments. It is run several times
    #[arg(last = true)]
    program: Vec<OsString>,
    /// Limit the memory of each process's caches, over all its files, to this size, such as 64MiB
    #[arg(long, value_name = "SIZE", value_parser = units::parse_size)]
    memory: Option<u64>,
    /// Tune for storage with this latency per read, such as 1ms [default: the measured latency]
    #[arg(long, value_name = "TIME", value_parser = units::parse_time)]
    read_latency: Option<Duration>,
    /// Write the recommended settings to this file
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    report: Report,
    /// Run the program only once, and report the predicted speedup without measuring it
    #[arg(long)]
    no_verify: bool,
    /// Also try other chunk shapes, compression levels and format versions for the files that the program writes
    #[arg(long)]
    change_output: bool,
    #[command(flatten)]
    reruns: Reruns,
}

pub fn tune(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    arguments.out.as_deref().map(Settings::check_destination).transpose()?;
    arguments.report.check()?;
    arguments.reruns.warn_unless(arguments.recording.is_none());
    let mut options = TuneOptions::default();
    options.memory = arguments.memory;
    options.read_latency = arguments.read_latency;
    options.no_verify = arguments.no_verify;
    options.change_output = arguments.change_output;
    Reruns { prepare: options.prepare, runs: options.runs, budget: options.budget } = arguments.reruns;
    let mut console =
        Console::new(if arguments.recording.is_some() { Response::Cancel } else { Response::PassOnThenCancel });
    let tuning = match arguments.recording {
        Some(path) => Recording::open(path)?.tune(&options, &mut |progress| console.show(progress))?,
        None => cache::tune(&program(arguments.program, json), &options, &mut |progress| console.show(progress))?,
    };
    // The result took long to get, so it is printed even if it cannot be saved.
    let unsaved = arguments.out.as_ref().and_then(|path| tuning.recommended.settings.write(path).err());
    let saved_as = arguments.out.as_deref().filter(|_| unsaved.is_none());
    let stdout = if json { tuning.render(Form::Json) } else { report::tuning_text(&tuning, saved_as) };
    let reported = arguments.report.write(|| Ok(Page::of_tuning(&tuning)));
    Ok(Output::despite(stdout, [unsaved.map_or(Ok(()), |error| Err(error.into())), reported]))
}
