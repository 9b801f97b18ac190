//! The mutual information that two labelings have on average when one of them is shuffled.
//!
//! A cell's count is then hypergeometric, and depends only on the sizes of its two clusters. Rows
//! number at least half the square of the distinct sizes, so there are few kinds of cells.

use std::ops::Range;

use super::agreement::Cells;
use super::logarithms::LogSum;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::{memory, parallel};

/// Counts that are this much less likely than the likeliest add nothing to a float.
const NEGLIGIBLE: f64 = 1e-19;
/// Kinds of cells in one task.
const TASK_CELLS: usize = 256;

/// A size, and how many clusters have it.
type Size = (i64, usize);

/// The true clusters of one size in one slot, against all predicted ones.
struct Line {
    slot: usize,
    rows: i64,
    size: Size,
    others: Range<usize>,
}

/// For each slot, in nats.
pub fn expected_information(cells: &Cells) -> Result<Vec<f64>> {
    let (mut lines, mut others) = (Vec::new(), Vec::<Size>::new());
    let mut totals = cells.by_slot(|slot| {
        slot.sizes.iter_mut().for_each(|sizes| sizes.sort_unstable());
        let distinct =
            |side: usize| slot.sizes[side].chunk_by(i64::eq).map(|alike| (alike[0], alike.len()));
        memory::reserve(&mut others, distinct(1).count())?;
        let (first, number) = (others.len(), slot.cells[0][0] as usize);
        others.extend(distinct(1));
        for size in distinct(0) {
            for others in parallel::split(first..others.len(), TASK_CELLS) {
                memory::reserve(&mut lines, 1)?;
                lines.push(Line { slot: number, rows: slot.rows, size, others });
            }
        }
        Ok(Sum::default())
    })?;
    let kinds: usize = lines.iter().map(|line| line.others.len()).sum();
    let tasks = lines.chunks((TASK_CELLS * lines.len()).div_ceil(kinds.max(1)).max(1));
    let found = parallel::map(tasks, |lines, logs: &mut LogSum| {
        let of_line = |&Line { rows, size: (size, copies), others: ref range, .. }| {
            let terms = others[range.clone()]
                .iter()
                .map(|&(other, times)| times as f64 * of_cell(rows, size, other, logs));
            Sum::of(terms).value() * copies as f64 / rows as f64
        };
        memory::collect(lines.iter().map(of_line))
    })?;
    lines.iter().zip(found.iter().flatten()).for_each(|(line, &sum)| totals[line.slot].add(sum));
    memory::collect(totals.into_iter().map(Sum::value))
}

/// The mean of `k ln(k / mean)`, where `k` rows lie in both of two clusters of sizes `a` and `b`.
fn of_cell(rows: i64, a: i64, b: i64, logs: &mut LogSum) -> f64 {
    let (least, most) = ((a + b - rows).max(0), a.min(b));
    let mode = (i128::from(a + 1) * i128::from(b + 1) / i128::from(rows + 2)) as i64;
    let (mode, mean) = (mode.clamp(least, most), a as f64 * b as f64 / rows as f64);
    // The chance of `k + 1` over that of `k`, as a fraction. Chances relative to the mode's need
    // no factorials, whose logarithms would cancel.
    let step =
        |k: i64| ((a - k) as f64 * (b - k) as f64, (k + 1) as f64 * (rows - a - b + k + 1) as f64);
    let mut total = 0.0;
    let mut add = |k: i64, chance: f64| {
        total += chance;
        if k > 0 {
            logs.add(chance * k as f64, [k, rows], [a, b]);
        }
        chance > NEGLIGIBLE * mean.min(1.0)
    };
    add(mode, 1.0);
    let mut chance = 1.0;
    for k in mode..most {
        let (top, bottom) = step(k);
        chance *= top / bottom;
        if !add(k + 1, chance) {
            break;
        }
    }
    chance = 1.0;
    for k in (least..mode).rev() {
        let (top, bottom) = step(k);
        chance *= bottom / top;
        if !add(k, chance) {
            break;
        }
    }
    logs.take() / total
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn two_halves_of_four_rows_agree_in_a_third_of_all_orders() {
        let cells = Cells { cells: &[[1, 0, 0, 2], [1, 1, 1, 2]], shape: [2, 2, 2] };
        let found = expected_information(&cells).unwrap();
        assert_eq!(found[0], 0.0);
        assert!((found[1] - 2f64.ln() / 3.0).abs() < 1e-15);
    }
}
