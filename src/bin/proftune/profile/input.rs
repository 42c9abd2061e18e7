//! Opening and narrowing the profile that a subcommand works on.

use crate::Failure;
use crate::console::{Console, say};
use crate::signals::Response;
use proftune::profile::{Filter, OpenOptions, Trial};
use proftune::progress::OnProgress;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Input {
    /// A file or folder from `profile record`, TAU, perf, Caliper, Score-P, HPCToolkit, callgrind, pprof or cProfile, a
    /// Chrome trace, folded stacks, or a CSV or JSON table
    pub path: PathBuf,
    #[command(flatten)]
    pub reading: Reading,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Reading and filtering")]
pub struct Reading {
    /// Load the intact parts of a truncated or damaged profile, and list what was left out
    #[arg(long)]
    salvage: bool,
    /// Keep only the events whose name or routine matches this pattern, such as 'MPI_*'; can be repeated
    #[arg(long, value_name = "PATTERN")]
    event: Vec<String>,
    /// Drop the events that match this pattern; can be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,
    /// Keep only the events in this group, such as MPI; can be repeated
    #[arg(long, value_name = "GROUP")]
    group: Vec<String>,
    /// Keep only these ranks, such as 0-3,7, or these threads (NODE.CONTEXT.THREAD), such as '*.*.0'
    #[arg(long, value_name = "LIST")]
    threads: Option<String>,
}

impl Input {
    pub fn open(&self) -> Result<Trial, Failure> {
        let trial = self.reading.with_progress(|options, on_progress| Trial::open(&self.path, options, on_progress))?;
        self.reading.narrow(&trial)
    }
}

impl Reading {
    /// Each path is a run, or a folder of runs.
    pub fn open_all(&self, paths: &[PathBuf]) -> Result<Vec<Trial>, Failure> {
        let mut trials = Vec::new();
        for path in paths {
            for trial in self.with_progress(|options, on_progress| Trial::open_all(path, options, on_progress))? {
                trials.push(self.narrow(&trial).map_err(|failure| format!("{}: {failure}", trial.name()))?);
            }
        }
        Ok(trials)
    }

    fn with_progress<T>(&self, open: impl FnOnce(&OpenOptions, OnProgress) -> T) -> T {
        let (mut options, mut console) = (OpenOptions::default(), Console::new(Response::Die));
        options.salvage = self.salvage;
        open(&options, &mut |progress| console.show(progress))
    }

    fn narrow(&self, trial: &Trial) -> Result<Trial, Failure> {
        trial.warnings().iter().for_each(|warning| say(&format!("warning: {warning}")));
        trial.left_out().iter().for_each(|loss| say(&format!("left out: {loss}")));
        let mut filter = Filter::default();
        (filter.events, filter.exclude) = (self.event.clone(), self.exclude.clone());
        (filter.groups, filter.threads) = (self.group.clone(), self.threads.clone());
        Ok(trial.select(&filter)?)
    }
}
