//! Tags each row with its rank in the first column.

use std::sync::atomic::{AtomicU64, Ordering};

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::tally::{Tally, Variation};
use super::tie_walker::{Tie, TieWalker};
use crate::input::column::BLOCK;
use crate::ranking::items::{Item, Tagged};
use crate::ranking::leaves::{Leaf, each_leaf};
use crate::ranking::rows::{BlockReader, ScoredRows};
use crate::ranking::{low_cardinality, pages};
use crate::runtime::fault::{Fault, Result};
use crate::runtime::{memory, parallel, simd};

/// Rows are met in the order of their values, so their tags are written all over memory. Each write
/// waits for this many others, while its cache line is fetched.
const DELAY: usize = 32;

/// Each row's tag, and each slot's tally so far. `describe` gives a tie's tag, and its term of the
/// variation.
pub(super) fn first_ranks<I: Item>(
    input: &ScoredRows,
    describe: impl Fn(Tie) -> (u64, f64) + Sync,
) -> Result<(Vec<u64>, Vec<Tally>)> {
    if !input.is_weighted() && input.rows.slots.is_none() {
        match low_cardinality::counts(input) {
            Err(Fault::Unsuited) => {}
            counts => return by_counting(input, &counts?, describe),
        }
    }
    let mut tallies = memory::table::<Tally>(&[input.rows.slot_count()])?;
    let tags = memory::zeroed::<AtomicU64>(input.len())?;
    let tag_leaf = |leaf: &Leaf<Tagged<I>>, walker: &mut TieWalker<I>| {
        let (mut variation, mut waiting, mut rows) = (Variation::default(), [(0, 0); DELAY], 0);
        let write = |(row, tag): (usize, u64)| tags[row].store(tag, Ordering::Relaxed);
        walker.walk(
            leaf,
            leaf.total.negative,
            #[inline(always)]
            |tie, items| {
                let (tag, term) = describe(tie);
                variation.add(tie.weight, term);
                for row in items.iter().map(|item| item.tag() as usize) {
                    simd::prefetch(tags.as_ptr().wrapping_add(row));
                    let oldest = std::mem::replace(&mut waiting[rows % DELAY], (row, tag));
                    if rows >= DELAY {
                        write(oldest);
                    }
                    rows += 1;
                }
            },
        )?;
        waiting[..rows.min(DELAY)].iter().copied().for_each(write);
        Ok((pages::count(leaf.classes[0]), leaf.total.negative, variation))
    };
    each_leaf(input, tag_leaf, |slot, (rows, weight, variation)| {
        let tally = &mut tallies[slot];
        tally.rows += rows;
        (tally.places, tally.weight) = (tally.rows, weight);
        tally.variations[0].merge(variation);
        Ok(())
    })?;
    Ok((tags.into_iter().map(AtomicU64::into_inner).collect(), tallies))
}

/// For few distinct values, whose tags are looked up in the order of the rows.
fn by_counting(
    input: &ScoredRows,
    counts: &[low_cardinality::Count],
    describe: impl Fn(Tie) -> (u64, f64),
) -> Result<(Vec<u64>, Vec<Tally>)> {
    const TASK_ROWS: usize = 1 << 16;
    let (rows, total, mut above) = (input.len(), input.len() as f64, 0.0);
    let mut tally = Tally { rows, weight: total, places: counts.len(), ..Tally::default() };
    let mut tag_of = HashMap::with_capacity_and_hasher(4 * counts.len(), RandomState::default());
    for (place, &(key, [count, _])) in counts.iter().enumerate() {
        let weight = f64::from(count);
        let (tag, term) = describe(Tie { place, weight, above, total, scale: 1.0 });
        tag_of.insert(key, tag);
        tally.variations[0].add(weight, term);
        above += weight;
    }
    let mut tags = memory::zeroed(rows)?;
    let tasks = parallel::split(0..rows, TASK_ROWS).zip(tags.chunks_mut(TASK_ROWS));
    parallel::map(tasks, |(task, tags), reader: &mut BlockReader| {
        for (block, tags) in parallel::split(task, BLOCK).zip(tags.chunks_mut(BLOCK)) {
            for (tag, key) in tags.iter_mut().zip(reader.read(input, block)?.keys) {
                *tag = *tag_of.get(key).ok_or(Fault::Inconsistent)?;
            }
        }
        Ok(())
    })?;
    Ok((tags, vec![tally]))
}
