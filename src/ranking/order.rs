//! Rankings that remember which row is where.

use std::sync::atomic::{AtomicU32, Ordering};

use super::items::{Item, Numbered};
use super::leaves::{Leaf, each_leaf};
use super::rows::ScoredRows;
use super::sort::Sorter;
use crate::runtime::fault::{Result, require};
use crate::runtime::memory;

type Buffers = (Sorter<Numbered>, [Vec<Numbered>; 2]);

/// For each row: twice the number of rows of the other class, in its slot, that it is ranked
/// correctly against, plus the number it ties with. Weights play no part.
pub fn placements(input: &ScoredRows) -> Result<Vec<u32>> {
    let out = memory::zeroed::<AtomicU32>(input.len())?;
    let place = |leaf: &Leaf<Numbered>, (sorter, [a, b]): &mut Buffers| {
        let (negatives, positives) =
            (sorter.sort(leaf.classes[0], a)?, sorter.sort(leaf.classes[1], b)?);
        let negatives_below =
            (leaf.total.negative - leaf.above.negative - leaf.mass.negative) as usize;
        let positives_from = (leaf.above.positive + leaf.mass.positive) as usize;
        let store =
            |row: u32, value: usize| out[row as usize].store(value as u32, Ordering::Relaxed);
        doubled_ranks(positives, negatives, |row, rank| store(row, 2 * negatives_below + rank));
        doubled_ranks(negatives, positives, |row, rank| store(row, 2 * positives_from - rank));
        Ok(())
    };
    each_leaf(input, place, |_, ()| Ok(()))?;
    Ok(out.into_iter().map(AtomicU32::into_inner).collect())
}

/// For each of `items`: twice the number of `others` below it, plus the number equal to it.
fn doubled_ranks(items: &[Numbered], others: &[Numbered], found: impl Fn(u32, usize)) {
    let (mut below, mut through) = (0, 0);
    for item in items {
        below += count_while(&others[below..], |key| key < item.key());
        through = through.max(below);
        while others.get(through).is_some_and(|other| other.key() == item.key()) {
            through += 1;
        }
        found(item.row, below + through);
    }
}

/// Steps four at a time, since the length of a short run cannot be predicted.
#[inline(always)]
fn count_while(sorted: &[Numbered], test: impl Fn(i64) -> bool) -> usize {
    let mut count = 0;
    while let Some(four) = sorted[count..].first_chunk::<4>() {
        let passed: usize = four.iter().map(|item| usize::from(test(item.key()))).sum();
        count += passed;
        if passed < 4 {
            return count;
        }
    }
    count + sorted[count..].iter().take_while(|item| test(item.key())).count()
}

/// A row in score order.
#[derive(Clone, Copy)]
pub struct Ranked {
    pub row: u32,
    /// The number of distinct higher scores.
    pub block: u32,
    pub positive: bool,
}

/// All rows from the highest score down, and the key of each block of ties.
pub fn descending(input: &ScoredRows) -> Result<(Vec<Ranked>, Vec<i64>)> {
    require(input.rows.slots.is_none())?;
    let merge = |leaf: &Leaf<Numbered>, (sorter, [a, b]): &mut Buffers| {
        let mut classes = [sorter.sort(leaf.classes[0], a)?, sorter.sort(leaf.classes[1], b)?];
        let (mut rows, mut keys) = (Vec::new(), Vec::new());
        memory::reserve(&mut rows, classes[0].len() + classes[1].len())?;
        memory::reserve(&mut keys, rows.capacity())?;
        loop {
            let [negative, positive] = classes.map(|items| items.last().map(|item| item.key()));
            let positive = positive > negative;
            let Some(item) = classes[usize::from(positive)].split_off_last() else { break };
            if keys.last() != Some(&item.key()) {
                keys.push(item.key());
            }
            rows.push(Ranked { row: item.row, block: keys.len() as u32 - 1, positive });
        }
        Ok((rows, keys))
    };
    let (mut rows, mut keys) = (Vec::new(), Vec::new());
    memory::reserve(&mut rows, input.len())?;
    memory::reserve(&mut keys, input.len())?;
    each_leaf(input, merge, |_, (leaf_rows, leaf_keys)| {
        let before = keys.len() as u32;
        rows.extend(leaf_rows.iter().map(|&row| Ranked { block: before + row.block, ..row }));
        keys.extend(leaf_keys);
        Ok(())
    })?;
    Ok((rows, keys))
}
