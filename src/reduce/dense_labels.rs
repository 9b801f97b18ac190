//! Counts over two dense indicator matrices, by vector sums instead of lists of labels.

use std::ops::Range;

use super::counts::merge_tables;
use crate::input::column::{Column, Dtype, Number};
use crate::runtime::fault::{Result, both};
use crate::runtime::{memory, parallel};

/// Cells to read at a time.
const CELLS: usize = 1024;
/// Three counts share a word.
const BITS: usize = 21;

#[derive(Default)]
pub struct FlagBuffers {
    reals: Vec<f64>,
    integers: Vec<i64>,
    flags: Vec<u64>,
}

impl FlagBuffers {
    /// The cells of `rows`, which must be 0 or 1.
    pub fn read(&mut self, matrix: &Column, rows: Range<usize>) -> Result<&mut [u64]> {
        let flags = memory::scratch(&mut self.flags, rows.len().saturating_mul(matrix.width()))?;
        if matrix.all(|dtype| matches!(dtype, Dtype::F16 | Dtype::F32 | Dtype::F64)) {
            read_flags(matrix, rows, &mut self.reals, [0.0, 1.0], flags)?;
        } else {
            read_flags(matrix, rows, &mut self.integers, [0, 1], flags)?;
        }
        Ok(flags)
    }
}

fn read_flags<T: Number + PartialEq>(
    matrix: &Column,
    rows: Range<usize>,
    buffer: &mut Vec<T>,
    [zero, one]: [T; 2],
    flags: &mut [u64],
) -> Result<()> {
    let cells = matrix.read_rows(rows.clone(), buffer)?;
    let refused = move |cell: T| (cell != zero) & (cell != one);
    let faults = vectorized!(flags.iter_mut().zip(cells).fold(0, move |faults, (flag, &cell)| {
        *flag = u64::from(cell == one);
        faults | u64::from(refused(cell))
    }));
    if faults == 0 {
        return Ok(());
    }
    let at = cells.iter().position(|&cell| refused(cell)).unwrap_or(0);
    Err(matrix.fault(rows.start + at / matrix.width(), at % matrix.width()))
}

pub struct DensePair<'a>([&'a Column<'a>; 2]);

impl<'a> DensePair<'a> {
    /// None unless the shapes agree, and a row's counts fit a word.
    pub fn new(truth: &'a Column<'a>, prediction: &'a Column<'a>) -> Option<Self> {
        let alike = (truth.rows(), truth.width()) == (prediction.rows(), prediction.width());
        (alike && (1..1 << BITS).contains(&truth.width())).then_some(DensePair([truth, prediction]))
    }

    fn width(&self) -> usize {
        self.0[0].width()
    }

    /// Calls `visit` with the cells of a few rows at a time: each as its three counts in a word.
    fn each_part(
        &self,
        rows: Range<usize>,
        [truth, prediction]: &mut [FlagBuffers; 2],
        mut visit: impl FnMut(&[u64]),
    ) -> Result<()> {
        for part in parallel::split(rows, CELLS / self.width()) {
            let cells = truth.read(self.0[0], part.clone());
            let (cells, predicted) = both(cells, prediction.read(self.0[1], part))?;
            vectorized!(cells.iter_mut().zip(&*predicted).for_each(|(t, p)| {
                *t = (*t & p) | *t << BITS | p << (2 * BITS);
            }));
            visit(cells);
        }
        Ok(())
    }

    /// `[field, label]`, with the numbers of hits, of true and of predicted labels.
    pub fn label_counts(&self) -> Result<Vec<f64>> {
        let width = self.width();
        let count = |task, buffers: &mut _| {
            let mut table = memory::table::<i64>(&[3, width])?;
            let mut words = memory::zeroed::<u64>(width.max(CELLS / width * width))?;
            for rows in parallel::split(task, (1 << BITS) - 1) {
                words.fill(0);
                self.each_part(rows, buffers, |cells| {
                    vectorized!(words.iter_mut().zip(cells).for_each(|(word, cell)| *word += cell))
                })?;
                for (label, &word) in (0..width).cycle().zip(&words) {
                    for (field, count) in unpacked(word).into_iter().enumerate() {
                        table[field * width + label] += i64::from(count);
                    }
                }
            }
            Ok(table)
        };
        let tasks = parallel::tasks(self.0[0].rows(), width, 3 * width);
        memory::collect(
            merge_tables(parallel::map(tasks, count)?).into_iter().map(|count| count as f64),
        )
    }

    /// For each row: how many labels are hits, true and predicted.
    pub fn row_counts(
        &self,
        rows: Range<usize>,
        buffers: &mut [FlagBuffers; 2],
        out: &mut [[i32; 3]],
    ) -> Result<()> {
        let mut out = out.iter_mut();
        self.each_part(rows, buffers, |cells| {
            for (row, out) in cells.chunks_exact(self.width()).zip(&mut out) {
                *out = unpacked(row.iter().sum());
            }
        })
    }
}

fn unpacked(word: u64) -> [i32; 3] {
    [0, 1, 2].map(|field| (word >> (field * BITS) & ((1 << BITS) - 1)) as i32)
}
