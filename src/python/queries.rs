//! Bindings of the rankings within queries.

use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFrozenSet, PyList, PySet, PyString, PyTuple};

use super::arrays::{Inputs, Lists, Object, Slots, array};
use super::calls::{run, unknown};
use super::objects::plain_integer;
use super::sums::finish;
use crate::input::item_lists::ItemLists;
use crate::ranking::queries::grouping;
use crate::ranking::queries::measures::{ANY_GRADE, Measure, Term};
use crate::ranking::queries::scorer::Measures;
use crate::ranking::queries::top_columns::best_columns;
use crate::runtime::fault::Argument::{Prediction, Slot, Truth, Weight};
use crate::runtime::fault::Fault;
use crate::runtime::{memory, parallel};
use crate::terms::retrieval::{Retrieval, of_one_list};
use crate::terms::scored_lists::ScoredLists;

/// A term's name, k, and the least relevant grade unless any above zero is.
type Named<'py> = (Bound<'py, PyString>, f64, Option<f64>);

fn measure((name, k, min_grade): &Named) -> PyResult<Measure> {
    let name = name.to_str()?;
    let term = Term::named(name).ok_or_else(|| unknown(name))?;
    Ok(Measure { term, k: *k, min_grade: min_grade.unwrap_or(ANY_GRADE) })
}

fn measures(named: &[Named]) -> PyResult<Measures> {
    Ok(Measures { list: named.iter().map(measure).collect::<PyResult<_>>()?, share_ties: true })
}

/// `term` is k, whether to normalise, and whether ties share their places.
#[pyfunction]
pub fn gain_sums<'py>(
    term: (f64, bool, bool),
    gains: Object<'py>,
    scores: Object<'py>,
    weights: Option<Object<'py>>,
    slots: Slots<'py>,
) -> PyResult<Object<'py>> {
    let (py, inputs) = (gains.py(), Inputs::default());
    let (items, scores) = inputs.pair(&gains, &scores)?;
    let (k, normalized, share_ties) = term;
    let term = if normalized { Term::Ndcg } else { Term::Dcg };
    let measures = Measures { list: vec![Measure { term, k, min_grade: ANY_GRADE }], share_ties };
    let gains = ItemLists { items, bounds: None };
    finish(py, ScoredLists::new(&gains, &scores, measures, 1)?, weights, slots, false)
}

/// `grades` has one for each item of `truth`. Without them, all have grade 1.
#[pyfunction]
pub fn list_sums<'py>(
    named: Named<'py>,
    truth: Lists<'py>,
    grades: Option<Object<'py>>,
    ranked: Lists<'py>,
    slots: Slots<'py>,
    per_row: bool,
) -> PyResult<Object<'py>> {
    let (py, inputs) = (truth.0.py(), Inputs::default());
    let (truth, ranked) = (inputs.lists(&truth, Truth)?, inputs.lists(&ranked, Prediction)?);
    let grades = grades.as_ref().map(|grades| inputs.column(grades, Truth)).transpose()?;
    let terms = Retrieval::new((&truth, grades.as_ref()), &ranked, measure(&named)?)?;
    finish(py, terms, None, slots, per_row)
}

/// The flat table `[query, field]`. With a `count`, `queries` has each row's query. Without one,
/// it has the bounds of the queries, whose rows lie together.
#[pyfunction]
pub fn query_scores<'py>(
    named: Vec<Named<'py>>,
    grades: Object<'py>,
    scores: Object<'py>,
    queries: Object<'py>,
    count: Option<usize>,
) -> PyResult<Object<'py>> {
    let (py, inputs) = (grades.py(), Inputs::default());
    let measures = measures(&named)?;
    let ((grades, scores), queries) =
        (inputs.pair(&grades, &scores)?, inputs.column(&queries, Slot)?);
    let Some(count) = count else {
        let (grades, fields) =
            (ItemLists { items: grades, bounds: Some(queries) }, measures.fields());
        return finish(py, ScoredLists::new(&grades, &scores, measures, fields)?, None, None, true);
    };
    let kernel = || grouping::scattered(&measures, (&grades, &scores), (&queries, count));
    Ok(array(py, run(py, scores.rows(), kernel)?))
}

/// Raises a fault at the first grade that one of the measures cannot take.
#[pyfunction]
pub fn check_grades<'py>(named: Vec<Named<'py>>, grades: Object<'py>) -> PyResult<()> {
    let (domain, inputs) = (measures(&named)?.grade_domain(), Inputs::default());
    let column = inputs.column(&grades, Truth)?;
    run(grades.py(), column.rows(), || domain.check_all(&column))
}

