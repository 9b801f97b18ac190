//! Sums for a few slots, without compensation over short runs of rows, which is far quicker.
//! A row adds to four fields at once.

use fearless_simd::{dispatch, f64x2, f64x4, prelude::*};

use crate::input::column::{Ahead, BLOCK, Block};
use crate::runtime::compensated::Sum;
use crate::runtime::simd;

/// An addition to a cell must wait for the previous one. Consecutive rows therefore add to
/// different copies of their cell.
pub const COPIES: usize = 4;
/// Each copy then sums 1,024 values at most, which is off by less than 1e-13.
pub const RUN: usize = 1024 * COPIES;
const BLOCKS_PER_FLUSH: usize = RUN / BLOCK;

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Cell([f64; 4]);

pub struct GroupedSums {
    fields: usize,
    /// What each row of the current block adds to each field. The first two start as ones.
    columns: Vec<[Block<f64>; 4]>,
    /// `[four fields, slot]`.
    cells: Vec<[Cell; COPIES]>,
    blocks: usize,
}

impl GroupedSums {
    /// None unless the table fits the cache and there are many rows for each slot.
    pub fn suiting(rows: usize, slots: usize, fields: usize) -> Option<Self> {
        let quads = fields.div_ceil(4);
        (slots <= 256 && quads <= 64 && rows > 8 * slots.max(64)).then(|| {
            let mut columns = vec![[[0.0; BLOCK]; 4]; quads];
            columns[0][..2].fill([1.0; BLOCK]);
            let cells = vec![[Cell::default(); COPIES]; quads * slots];
            GroupedSums { fields, columns, cells, blocks: 0 }
        })
    }

    pub fn set(&mut self, field: usize, values: &Block<f64>, weights: Option<&[f64]>) {
        let column = &mut self.columns[field / 4][field % 4];
        vectorized!(match weights {
            None => *column = *values,
            Some(weights) => {
                let products = values.iter().zip(weights).map(|(value, weight)| value * weight);
                column.iter_mut().zip(products).for_each(|(out, product)| *out = product);
            }
        });
    }

    /// Adds the block that was `set`, and now and then moves all to the table `[slot, field]`.
    pub fn add(&mut self, slots: &[u32], ahead: Option<Ahead>, sums: &mut [Sum]) {
        let (passes, slot_count) = (self.columns.len(), self.cells.len() / self.columns.len());
        let (eights, rest) = slots.as_chunks::<8>();
        for (pass, (columns, cells)) in
            self.columns.iter().zip(self.cells.chunks_mut(slot_count)).enumerate()
        {
            dispatch!(simd::level(), simd => {
                let mut ahead = ahead.map(|ahead| ahead.share(pass, passes));
                for (first, slots) in (0..BLOCK).step_by(8).zip(eights) {
                    ahead.iter_mut().for_each(Ahead::step);
                    for pair in [0, 2, 4, 6] {
                        let field = |at: usize| f64x2::from_slice(simd, &columns[at][first + pair..][..2]);
                        let (left, right) = (field(0).interleave(field(1)), field(2).interleave(field(3)));
                        for (row, values) in (pair..).zip([left.0.combine(right.0), left.1.combine(right.1)]) {
                            let Cell(cell) = &mut cells[slots[row] as usize][row % COPIES];
                            (f64x4::from_slice(simd, cell) + values).store_slice(cell);
                        }
                    }
                }
            });
            for (row, &slot) in (8 * eights.len()..).zip(rest) {
                let Cell(cell) = &mut cells[slot as usize][0];
                cell.iter_mut().zip(columns).for_each(|(sum, column)| *sum += column[row]);
            }
        }
        self.blocks += 1;
        if self.blocks.is_multiple_of(BLOCKS_PER_FLUSH) {
            self.flush(sums);
        }
    }

    pub fn flush(&mut self, sums: &mut [Sum]) {
        let slot_count = self.cells.len() / self.columns.len();
        for (quad, cells) in self.cells.chunks_mut(slot_count).enumerate() {
            for (copies, sums) in cells.iter_mut().zip(sums.chunks_mut(self.fields)) {
                let [a, b, c, d] = std::mem::take(copies).map(|Cell(cell)| cell);
                for (at, sum) in sums[4 * quad..].iter_mut().take(4).enumerate() {
                    sum.add((a[at] + b[at]) + (c[at] + d[at]));
                }
            }
        }
    }
}
