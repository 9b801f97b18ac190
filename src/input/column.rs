//! Borrowed numeric input of any dtype, stride and alignment, read in blocks that stay in cache.
//!
//! A kernel asks for the type that it works on, so most are compiled once and not for each dtype.
//!
//! # Concurrent writes
//!
//! The memory belongs to the caller's arrays, and large calls read it without the GIL. Nothing may
//! write to those arrays, resize them or free them until the call returns, as with NumPy's own
//! functions. A write from another thread is a data race, which is undefined behaviour in Rust:
//! `lend` hands out slices that the compiler assumes do not change. As a precaution, kernels copy a
//! value before they check it and bounds-check every index, so in the builds that were tested such
//! a race gives a wrong number or an error. That is not a guarantee.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use half::f16;

use crate::runtime::fault::{Argument, Fault, Result};
use crate::runtime::lanes::ROUNDER;

/// Rows per block.
pub const BLOCK: usize = 256;
pub type Block<T> = [T; BLOCK];

/// Rows of a matrix to read at a time, so that they stay in cache.
pub fn rows_at_once(width: usize) -> usize {
    (2048 / width.max(1)).max(1)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dtype {
    Bool,
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    F32,
    F64,
}

/// Turns stored values into what a kernel works on.
pub trait Convert: Copy {
    type Out: Copy;
    fn float(&mut self, value: f64) -> Self::Out;
    fn integer(&mut self, value: i64) -> Self::Out;
    fn unsigned(&mut self, value: u64) -> Self::Out;

    #[inline(always)]
    fn narrow_integer(&mut self, value: i32) -> Self::Out {
        self.integer(value.into())
    }
}

/// A type that columns can be read as. Memory that already has it is lent, not copied.
pub trait Number: Pod {
    const DTYPE: Dtype;
    fn fill(column: &Column, rows: Range<usize>, index: usize, out: &mut [Self]);
}

#[derive(Clone, Copy)]
struct Cast<T>(PhantomData<T>);

macro_rules! number {
    ($($type:ty: $dtype:ident),*) => {$(
        impl Convert for Cast<$type> {
            type Out = $type;
            #[inline(always)]
            fn float(&mut self, value: f64) -> $type { value as $type }
            #[inline(always)]
            fn integer(&mut self, value: i64) -> $type { value as $type }
            #[inline(always)]
            fn unsigned(&mut self, value: u64) -> $type { value as $type }
            #[inline(always)]
            fn narrow_integer(&mut self, value: i32) -> $type { value as $type }
        }

        impl Number for $type {
            const DTYPE: Dtype = Dtype::$dtype;
            fn fill(column: &Column, rows: Range<usize>, index: usize, out: &mut [Self]) {
                if Self::DTYPE == Dtype::F64 && column.all(|dtype| dtype == Dtype::I64) {
                    let floats = bytemuck::cast_slice_mut(out);
                    if column.convert(rows.clone(), index, floats, SmallToFloat(0)).0 >> 52 == 0 {
                        return;
                    }
                }
                column.convert(rows, index, out, Cast::<$type>(PhantomData));
            }
        }
    )*};
}
number!(f64: F64, f32: F32, i64: I64);

impl Convert for Cast<f16> {
    type Out = f16;
    fn float(&mut self, value: f64) -> f16 {
        f16::from_f64(value)
    }
    fn integer(&mut self, value: i64) -> f16 {
        self.float(value as f64)
    }
    fn unsigned(&mut self, value: u64) -> f16 {
        self.float(value as f64)
    }
}

impl Number for f16 {
    const DTYPE: Dtype = Dtype::F16;
    fn fill(column: &Column, rows: Range<usize>, index: usize, out: &mut [Self]) {
        column.convert(rows, index, out, Cast::<f16>(PhantomData));
    }
}

/// Before AVX-512 no vector instruction turns an i64 into a float. This does, below 2^51, and
/// remembers in its high bits whether any value was larger.
#[derive(Clone, Copy)]
struct SmallToFloat(u64);

impl Convert for SmallToFloat {
    type Out = f64;
    #[inline(always)]
    fn float(&mut self, value: f64) -> f64 {
        value
    }
    #[inline(always)]
    fn integer(&mut self, value: i64) -> f64 {
        self.0 |= value.wrapping_add(1 << 51) as u64;
        f64::from_bits(ROUNDER.to_bits().wrapping_add_signed(value)) - ROUNDER
    }
    #[inline(always)]
    fn unsigned(&mut self, value: u64) -> f64 {
        value as f64
    }
}

/// Consecutive rows of a column that lie in one allocation. Strides are in bytes.
#[derive(Clone, Copy)]
pub struct Piece {
    pub data: *const u8,
    pub dtype: Dtype,
    pub rows: usize,
    pub row_stride: isize,
    pub column_stride: isize,
}

impl Piece {
    #[inline(always)]
    fn address(&self, row: usize, index: usize) -> *const u8 {
        let offset = row as isize * self.row_stride + index as isize * self.column_stride;
        self.data.wrapping_offset(offset)
    }
}

/// One column, or `width` of them side by side.
#[derive(Clone)]
pub struct Column<'a> {
    /// Each piece with the number of its first row.
    pieces: Vec<(usize, Piece)>,
    rows: usize,
    width: usize,
    argument: Argument,
    memory: PhantomData<&'a [u8]>,
}

