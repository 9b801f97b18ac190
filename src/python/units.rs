//! Bindings for intervals from one pass: buckets of units, and each one's influence on a ranking.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;

use super::arrays::{Inputs, Object, Slots, array};
use super::calls::run;
use super::ranking::{Scored, gathered, on_scored};
use crate::input::units;
use crate::ranking::influence;
use crate::runtime::fault::Argument::Slot;

#[pyfunction]
pub fn unit_hashes<'py>(
    py: Python<'py>,
    ids: Option<Object<'py>>,
    first: u64,
    rows: usize,
    seed: u64,
) -> PyResult<Object<'py>> {
    let inputs = Inputs::default();
    let ids = ids.as_ref().map(|ids| inputs.column(ids, Slot)).transpose()?;
    Ok(array(py, run(py, rows, || units::hashes(ids.as_ref(), first, rows, seed))?))
}

#[pyfunction]
pub fn unit_cells<'py>(
    py: Python<'py>,
    hashes: PyReadonlyArray1<'py, u32>,
    slots: Slots<'py>,
    bits: u32,
) -> PyResult<Object<'py>> {
    let (inputs, hashes) = (Inputs::default(), hashes.as_slice()?);
    let rows = inputs.rows(&None, &slots)?;
    let slots = rows.slots.as_ref().map(|(column, count)| (column, *count));
    Ok(array(py, run(py, hashes.len(), || units::cells(hashes, slots, bits))?))
}

/// The flat table `[unit, field]`. A slot's units are `bounds[slot]..bounds[slot + 1]`.
#[pyfunction]
pub fn area_influence<'py>(
    scored: Scored<'py>,
    units: Object<'py>,
    bounds: Vec<usize>,
) -> PyResult<Object<'py>> {
    let inputs = Inputs::default();
    let column = inputs.column(&units, Slot)?;
    let table = on_scored(&scored, |input, _| {
        let units = gathered::<i64>(&column, input.len())?;
        influence::by_unit(input, bytemuck::cast_slice(&units), &bounds)
    })?;
    Ok(array(units.py(), table.into_flattened()))
}
