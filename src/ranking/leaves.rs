//! One pass deals rows into *leaves*: ranges of scores within a slot, small enough for the
//! cache. Each leaf knows the weight above it, so threads finish leaves independently.

use std::ops::Range;

use bytemuck::Pod;

use super::items::{Item, Slotted};
use super::pages::{self, Pages, Parts};
use super::rows::{BlockReader, ScoredBlock, ScoredRows};
use super::splitters::Splitters;
use super::sweep::Mass;
use crate::input::column::{BLOCK, Block};
use crate::input::rows::combine;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::{memory, parallel};

/// Rows per leaf to aim for.
pub(super) const LEAF_ROWS: usize = 20_000;
/// More leaves than this and dealing rows to them thrashes the cache.
const MAX_LEAVES: usize = 2048;

pub(super) struct Leaf<'a, I> {
    pub slot: usize,
    /// The negative rows, then the positive ones, each in input order.
    pub classes: [Parts<'a, I>; 2],
    pub mass: Mass,
    /// The mass of this slot's higher scores.
    pub above: Mass,
    /// The number of rows that have those scores.
    pub rows_above: usize,
    /// The mass of the whole slot.
    pub total: Mass,
}

impl<'a, I: Item> Leaf<'a, I> {
    pub fn whole_slot(slot: usize, classes: [Parts<'a, I>; 2]) -> Self {
        let mass = mass_of(classes);
        Leaf { slot, classes, mass, above: Mass::default(), rows_above: 0, total: mass }
    }
}

fn mass_of<I: Item>([negative, positive]: [Parts<I>; 2]) -> Mass {
    Mass { positive: I::weight_of(positive), negative: I::weight_of(negative) }
}

/// Visits each leaf that has rows, and collects the results by slot and from high scores to low.
pub(super) fn each_leaf<I: Item, S: Default, R: Send>(
    input: &ScoredRows,
    visit: impl Fn(&Leaf<I>, &mut S) -> Result<R> + Sync,
    mut collect: impl FnMut(usize, R) -> Result<()> + Send,
) -> Result<()> {
    match input.rows.slot_count() {
        1 if input.len() <= 16384 => collect(0, one_leaf(input, visit)?),
        slots if slots <= MAX_LEAVES / 4 => leaves_by_score(input, visit, collect),
        _ => leaves_by_slot(input, visit, collect),
    }
}

fn one_leaf<I: Item, S: Default, R>(
    input: &ScoredRows,
    visit: impl Fn(&Leaf<I>, &mut S) -> Result<R>,
) -> Result<R> {
    let mut both_classes = memory::zeroed::<I>(2 * input.len())?;
    let (negatives, positives) = both_classes.split_at_mut(input.len());
    let (mut negative, mut positive) = (0, 0);
    let mut reader = BlockReader::default();
    for rows in parallel::split(0..input.len(), BLOCK) {
        let block = reader.read(input, rows)?;
        for (i, &class) in block.classes.iter().enumerate() {
            // Writing to both and advancing one avoids a branch that cannot be predicted.
            let item = block.item(i);
            (negatives[negative], positives[positive]) = (item, item);
            positive += class as usize;
            negative += 1 - class as usize;
        }
    }
    let classes: [Parts<I>; 2] = [&[&negatives[..negative]], &[&positives[..positive]]];
    visit(&Leaf::whole_slot(0, classes), &mut S::default())
}

/// Deals rows to two streams for each leaf. `place` writes each row's leaf and what to keep.
fn deal<T: Pod + Send + Sync>(
    input: &ScoredRows,
    leaves: usize,
    place: impl Fn(&ScoredBlock, &mut Block<u32>, &mut Block<T>) + Sync,
) -> Result<Pages<T>> {
    let fill = |rows: Range<usize>,
                reader: &mut BlockReader,
                streams: &mut Block<u32>,
                items: &mut Block<T>| {
        let block = reader.read(input, rows)?;
        place(&block, streams, items);
        combine(streams, 2, block.classes);
        Ok(())
    };
    Pages::deal(input.len(), 2 * leaves, fill)
}

/// For few slots: each is cut at the same scores.
fn leaves_by_score<I: Item, S: Default, R: Send>(
    input: &ScoredRows,
    visit: impl Fn(&Leaf<I>, &mut S) -> Result<R> + Sync,
    mut collect: impl FnMut(usize, R) -> Result<()> + Send,
) -> Result<()> {
    let slots = input.rows.slot_count();
    let splitters = Splitters::sample(
        input,
        (input.len() / LEAF_ROWS).max((input.len() / 4096).min(128)).min(MAX_LEAVES / slots),
    );
    let ranges = splitters.ranges();
    let pages = deal(input, slots * ranges, |block, leaves, items| {
        splitters.classify(block.keys, leaves);
        block.items(items);
        for (leaf, slot) in leaves.iter_mut().zip(block.slots.unwrap_or_default()) {
            *leaf += slot * ranges as u32;
        }
    })?;
    let streams = pages.streams()?;
    let classes = |leaf: usize| [streams.parts(2 * leaf), streams.parts(2 * leaf + 1)];
    let masses = match I::WEIGHTED {
        true => parallel::map(0..slots * ranges, |leaf, ()| Ok(mass_of(classes(leaf))))?,
        false => (0..slots * ranges).map(|leaf| mass_of(classes(leaf))).collect(),
    };
    let mut leaves = Vec::new();
    memory::reserve(&mut leaves, masses.len())?;
    for (slot, masses) in masses.chunks(ranges).enumerate() {
        let first = leaves.len();
        let (mut positive, mut negative) = (Sum::default(), Sum::default());
        let (mut above, mut rows_above) = (Mass::default(), 0);
        for (range, &mass) in masses.iter().enumerate().rev() {
            let classes = classes(slot * ranges + range);
            if classes.iter().any(|parts| !parts.is_empty()) {
                leaves.push(Leaf { slot, classes, mass, above, rows_above, total: above });
                rows_above += classes.map(pages::count).iter().sum::<usize>();
            }
            positive.add(mass.positive);
            negative.add(mass.negative);
            above = Mass { positive: positive.value(), negative: negative.value() };
        }
        leaves[first..].iter_mut().for_each(|leaf| leaf.total = above);
    }
    let work = |leaf: &Leaf<I>, state: &mut S| Ok((leaf.slot, visit(leaf, state)?));
    parallel::in_order(leaves.iter(), work, |(slot, result)| collect(slot, result))
}

/// For many slots: runs of slots are dealt to one stream, and split by slot once in cache.
fn leaves_by_slot<I: Item, S: Default, R: Send>(
    input: &ScoredRows,
    visit: impl Fn(&Leaf<I>, &mut S) -> Result<R> + Sync,
    mut collect: impl FnMut(usize, R) -> Result<()> + Send,
) -> Result<()> {
    let slots = input.rows.slot_count();
    let wanted = (input.len() / LEAF_ROWS).clamp(1, MAX_LEAVES / 4);
    let shift = slots.div_ceil(wanted).next_power_of_two().ilog2();
    let bundles = slots.div_ceil(1 << shift);
    let pages = deal(input, bundles, |block, bundles, items| {
        for (i, &slot) in block.slots.unwrap_or_default().iter().enumerate() {
            bundles[i] = slot >> shift;
            items[i] = Slotted { item: block.item::<I>(i), slot: slot & ((1 << shift) - 1) };
        }
    })?;
    let streams = pages.streams()?;
    let work = |bundle: usize, (state, by_slot): &mut (S, [BySlot<I>; 2])| {
        for (class, by_slot) in by_slot.iter_mut().enumerate() {
            by_slot.fill(streams.parts(2 * bundle + class), 1 << shift)?;
        }
        let mut results = Vec::new();
        for slot in 0..1 << shift {
            let [negative, positive] = by_slot.each_ref().map(|by_slot| by_slot.slot(slot));
            if negative.len() + positive.len() > 0 {
                let classes: [Parts<I>; 2] = [&[negative], &[positive]];
                let leaf = Leaf::whole_slot((bundle << shift) + slot, classes);
                memory::reserve(&mut results, 1)?;
                results.push((leaf.slot, visit(&leaf, state)?));
            }
        }
        Ok(results)
    };
    parallel::in_order(0..bundles, work, |results| {
        results.into_iter().try_for_each(|(slot, result)| collect(slot, result))
    })
}

/// Items grouped by slot.
#[derive(Default)]
struct BySlot<I> {
    items: Vec<I>,
    bounds: Vec<usize>,
}

impl<I: Item> BySlot<I> {
    fn fill(&mut self, parts: Parts<Slotted<I>>, slots: usize) -> Result<()> {
        let items = memory::scratch(&mut self.items, pages::count(parts))?;
        let bounds = memory::scratch(&mut self.bounds, slots + 2)?;
        bounds.fill(0);
        let rows = || parts.iter().copied().flatten();
        rows().for_each(|row| bounds[row.slot as usize + 2] += 1);
        (1..bounds.len()).for_each(|slot| bounds[slot] += bounds[slot - 1]);
        rows().for_each(|row| {
            let next = &mut bounds[row.slot as usize + 1];
            items[*next] = row.item;
            *next += 1;
        });
        Ok(())
    }

    fn slot(&self, slot: usize) -> &[I] {
        &self.items[self.bounds[slot]..self.bounds[slot + 1]]
    }
}