// SAFETY: a column only reads, from memory that outlives it and that nothing writes meanwhile.
unsafe impl Send for Column<'_> {}
// SAFETY: as above.
unsafe impl Sync for Column<'_> {}

impl<'a> Column<'a> {
    pub fn empty(width: usize, argument: Argument) -> Self {
        Column { pieces: Vec::new(), rows: 0, width, argument, memory: PhantomData }
    }

    /// # Safety
    /// For `'a`, each of the piece's rows must have `width` readable values at its strides, and
    /// they must not be written to.
    pub unsafe fn append(&mut self, piece: Piece) {
        if piece.rows > 0 {
            self.pieces.push((self.rows, piece));
            self.rows += piece.rows;
        }
    }

    /// A column over whole rows of `width` values each.
    pub fn from_slice<T: Number>(values: &'a [T], width: usize, argument: Argument) -> Self {
        let mut column = Column::empty(width, argument);
        let piece = Piece {
            data: values.as_ptr().cast(),
            dtype: T::DTYPE,
            rows: values.len() / width,
            row_stride: (width * size_of::<T>()) as isize,
            column_stride: size_of::<T>() as isize,
        };
        // SAFETY: the rows lie inside `values`, which is borrowed for `'a`.
        unsafe { column.append(piece) };
        column
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether every piece has a dtype that passes `test`.
    pub fn all(&self, test: impl Fn(Dtype) -> bool) -> bool {
        self.pieces.iter().all(|(_, piece)| test(piece.dtype))
    }

    /// Whether a column's values lie closer together than a row's.
    pub fn is_by_column(&self) -> bool {
        self.pieces.iter().any(|(_, piece)| piece.row_stride.abs() < piece.column_stride.abs())
    }

    pub fn fault(&self, row: usize, column: usize) -> Fault {
        let argument = self.argument;
        Fault::Value { argument, row, column }
    }

    /// The piece that holds `row`, and the row's place in it.
    #[inline(always)]
    fn locate(&self, row: usize) -> (&Piece, usize) {
        if let [(_, only)] = &self.pieces[..] {
            return (only, row);
        }
        let index = self.pieces.partition_point(|(first, _)| *first <= row) - 1;
        let (first, piece) = &self.pieces[index];
        (piece, row - first)
    }

    /// Fills `out` from `rows` of column `index`, and returns the converter's final state.
    pub fn convert<C: Convert>(
        &self,
        mut rows: Range<usize>,
        index: usize,
        out: &mut [C::Out],
        mut converter: C,
    ) -> C {
        assert!(rows.end <= self.rows && index < self.width);
        let mut out = &mut out[..rows.len()];
        while !rows.is_empty() {
            let (piece, row) = self.locate(rows.start);
            let (now, later) = out.split_at_mut(rows.len().min(piece.rows - row));
            let run = Run {
                data: piece.address(row, index),
                stride: piece.row_stride,
                dtype: piece.dtype,
            };
            // SAFETY: `now` is no longer than the rest of the piece, and `index` is in range.
            converter = unsafe { run.convert(now, converter) };
            rows.start += now.len();
            out = later;
        }
        converter
    }

    /// The values of columns `indices` in `rows`, row after row, if memory holds them just so.
    #[inline(always)]
    pub fn lend<T: Number>(&self, rows: &Range<usize>, indices: Range<usize>) -> Option<&[T]> {
        assert!(rows.end <= self.rows && indices.end <= self.width);
        if rows.is_empty() || indices.is_empty() {
            return Some(&[]);
        }
        let (piece, row) = self.locate(rows.start);
        let data = piece.address(row, indices.start).cast::<T>();
        let fits = piece.dtype == T::DTYPE
            && row + rows.len() <= piece.rows
            && piece.row_stride == (indices.len() * size_of::<T>()) as isize
            && (indices.len() == 1 || piece.column_stride == size_of::<T>() as isize)
            && data.is_aligned();

        // SAFETY: these are aligned, adjacent values of type `T` inside one piece.
        fits.then(|| unsafe { std::slice::from_raw_parts(data, rows.len() * indices.len()) })
    }

    #[inline]
    pub fn read<'b, T: Number>(
        &'b self,
        rows: Range<usize>,
        index: usize,
        buffer: &'b mut [T],
    ) -> &'b [T] {
        self.lend(&rows, index..index + 1).unwrap_or_else(|| {
            let buffer = &mut buffer[..rows.len()];
            T::fill(self, rows, index, buffer);
            buffer
        })
    }

    /// The values of `rows` as one long column, if they are evenly spaced row after row.
    pub fn cells(&self, rows: &Range<usize>) -> Option<Column<'a>> {
        assert!(rows.start < rows.end && rows.end <= self.rows);
        let (piece, row) = self.locate(rows.start);
        let packed = piece.row_stride == self.width as isize * piece.column_stride;
        (packed && row + rows.len() <= piece.rows).then(|| {
            let mut cells = Column::empty(1, self.argument);
            let (data, rows) = (piece.address(row, 0), rows.len() * self.width);
            // SAFETY: the rows are evenly spaced, so these cells are exactly theirs.
            unsafe {
                cells.append(Piece { data, rows, row_stride: piece.column_stride, ..*piece })
            };
            cells
        })
    }

    /// All values of `rows`, row after row.
    pub fn read_rows<'b, T: Number>(
        &'b self,
        rows: Range<usize>,
        buffer: &'b mut Vec<T>,
    ) -> Result<&'b [T]> {
        if let Some(values) = self.lend(&rows, 0..self.width) {
            return Ok(values);
        }
        let out = crate::runtime::memory::scratch(buffer, rows.len().saturating_mul(self.width))?;
        let (mut start, mut rest) = (rows.start, &mut *out);
        while start < rows.end {
            let (piece, row) = self.locate(start);
            let count = (rows.end - start).min(piece.rows - row);
            let (now, later) = rest.split_at_mut(count * self.width);
            self.copy_rows(start..start + count, now);
            (start, rest) = (start + count, later);
        }
        Ok(out)
    }

    /// Fills `out` from rows of one piece.
    fn copy_rows<T: Number>(&self, rows: Range<usize>, out: &mut [T]) {
        if let Some(cells) = self.cells(&rows) {
            return T::fill(&cells, 0..out.len(), 0, out);
        }
        let mut block = [T::zeroed(); BLOCK];
        for part in crate::runtime::parallel::split(rows.clone(), BLOCK) {
            let out = &mut out[(part.start - rows.start) * self.width..];
            for index in 0..self.width {
                let values = self.read(part.clone(), index, &mut block);
                for (row, &value) in out.chunks_exact_mut(self.width).zip(values) {
                    row[index] = value;
                }
            }
        }
    }
}

