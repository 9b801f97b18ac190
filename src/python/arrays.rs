//! NumPy arrays in and out.

use std::cell::RefCell;

use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{
    Element, PyArray1, PyArrayDescrMethods, PyArrayMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use crate::input::column::{Column, Dtype, Piece};
use crate::input::item_lists::ItemLists;
use crate::input::labels::Classes;
use crate::input::rows::Rows;
use crate::reduce::multilabel::Indicator;
use crate::runtime::fault::{Argument, require};

pub type Object<'py> = Bound<'py, PyAny>;
/// Each row's slot and the number of slots.
pub type Slots<'py> = Option<(Object<'py>, usize)>;

/// The positive label, and the only other label allowed if there is just one.
pub type BinaryClasses = (i64, Option<i64>);

pub fn classes((positive, negative): BinaryClasses) -> Classes {
    Classes { positive, negative }
}

pub fn data(array: &Bound<'_, PyUntypedArray>) -> *const u8 {
    // SAFETY: the pointer is that of a live NumPy array.
    unsafe { (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast() }
}

fn piece(array: &Bound<'_, PyUntypedArray>) -> PyResult<(Piece, usize)> {
    let descriptor = array.dtype();
    let dtype = match (descriptor.kind(), descriptor.itemsize()) {
        _ if descriptor.is_native_byteorder() == Some(false) => None,
        (b'b', 1) => Some(Dtype::Bool),
        (b'i', 1) => Some(Dtype::I8),
        (b'i', 2) => Some(Dtype::I16),
        (b'i', 4) => Some(Dtype::I32),
        (b'i', 8) => Some(Dtype::I64),
        (b'u', 1) => Some(Dtype::U8),
        (b'u', 2) => Some(Dtype::U16),
        (b'u', 4) => Some(Dtype::U32),
        (b'u', 8) => Some(Dtype::U64),
        (b'f', 2) => Some(Dtype::F16),
        (b'f', 4) => Some(Dtype::F32),
        (b'f', 8) => Some(Dtype::F64),
        _ => None,
    };
    let (dtype, rows, width, row_stride, column_stride) =
        match (dtype, array.shape(), array.strides()) {
            (Some(dtype), &[rows], &[stride]) => (dtype, rows, 1, stride, stride),
            (Some(dtype), &[rows, width], &[down, across]) => (dtype, rows, width, down, across),
            _ => {
                return Err(PyTypeError::new_err(
                    "expected a native numeric array of 1 or 2 dimensions",
                ));
            }
        };
    Ok((Piece { data: data(array), dtype, rows, row_stride, column_stride }, width))
}

/// Makes columns, and keeps alive any arrays behind them that are not arguments themselves.
#[derive(Default)]
pub struct Inputs<'py>(RefCell<Vec<Object<'py>>>);

impl<'py> Inputs<'py> {
    /// From an array, or from an object whose `chunks` is a tuple of arrays.
    pub fn column<'a>(
        &'a self,
        object: &'a Object<'py>,
        argument: Argument,
    ) -> PyResult<Column<'a>> {
        let mut column = None::<Column>;
        let mut append = |array: &Bound<'py, PyUntypedArray>| -> PyResult<()> {
            let (piece, width) = piece(array)?;
            let column = column.get_or_insert_with(|| Column::empty(width, argument));
            require(column.width() == width)?;
            // SAFETY: the layout is NumPy's own, and `object` or `self` holds the array for `'a`.
            // Not writing to it meanwhile is the user's part: see `input::column`.
            unsafe { column.append(piece) };
            Ok(())
        };
        if let Ok(array) = object.cast() {
            append(array)?;
        } else {
            let chunks = object.getattr(intern!(object.py(), "chunks"))?.cast_into::<PyTuple>()?;
            chunks.iter().try_for_each(|chunk| append(chunk.cast()?))?;
            self.0.borrow_mut().push(chunks.into_any());
        }
        Ok(column.unwrap_or_else(|| Column::empty(1, argument)))
    }

    /// From the truth and the prediction.
    pub fn pair<'a>(
        &'a self,
        truth: &'a Object<'py>,
        prediction: &'a Object<'py>,
    ) -> PyResult<(Column<'a>, Column<'a>)> {
        Ok((self.column(truth, Argument::Truth)?, self.column(prediction, Argument::Prediction)?))
    }

    pub fn rows<'a>(
        &'a self,
        weights: &'a Option<Object<'py>>,
        slots: &'a Slots<'py>,
    ) -> PyResult<Rows<'a>> {
        let weights = weights.as_ref().map(|weights| self.column(weights, Argument::Weight));
        let slots = slots
            .as_ref()
            .map(|(codes, count)| PyResult::Ok((self.column(codes, Argument::Slot)?, *count)));
        Ok(Rows { weights: weights.transpose()?, slots: slots.transpose()?, bins: None })
    }

    pub fn lists<'a>(
        &'a self,
        (items, bounds): &'a Lists<'py>,
        argument: Argument,
    ) -> PyResult<ItemLists<'a>> {
        let bounds = bounds.as_ref().map(|bounds| self.column(bounds, argument)).transpose()?;
        Ok(ItemLists { items: self.column(items, argument)?, bounds })
    }

    /// Lists with bounds are the set labels of a sparse matrix; a matrix alone is dense.
    pub fn indicator<'a>(
        &'a self,
        lists: &'a Lists<'py>,
        width: usize,
        argument: Argument,
    ) -> PyResult<Indicator<'a>> {
        let lists = self.lists(lists, argument)?;
        Ok(match lists.bounds {
            Some(_) => Indicator::Sparse(lists, width),
            None => Indicator::Dense(lists.items),
        })
    }
}

/// Items, and perhaps the bounds of each list.
pub type Lists<'py> = (Object<'py>, Option<Object<'py>>);

/// A flat array. Large ones take over the vector's memory.
pub fn array<T: Element>(py: Python<'_>, values: Vec<T>) -> Object<'_> {
    match values.len() {
        ..512 => PyArray1::from_slice(py, &values).into_any(),
        _ => PyArray1::from_vec(py, values).into_any(),
    }
}

/// An array's memory as another dtype of the same size.
pub fn viewed<'py>(bits: Object<'py>, type_name: &str) -> PyResult<Object<'py>> {
    bits.call_method1(intern!(bits.py(), "view"), (type_name,))
}

/// A Python list. NumPy builds long ones, since it raises if memory runs out, where PyO3 panics.
pub fn list<'py, T: Element + IntoPyObject<'py>>(
    py: Python<'py>,
    values: Vec<T>,
) -> PyResult<Object<'py>> {
    match values.len() {
        ..512 => values.into_pyobject(py),
        _ => array(py, values).call_method0(intern!(py, "tolist")),
    }
}

/// A table `[field, slot]`: an array if there are slots, and else a list, which is quicker
/// to compute with.
pub fn fields<'py>(py: Python<'py>, table: Vec<f64>, slots: &Slots) -> PyResult<Object<'py>> {
    match slots {
        None => list(py, table),
        Some((_, slots)) => {
            let shape = [table.len() / slots, *slots];
            Ok(PyArray1::from_vec(py, table).reshape(shape)?.into_any())
        }
    }
}
