//! Weighs concordant against discordant pairs in O(n log n), with a tree of prefix sums.
//!
//! Rows arrive in the order of one column, each with its rank in the other. A level of the tree
//! stands for one digit of the ranks. For each value of that digit, a node holds the weight of the
//! earlier rows under it that have a lower digit, less the weight of those with a higher one. So a
//! row reads one number from each level, and adds one vector to each.

use std::ops::AddAssign;

use bytemuck::Zeroable;
use fearless_simd::{Simd, dispatch, f64x8, i32x16, prelude::*};

use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::{memory, simd};

/// Enough for 32-bit ranks with octal digits.
const MOST_LEVELS: usize = 11;
/// How many rows ahead to fetch the nodes of the lowest levels, which outgrow the cache.
const AHEAD: usize = 24;
/// Nodes take this many fractional weights without compensation, which is off by less than 1e-12.
const RUN: usize = 4096;

/// One cache line, with a lane for each value of a digit.
pub(super) trait Node: Zeroable + Copy + Send {
    const DIGIT_BITS: usize;
    const IS_EXACT: bool;
    type Lane: Default + AddAssign;
    type Weight: Copy + Send;
    fn weight(weight: f64) -> Self::Weight;
    fn times(net: Self::Lane, weight: Self::Weight) -> f64;
    fn lane(&self, digit: usize) -> Self::Lane;
    /// Adds the weight to the lanes above `digit`, and subtracts it from those below.
    fn add<S: Simd>(&mut self, simd: S, digit: usize, weight: Self::Weight);
    fn absorb(&mut self, other: Self);
}

/// For rows without weights.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Counts([i32; 16]);

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Weights([f64; 8]);

/// For each digit, a node with the sign of each lane's distance from it.
macro_rules! signs {
    ($node:ident, $lanes:literal) => {
        const {
            let mut signs = [$node([0 as _; $lanes]); $lanes];
            let mut at = 0;
            while at < $lanes * $lanes {
                let (digit, lane) = (at / $lanes, at % $lanes);
                signs[digit].0[lane] = (lane as i32 - digit as i32).signum() as _;
                at += 1;
            }
            signs
        }
    };
}

impl Node for Counts {
    const DIGIT_BITS: usize = 4;
    const IS_EXACT: bool = true;
    type Lane = i32;
    type Weight = ();
    #[inline(always)]
    fn weight(_: f64) {}
    #[inline(always)]
    fn times(net: i32, (): ()) -> f64 {
        net.into()
    }
    #[inline(always)]
    fn lane(&self, digit: usize) -> i32 {
        self.0[digit]
    }
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, digit: usize, (): ()) {
        static SIGNS: [Counts; 16] = signs!(Counts, 16);
        let signs = i32x16::from_slice(simd, &SIGNS[digit].0);
        (i32x16::from_slice(simd, &self.0) + signs).store_slice(&mut self.0);
    }
    fn absorb(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(lane, more)| *lane += more);
    }
}

impl Node for Weights {
    const DIGIT_BITS: usize = 3;
    const IS_EXACT: bool = false;
    type Lane = f64;
    type Weight = f64;
    #[inline(always)]
    fn weight(weight: f64) -> f64 {
        weight
    }
    #[inline(always)]
    fn times(net: f64, weight: f64) -> f64 {
        net * weight
    }
    #[inline(always)]
    fn lane(&self, digit: usize) -> f64 {
        self.0[digit]
    }
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, digit: usize, weight: f64) {
        static SIGNS: [Weights; 8] = signs!(Weights, 8);
        let signs = f64x8::from_slice(simd, &SIGNS[digit].0);
        (f64x8::from_slice(simd, &self.0) + signs * weight).store_slice(&mut self.0);
    }
    fn absorb(&mut self, other: Self) {
        self.0.iter_mut().zip(other.0).for_each(|(lane, more)| *lane += more);
    }
}

pub(super) struct RankedRow<N: Node> {
    pub rank: u32,
    /// The same for neighbours that are tied in the column that orders them.
    pub tie: u32,
    pub weight: N::Weight,
}

pub(super) struct RankTree<N> {
    /// Level after level, from the lowest digit up.
    nodes: Vec<N>,
    /// Where each level starts, and then where the last one ends.
    starts: [usize; MOST_LEVELS + 1],
    levels: usize,
    last_rank: usize,
    /// Sums of fractional weights drift as they grow. So now and then a level's nodes are added to
    /// their copies here, and start again from zero. Empty for exact nodes.
    settled: Vec<N>,
    inserted: usize,
}

