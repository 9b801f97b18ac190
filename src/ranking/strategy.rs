//! Runs a sweep over scored rows, with the quickest strategy that suits them.

use super::items::{Scale, Weighted};
use super::leaves::{Leaf, each_leaf};
use super::lookups::Lookups;
use super::pairs::{Key, PairCounter};
use super::rows::ScoredRows;
use super::sweep::{Feed, Mass, Position, Sweep};
use super::ties::{Buffers, sweep_leaf};
use super::{low_cardinality, presorted, selection};
use crate::input::column::BLOCK;
use crate::runtime::fault::{Fault, Result, require};
use crate::runtime::memory;

/// What a thread reuses between leaves.
type WeightedRoom = (Lookups<Weighted>, Buffers<Weighted>);
type UnweightedRoom<K> = (PairCounter<K>, Lookups<K>, Buffers<i64>);

/// One finished sweep for each slot.
pub fn sweep<W: Sweep>(
    input: &ScoredRows,
    start: &W,
    positions: Option<&[Position]>,
) -> Result<Vec<W>> {
    let mut sweeps = Vec::new();
    memory::reserve(&mut sweeps, input.rows.slot_count())?;
    sweep_leaves(input, start, positions, |slot, leaf| {
        if sweeps.len() > slot {
            W::merge(&mut sweeps[slot], leaf);
        } else {
            sweeps.resize(slot, start.clone());
            sweeps.push(leaf);
        }
        Ok(())
    })?;
    sweeps.resize(input.rows.slot_count(), start.clone());
    Ok(sweeps)
}

/// Collects each leaf's slot and sweep, from the highest scores down.
pub fn sweep_leaves<W: Sweep>(
    input: &ScoredRows,
    start: &W,
    positions: Option<&[Position]>,
    mut collect: impl FnMut(usize, W) -> Result<()> + Send,
) -> Result<()> {
    require(positions.is_none_or(|positions| positions.len() == input.rows.slot_count()))?;
    if !input.is_weighted() && input.rows.slots.is_none() {
        match without_ordering(input, start, positions) {
            Err(Fault::Unsuited) => {}
            found => return collect(0, found?),
        }
    }
    let of_wins = start.of_sums().filter(|sums| !sums.needs_precision).map(|sums| sums.make);
    let weighted = |leaf: &Leaf<Weighted>, (lookups, buffers): &mut WeightedRoom| {
        let position = position_of(leaf, positions);
        if let Some(make) = of_wins
            && let Some(sums) = lookups.wins(leaf.classes, position)?
        {
            return Ok(make(sums, position.total));
        }
        sweep_leaf(leaf, position, start, buffers)
    };
    match (input.is_weighted(), input.scale) {
        (true, _) => each_leaf(input, weighted, collect),
        (false, Scale::Single) => sweep_unweighted::<i32, W>(input, start, positions, collect),
        (false, _) => sweep_unweighted::<i64, W>(input, start, positions, collect),
    }
}

impl Position {
    /// Adds, to the doubled `wins` within unweighted rows of this `mass`, those of the positives
    /// above them over their negatives.
    fn with_wins_above(self, wins: u64, mass: Mass) -> u64 {
        wins + 2 * self.above.positive as u64 * mass.negative as u64
    }
}

/// For few distinct scores, for sorted ones, and for a sweep that needs only a narrow range.
fn without_ordering<W: Sweep>(
    input: &ScoredRows,
    start: &W,
    positions: Option<&[Position]>,
) -> Result<W> {
    let (([negative, positive], wins), counts) = match low_cardinality::counts(input) {
        Ok(counts) => (low_cardinality::doubled_wins(&counts), counts),
        Err(Fault::Unsuited) if start.of_pairs().is_some() => {
            (presorted::doubled_wins(input)?, Vec::new())
        }
        Err(Fault::Unsuited) if positions.is_none() => return selection::sweep(input, start),
        Err(fault) => return Err(fault),
    };
    let mass = Mass { positive: positive as f64, negative: negative as f64 };
    let position = positions.map_or(Position { above: Mass::default(), total: mass }, |all| all[0]);
    if let Some(of_pairs) = start.of_pairs() {
        return Ok(of_pairs(position.with_wins_above(wins, mass), position.total));
    }
    let (mut sweep, mut feed) = (start.clone(), Feed::new(position.above, position.total));
    for counts in counts.chunks(BLOCK) {
        let keys: Vec<i64> = counts.iter().map(|count| count.0).collect();
        let class =
            |class: usize| counts.iter().map(|count| count.1[class].into()).collect::<Vec<f64>>();
        feed.push(&mut sweep, &keys, &class(1), &class(0))?;
    }
    Ok(sweep)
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
    collect: impl FnMut(usize, W) -> Result<()> + Send,
) -> Result<()> {
    let visit = |leaf: &Leaf<K>, (counter, lookups, buffers): &mut UnweightedRoom<K>| {
        let position = position_of(leaf, positions);
        if let Some(of_pairs) = start.of_pairs() {
            let wins = counter.doubled_wins(leaf.classes)?;
            return Ok(of_pairs(position.with_wins_above(wins, leaf.mass), position.total));
        }
        if let Some(of_sums) = start.of_sums()
            && let Some(sums) = lookups.precision(leaf.classes, position)?
        {
            return Ok((of_sums.make)(sums, position.total));
        }
        sweep_leaf(leaf, position, start, buffers)
    };
    each_leaf(input, visit, collect)
}
