//! `proftune profile scaling`.

use super::input::Reading;
use crate::options::{Printing, Report, RuleFiles};
use crate::{Failure, Output};
use proftune::advice::Facts;
use proftune::analysis::{self, ScalingOptions};
use proftune::report::{Advised, Page};
use std::path::PathBuf;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  proftune profile scaling 8.ppk 16.ppk 32.ppk 64.ppk --at 1024")]
pub struct Arguments {
    /// The profiles of runs of different sizes, in any order, or a folder of them
    #[arg(required = true)]
    paths: Vec<PathBuf>,
    /// Assume weak scaling: the problem grows with the ranks, so the ideal is a constant time
    #[arg(long)]
    weak: bool,
    /// Take each run's size from this numeric metadata field, instead of its number of ranks
    #[arg(long, value_name = "FIELD", conflicts_with = "weak")]
    over: Option<String>,
    /// Predict the time at this many ranks, or at this value of --over [default: four times the largest size]
    #[arg(long, value_name = "SIZE")]
    at: Option<usize>,
    /// The metric to model [default: time]
    #[arg(long)]
    metric: Option<String>,
    #[command(flatten)]
    rules: RuleFiles,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    report: Report,
    #[command(flatten)]
    reading: Reading,
}

pub fn scaling(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    arguments.report.check()?;
    let (rules, mut options) = (arguments.rules.load()?, ScalingOptions::default());
    (options.metric, options.weak, options.over) = (arguments.metric, arguments.weak, arguments.over);
    (options.target, options.top) = (arguments.at, arguments.printing.top(json));
    let scaling = analysis::scale(&arguments.reading.open_all(&arguments.paths)?, &options)?;
    let scaling = Advised::new(scaling, Facts::assert_scaling, &rules)?;
    arguments.report.write(|| Ok(Page::of_scaling(&scaling)))?;
    arguments.printing.print(&scaling, json)
}
