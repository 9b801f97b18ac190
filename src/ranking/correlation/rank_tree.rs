//! Weighs concordant against discordant pairs in O(n log n), with a tree of prefix sums.
//!
//! Rows arrive in the order of one column, each with its rank in the other. A level of the tree
//! stands for one octal digit of the ranks. For each value of that digit, a node holds the weight
//! of the earlier rows under it that have a lower digit, less the weight of those with a higher
//! one. So a row reads one number from each level, and adds one vector to each.

use bytemuck::Zeroable;
use fearless_simd::{Simd, dispatch, prelude::*};

use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::lanes::Lanes;
use crate::runtime::{memory, simd};

const DIGIT_BITS: usize = 3;
const MOST_LEVELS: usize = 32usize.div_ceil(DIGIT_BITS);
/// How many rows ahead to fetch the nodes of the two lowest levels, which outgrow the cache.
const AHEAD: usize = 12;
/// Nodes take this many fractional weights without compensation, which is off by less than 1e-12.
const RUN: usize = 4096;
/// From place `7 - digit` on, the sign with which a row of that digit adds to each lane.
const SIGNS: [f64; 15] = [-1., -1., -1., -1., -1., -1., -1., 0., 1., 1., 1., 1., 1., 1., 1.];

pub(super) struct RankedRow {
    pub rank: u32,
    /// The same for neighbours that are tied in the column that orders them.
    pub tie: u32,
    pub weight: f64,
}

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Node([f64; 8]);

#[derive(Default)]
pub(super) struct RankTree {
    /// Level after level, from the lowest digit up.
    nodes: Vec<Node>,
    /// Where each level starts, and then where the last one ends.
    starts: [usize; MOST_LEVELS + 1],
    levels: usize,
    last_rank: u32,
    /// Sums of fractional weights drift as they grow. So now and then a level's nodes are added to
    /// their copies in `settled`, and start again from zero.
    is_weighted: bool,
    settled: Vec<Node>,
    inserted: usize,
}

impl RankTree {
    pub fn new(is_weighted: bool) -> Self {
        RankTree { is_weighted, ..RankTree::default() }
    }

    /// Empties the tree, and makes room for `ranks` ranks.
    pub fn reset(&mut self, ranks: u32) -> Result<()> {
        self.last_rank = ranks.saturating_sub(1);
        self.levels = (self.last_rank.max(1).ilog2() as usize + 1).div_ceil(DIGIT_BITS);
        for level in 0..self.levels {
            let nodes = (u64::from(self.last_rank) >> (DIGIT_BITS * (level + 1))) as usize + 1;
            self.starts[level + 1] = self.starts[level] + nodes;
        }
        self.inserted = 0;
        for nodes in
            [&mut self.nodes, &mut self.settled].into_iter().take(1 + usize::from(self.is_weighted))
        {
            nodes.clear();
            memory::reserve(nodes, self.starts[self.levels])?;
            nodes.resize(self.starts[self.levels], Node::zeroed());
        }
        Ok(())
    }

    /// The weight of concordant less discordant pairs that `rows` form among themselves and with
    /// all earlier rows. No tie may reach into another call.
    pub fn insert(&mut self, rows: &[RankedRow]) -> Sum {
        dispatch!(simd::level(), simd => match self.is_weighted {
            true => self.insert_with::<_, true>(simd, rows),
            false => self.insert_with::<_, false>(simd, rows),
        })
    }

    #[inline(always)]
    fn insert_with<S: Simd, const WEIGHTED: bool>(&mut self, simd: S, rows: &[RankedRow]) -> Sum {
        let (all_starts, last_rank, mut inserted) = (self.starts, self.last_rank, self.inserted);
        let (starts, nodes, settled) =
            (&all_starts[..self.levels], &mut self.nodes[..], &mut self.settled[..]);
        // Only an input that changes while it is read gives a rank beyond the last.
        let rank_of = |row: &RankedRow| row.rank.min(last_rank) as usize;
        let (mut balance, mut upcoming) = (Sum::default(), rows.iter().skip(AHEAD));
        for tied in rows.chunk_by(|a, b| a.tie == b.tie) {
            // All of a tie reads the tree before any of it is added, so its own pairs count nothing.
            for row in tied {
                if let Some(rank) = upcoming.next().map(rank_of) {
                    for at in [rank >> DIGIT_BITS, all_starts[1] + (rank >> (2 * DIGIT_BITS))] {
                        simd::prefetch(nodes.as_ptr().wrapping_add(at));
                        if WEIGHTED {
                            simd::prefetch(settled.as_ptr().wrapping_add(at));
                        }
                    }
                }
                let (mut rank, mut net) = (rank_of(row), 0.0);
                for start in starts {
                    let (at, digit) = (start + (rank >> DIGIT_BITS), rank & 7);
                    let recent = nodes[at].0[digit];
                    net += if WEIGHTED { settled[at].0[digit] + recent } else { recent };
                    rank >>= DIGIT_BITS;
                }
                balance.add(net * row.weight);
            }
            for row in tied {
                let mut rank = rank_of(row);
                for start in starts {
                    let signs = Lanes::from_slice(simd, &SIGNS[7 - (rank & 7)..][..8]);
                    rank >>= DIGIT_BITS;
                    let Node(node) = &mut nodes[start + rank];
                    (Lanes::from_slice(simd, node) + signs * row.weight).store_slice(node);
                }
                inserted += 1;
                if WEIGHTED && inserted.is_multiple_of(RUN) {
                    settle(nodes, settled, &all_starts[..=starts.len()], inserted / RUN);
                }
            }
        }
        self.inserted = inserted;
        balance
    }
}

/// After a number of `runs`. A large level waits for more of them, since its rows are spread over
/// more nodes, and so that this costs far less than inserting them did.
#[inline(never)]
fn settle(nodes: &mut [Node], settled: &mut [Node], starts: &[usize], runs: usize) {
    for level in starts.windows(2).map(|ends| ends[0]..ends[1]) {
        if runs.is_multiple_of((16 * level.len()).div_ceil(RUN)) {
            for (Node(recent), Node(settled)) in
                nodes[level.clone()].iter_mut().zip(&mut settled[level])
            {
                settled.iter_mut().zip(std::mem::take(recent)).for_each(|(sum, more)| *sum += more);
            }
        }
    }
}
