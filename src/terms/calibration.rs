//! Sums in bins of probability for rows without weights or slots, with one addition for each row.

use fearless_simd::{Simd, dispatch, prelude::*, u64x8};

use super::column_pairs::{InputBuffers, Pointwise};
use super::pooled::Run;
use crate::input::bins::bin_of;
use crate::reduce::grouped_sums::{COPIES, RUN};
use crate::reduce::sums::Terms;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::lanes::{Input, ROUNDER, doubts_of_probability, each_vector};
use crate::runtime::{parallel, simd};

/// One for each bin and class.
const CELLS: usize = 256;

/// Each holds a number of rows and the sum of their probabilities.
type Cells = [[[f64; 2]; COPIES]; CELLS];

/// The rows, the rows again as their weight, the positive rows and the sum of probabilities, as
/// `[field, bin]`. It is `Unsuited` for few rows, many bins or a doubtful value.
pub fn in_bins(columns: &Pointwise, bins: usize) -> Result<Vec<f64>> {
    if !(1..=CELLS / 2).contains(&bins) || columns.rows() < RUN {
        return Err(Fault::Unsuited);
    }
    let tasks = parallel::tasks(columns.rows(), 1, 0);
    let parts = parallel::map(tasks, |task, buffers: &mut InputBuffers| {
        let mut sums = vec![[Sum::default(); 2]; 2 * bins];
        let mut cells: Cells = [Default::default(); CELLS];
        for rows in parallel::split(task, RUN) {
            let mut add = |run: Run| match run {
                Run::BinaryDoubles(flags, p) => {
                    dispatch!(simd::level(), simd => add_rows(simd, (flags, p), bins, &mut cells))
                }
                Run::BinarySingles(flags, p) => {
                    dispatch!(simd::level(), simd => add_rows(simd, (flags, p), bins, &mut cells))
                }
                _ => false,
            };
            let lent = columns.lend(&rows, 0).map(&mut add);
            if !lent.unwrap_or_else(|| columns.all_blocks(rows, 0, buffers, add)) {
                return Err(Fault::Unsuited);
            }
            for (sums, copies) in sums.iter_mut().zip(&mut cells) {
                let [a, b, c, d] = std::mem::take(copies);
                (0..2).for_each(|at| sums[at].add((a[at] + b[at]) + (c[at] + d[at])));
            }
        }
        Ok(sums)
    })?;
    let mut table = vec![0.0; 4 * bins];
    for bin in 0..bins {
        let total = |class: usize, at: usize| {
            Sum::of(parts.iter().map(|part| part[2 * bin + class][at].value())).value()
        };
        let rows = total(0, 0) + total(1, 0);
        for (field, value) in
            [rows, rows, total(1, 0), total(0, 1) + total(1, 1)].into_iter().enumerate()
        {
            table[field * bins + bin] = value;
        }
    }
    Ok(table)
}

/// Whether all values are plainly valid.
#[inline(always)]
fn add_rows<S: Simd>(
    simd: S,
    inputs: (impl Input, impl Input<Stored: Into<f64>>),
    bins: usize,
    cells: &mut Cells,
) -> bool {
    const STEP: usize = 32;
    let (count, width, mut doubts) = (bins as f64, 1.0 / bins as f64, u64x8::splat(simd, 0));
    let mut places = [[0; 8]; STEP / 8];
    for (first, chances) in (0..).step_by(STEP).zip(inputs.1.stored().chunks(STEP)) {
        let mut outs = places.iter_mut();
        each_vector(
            simd,
            inputs,
            first..first + chances.len(),
            |_, _| [],
            #[inline(always)]
            |flag, p, [], _| {
                doubts |= doubts_of_probability(p) | flag.to_bits();
                let bin = bin_of(p, count, width);
                let place = (bin + bin + (flag + ROUNDER)).to_bits();
                place.store_array(outs.next().expect("there is a step at most"));
            },
        );
        let mut add = |place: u64, copy: usize, p: f64| {
            let cell = &mut cells[place as usize % CELLS][copy];
            *cell = [cell[0] + 1.0, cell[1] + p];
        };
        let (eights, rest) = chances.as_chunks::<8>();
        for (places, eight) in places.iter().zip(eights) {
            (0..8).for_each(|row| add(places[row], row % COPIES, eight[row].into()));
        }
        for (row, &p) in rest.iter().enumerate() {
            add(places[eights.len()][row], row % COPIES, p.into());
        }
    }
    doubts.cast_signed().simd_ge(0).all_true()
}
