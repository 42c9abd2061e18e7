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
    /// The metric to correlate, or an expression such as 'TIME / calls'; can be repeated [default: time]
    #[arg(long)]
    metric: Vec<String>,
    /// The values to correlate, separated by commas: exclusive, inclusive, calls, subroutines, metadata, or a user
    /// event's, such as userevent_mean [default: exclusive,metadata]
    #[arg(long = "type", value_name = "LIST", value_delimiter = ',')]
    value_types: Vec<ValueType>,
    /// Show only the pairs with this series: EVENT[:METRIC][:TYPE], or the name of a metadata field
    #[arg(long, value_name = "SERIES")]
    baseline: Option<String>,
    /// Like --baseline, for the other side of the pair; give both to get a single pair
    #[arg(long, value_name = "SERIES")]
    comparison: Option<String>,
    /// Use Spearman's rank correlation, which is less sensitive to outliers
    #[arg(long)]
    spearman: bool,
    /// Also show trivial pairs, such as two values of one event, or an event and its only call path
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
