//! The best columns of each row of a matrix.

use std::ops::Range;

use fearless_simd::dispatch;

use super::best::{Best, Score};
use crate::input::column::{Column, Dtype, rows_at_once};
use crate::input::item_lists::{ItemLists, ListBuffers};
use crate::runtime::fault::{Result, require};
use crate::runtime::{memory, parallel, simd};

/// Fills the places of a row that has too few candidates.
const NO_COLUMN: i64 = -1;

/// The table `[row, k]` of columns, best first, and among equal scores the earlier first. A column
/// is no candidate if the row's list excludes it or its score is minus infinity. NaN is a fault.
pub fn best_columns(scores: &Column, k: usize, excluded: Option<&ItemLists>) -> Result<Vec<i64>> {
    require(k > 0 && scores.width() > 0)?;
    require(excluded.is_none_or(|lists| lists.len() == scores.rows()))?;
    // Without rows, the size of the table would put no limit on `k`.
    memory::table_len::<i64>(&[k])?;
    let mut table = memory::table(&[scores.rows(), k])?;
    if scores.all(|dtype| matches!(dtype, Dtype::F16 | Dtype::F32)) {
        fill::<f32>(scores, k, excluded, &mut table)?;
    } else {
        fill::<f64>(scores, k, excluded, &mut table)?;
    }
    Ok(table)
}

struct Buffers<T> {
    best: Best,
    rows: Vec<T>,
    masked: Vec<T>,
    excluded: ListBuffers,
}

impl<T> Default for Buffers<T> {
    fn default() -> Self {
        let (best, excluded) = Default::default();
        Buffers { best, rows: Vec::new(), masked: Vec::new(), excluded }
    }
}

fn fill<T: Score>(
    scores: &Column,
    k: usize,
    excluded: Option<&ItemLists>,
    table: &mut [i64],
) -> Result<()> {
    let width = scores.width();
    // A matrix stored by column is read a cache line of rows at a time.
    let at_once = rows_at_once(width).max(if scores.is_by_column() { 16 } else { 1 });
    let task_rows = at_once.max((1 << 17) / width);
    let work = |(task, out): (Range<usize>, &mut [i64]), buffers: &mut Buffers<T>| {
        for (part, out) in parallel::split(task, at_once).zip(out.chunks_mut(at_once * k)) {
            let rows = scores.read_rows(part.clone(), &mut buffers.rows)?;
            let lists =
                excluded.map(|all| all.read_below(part.clone(), width, &mut buffers.excluded));
            let lists = lists.transpose()?;
            dispatch!(simd::level(), simd => {
                for (i, (mut row, out)) in rows.chunks(width).zip(out.chunks_mut(k)).enumerate() {
                    if let Some(columns) = lists.as_ref().map(|lists| lists.list(i)) {
                        let masked = memory::scratch(&mut buffers.masked, width)?;
                        masked.copy_from_slice(row);
                        columns.iter().for_each(|&at| masked[at as usize] = T::NEG_INFINITY);
                        row = masked;
                    }
                    let floor = buffers.best.floor(simd, row, k)?;
                    let chosen = buffers.best.choose(simd, row, floor)?;
                    if let Some(&at) = chosen.iter().find(|&&at| row[at as usize].into().is_nan()) {
                        return Err(scores.fault(part.start + i, at as usize));
                    }
                    let count = chosen.len();
                    let order = buffers.best.in_order(simd, row, count)?;
                    out.iter_mut().zip(order).for_each(|(out, &column)| *out = column.into());
                    out[count.min(k)..].fill(NO_COLUMN);
                }
                Ok(())
            })?;
        }
        Ok(())
    };
    let tasks = parallel::split(0..scores.rows(), task_rows).zip(table.chunks_mut(task_rows * k));
    parallel::map(tasks, work).map(|_| ())
}
