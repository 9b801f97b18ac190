//! Spearman's rho: the Pearson correlation of mid-ranks.

use super::first_ranks::first_ranks;
use super::tally::{Tally, Variation};
use super::tie_walker::{Tie, TieWalker};
use crate::ranking::items::{Item, Tagged};
use crate::ranking::leaves::{Leaf, each_leaf};
use crate::ranking::rows::ScoredRows;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::memory;

/// The weight below a tie less the weight above it, and the weighted square of that. It is twice
/// the mid-rank's distance from the mean rank, so no mean has to be subtracted later.
#[inline(always)]
fn centred_rank(tie: Tie) -> (f64, f64) {
    let rank = (tie.total - tie.above - tie.weight) - tie.above;
    (rank, tie.weight * rank * rank)
}

pub(super) fn tallies<I: Item>([first, second]: [ScoredRows; 2]) -> Result<Vec<Tally>> {
    let (tags, mut tallies) = first_ranks::<I>(&first, |tie| {
        let (rank, square) = centred_rank(tie);
        (rank.to_bits(), square)
    })?;
    let weights = memory::collect(tallies.iter().map(|tally| tally.weight))?;
    let multiply = |leaf: &Leaf<Tagged<I>>, walker: &mut TieWalker<I>| {
        let (mut squares, mut products) = (Variation::default(), Sum::default());
        walker.walk(
            leaf,
            weights[leaf.slot],
            #[inline(always)]
            |tie, items| {
                let (rank, square) = centred_rank(tie);
                squares.add(tie.weight, square);
                for item in items {
                    products.add(item.weight() * tie.scale * rank * f64::from_bits(item.tag()));
                }
            },
        )?;
        Ok((squares, products))
    };
    each_leaf(&second.with_tags(&tags), multiply, |slot, (squares, products)| {
        tallies[slot].variations[1].merge(squares);
        tallies[slot].covariation.merge(products);
        Ok(())
    })?;
    Ok(tallies)
}
