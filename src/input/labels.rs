//! Whole-number columns read as table indices or as the two classes of a binary problem.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;

use crate::input::column::{BLOCK, Block, Column, Convert};
use crate::runtime::fault::{Fault, Result, both};
use crate::runtime::lanes::{Flags, ROUNDER};
use crate::runtime::{memory, parallel};

/// Stands for a value that is no label: a fraction, NaN, or a number that needs factorizing.
const NO_LABEL: i64 = i64::MIN;

#[inline(always)]
fn float_label(value: f64) -> i64 {
    let shifted = value + ROUNDER;
    let whole = (shifted - ROUNDER == value) & (value.abs() < ROUNDER / 4.0);
    let label = shifted.to_bits().wrapping_sub(ROUNDER.to_bits()) as i64;
    if whole { label } else { NO_LABEL }
}

/// Implements the parts of `Convert` that every reader of labels shares.
macro_rules! as_labels {
    () => {
        #[inline(always)]
        fn float(&mut self, value: f64) -> Self::Out {
            self.integer(float_label(value))
        }
        #[inline(always)]
        fn unsigned(&mut self, value: u64) -> Self::Out {
            self.integer(i64::try_from(value).unwrap_or(NO_LABEL))
        }
    };
}

#[derive(Clone, Copy)]
struct Label;

impl Convert for Label {
    type Out = i64;
    as_labels!();
    #[inline(always)]
    fn integer(&mut self, value: i64) -> i64 {
        value
    }
}

/// The fault at the first of `rows` whose label fails `accept`.
#[cold]
fn first_fault(
    column: &Column,
    rows: Range<usize>,
    index: usize,
    accept: impl Fn(i64) -> bool,
) -> Fault {
    let mut labels = [0; BLOCK];
    column.convert(rows.clone(), index, &mut labels, Label);
    let mut rows = rows.zip(labels);
    rows.find(|&(_, label)| label == NO_LABEL || !accept(label))
        .map_or(Fault::Inconsistent, |(row, _)| column.fault(row, index))
}

fn extremes(column: &Column, rows: Range<usize>) -> Result<(i64, i64)> {
    let (mut low, mut high) = (i64::MAX, i64::MIN);
    let mut labels = [0; BLOCK];
    for block in parallel::split(rows, BLOCK) {
        column.convert(block.clone(), 0, &mut labels, Label);
        let labels = &labels[..block.len()];
        (low, high) = vectorized!(labels.iter().fold((low, high), widen));
        if low == NO_LABEL {
            return Err(first_fault(column, block, 0, |_| true));
        }
    }
    Ok((low, high))
}

#[inline(always)]
fn widen((low, high): (i64, i64), label: &i64) -> (i64, i64) {
    (low.min(*label), high.max(*label))
}

/// The labels `first..first + len`, which index a table.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Window {
    pub first: i64,
    pub len: usize,
}

impl Window {
    pub fn from_zero(len: usize) -> Self {
        Window { first: 0, len }
    }

    fn spanning((low, high): (i64, i64), max_len: usize) -> Result<Self> {
        let len = usize::try_from(high.abs_diff(low)).map_or(usize::MAX, |n| n.saturating_add(1));
        let fits = len <= max_len.min(1 << 30) && low.unsigned_abs() < 1 << 30;
        fits.then_some(Window { first: low, len }).ok_or(Fault::Scattered)
    }

    fn around(columns: &[&Column], rows: Range<usize>) -> Result<(i64, i64)> {
        let mut all = Ok((i64::MAX, i64::MIN));
        for column in columns {
            all = both(all, extremes(column, rows.clone()))
                .map(|(a, b)| (a.0.min(b.0), a.1.max(b.1)));
        }
        all
    }

    /// The smallest window that holds every label of `columns`.
    pub fn exact(columns: &[&Column], max_len: usize) -> Result<Self> {
        let tasks = parallel::tasks(columns[0].rows(), 1, 0);
        let parts = parallel::map(tasks, |rows, ()| Window::around(columns, rows))?;
        let ends = parts.iter().flat_map(|(low, high)| [low, high]);
        Window::spanning(ends.fold((i64::MAX, i64::MIN), widen), max_len)
    }

