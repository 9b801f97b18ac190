//! Spearman's rho: the Pearson correlation of mid-ranks.

use std::sync::atomic::{AtomicU64, Ordering};

use super::tallies::{Tally, Tie, TieWalker};
use crate::ranking::items::RowItem;
use crate::ranking::leaves::{Leaf, each_leaf};
use crate::ranking::rows::ScoredRows;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::memory;

/// The weight below a tie less the weight above it. That is twice its mid-rank's distance from the
/// mean rank, so no mean has to be subtracted later.
#[inline(always)]
fn centred_rank<I>(tie: &Tie<I>, total: f64) -> f64 {
    (total * tie.scale - tie.above - tie.weight) - tie.above
}

/// Rounding can leave the only value of a constant column a rank beside zero, so it is recognised
/// by the number of ties with weight.
fn clear_constant(tallies: &mut [Tally], ties: &[[u32; 2]]) {
    for (tally, ties) in tallies.iter_mut().zip(ties) {
        if ties.iter().any(|&count| count < 2) {
            tally.variation = Default::default();
        }
    }
}

pub(super) fn tallies<I: RowItem>([first, second]: &[ScoredRows; 2]) -> Result<Vec<Tally>> {
    let mut tallies = memory::table::<Tally>(&[first.rows.slot_count()])?;
    let mut tie_counts = memory::zeroed::<[u32; 2]>(tallies.len())?;
    let ranks = memory::zeroed::<AtomicU64>(first.len())?;
    let note_ranks = |leaf: &Leaf<I>, walker: &mut TieWalker<I>| {
        let (mut squares, mut ties) = (Sum::default(), 0);
        walker.walk(leaf, leaf.total.negative, |tie| {
            let rank = centred_rank(&tie, leaf.total.negative);
            for item in tie.items {
                ranks[item.row()].store(rank.to_bits(), Ordering::Relaxed);
            }
            squares.add(tie.weight * rank * rank);
            ties += u32::from(tie.weight > 0.0);
        })?;
        Ok((Tally::of_first(leaf, squares), ties))
    };
    each_leaf(first, note_ranks, |slot, (leaf, ties)| {
        tallies[slot].add_first(leaf);
        tie_counts[slot][0] += ties;
        Ok(())
    })?;

    let weights = memory::collect(tallies.iter().map(|tally| tally.weight))?;
    let multiply = |leaf: &Leaf<I>, walker: &mut TieWalker<I>| {
        let (mut squares, mut products, mut ties) = (Sum::default(), Sum::default(), 0);
        walker.walk(leaf, weights[leaf.slot], |tie| {
            let rank = centred_rank(&tie, leaf.total.negative);
            for item in tie.items {
                let other = f64::from_bits(ranks[item.row()].load(Ordering::Relaxed));
                products.add(item.weight() * tie.scale * rank * other);
            }
            squares.add(tie.weight * rank * rank);
            ties += u32::from(tie.weight > 0.0);
        })?;
        Ok((squares, products, ties))
    };
    each_leaf(second, multiply, |slot, (squares, products, ties)| {
        tallies[slot].variation[1].merge(squares);
        tallies[slot].covariation.merge(products);
        tie_counts[slot][1] += ties;
        Ok(())
    })?;
    clear_constant(&mut tallies, &tie_counts);
    Ok(tallies)
}
