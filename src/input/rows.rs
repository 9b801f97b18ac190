//! The weight and the slot of each row. A *slot* is what a row is summarised in: a group, a bin,
//! or both.

use std::ops::Range;

use super::bins;
use super::column::{BLOCK, Block, Column};
use super::domain::Domain;
use super::labels::Window;
use crate::runtime::fault::{Result, both, require};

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

    /// For kernels in which a weight stands for copies of its row.
    pub fn check_non_negative(&self) -> Result<()> {
        self.weights.iter().try_for_each(|weights| Domain::NON_NEGATIVE_WEIGHT.check_all(weights))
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
            combine(cells, *slot_count, slots);
        }
        Ok(RowBlock { weights, slots: Some(cells) })
    }
}

/// Turns each of `major` into its index in a table `[major, minor]`.
#[inline]
pub fn combine(major: &mut [u32], minor_len: usize, minor: &[u32]) {
    vectorized!({
        let minor_len = minor_len as u32;
        major.iter_mut().zip(minor).for_each(|(major, minor)| *major = *major * minor_len + minor);
    });
}