    /// Runs `scan` with a window that holds every label. It is guessed from both ends of the
    /// input, so that one pass is usually enough.
    pub fn fit<R>(
        columns: &[&Column],
        max_len: usize,
        scan: impl Fn(Window) -> Result<R>,
    ) -> Result<R> {
        let rows = columns[0].rows();
        if rows <= 2 * BLOCK {
            return scan(Window::spanning(Window::around(columns, 0..rows)?, max_len)?);
        }
        let head = Window::around(columns, 0..BLOCK)?;
        let tail = Window::around(columns, rows - BLOCK..rows).unwrap_or(head);
        let (low, high) = (head.0.min(tail.0), head.1.max(tail.1));
        let mut guess = Window::spanning((low, high), max_len)?;
        // Rare classes hide from the sample, and so do the ends of a wide range.
        let margin = guess.len / 16;
        if guess.len + 2 * margin < max_len {
            guess.first -= margin as i64;
            guess.len = (guess.len + 2 * margin).max(2);
        }
        match scan(guess) {
            Err(Fault::Value { .. }) => scan(Window::exact(columns, max_len)?),
            result => result,
        }
    }

    /// Each row's place in the window.
    #[inline]
    pub fn read<'b>(
        &self,
        column: &Column,
        rows: Range<usize>,
        out: &'b mut Block<u32>,
    ) -> Result<&'b mut [u32]> {
        let out = &mut out[..rows.len()];
        self.read_into(column, rows, out).map(|()| out)
    }

    #[inline]
    pub fn read_into(&self, column: &Column, rows: Range<usize>, out: &mut [u32]) -> Result<()> {
        let offset =
            Offset { first: self.first, last: self.len as i64 - 1, outside: 0, narrow_outside: 0 };
        let offset = column.convert(rows.clone(), 0, out, offset);
        if offset.outside < 0 || offset.narrow_outside < 0 {
            let inside = |label: i64| (label.wrapping_sub(self.first) as u64) < self.len as u64;
            return Err(first_fault(column, rows, 0, inside));
        }
        Ok(())
    }
}

/// The entry of `table` for each code.
pub fn looked_up<T: Pod + Send + Sync>(table: &[T], codes: &Column) -> Result<Vec<T>> {
    const TASK_ROWS: usize = 1 << 16;
    let (window, mut out) = (Window::from_zero(table.len()), memory::zeroed(codes.rows())?);
    let tasks = parallel::split(0..codes.rows(), TASK_ROWS).zip(out.chunks_mut(TASK_ROWS));
    parallel::map(tasks, |(task, out), ()| {
        let mut places = [0; BLOCK];
        parallel::split(task, BLOCK).zip(out.chunks_mut(BLOCK)).try_for_each(|(block, out)| {
            let places = window.read(codes, block, &mut places)?;
            out.iter_mut().zip(places).for_each(|(out, place)| *out = table[*place as usize]);
            Ok(())
        })
    })?;
    Ok(out)
}

/// Labels outside the window set the sign bit of `outside` or `narrow_outside`.
#[derive(Clone, Copy)]
struct Offset {
    first: i64,
    last: i64,
    outside: i64,
    narrow_outside: i32,
}

impl Convert for Offset {
    type Out = u32;
    as_labels!();
    #[inline(always)]
    fn integer(&mut self, value: i64) -> u32 {
        let offset = value.wrapping_sub(self.first);
        self.outside |= offset | self.last.wrapping_sub(offset);
        offset as u32
    }
    #[inline(always)]
    fn narrow_integer(&mut self, value: i32) -> u32 {
        let offset = value.wrapping_sub(self.first as i32);
        self.narrow_outside |= offset | (self.last as i32).wrapping_sub(offset);
        offset as u32
    }
}

/// The first two different labels of column `index`, or its only one, in ascending order.
/// Those that `Classes` cannot take are faults.
pub fn first_two(column: &Column, index: usize) -> Result<Vec<i64>> {
    let mut labels = [0; BLOCK];
    let mut first = None;
    // A short look settles nearly every input.
    let head = column.rows().min(16);
    for rows in std::iter::once(0..head).chain(parallel::split(head..column.rows(), BLOCK)) {
        if rows.end % (1 << 20) == head && rows.start > 0 {
            parallel::checkpoint()?;
        }
        column.convert(rows.clone(), index, &mut labels, Label);
        let labels = &labels[..rows.len()];
        let first = *first.get_or_insert(labels.first().copied().unwrap_or(NO_LABEL));
        if i32::try_from(first).is_err() {
            return Err(column.fault(0, index));
        }
        if vectorized!(labels.iter().fold(0, |differ, label| differ | (label ^ first))) != 0 {
            let at = labels.iter().position(|&label| label != first).unwrap_or(0);
            return match labels[at] {
                second if i32::try_from(second).is_err() => {
                    Err(column.fault(rows.start + at, index))
                }
                second => Ok(vec![first.min(second), first.max(second)]),
            };
        }
    }
    Ok(first.into_iter().collect())
}

