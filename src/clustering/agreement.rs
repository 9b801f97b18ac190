//! What scores need of a contingency table: its pairs of rows, and its entropies.

use super::contingency::{COUNT, Cell, SLOT};
use super::logarithms::LogSum;
use crate::runtime::fault::{Fault, Result, require};
use crate::runtime::{memory, parallel};

/// Counts above this would not be exact as floats.
const MAX_ROWS: i64 = 1 << 53;

/// Occupied cells, ordered by slot.
pub struct Cells<'a> {
    pub cells: &'a [Cell],
    /// The numbers of slots, of true labels and of predicted labels.
    pub shape: [usize; 3],
}

/// One slot's cells with their margins.
pub struct Slot<'a> {
    pub cells: &'a [Cell],
    pub rows: i64,
    /// For each side, the rows of every label, and of only those that occur.
    totals: &'a [Vec<i64>; 2],
    pub sizes: &'a mut [Vec<i64>; 2],
}

impl Cells<'_> {
    /// What `visit` gives for each slot. Those without rows get the default.
    pub fn by_slot<T: Default>(&self, mut visit: impl FnMut(Slot) -> Result<T>) -> Result<Vec<T>> {
        let [slots, height, width] = self.shape;
        let mut found = memory::collect((0..slots).map(|_| T::default()))?;
        let mut totals = [memory::zeroed::<i64>(height)?, memory::zeroed(width)?];
        let (mut labels, mut sizes) = ([vec![], vec![]], [vec![], vec![]]);
        for side in 0..2 {
            memory::reserve(&mut labels[side], totals[side].len())?;
            memory::reserve(&mut sizes[side], totals[side].len())?;
        }
        for (number, cells) in self.cells.chunk_by(|a, b| a[SLOT] == b[SLOT]).enumerate() {
            if number % 1024 == 1023 {
                parallel::checkpoint()?;
            }
            let mut rows = 0;
            for &cell in cells {
                let is_inside = (0..3).all(|axis| (cell[axis] as usize) < self.shape[axis]);
                require(is_inside && (1..=MAX_ROWS - rows).contains(&cell[COUNT]))?;
                rows += cell[COUNT];
                for side in 0..2 {
                    let label = cell[1 + side] as usize;
                    if totals[side][label] == 0 {
                        labels[side].push(label);
                    }
                    totals[side][label] += cell[COUNT];
                }
            }
            for side in 0..2 {
                sizes[side].clear();
                sizes[side].extend(labels[side].iter().map(|&label| totals[side][label]));
            }
            let slot = Slot { cells, rows, totals: &totals, sizes: &mut sizes };
            *found.get_mut(cells[0][SLOT] as usize).ok_or(Fault::Inconsistent)? = visit(slot)?;
            for side in 0..2 {
                labels[side].drain(..).for_each(|label| totals[side][label] = 0);
            }
        }
        Ok(found)
    }

    /// For each slot, the ordered pairs of different rows that are together in neither labeling,
    /// only in the predicted one, only in the true one, and in both.
    pub fn pairs(&self) -> Result<Vec<[i128; 4]>> {
        let within = |rows: i64| i128::from(rows) * i128::from(rows - 1);
        self.by_slot(|slot| {
            let both: i128 = slot.cells.iter().map(|cell| within(cell[COUNT])).sum();
            let [truth, prediction]: [i128; 2] =
                slot.sizes.each_ref().map(|sizes| sizes.iter().copied().map(within).sum());
            let neither = within(slot.rows) + both - truth - prediction;
            Ok([neither, prediction - both, truth - both, both])
        })
    }

    /// For each slot, the mutual information, and the entropies of the true and the predicted
    /// labels, in nats. Then the numbers of true and of predicted labels.
    pub fn information(&self) -> Result<Vec<[f64; 5]>> {
        let mut logs = LogSum::default();
        self.by_slot(|Slot { cells, rows, totals, sizes }| {
            let mut entropies = sizes.each_ref().map(|sizes| {
                sizes.iter().for_each(|&size| logs.add(size as f64, [rows, 1], [size, 1]));
                logs.take() / rows as f64
            });
            // Where one labeling refines the other, scores of exactly 1 must not be lost to rounding.
            let mutual = match sizes.each_ref().map(|sizes| sizes.len() == cells.len()) {
                [true, true] => {
                    entropies[1] = entropies[0];
                    entropies[0]
                }
                [false, true] => entropies[0],
                [true, false] => entropies[1],
                [false, false] => {
                    for &[_, truth, prediction, count] in cells {
                        let margins = [totals[0][truth as usize], totals[1][prediction as usize]];
                        logs.add(count as f64, [count, rows], margins);
                    }
                    (logs.take() / rows as f64).clamp(0.0, entropies[0].min(entropies[1]))
                }
            };
            Ok([mutual, entropies[0], entropies[1], sizes[0].len() as f64, sizes[1].len() as f64])
        })
    }
}
