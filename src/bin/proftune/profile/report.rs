//! `proftune profile report`.

use super::input::Input;
use crate::console::Console;
use crate::options::RuleFiles;
use crate::signals::Response;
use crate::{Failure, Output};
use proftune::report::{Page, PageOptions};
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  proftune profile report run/ --out run.html\n\n\
                        For a report on several runs, use `compare --report` or `scaling --report`.")]
pub struct Arguments {
    /// The HTML file to write
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// The metric to show in the charts [default: time]
    #[arg(long)]
    metric: Option<String>,
    #[command(flatten)]
    rules: RuleFiles,
    /// The overhead of starting and stopping one timer, such as 600ns [default: estimated from the profile]
    #[arg(long, value_name = "TIME", value_parser = proftune::units::parse_time)]
    timer_cost: Option<Duration>,
    #[command(flatten)]
    input: Input,
}

pub fn report(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    Page::check_destination(&arguments.out)?;
    let (rules, trial, mut options) = (arguments.rules.load()?, arguments.input.open()?, PageOptions::default());
    (options.metric, options.timer_cost) = (arguments.metric, arguments.timer_cost);
    let mut console = Console::new(Response::Die);
    Page::of_trial(&trial, &rules, &options, &mut |progress| console.show(progress))?.write(&arguments.out)?;
    let written = serde_json::json!({"out": arguments.out.to_string_lossy()});
    Ok(if json { format!("{written}\n") } else { String::new() }.into())
}