/// Splits rows into the positive class and the rest. A label beyond 32 bits matches no row.
#[derive(Clone, Copy)]
pub struct Classes {
    pub positive: i64,
    /// The only other label allowed, if any label will not do.
    pub negative: Option<i64>,
}

impl Classes {
    /// Labels of 64 bits where they lie, if only two are allowed.
    pub fn lend<'c>(
        &self,
        column: &'c Column,
        rows: &Range<usize>,
        index: usize,
    ) -> Option<Flags<'c>> {
        let narrow = |label: i64| i32::try_from(label).ok().map(i64::from);
        let (negative, positive) = (narrow(self.negative?)?, narrow(self.positive)?);
        Some(Flags { labels: column.lend(rows, index..index + 1)?, negative, positive })
    }

    /// 1 for each positive row and 0 for the others.
    #[inline]
    pub fn read<'b, T: Mark>(
        &self,
        column: &Column,
        rows: Range<usize>,
        index: usize,
        out: &'b mut Block<T>,
    ) -> Result<&'b mut [T]> {
        let positive = i32::try_from(self.positive).ok();
        let negative = self.negative.map(|label| label as i32);
        let flag = Flag::<T> {
            positive: positive.or(negative).unwrap_or(0),
            negative: negative.unwrap_or(0),
            others: 0,
            narrow_others: 0,
            mark: PhantomData,
        };
        let flag = column.convert(rows.clone(), index, out, flag);
        if negative.is_some() && (flag.others != 0 || flag.narrow_others != 0) {
            let allowed =
                |label| label == i64::from(flag.positive) || label == i64::from(flag.negative);
            return Err(first_fault(column, rows, index, allowed));
        }
        if positive.is_none() {
            out.fill(T::from_mask(0));
        }
        Ok(&mut out[..rows.len()])
    }
}

/// 1 from a mask of ones, and 0 from a mask of zeros.
pub trait Mark: Copy {
    fn from_mask(mask: i64) -> Self;
}

impl Mark for u32 {
    #[inline(always)]
    fn from_mask(mask: i64) -> u32 {
        mask as u32 & 1
    }
}

impl Mark for f64 {
    #[inline(always)]
    fn from_mask(mask: i64) -> f64 {
        f64::from_bits(mask as u64 & 1f64.to_bits())
    }
}

/// A label of neither class sets bits in `others` or `narrow_others`.
#[derive(Clone, Copy)]
struct Flag<T> {
    positive: i32,
    negative: i32,
    others: i64,
    narrow_others: i32,
    mark: PhantomData<T>,
}

impl<T: Mark> Convert for Flag<T> {
    type Out = T;
    as_labels!();
    #[inline(always)]
    fn integer(&mut self, value: i64) -> T {
        let positive = value == i64::from(self.positive);
        self.others |= if positive { 0 } else { value ^ i64::from(self.negative) };
        T::from_mask(-i64::from(positive))
    }
    #[inline(always)]
    fn narrow_integer(&mut self, value: i32) -> T {
        let positive = value == self.positive;
        self.narrow_others |= if positive { 0 } else { value ^ self.negative };
        T::from_mask(-i64::from(positive))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::fault::Argument::Truth;

    #[test]
    fn the_window_grows_to_a_label_that_the_sample_missed() {
        let mut labels = vec![0i64; 5000];
        labels[2500] = -7;
        let column = Column::from_slice(&labels, 1, Truth);
        let scan =
            |window: Window| window.read(&column, 2400..2600, &mut [0; BLOCK]).map(|_| window);
        assert_eq!(Window::fit(&[&column], 100, scan), Ok(Window { first: -7, len: 8 }));
        assert_eq!(Window::fit(&[&column], 4, scan), Err(Fault::Scattered));
    }

    #[test]
    fn a_third_label_is_a_fault_unless_any_will_do() {
        let column = Column::from_slice(&[1.0, -0.0, 2.0, 1e-30], 1, Truth);
        assert_eq!(first_two(&column, 0), Ok(vec![0, 1]));
        let read = |negative| {
            let classes = Classes { positive: 1, negative };
            classes.read(&column, 0..4, 0, &mut [0u32; BLOCK]).map(|_| ())
        };
        assert_eq!(read(Some(0)), Err(column.fault(2, 0)));
        assert_eq!(read(None), Ok(()));
    }
}
