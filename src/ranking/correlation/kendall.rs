//! Kendall's tau-b: concordant less discordant pairs, over the geometric mean of the pairs that
//! each column does not tie.

use super::first_ranks::first_ranks;
use super::rank_tree::{Node, RankTree, RankedRow};
use super::tally::{Tally, Variation};
use super::tie_walker::TieWalker;
use crate::ranking::items::{Item, Tagged};
use crate::ranking::leaves::{Leaf, each_leaf};
use crate::ranking::pages;
use crate::ranking::rows::ScoredRows;
use crate::runtime::fault::Result;
use crate::runtime::{memory, parallel};

pub(super) fn tallies<I: Item, N: Node>([first, second]: [ScoredRows; 2]) -> Result<Vec<Tally>> {
    let (tags, mut tallies) =
        first_ranks::<I>(&first, |tie| (tie.place as u64, tie.weight * tie.above))?;
    let weights = memory::collect(tallies.iter().map(|tally| tally.weight))?;
    let order = |leaf: &Leaf<Tagged<I>>, walker: &mut TieWalker<I>| {
        let (mut rows, mut untied) = (Vec::new(), Variation::default());
        memory::reserve(&mut rows, pages::count(leaf.classes[0]))?;
        walker.walk(
            leaf,
            weights[leaf.slot],
            #[inline(always)]
            |tie, items| {
                untied.add(tie.weight, tie.weight * tie.above);
                for item in items {
                    let weight = N::weight(item.weight() * tie.scale);
                    rows.push(RankedRow { rank: item.tag() as u32, tie: tie.place as u32, weight });
                }
            },
        )?;
        Ok((rows, untied))
    };
    // One thread at a time feeds the tree, while the others sort the leaves that come next.
    let (mut tree, mut slot_of_tree) = (RankTree::<N>::new(), None);
    each_leaf(&second.with_tags(&tags), order, |slot, (rows, untied)| {
        let tally = &mut tallies[slot];
        if slot_of_tree.replace(slot) == Some(slot) {
            parallel::checkpoint()?;
        } else {
            tree.reset(tally.places)?;
        }
        tally.covariation.merge(tree.insert(&rows));
        tally.variations[1].merge(untied);
        Ok(())
    })?;
    Ok(tallies)
}
