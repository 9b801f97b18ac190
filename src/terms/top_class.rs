//! The highest score in each row of a matrix, and its column.

use std::hint::select_unpredictable;
use std::ops::Range;

use bytemuck::Pod;
use half::f16;

use crate::input::column::{Column, Number, rows_at_once};
use crate::input::domain::Domain;
use crate::runtime::fault::{Fault, Result, require};
use crate::runtime::{memory, parallel};

/// Rows at least this wide are searched with vectors.
const WIDE: usize = 16;
/// Rows to read from each column in turn, where the matrix is stored by column.
const STRIP: usize = 2048;

/// Floats are compared as integer keys of their own width, which vectorises for every type and
/// puts NaN beyond the infinities, where a check of the extremes finds it.
pub trait Float: Number + Into<f64> {
    type Bits: Pod + Ord + Default + Send;
    /// Ordered like the floats, with one key for both zeros.
    fn key(self) -> Self::Bits;
    fn from_key(key: Self::Bits) -> Self;
}

macro_rules! float {
    ($($float:ty: $bits:ty),*) => {$(
        impl Float for $float {
            type Bits = $bits;
            #[inline(always)]
            fn key(self) -> $bits {
                let bits = self.to_bits() as $bits;
                if bits < 0 { <$bits>::MIN.wrapping_sub(bits) } else { bits }
            }
            #[inline(always)]
            fn from_key(key: $bits) -> Self {
                // The mapping is its own inverse.
                Self::from_bits(Self::from_bits(key as _).key() as _)
            }
        }
    )*};
}
float!(f16: i16, f32: i32, f64: i64);

/// For each row: the column of its first highest score, and the bits of that score.
pub fn top_classes<T: Float>(matrix: &Column, domain: Domain) -> Result<(Vec<i64>, Vec<T::Bits>)> {
    require((1..=u32::MAX as usize).contains(&matrix.width()))?;
    let (mut columns, mut tops) = (memory::zeroed(matrix.rows())?, memory::zeroed(matrix.rows())?);
    let is_by_column = matrix.is_by_column() || matrix.width() == 1;
    let step = if is_by_column { STRIP } else { rows_at_once(matrix.width()) };
    let size = (1usize << 17).div_ceil(matrix.width()).next_multiple_of(step);
    let outs = columns.chunks_mut(size).zip(tops.chunks_mut(size));
    let tasks = parallel::split(0..matrix.rows(), size).zip(outs);
    parallel::map(tasks, |(task, (columns, tops)), buffer: &mut Vec<T>| {
        let outs = columns.chunks_mut(step).zip(tops.chunks_mut(step));
        for (rows, (columns, tops)) in parallel::split(task, step).zip(outs) {
            let lowest = match is_by_column {
                true => by_column(matrix, &rows, buffer, columns, tops)?,
                false => by_row(matrix.read_rows(rows.clone(), buffer)?, columns, tops),
            };
            let highest = vectorized!(tops.iter().copied().fold(lowest, Ord::max));
            let value = |key| -> f64 { T::from_key(key).into() };
            if !domain.holds(value(lowest)) || !domain.holds(value(highest)) {
                return Err(first_fault(matrix, rows, domain));
            }
            // Logits may rule classes out, but not all of them.
            if value(lowest).is_infinite()
                && let Some(at) = tops.iter().position(|&top| top == lowest)
            {
                return Err(matrix.fault(rows.start + at, 0));
            }
            vectorized!(tops.iter_mut().for_each(|top| *top = bytemuck::cast(T::from_key(*top))));
        }
        Ok(())
    })?;
    Ok((columns, tops))
}

#[cold]
fn first_fault(matrix: &Column, rows: Range<usize>, domain: Domain) -> Fault {
    let mut buffer = Vec::new();
    parallel::split(rows, rows_at_once(matrix.width()))
        .find_map(|rows| domain.read_rows(matrix, rows, &mut buffer).err())
        .unwrap_or(Fault::Inconsistent)
}

