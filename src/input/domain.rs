//! Checks that values are finite, or within a narrower range.

use std::ops::Range;

use fearless_simd::{Simd, mask64x8, prelude::*};

use super::column::Column;
use crate::runtime::fault::Result;
use crate::runtime::lanes::Lanes;
use crate::runtime::parallel;

/// The values that an input may take: a closed range, perhaps without zero.
#[derive(Clone, Copy, PartialEq)]
pub struct Domain {
    low: f64,
    high: f64,
    without_zero: bool,
}

impl Domain {
    pub const FINITE: Domain = Domain::at_least(f64::MIN);
    /// Minus infinity rules a class out.
    pub const LOGIT: Domain = Domain::at_least(f64::NEG_INFINITY);
    /// Leaves room for sums over rows, and for products with their terms.
    pub const WEIGHT: Domain = Domain { high: 1e250, ..Domain::at_least(-1e250) };
    pub const NON_NEGATIVE_WEIGHT: Domain = Domain { low: 0.0, ..Domain::WEIGHT };
    pub const NON_NEGATIVE: Domain = Domain::at_least(0.0);
    pub const POSITIVE: Domain = Domain::above(0.0);
    pub const PROBABILITY: Domain = Domain { high: 1.0, ..Domain::NON_NEGATIVE };
    pub const NON_ZERO: Domain = Domain { without_zero: true, ..Domain::FINITE };

    const fn at_least(low: f64) -> Self {
        Domain { low, high: f64::MAX, without_zero: false }
    }

    pub const fn from_zero_to(high: f64) -> Self {
        Domain { high, ..Domain::NON_NEGATIVE }
    }

    pub const fn above(bound: f64) -> Self {
        Domain::at_least(bound.next_up())
    }

    #[inline(always)]
    pub fn holds(self, value: f64) -> bool {
        (value >= self.low) & (value <= self.high) & !(self.without_zero & (value == 0.0))
    }

    /// Which lanes are within the range.
    #[inline(always)]
    pub fn lanes_in<S: Simd>(self, values: Lanes<S>) -> mask64x8<S> {
        values.simd_ge(self.low) & values.simd_le(self.high)
    }

    /// The place of the first value outside the domain.
    #[inline]
    pub fn first_outside(self, values: &[f64]) -> Option<usize> {
        // Floats from zero up are ordered like their bits, so one subtraction clears most values.
        let sign = if self.low == -self.high { i64::MIN } else { 0 };
        let doubts = vectorized!({
            let (kept, high) = (!sign, self.high.to_bits() as i64);
            let bits = values.iter().map(|value| value.to_bits() as i64 & kept);
            bits.fold(0, |doubts, bits| doubts | bits | high.wrapping_sub(bits))
        });
        let is_clear = doubts >= 0 && self.holds(0.0);
        if is_clear { None } else { values.iter().position(|&value| !self.holds(value)) }
    }

    /// Checks `values`, which were read from column `index` starting at `first_row`.
    #[inline]
    pub fn check(
        self,
        column: &Column,
        first_row: usize,
        index: usize,
        values: &[f64],
    ) -> Result<()> {
        self.first_outside(values).map_or(Ok(()), |at| Err(column.fault(first_row + at, index)))
    }

    /// Reads and checks whole rows of a matrix.
    pub fn read_rows<'b>(
        self,
        matrix: &'b Column,
        rows: Range<usize>,
        buffer: &'b mut Vec<f64>,
    ) -> Result<&'b [f64]> {
        let values = matrix.read_rows(rows.clone(), buffer)?;
        let fault = |at: usize| matrix.fault(rows.start + at / matrix.width(), at % matrix.width());
        self.first_outside(values).map_or(Ok(values), |at| Err(fault(at)))
    }

    /// Checks a whole input that no kernel is about to read.
    pub fn check_all(self, matrix: &Column) -> Result<()> {
        let check = |rows, buffer: &mut Vec<f64>| {
            parallel::split(rows, 4096 / matrix.width().max(1))
                .try_for_each(|rows| self.read_rows(matrix, rows, buffer).map(|_| ()))
        };
        parallel::map(parallel::tasks(matrix.rows(), matrix.width(), 0), check).map(|_| ())
    }
}
