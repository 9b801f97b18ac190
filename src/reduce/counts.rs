//! How often, and with what weight, labels and pairs of labels occur.

use std::ops::Range;

use bytemuck::Zeroable;

use crate::input::column::{Ahead, BLOCK, Block, Column};
use crate::input::labels::Window;
use crate::input::rows::{RowBlock, RowBuffers, Rows, combine};
use crate::runtime::compensated::Sum;
use crate::runtime::fault::{Fault, Result, both, require};
use crate::runtime::{memory, parallel};

/// One entry of a table. It counts rows too, because a label of weight zero still exists.
pub trait Cell: Copy + Send + Zeroable {
    fn add(&mut self, weight: f64);
    fn merge(&mut self, other: Self);
    fn weight(self) -> f64;
    fn rows(self) -> f64;
}

impl Cell for i64 {
    #[inline(always)]
    fn add(&mut self, _: f64) {
        *self += 1;
    }
    fn merge(&mut self, other: i64) {
        *self += other;
    }
    fn weight(self) -> f64 {
        self as f64
    }
    fn rows(self) -> f64 {
        self as f64
    }
}

#[derive(Clone, Copy, Zeroable)]
pub struct Weighed {
    weight: Sum,
    rows: u64,
}

impl Cell for Weighed {
    #[inline(always)]
    fn add(&mut self, weight: f64) {
        self.weight.add(weight);
        self.rows += 1;
    }
    fn merge(&mut self, other: Weighed) {
        self.weight.merge(other.weight);
        self.rows += other.rows;
    }
    fn weight(self) -> f64 {
        self.weight.value()
    }
    fn rows(self) -> f64 {
        self.rows as f64
    }
}

/// Adds up the tables that tasks filled.
pub fn merge_tables<C: Cell>(tables: Vec<Vec<C>>) -> Vec<C> {
    let add = |mut total: Vec<C>, table: Vec<C>| {
        total.iter_mut().zip(table).for_each(|(cell, other)| cell.merge(other));
        total
    };
    tables.into_iter().reduce(add).unwrap_or_default()
}

/// Fills a table of `[cell, slot]`. `locate` gives `N` cells for each row of a block.
pub fn tally<C: Cell, const N: usize>(
    columns: [&Column; 2],
    rows: &Rows,
    cells: usize,
    locate: impl Fn(Range<usize>, &mut [Block<u32>; N]) -> Result<()> + Sync,
) -> Result<Vec<C>> {
    let len = columns[0].rows();
    rows.require_len(len)?;
    let slots = rows.slot_count();
    let size = memory::table_len::<C>(&[cells, slots])?;
    // An increment waits for the last one to the same cell, so small tables come in copies.
    let copies = if size <= 1024 && len > 8 * size { 4 } else { 1 };
    let fill = |task: Range<usize>, buffers: &mut RowBuffers| {
        let mut table = memory::zeroed::<C>(size * copies)?;
        let mut located = [[0; BLOCK]; N];
        for block in parallel::split(task, BLOCK) {
            let found = locate(block.clone(), &mut located);
            let ((), row_block) = both(found, rows.read(block.clone(), buffers))?;
            let ahead = Ahead::after(&block, columns, 0);
            for (pass, cells) in located.iter_mut().enumerate() {
                increment(
                    &mut table,
                    &mut cells[..block.len()],
                    row_block,
                    slots,
                    copies,
                    ahead.share(pass, N),
                );
            }
        }
        if copies > 1 {
            let merged = |copies: &[C]| {
                copies[1..].iter().fold(copies[0], |mut sum, &c| {
                    sum.merge(c);
                    sum
                })
            };
            table = table.chunks(copies).map(merged).collect();
        }
        Ok(table)
    };
    parallel::map(parallel::tasks(len, 1, size), fill).map(merge_tables)
}

#[inline]
fn increment<C: Cell>(
    table: &mut [C],
    cells: &mut [u32],
    block: RowBlock,
    slots: usize,
    copies: usize,
    mut ahead: Ahead,
) {
    if let Some(row_slots) = block.slots {
        combine(cells, slots, row_slots);
    }
    let weights = &block.weights.unwrap_or(&[1.0; BLOCK])[..cells.len()];
    let ((cells, last_cells), (weights, last_weights)) =
        (cells.as_chunks::<8>(), weights.as_chunks::<8>());
    for (cells, weights) in cells.iter().zip(weights) {
        ahead.step();
        if copies == 4 {
            let (table, _) = table.as_chunks_mut::<4>();
            (0..8).for_each(|row| table[cells[row] as usize][row % 4].add(weights[row]));
        } else {
            (0..8).for_each(|row| table[cells[row] as usize].add(weights[row]));
        }
    }
    for (&cell, &weight) in last_cells.iter().zip(last_weights) {
        table[cell as usize * copies].add(weight);
    }
}

