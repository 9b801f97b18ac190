//! Weighted sums, maxima and centred moments of per-row terms.

use std::ops::Range;

use super::rough::RoughSums;
use super::{RowBlock, RowBuffers, Rows};
use crate::column::{Ahead, BLOCK, Block};
use crate::compensated::{self, Sum};
use crate::fault::{Result, both, require};
use crate::{memory, parallel};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Sum,
    /// The largest value among rows with weight, and at least zero.
    Max,
    /// Three fields: a centre, and the sums of distances and of squared distances from it.
    Spread,
}

impl Reduction {
    fn fields(self) -> usize {
        if self == Reduction::Spread { 3 } else { 1 }
    }
}

/// The sum of a term, or of its distances from the centre; then its maximum, or the sum of those
/// distances squared.
pub type Total = [f64; 2];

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

/// The table starts with the number of rows and their weight.
const LEADING_FIELDS: usize = 2;
const ONES: &Block<f64> = &[1.0; BLOCK];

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

struct Layout<'a> {
    reductions: &'a [Reduction],
    fields: usize,
    slots: usize,
}

impl<'a> Layout<'a> {
    fn new(reductions: &'a [Reduction], slots: usize) -> Result<Self> {
        let fields = LEADING_FIELDS + reductions.iter().map(|r| r.fields()).sum::<usize>();
        memory::table_len::<Sum>(&[fields, slots])?;
        Ok(Layout { reductions, fields, slots })
    }

    /// Each term's reduction and first field.
    fn terms(&self) -> impl Iterator<Item = (Reduction, usize)> {
        self.reductions.iter().scan(LEADING_FIELDS, |next, &reduction| {
            *next += reduction.fields();
            Some((reduction, *next - reduction.fields()))
        })
    }

    /// The number and first field of each term that is a spread.
    fn spreads(&self) -> impl Iterator<Item = (usize, usize)> {
        let spread =
            |(term, (reduction, field))| (reduction == Reduction::Spread).then_some((term, field));
        self.terms().enumerate().filter_map(spread)
    }

    fn add_total(&self, sums: &mut [Sum], (reduction, field): (Reduction, usize), total: Total) {
        match reduction {
            Reduction::Sum => sums[field].add(total[0]),
            Reduction::Max => raise(&mut sums[field], total[1]),
            Reduction::Spread => (0..2).for_each(|at| sums[field + 1 + at].add(total[at])),
        }
    }

    /// Adds a block to the only slot, by vector sums.
    fn add_block(
        &self,
        sums: &mut [Sum],
        len: usize,
        values: &[Block<f64>],
        weights: Option<&[f64]>,
        centres: &[f64],
    ) {
        macro_rules! weighted_sums {
            ($values:expr, |$x:ident| [$($term:expr),*]) => {
                match weights {
                    None => block_sums!($values, $values, |$x, _| [$($term),*]),
                    Some(weights) => block_sums!($values, weights, |$x, weight| [$($term * weight),*]),
                }
            };
        }
        sums[0].add(len as f64);
        sums[1].add(weights.map_or(len as f64, compensated::sum));
        for (term, place) in self.terms().enumerate() {
            let values = &values[term][..len];
            let total = match place.0 {
                Reduction::Sum => [weighted_sums!(values, |x| [x])[0], 0.0],
                Reduction::Max => [0.0, largest(values, weights)],
                Reduction::Spread => {
                    let centre = centres[term];
                    weighted_sums!(values, |x| [x - centre, (x - centre) * (x - centre)])
                }
            };
            self.add_total(sums, place, total);
        }
    }

    /// Calls `add` with each field that is a sum, and what each row of a block adds to it before
    /// weighting. Raises the maxima in `[slot, field]` itself.
    fn each_field(
        &self,
        sums: &mut [Sum],
        (slots, weights): (&[u32], Option<&[f64]>),
        values: &[Block<f64>],
        centres: &[f64],
        mut add: impl FnMut(&mut [Sum], usize, &Block<f64>),
    ) {
        for (term, (reduction, field)) in self.terms().enumerate() {
            let rows = slots.iter().map(|&slot| slot as usize).zip(&values[term]);
            match reduction {
                Reduction::Sum => add(sums, field, &values[term]),
                Reduction::Max => rows
                    .zip(weights.unwrap_or(ONES))
                    .filter(|(_, weight)| **weight != 0.0)
                    .for_each(|((slot, &value), _)| {
                        raise(&mut sums[slot * self.fields + field], value)
                    }),
                Reduction::Spread => {
                    let mut distances = [0.0; BLOCK];
                    for (distance, (slot, value)) in distances.iter_mut().zip(rows) {
                        *distance = value - centres[slot * self.reductions.len() + term];
                    }
                    add(sums, field + 1, &distances);
                    distances.iter_mut().for_each(|distance| *distance *= *distance);
                    add(sums, field + 2, &distances);
                }
            }
        }
    }

    /// Adds each row of a block to its slot in `[slot, field]`.
    fn add_rows(
        &self,
        sums: &mut [Sum],
        (slots, weights): (&[u32], Option<&[f64]>),
        values: &[Block<f64>],
        centres: &[f64],
    ) {
        let rows =
            || slots.iter().map(|&slot| slot as usize * self.fields).zip(weights.unwrap_or(ONES));
        for (first, &weight) in rows() {
            sums[first].add_roughly(1.0);
            sums[first + 1].add(weight);
        }
        self.each_field(sums, (slots, weights), values, centres, |sums, field, values| {
            for ((first, weight), value) in rows().zip(values) {
                sums[first + field].add(value * weight);
            }
        });
    }

    fn merge(&self, total: &mut [Sum], other: &[Sum]) {
        for (total, other) in total.chunks_mut(self.fields).zip(other.chunks(self.fields)) {
            (0..LEADING_FIELDS).for_each(|field| total[field].merge(other[field]));
            for (reduction, first) in self.terms() {
                match reduction {
                    Reduction::Max => raise(&mut total[first], other[first].value()),
                    _ => (first..first + reduction.fields())
                        .for_each(|field| total[field].merge(other[field])),
                }
            }
        }
    }
}

fn raise(maximum: &mut Sum, value: f64) {
    *maximum = Sum::new(maximum.value().max(value));
}

fn largest(values: &[f64], weights: Option<&[f64]>) -> f64 {
    let rows = values.iter().zip(weights.unwrap_or(ONES));
    // Non-negative floats are ordered like their bits, and an integer maximum vectorises.
    let bits =
        |(value, &weight): (&f64, &f64)| if weight == 0.0 { 0 } else { value.to_bits() as i64 };
    f64::from_bits(vectorized!(rows.map(bits).fold(0, i64::max)) as u64)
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
    let mut rough = RoughSums::suiting(task.len(), layout.slots, layout.fields);
    scan(terms, rows, task, buffers, |block, values, RowBlock { weights, slots }| {
        let row_block = (slots.unwrap_or_default(), weights);
        let Some(rough) = &mut rough else {
            layout.add_rows(&mut sums, row_block, values, centres);
            return true;
        };
        if weights.is_some() {
            rough.set(1, ONES, weights);
        }
        layout.each_field(&mut sums, row_block, values, centres, |_, field, values| {
            rough.set(field, values, weights)
        });
        rough.add(row_block.0, terms.ahead(&block), &mut sums);
        true
    })?;
    rough.iter_mut().for_each(|rough| rough.flush(&mut sums));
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
