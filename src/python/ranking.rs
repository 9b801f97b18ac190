//! Bindings of the sweeps over ranked scores.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::PyTuple;

use super::arrays::{BinaryClasses, Inputs, Object, Slots, array, classes, fields, viewed};
use super::calls::{run, unknown};
use crate::input::column::{Column, Number};
use crate::input::domain::Domain;
use crate::input::rows::Rows;
use crate::ranking::correlation::{self, Coefficient};
use crate::ranking::order;
use crate::ranking::quantile_bins::{self, Standing};
use crate::ranking::rows::ScoredRows;
use crate::ranking::strategy::sweep;
use crate::ranking::sweep::{Mass, Position};
use crate::ranking::sweeps::areas::{AREA_FIELDS, Areas, Wanted};
use crate::ranking::sweeps::curve::{Keep, Shape, curve as trace_curve};
use crate::ranking::sweeps::kappa_cuts::best_cuts;
use crate::ranking::sweeps::operating_point::OperatingPoint;
use crate::ranking::sweeps::quantile::Quantile;
use crate::ranking::sweeps::threshold::{Best, Criterion};
use crate::runtime::fault::Argument::{Prediction, Truth};
use crate::runtime::fault::{Result, require};
use crate::runtime::memory;

/// Labels with their classes, or None if all rows are one class; scores; weights; slots.
pub type Scored<'py> =
    (Option<(Object<'py>, BinaryClasses)>, Object<'py>, Option<Object<'py>>, Slots<'py>);

/// Runs a kernel on scored rows, and also gives it the weights and slots.
pub fn on_scored<R: Send>(
    scored: &Scored,
    kernel: impl FnOnce(&ScoredRows, &Rows) -> Result<R> + Send,
) -> PyResult<R> {
    let ((labels, scores, weights, slots), inputs) = (scored, Inputs::default());
    let truth = labels.as_ref().map(|(labels, _)| inputs.column(labels, Truth)).transpose()?;
    let (py, scores, rows) =
        (scores.py(), inputs.column(scores, Prediction)?, inputs.rows(weights, slots)?);
    let input = ScoredRows::new(
        truth.as_ref().zip(labels.as_ref().map(|labels| classes(labels.1))),
        &scores,
        &rows,
    )?;
    run(py, scores.rows() * 4, || kernel(&input, &rows))
}

/// Scores from `Scale::score_bits`, viewed as their own type.
fn scores<'py>(py: Python<'py>, bits: Vec<i64>, type_name: &str) -> PyResult<Object<'py>> {
    viewed(array(py, bits), type_name)
}

/// From a tuple: whether average precision and KS are wanted, `max_fpr`, and perhaps an operating
/// point as a name and a target.
pub fn wanted(options: &Bound<'_, PyTuple>) -> PyResult<Wanted> {
    let (precision, ks, max_fpr, point): (_, _, _, Option<(PyBackedStr, f64)>) = match options.len()
    {
        3 => options.extract().map(|(precision, ks, max_fpr)| (precision, ks, max_fpr, None))?,
        _ => options.extract()?,
    };
    let point = point.map(|(name, target)| match &*name {
        _ if !Domain::PROBABILITY.holds(target) => {
            Err(PyValueError::new_err("the target of an operating point must be from 0 to 1"))
        }
        "sensitivity" => Ok(OperatingPoint::SensitivityAtSpecificity(target)),
        "precision" => Ok(OperatingPoint::PrecisionAtRecall(target)),
        other => Err(unknown(other)),
    });
    Ok(Wanted { precision, ks, max_fpr, point: point.transpose()? })
}

/// Each of `positions` is a slot's positive and negative weight above these rows, then in all.
#[pyfunction]
pub fn areas<'py>(
    scored: Scored<'py>,
    options: Bound<'py, PyTuple>,
    positions: Option<Vec<[f64; 4]>>,
) -> PyResult<Object<'py>> {
    let wanted = wanted(&options)?;
    let mass = |positive, negative| Mass { positive, negative };
    let position = |[a, b, c, d]: [f64; 4]| Position { above: mass(a, b), total: mass(c, d) };
    let positions: Option<Vec<_>> = positions.map(|all| all.into_iter().map(position).collect());
    let table = on_scored(&scored, |input, _| {
        let slots = sweep(input, &Areas::new(&wanted), positions.as_deref())?;
        let mut table = memory::zeroed(AREA_FIELDS * slots.len())?;
        for (slot, areas) in slots.iter().enumerate() {
            for (field, value) in areas.fields().into_iter().enumerate() {
                table[field * slots.len() + slot] = value;
            }
        }
        Ok(table)
    })?;
    fields(scored.1.py(), table, &scored.3)
}

/// Thresholds, true positives and false positives, each with the point above all scores.
#[pyfunction]
pub fn curve<'py>(
    scored: Scored<'py>,
    keep: &str,
    from_origin: bool,
    rising: bool,
) -> PyResult<[Object<'py>; 3]> {
    let keep = match keep {
        "all" => Keep::All,
        "turns" => Keep::Turns,
        "rises" => Keep::Rises,
        other => return Err(unknown(other)),
    };
    let trace = |input: &ScoredRows, _: &Rows| {
        Ok((trace_curve(input, Shape { keep, from_origin, rising })?, input.scale))
    };
    let (columns, scale) = on_scored(&scored, trace)?;
    let [thresholds, tp, fp] = columns.map(|column| array(scored.1.py(), column));
    Ok([viewed(thresholds, scale.type_name())?, tp, fp])
}

