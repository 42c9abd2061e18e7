//! `proftune profile advise`.

use super::input::Input;
use crate::options::{RuleFiles, form};
use crate::{Failure, Output};
use proftune::advice::{Facts, TrialOptions};
use proftune::report::Render;
use std::time::Duration;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  proftune profile advise run/
  proftune profile advise perf.data
  proftune profile advise run/ --rules site.toml")]
pub struct Arguments {
    #[command(flatten)]
    rules: RuleFiles,
    /// The overhead of starting and stopping one timer, such as 600ns [default: estimated from the profile]
    #[arg(long, value_name = "TIME", value_parser = proftune::units::parse_time)]
    timer_cost: Option<Duration>,
    /// The time metric to use, if the profile has several [default: TIME]
    #[arg(long)]
    metric: Option<String>,
    /// Print the facts that rules can match, instead of the advice
    #[arg(long)]
    facts: bool,
    /// Print the advice as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    #[command(flatten)]
    input: Input,
}

pub fn advise(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    let (rules, trial) = (arguments.rules.load()?, arguments.input.open()?);
    let mut options = TrialOptions::default();
    (options.timer_cost, options.metric) = (arguments.timer_cost, arguments.metric);
    let wanted = (!arguments.facts).then_some(&rules);
    let facts = Facts::of_trial(&trial, wanted, &options, &mut proftune::progress::ignore)?;
    let form = form(json, arguments.csv);
    Ok(if arguments.facts { facts.render(form) } else { rules.advise(&facts)?.render(form) }.into())
}