/// Writes each row's highest key and its column, and returns the lowest key of all.
fn by_row<T: Float>(cells: &[T], columns: &mut [i64], tops: &mut [T::Bits]) -> T::Bits {
    if cells.len() / tops.len() >= WIDE {
        return vectorized!(by_wide_row(cells, columns, tops));
    }
    vectorized!({
        // A width that the compiler knows lets it work on several rows at once.
        match cells.len() / tops.len() {
            2 => each_row(cells, 2, columns, tops, top_of_narrow),
            3 => each_row(cells, 3, columns, tops, top_of_narrow),
            4 => each_row(cells, 4, columns, tops, top_of_narrow),
            width => each_row(cells, width, columns, tops, top_of_narrow),
        }
        cells.iter().fold(cells[0].key(), |lowest, cell| lowest.min(cell.key()))
    })
}

#[inline(always)]
fn each_row<T: Float>(
    cells: &[T],
    width: usize,
    columns: &mut [i64],
    tops: &mut [T::Bits],
    top_of: impl Fn(&[T]) -> (i64, T::Bits),
) {
    for ((row, column), top) in cells.chunks_exact(width).zip(columns).zip(tops) {
        (*column, *top) = top_of(row);
    }
}

#[inline(always)]
fn top_of_narrow<T: Float>(row: &[T]) -> (i64, T::Bits) {
    let (mut column, mut top) = (0, row[0].key());
    for (index, cell) in (1..).zip(&row[1..]) {
        column = select_unpredictable(cell.key() > top, index, column);
        top = top.max(cell.key());
    }
    (column, top)
}

#[inline(always)]
fn by_wide_row<T: Float>(cells: &[T], columns: &mut [i64], tops: &mut [T::Bits]) -> T::Bits {
    let mut lowest = cells[0].key();
    for ((row, column), top) in cells.chunks_exact(cells.len() / tops.len()).zip(columns).zip(tops)
    {
        let widen =
            |(low, high): (T::Bits, T::Bits), cell: &T| (low.min(cell.key()), high.max(cell.key()));
        (lowest, *top) = row.iter().fold((lowest, row[0].key()), widen);
        *column = first_with_key(row, *top) as i64;
    }
    lowest
}

/// Whole groups are compared at once, which vectorises where a search would not.
#[inline(always)]
fn first_with_key<T: Float>(row: &[T], key: T::Bits) -> usize {
    let first_in = |cells: &[T]| {
        let place = |(index, cell): (u32, &T)| if cell.key() == key { index } else { u32::MAX };
        (0..).zip(cells).map(place).fold(u32::MAX, u32::min) as usize
    };
    let (groups, rest) = row.as_chunks::<64>();
    let has_it = |group: &[T; 64]| group.iter().fold(false, |any, cell| any | (cell.key() == key));
    match groups.iter().position(has_it) {
        Some(group) => 64 * group + first_in(&groups[group]),
        None => (64 * groups.len() + first_in(rest)).min(row.len() - 1),
    }
}

/// Like `by_row`, but compares a strip of each column with the highest keys so far.
fn by_column<T: Float>(
    matrix: &Column,
    rows: &Range<usize>,
    buffer: &mut Vec<T>,
    columns: &mut [i64],
    tops: &mut [T::Bits],
) -> Result<T::Bits> {
    let buffer = memory::scratch(buffer, rows.len())?;
    let first = matrix.read(rows.clone(), 0, buffer);
    let mut lowest = vectorized!({
        tops.iter_mut().zip(first).for_each(|(top, cell)| *top = cell.key());
        tops.iter().copied().fold(tops[0], Ord::min)
    });
    for index in 1..matrix.width() {
        let cells = matrix.read(rows.clone(), index, buffer);
        lowest = vectorized!({
            let (mut lowest, index) = (lowest, index as i64);
            for ((cell, column), top) in cells.iter().zip(&mut *columns).zip(&mut *tops) {
                *column = select_unpredictable(cell.key() > *top, index, *column);
                *top = cell.key().max(*top);
                lowest = lowest.min(cell.key());
            }
            lowest
        });
    }
    Ok(lowest)
}
