//! Judgments and runs, from the text of a file, from dicts or from columns.

use std::io::Write;
use std::ops::Range;

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::{PyBytes, PyDict, PyFloat, PyList, PyString};

use super::arrays::{Object, array};
use super::calls::{Fault, run};
use super::objects::plain_integer;
use crate::input::trec::table::{Entry, Piece, Table, checked_value};
use crate::input::trec::text::{Format, parse};
use crate::ranking::queries::trec_order::{judgments, ranked};
use crate::runtime::fault::{self, Argument, require};
use crate::runtime::{memory, parallel};

enum Text {
    File(PyBackedBytes),
    Ids(Vec<u8>),
}

impl Text {
    fn bytes(&self) -> &[u8] {
        match self {
            Text::File(bytes) => bytes,
            Text::Ids(bytes) => bytes,
        }
    }
}

#[inline(always)]
fn append(text: &mut Vec<u8>, id: &[u8]) -> fault::Result<Range<usize>> {
    memory::reserve(text, id.len())?;
    text.extend_from_slice(id);
    Ok(text.len() - id.len()..text.len())
}

/// Appends a string, or an integer as a file would have it. None for any other object.
#[inline(always)]
fn append_id(text: &mut Vec<u8>, id: &Object) -> PyResult<Option<Range<usize>>> {
    if let Ok(id) = id.cast_exact::<PyString>().or_else(|_| id.cast::<PyString>()) {
        return Ok(Some(append(text, id.to_str()?.as_bytes())?));
    }
    let whole = plain_integer(id).map(i128::from).or_else(|| id.extract().ok());
    let Some(whole) = whole else { return Ok(None) };
    let start = text.len();
    memory::reserve(text, 40)?;
    write!(text, "{whole}")?;
    Ok(Some(start..text.len()))
}

#[inline(always)]
fn number(value: &Object) -> Option<f64> {
    value.cast_exact::<PyFloat>().map(|float| float.value()).or_else(|_| value.extract()).ok()
}

/// Codes, and the id that each stands for.
type Ids<'py> = (PyReadonlyArray1<'py, i64>, Bound<'py, PyList>);

#[pyclass(frozen, module = "briskmetrics._core")]
pub struct TrecTable {
    text: Text,
    table: Table,
    /// False for dicts whose keys are all plain strings.
    may_repeat: bool,
}

impl TrecTable {
    fn of(py: Python<'_>, text: Text, pieces: Vec<Piece>) -> PyResult<Self> {
        let table = run(py, text.bytes().len() / 8, || Table::new(text.bytes(), pieces))?;
        Ok(TrecTable { text, table, may_repeat: true })
    }
}

#[pymethods]
impl TrecTable {
    /// `format` is the number of fields, and the places of the document and its value.
    #[staticmethod]
    fn from_text(
        text: Bound<'_, PyBytes>,
        start: usize,
        format: (usize, usize, usize),
        is_grade: bool,
    ) -> PyResult<Self> {
        let (py, bytes) = (text.py(), text.as_bytes());
        let (fields, document, value) = format;
        let format = Format { fields, document, value, is_grade };
        let pieces = run(py, bytes.len() / 8, || parse(bytes, start, format))?;
        Self::of(py, Text::File(text.into()), pieces)
    }

    /// From the queries' ids and a dict for each. A fault's row and column count the queries and
    /// their entries, and its kind says what is bad: the "query", the "document" or the "value".
    #[staticmethod]
    fn from_dicts(
        queries: Vec<(Object<'_>, Bound<'_, PyDict>)>,
        is_grade: bool,
        py: Python<'_>,
    ) -> PyResult<Self> {
        let (mut text, mut piece, mut may_repeat) = (Vec::new(), Piece::default(), false);
        let entries = queries.iter().map(|(_, documents)| documents.len()).sum();
        piece.reserve(entries)?;
        memory::reserve(&mut text, 12 * entries)?;
        for (row, (query, documents)) in queries.iter().enumerate() {
            parallel::checkpoint()?;
            let fault = |kind: &'static str, column: usize| Fault::new_err((kind, 0, row, column));
            piece.begin(append_id(&mut text, query)?.ok_or_else(|| fault("query", 0))?)?;
            may_repeat |= !query.is_exact_instance_of::<PyString>();
            for (column, (id, value)) in documents.iter().enumerate() {
                may_repeat |= !id.is_exact_instance_of::<PyString>();
                let id = append_id(&mut text, &id)?.ok_or_else(|| fault("document", column))?;
                let value = number(&value).and_then(|value| checked_value(value, is_grade));
                piece.push(Entry::new(id, value.ok_or_else(|| fault("value", column))?)?)?;
            }
        }
        Ok(TrecTable { may_repeat, ..Self::of(py, Text::Ids(text), vec![piece])? })
    }

