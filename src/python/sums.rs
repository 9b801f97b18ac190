//! Bindings of the per-row terms. Each returns reduced fields or, with `per_row`, `[row, term]`.

use half::f16;
use numpy::Element;
use pyo3::prelude::*;

use super::arrays::{BinaryClasses, Inputs, Lists, Object, Slots, array, classes, fields, viewed};
use super::calls::{run, unknown};
use crate::input::column::{Column, Dtype};
use crate::input::domain::Domain;
use crate::reduce::reduction::Reduction;
use crate::reduce::sums;
use crate::runtime::fault::Argument::{Prediction, Truth};
use crate::runtime::fault::{Fault, require};
use crate::terms::calibration;
use crate::terms::class_scores::{ClassScores, ClassTerm};
use crate::terms::column_pairs::Pointwise;
use crate::terms::label_ranking::{LabelRanking, RankingTerm};
use crate::terms::term_list::TermList;
use crate::terms::top_class::{Float, top_classes};

pub fn finish<'py>(
    py: Python<'py>,
    terms: impl sums::Terms,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
    per_row: bool,
) -> PyResult<Object<'py>> {
    let work = terms.rows().saturating_mul(terms.row_cost());
    if per_row {
        return Ok(array(py, run(py, work, || sums::per_row(&terms))?));
    }
    let inputs = Inputs::default();
    let rows = inputs.rows(&weights, &slots)?;
    fields(py, run(py, work, || sums::reduce(&terms, &rows))?, &slots)
}

/// Pointwise terms, looked up once from each one's name and reduction.
#[pyclass(frozen, module = "briskmetrics._core")]
pub struct Terms(TermList);

#[pymethods]
impl Terms {
    #[new]
    fn new(terms: Vec<(String, String)>, parameter: f64) -> PyResult<Self> {
        let named = terms.iter().map(|(name, reduction)| match reduction.as_str() {
            "sum" => Ok((name.as_str(), Reduction::Sum)),
            "max" => Ok((name.as_str(), Reduction::Max)),
            "spread" => Ok((name.as_str(), Reduction::Spread)),
            "cospread" => Ok((name.as_str(), Reduction::Cospread)),
            other => Err(unknown(other)),
        });
        let list = TermList::new(&named.collect::<PyResult<Vec<_>>>()?, parameter);
        list.map(Terms).ok_or_else(|| unknown(&format!("{terms:?}")))
    }

    fn sums<'py>(
        &self,
        truth: Object<'py>,
        prediction: Object<'py>,
        binary: Option<BinaryClasses>,
        weights: Option<Object<'py>>,
        slots: Slots<'py>,
        per_row: bool,
    ) -> PyResult<Object<'py>> {
        let (py, inputs) = (truth.py(), Inputs::default());
        let (truth, prediction) = inputs.pair(&truth, &prediction)?;
        let terms = Pointwise::new(&truth, &prediction, binary.map(classes), &self.0)?;
        finish(py, terms, weights, slots, per_row)
    }
}

/// For equal bins of the probabilities, the flat table `[field, bin, slot]` of the terms "truth"
/// and "probability".
#[pyfunction]
pub fn calibration_sums<'py>(
    truth: Object<'py>,
    probabilities: Object<'py>,
    binary: BinaryClasses,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
    bins: usize,
) -> PyResult<Object<'py>> {
    let (py, inputs, classes) = (truth.py(), Inputs::default(), classes(binary));
    let (truth, probabilities) = &inputs.pair(&truth, &probabilities)?;
    let list = TermList::new(&[("truth", Reduction::Sum), ("probability", Reduction::Sum)], 0.0);
    let list = list.expect("both terms exist");
    let terms = Pointwise::new(truth, probabilities, Some(classes), &list)?;
    let mut rows = inputs.rows(&weights, &slots)?;
    rows.bins = Some((probabilities.clone(), bins));
    let is_plain = weights.is_none() && slots.is_none() && truth.width() == 1;
    let reduce = || match is_plain.then(|| calibration::in_bins(&terms, bins)) {
        None | Some(Err(Fault::Unsuited)) => sums::reduce(&terms, &rows),
        Some(table) => table,
    };
    Ok(array(py, run(py, truth.rows().max(rows.slot_count()), reduce)?))
}

