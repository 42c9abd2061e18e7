//! `proftune profile stats`.

use super::input::Input;
use crate::options::Printing;
use crate::{Failure, Output};
use proftune::analysis::{Order, StatisticsOptions, statistics};
use proftune::profile::ValueType;

const EXAMPLES: &str = "Examples:
  proftune profile stats run/ --sort imbalance
  proftune profile stats run/ --metric 'PAPI_L1_DCM / PAPI_L1_DCA' --csv";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Sort {
    Total,
    Imbalance,
    Name,
}

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The metric to show, or an expression such as 'TIME / calls' [default: time]
    #[arg(long)]
    metric: Option<String>,
    /// The value to show: exclusive, inclusive, calls, subroutines, userevent_numevents, userevent_max, userevent_min,
    /// userevent_mean or userevent_sumsqr
    #[arg(long = "type", value_name = "TYPE", default_value = "exclusive")]
    value_type: ValueType,
    /// Leave out the threads that never called an event; by default they count as 0
    #[arg(long)]
    called_only: bool,
    /// Use the population variance, which divides by n instead of n - 1
    #[arg(long)]
    population: bool,
    /// List call paths too
    #[arg(long)]
    call_paths: bool,
    /// The quantiles to show, such as 0.5,0.99 [default: the quartiles]
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = proftune::units::parse_fraction)]
    quantiles: Vec<f64>,
    /// The order of the events
    #[arg(long, default_value = "total", ignore_case = true)]
    sort: Sort,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    input: Input,
}

pub fn stats(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let mut options = StatisticsOptions::default();
    (options.metric, options.value_type) = (arguments.metric, arguments.value_type);
    (options.called_only, options.population) = (arguments.called_only, arguments.population);
    (options.call_paths, options.quantiles) = (arguments.call_paths, arguments.quantiles);
    options.top = arguments.printing.top(json);
    options.order = match arguments.sort {
        Sort::Total => Order::Total,
        Sort::Imbalance => Order::Imbalance,
        Sort::Name => Order::Name,
    };
    let trial = arguments.input.open()?.derive_unknown(&mut options.metric)?;
    arguments.printing.print(&statistics(&trial, &options)?, json)
}
