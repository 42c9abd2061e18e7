//! A trial, its columns and its analyses.

use crate::array::Array;
use crate::call::{bad_argument, brief, interruptible};
use crate::report::Report;
use crate::table::{Table, table};
use proftune::advice::{Facts, Rules, TrialOptions};
use proftune::analysis::{self, CorrelationOptions, Series, StatisticsOptions, SummaryOptions};
use proftune::binding::Failure;
use proftune::profile::{Filter, OpenOptions, Trial, ValueType};
use proftune::report::{Page, PageOptions};
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyclass(frozen, module = "proftune._native")]
pub struct Profile(pub Trial);

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct StatisticsArguments {
    metric: Option<String>,
    value_type: String,
    called_only: bool,
    population: bool,
    call_paths: bool,
    quantiles: Vec<f64>,
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct CorrelationArguments {
    baseline: Option<String>,
    comparison: Option<String>,
    metrics: Vec<String>,
    value_types: Vec<String>,
    spearman: bool,
    min_share: f64,
    top: Option<usize>,
}

fn value_type(name: &str) -> Result<ValueType, Failure> {
    name.parse().map_err(bad_argument)
}

/// The page of `proftune profile report`, beside a result that it shows.
fn with_page_of(
    trial: &Trial,
    rules: Rules,
    metric: Option<String>,
    result: impl proftune::report::Render + Send + Sync + 'static,
) -> Report {
    let (trial, mut options) = (trial.clone(), PageOptions::default());
    options.metric = metric;
    Report::new(result, Some(Box::new(move |on_progress| Ok(Page::of_trial(&trial, &rules, &options, on_progress)?))))
}

#[pymethods]
impl Profile {
    #[new]
    fn open(py: Python, path: PathBuf, salvage: bool) -> PyResult<Self> {
        let mut options = OpenOptions::default();
        options.salvage = salvage;
        interruptible(py, |on_progress| Ok(Profile(Trial::open(path, &options, on_progress)?)))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn threads(&self) -> Vec<(u32, u32, u32)> {
        self.0.threads().iter().map(|id| (id.node, id.context, id.thread)).collect()
    }

    fn events(&self, call_paths: bool) -> Vec<&str> {
        self.0.events().iter().filter(|event| call_paths || event.kind().is_flat()).map(|event| event.name()).collect()
    }

    fn metrics(&self) -> &[String] {
        self.0.metrics()
    }

    fn metadata(&self, thread: Option<usize>) -> Vec<(&str, &str)> {
        self.0.metadata(thread).collect()
    }

    fn warnings(&self) -> Vec<String> {
        let losses = self.0.left_out().iter().map(|loss| format!("left out: {loss}"));
        self.0.warnings().iter().cloned().chain(losses).collect()
    }

    fn column(&self, event: &str, metric: Option<&str>, type_name: &str) -> PyResult<(Array, Array)> {
        brief(|| {
            let (trial, value_type) = (&self.0, value_type(type_name)?);
            let column =
                trial.find_event(value_type, event)?.column(trial.metric_with(value_type, metric)?, value_type);
            let column =
                column.ok_or_else(|| bad_argument(format!("{event} has no values of the type {type_name}")))?;
            Ok((Array::within(trial, column.threads()), Array::within(trial, column.values())))
        })
    }

    fn table(&self, py: Python, metric: Option<&str>, call_paths: bool) -> PyResult<Table> {
        interruptible(py, |_| Ok(table(&self.0, self.0.choose_metric(metric)?, call_paths)))
    }

    fn select(
        &self,
        py: Python,
        events: Vec<String>,
        exclude: Vec<String>,
        groups: Vec<String>,
        threads: Option<String>,
    ) -> PyResult<Self> {
        let mut filter = Filter::default();
        (filter.events, filter.exclude, filter.groups, filter.threads) = (events, exclude, groups, threads);
        interruptible(py, |_| Ok(Profile(self.0.select(&filter)?)))
    }

    fn summary(&self, py: Python, top: usize) -> PyResult<Report> {
        let mut options = SummaryOptions::default();
        options.top = Some(top);
        interruptible(py, |_| {
            Ok(with_page_of(&self.0, Rules::builtin()?, None, analysis::summarize(&self.0, &options)?))
        })
    }

    fn statistics(&self, py: Python, given: StatisticsArguments) -> PyResult<Report> {
        interruptible(py, |_| {
            let mut options = StatisticsOptions::default();
            (options.metric, options.value_type) = (given.metric, value_type(&given.value_type)?);
            (options.called_only, options.population) = (given.called_only, given.population);
            (options.call_paths, options.quantiles) = (given.call_paths, given.quantiles);
            let trial = self.0.clone().derive_unknown(&mut options.metric)?;
            Ok(Report::new(analysis::statistics(&trial, &options)?, None))
        })
    }

    fn correlate(&self, py: Python, given: CorrelationArguments) -> PyResult<Report> {
        interruptible(py, |on_progress| {
            let mut options = CorrelationOptions::default();
            options.value_types = given.value_types.iter().map(|name| value_type(name)).collect::<Result<_, _>>()?;
            (options.metrics, options.spearman) = (given.metrics, given.spearman);
            (options.min_share, options.top) = (given.min_share, Some(given.top.unwrap_or(usize::MAX)));
            let trial = self.0.clone().derive_unknown(&mut options.metrics)?;
            let series = |text: Option<String>| text.map(|text| Series::parse(&trial, &text, &options)).transpose();
            (options.baseline, options.comparison) = (series(given.baseline)?, series(given.comparison)?);
            Ok(Report::new(analysis::correlate(&trial, &options, on_progress)?, None))
        })
    }

    fn advise(&self, py: Python, rule_files: Vec<PathBuf>, metric: Option<String>) -> PyResult<Report> {
        interruptible(py, |on_progress| {
            let (mut rules, mut options) = (Rules::builtin()?, TrialOptions::default());
            rule_files.iter().try_for_each(|path| rules.add_file(path))?;
            options.metric = metric;
            let facts = Facts::of_trial(&self.0, Some(&rules), &options, on_progress)?;
            let findings = rules.advise(&facts)?;
            Ok(with_page_of(&self.0, rules, options.metric, findings))
        })
    }
}
