//! `proftune profile convert`.

use super::input::{Input, derive};
use crate::{Failure, Output};
use proftune::profile::Format;
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  proftune profile convert run/ --to ppk --out run.ppk
  proftune profile convert run.ppk --to folded --out /dev/stdout | flamegraph.pl > run.svg";

#[derive(Clone, Copy, clap::ValueEnum)]
enum To {
    /// A folder of profile.N.C.T files
    #[value(alias = "text")]
    Tau,
    /// ParaProf's packed file
    Ppk,
    /// A table with one value a row
    Csv,
    /// The same table as JSON
    Json,
    /// Stacks for a flame graph
    Folded,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    to: To,
    /// The file to write; for tau, a new or empty folder
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// An expression to add as a metric; for folded stacks, the metric to show [default: time]
    #[arg(long)]
    metric: Option<String>,
    #[command(flatten)]
    input: Input,
}

pub fn convert(mut arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let trial = derive(arguments.input.open()?, &mut arguments.metric)?;
    let format = match arguments.to {
        To::Tau => Format::Tau,
        To::Ppk => Format::Ppk,
        To::Csv => Format::Csv,
        To::Json => Format::Json,
        To::Folded => Format::Folded(arguments.metric),
    };
    trial.write(&arguments.out, &format)?;
    let written = serde_json::json!({"out": arguments.out.to_string_lossy(), "warnings": trial.warnings(), "left_out": trial.left_out()});
    Ok(if json { format!("{written}\n") } else { String::new() }.into())
}
