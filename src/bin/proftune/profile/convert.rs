//! `proftune profile convert`.

use super::input::Input;
use crate::console::Console;
use crate::signals::Response;
use crate::{Failure, Output};
use proftune::profile::Format;
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  proftune profile convert run/ --to ppk --out run.ppk
  proftune profile convert run/ --to pprof --out run.pb.gz
  proftune profile convert run.ppk --to folded --out /dev/stdout | flamegraph.pl > run.svg";

#[derive(Clone, Copy, clap::ValueEnum)]
enum To {
    /// A folder of TAU profile.N.C.T files
    #[value(alias = "text")]
    Tau,
    /// ParaProf's packed file
    Ppk,
    /// A table with one value in each row
    Csv,
    /// The same table as JSON
    Json,
    /// Folded stacks for flamegraph.pl
    Folded,
    /// A profile for `go tool pprof`
    Pprof,
    /// A file for the speedscope viewer
    Speedscope,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The format to write
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    to: To,
    /// The file to write; for tau, a new or empty folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// Add a metric computed from this expression. For folded and speedscope, the metric to write [default: time]
    #[arg(long)]
    metric: Option<String>,
    #[command(flatten)]
    input: Input,
}

pub fn convert(mut arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let trial = arguments.input.open()?.derive_unknown(&mut arguments.metric)?;
    let format = match arguments.to {
        To::Tau => Format::Tau,
        To::Ppk => Format::Ppk,
        To::Csv => Format::Csv,
        To::Json => Format::Json,
        To::Folded => Format::Folded(arguments.metric),
        To::Pprof => Format::Pprof,
        To::Speedscope => Format::Speedscope(arguments.metric),
    };
    // A folder's draft has a name, so a signal must give the time to remove it.
    let mut console = Console::new(if format == Format::Tau { Response::Cancel } else { Response::Die });
    trial.write_with_progress(&arguments.out, &format, &mut |progress| console.show(progress))?;
    let written = serde_json::json!({"out": arguments.out.to_string_lossy(), "warnings": trial.warnings(), "left_out": trial.left_out()});
    Ok(if json { format!("{written}\n") } else { String::new() }.into())
}