/// True and predicted labels.
pub struct Pairs<'a> {
    pub truth: &'a Column<'a>,
    pub prediction: &'a Column<'a>,
    pub rows: &'a Rows<'a>,
}

/// Per label that occurs, a few totals per slot.
pub struct LabelTable {
    pub labels: Vec<i64>,
    /// `[field, label, slot]`.
    pub table: Vec<f64>,
}

/// The fields of `Pairs::class_counts`: weights of hits, of true and of predicted labels, then
/// the number of rows with the true and with the predicted label.
pub const CLASS_FIELDS: usize = 5;

impl LabelTable {
    /// Drops the labels of `window` for which `occurs` is false.
    fn compact<const N: usize>(
        window: Window,
        slots: usize,
        fields: impl Fn(usize, usize) -> [f64; N],
        occurs: impl Fn([f64; N]) -> bool,
    ) -> Result<Self> {
        let kept = |&label: &usize| (0..slots).any(|slot| occurs(fields(label, slot)));
        let mut labels = Vec::new();
        memory::reserve(&mut labels, window.len)?;
        labels.extend((0..window.len).filter(kept).map(|label| label as i64));
        let mut table = memory::table(&[N, labels.len(), slots])?;
        let count = labels.len();
        for (place, label) in labels.iter_mut().enumerate() {
            for slot in 0..slots {
                for (field, value) in fields(*label as usize, slot).into_iter().enumerate() {
                    table[(field * count + place) * slots + slot] = value;
                }
            }
            *label += window.first;
        }
        Ok(LabelTable { labels, table })
    }
}

/// Runs `scan` on codes below `size` if that is known, or else on a window around the labels
/// that is at most `max_len` wide.
fn with_window<R>(
    columns: &[&Column],
    size: Option<usize>,
    max_len: usize,
    scan: impl Fn(Window) -> Result<R>,
) -> Result<R> {
    require(columns.iter().all(|c| c.rows() == columns[0].rows() && c.width() == 1))?;
    match size {
        Some(size) => scan(Window::from_zero(size)),
        None => Window::fit(columns, max_len, scan),
    }
}

/// Cells that a table may spend on labels that never occur.
fn spare_cells(column: &Column, rows: &Rows) -> usize {
    (column.rows() * 2).clamp(1 << 12, 1 << 22) / rows.slot_count().max(1)
}

/// Fields: the weight and the number of rows of each label.
pub fn label_totals<C: PairCell>(
    labels: &Column,
    rows: &Rows,
    size: Option<usize>,
) -> Result<LabelTable> {
    with_window(&[labels], size, spare_cells(labels, rows), |window| {
        let locate = |block, [cells]: &mut [_; 1]| window.read(labels, block, cells).map(|_| ());
        let table = match (Pairs { truth: labels, prediction: labels, rows }).binary::<C>(window) {
            Some(pairs) => pairs?.into_iter().step_by(3).collect(),
            None => tally::<C, 1>([labels; 2], rows, window.len, locate)?,
        };
        let slots = rows.slot_count();
        let fields = |label: usize, slot: usize| {
            let cell = table[label * slots + slot];
            [cell.weight(), cell.rows()]
        };
        LabelTable::compact(window, slots, fields, |[_, rows]| rows > 0.0)
    })
}

