//! Settings, which do not change once they are made.

use crate::call::brief;
use proftune::cache::config::{self, Language};
use proftune::report;
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyclass(frozen, module = "proftune._native")]
pub struct Settings(pub config::Settings);

#[pymethods]
impl Settings {
    #[new]
    fn new(base: Option<&Settings>, values: Vec<(String, String)>) -> PyResult<Self> {
        brief(|| {
            let mut settings = base.map(|base| base.0.clone()).unwrap_or_default();
            values.iter().try_for_each(|(name, value)| settings.set(name, value))?;
            settings.validate()?;
            Ok(Settings(settings))
        })
    }

    #[staticmethod]
    fn load(path: PathBuf) -> PyResult<Self> {
        brief(|| Ok(Settings(config::Settings::open(path)?)))
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        brief(|| Ok(Settings(config::Settings::parse(text)?)))
    }

    fn save(&self, path: PathBuf) -> PyResult<()> {
        brief(|| Ok(self.0.write(path)?))
    }

    fn json(&self) -> String {
        report::settings_json(&self.0)
    }

    fn toml(&self) -> String {
        self.0.emit(Language::Toml)
    }

    fn python(&self) -> String {
        self.0.emit(Language::Python)
    }

    fn beyond_h5py(&self) -> Vec<&'static str> {
        self.0.beyond_h5py().collect()
    }
}
