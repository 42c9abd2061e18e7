//! `proftune profile`.

mod advise;
mod compare;
mod convert;
mod correlate;
mod input;
mod scaling;
mod stats;
mod summary;

use crate::{Failure, Output};
use proftune::report::{Form, Render};

const EXAMPLES: &str = "Examples:
  proftune profile advise run/
  proftune profile summary run/
  proftune profile stats run/ --sort imbalance
  proftune profile correlate run/ --min-share 1%
  proftune profile convert run/ --to ppk --out run.ppk";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show a profile's size and its costliest events
    Summary(summary::Arguments),
    /// Show how each event is spread across threads, and its imbalance
    Stats(stats::Arguments),
    /// Find the events and metadata that rise and fall together across threads
    Correlate(correlate::Arguments),
    /// Say what is wrong with a run, and how much mending it could gain
    Advise(advise::Arguments),
    /// Show what changed between two runs, or two sets of repeated runs
    Compare(compare::Arguments),
    /// Show how a series of runs scales, and what will dominate a larger one
    Scaling(scaling::Arguments),
    /// Write a profile in another format
    Convert(convert::Arguments),
}

pub fn profile(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    match arguments.command {
        Command::Summary(arguments) => summary::summary(arguments, json),
        Command::Stats(arguments) => stats::stats(arguments, json),
        Command::Correlate(arguments) => correlate::correlate(arguments, json),
        Command::Advise(arguments) => advise::advise(arguments, json),
        Command::Compare(arguments) => compare::compare(arguments, json),
        Command::Scaling(arguments) => scaling::scaling(arguments, json),
        Command::Convert(arguments) => convert::convert(arguments, json),
    }
}

const ROWS_ON_A_SCREEN: usize = 20;

#[derive(clap::Args)]
struct Printing {
    /// Print the table as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// List this many rows, or with 0 all [default: 20, but all events in JSON and CSV]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

impl Printing {
    fn top(&self, json: bool) -> Option<usize> {
        let usual = (!json && !self.csv).then_some(ROWS_ON_A_SCREEN);
        self.top.map(|top| if top == 0 { usize::MAX } else { top }).or(usual)
    }

    fn print(&self, result: &impl Render, json: bool) -> Result<Output, Failure> {
        Ok(result.render(form(json, self.csv)).into())
    }
}

fn form(json: bool, csv: bool) -> Form {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let terminal = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    match (json, csv) {
        (true, _) => Form::Json,
        (_, true) => Form::Csv,
        _ => Form::Text(asked.or_else(terminal).unwrap_or(0)),
    }
}
