//! The timers.

use crate::call::{brief, exception, interruptible};
use crate::profile::Profile;
use proftune::report::{Form, Render};
use proftune::timers::{self, TimersOptions};
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyclass(frozen, module = "proftune._native")]
pub struct Timers(timers::Timers);

#[pyclass(frozen, module = "proftune._native")]
pub struct Timer(timers::Timer);

#[pymethods]
impl Timers {
    #[new]
    fn new(name: &str, cpu_time: bool) -> PyResult<Self> {
        let mut options = TimersOptions::default();
        options.cpu_time = cpu_time;
        brief(|| Ok(Timers(timers::Timers::new(name, &options)?)))
    }

    fn timer(&self, name: &str, group: Option<&str>) -> PyResult<Timer> {
        brief(|| {
            let timer = self.0.timer(name)?;
            group.map(|group| timer.set_group(group)).transpose()?;
            Ok(Timer(timer))
        })
    }

    fn set_metadata(&self, key: &str, value: &str) -> PyResult<()> {
        brief(|| Ok(self.0.set_metadata(key, value)?))
    }

    fn profile(&self, py: Python) -> PyResult<Profile> {
        interruptible(py, |_| Ok(Profile(self.0.snapshot().trial())))
    }

    fn text(&self, py: Python) -> PyResult<String> {
        interruptible(py, |_| Ok(self.0.snapshot().render(Form::Text(0))))
    }

    fn write(&self, py: Python, folder: PathBuf) -> PyResult<()> {
        interruptible(py, |_| Ok(self.0.write(folder)?))
    }
}

#[pymethods]
impl Timer {
    fn start(&self) -> PyResult<()> {
        self.0.start().map_err(exception)
    }

    /// A timer must not change what the program does, so blocks that end out of order are only named in the reports.
    fn end_scope(&self) {
        self.0.end_scope().ok();
    }

    fn read(&self) -> (u64, f64) {
        let reading = self.0.read();
        (reading.calls, reading.inclusive_seconds)
    }
}
