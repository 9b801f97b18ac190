//! Kendall's tau-b: concordant less discordant pairs, over the geometric mean of the pairs that
//! each column does not tie.

use super::rank_tree::{RankTree, RankedRow};
use super::tallies::{Tally, TieWalker};
use crate::ranking::items::RowItem;
use crate::ranking::leaves::{Leaf, each_leaf};
use crate::ranking::pages;
use crate::ranking::rows::ScoredRows;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::{memory, parallel};

fn room_for<I, T>(leaf: &Leaf<I>) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    memory::reserve(&mut rows, pages::count(leaf.classes[0])).map(|()| rows)
}

pub(super) fn tallies<I: RowItem>([first, second]: &[ScoredRows; 2]) -> Result<Vec<Tally>> {
    let mut tallies = memory::table::<Tally>(&[first.rows.slot_count()])?;
    // For each slot its distinct values, and for each row how many of those are higher.
    let mut distinct = memory::zeroed::<u32>(tallies.len())?;
    let mut ranks = memory::zeroed::<u32>(first.len())?;
    let rank_in_leaf = |leaf: &Leaf<I>, walker: &mut TieWalker<I>| {
        let (mut rows, mut untied, mut ties) = (room_for(leaf)?, Sum::default(), 0);
        walker.walk(leaf, leaf.total.negative, |tie| {
            tie.items.iter().for_each(|item| rows.push((item.row() as u32, ties)));
            untied.add(tie.weight * tie.above);
            ties += 1;
        })?;
        Ok((Tally::of_first(leaf, untied), rows, ties))
    };
    each_leaf(first, rank_in_leaf, |slot, (leaf, rows, ties)| {
        let higher = distinct[slot];
        rows.into_iter().for_each(|(row, rank)| ranks[row as usize] = higher + rank);
        distinct[slot] += ties;
        tallies[slot].add_first(leaf);
        Ok(())
    })?;

    let weights = memory::collect(tallies.iter().map(|tally| tally.weight))?;
    let look_up = |leaf: &Leaf<I>, walker: &mut TieWalker<I>| {
        let (mut rows, mut untied, mut ties) = (room_for(leaf)?, Sum::default(), 0);
        walker.walk(leaf, weights[leaf.slot], |tie| {
            for item in tie.items {
                let weight = item.weight() * tie.scale;
                rows.push(RankedRow { rank: ranks[item.row()], tie: ties, weight });
            }
            untied.add(tie.weight * tie.above);
            ties += 1;
        })?;
        Ok((rows, untied))
    };
    // One thread at a time feeds the tree, while the others sort the leaves that come next.
    let (mut tree, mut slot_of_tree) = (RankTree::new(I::WEIGHTED), None);
    each_leaf(second, look_up, |slot, (rows, untied)| {
        if slot_of_tree.replace(slot) == Some(slot) {
            parallel::checkpoint()?;
        } else {
            tree.reset(distinct[slot])?;
        }
        tallies[slot].covariation.merge(tree.insert(&rows));
        tallies[slot].variation[1].merge(untied);
        Ok(())
    })?;
    Ok(tallies)
}
