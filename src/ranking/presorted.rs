//! Counts the pairs of an unweighted AUC in one pass, where the rows are in order already.

use super::rows::{BlockReader, ScoredRows};
use crate::input::column::BLOCK;
use crate::runtime::fault::{Fault, Result};
use crate::runtime::parallel;

/// Rows of each class: negative, then positive.
type Rows = [u64; 2];

/// Consecutive rows whose keys never fall.
#[derive(Clone, Copy)]
struct Run {
    rows: Rows,
    doubled_wins: u64,
    /// The lowest and the highest key, each with its rows.
    ends: [(i64, Rows); 2],
}

impl Run {
    fn of_row(key: i64, class: u32) -> Run {
        let rows = [1 - class, class].map(u64::from);
        Run { rows, doubled_wins: 0, ends: [(key, rows); 2] }
    }

    #[inline(always)]
    fn then(self, next: Run) -> Option<Run> {
        let sum = |a: Rows, b: Rows| [a[0] + b[0], a[1] + b[1]];
        let ((key, below), (next_key, above)) = (self.ends[1], next.ends[0]);
        let mut doubled_wins =
            self.doubled_wins + next.doubled_wins + 2 * self.rows[0] * next.rows[1];
        let mut ends = [self.ends[0], next.ends[1]];
        if key == next_key {
            doubled_wins = doubled_wins + below[1] * above[0] - below[0] * above[1];
            ends.iter_mut().filter(|end| end.0 == key).for_each(|end| end.1 = sum(below, above));
        }
        (key <= next_key).then_some(Run { rows: sum(self.rows, next.rows), doubled_wins, ends })
    }

    /// Keys are turned round by `flip`, which is all zeros or all ones.
    fn of_block(keys: &[i64], classes: &[u32], flip: i64) -> Option<Run> {
        let row = |i: usize| Run::of_row(keys[i] ^ flip, classes[i]);
        let (rises, positives, places) = vectorized!((
            keys.iter().zip(&keys[1..]).filter(|&(a, b)| a ^ flip < b ^ flip).count(),
            u64::from(classes.iter().sum::<u32>()),
            u64::from(classes.iter().zip(0..).map(|(class, place)| class * place).sum::<u32>())
        ));
        if rises < keys.len() - 1 {
            return (1..keys.len()).try_fold(row(0), |run, i| run.then(row(i)));
        }
        Some(Run {
            rows: [keys.len() as u64 - positives, positives],
            // A positive beats all rows before it, less the positive ones.
            doubled_wins: 2 * places + positives - positives * positives,
            ends: [row(0).ends[0], row(keys.len() - 1).ends[0]],
        })
    }
}

fn extend(run: &mut Option<Run>, next: Option<Run>) -> Result<()> {
    *run = Some(run.map_or(next, |run| run.then(next?)).ok_or(Fault::Unsuited)?);
    Ok(())
}

/// The rows of each class, and twice the winning pairs plus the tied ones. Scores may rise or fall.
pub(super) fn doubled_wins(input: &ScoredRows) -> Result<(Rows, u64)> {
    if input.len() < 4 * BLOCK {
        return Err(Fault::Unsuited);
    }
    let mut buffer = [0; BLOCK];
    let probes: [i64; 9] =
        std::array::from_fn(|probe| input.probe(probe * (input.len() - 1) / 8, &mut buffer));
    let flip = -i64::from(probes[0] > probes[8]);
    if !probes.map(|key| key ^ flip).is_sorted() {
        return Err(Fault::Unsuited);
    }
    let scan = |task, reader: &mut BlockReader| {
        let mut run = None;
        for rows in parallel::split(task, BLOCK) {
            let block = reader.read(input, rows)?;
            extend(&mut run, Run::of_block(block.keys, block.classes, flip))?;
        }
        Ok(run)
    };
    let mut whole = None;
    parallel::in_order(parallel::tasks(input.len(), 1, 0), scan, |run| extend(&mut whole, run))?;
    let Run { rows, doubled_wins, .. } = whole.ok_or(Fault::Unsuited)?;
    Ok((rows, if flip == 0 { doubled_wins } else { 2 * rows[0] * rows[1] - doubled_wins }))
}
