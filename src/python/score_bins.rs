//! The binding of bins of scores, which stay in Rust between batches.

use std::sync::Arc;

use pyo3::prelude::*;

use super::arrays::{Inputs, Object, array};
use super::calls::run;
use super::ranking::{Scored, gathered, on_scored};
use crate::input::column::Number;
use crate::ranking::score_bins::bounds::BOUND_FIELDS;
use crate::ranking::score_bins::{self, Bin, reading};
use crate::runtime::fault::{Argument, Fault, Result, require};
use crate::runtime::{memory, parallel};

type Shared = Arc<score_bins::ScoreBins>;

/// The bins of each slot.
#[pyclass(frozen, module = "briskmetrics._core")]
pub struct ScoreBins(Vec<Shared>);

fn values<T: Number>(vector: &Object) -> PyResult<Vec<T>> {
    let inputs = Inputs::default();
    let column = inputs.column(vector, Argument::Slot)?;
    Ok(gathered(&column, column.rows())?)
}

impl ScoreBins {
    fn slot(&self, slot: i64) -> Result<&Shared> {
        self.0.get(slot as usize).ok_or(Fault::Inconsistent)
    }

    fn derive(
        &self,
        py: Python,
        work: impl FnOnce() -> Result<Vec<Shared>> + Send,
    ) -> PyResult<Self> {
        run(py, self.bin_count(), work).map(ScoreBins)
    }
}

#[pymethods]
impl ScoreBins {
    /// `earlier` must be merged with the result in the end. It has no effect with slots.
    #[staticmethod]
    fn of(scored: Scored, earlier: Option<&ScoreBins>) -> PyResult<Self> {
        let earlier = earlier.and_then(|earlier| earlier.0.first()).map(|bins| &**bins);
        let slots = on_scored(&scored, |input, _| reading::read(input, earlier))?;
        Ok(ScoreBins(memory::collect(slots.into_iter().map(Arc::new))?))
    }

    /// Of all slots together.
    fn bin_count(&self) -> usize {
        self.0.iter().map(|slot| slot.bins().len()).sum()
    }

    /// The slots of `other` go to `places`, out of `count`.
    fn merged(&self, other: &ScoreBins, places: Object, count: usize) -> PyResult<Self> {
        let (py, places) = (places.py(), values::<i64>(&places)?);
        require(places.len() == other.0.len() && count <= self.0.len() + other.0.len())?;
        self.derive(py, || {
            let pairs = parallel::split(0..places.len(), places.len().div_ceil(64));
            let merged = parallel::map(pairs, |slots, (): &mut ()| {
                let merge = |slot: usize| match self.slot(places[slot]) {
                    Ok(own) => own.merged(&other.0[slot]).map(Arc::new),
                    Err(_) => Ok(other.0[slot].clone()),
                };
                slots.map(merge).collect::<Result<Vec<_>>>()
            })?;
            let mut slots = self.0.clone();
            slots.resize(count, Shared::default());
            for (&place, bins) in places.iter().zip(merged.into_iter().flatten()) {
                *slots.get_mut(place as usize).ok_or(Fault::Inconsistent)? = bins;
            }
            Ok(slots)
        })
    }

    fn pooled(&self, py: Python) -> PyResult<Self> {
        self.derive(py, || {
            let all = memory::collect(self.0.iter().map(|bins| &**bins))?;
            Ok(vec![Arc::new(score_bins::ScoreBins::total(&all)?)])
        })
    }

    fn taken(&self, slots: Object) -> PyResult<Self> {
        let slots = values::<i64>(&slots)?.into_iter().map(|slot| self.slot(slot).cloned());
        Ok(ScoreBins(slots.collect::<Result<_>>()?))
    }

    /// With the two classes exchanged.
    fn swapped(&self, py: Python) -> PyResult<Self> {
        self.derive(py, || self.0.iter().map(|bins| bins.swapped().map(Arc::new)).collect())
    }

    /// The flat table `[slot, field]`.
    fn bounds<'py>(&self, py: Python<'py>, second_is_positive: bool) -> PyResult<Object<'py>> {
        let table = run(py, self.bin_count(), || {
            let slots = self.0.iter().map(|bins| bins.bounds(second_is_positive.into()));
            memory::collect::<[f64; BOUND_FIELDS]>(slots)
        })?;
        Ok(array(py, table.into_flattened()))
    }

    /// Each slot's shift and number of bins. Each bin's place, whether it is mixed, and two weights.
    fn to_arrays<'py>(&self, py: Python<'py>) -> [Object<'py>; 5] {
        let bins = || self.0.iter().flat_map(|slot| slot.saved());
        [
            array(py, self.0.iter().map(|slot| slot.shift() as u8).collect()),
            array(py, self.0.iter().map(|slot| slot.saved().count() as u32).collect()),
            array(py, bins().map(|bin| bin.saved().0).collect()),
            array(py, bins().map(|bin| bin.saved().1).collect()),
            array(py, bins().flat_map(|bin| bin.weights).collect()),
        ]
    }

    #[staticmethod]
    fn from_arrays(arrays: [Object; 5]) -> PyResult<Self> {
        let [shifts, sizes, places, mixed, weights] = &arrays;
        let (shifts, sizes) = (values::<i64>(shifts)?, values::<i64>(sizes)?);
        let (places, mixed) = (values::<i64>(places)?, values::<i64>(mixed)?);
        let weights = values::<f64>(weights)?;
        let len = places.len();
        require(shifts.len() == sizes.len() && (mixed.len(), weights.len()) == (len, 2 * len))?;
        let rows = places.iter().zip(&mixed).zip(weights.as_chunks().0);
        let mut bins = rows.map(|((&place, &mixed), &pair)| Bin::restored(place, mixed != 0, pair));
        let slots = shifts.iter().zip(&sizes).map(|(&shift, &size)| {
            require(size as usize <= bins.len())?;
            let own = memory::collect(bins.by_ref().take(size as usize))?;
            score_bins::ScoreBins::restored(own, shift as u32).map(Arc::new)
        });
        let slots = slots.collect::<Result<_>>()?;
        require(bins.len() == 0)?;
        Ok(ScoreBins(slots))
    }
}
