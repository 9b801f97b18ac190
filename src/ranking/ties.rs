//! Feeds a sweep with a leaf's blocks of tied scores, from the highest down.
//!
//! Both classes are sorted together. The class goes into the key's lowest bit, which shifts the
//! sign bit out, so scores from zero up are sorted first and negative ones afterwards.

use std::hint::select_unpredictable;

use super::items::{Item, extremes};
use super::leaves::{LEAF_ROWS, Leaf};
use super::pages;
use super::sort::Sorter;
use super::sweep::{Feed, Position, Sweep};
use crate::input::column::{BLOCK, Block};
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::memory;

#[derive(Default)]
pub(super) struct Buffers<M> {
    sorter: Sorter<M>,
    marked: Vec<M>,
    sorted: Vec<M>,
}

#[inline(always)]
fn mark<M: Item>(item: impl Item, class: usize) -> M {
    M::new((item.key() << 1 | class as i64) ^ i64::MIN, 0, item.weight())
}

/// The key, and the weight in each class.
#[inline(always)]
fn unmark(marked: impl Item, sign: i64) -> (i64, [f64; 2]) {
    let (positive, weight) = ((marked.key() & 1).wrapping_neg() as u64, marked.weight().to_bits());
    let key = ((marked.key() ^ i64::MIN) as u64 >> 1) as i64 | sign;
    (key, [weight & !positive, weight & positive].map(f64::from_bits))
}

pub(super) fn sweep_leaf<I: Item, M: Item, W: Sweep>(
    leaf: &Leaf<I>,
    position: Position,
    start: &W,
    buffers: &mut Buffers<M>,
) -> Result<W> {
    let mut sweep = start.clone();
    if !sweep.needs(position.above, leaf.mass, position.total) {
        return Ok(sweep);
    }
    let mut feed = Feed::new(position.above, position.total);
    let [a, b] = leaf.classes.map(extremes);
    let (low, high, rows) = (a.0.min(b.0), a.1.max(b.1), leaf.classes.map(pages::count));
    // A large leaf is often one score, which needs no sorted copy.
    if low == high && rows[0] + rows[1] > LEAF_ROWS {
        if leaf.mass != Default::default() {
            feed.push(&mut sweep, &[low], &[leaf.mass.positive], &[leaf.mass.negative])?;
        }
        return Ok(sweep);
    }
    let mut ties = Ties { keys: [0; BLOCK], weights: [[0.0; BLOCK]; 2] };
    for sign in [(high >= 0).then_some(0), (low < 0).then_some(i64::MIN)].into_iter().flatten() {
        let marked = memory::scratch(&mut buffers.marked, rows[0] + rows[1])?;
        let mut len = 0;
        for (class, parts) in leaf.classes.into_iter().enumerate() {
            for &part in parts {
                len +=
                    mark_all(part, class, ((low ^ high) < 0).then_some(sign), &mut marked[len..]);
            }
        }
        let mut rest = buffers.sorter.sort(&[&marked[..len]], &mut buffers.sorted)?;
        while !rest.is_empty() {
            let len = ties
                .take_distinct(&mut rest, sign)
                .unwrap_or_else(|| ties.take_tied(&mut rest, sign));
            let [negative, positive] = &ties.weights;
            if len > 0 {
                feed.push(&mut sweep, &ties.keys[..len], &positive[..len], &negative[..len])?;
            }
        }
    }
    Ok(sweep)
}

/// Marks the items, or `only` those of one sign, and returns how many they are.
fn mark_all<I: Item, M: Item>(
    items: &[I],
    class: usize,
    only: Option<i64>,
    out: &mut [M],
) -> usize {
    let Some(sign) = only else {
        vectorized!({
            let pairs = out.iter_mut().zip(items);
            pairs.for_each(move |(out, &item)| *out = mark(item, class));
        });
        return items.len();
    };
    items.iter().fold(0, |len, &item| {
        out[len] = mark(item, class);
        len + usize::from(item.key() ^ sign >= 0)
    })
}

/// Distinct keys, and the weight of each in the negative and the positive class.
struct Ties {
    keys: Block<i64>,
    weights: [Block<f64>; 2],
}

impl Ties {
    /// Takes a block from the end of `sorted`, unless it has a tie or a row without weight.
    fn take_distinct<M: Item>(&mut self, sorted: &mut &[M], sign: i64) -> Option<usize> {
        let (rest, top) = sorted.split_at(sorted.len().saturating_sub(BLOCK));
        let with_next = &sorted[rest.len().saturating_sub(1)..];
        let Ties { keys, weights: [negative, positive] } = self;
        vectorized!({
            let neighbours = with_next.iter().zip(&with_next[1..]);
            let ties = neighbours.filter(|(a, b)| (a.key() ^ b.key()) >> 1 == 0).count();
            if ties + top.iter().filter(|item| item.weight() == 0.0).count() > 0 {
                return None;
            }
            let outs = keys.iter_mut().zip(negative).zip(positive);
            outs.zip(top.iter().rev()).for_each(move |(((key, negative), positive), &item)| {
                (*key, [*negative, *positive]) = unmark(item, sign);
            });
            Some(())
        })?;
        *sorted = rest;
        Some(top.len())
    }

    /// Scores without weight are dropped, so that they do not become thresholds.
    fn take_tied<M: Item>(&mut self, sorted: &mut &[M], sign: i64) -> usize {
        let (mut rest, mut len) = (*sorted, 0);
        let (mut sums, mut counts) = ([Sum::default(); 2], [0i32; 2]);
        while len < BLOCK
            && let Some(&item) = rest.split_off_last()
        {
            let ends_here = rest.last().is_none_or(|next| (next.key() ^ item.key()) >> 1 != 0);
            let (key, weights) = unmark(item, sign);
            let totals = if M::WEIGHTED {
                (0..2).for_each(|class| sums[class].add(weights[class]));
                let totals = sums.map(Sum::value);
                sums = select_unpredictable(ends_here, Default::default(), sums);
                totals
            } else {
                let class = item.key() as i32 & 1;
                let totals = [counts[0] + 1 - class, counts[1] + class];
                counts = totals.map(|total| total & (i32::from(ends_here) - 1));
                totals.map(f64::from)
            };
            (self.keys[len], [self.weights[0][len], self.weights[1][len]]) = (key, totals);
            len += usize::from(ends_here & (!M::WEIGHTED || totals != [0.0; 2]));
        }
        *sorted = rest;
        len
    }
}
