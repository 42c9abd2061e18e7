//! The options that several subcommands share.

use crate::{Failure, Output};
use proftune::advice::Rules;
use proftune::cache::config::Settings;
use proftune::report::{Form, Page, Render};
use proftune::units;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

const ROWS_ON_A_SCREEN: usize = 20;

#[derive(clap::Args)]
pub struct Printing {
    /// Print the table as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Show this many rows; 0 shows all [default: 20, but all events in JSON and CSV]
    #[arg(long, value_name = "N")]
    top: Option<usize>,
}

impl Printing {
    pub fn top(&self, json: bool) -> Option<usize> {
        let usual = (!json && !self.csv).then_some(ROWS_ON_A_SCREEN);
        self.asked_top().or(usual)
    }

    pub fn asked_top(&self) -> Option<usize> {
        self.top.map(|top| if top == 0 { usize::MAX } else { top })
    }

    pub fn print(&self, result: &impl Render, json: bool) -> Result<Output, Failure> {
        Ok(result.render(form(json, self.csv)).into())
    }
}

pub fn form(json: bool, csv: bool) -> Form {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let terminal = || terminal_size::terminal_size_of(std::io::stdout()).map(|(width, _)| width.0.into());
    match (json, csv) {
        (true, _) => Form::Json,
        (_, true) => Form::Csv,
        _ => Form::Text(asked.or_else(terminal).unwrap_or(0)),
    }
}

#[derive(clap::Args)]
pub struct Report {
    /// Also write an HTML report with charts to this file
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
}

impl Report {
    pub fn check(&self) -> Result<(), Failure> {
        Ok(self.report.as_ref().map_or(Ok(()), Page::check_destination)?)
    }

    pub fn is_at(&self, path: &Path) -> bool {
        self.report.as_ref().is_some_and(|own| std::path::absolute(own).ok() == std::path::absolute(path).ok())
    }

    /// The page is made only if it was asked for.
    pub fn write(&self, make: impl FnOnce() -> Result<Page, Failure>) -> Result<(), Failure> {
        self.report.as_ref().map_or(Ok(()), |path| Ok(make()?.write(path)?))
    }
}

#[derive(clap::Args)]
pub struct Reruns {
    /// Run this shell command before each run, to reset whatever the program changes. Reruns that cannot be isolated
    /// may then write to your real files
    #[arg(long, value_name = "SHELL")]
    pub prepare: Option<OsString>,
    /// Measure the speedup with this many pairs of runs; an unclear gain gets at least 5 [default: 5 to 20]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=100))]
    pub runs: Option<u32>,
    /// Stop rerunning the program once the command has taken this long, such as 10min
    #[arg(long, value_name = "TIME", value_parser = units::parse_time)]
    pub budget: Option<Duration>,
}

impl Reruns {
    pub fn warn_unless(&self, has_program: bool) {
        if !has_program && (self.prepare.is_some() || self.runs.is_some() || self.budget.is_some()) {
            crate::console::say("a recording is not rerun, so --prepare, --runs and --budget do nothing");
        }
    }
}

#[derive(clap::Args)]
pub struct RuleFiles {
    /// Add the advice rules in this TOML file to the built-in ones; can be repeated
    #[arg(long, value_name = "FILE")]
    rules: Vec<PathBuf>,
}

impl RuleFiles {
    pub fn load(&self) -> Result<Rules, Failure> {
        let mut rules = Rules::builtin()?;
        self.rules.iter().try_for_each(|path| rules.add_file(path))?;
        Ok(rules)
    }
}

#[derive(clap::Args)]
#[group(id = "settings")]
pub struct SettingsChoice {
    /// Apply the settings in this file. The accelerator is then off unless the file or an option turns it on
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Turn on the accelerator: faster codecs, all cores and a cache of decoded chunks [default: on only for `run`
    /// without --config]
    #[arg(long)]
    accelerate: bool,
    /// Use this many codec threads in each process; implies --accelerate [default: the process's share of the cores]
    #[arg(long, value_name = "N")]
    threads: Option<String>,
    /// Limit each process's cache of decoded chunks to this size, such as 1GiB; implies --accelerate [default: up to
    /// 256MiB]
    #[arg(long, value_name = "SIZE")]
    memory: Option<String>,
}

impl SettingsChoice {
    /// `usual` stands in for a file that is not given.
    pub fn load(&self, usual: Settings) -> Result<Settings, Failure> {
        let mut settings = self.config.as_ref().map_or(Ok(usual), Settings::open)?;
        for (flag, name, value) in
            [("threads", "codec_threads", &self.threads), ("memory", "decoded_cache_size", &self.memory)]
        {
            value
                .iter()
                .try_for_each(|value| settings.set(name, value))
                .map_err(|error| format!("--{flag}: {error}"))?;
        }
        let is_asked = self.accelerate || self.threads.is_some() || self.memory.is_some();
        Ok(if is_asked { settings.accelerated() } else { settings })
    }
}
