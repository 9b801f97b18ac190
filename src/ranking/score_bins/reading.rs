//! From rows to bins.

use std::ops::Range;

use super::bins::{Bin, Ends, ScoreBins, least_shift, position};
use super::table::{Amount, Layout, Table};
use crate::input::column::{Ahead, BLOCK};
use crate::ranking::items::Scale;
use crate::ranking::rows::{BlockReader, ScoredRows};
use crate::ranking::sort::Sorter;
use crate::runtime::fault::{Result, require};
use crate::runtime::memory;
use crate::runtime::parallel::{self, Interrupt};

/// Up to this many rows are sorted, which is quicker than clearing a table for them.
const FEW_ROWS: usize = 1 << 14;
/// Enough rows to tell about the right shift, and to be worth a thread.
const FIRST_ROWS: usize = 1 << 18;

/// The bins of each slot. Without slots, `earlier` may be those of other rows that these will be
/// merged with: their shift is then a start, which saves finding it again.
pub fn read(input: &ScoredRows, earlier: Option<&ScoreBins>) -> Result<Vec<ScoreBins>> {
    input.rows.check_non_negative()?;
    // Batches of any type must agree on keys.
    let mut input = *input;
    input.scale = Scale::Double;
    match (input.rows.slots.is_some(), input.is_weighted()) {
        (false, false) => Ok(vec![of_all::<u32>(&input, earlier)?]),
        (false, true) => Ok(vec![of_all::<f64>(&input, earlier)?]),
        (true, false) => by_slot::<u32>(&input),
        (true, true) => by_slot::<f64>(&input),
    }
}

fn sorted(keys: &[i64], classes: &[u32], weights: &[f64], shift: u32) -> Result<ScoreBins> {
    let (rows, mut ends) = (keys.iter().zip(classes).zip(weights), Ends::NONE);
    let mut bins = memory::collect(rows.map(|((&key, &class), &weight)| {
        ends.add(key, class, weight);
        Bin::of(key, if class == 0 { [weight, 0.0] } else { [0.0, weight] })
    }))?;
    bins.sort_unstable_by_key(|bin| bin.key);
    Ok(ScoreBins::fitted(bins, shift, ends))
}

/// For rows of which these are some. All rows need at least the shift that these do.
fn layout_from(keys: &[i64]) -> Result<Layout> {
    let mut buffer = Vec::new();
    let sorted = Sorter::default().sort(&[keys], &mut buffer)?;
    let shift = least_shift(sorted.iter().map(|&key| position(key)));
    Ok(Layout::new(shift, sorted.iter().step_by(64).map(|&key| (position(key), 1.0))))
}

/// Counts rows in a table, and moves them to its bins whenever that is full.
struct Counter<A> {
    table: Table<A>,
    total: Option<ScoreBins>,
}

impl<A: Amount> Counter<A> {
    fn new(layout: Layout) -> Result<Self> {
        Ok(Counter { table: Table::new(layout)?, total: None })
    }