impl Pairs<'_> {
    #[inline]
    fn read(
        &self,
        window: Window,
        block: Range<usize>,
        truth: &mut Block<u32>,
        prediction: &mut Block<u32>,
    ) -> Result<()> {
        let truth = window.read(self.truth, block.clone(), truth);
        both(truth, window.read(self.prediction, block, prediction)).map(|_| ())
    }

    fn binary<C: PairCell>(&self, window: Window) -> Option<Result<Vec<C>>> {
        (window.len == 2 && self.rows.slots.is_none()).then(|| C::count_binary(self, window))?
    }

    /// `[true label, predicted label, slot]`.
    fn pair_table<C: PairCell>(&self, window: Window) -> Result<Vec<C>> {
        if let Some(table) = self.binary(window) {
            return table;
        }
        let cells = memory::table_len::<C>(&[window.len, window.len])?;
        tally([self.truth, self.prediction], self.rows, cells, |block, [cells]| {
            if self.locate_in_place(window, &block, cells) == Some(true) {
                return Ok(());
            }
            let mut predicted = [0; BLOCK];
            self.read(window, block.clone(), cells, &mut predicted)?;
            combine(&mut cells[..block.len()], window.len, &predicted);
            Ok(())
        })
    }

    /// Each row's cell in the table of pairs, if the labels have 64 bits and are all in the window.
    fn locate_in_place(
        &self,
        window: Window,
        rows: &Range<usize>,
        cells: &mut Block<u32>,
    ) -> Option<bool> {
        let (truth, prediction) = self.lend(rows)?;
        Some(vectorized!({
            let (first, len, mut outside) = (window.first, window.len as u32, 0);
            let beyond = |offset: i64| offset | (i64::from(len) - 1).wrapping_sub(offset);
            for (cell, (t, p)) in cells.iter_mut().zip(truth.iter().zip(prediction)) {
                let (t, p) = (t.wrapping_sub(first), p.wrapping_sub(first));
                outside |= beyond(t) | beyond(p);
                *cell = (u64::from(t as u32) * u64::from(len)).wrapping_add(p as u64) as u32;
            }
            outside >= 0
        }))
    }

    fn lend(&self, rows: &Range<usize>) -> Option<(&[i64], &[i64])> {
        self.truth.lend(rows, 0..1).zip(self.prediction.lend(rows, 0..1))
    }

    /// Two labels need no table: three vector sums give all four cells.
    fn binary_table(&self, window: Window) -> Result<Vec<i64>> {
        let count = |task: Range<usize>, (): &mut ()| {
            let [t, p, hits] = match self.count_ones_in_place(window, &task) {
                Some(ones) => ones,
                None => self.count_ones(window, task.clone())?,
            };
            Ok(vec![task.len() as i64 + hits - t - p, p - hits, t - hits, hits])
        };
        parallel::map(parallel::tasks(self.truth.rows(), 1, 0), count).map(merge_tables)
    }

    /// The rows that have the second label as truth, as prediction, and as both.
    fn count_ones(&self, window: Window, rows: Range<usize>) -> Result<[i64; 3]> {
        let (mut truth, mut prediction) = ([0; BLOCK], [0; BLOCK]);
        parallel::split(rows, BLOCK).try_fold([0; 3], |total, block| {
            self.read(window, block.clone(), &mut truth, &mut prediction)?;
            let pairs = truth[..block.len()].iter().zip(&prediction);
            let ones =
                vectorized!(pairs.fold([0; 3], |n, (t, p)| [n[0] + t, n[1] + p, n[2] + (t & p)]));
            Ok([0, 1, 2].map(|at| total[at] + i64::from(ones[at])))
        })
    }

    /// The same for valid 64-bit labels, at the speed of memory: one loop reads both columns.
    fn count_ones_in_place(&self, window: Window, rows: &Range<usize>) -> Option<[i64; 3]> {
        let (truth, prediction) = self.lend(rows)?;
        let pairs = truth.iter().zip(prediction);
        let (ones, bits) = vectorized!({
            let first = window.first;
            pairs.fold(([0i64; 3], 0), |(n, bits), (t, p)| {
                let (t, p) = (t.wrapping_sub(first), p.wrapping_sub(first));
                (
                    [n[0].wrapping_add(t), n[1].wrapping_add(p), n[2].wrapping_add(t & p)],
                    bits | t | p,
                )
            })
        });
        (bits & !1 == 0).then_some(ones)
    }

    /// Totals per label, in memory that grows with the number of labels and not its square.
    pub fn class_counts<C: PairCell>(&self, size: Option<usize>) -> Result<LabelTable> {
        let slots = self.rows.slot_count();
        let max_len = spare_cells(self.truth, self.rows);
        with_window(&[self.truth, self.prediction], size, max_len, |window| {
            let len = window.len;
            // One increment per row beats two, while the table of pairs stays in cache.
            if len.saturating_mul(len).saturating_mul(slots)
                <= (self.truth.rows() / 4).clamp(16, 1 << 14)
            {
                return margins(&self.pair_table::<C>(window)?, window, slots);
            }
            // Cells: a miss and a hit for each true label, then each predicted label.
            let table = tally::<C, 2>(
                [self.truth, self.prediction],
                self.rows,
                3 * len,
                |block, [truth, predicted]| {
                    self.read(window, block.clone(), truth, predicted)?;
                    vectorized!({
                        let first_predicted = 2 * len as u32;
                        for (t, p) in truth[..block.len()].iter_mut().zip(predicted) {
                            (*t, *p) = (2 * *t + u32::from(t == p), first_predicted + *p);
                        }
                    });
                    Ok(())
                },
            )?;
            class_table(window, slots, |label, slot| {
                let cell = |index: usize| table[index * slots + slot];
                let mut actual = cell(2 * label);
                actual.merge(cell(2 * label + 1));
                [cell(2 * label + 1), actual, cell(2 * len + label)]
            })
        })
    }

    /// The class counts, and the table `[true label, predicted label, slot]` of those labels.
    pub fn confusion<C: PairCell>(&self, size: Option<usize>) -> Result<(LabelTable, Vec<C>)> {
        let slots = self.rows.slot_count();
        let max_len = (spare_cells(self.truth, self.rows) / 4).isqrt();
        let scan = |window: Window| {
            let mut table = self.pair_table::<C>(window)?;
            let counts = margins(&table, window, slots)?;
            if counts.labels.len() < window.len {
                let places = || counts.labels.iter().map(|label| (label - window.first) as usize);
                let kept =
                    places().flat_map(|t| places().map(move |p| (t * window.len + p) * slots));
                for (cell, from) in kept.enumerate() {
                    table.copy_within(from..from + slots, cell * slots);
                }
                table.truncate(counts.labels.len().pow(2) * slots);
            }
            Ok((counts, table))
        };
        match with_window(&[self.truth, self.prediction], size, max_len, scan) {
            Err(Fault::Scattered) => scan(self.crowded_window::<C>()?),
            result => result,
        }
    }

    /// A window of any width, if nearly all its labels occur and their pairs fit in a table.
    fn crowded_window<C: PairCell>(&self) -> Result<Window> {
        let labels = self.class_counts::<C>(None)?.labels;
        let (first, last) = labels.first().zip(labels.last()).ok_or(Fault::Inconsistent)?;
        let len = last.abs_diff(*first) as usize + 1;
        let fits = memory::table_len::<C>(&[len, len, self.rows.slot_count()]).is_ok();
        let is_crowded = len <= labels.len() + labels.len() / 4;
        (fits && is_crowded).then_some(Window { first: *first, len }).ok_or(Fault::Scattered)
    }
}