    /// A fault's row is that of a bad value, and its kind is as for `from_dicts`.
    #[staticmethod]
    fn from_columns(
        queries: Ids<'_>,
        documents: Ids<'_>,
        values: PyReadonlyArray1<'_, f64>,
        is_grade: bool,
    ) -> PyResult<Self> {
        let (py, values, mut text) = (values.py(), values.as_slice()?, Vec::new());
        let mut places = |names: &Bound<'_, PyList>, kind: &'static str| {
            let mut places = Vec::new();
            memory::reserve(&mut places, names.len())?;
            for name in names {
                places.push(append_id(&mut text, &name)?.ok_or(Fault::new_err((kind, 0, 0, 0)))?);
            }
            PyResult::Ok(places)
        };
        let (query_ids, ids) = (places(&queries.1, "query")?, places(&documents.1, "document")?);
        let (queries, documents) = (queries.0.as_slice()?, documents.0.as_slice()?);
        require(queries.len() == values.len() && documents.len() == values.len())?;
        let piece = run(py, values.len(), || {
            let place = |ids: &[Range<usize>], code: i64| {
                ids.get(code as usize).cloned().ok_or(fault::Fault::Inconsistent)
            };
            let mut piece = Piece::default();
            piece.reserve(values.len())?;
            for (row, &value) in values.iter().enumerate() {
                if row == 0 || queries[row] != queries[row - 1] {
                    piece.begin(place(&query_ids, queries[row])?)?;
                }
                let bad = fault::Fault::Value { argument: Argument::Truth, row, column: 0 };
                let value = checked_value(value, is_grade).ok_or(bad)?;
                piece.push(Entry::new(place(&ids, documents[row])?, value)?)?;
            }
            Ok(piece)
        })?;
        Self::of(py, Text::Ids(text), vec![piece])
    }

    fn __len__(&self) -> usize {
        self.table.queries.len()
    }

    /// The ids of the queries.
    fn queries(&self) -> Vec<String> {
        let ids = self.table.queries.iter().map(|query| &self.text.bytes()[query.id.clone()]);
        ids.map(|id| String::from_utf8_lossy(id).into_owned()).collect()
    }

    /// The ids of a query and of a document that it has twice, and the latter's place in the text.
    fn first_repeat(&self, py: Python<'_>) -> PyResult<Option<(String, String, usize)>> {
        if !self.may_repeat {
            return Ok(None);
        }
        let (text, shown) = (self.text.bytes(), |id| String::from_utf8_lossy(id).into_owned());
        let found = run(py, text.len() / 8, || self.table.first_repeat(text))?;
        Ok(found
            .map(|(query, own)| (shown(&text[query.id.clone()]), shown(own.id(text)), own.start)))
    }

    /// Of judgments: each one's place among those of its query, its grade, and the queries' bounds.
    fn graded<'py>(&self, py: Python<'py>) -> PyResult<(Object<'py>, Object<'py>, Object<'py>)> {
        let (mut items, mut grades, mut bounds) = (Vec::new(), Vec::new(), vec![0i64]);
        memory::reserve(&mut bounds, self.table.queries.len())?;
        for (number, query) in self.table.queries.iter().enumerate() {
            memory::reserve(&mut items, query.size())?;
            memory::reserve(&mut grades, query.size())?;
            for (place, entry) in (0i32..).zip(judgments(&self.table, number)) {
                items.push(place);
                grades.push(entry.value);
            }
            bounds.push(items.len() as i64);
        }
        Ok((array(py, items), array(py, grades), array(py, bounds)))
    }

    /// Of judgments: the items and the bounds of a run's ranked lists for their queries.
    fn ranked<'py>(
        &self,
        py: Python<'py>,
        other: &TrecTable,
    ) -> PyResult<(Object<'py>, Object<'py>)> {
        let sides = [self, other].map(|side| (&side.table, side.text.bytes()));
        let lists = run(py, other.text.bytes().len() / 8, || ranked(sides[0], sides[1]))?;
        Ok((array(py, lists.items), array(py, lists.bounds)))
    }
}
