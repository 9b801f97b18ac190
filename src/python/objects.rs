//! Python lists and string arrays turned into numbers.

use bytemuck::Pod;
use numpy::{
    Element, PyArrayDescrMethods, PyReadonlyArray1, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyFrozenSet, PyInt, PyList, PySet, PyString, PyTuple};
use pyo3::{Borrowed, ffi};

use super::arrays::{Inputs, Object, array, data};
use super::calls::run;
use crate::input::column::Column;
use crate::input::factorize::{self, Dictionary, Factors};
use crate::input::labels;
use crate::runtime::fault::{Argument, Fault, require};
use crate::runtime::{memory, parallel};

/// Each row's code, and each code's first row.
type Codes<'py> = (Object<'py>, Object<'py>);

fn codes<C: Element>(py: Python<'_>, factors: Factors<C>) -> Codes<'_> {
    (array(py, factors.codes), array(py, factors.first_rows))
}

/// Runs a kernel for codes of one byte, and again for wide ones if there are too many values.
macro_rules! narrowest_codes {
    ($py:expr, $rows:expr, $kernel:expr) => {{
        let narrow = || match $kernel {
            Err(Fault::Unsuited) => Ok(None),
            factors => factors.map(Some),
        };
        Ok(match run($py, $rows, narrow)? {
            Some(factors) => codes::<u8>($py, factors),
            None => codes::<i32>($py, run($py, $rows, || $kernel)?),
        })
    }};
}

#[derive(FromPyObject)]
pub enum CodeTable<'py> {
    U8(PyReadonlyArray1<'py, u8>),
    U16(PyReadonlyArray1<'py, u16>),
    U32(PyReadonlyArray1<'py, u32>),
}

#[pyfunction]
pub fn looked_up<'py>(table: CodeTable<'py>, codes: Object<'py>) -> PyResult<Object<'py>> {
    fn typed<'py, T: Element + Pod>(
        table: &PyReadonlyArray1<'py, T>,
        codes: &Column,
    ) -> PyResult<Object<'py>> {
        let (py, table) = (table.py(), table.as_slice()?);
        Ok(array(py, run(py, codes.rows(), || labels::looked_up(table, codes))?))
    }
    let inputs = Inputs::default();
    let codes = inputs.column(&codes, Argument::Truth)?;
    require(codes.width() == 1)?;
    match table {
        CodeTable::U8(table) => typed(&table, &codes),
        CodeTable::U16(table) => typed(&table, &codes),
        CodeTable::U32(table) => typed(&table, &codes),
    }
}

#[pyfunction]
pub fn factorize_numbers(values: Object<'_>) -> PyResult<Codes<'_>> {
    let inputs = Inputs::default();
    let column = inputs.column(&values, Argument::Truth)?;
    require(column.width() == 1)?;
    Ok(codes(values.py(), run(values.py(), column.rows(), || factorize::numbers(&column))?))
}

/// For a contiguous array of fixed-width strings.
#[pyfunction]
pub fn factorize_records(values: Bound<'_, PyUntypedArray>) -> PyResult<Codes<'_>> {
    let width = values.dtype().itemsize();
    require(values.is_c_contiguous() && width > 0 && !values.is_empty())?;
    // SAFETY: a contiguous array owns this many bytes, and `values` holds it.
    let bytes = unsafe { std::slice::from_raw_parts(data(&values), values.len() * width) };
    narrowest_codes!(values.py(), values.len(), factorize::records(bytes, width))
}

/// For texts that lie end to end in an array of bytes, each between two of `bounds`.
#[pyfunction]
pub fn factorize_texts<'py>(
    bytes: PyReadonlyArray1<'py, u8>,
    bounds: PyReadonlyArray1<'py, i64>,
) -> PyResult<Codes<'py>> {
    let (py, bytes, bounds) = (bytes.py(), bytes.as_slice()?, bounds.as_slice()?);
    let rows = bounds.len().saturating_sub(1);
    let text = |row: usize| bytes.get(bounds[row] as usize..bounds[row + 1] as usize);
    narrowest_codes!(py, rows, factorize::texts(rows, text))
}

/// Calls `visit` on the items of a list until it returns false, and says whether it never did.
/// `visit` must finish with an item before it runs any Python code, such as a signal handler.
#[inline(always)]
fn all_items<'py>(
    list: &Bound<'py, PyList>,
    mut visit: impl FnMut(&Object<'py>) -> PyResult<bool>,
) -> PyResult<bool> {
    for index in 0..list.len() {
        // SAFETY: the call checks the index, and the list keeps the item alive while this thread
        // holds the GIL (see `require_gil`) and runs no Python code. Counting references instead
        // would write to every item's memory.
        let item = unsafe {
            Borrowed::from_ptr_or_err(list.py(), ffi::PyList_GetItem(list.as_ptr(), index as isize))
        }?;
        if !visit(&item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The value of a plain `int` that fits.
#[inline(always)]
pub fn plain_integer(item: &Object) -> Option<i64> {
    let mut overflow = 0;
    // SAFETY: the object is an exact `int`, for which this call runs no code and cannot fail.
    let read = |item: &Bound<PyInt>| unsafe {
        ffi::PyLong_AsLongLongAndOverflow(item.as_ptr(), &raw mut overflow)
    };
    item.cast_exact::<PyInt>().ok().map(read).filter(|_| overflow == 0)
}

#[inline(always)]
fn all_as<'py, T: Element>(
    list: &Bound<'py, PyList>,
    read: impl Fn(&Object<'py>) -> Option<T>,
) -> PyResult<Option<Object<'py>>> {
    if list.is_empty() || read(&list.get_item(0)?).is_none() {
        return Ok(None);
    }
    let mut values = Vec::new();
    memory::reserve(&mut values, list.len())?;
    let complete =
        all_items(list, |item| Ok(read(item).map(|value| values.push(value)).is_some()))?;
    Ok(complete.then(|| array(list.py(), values)))
}

/// The array of a list of plain ints, floats or bools, or None for any other list.
#[pyfunction]
pub fn numbers_from_list<'py>(list: Bound<'py, PyList>) -> PyResult<Option<Object<'py>>> {
    if let Some(integers) = all_as(&list, plain_integer)? {
        return Ok(Some(integers));
    }
    if let Some(floats) =
        all_as(&list, |item| item.cast_exact::<PyFloat>().ok().map(|float| float.value()))?
    {
        return Ok(Some(floats));
    }
    all_as(&list, |item| item.cast_exact::<PyBool>().ok().map(|flag| flag.is_true()))
}

/// Codes for strings. Labels are mostly the same few objects, so recent ones are recognised by
/// their address, which is safe because they are kept alive.
struct Strings<'py> {
    dictionary: Dictionary,
    recent: [Option<(Object<'py>, u32)>; 256],
    misses: usize,
}

impl<'py> Strings<'py> {
    fn new() -> Self {
        Strings { dictionary: Dictionary::default(), recent: [const { None }; 256], misses: 0 }
    }

    #[inline(always)]
    fn code(&mut self, item: &Object<'py>) -> PyResult<Option<u32>> {
        let place = ((item.as_ptr() as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize;
        if let Some((known, code)) = &self.recent[place]
            && known.is(item)
        {
            return Ok(Some(*code));
        }
        if !item.is_exact_instance_of::<PyString>() && !item.is_instance_of::<PyString>() {
            return Ok(None);
        }
        // SAFETY: the type was checked just above.
        let text = unsafe { item.cast_unchecked::<PyString>() }.to_str()?;
        let code = self.dictionary.text(text.as_bytes())?;
        self.misses += 1;
        if self.recent[place].is_none() || self.misses.is_multiple_of(64) {
            self.recent[place] = Some((item.clone(), code));
        }
        Ok(Some(code))
    }
}

/// None unless every item is a string.
#[pyfunction]
pub fn factorize_strings(list: Bound<'_, PyList>) -> PyResult<Option<Codes<'_>>> {
    let mut strings = Strings::new();
    let mut factors = Factors::with_capacity(list.len())?;
    let complete = all_items(&list, |item| {
        Ok(strings.code(item)?.map(|code| factors.push(code)).transpose()?.is_some())
    })?;
    Ok(complete.then(|| codes(list.py(), factors)))
}

/// Collects the ids of lists that hold plain ints, or that hold strings.
struct Flattener<'py> {
    ids: Vec<i64>,
    strings: Strings<'py>,
    /// The first string with each code.
    names: Bound<'py, PyList>,
    has_integers: bool,
}

impl<'py> Flattener<'py> {
    #[inline(always)]
    fn push(&mut self, item: &Object<'py>) -> PyResult<bool> {
        let id = if let Some(integer) = plain_integer(item) {
            self.has_integers = true;
            integer
        } else if let Some(code) = self.strings.code(item)? {
            if code as usize == self.names.len() {
                self.names.append(item)?;
            }
            code.into()
        } else {
            return Ok(false);
        };
        memory::reserve(&mut self.ids, 1)?;
        self.ids.push(id);
        Ok(true)
    }

    fn push_all(&mut self, row: &Object<'py>, ordered: bool) -> PyResult<bool> {
        if let Ok(list) = row.cast_exact::<PyList>() {
            return all_items(list, |item| self.push(item));
        }
        let is_set =
            row.is_exact_instance_of::<PySet>() || row.is_exact_instance_of::<PyFrozenSet>();
        if !(row.is_exact_instance_of::<PyTuple>() || is_set && !ordered) {
            return Ok(false);
        }
        for item in row.try_iter()? {
            if !self.push(&item?)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// Ids, bounds, and the strings that the ids stand for. None unless all rows are lists, tuples
/// or (if not `ordered`) sets, and their items are all plain ints or all strings.
#[pyfunction]
pub fn flatten_lists<'py>(
    rows: Bound<'py, PyList>,
    ordered: bool,
) -> PyResult<Option<(Object<'py>, Object<'py>, Bound<'py, PyList>)>> {
    let mut flat = Flattener {
        ids: Vec::new(),
        strings: Strings::new(),
        names: PyList::empty(rows.py()),
        has_integers: false,
    };
    let mut bounds = vec![0i64];
    memory::reserve(&mut bounds, rows.len())?;
    for (index, row) in rows.iter().enumerate() {
        if index % 4096 == 64 {
            parallel::checkpoint()?;
        }
        if index == 64 {
            // Room for rows like the first ones saves copying. Failing to get it is no fault.
            let expected = flat.ids.len().min(1 << 14) * rows.len() / 56;
            memory::reserve(&mut flat.ids, expected).ok();
        }
        if !flat.push_all(&row, ordered)? || flat.has_integers && !flat.names.is_empty() {
            return Ok(None);
        }
        bounds.push(flat.ids.len() as i64);
    }
    Ok(Some((array(rows.py(), flat.ids), array(rows.py(), bounds), flat.names)))
}
