//! `proftune profile advise`.

use super::form;
use super::input::Input;
use crate::{Failure, Output};
use proftune::advice::{Facts, Rules, TrialOptions};
use proftune::analysis;
use proftune::report::{Advised, Render};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
pub struct RuleFiles {
    /// Add the rules of this file to the built-in ones; can be repeated
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
}

impl RuleFiles {
    pub fn load(&self) -> Result<Rules, Failure> {
        let mut rules = Rules::builtin()?;
        self.rules.iter().try_for_each(|path| rules.read(path))?;
        Ok(rules)
    }
}

pub fn advised<T>(rules: &Rules, result: T, assert: fn(&mut Facts, &T)) -> Result<Advised<T>, Failure> {
    let mut facts = Facts::default();
    assert(&mut facts, &result);
    Ok(Advised { findings: rules.advise(&facts)?, result })
}

#[derive(clap::Args)]
#[command(after_help = "Example:\n  proftune profile advise run/ --rules site.toml")]
pub struct Arguments {
    #[command(flatten)]
    rules: RuleFiles,
    /// What starting and stopping a timer costs, such as 600ns [default: estimated]
    #[arg(long, value_name = "TIME", value_parser = proftune::units::parse_time)]
    timer_cost: Option<Duration>,
    /// Print the facts that rules can match, and not the advice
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
    let (mut facts, mut options) = (Facts::default(), TrialOptions::default());
    options.timer_cost = arguments.timer_cost;
    facts.assert_trial(&trial, &options);
    // These cost more than all the rest, and no built-in rule matches on them.
    let is_wanted = |kind| !trial.metrics().is_empty() && (arguments.facts || rules.match_on(kind));
    if is_wanted("statistic") {
        facts.assert_statistics(&analysis::statistics(&trial, &Default::default())?);
    }
    if is_wanted("correlation") {
        let mut options = analysis::CorrelationOptions::default();
        (options.top, options.min_share) = (Some(1000), 0.001);
        facts.assert_correlations(&analysis::correlate(&trial, &options, &mut proftune::progress::ignore)?);
    }
    let form = form(json, arguments.csv);
    Ok(if arguments.facts { facts.render(form) } else { rules.advise(&facts)?.render(form) }.into())
}
