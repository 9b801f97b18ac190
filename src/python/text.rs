//! Bindings for the readers of text files.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::arrays::{Object, array};
use super::calls::{run, unknown};
use crate::input::delimited::{Cells, Texts, read_plain};
use crate::input::lines;

#[pyfunction]
pub fn line_starts(py: Python<'_>, text: &[u8]) -> PyResult<(usize, Vec<u8>)> {
    run(py, text.len() / 64, || Ok(lines::line_starts(text)))
}

#[pyfunction]
pub fn is_plain_ascii(py: Python<'_>, text: &[u8]) -> PyResult<bool> {
    run(py, text.len() / 64, || Ok(lines::is_plain_ascii(text)))
}

/// For each position and kind: the numbers or codes, then the offsets and bytes of any strings.
#[pyfunction]
pub fn plain_columns<'py>(
    py: Python<'py>,
    text: &[u8],
    lines: usize,
    separator: u8,
    width: usize,
    kinds: Vec<(usize, String)>,
) -> PyResult<Option<Vec<Object<'py>>>> {
    let empty = |(position, kind): &(usize, String)| {
        Ok((*position, Cells::named(kind, lines.min(text.len())).ok_or_else(|| unknown(kind))?))
    };
    let mut columns = kinds.iter().map(empty).collect::<PyResult<Vec<_>>>()?;
    if run(py, text.len() / 8, || Ok(read_plain(text, separator, width, &mut columns)))?.is_none() {
        return Ok(None);
    }
    let strings = |texts: Texts| [array(py, texts.offsets), array(py, texts.bytes)];
    let arrays = columns.into_iter().map(|(_, cells)| match cells {
        Cells::Numbers(numbers) => [array(py, numbers)].into_bound_py_any(py),
        Cells::Coded(coded) => {
            let [offsets, bytes] = strings(coded.distinct);
            [array(py, coded.codes), offsets, bytes].into_bound_py_any(py)
        }
        Cells::Texts(texts) => strings(texts).into_bound_py_any(py),
    });
    arrays.collect::<PyResult<_>>().map(Some)
}
