//! The calls that run a program, or work on its recording.

use crate::call::{bad_argument, interruptible};
use crate::report::Report;
use crate::settings::Settings;
use proftune::binding::Failure;
use proftune::cache::{self, Program, Recording, RepackOptions, TuneOptions};
use proftune::report::Page;
use proftune::units;
use pyo3::prelude::*;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

#[derive(FromPyObject)]
pub enum Subject {
    Recording(PathBuf),
    Command(Vec<OsString>),
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Reruns {
    prepare: Option<OsString>,
    runs: Option<u32>,
    budget: Option<String>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct TuneArguments {
    memory: Option<String>,
    read_latency: Option<String>,
    verify: bool,
    change_output: bool,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct RepackArguments {
    recordings: Vec<PathBuf>,
    max_size_ratio: Option<f64>,
    any_filter: bool,
    newer_format: bool,
}

/// A notebook's kernel is often killed, and must not leave the program behind.
fn program(words: Vec<OsString>) -> Result<Program, Failure> {
    let (name, arguments) = words.split_first().ok_or_else(|| bad_argument("the command is empty"))?;
    Ok(Program::new(name, arguments).dies_with_caller(true))
}

fn time(name: &str, text: Option<String>) -> Result<Option<Duration>, Failure> {
    text.as_deref().map(units::parse_time).transpose().map_err(|error| bad_argument(format!("{name}: {error}")))
}

#[pyfunction]
pub fn run(py: Python, command: Vec<OsString>, settings: &Settings) -> PyResult<(i32, Option<String>)> {
    let outcome = interruptible(py, |on_progress| Ok(cache::run(&program(command)?, &settings.0, on_progress)?))?;
    Ok((outcome.exit_status, outcome.problem))
}

#[pyfunction]
pub fn explain(py: Python, subject: Subject, settings: &Settings) -> PyResult<Report> {
    interruptible(py, |on_progress| {
        let explanation = match subject {
            Subject::Recording(path) => Recording::open(path).map_err(cache::Error::from)?.explain(on_progress)?,
            Subject::Command(words) => cache::explain(&program(words)?, &settings.0, on_progress)?,
        };
        Ok(Report::with_page(explanation, Page::of_explanation))
    })
}

#[pyfunction]
pub fn tune(py: Python, subject: Subject, given: TuneArguments, reruns: Reruns) -> PyResult<(Report, Settings)> {
    interruptible(py, |on_progress| {
        let mut options = TuneOptions::default();
        let memory = given.memory.as_deref().map(units::parse_size).transpose();
        options.memory = memory.map_err(|error| bad_argument(format!("memory: {error}")))?;
        options.read_latency = time("read_latency", given.read_latency)?;
        (options.no_verify, options.change_output) = (!given.verify, given.change_output);
        (options.prepare, options.runs, options.budget) = (reruns.prepare, reruns.runs, time("budget", reruns.budget)?);
        let tuning = match subject {
            Subject::Recording(path) => {
                Recording::open(path).map_err(cache::Error::from)?.tune(&options, on_progress)?
            }
            Subject::Command(words) => cache::tune(&program(words)?, &options, on_progress)?,
        };
        let settings = Settings(tuning.recommended.settings.clone());
        Ok((Report::with_page(tuning, Page::of_tuning), settings))
    })
}

#[pyfunction]
pub fn repack(
    py: Python,
    file: PathBuf,
    out: PathBuf,
    command: Option<Vec<OsString>>,
    given: RepackArguments,
    reruns: Reruns,
) -> PyResult<Report> {
    interruptible(py, |on_progress| {
        let mut options = RepackOptions::default();
        let recordings = given.recordings.iter().map(Recording::open).collect::<Result<_, _>>();
        options.recordings = recordings.map_err(cache::Error::from)?;
        options.max_size_ratio = given.max_size_ratio;
        (options.any_filter, options.newer_format) = (given.any_filter, given.newer_format);
        (options.prepare, options.runs, options.budget) = (reruns.prepare, reruns.runs, time("budget", reruns.budget)?);
        let repacking = cache::repack(file, out, command.map(program).transpose()?.as_ref(), &options, on_progress)?;
        Ok(Report::with_page(repacking, Page::of_repacking))
    })
}
