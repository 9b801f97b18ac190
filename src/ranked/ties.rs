//! Feeds a sweep with blocks of tied scores, from the highest down.

use super::items::{Item, Scale, Weighted, extremes};
use super::pairs::{Key, PairCounter};
use super::sort::Sorter;
use super::{Leaf, ScoredRows, each_leaf, few, pages, presorted};
use crate::column::BLOCK;
use crate::fault::{Fault, Result, require};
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
    let weighted = |leaf: &Leaf<Weighted>, buffers: &mut _| {
        sweep_leaf(leaf, position_of(leaf, positions), start, buffers)
    };
    match (input.is_weighted(), input.scale) {
        (true, _) => each_leaf(input, weighted, collect),
        (false, Scale::Single) => sweep_unweighted::<i32, W>(input, start, positions, collect),
        (false, _) => sweep_unweighted::<i64, W>(input, start, positions, collect),
    }
}

impl Position {
    /// `wins` among unweighted rows of this `mass`, with those of the rows above over them.
    fn with_wins_above(self, wins: u64, mass: Mass) -> u64 {
        wins + 2 * self.above.positive as u64 * mass.negative as u64
    }
}

/// For few distinct scores, and for sorted ones.
fn without_ordering<W: Sweep>(
    input: &ScoredRows,
    start: &W,
    positions: Option<&[Position]>,
) -> Result<W> {
    let (([negative, positive], wins), counts) = match few::counts(input) {
        Ok(counts) => (few::doubled_wins(&counts), counts),
        Err(Fault::Unsuited) if start.of_pairs().is_some() => {
            (presorted::doubled_wins(input)?, Vec::new())
        }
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
    let visit = |leaf: &Leaf<K>, (counter, buffers): &mut (PairCounter<K>, Buffers<K>)| {
        let position = position_of(leaf, positions);
        let Some(of_pairs) = start.of_pairs() else {
            return sweep_leaf(leaf, position, start, buffers);
        };
        let wins = counter.doubled_wins(leaf.classes)?;
        Ok(of_pairs(position.with_wins_above(wins, leaf.mass), position.total))
    };
    each_leaf(input, visit, collect)
}

#[derive(Default)]
struct Buffers<I> {
    sorter: Sorter<I>,
    sorted: Vec<I>,
    runs: [(Vec<i64>, Vec<f64>); 2],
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
    let (mut n, mut p) = (negatives.keys.len(), positives.keys.len());
    while n + p > 0 {
        let mut len = 0;
        while len < BLOCK && n > 0 && p > 0 {
            let (negative, positive) = (negatives.keys[n - 1], positives.keys[p - 1]);
            keys[len] = negative.max(positive);
            masses[0][len] = weight_if(negative >= positive, negatives.weights[n - 1]);
            masses[1][len] = weight_if(positive >= negative, positives.weights[p - 1]);
            n -= usize::from(negative >= positive);
            p -= usize::from(positive >= negative);
            len += 1;
        }
        let (class, rest, left) =
            if n > 0 { (0, &negatives, &mut n) } else { (1, &positives, &mut p) };
        while len < BLOCK && *left > 0 {
            *left -= 1;
            keys[len] = rest.keys[*left];
            (masses[class][len], masses[1 - class][len]) = (rest.weights[*left], 0.0);
            len += 1;
        }
        feed.push(&mut sweep, &keys[..len], &masses[1][..len], &masses[0][..len])?;
    }
    Ok(sweep)
}

#[inline(always)]
fn weight_if(taken: bool, weight: f64) -> f64 {
    f64::from_bits(weight.to_bits() & u64::from(taken).wrapping_neg())
}

/// The distinct keys of a class, ascending, and the total weight of each.
struct Runs<'b> {
    keys: &'b [i64],
    weights: &'b [f64],
}

/// Rows without weight are dropped, so that their scores do not become thresholds.
fn collapse<'b, I: Item>(
    sorted: &[I],
    (keys, weights): &'b mut (Vec<i64>, Vec<f64>),
) -> Result<Runs<'b>> {
    let (keys, weights) =
        (memory::scratch(keys, sorted.len())?, memory::scratch(weights, sorted.len())?);
    let irregular = vectorized!({
        let mut irregular = 0;
        for ((key, weight), item) in keys.iter_mut().zip(&mut *weights).zip(sorted) {
            (*key, *weight) = (item.key(), item.weight());
            irregular += usize::from(item.weight() == 0.0);
        }
        irregular + keys.iter().zip(keys.iter().skip(1)).filter(|(a, b)| a == b).count()
    });
    let mut len = sorted.len();
    if irregular > 0 {
        len = 0;
        let mut start = 0;
        for (end, item) in (1..).zip(sorted) {
            let ends_here = sorted.get(end).is_none_or(|next| next.key() != item.key());
            let weight = match (I::WEIGHTED, end - start) {
                (false, rows) => f64::from(rows as i32),
                (true, rows) if rows > 1 && ends_here => I::weight_of(&[&sorted[start..end]]),
                (true, _) => item.weight(),
            };
            (keys[len], weights[len]) = (item.key(), weight);
            len += usize::from(ends_here & (!I::WEIGHTED || weight != 0.0));
            start = std::hint::select_unpredictable(ends_here, end, start);
        }
    }
    Ok(Runs { keys: &keys[..len], weights: &weights[..len] })
}
