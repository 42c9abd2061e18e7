//! `proftune profile`.

mod advise;
mod compare;
mod convert;
mod correlate;
mod input;
mod record;
mod report;
mod scaling;
mod stats;
mod summary;

use crate::{Failure, Output};

const EXAMPLES: &str = "Examples:
  proftune profile record --out run/ -- ./my-program
  proftune profile advise run/
  proftune profile report run/ --out run.html
  proftune profile summary run/
  proftune profile stats run/ --sort imbalance
  proftune profile correlate run/ --min-share 1%
  proftune profile compare old/ new/
  proftune profile convert run/ --to ppk --out run.ppk";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Sample an unmodified program with Linux perf
    Record(record::Arguments),
    /// List the costliest events (routines and timers) in a profile
    Summary(summary::Arguments),
    /// Show each event's statistics and load imbalance across threads
    Stats(stats::Arguments),
    /// Find the events and metadata that rise and fall together across threads
    Correlate(correlate::Arguments),
    /// Diagnose a run's performance problems, and estimate the gain from fixing each
    Advise(advise::Arguments),
    /// Show what changed between two runs, or two sets of repeated runs
    Compare(compare::Arguments),
    /// Show how a series of runs scales, and what will dominate a larger one
    Scaling(scaling::Arguments),
    /// Write an HTML report with the advice, a flame graph and a heat map
    Report(report::Arguments),
    /// Write a profile in another format
    Convert(convert::Arguments),
}

pub fn profile(arguments: Arguments, json: bool) -> Result<Output, Failure> {
    match arguments.command {
        Command::Record(arguments) => record::record(arguments, json),
        Command::Summary(arguments) => summary::summary(arguments, json),
        Command::Stats(arguments) => stats::stats(arguments, json),
        Command::Correlate(arguments) => correlate::correlate(arguments, json),
        Command::Advise(arguments) => advise::advise(arguments, json),
        Command::Compare(arguments) => compare::compare(arguments, json),
        Command::Scaling(arguments) => scaling::scaling(arguments, json),
        Command::Report(arguments) => report::report(arguments, json),
        Command::Convert(arguments) => convert::convert(arguments, json),
    }
}
