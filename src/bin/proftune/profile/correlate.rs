//! `proftune profile correlate`.

use super::input::Input;
use crate::console::Console;
use crate::options::Printing;
use crate::signals::Response;
use crate::{Failure, Output};
use proftune::analysis::{self, CorrelationOptions, Series};
use proftune::profile::ValueType;

const EXAMPLES: &str = "Examples:
  proftune profile correlate run/ --min-share 1%
  proftune profile correlate run/ --baseline MPI_Wait
  proftune profile correlate run/ --baseline solve:PAPI_L1_DCM --comparison solve:TIME:inclusive";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// A metric, or an expression of metrics; can be repeated [default: time]
    #[arg(long)]
    metric: Vec<String>,
    /// Any of exclusive, inclusive, calls, subroutines, metadata and the userevent_ types [default: exclusive,metadata]
    #[arg(long = "type", value_name = "LIST", value_delimiter = ',')]
    value_types: Vec<ValueType>,
    /// Pair only this series with the others: EVENT[:METRIC][:TYPE], or a metadata field
    #[arg(long, value_name = "SERIES")]
    baseline: Option<String>,
    /// Pair the baseline, or else the others, only with this series
    #[arg(long, value_name = "SERIES")]
    comparison: Option<String>,
    /// Correlate ranks, which outliers sway less
    #[arg(long)]
    spearman: bool,
    /// Keep the pairs within one event, and the call paths that only repeat an event
    #[arg(long)]
    trivial: bool,
    /// Leave out the events with less than this share of the time, such as 1%
    #[arg(long, value_name = "SHARE", value_parser = proftune::units::parse_fraction)]
    min_share: Option<f64>,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    input: Input,
}

pub fn correlate(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let mut options = CorrelationOptions::default();
    (options.metrics, options.value_types) = (arguments.metric, arguments.value_types);
    (options.spearman, options.trivial) = (arguments.spearman, arguments.trivial);
    (options.min_share, options.top) = (arguments.min_share.unwrap_or(0.0), arguments.printing.top(json));
    let trial = arguments.input.open()?.derive_unknown(&mut options.metrics)?;
    let series = |text: Option<String>| text.map(|text| Series::parse(&trial, &text, &options)).transpose();
    (options.baseline, options.comparison) = (series(arguments.baseline)?, series(arguments.comparison)?);
    let mut console = Console::new(Response::Die);
    let correlations = analysis::correlate(&trial, &options, &mut |progress| console.show(progress))?;
    arguments.printing.print(&correlations, json)
}
