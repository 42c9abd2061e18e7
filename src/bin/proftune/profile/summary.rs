//! `proftune profile summary`.

use super::input::Input;
use crate::options::Printing;
use crate::{Failure, Output};
use proftune::analysis::{SummaryOptions, summarize};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  proftune profile summary run/
  proftune profile summary run/ --metric PAPI_L1_DCM --exclude 'MPI_*'")]
pub struct Arguments {
    /// The metric to sort by [default: time]
    #[arg(long)]
    metric: Option<String>,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    input: Input,
}

pub fn summary(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let mut options = SummaryOptions::default();
    (options.metric, options.top) = (arguments.metric, arguments.printing.top(json));
    let trial = arguments.input.open()?;
    arguments.printing.print(&summarize(&trial, &options)?, json)
}
