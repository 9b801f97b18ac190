//! Running a kernel: the GIL, signals, faults and panics.

use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::{PyException, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

use crate::fault;

pyo3::create_exception!(
    briskmetrics._core,
    Fault,
    PyException,
    "Why a kernel stopped. The arguments are a kind, then an input, a row and a column."
);

/// Below this many values, taking the GIL back could cost more than the work.
const WORTH_RELEASING: usize = 1 << 13;

/// Runs signal handlers. What they raise stays set on this thread for `From` to collect.
pub fn interrupted() -> bool {
    Python::try_attach(|py| py.check_signals().map_err(|error| error.restore(py)).is_err())
        == Some(true)
}

impl From<fault::Fault> for PyErr {
    fn from(fault: fault::Fault) -> PyErr {
        match fault {
            fault::Fault::Value { argument, row, column } => {
                Fault::new_err(("value", argument as u8, row, column))
            }
            fault::Fault::Scattered => Fault::new_err(("scattered", 0, 0, 0)),
            fault::Fault::Inconsistent => PyValueError::new_err(
                "The inputs do not fit together, or changed while they were being read.",
            ),
            fault::Fault::TooLarge { bytes } => Fault::new_err(("too_large", 0, bytes, 0)),
            fault::Fault::Interrupted => Python::attach(PyErr::fetch),
        }
    }
}

/// Runs a kernel that reads about `values` values.
#[inline]
pub fn run<R: Send>(
    py: Python<'_>,
    values: usize,
    kernel: impl FnOnce() -> fault::Result<R> + Send,
) -> PyResult<R> {
    // PyO3 would turn a panic into an exception that `except Exception` misses.
    let guarded = || catch_unwind(AssertUnwindSafe(kernel));
    match if values < WORTH_RELEASING { guarded() } else { py.detach(guarded) } {
        Ok(result) => Ok(result?),
        Err(_) => Err(PyRuntimeError::new_err("A briskmetrics kernel failed. Please report this.")),
    }
}

pub fn unknown(name: &str) -> PyErr {
    PyValueError::new_err(format!("unknown name {name:?}"))
}