/// The bounds of the runs of equal integers, or None if the first ones are very short.
#[pyfunction]
pub fn run_bounds(ids: Object<'_>) -> PyResult<Option<Object<'_>>> {
    let (py, inputs) = (ids.py(), Inputs::default());
    let ids = inputs.column(&ids, Slot)?;
    let kernel = || match grouping::run_bounds(&ids) {
        Err(Fault::Unsuited) => Ok(None),
        bounds => bounds.map(Some),
    };
    Ok(run(py, ids.rows(), kernel)?.map(|bounds| array(py, bounds)))
}

#[pyfunction]
pub fn query_weights<'py>(
    weights: Object<'py>,
    queries: Object<'py>,
    count: usize,
) -> PyResult<Object<'py>> {
    let (py, inputs) = (weights.py(), Inputs::default());
    let (weights, queries) = (inputs.column(&weights, Weight)?, inputs.column(&queries, Slot)?);
    Ok(array(py, run(py, weights.rows(), || grouping::query_weights(&weights, &queries, count))?))
}

/// The flat table `[row, k]`.
#[pyfunction]
pub fn top_columns<'py>(
    scores: Object<'py>,
    k: usize,
    excluded: Option<Lists<'py>>,
) -> PyResult<Object<'py>> {
    let (py, inputs) = (scores.py(), Inputs::default());
    let scores = inputs.column(&scores, Prediction)?;
    let excluded = excluded.as_ref().map(|lists| inputs.lists(lists, Truth)).transpose()?;
    let cells = scores.rows().saturating_mul(scores.width());
    Ok(array(py, run(py, cells, || best_columns(&scores, k, excluded.as_ref()))?))
}

/// The keys and the values of dicts end to end, and their bounds. None unless all are dicts.
#[pyfunction]
pub fn split_dicts<'py>(
    rows: Bound<'py, PyList>,
) -> PyResult<Option<(Object<'py>, Object<'py>, Object<'py>)>> {
    let py = rows.py();
    let (keys, values, mut bounds) = (PyList::empty(py), PyList::empty(py), vec![0i64]);
    memory::reserve(&mut bounds, rows.len())?;
    for (index, row) in rows.iter().enumerate() {
        if index % 4096 == 64 {
            parallel::checkpoint()?;
        }
        let Ok(row) = row.cast::<PyDict>() else { return Ok(None) };
        for (key, value) in row {
            keys.append(key)?;
            values.append(value)?;
        }
        bounds.push(keys.len() as i64);
    }
    Ok(Some((keys.into_any(), values.into_any(), array(py, bounds))))
}

/// The first `limit` items of a list, a tuple or (if not `ordered`) a set.
fn items_of<'py>(list: &Object<'py>, ordered: bool, limit: usize) -> Option<Vec<Object<'py>>> {
    if let Ok(list) = list.cast_exact::<PyList>() {
        return memory::collect(list.iter().take(limit)).ok();
    }
    if let Ok(tuple) = list.cast_exact::<PyTuple>() {
        return memory::collect(tuple.iter().take(limit)).ok();
    }
    if let Ok(set) = list.cast_exact::<PySet>() {
        return memory::collect(set.iter()).ok().filter(|_| !ordered);
    }
    memory::collect(list.cast_exact::<PyFrozenSet>().ok()?.iter()).ok().filter(|_| !ordered)
}

/// A textbook measure of one query in Python's own containers, without the cost of making arrays.
/// None unless `k` is a plain int from zero up, and the items are all plain ints or all strings.
#[pyfunction]
pub fn textbook_score<'py>(
    is_average: bool,
    truth: &Object<'py>,
    ranked: &Object<'py>,
    k: &Object<'py>,
) -> Option<f64> {
    /// With its last byte first, which tells most ids apart without a call.
    fn text<'a>(item: &'a Object) -> Option<(Option<u8>, &'a str)> {
        let text = item.cast_exact::<PyString>().ok()?.to_str().ok()?;
        Some((text.bytes().last(), text))
    }
    let k = usize::try_from(plain_integer(k)?).ok()?;
    let term = if is_average { Term::TextbookAveragePrecision } else { Term::TextbookPrecision };
    let measure = Measure { term, k: k as f64, min_grade: ANY_GRADE };
    let (truth, ranked) = (items_of(truth, false, usize::MAX)?, items_of(ranked, true, k)?);
    match ranked.first()?.is_exact_instance_of::<PyString>() {
        true => of_one_list(measure, truth.iter().map(text), ranked.iter().map(text)),
        false => {
            of_one_list(measure, truth.iter().map(plain_integer), ranked.iter().map(plain_integer))
        }
    }
}
