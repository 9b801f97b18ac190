//! Feeds a sweep with blocks of tied scores, from the highest down.

use super::items::{Item, Scale, Weighted, extremes};
use super::pairs::{Key, PairCounter};
use super::sort::Sorter;
use super::{Leaf, ScoredRows, each_leaf, pages};
use crate::column::BLOCK;
use crate::compensated::Sum;
use crate::fault::{Result, require};
use crate::memory;
use crate::sweeps::{Feed, Mass, Sweep};

/// Where the rows of a slot stand among others that are ranked elsewhere.
#[derive(Clone, Copy)]
pub struct Position {
    pub above: Mass,
    pub total: Mass,
}

/// One finished sweep for each slot.
pub fn sweep<W: Sweep>(
    input: &ScoredRows,
    start: &W,
    positions: Option<&[Position]>,
) -> Result<Vec<W>> {
    let slots = input.rows.slot_count();
    require(positions.is_none_or(|positions| positions.len() == slots))?;
    let leaves = match (input.rows.weights.is_some(), input.scale) {
        (true, _) => each_leaf(input, |leaf: &Leaf<Weighted>, buffers| {
            sweep_leaf(leaf, position_of(leaf, positions), start, buffers)
        }),
        (false, Scale::Single) => sweep_unweighted::<i32, W>(input, start, positions),
        (false, _) => sweep_unweighted::<i64, W>(input, start, positions),
    }?;
    let mut sweeps = Vec::new();
    memory::reserve(&mut sweeps, slots)?;
    for (slot, leaf) in leaves {
        if sweeps.len() > slot {
            W::merge(&mut sweeps[slot], leaf);
        } else {
            sweeps.resize(slot, start.clone());
            sweeps.push(leaf);
        }
    }
    sweeps.resize(slots, start.clone());
    Ok(sweeps)
}

fn position_of<I>(leaf: &Leaf<I>, positions: Option<&[Position]>) -> Position {
    match positions.map(|positions| positions[leaf.slot]) {
        None => Position { above: leaf.above, total: leaf.total },
        Some(Position { above, total }) => Position { above: above + leaf.above, total },
    }
}

fn sweep_unweighted<K: Key, W: Sweep>(
    input: &ScoredRows,
    start: &W,
    positions: Option<&[Position]>,
) -> Result<Vec<(usize, W)>> {
    each_leaf(input, |leaf: &Leaf<K>, (counter, buffers): &mut (PairCounter<K>, Buffers<K>)| {
        let position = position_of(leaf, positions);
        let wins = || {
            let over_the_leaf = 2 * position.above.positive as u64 * leaf.mass.negative as u64;
            Ok(counter.doubled_wins(leaf.classes)? + over_the_leaf)
        };
        match start.with_pairs_alone(wins, position.total) {
            Some(sweep) => sweep,
            None => sweep_leaf(leaf, position, start, buffers),
        }
    })
}

#[derive(Default)]
struct Buffers<I> {
    sorter: Sorter<I>,
    sorted: Vec<I>,
    runs: [Vec<Weighted>; 2],
}

fn sweep_leaf<I: Item, W: Sweep>(
    leaf: &Leaf<I>,
    position: Position,
    start: &W,
    buffers: &mut Buffers<I>,
) -> Result<W> {
    let mut sweep = start.clone();
    if !sweep.needs(position.above, leaf.mass, position.total) {
        return Ok(sweep);
    }
    let Buffers { sorter, sorted, runs: [negative, positive] } = buffers;
    let mut runs_of = |class: usize, runs| {
        let parts = leaf.classes[class];
        // A large leaf is often one score, which needs no sorted copy.
        if pages::count(parts) > 4 * super::LEAF_ROWS
            && let (low, high) = extremes(parts)
            && low == high
        {
            let weight = [leaf.mass.negative, leaf.mass.positive][class];
            return collapse(&[Weighted { key: low, weight }], runs);
        }
        collapse(sorter.sort(parts, sorted)?, runs)
    };
    let (negatives, positives) = (runs_of(0, negative)?, runs_of(1, positive)?);
    let mut feed = Feed::new(position.above, position.total);
    let (mut keys, mut masses) = ([0; BLOCK], [[0.0; BLOCK]; 2]);
    let (mut n, mut p) = (negatives.len() - 1, positives.len() - 1);
    while n + p > 0 {
        let mut len = 0;
        while len < BLOCK && n + p > 0 {
            let (negative, positive) = (negatives[n], positives[p]);
            let key = negative.key.max(positive.key);
            let (take_negative, take_positive) = (negative.key == key, positive.key == key);
            keys[len] = key;
            masses[0][len] = weight_if(take_negative, negative);
            masses[1][len] = weight_if(take_positive, positive);
            n = n.saturating_sub(take_negative.into());
            p = p.saturating_sub(take_positive.into());
            len += 1;
        }
        feed.push(&mut sweep, &keys[..len], &masses[1][..len], &masses[0][..len])?;
    }
    Ok(sweep)
}

#[inline(always)]
fn weight_if(taken: bool, run: Weighted) -> f64 {
    f64::from_bits(run.weight.to_bits() & u64::from(taken).wrapping_neg())
}

/// One entry per distinct key with its total weight, after a weightless sentinel. Rows without
/// weight are dropped, so that their scores do not become thresholds.
fn collapse<'b, I: Item>(sorted: &[I], buffer: &'b mut Vec<Weighted>) -> Result<&'b [Weighted]> {
    let runs = memory::scratch(buffer, sorted.len() + 1)?;
    runs[0] = Weighted { key: i64::MIN, weight: 0.0 };
    let mut len = 1;
    if I::WEIGHTED {
        for run in sorted.chunk_by(|a, b| a.key() == b.key()) {
            let weight = match run {
                [only] => only.weight(),
                _ => Sum::of(run.iter().map(|item| item.weight())).value(),
            };
            runs[len] = Weighted { key: run[0].key(), weight };
            len += usize::from(weight != 0.0);
        }
    } else {
        let mut start = 0;
        for (end, item) in (1..).zip(sorted) {
            let ends_here = sorted.get(end).is_none_or(|next| next.key() != item.key());
            runs[len] = Weighted { key: item.key(), weight: f64::from((end - start) as i32) };
            len += usize::from(ends_here);
            start = std::hint::select_unpredictable(ends_here, end, start);
        }
    }
    Ok(&runs[..len])
}