/// A cell that may know a shortcut for two labels.
pub trait PairCell: Cell {
    fn count_binary(_: &Pairs, _: Window) -> Option<Result<Vec<Self>>> {
        None
    }
}

impl PairCell for Weighed {}

impl PairCell for i64 {
    fn count_binary(pairs: &Pairs, window: Window) -> Option<Result<Vec<i64>>> {
        Some(pairs.binary_table(window))
    }
}

/// `cells` gives the hits, true and predicted cells of a label in a slot.
fn class_table<C: Cell>(
    window: Window,
    slots: usize,
    cells: impl Fn(usize, usize) -> [C; 3],
) -> Result<LabelTable> {
    let fields = |label, slot| -> [f64; CLASS_FIELDS] {
        let [hits, actual, predicted] = cells(label, slot);
        [hits.weight(), actual.weight(), predicted.weight(), actual.rows(), predicted.rows()]
    };
    LabelTable::compact(window, slots, fields, |[.., actual, predicted]| actual + predicted > 0.0)
}

fn margins<C: Cell>(pairs: &[C], window: Window, slots: usize) -> Result<LabelTable> {
    let line = window.len * slots;
    let mut sums = memory::zeroed::<C>(2 * line)?;
    let (actual, predicted) = sums.split_at_mut(line);
    for (cells, actual) in pairs.chunks(line).zip(actual.chunks_mut(slots)) {
        predicted.iter_mut().zip(cells).for_each(|(sum, &cell)| sum.merge(cell));
        for (slot, sum) in actual.iter_mut().enumerate() {
            cells[slot..].iter().step_by(slots).for_each(|&cell| sum.merge(cell));
        }
    }
    class_table(window, slots, |label, slot| {
        let at = label * slots + slot;
        [pairs[label * line + at], actual[at], predicted[at]]
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::fault::Argument::{Prediction, Truth};
    use crate::runtime::random::Random;

    #[test]
    fn every_path_agrees_with_a_plain_loop() {
        for classes in [2, 5, 300] {
            let mut random = Random::new(classes as u64, 0);
            let mut draw =
                || (0..9001).map(|_| random.below(classes) as i64 - 1).collect::<Vec<_>>();
            let (t, p) = (draw(), draw());
            let pairs = Pairs {
                truth: &Column::from_slice(&t, 1, Truth),
                prediction: &Column::from_slice(&p, 1, Prediction),
                rows: &Rows::default(),
            };
            let counts = pairs.class_counts::<i64>(None).unwrap();
            assert_eq!(counts.labels.len(), classes);
            for (place, &label) in counts.labels.iter().enumerate() {
                let count = |test: fn(bool, bool) -> bool| {
                    t.iter().zip(&p).filter(|&(&t, &p)| test(t == label, p == label)).count() as f64
                };
                let want = [count(|t, p| t & p), count(|t, _| t), count(|_, p| p)];
                assert_eq!([0, 1, 2].map(|field| counts.table[field * classes + place]), want);
            }
        }
    }
}
