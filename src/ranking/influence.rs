//! How much the AUC and the average precision owe to each unit of rows, from one sweep.

use super::items::{Item, Tagged, Weighted};
use super::leaves::{Leaf, each_leaf};
use super::rows::ScoredRows;
use super::sort::Sorter;
use super::sweep::Mass;
use crate::runtime::fault::{Result, require};
use crate::runtime::memory;

/// Sums over a unit's rows, each times its weight. The first two are the negative and the positive
/// weight. The next two are, for each class, the share of the other class that a row is ranked
/// correctly against. Then comes how far the sum of precision falls without the row: exactly for
/// rows that count alike, and otherwise to first order. The last is the row's own precision.
pub type Influence = [f64; 6];
const WINS: usize = 2;
const PRECISION: usize = 4;
const OWN_PRECISION: usize = 5;

/// `units` holds each row's unit. Those of a slot are `bounds[slot]..bounds[slot + 1]`.
pub fn by_unit(input: &ScoredRows, units: &[u64], bounds: &[usize]) -> Result<Vec<Influence>> {
    require(units.len() == input.len() && bounds.len() == input.rows.slot_count() + 1)?;
    require(bounds.is_sorted())?;
    match input.is_weighted() {
        true => sweep::<Weighted>(&input.with_tags(units), bounds),
        false => sweep::<i64>(&input.with_tags(units), bounds),
    }
}

type Buffers<I> = (Sorter<Tagged<I>>, [Vec<Tagged<I>>; 2]);

fn sweep<I: Item>(input: &ScoredRows, bounds: &[usize]) -> Result<Vec<Influence>> {
    let mut table = memory::zeroed::<Influence>(bounds[bounds.len() - 1])?;
    let visit = |leaf: &Leaf<Tagged<I>>, (sorter, [a, b]): &mut Buffers<I>| {
        let sorted = [sorter.sort(leaf.classes[0], a)?, sorter.sort(leaf.classes[1], b)?];
        let first = bounds[leaf.slot];
        let mut units = memory::zeroed(bounds[leaf.slot + 1] - first)?;
        let slopes = sweep_leaf(sorted, leaf.above, leaf.total, first, &mut units)?;
        Ok((units, slopes))
    };
    each_leaf(input, visit, |slot, (units, slopes)| {
        for (total, unit) in table[bounds[slot]..].iter_mut().zip(units) {
            total.iter_mut().zip(unit).for_each(|(total, field)| *total += field);
            // A row counts in the precision at every score from its own down.
            total[PRECISION] += total[0] * slopes[0] + total[1] * slopes[1];
        }
        Ok(())
    })?;
    Ok(table)
}

/// Returns how the leaf's sum of precision changes with a negative and a positive row above it.
/// The caller adds that to the leaf's own rows too, so each gives back the part above its score.
fn sweep_leaf<I: Item>(
    [mut negatives, mut positives]: [&[Tagged<I>]; 2],
    above: Mass,
    total: Mass,
    first_unit: usize,
    units: &mut [Influence],
) -> Result<[f64; 2]> {
    let inverse = |weight: f64| if weight == 0.0 { 0.0 } else { 1.0 / weight };
    let (per_positive, per_negative) = (inverse(total.positive), inverse(total.negative));
    let mut are_in_range = true;
    let mut add = |rows: &[Tagged<I>], class: usize, wins: f64, [lost, own]: [f64; 2]| {
        for row in rows {
            let Some(unit) = units.get_mut((row.tag() as usize).wrapping_sub(first_unit)) else {
                are_in_range = false;
                continue;
            };
            unit[class] += row.weight();
            unit[WINS + class] += row.weight() * wins;
            unit[PRECISION] += row.weight() * lost;
            unit[OWN_PRECISION] += row.weight() * own;
        }
    };
    let weight = |rows: &[Tagged<I>]| rows.iter().map(|row| row.weight()).sum::<f64>();
    let (Mass { positive: mut tp, negative: mut fp }, mut slopes) = (above, [0.0; 2]);
    while let Some(key) = positives.last().map(|row| row.key()) {
        let higher = split_top(&mut negatives, |other| other > key);
        add(higher, 0, tp * per_positive, [-slopes[0], 0.0]);
        fp += weight(higher);
        let tied = [&mut negatives, &mut positives].map(|rows| split_top(rows, |k| k == key));
        let [negative, positive] = tied.map(weight);
        (tp, fp) = (tp + positive, fp + negative);
        let (per_row, per_other) = (inverse(tp + fp), inverse(tp + fp - f64::from(!I::WEIGHTED)));
        let (precision, loss) = (tp * per_row, fp * per_row * per_other);
        let own = if I::WEIGHTED { precision } else { precision - loss };
        add(tied[0], 0, (tp - 0.5 * positive) * per_positive, [-slopes[0], 0.0]);
        add(tied[1], 1, 1.0 - (fp - 0.5 * negative) * per_negative, [own - slopes[1], precision]);
        slopes[0] -= positive * per_other * precision;
        slopes[1] += positive * loss;
    }
    add(negatives, 0, tp * per_positive, [-slopes[0], 0.0]);
    require(are_in_range).map(|()| slopes)
}

/// Takes the highest of rows in rising order, for as long as their keys pass the test.
#[inline(always)]
fn split_top<'a, I: Item>(rows: &mut &'a [I], test: impl Fn(i64) -> bool) -> &'a [I] {
    let count = rows.iter().rev().take_while(|row| test(row.key())).count();
    let (rest, top) = rows.split_at(rows.len() - count);
    *rows = rest;
    top
}
