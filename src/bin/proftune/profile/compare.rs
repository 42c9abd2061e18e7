//! `proftune profile compare`.

use super::input::Reading;
use crate::options::{Printing, Report, RuleFiles};
use crate::{Failure, Output};
use proftune::advice::Facts;
use proftune::analysis::{self, ComparisonOptions};
use proftune::report::{Advised, Page};
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  proftune profile compare old/ new/
  proftune profile compare old/ new/ --fail-above 5%
  proftune profile compare old1.ppk new1.ppk --before old2.ppk --after new2.ppk";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The run before the change, or a folder of repeated runs
    a: PathBuf,
    /// The run after the change, or a folder of repeated runs
    b: PathBuf,
    /// More runs before the change
    #[arg(long, value_name = "PATH", num_args = 1..)]
    before: Vec<PathBuf>,
    /// More runs after the change
    #[arg(long, value_name = "PATH", num_args = 1..)]
    after: Vec<PathBuf>,
    /// Exit with status 1 if the run got slower by more than this, such as 5%
    #[arg(long, value_name = "SHARE", value_parser = proftune::units::parse_fraction)]
    fail_above: Option<f64>,
    /// The metric to compare [default: time]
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

pub fn compare(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    arguments.report.check()?;
    let (rules, mut options) = (arguments.rules.load()?, ComparisonOptions::default());
    (options.metric, options.fail_above, options.top) =
        (arguments.metric, arguments.fail_above, arguments.printing.top(json));
    let before = arguments.reading.open_all(&[vec![arguments.a], arguments.before].concat())?;
    let after = arguments.reading.open_all(&[vec![arguments.b], arguments.after].concat())?;
    let comparison = Advised::new(analysis::compare(&before, &after, &options)?, Facts::assert_comparison, &rules)?;
    arguments.report.write(|| Ok(Page::of_comparison(&comparison)))?;
    let (output, total) = (arguments.printing.print(&comparison, json)?, &comparison.result.total);
    let growth = 100.0 * (total.after / total.before - 1.0);
    let complaint =
        comparison.result.failed.then(|| format!("the total grew by {growth:.1}%, more than --fail-above allows"));
    Ok(Output { status: complaint.is_some().into(), complaint, ..output })
}
