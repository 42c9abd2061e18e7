//! A result, in each form that the command has for it.

use crate::call::interruptible;
use proftune::binding::Failure;
use proftune::progress::OnProgress;
use proftune::report::{Form, Page, Render};
use pyo3::prelude::*;
use std::path::PathBuf;
use std::sync::Arc;

type MakePage = Box<dyn Fn(OnProgress) -> Result<Page, Failure> + Send + Sync>;

#[pyclass(frozen, module = "proftune._native")]
pub struct Report {
    result: Arc<dyn Render + Send + Sync>,
    make_page: Option<MakePage>,
}

impl Report {
    pub fn new(result: impl Render + Send + Sync + 'static, make_page: Option<MakePage>) -> Self {
        Report { result: Arc::new(result), make_page }
    }

    pub fn with_page<T: Render + Send + Sync + 'static>(result: T, draw: fn(&T) -> Page) -> Self {
        let result = Arc::new(result);
        Report { result: result.clone(), make_page: Some(Box::new(move |_| Ok(draw(&result)))) }
    }

    fn page(&self, on_progress: OnProgress) -> Result<Page, Failure> {
        self.make_page.as_ref().ok_or_else(|| crate::call::bad_argument("this result has no page"))?(on_progress)
    }
}

#[pymethods]
impl Report {
    fn text(&self, py: Python) -> PyResult<String> {
        interruptible(py, |_| Ok(self.result.render(Form::Text(0))))
    }

    fn json(&self, py: Python) -> PyResult<String> {
        interruptible(py, |_| Ok(self.result.render(Form::Json)))
    }

    fn html(&self, py: Python) -> PyResult<String> {
        interruptible(py, |on_progress| Ok(self.page(on_progress)?.html().into()))
    }

    fn write_html(&self, py: Python, path: PathBuf) -> PyResult<()> {
        interruptible(py, |on_progress| Ok(self.page(on_progress)?.write(path)?))
    }
}