impl<N: Node> RankTree<N> {
    pub fn new() -> Self {
        let (nodes, settled) = Default::default();
        RankTree {
            nodes,
            starts: Default::default(),
            levels: 0,
            last_rank: 0,
            settled,
            inserted: 0,
        }
    }

    /// Empties the tree, and makes room for `ranks` ranks.
    pub fn reset(&mut self, ranks: usize) -> Result<()> {
        (self.last_rank, self.levels, self.inserted) = (ranks.saturating_sub(1), 0, 0);
        let mut last = self.last_rank;
        while last > 0 {
            last >>= N::DIGIT_BITS;
            self.starts[self.levels + 1] = self.starts[self.levels] + last + 1;
            self.levels += 1;
        }
        let len = self.starts[self.levels];
        for (nodes, len) in
            [(&mut self.nodes, len), (&mut self.settled, if N::IS_EXACT { 0 } else { len })]
        {
            nodes.clear();
            memory::reserve(nodes, len)?;
            nodes.resize(len, N::zeroed());
        }
        Ok(())
    }

    /// The weight of concordant less discordant pairs that `rows` form among themselves and with
    /// all earlier rows. No tie may reach into another call.
    pub fn insert(&mut self, rows: &[RankedRow<N>]) -> Sum {
        // The common depths are constants, so that the loops over levels are unrolled.
        dispatch!(simd::level(), simd => match self.levels {
            3 if N::IS_EXACT => self.insert_with(simd, rows, 3),
            4 if N::IS_EXACT => self.insert_with(simd, rows, 4),
            5 if N::IS_EXACT => self.insert_with(simd, rows, 5),
            levels => self.insert_with(simd, rows, levels),
        })
    }

    #[inline(always)]
    fn insert_with<S: Simd>(&mut self, simd: S, rows: &[RankedRow<N>], levels: usize) -> Sum {
        let (starts, last_rank, mut inserted) = (self.starts, self.last_rank, self.inserted);
        let (nodes, settled) = (&mut self.nodes[..], &mut self.settled[..]);
        // The node and the lane of a row at each level.
        let path = |row: &RankedRow<N>| {
            // Only an input that changes while it is read gives a rank beyond the last.
            let rank = last_rank.min(row.rank as usize);
            (0..levels).map(move |level| {
                let rank = rank >> (level * N::DIGIT_BITS);
                (starts[level] + (rank >> N::DIGIT_BITS), rank % (1 << N::DIGIT_BITS))
            })
        };
        let fetch = |nodes: &[N], row: Option<&RankedRow<N>>| {
            for (at, _) in row.into_iter().flat_map(|row| path(row).take(2)) {
                simd::prefetch(nodes.as_ptr().wrapping_add(at));
            }
        };
        let (mut balance, mut first) = (Sum::default(), 0);
        for tied in rows.chunk_by(|a, b| a.tie == b.tie) {
            // All of a tie reads the tree before any of it is added, so its own pairs count nothing.
            for (index, row) in tied.iter().enumerate() {
                fetch(nodes, rows.get(first + index + AHEAD));
                let mut net = N::Lane::default();
                for (at, digit) in path(row) {
                    net += nodes[at].lane(digit);
                }
                if !N::IS_EXACT {
                    fetch(settled, rows.get(first + index + AHEAD));
                    path(row).for_each(|(at, digit)| net += settled[at].lane(digit));
                }
                balance.add(N::times(net, row.weight));
            }
            for (index, row) in tied.iter().enumerate() {
                fetch(nodes, tied.get(index + AHEAD));
                for (at, digit) in path(row) {
                    nodes[at].add(simd, digit, row.weight);
                }
                inserted += 1;
                if !N::IS_EXACT && inserted.is_multiple_of(RUN) {
                    settle(nodes, settled, &starts[..=levels], inserted / RUN);
                }
            }
            first += tied.len();
        }
        self.inserted = inserted;
        balance
    }
}

/// After a number of `runs`. A large level waits for more of them, since its rows are spread over
/// more nodes, and so that this costs far less than inserting them did.
#[inline(never)]
fn settle<N: Node>(nodes: &mut [N], settled: &mut [N], starts: &[usize], runs: usize) {
    for level in starts.windows(2).map(|ends| ends[0]..ends[1]) {
        if runs.is_multiple_of((16 * level.len()).div_ceil(RUN)) {
            for (recent, settled) in nodes[level.clone()].iter_mut().zip(&mut settled[level]) {
                settled.absorb(std::mem::replace(recent, N::zeroed()));
            }
        }
    }
}
