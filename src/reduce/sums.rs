//! Weighted sums, maxima and centred moments of per-row terms.

use std::ops::Range;

use super::grouped_sums::GroupedSums;
use super::layout::{LEADING_FIELDS, Layout, ONES};
use super::reduction::{Reduction, Total};
use crate::input::column::{Ahead, BLOCK, Block};
use crate::input::rows::{RowBlock, RowBuffers, Rows};
use crate::runtime::compensated::Sum;
use crate::runtime::fault::{Result, both, require};
use crate::runtime::{memory, parallel};

/// A source of a few numbers per row.
pub trait Terms: Sync {
    type Buffers: Default;
    fn rows(&self) -> usize;
    /// Roughly how many simple steps a row takes.
    fn row_cost(&self) -> usize;
    fn reductions(&self) -> &[Reduction];
    fn rows_per_pool(&self) -> usize {
        BLOCK
    }
    /// A shortcut for at most `rows_per_pool` rows without weights or slots, which adds to each
    /// term's total. The rows are read by `fill` if it returns false or a total is not finite.
    fn pool(
        &self,
        _: Range<usize>,
        _centres: &[f64],
        _: &mut Self::Buffers,
        _: &mut [Total],
    ) -> bool {
        false
    }
    /// What to fetch while a block's values are added to their slots.
    fn ahead(&self, _: &Range<usize>) -> Option<Ahead> {
        None
    }
    /// Checks a block of rows and writes each term's values.
    fn fill(
        &self,
        rows: Range<usize>,
        buffers: &mut Self::Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()>;
}

#[derive(Default)]
struct Buffers<B> {
    terms: B,
    rows: RowBuffers,
    values: Vec<Block<f64>>,
}

/// Reads `range` block by block, until `visit` returns false.
#[inline(always)]
fn scan<T: Terms>(
    terms: &T,
    rows: &Rows,
    range: Range<usize>,
    buffers: &mut Buffers<T::Buffers>,
    mut visit: impl FnMut(Range<usize>, &[Block<f64>], RowBlock) -> bool,
) -> Result<()> {
    let values = memory::scratch(&mut buffers.values, terms.reductions().len())?;
    for block in parallel::split(range, BLOCK) {
        let filled = terms.fill(block.clone(), &mut buffers.terms, values);
        let ((), row_block) = both(filled, rows.read(block.clone(), &mut buffers.rows))?;
        if !visit(block, values, row_block) {
            break;
        }
    }
    Ok(())
}

/// The table `[field, slot]`.
pub fn reduce<T: Terms>(terms: &T, rows: &Rows) -> Result<Vec<f64>> {
    rows.require_len(terms.rows())?;
    let layout = Layout::new(terms.reductions(), rows.slot_count())?;
    if !terms.reductions().contains(&Reduction::Spread) {
        return reduce_around(terms, rows, &layout, &[]);
    }
    // Distances from a value of the data are exactly zero for a constant column. If that value
    // proves far from the mean, the squares would cancel, so a second pass starts from the mean.
    let mut centres = first_values(terms, rows)?;
    let table = reduce_around(terms, rows, &layout, &centres)?;
    let mut off_centre = false;
    for (term, field) in layout.spreads() {
        for slot in 0..layout.slots {
            let at = |field: usize| table[field * layout.slots + slot];
            let mean = at(field + 1) / at(1);
            if mean.is_finite() && (mean * at(field + 1)).abs() > 0.99 * at(field + 2).abs() {
                centres[slot * layout.reductions.len() + term] += mean;
                off_centre = true;
            }
        }
    }
    if off_centre { reduce_around(terms, rows, &layout, &centres) } else { Ok(table) }
}

/// Each term's value in the first row of each slot that has weight, as `[slot, term]`.
fn first_values<T: Terms>(terms: &T, rows: &Rows) -> Result<Vec<f64>> {
    let (count, slots) = (terms.reductions().len(), rows.slot_count());
    let mut centres = memory::table(&[slots, count])?;
    let mut found = memory::zeroed::<bool>(slots)?;
    let mut missing = slots;
    let mut buffers = Buffers::default();
    for range in [0..1, 1..terms.rows()] {
        if missing == 0 {
            break;
        }
        scan(terms, rows, range, &mut buffers, |block, values, row_block| {
            for i in 0..block.len() {
                let slot = row_block.slots.map_or(0, |slots| slots[i] as usize);
                if !found[slot] && row_block.weights.is_none_or(|weights| weights[i] != 0.0) {
                    found[slot] = true;
                    missing -= 1;
                    for (term, values) in values.iter().enumerate() {
                        centres[slot * count + term] = values[i];
                    }
                }
            }
            missing > 0
        })?;
    }
    Ok(centres)
}

/// The sums `[field]` of rows without slots.
fn sum_together<T: Terms>(
    (terms, rows): (&T, &Rows),
    task: Range<usize>,
    (layout, centres): (&Layout, &[f64]),
    buffers: &mut Buffers<T::Buffers>,
) -> Result<Vec<Sum>> {
    let mut sums = memory::zeroed::<Sum>(layout.fields)?;
    let mut totals = memory::zeroed::<Total>(layout.reductions.len())?;
    for run in parallel::split(task, terms.rows_per_pool()) {
        totals.fill([0.0; 2]);
        if rows.weights.is_none()
            && terms.pool(run.clone(), centres, &mut buffers.terms, &mut totals)
            && totals.as_flattened().iter().all(|total| total.is_finite())
        {
            sums[..LEADING_FIELDS].iter_mut().for_each(|sum| sum.add_roughly(run.len() as f64));
            for (place, &total) in layout.terms().zip(&totals) {
                layout.add_total(&mut sums, place, total);
            }
        } else {
            scan(terms, rows, run, buffers, |block, values, RowBlock { weights, .. }| {
                layout.add_block(&mut sums, block.len(), values, weights, centres);
                true
            })?;
        }
    }
    Ok(sums)
}

/// The sums `[slot, field]`.
fn sum_by_slot<T: Terms>(
    (terms, rows): (&T, &Rows),
    task: Range<usize>,
    (layout, centres): (&Layout, &[f64]),
    buffers: &mut Buffers<T::Buffers>,
) -> Result<Vec<Sum>> {
    let mut sums = memory::zeroed::<Sum>(layout.fields * layout.slots)?;
    let mut grouped = GroupedSums::suiting(task.len(), layout.slots, layout.fields);
    scan(terms, rows, task, buffers, |block, values, RowBlock { weights, slots }| {
        let row_block = (slots.unwrap_or_default(), weights);
        let Some(grouped) = &mut grouped else {
            layout.add_rows(&mut sums, row_block, values, centres);
            return true;
        };
        if weights.is_some() {
            grouped.set(1, ONES, weights);
        }
        layout.each_field(&mut sums, row_block, values, centres, |_, field, values| {
            grouped.set(field, values, weights)
        });
        grouped.add(row_block.0, terms.ahead(&block), &mut sums);
        true
    })?;
    grouped.iter_mut().for_each(|grouped| grouped.flush(&mut sums));
    Ok(sums)
}

fn reduce_around<T: Terms>(
    terms: &T,
    rows: &Rows,
    layout: &Layout,
    centres: &[f64],
) -> Result<Vec<f64>> {
    let size = layout.fields * layout.slots;
    let has_slots = rows.slots.is_some() || rows.bins.is_some();
    let sum = if has_slots { sum_by_slot } else { sum_together };
    let fill = |task, buffers: &mut _| sum((terms, rows), task, (layout, centres), buffers);
    let mut parts = parallel::map(parallel::tasks(terms.rows(), terms.row_cost(), size), fill)?;
    let (total, others) = parts.split_first_mut().expect("there are rows");
    others.iter().for_each(|other| layout.merge(total, other));
    let mut table = memory::zeroed(size)?;
    for (slot, sums) in total.chunks_mut(layout.fields).enumerate() {
        for (term, field) in layout.spreads() {
            sums[field] = Sum::new(centres[slot * layout.reductions.len() + term]);
        }
        for (field, sum) in sums.iter().enumerate() {
            table[field * layout.slots + slot] = sum.value();
        }
    }
    Ok(table)
}

/// Every term of every row, unreduced, as `[row, term]`.
pub fn per_row<T: Terms>(terms: &T) -> Result<Vec<f64>> {
    let count = terms.reductions().len();
    require(count > 0)?;
    let mut table = memory::zeroed(terms.rows().saturating_mul(count))?;
    let size = (1usize << 16).div_ceil(terms.row_cost().max(1));
    let tasks = parallel::split(0..terms.rows(), size).zip(table.chunks_mut(size * count));
    parallel::map(tasks, |(task, out), buffers| {
        let first = task.start;
        scan(terms, &Rows::default(), task, buffers, |block, values, _| {
            let out = &mut out[(block.start - first) * count..(block.end - first) * count];
            match values {
                [only] => out.copy_from_slice(&only[..block.len()]),
                _ => {
                    for (i, row) in out.chunks_exact_mut(count).enumerate() {
                        row.iter_mut().zip(values).for_each(|(cell, values)| *cell = values[i]);
                    }
                }
            }
            true
        })
    })?;
    Ok(table)
}