    fn add(&mut self, block: (&[i64], &[u32], &[f64]), ahead: Option<Ahead>) -> Result<()> {
        self.table.add(block, ahead)?;
        if self.table.is_full() {
            let total = self.finish()?;
            (self.table, self.total) = (Table::new(Layout::like(&total))?, Some(total));
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<ScoreBins> {
        joined(self.total.take(), self.table.bins()?)
    }
}

fn joined(earlier: Option<ScoreBins>, later: ScoreBins) -> Result<ScoreBins> {
    match earlier {
        Some(earlier) => earlier.merged(&later),
        None => Ok(later),
    }
}

/// The keys of blocks from all over the rows.
fn sample(input: &ScoredRows) -> Result<Vec<i64>> {
    let (mut keys, mut block) = (Vec::new(), [0; BLOCK]);
    memory::reserve(&mut keys, FIRST_ROWS)?;
    let step = input.len().div_ceil(FIRST_ROWS - BLOCK);
    for rows in parallel::split(0..input.len(), BLOCK).step_by(step) {
        // A bad score is left for the main pass, which meets rows in order.
        if input.scale.read(input.scores, rows.clone(), &mut block).is_ok() {
            keys.extend_from_slice(&block[..rows.len()]);
        }
    }
    Ok(keys)
}

fn of_all<A: Amount>(input: &ScoredRows, earlier: Option<&ScoreBins>) -> Result<ScoreBins> {
    let (len, interrupt) = (input.len(), Interrupt::default());
    let earlier = earlier.filter(|earlier| earlier.shift > 0);
    if len <= FEW_ROWS {
        let (rows, shift) = (Gathered::of(input)?, earlier.map_or(0, ScoreBins::shift));
        return sorted(&rows.keys, &rows.classes, &rows.weights, shift);
    }
    let layout = match earlier {
        Some(earlier) => Layout::like(earlier),
        None => layout_from(&sample(input)?)?,
    };
    let count = |task: Range<usize>, reader: &mut BlockReader| {
        let mut counter = Counter::<A>::new(layout)?;
        for part in parallel::split(task, FIRST_ROWS) {
            interrupt.checkpoint()?;
            for rows in parallel::split(part, BLOCK) {
                let ahead = Ahead::after(&rows, [input.scores; 2], 0);
                let block = reader.read(input, rows)?;
                counter.add((block.keys, block.classes, block.weights), Some(ahead))?;
            }
        }
        counter.finish()
    };
    // Each task ends in a merge, so there are few.
    let tasks = if len < FIRST_ROWS { 1 } else { 2 * (1 + (len >> 24).isqrt()) };
    let mut total = None;
    parallel::in_order(parallel::split(0..len, len.div_ceil(tasks)), count, |bins| {
        total = Some(joined(total.take(), bins)?);
        Ok(())
    })?;
    Ok(total.unwrap_or_default())
}

/// The rows in the order of their slots.
struct Gathered {
    keys: Vec<i64>,
    classes: Vec<u32>,
    weights: Vec<f64>,
    /// Where each slot's rows start, and where the last one's end.
    starts: Vec<usize>,
}

impl Gathered {
    fn of(input: &ScoredRows) -> Result<Gathered> {
        let (len, mut reader) = (input.len(), BlockReader::default());
        let mut starts = memory::zeroed::<usize>(input.rows.slot_count() + 2)?;
        for rows in parallel::split(0..len, BLOCK) {
            parallel::checkpoint()?;
            let slots = reader.read(input, rows.clone())?.slots.unwrap_or(&[0; BLOCK]);
            slots[..rows.len()].iter().for_each(|&slot| starts[slot as usize + 2] += 1);
        }
        (1..starts.len()).for_each(|slot| starts[slot] += starts[slot - 1]);
        let (mut keys, mut classes, mut weights) =
            (memory::zeroed(len)?, memory::zeroed(len)?, memory::zeroed(len)?);
        for rows in parallel::split(0..len, BLOCK) {
            parallel::checkpoint()?;
            let block = reader.read(input, rows)?;
            for (row, &key) in block.keys.iter().enumerate() {
                let at = &mut starts[block.slots.map_or(0, |slots| slots[row] as usize) + 1];
                require(*at < len)?;
                (keys[*at], classes[*at], weights[*at]) =
                    (key, block.classes[row], block.weights[row]);
                *at += 1;
            }
        }
        starts.pop();
        require(starts.is_sorted())?;
        Ok(Gathered { keys, classes, weights, starts })
    }
}

fn by_slot<A: Amount>(input: &ScoredRows) -> Result<Vec<ScoreBins>> {
    let Gathered { keys, classes, weights, starts } = Gathered::of(input)?;
    let of_slot = |rows: Range<usize>| {
        if rows.len() <= 4 * FEW_ROWS {
            return sorted(&keys[rows.clone()], &classes[rows.clone()], &weights[rows], 0);
        }
        let some = &keys[rows.start..rows.end.min(rows.start + FIRST_ROWS)];
        let mut counter = Counter::<A>::new(layout_from(some)?)?;
        for rows in parallel::split(rows, BLOCK) {
            counter.add((&keys[rows.clone()], &classes[rows.clone()], &weights[rows]), None)?;
        }
        counter.finish()
    };
    let count = starts.len() - 1;
    let slots_per_task = (count * FEW_ROWS).div_ceil(keys.len());
    let found = parallel::map(parallel::split(0..count, slots_per_task), |slots, (): &mut ()| {
        slots.map(|slot| of_slot(starts[slot]..starts[slot + 1])).collect::<Result<Vec<_>>>()
    })?;
    Ok(found.into_iter().flatten().collect())
}