/// For each slot, the threshold; then the positive and negative weight at or above it, and in all.
#[pyfunction]
pub fn best_threshold<'py>(
    scored: Scored<'py>,
    criterion: &str,
) -> PyResult<(Object<'py>, Object<'py>)> {
    let criterion = match criterion {
        "top_left" => Criterion::TopLeft,
        "youden" => Criterion::Youden,
        "f1" => Criterion::F1,
        "mcc" => Criterion::Matthews,
        other => return Err(unknown(other)),
    };
    let (bits, table, scale) = on_scored(&scored, |input, _| {
        let slots = sweep(input, &Best::new(criterion), None)?;
        let mut table = memory::zeroed(4 * slots.len())?;
        for (slot, Best { above, total, .. }) in slots.iter().enumerate() {
            let weights = [above.positive, above.negative, total.positive, total.negative];
            (0..4).for_each(|field| table[field * slots.len() + slot] = weights[field]);
        }
        let bits = memory::collect(slots.iter().map(|best| input.scale.score_bits(best.key)))?;
        Ok((bits, table, input.scale))
    })?;
    let py = scored.1.py();
    Ok((scores(py, bits, scale.type_name())?, fields(py, table, &scored.3)?))
}

/// For each slot, the values just below and above the quantile; zeros if it has no weight.
#[pyfunction]
pub fn quantile<'py>(scored: Scored<'py>, level: f64) -> PyResult<Object<'py>> {
    let (bits, scale) = on_scored(&scored, |input, _| {
        let slots = sweep(input, &Quantile::new(level), None)?;
        let bits = |slot: &Quantile| {
            slot.keys().map_or([0; 2], |keys| keys.map(|key| input.scale.score_bits(key)))
        };
        Ok((memory::collect(slots.iter().map(bits))?.into_flattened(), input.scale))
    })?;
    scores(scored.1.py(), bits, scale.type_name())
}

#[pyfunction]
pub fn placements<'py>(scored: Scored<'py>) -> PyResult<Object<'py>> {
    Ok(array(scored.1.py(), on_scored(&scored, |input, _| order::placements(input))?))
}

/// For bins of equal weight, the flat table `[field, bin, slot]`. Each of `positions` is the
/// fields of a slot's `Standing`.
#[pyfunction]
pub fn quantile_calibration_sums<'py>(
    scored: Scored<'py>,
    bins: usize,
    positions: Option<Vec<[f64; 4]>>,
) -> PyResult<Object<'py>> {
    let standing = |[above, total, lightest, next_score]: [f64; 4]| Standing {
        above,
        total,
        lightest,
        next_score,
    };
    let standings: Option<Vec<_>> = positions.map(|all| all.into_iter().map(standing).collect());
    let table =
        on_scored(&scored, |input, _| quantile_bins::sums(input, bins, standings.as_deref()))?;
    Ok(array(scored.1.py(), table))
}

fn correlate<'py>(
    coefficient: Coefficient,
    (truth, prediction): (Object<'py>, Object<'py>),
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<Object<'py>> {
    let (py, inputs) = (truth.py(), Inputs::default());
    let (truth, prediction) = inputs.pair(&truth, &prediction)?;
    let rows = inputs.rows(&weights, &slots)?;
    let kernel = || correlation::correlate(coefficient, [&truth, &prediction], &rows);
    fields(py, run(py, truth.rows().saturating_mul(8), kernel)?, &slots)
}

/// The rows, their weight and Spearman's rho.
#[pyfunction]
pub fn spearman<'py>(
    truth: Object<'py>,
    prediction: Object<'py>,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<Object<'py>> {
    correlate(Coefficient::Spearman, (truth, prediction), weights, slots)
}

/// The rows, their weight and Kendall's tau-b.
#[pyfunction]
pub fn kendall<'py>(
    truth: Object<'py>,
    prediction: Object<'py>,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<Object<'py>> {
    correlate(Coefficient::Kendall, (truth, prediction), weights, slots)
}

/// All values of a column, for kernels that visit rows out of order.
pub fn gathered<T: Number>(column: &Column, rows: usize) -> Result<Vec<T>> {
    require((column.rows(), column.width()) == (rows, 1))?;
    let mut values = memory::zeroed(rows)?;
    T::fill(column, 0..rows, 0, &mut values);
    Ok(values)
}

/// For each cut, the scores just below and above it, and how many distinct scores are above it
/// and in all. Where no score lies on one side, the nearest one stands in.
#[pyfunction]
pub fn kappa_cuts<'py>(
    scored: Scored<'py>,
    truth: Object<'py>,
    ratings: Vec<f64>,
) -> PyResult<(Object<'py>, Vec<usize>, usize)> {
    let inputs = Inputs::default();
    let column = inputs.column(&truth, Truth)?;
    let (cuts, keys, scale) = on_scored(&scored, |input, rows| {
        let (ranked, keys) = order::descending(input)?;
        let truth = gathered::<f64>(&column, ranked.len())?;
        let weights = rows
            .weights
            .as_ref()
            .map(|weights| gathered::<f64>(weights, ranked.len()))
            .transpose()?;
        let rated = memory::collect(ranked.iter().map(|row| {
            let at = row.row as usize;
            (row.block as usize, truth[at], weights.as_ref().map_or(1.0, |weights| weights[at]))
        }))?;
        Ok((best_cuts(rated.iter().copied(), keys.len(), &ratings)?, keys, input.scale))
    })?;
    let sides = cuts.iter().flat_map(|&cut| [cut.min(keys.len() - 1), cut.max(1) - 1]);
    let bits = sides.map(|block| scale.score_bits(keys[block])).collect();
    Ok((scores(truth.py(), bits, scale.type_name())?, cuts, keys.len()))
}
