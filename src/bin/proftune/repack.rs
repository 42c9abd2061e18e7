//! `proftune repack`.

use crate::console::Console;
use crate::options::{Report, Reruns, form};
use crate::record::program;
use crate::signals::Response;
use crate::{Failure, Output};
use proftune::cache::{self, Recording, RepackOptions};
use proftune::report::{Page, Render};
use std::ffi::OsString;
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(
    override_usage = "proftune repack [OPTIONS] FILE --out NEW (--for RECORDING | -- PROGRAM [ARGS]...)",
    group = clap::ArgGroup::new("readers").required(true).multiple(true).args(["recordings", "program"]),
    after_help = "Examples:
  proftune repack data.h5 --out fast.h5 -- python analysis.py data.h5
  proftune repack data.h5 --out fast.h5 --for training-run --for plotting-run"
)]
pub struct Arguments {
    /// The HDF5 or netCDF-4 file to copy; it is not modified
    file: PathBuf,
    /// The file to create; it must not exist yet
    #[arg(long, value_name = "NEW")]
    out: PathBuf,
    /// Choose the layout for the reads in this folder from `proftune record`; can be repeated
    #[arg(long = "for", value_name = "RECORDING")]
    recordings: Vec<PathBuf>,
    /// A program that reads the file, and its arguments. It is recorded, and then rerun on the new file
    #[arg(last = true)]
    program: Vec<OsString>,
    /// Let the new file be at most this many times the size of the original [default: 1.25]
    #[arg(long, value_name = "RATIO")]
    max_size_ratio: Option<f64>,
    /// Also try lossless filters that the file does not use yet; other readers of the file may lack them
    #[arg(long)]
    any_filter: bool,
    /// Use the file format of HDF5 1.10, which older releases cannot read
    #[arg(long)]
    newer_format: bool,
    #[command(flatten)]
    reruns: Reruns,
    #[command(flatten)]
    report: Report,
}

pub fn repack(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    arguments.report.check()?;
    if arguments.report.is_at(&arguments.out) {
        return Err("--report and --out name the same file".into());
    }
    let program = (!arguments.program.is_empty()).then(|| program(arguments.program, json));
    arguments.reruns.warn_unless(program.is_some());
    let mut options = RepackOptions::default();
    options.recordings = arguments.recordings.iter().map(Recording::open).collect::<Result<_, _>>()?;
    options.max_size_ratio = arguments.max_size_ratio;
    options.any_filter = arguments.any_filter;
    options.newer_format = arguments.newer_format;
    Reruns { prepare: options.prepare, runs: options.runs, budget: options.budget } = arguments.reruns;
    let mut console = Console::new(if program.is_some() { Response::PassOnThenCancel } else { Response::Cancel });
    let on_progress = &mut |progress: &proftune::progress::Progress| console.show(progress);
    let repacking = cache::repack(arguments.file, arguments.out, program.as_ref(), &options, on_progress)?;
    let reported = arguments.report.write(|| Ok(Page::of_repacking(&repacking)));
    Ok(Output::despite(repacking.render(form(json, false)), [reported]))
}
