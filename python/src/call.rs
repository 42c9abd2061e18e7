//! Calls into the library: other threads run meanwhile, a signal cancels, and a failure becomes an exception.

use proftune::binding::{Failure, contain, proftune_status::*};
use proftune::progress::{OnProgress, Progress};
use proftune_base::host_state::HostStateGuard;
use pyo3::prelude::*;
use std::ops::ControlFlow;

mod errors {
    pyo3::import_exception!(proftune._errors, Error);
    pyo3::import_exception!(proftune._errors, ArgumentError);
    pyo3::import_exception!(proftune._errors, FileError);
    pyo3::import_exception!(proftune._errors, FormatError);
    pyo3::import_exception!(proftune._errors, OutOfMemoryError);
    pyo3::import_exception!(proftune._errors, ProgramError);
}

pub fn exception(failure: impl Into<Failure>) -> PyErr {
    let Failure(status, message) = failure.into();
    match status {
        PROFTUNE_ERROR_ARGUMENT | PROFTUNE_ERROR_CONFIG => errors::ArgumentError::new_err(message),
        PROFTUNE_ERROR_IO => errors::FileError::new_err(message),
        PROFTUNE_ERROR_FORMAT => errors::FormatError::new_err(message),
        PROFTUNE_ERROR_MEMORY => errors::OutOfMemoryError::new_err(message),
        PROFTUNE_ERROR_PROGRAM => errors::ProgramError::new_err(message),
        _ => errors::Error::new_err(message),
    }
}

pub fn bad_argument(message: impl ToString) -> Failure {
    Failure(PROFTUNE_ERROR_ARGUMENT, message.to_string())
}

/// For work that is too short to be worth releasing the interpreter.
pub fn brief<T>(work: impl FnOnce() -> Result<T, Failure>) -> PyResult<T> {
    let _guard = HostStateGuard::enter();
    contain(work).map_err(exception)
}

/// What a signal handler raises, such as `KeyboardInterrupt`, is raised once the library has cleared up.
pub fn interruptible<T: Send>(py: Python, work: impl FnOnce(OnProgress) -> Result<T, Failure> + Send) -> PyResult<T> {
    let mut raised = None;
    let mut on_progress = |progress: &Progress| {
        // There is no interpreter to ask while it shuts down.
        raised = raised.take().or_else(|| Python::try_attach(|py| attend(py, progress).err()).flatten());
        if raised.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let result = py.detach(|| brief(|| work(&mut on_progress)));
    // The terminal's signal also reaches the program, whose death can end the call first.
    raised.map_or_else(|| py.check_signals(), Err)?;
    result
}

fn attend(py: Python, progress: &Progress) -> PyResult<()> {
    if let Some(notice) = progress.notice {
        py.import("logging")?.call_method1("getLogger", ("proftune",))?.call_method1("info", (notice,))?;
    }
    py.check_signals()
}
