//! Bindings of the bootstrap. Tables come back flat, as `[replicate, field]`.

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::arrays::{Inputs, Object, array};
use super::calls::run;
use super::ranking::{Scored, gathered, on_scored, wanted};
use crate::ranking::order;
use crate::reduce::resample::{self, Entries};
use crate::runtime::fault::Argument::{Slot, Weight};
use crate::runtime::fault::require;
use crate::runtime::memory;

/// Draws of units for the replicates `first..last`.
#[pyclass(frozen, module = "briskmetrics._core")]
pub struct Design(resample::Design);

#[pymethods]
impl Design {
    #[new]
    fn new(strata: Vec<u32>, seed: u64, first: usize, last: usize) -> Self {
        let strata = strata.into_iter().map(|size| size as usize).collect();
        Design(resample::Design { strata, seed, replicates: first..last })
    }

    /// How often the first replicate draws each unit.
    fn counts<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let mut counts = Vec::new();
        run(py, self.0.units(), || self.0.draw(self.0.replicates.start, &mut counts).map(|_| ()))?;
        counts.truncate(self.0.units());
        Ok(array(py, counts))
    }

    /// `table` is `[field, unit]`, in C order.
    fn sums<'py>(
        &self,
        py: Python<'py>,
        table: PyReadonlyArray2<'py, f64>,
    ) -> PyResult<Object<'py>> {
        require(numpy::PyUntypedArrayMethods::is_c_contiguous(&*table))?;
        let table = table.as_slice()?;
        Ok(array(py, run(py, usize::MAX, || self.0.sums(table))?))
    }

    /// `places` holds each row's unit and cell, one after the other.
    fn cells<'py>(
        &self,
        py: Python<'py>,
        places: PyReadonlyArray1<'py, u32>,
        weights: Option<Object<'py>>,
        count: usize,
    ) -> PyResult<Object<'py>> {
        let (inputs, borrowed) = (Inputs::default(), places.as_slice()?.as_chunks::<2>().0);
        let mut places = memory::zeroed(borrowed.len())?;
        places.copy_from_slice(borrowed);
        let weights = weights.map(|weights| {
            PyResult::Ok(gathered(&inputs.column(&weights, Weight)?, places.len())?)
        });
        let entries = Entries { weights: weights.transpose()?, places };
        Ok(array(py, run(py, usize::MAX, || self.0.cells(&entries, count))?))
    }

    /// `units` and `weights` are those of the rows, from the highest value down.
    fn quantiles<'py>(
        &self,
        py: Python<'py>,
        units: PyReadonlyArray1<'py, u32>,
        weights: Option<PyReadonlyArray1<'py, f64>>,
        level: f64,
    ) -> PyResult<Object<'py>> {
        let (units, weights) =
            (units.as_slice()?, weights.as_ref().map(|w| w.as_slice()).transpose()?);
        Ok(array(py, run(py, usize::MAX, || self.0.quantiles(units, weights, level))?))
    }

    /// `units` holds each row's unit.
    fn areas<'py>(
        &self,
        scored: Scored<'py>,
        units: Object<'py>,
        options: Bound<'py, PyTuple>,
    ) -> PyResult<Object<'py>> {
        let (inputs, wanted) = (Inputs::default(), wanted(&options)?);
        let column = inputs.column(&units, Slot)?;
        let (entries, blocks) = on_scored(&scored, |input, rows| {
            let (ranked, _) = order::descending(input)?;
            let units = gathered::<i64>(&column, ranked.len())?;
            let weights = rows
                .weights
                .as_ref()
                .map(|weights| gathered::<f64>(weights, ranked.len()))
                .transpose()?;
            Entries::ranked(&ranked, &units, weights.as_deref(), wanted)
        })?;
        Ok(array(
            units.py(),
            run(units.py(), usize::MAX, || self.0.areas(&entries, blocks, wanted))?,
        ))
    }
}
