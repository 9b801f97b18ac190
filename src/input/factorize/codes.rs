//! Each row's code, found on many threads but numbered as one thread would.

use std::ops::Range;

use bytemuck::Pod;

use crate::input::column::BLOCK;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::{memory, parallel};

/// Stands for a value that has no code yet.
pub(super) const UNKNOWN: u32 = u32::MAX;

/// A type of codes. Narrow ones are quicker, but a kernel is `Unsuited` if they are too few.
pub trait Code: Pod + Send + Sync + PartialEq {
    /// The number of codes, without the one that `UNKNOWN` becomes.
    const COUNT: usize;
    fn of(code: u32) -> Self;
}

macro_rules! code {
    ($($type:ty),*) => {$(
        impl Code for $type {
            const COUNT: usize = <$type>::MAX as usize;
            #[inline(always)]
            fn of(code: u32) -> Self {
                code as $type
            }
        }
    )*};
}
code!(u8, i32);

#[derive(Default)]
pub struct Factors<C = i32> {
    pub codes: Vec<C>,
    /// For each code, the first row that has it.
    pub first_rows: Vec<i64>,
}

impl Factors {
    pub fn with_capacity(rows: usize) -> Result<Self> {
        let mut factors = Factors::default();
        memory::reserve(&mut factors.codes, rows)?;
        Ok(factors)
    }

    /// Appends a row. A new value must come with the next unused code.
    #[inline(always)]
    pub fn push(&mut self, code: u32) -> Result<()> {
        note_first_row(&mut self.first_rows, code, self.codes.len())?;
        if self.codes.len().is_multiple_of(1 << 16) {
            parallel::checkpoint()?;
        }
        self.codes.push(code as i32);
        Ok(())
    }
}

#[inline(always)]
fn note_first_row(first_rows: &mut Vec<i64>, code: u32, row: usize) -> Result<()> {
    if code as usize == first_rows.len() {
        memory::table_len::<u64>(&[code as usize])?;
        memory::reserve(first_rows, 1)?;
        first_rows.push(row as i64);
    }
    Ok(())
}

/// Works in rounds. Threads `look_up` a round's blocks among the values known so far, and then
/// `learn` gives the code of each row that was unknown, in order.
pub(super) fn in_rounds<C: Code, K: Sync, S: Default>(
    rows: usize,
    mut known: K,
    look_up: impl Fn(&K, &mut S, Range<usize>, &mut [u32]) -> Result<()> + Sync,
    learn: impl Fn(&mut K, usize) -> Result<u32>,
) -> Result<Factors<C>> {
    const TASK_ROWS: usize = 1 << 15;
    let (mut codes, mut first_rows) = (memory::zeroed::<C>(rows)?, Vec::new());
    let mut start = 0;
    while start < rows {
        let end = rows.min(start + (4 * start).clamp(32, 1 << 21));
        let round = &mut codes[start..end];
        let tasks = parallel::split(start..end, TASK_ROWS).zip(round.chunks_mut(TASK_ROWS));
        let unknown = parallel::map(tasks, |(task, codes), state| {
            let (mut found, mut largest) = ([0; BLOCK], 0);
            for (block, codes) in parallel::split(task, BLOCK).zip(codes.chunks_mut(BLOCK)) {
                look_up(&known, state, block, &mut found[..codes.len()])?;
                largest = vectorized!(codes.iter_mut().zip(&found).fold(
                    largest,
                    |largest, (code, &found)| {
                        *code = C::of(found);
                        found.max(largest)
                    }
                ));
            }
            Ok(largest == UNKNOWN)
        })?;
        let tasks = (start..).step_by(TASK_ROWS).zip(round.chunks_mut(TASK_ROWS));
        for ((first, codes), _) in tasks.zip(unknown).filter(|(_, unknown)| *unknown) {
            parallel::checkpoint()?;
            for (row, code) in (first..).zip(codes).filter(|(_, code)| **code == C::of(UNKNOWN)) {
                let learned = learn(&mut known, row)?;
                if learned as usize >= C::COUNT {
                    return Err(Fault::Unsuited);
                }
                note_first_row(&mut first_rows, learned, row)?;
                *code = C::of(learned);
            }
        }
        start = end;
    }
    Ok(Factors { codes, first_rows })
}
