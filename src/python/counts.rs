//! Bindings of the label counts.

use pyo3::prelude::*;

use super::arrays::{Inputs, Lists, Object, Slots, array, list};
use super::calls::run;
use crate::input::labels;
use crate::reduce::counts::{self, Cell, LabelTable, Pairs, Weighed};
use crate::reduce::multilabel::IndicatorPair;
use crate::runtime::fault::Argument::{Prediction, Truth};
use crate::runtime::fault::require;

/// The labels that occur, and a flat table `[field, label, slot]`.
type Table<'py> = (Object<'py>, Object<'py>);

/// A table of at most two labels and one slot is a list, which is quicker to compute with.
fn table<'py>(
    py: Python<'py>,
    LabelTable { labels, table }: LabelTable,
    slots: &Slots,
) -> PyResult<Table<'py>> {
    let small = slots.is_none() && labels.len() <= 2;
    Ok((list(py, labels)?, if small { list(py, table)? } else { array(py, table) }))
}

#[pyfunction]
pub fn first_two_labels(labels: Object<'_>) -> PyResult<Vec<i64>> {
    let inputs = Inputs::default();
    let column = inputs.column(&labels, Truth)?;
    require(column.width() == 1)?;
    run(labels.py(), column.rows() / 64, || labels::first_two(&column, 0))
}

#[pyfunction]
pub fn label_totals<'py>(
    labels: Object<'py>,
    size: Option<usize>,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<Table<'py>> {
    let (py, inputs) = (labels.py(), Inputs::default());
    let (labels, rows) = (inputs.column(&labels, Truth)?, inputs.rows(&weights, &slots)?);
    let totals = run(py, labels.rows(), || match rows.weights {
        None => counts::label_totals::<i64>(&labels, &rows, size),
        Some(_) => counts::label_totals::<Weighed>(&labels, &rows, size),
    })?;
    table(py, totals, &slots)
}

#[pyfunction]
pub fn class_counts<'py>(
    truth: Object<'py>,
    prediction: Object<'py>,
    size: Option<usize>,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<Table<'py>> {
    let (py, inputs) = (truth.py(), Inputs::default());
    let ((truth, prediction), rows) =
        (&inputs.pair(&truth, &prediction)?, &inputs.rows(&weights, &slots)?);
    let pairs = Pairs { truth, prediction, rows };
    let counts = run(py, truth.rows(), || match rows.weights {
        None => pairs.class_counts::<i64>(size),
        Some(_) => pairs.class_counts::<Weighed>(size),
    })?;
    table(py, counts, &slots)
}

#[pyfunction]
pub fn confusion<'py>(
    truth: Object<'py>,
    prediction: Object<'py>,
    size: Option<usize>,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<(Table<'py>, Object<'py>)> {
    let (py, inputs) = (truth.py(), Inputs::default());
    let ((truth, prediction), rows) =
        (&inputs.pair(&truth, &prediction)?, &inputs.rows(&weights, &slots)?);
    let pairs = Pairs { truth, prediction, rows };
    let work = truth.rows().max(size.unwrap_or(0).saturating_pow(2));
    if rows.weights.is_none() {
        let (counts, cells) = run(py, work, || pairs.confusion::<i64>(size))?;
        return Ok((table(py, counts, &slots)?, array(py, cells)));
    }
    let (counts, cells) = run(py, work, || {
        let (counts, cells) = pairs.confusion::<Weighed>(size)?;
        Ok((counts, cells.into_iter().map(Cell::weight).collect()))
    })?;
    Ok((table(py, counts, &slots)?, array::<f64>(py, cells)))
}

#[pyfunction]
pub fn multilabel_counts<'py>(
    truth: Lists<'py>,
    prediction: Lists<'py>,
    width: usize,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<Object<'py>> {
    let (py, inputs) = (truth.0.py(), Inputs::default());
    let (truth, prediction) = (
        &inputs.indicator(&truth, width, Truth)?,
        &inputs.indicator(&prediction, width, Prediction)?,
    );
    let (pair, rows) = (IndicatorPair { truth, prediction }, inputs.rows(&weights, &slots)?);
    let counts = run(py, truth.shape().0.saturating_mul(width), || match rows.weights {
        None => pair.label_counts::<i64>(&rows),
        Some(_) => pair.label_counts::<Weighed>(&rows),
    })?;
    Ok(array(py, counts))
}

#[pyfunction]
pub fn multilabel_row_counts<'py>(
    truth: Lists<'py>,
    prediction: Lists<'py>,
    width: usize,
) -> PyResult<Object<'py>> {
    let (py, inputs) = (truth.0.py(), Inputs::default());
    let (truth, prediction) = (
        &inputs.indicator(&truth, width, Truth)?,
        &inputs.indicator(&prediction, width, Prediction)?,
    );
    let counts = run(py, truth.shape().0.saturating_mul(width), || {
        IndicatorPair { truth, prediction }.row_counts()
    })?;
    Ok(array(py, counts.into_flattened()))
}