/// `columns` is the first label, and the score column of each label from there on. Without
/// it, the labels are the numbers of the columns.
#[pyfunction]
pub fn class_score_sums<'py>(
    term: (String, f64),
    truth: Object<'py>,
    scores: Object<'py>,
    columns: Option<(i64, Vec<u32>)>,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<Object<'py>> {
    let term = match (term.0.as_str(), term.1) {
        ("log_loss", epsilon) => ClassTerm::LogLoss { epsilon },
        ("brier", _) => ClassTerm::Brier,
        ("hinge", _) => ClassTerm::Hinge,
        ("logit_loss", _) => ClassTerm::LogitLoss,
        ("top_k", k) => ClassTerm::TopK(k as usize, Domain::FINITE),
        ("top_k_of_logits", k) => ClassTerm::TopK(k as usize, Domain::LOGIT),
        ("nothing", _) => ClassTerm::Nothing,
        (other, _) => return Err(unknown(other)),
    };
    let (py, inputs) = (truth.py(), Inputs::default());
    let (truth, scores) = &inputs.pair(&truth, &scores)?;
    let (first_label, columns) =
        columns.as_ref().map_or((0, None), |(first, each)| (*first, Some(&each[..])));
    let terms = ClassScores { truth, scores, first_label, columns, term };
    finish(py, terms.checked()?, weights, slots, false)
}

#[pyfunction]
pub fn label_ranking_sums<'py>(
    term: &str,
    truth: Lists<'py>,
    scores: Object<'py>,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<Object<'py>> {
    let term = match term {
        "average_precision" => RankingTerm::AveragePrecision,
        "coverage" => RankingTerm::Coverage,
        "loss" => RankingTerm::Loss,
        other => return Err(unknown(other)),
    };
    let (py, inputs) = (scores.py(), Inputs::default());
    let scores = inputs.column(&scores, Prediction)?;
    let truth = inputs.indicator(&truth, scores.width(), Truth)?;
    finish(py, LabelRanking::new(&truth, &scores, term)?, weights, slots, false)
}

fn domain_named(name: &str) -> PyResult<Domain> {
    match name {
        "finite" => Ok(Domain::FINITE),
        "non_negative" => Ok(Domain::NON_NEGATIVE),
        "logit" => Ok(Domain::LOGIT),
        "probability" => Ok(Domain::PROBABILITY),
        other => Err(unknown(other)),
    }
}

/// Raises a fault at the first value outside the domain.
#[pyfunction]
pub fn check_values(values: Object<'_>, domain: &str) -> PyResult<()> {
    let (domain, inputs) = (domain_named(domain)?, Inputs::default());
    let column = inputs.column(&values, Truth)?;
    run(values.py(), column.rows() * column.width(), || domain.check_all(&column))
}

/// For each row, the column of its first highest score, and that score.
#[pyfunction]
pub fn top_class<'py>(scores: Object<'py>, domain: &str) -> PyResult<(Object<'py>, Object<'py>)> {
    fn typed<'py, T: Float<Bits: Element>>(
        py: Python<'py>,
        matrix: &Column,
        domain: Domain,
        type_name: &str,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        let cells = matrix.rows().saturating_mul(matrix.width());
        let (columns, bits) = run(py, cells, || top_classes::<T>(matrix, domain))?;
        Ok((array(py, columns), viewed(array(py, bits), type_name)?))
    }
    let (py, domain, inputs) = (scores.py(), domain_named(domain)?, Inputs::default());
    let matrix = inputs.column(&scores, Prediction)?;
    require(matrix.rows() > 0)?;
    if matrix.all(|dtype| dtype == Dtype::F16) {
        typed::<f16>(py, &matrix, domain, "float16")
    } else if matrix.all(|dtype| matches!(dtype, Dtype::F16 | Dtype::F32)) {
        typed::<f32>(py, &matrix, domain, "float32")
    } else {
        typed::<f64>(py, &matrix, domain, "float64")
    }
}

/// The area, and the first rows at which x rises and falls.
#[pyfunction]
pub fn trapezoid(x: Object<'_>, y: Object<'_>) -> PyResult<(f64, Option<usize>, Option<usize>)> {
    let (py, inputs) = (x.py(), Inputs::default());
    let (x, y) = inputs.pair(&x, &y)?;
    let found = run(py, x.rows(), || crate::reduce::trapezoid::trapezoids(&x, &y))?;
    Ok((found.area.value(), found.first_turns[0], found.first_turns[1]))
}
