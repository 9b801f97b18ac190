//! Running a kernel: the GIL, signals, faults and panics.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::OnceLock;

use pyo3::exceptions::{
    PyException, PyKeyboardInterrupt, PyMemoryError, PyRuntimeError, PyValueError,
};
use pyo3::prelude::*;

use crate::runtime::fault;

pyo3::create_exception!(
    briskmetrics._core,
    Fault,
    PyException,
    "Why a kernel stopped. The arguments are a kind, then an input, a row and a column."
);

/// Below this many values, taking the GIL back could cost more than the work.
const WORTH_RELEASING: usize = 1 << 13;

thread_local!(static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) });

/// Runs signal handlers. What they raise waits in `RAISED` until the kernel has stopped.
pub fn interrupted() -> bool {
    let handle = |py: Python| py.check_signals().map_err(|error| RAISED.set(Some(error))).is_err();
    Python::try_attach(handle) == Some(true)
}

static TOO_LARGE: OnceLock<Py<PyAny>> = OnceLock::new();

/// Registers what makes an error from a number of bytes. Any kernel may run out of memory, so
/// this is not left to each caller.
#[pyfunction]
pub fn on_too_large(error: Py<PyAny>) {
    TOO_LARGE.get_or_init(|| error);
}

fn too_large(bytes: usize) -> PyErr {
    let Some(error) = TOO_LARGE.get() else { return PyMemoryError::new_err(()) };
    Python::attach(|py| error.bind(py).call1((bytes,)).map_or_else(|e| e, PyErr::from_value))
}

impl From<fault::Fault> for PyErr {
    fn from(fault: fault::Fault) -> PyErr {
        match fault {
            fault::Fault::Value { argument, row, column } => {
                Fault::new_err(("value", argument as u8, row, column))
            }
            fault::Fault::Scattered => Fault::new_err(("scattered", 0, 0, 0)),
            fault::Fault::Inconsistent | fault::Fault::Unsuited => PyValueError::new_err(
                "The inputs do not fit together, or changed while they were being read.",
            ),
            fault::Fault::TooLarge { bytes } => too_large(bytes),
            fault::Fault::Interrupted => {
                RAISED.take().unwrap_or_else(|| PyKeyboardInterrupt::new_err(()))
            }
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
        Ok(Ok(result)) => Ok(result),
        // A signal counts for more than a bad value that another thread met meanwhile.
        Ok(Err(fault)) => Err(RAISED.take().unwrap_or_else(|| fault.into())),
        Err(_) => Err(PyRuntimeError::new_err("A briskmetrics kernel failed. Please report this.")),
    }
}

pub fn unknown(name: &str) -> PyErr {
    PyValueError::new_err(format!("unknown name {name:?}"))
}
