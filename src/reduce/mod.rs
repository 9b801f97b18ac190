//! Additive summaries of rows. Each has one entry per *slot*: all rows, a group or a replicate.

pub mod bins;
pub mod counts;
mod dense_labels;
pub mod grouped_sums;
mod layout;
pub mod multilabel;
pub mod resample;
pub mod sums;
pub mod trapezoid;

use std::ops::Range;

use fearless_simd::{Simd, mask64x8, prelude::*};

use crate::input::column::{BLOCK, Block, Column};
use crate::input::labels::Window;
use crate::runtime::fault::{Result, both, require};
use crate::runtime::lanes::Lanes;

/// What any scan may take besides its two inputs: a weight and a slot for each row.
#[derive(Clone, Default)]
pub struct Rows<'a> {
    pub weights: Option<Column<'a>>,
    /// Each row's slot, and how many slots there are.
    pub slots: Option<(Column<'a>, usize)>,
    /// Probabilities, and a number of equal bins of them. Then slots are `[bin, slot]`.
    pub bins: Option<(Column<'a>, usize)>,
}

pub struct RowBuffers {
    weights: Block<f64>,
    slots: Block<u32>,
    bins: Option<Box<(Block<f64>, Block<u32>)>>,
}

impl Default for RowBuffers {
    fn default() -> Self {
        RowBuffers { weights: [0.0; BLOCK], slots: [0; BLOCK], bins: None }
    }
}

/// The weights and slots of one block.
#[derive(Clone, Copy)]
pub struct RowBlock<'b> {
    pub weights: Option<&'b [f64]>,
    pub slots: Option<&'b [u32]>,
}

impl Rows<'_> {
    pub fn slot_count(&self) -> usize {
        let count = |axis: &Option<(Column, usize)>| axis.as_ref().map_or(1, |(_, count)| *count);
        count(&self.slots).saturating_mul(count(&self.bins))
    }

    pub fn require_len(&self, rows: usize) -> Result<()> {
        let slots = self.slots.iter().chain(&self.bins).map(|(column, _)| column);
        let mut columns = self.weights.iter().chain(slots);
        require(columns.all(|column| column.rows() == rows && column.width() == 1))?;
        require(rows > 0 && (1..=1 << 30).contains(&self.slot_count()))
    }

    #[inline]
    pub fn read<'b>(
        &'b self,
        rows: Range<usize>,
        buffers: &'b mut RowBuffers,
    ) -> Result<RowBlock<'b>> {
        let weights = self.weights.as_ref().map(|column| {
            let weights = column.read(rows.clone(), 0, &mut buffers.weights);
            Domain::WEIGHT.check(column, rows.start, 0, weights).map(|()| weights)
        });
        let slots = self.slots.as_ref().map(|(column, count)| {
            let slots = Window::from_zero(*count).read(column, rows.clone(), &mut buffers.slots);
            slots.map(|slots| &*slots)
        });
        let (weights, slots) = both(weights.transpose(), slots.transpose())?;
        let Some((probabilities, count)) = &self.bins else {
            return Ok(RowBlock { weights, slots });
        };
        let (values, cells) =
            &mut **buffers.bins.get_or_insert_with(|| Box::new(([0.0; BLOCK], [0; BLOCK])));
        bins::find_bins(probabilities.read(rows.clone(), 0, values), *count, cells);
        let cells = &mut cells[..rows.len()];
        if let Some((slots, (_, slot_count))) = slots.zip(self.slots.as_ref()) {
            counts::combine(cells, *slot_count, slots);
        }
        Ok(RowBlock { weights, slots: Some(cells) })
    }
}

/// The values that an input may take: a closed range, perhaps without zero.
#[derive(Clone, Copy, PartialEq)]
pub struct Domain {
    low: f64,
    high: f64,
    without_zero: bool,
}

impl Domain {
    pub const FINITE: Domain = Domain::at_least(f64::MIN);
    /// Leaves room for sums over rows, and for products with their terms.
    const WEIGHT: Domain = Domain { high: 1e250, ..Domain::at_least(-1e250) };
    pub const NON_NEGATIVE: Domain = Domain::at_least(0.0);
    pub const POSITIVE: Domain = Domain::above(0.0);
    pub const PROBABILITY: Domain = Domain { high: 1.0, ..Domain::NON_NEGATIVE };
    pub const NON_ZERO: Domain = Domain { without_zero: true, ..Domain::FINITE };

    const fn at_least(low: f64) -> Self {
        Domain { low, high: f64::MAX, without_zero: false }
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
            crate::runtime::parallel::split(rows, 4096 / matrix.width().max(1))
                .try_for_each(|rows| self.read_rows(matrix, rows, buffer).map(|_| ()))
        };
        crate::runtime::parallel::map(
            crate::runtime::parallel::tasks(matrix.rows(), matrix.width(), 0),
            check,
        )
        .map(|_| ())
    }
}
