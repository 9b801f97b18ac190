//! Counts over two indicator matrices, dense or sparse.

use std::ops::Range;

use super::counts::{Cell, merge_tables};
use super::dense_labels::{DensePair, FlagBuffers};
use crate::input::column::{BLOCK, Column};
use crate::input::item_lists::{ItemLists, ListBlock, ListBuffers};
use crate::input::rows::{RowBuffers, Rows};
use crate::runtime::fault::{Result, both, require};
use crate::runtime::{memory, parallel};

/// The labels that are set in each row.
pub enum Indicator<'a> {
    /// Zeros and ones.
    Dense(Column<'a>),
    /// Distinct label numbers, and how many labels there are.
    Sparse(ItemLists<'a>, usize),
}

#[derive(Default)]
pub struct IndicatorBuffers {
    flags: FlagBuffers,
    lists: ListBuffers,
}

impl Indicator<'_> {
    pub fn shape(&self) -> (usize, usize) {
        match self {
            Indicator::Dense(matrix) => (matrix.rows(), matrix.width()),
            Indicator::Sparse(lists, width) => (lists.len(), *width),
        }
    }

    /// Values to read per row.
    fn row_cost(&self) -> usize {
        match self {
            Indicator::Dense(matrix) => matrix.width(),
            Indicator::Sparse(lists, _) => lists.mean_len(),
        }
    }

    /// Every label in the result is below the width.
    pub fn read<'b>(
        &'b self,
        rows: Range<usize>,
        buffers: &'b mut IndicatorBuffers,
    ) -> Result<ListBlock<'b>> {
        let matrix = match self {
            Indicator::Dense(matrix) => matrix,
            Indicator::Sparse(lists, width) => {
                return lists.read_below(rows, *width, &mut buffers.lists);
            }
        };
        let (width, IndicatorBuffers { flags, lists }) = (matrix.width(), buffers);
        let flags = flags.read(matrix, rows.clone())?;
        let items = memory::scratch(&mut lists.items, flags.len())?;
        let bounds = memory::scratch(&mut lists.bounds, rows.len() + 1)?;
        let mut count = 0;
        bounds[0] = 0;
        for (row, end) in flags.chunks_exact(width).zip(&mut bounds[1..]) {
            for (label, &flag) in row.iter().enumerate() {
                items[count] = label as i64;
                count += flag as usize;
            }
            *end = count as i64;
        }
        Ok(ListBlock { items, bounds })
    }
}

pub struct IndicatorPair<'a> {
    pub truth: &'a Indicator<'a>,
    pub prediction: &'a Indicator<'a>,
}

#[derive(Default)]
struct Buffers {
    truth: IndicatorBuffers,
    prediction: IndicatorBuffers,
    /// For each label, one more than the last row in which it was true.
    true_after: Vec<usize>,
}

impl IndicatorPair<'_> {
    fn row_cost(&self) -> Result<usize> {
        require(self.truth.shape() == self.prediction.shape() && self.truth.shape().1 > 0)?;
        Ok(self.truth.row_cost() + self.prediction.row_cost() + 4)
    }

    fn dense(&self) -> Option<DensePair<'_>> {
        match (self.truth, self.prediction) {
            (Indicator::Dense(truth), Indicator::Dense(prediction)) => {
                DensePair::new(truth, prediction)
            }
            _ => None,
        }
    }

    /// Calls `visit` with each row's place in `block`, its true labels, its predicted labels,
    /// and for each label 1 if it is true in this row.
    #[inline(always)]
    fn each_row(
        &self,
        block: Range<usize>,
        buffers: &mut Buffers,
        mut visit: impl FnMut(usize, &[i64], &[i64], IsTrue),
    ) -> Result<()> {
        let true_after = memory::scratch(&mut buffers.true_after, self.truth.shape().1)?;
        for part in parallel::split(block.clone(), 8192 / self.row_cost()?) {
            let truth = self.truth.read(part.clone(), &mut buffers.truth);
            let (truth, prediction) =
                both(truth, self.prediction.read(part.clone(), &mut buffers.prediction))?;
            for (i, row) in part.enumerate() {
                truth.list(i).iter().for_each(|&label| true_after[label as usize] = row + 1);
                visit(
                    row - block.start,
                    truth.list(i),
                    prediction.list(i),
                    IsTrue(true_after, row + 1),
                );
            }
        }
        Ok(())
    }

    /// `[field, label, slot]`, with the weights of hits, of true and of predicted labels.
    pub fn label_counts<C: Cell>(&self, rows: &Rows) -> Result<Vec<f64>> {
        let ((len, labels), slots) = (self.truth.shape(), rows.slot_count());
        rows.require_len(len)?;
        if let Some(dense) = self.dense().filter(|_| rows.weights.is_none() && rows.slots.is_none())
        {
            return dense.label_counts();
        }
        let size = memory::table_len::<C>(&[3, labels, slots])?;
        let fill = |task, (buffers, row_buffers): &mut (Buffers, RowBuffers)| {
            // Per label and slot: true, predicted wrongly, predicted rightly.
            let mut table = memory::zeroed::<C>(size)?;
            for block in parallel::split(task, BLOCK) {
                let row_block = rows.read(block.clone(), row_buffers)?;
                self.each_row(block, buffers, |i, truth, prediction, is_true| {
                    let weight = row_block.weights.map_or(1.0, |weights| weights[i]);
                    let slot = row_block.slots.map_or(0, |slots| slots[i] as usize);
                    let cell = |label: i64| (label as usize * slots + slot) * 3;
                    truth.iter().for_each(|&label| table[cell(label)].add(weight));
                    for &label in prediction {
                        table[cell(label) + 1 + is_true.count(label)].add(weight);
                    }
                })?;
            }
            Ok(table)
        };
        let table =
            merge_tables(parallel::map(parallel::tasks(len, self.row_cost()?, size), fill)?);
        let mut out = memory::zeroed(size)?;
        for (at, &[actual, mut predicted, hits]) in table.as_chunks::<3>().0.iter().enumerate() {
            predicted.merge(hits);
            for (field, cell) in [hits, actual, predicted].into_iter().enumerate() {
                out[field * labels * slots + at] = cell.weight();
            }
        }
        Ok(out)
    }

    /// For each row: how many labels are hits, true and predicted.
    pub fn row_counts(&self) -> Result<Vec<[i32; 3]>> {
        let len = self.truth.shape().0;
        let mut counts = memory::zeroed::<[i32; 3]>(len)?;
        let size = (1usize << 16).div_ceil(self.row_cost()?);
        let tasks = parallel::split(0..len, size).zip(counts.chunks_mut(size));
        parallel::map(tasks, |(task, counts), (buffers, flags)| {
            if let Some(dense) = self.dense() {
                return dense.row_counts(task, flags, counts);
            }
            self.each_row(task, buffers, |i, truth, prediction, is_true| {
                let hits: usize = prediction.iter().map(|&label| is_true.count(label)).sum();
                counts[i] = [hits, truth.len(), prediction.len()].map(|n| n as i32);
            })
        })?;
        Ok(counts)
    }
}

struct IsTrue<'b>(&'b [usize], usize);

impl IsTrue<'_> {
    #[inline(always)]
    fn count(&self, label: i64) -> usize {
        usize::from(self.0[label as usize] == self.1)
    }
}
