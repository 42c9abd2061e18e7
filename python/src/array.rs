//! Numbers that NumPy reads in place.

use proftune::profile::Trial;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::any::Any;

pub trait Element: Send + Sync + 'static {
    /// NumPy's name for it, in the machine's byte order.
    const TYPE: &str;
}

impl Element for f64 {
    const TYPE: &str = "=f8";
}

impl Element for u32 {
    const TYPE: &str = "=u4";
}

/// A NumPy array made from it holds a reference to it, and so to the owner of the memory.
#[pyclass(frozen, module = "proftune._native")]
pub struct Array {
    _owner: Box<dyn Any + Send + Sync>,
    address: usize,
    length: usize,
    element: &'static str,
}

impl Array {
    /// `values` must be part of `trial`, whose contents never move or change.
    pub fn within<T: Element>(trial: &Trial, values: &[T]) -> Self {
        let address = values.as_ptr().expose_provenance();
        Array { _owner: Box::new(trial.clone()), address, length: values.len(), element: T::TYPE }
    }
}

impl<T: Element> From<Vec<T>> for Array {
    fn from(values: Vec<T>) -> Self {
        let (address, length) = (values.as_ptr().expose_provenance(), values.len());
        Array { _owner: Box::new(values), address, length, element: T::TYPE }
    }
}

#[pymethods]
impl Array {
    /// The stable ABI has the buffer protocol only from Python 3.11.
    #[getter]
    fn __array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        const READ_ONLY: bool = true;
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("shape", (self.length,))?;
        interface.set_item("typestr", self.element)?;
        interface.set_item("data", (self.address, READ_ONLY))?;
        Ok(interface)
    }
}