/// Fetches the next block of two columns bit by bit during work on this one. Otherwise memory
/// and arithmetic would take turns.
#[derive(Clone, Copy)]
pub struct Ahead([(*const u8, isize); 2]);

impl Ahead {
    #[inline]
    pub fn after(rows: &Range<usize>, columns: [&Column; 2], index: usize) -> Self {
        Ahead(columns.map(|column| {
            let (piece, row) = column.locate(rows.start);
            (piece.address(row + rows.len(), index), 8 * piece.row_stride)
        }))
    }

    /// The share of one of several `passes` over a block.
    pub fn share(self, pass: usize, passes: usize) -> Self {
        if passes == 1 {
            return self;
        }
        Ahead(self.0.map(|(start, step)| {
            let step = step / passes as isize;
            (start.wrapping_offset(step * (pass * BLOCK / 8) as isize), step)
        }))
    }

    /// To be called once for every eight rows.
    #[inline(always)]
    pub fn step(&mut self) {
        for (address, step) in &mut self.0 {
            crate::runtime::simd::prefetch(*address);
            *address = address.wrapping_offset(*step);
        }
    }
}

/// Evenly spaced values of one dtype.
struct Run {
    data: *const u8,
    stride: isize,
    dtype: Dtype,
}

impl Run {
    /// # Safety
    /// The run must hold at least `out.len()` values.
    unsafe fn convert<C: Convert>(&self, out: &mut [C::Out], converter: C) -> C {
        macro_rules! each {
            ($type:ty, $method:ident, $widen:expr) => {{
                let mut converter = converter;
                let widen = $widen;
                let value_at = |data: *const u8, offset: isize| {
                    // SAFETY: offsets below belong to the first `out.len()` values.
                    widen(unsafe { data.offset(offset).cast::<$type>().read_unaligned() })
                };
                if self.stride == size_of::<$type>() as isize {
                    return vectorized!({
                        let (mut converter, data) = (converter, self.data);
                        for (i, out) in out.iter_mut().enumerate() {
                            let value = value_at(data, (i * size_of::<$type>()) as isize);
                            *out = converter.$method(value);
                        }
                        converter
                    });
                }
                for (i, out) in out.iter_mut().enumerate() {
                    *out = converter.$method(value_at(self.data, i as isize * self.stride));
                }
                converter
            }};
        }
        match self.dtype {
            // A NumPy bool may hold any byte.
            Dtype::Bool => each!(u8, narrow_integer, |byte| i32::from(byte != 0)),
            Dtype::I8 => each!(i8, narrow_integer, i32::from),
            Dtype::I16 => each!(i16, narrow_integer, i32::from),
            Dtype::I32 => each!(i32, narrow_integer, i32::from),
            Dtype::I64 => each!(i64, integer, i64::from),
            Dtype::U8 => each!(u8, narrow_integer, i32::from),
            Dtype::U16 => each!(u16, narrow_integer, i32::from),
            Dtype::U32 => each!(u32, integer, i64::from),
            Dtype::U64 => each!(u64, unsigned, u64::from),
            Dtype::F16 => each!(f16, float, f16::to_f64_const),
            Dtype::F32 => each!(f32, float, f64::from),
            Dtype::F64 => each!(f64, float, f64::from),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn column_over(bytes: &[u8], dtype: Dtype, start: usize, stride: isize) -> Column<'_> {
        let mut column = Column::empty(1, Argument::Truth);
        let piece = Piece {
            data: bytes.as_ptr().wrapping_add(start),
            dtype,
            rows: 3,
            row_stride: stride,
            column_stride: 0,
        };
        // SAFETY: each test passes a layout whose three rows lie inside `bytes`.
        unsafe { column.append(piece) };
        column
    }

    #[test]
    fn reads_unaligned_reversed_records() {
        let record = |x: f64| [&[9][..], &x.to_ne_bytes()].concat();
        let bytes = [record(1.5), record(2.5), record(3.5)].concat();
        let column = column_over(&bytes, Dtype::F64, 19, -9);
        assert_eq!(column.read(0..3, 0, &mut [0.0; 3]), [3.5, 2.5, 1.5]);
    }

    /// Each buffer ends with its last value, so that valgrind sees any read past it.
    #[test]
    fn reads_every_dtype_at_every_stride() {
        fn check<T: Pod>(dtype: Dtype, values: [T; 3]) {
            let size = size_of::<T>();
            for stride in [size, size + 3] {
                let mut bytes = vec![0xff; 1 + 2 * stride + size];
                for (row, value) in values.iter().enumerate() {
                    bytes[1 + row * stride..][..size].copy_from_slice(bytemuck::bytes_of(value));
                }
                let column = column_over(&bytes, dtype, 1, stride as isize);
                assert_eq!(column.read(0..3, 0, &mut [0.0f64; 3]), [1.0, 0.0, 1.0]);
                assert_eq!(column.read(1..3, 0, &mut [0i64; 3]), [0, 1]);
            }
        }
        check(Dtype::Bool, [1u8, 0, 1]);
        check(Dtype::I8, [1i8, 0, 1]);
        check(Dtype::I16, [1i16, 0, 1]);
        check(Dtype::I32, [1i32, 0, 1]);
        check(Dtype::I64, [1i64, 0, 1]);
        check(Dtype::U8, [1u8, 0, 1]);
        check(Dtype::U16, [1u16, 0, 1]);
        check(Dtype::U32, [1u32, 0, 1]);
        check(Dtype::U64, [1u64, 0, 1]);
        check(Dtype::F16, [f16::ONE, f16::ZERO, f16::ONE]);
        check(Dtype::F32, [1f32, 0.0, 1.0]);
        check(Dtype::F64, [1f64, 0.0, 1.0]);
    }

    #[test]
    fn lends_only_memory_that_fits() {
        let values: Vec<f64> = (0..6).map(f64::from).collect();
        let matrix = Column::from_slice(&values, 2, Argument::Truth);
        assert_eq!(matrix.lend::<f64>(&(1..3), 0..2).unwrap(), &values[2..]);
        assert_eq!(matrix.lend::<f64>(&(1..3), 1..2), None);
        assert_eq!(matrix.lend::<i64>(&(1..3), 0..2), None);
        let unaligned = column_over(bytemuck::cast_slice(&values), Dtype::F64, 1, 8);
        assert_eq!(unaligned.lend::<f64>(&(0..3), 0..1), None);
    }

    #[test]
    fn any_nonzero_byte_is_true() {
        let column = column_over(&[0, 1, 200], Dtype::Bool, 0, 1);
        assert_eq!(column.read(0..3, 0, &mut [0i64; 3]), [0, 1, 1]);
    }

    #[test]
    fn integers_of_any_size_become_floats() {
        for values in [[-5, 0, 1 << 50], [i64::MIN, 1 << 51, i64::MAX]] {
            let column = Column::from_slice::<i64>(&values, 1, Argument::Truth);
            assert_eq!(column.read(0..3, 0, &mut [0.0; 3]), values.map(|x| x as f64));
        }
    }

    #[test]
    fn reads_rows_across_pieces() {
        let mut column = Column::from_slice(&[1.0, 2.0, 3.0, 4.0], 2, Argument::Truth);
        let more = Column::from_slice(&[5.0f32, 6.0], 2, Argument::Truth);
        // SAFETY: the piece has two columns and is static.
        unsafe { column.append(more.pieces[0].1) };
        let mut buffer = Vec::<f64>::new();
        assert_eq!(column.read_rows(1..3, &mut buffer).unwrap(), [3., 4., 5., 6.]);
        assert_eq!(more.read_rows(0..1, &mut buffer).unwrap(), [5., 6.]);
        assert_eq!(column.read(0..3, 1, &mut [0.0; 3]), [2., 4., 6.]);
    }
}
