//! Cuts the scores into ranges of similar size, whatever their distribution.

use super::rows::ScoredRows;
use crate::input::column::{BLOCK, Block};
use crate::runtime::random::Random;

const SAMPLES_PER_RANGE: usize = 12;
const CELLS_PER_CUT: u64 = 64;

/// A table on the key's leading bits finds the first cut that could lie below a key, and a binary
/// search of fixed depth does the rest. Smooth scores need one step; no scores need many.
pub(super) struct Splitters {
    /// Ascending, and padded with the highest key.
    cuts: Vec<i64>,
    ranges: usize,
    ends: (i64, i64),
    shift: u32,
    first_cuts: Vec<u16>,
    steps: u32,
}

impl Splitters {
    /// About `wanted` ranges, from a sample that depends on the input alone.
    pub fn sample(input: &ScoredRows, wanted: usize) -> Self {
        let ranges = wanted.max(2);
        let mut random = Random::new(0, 0);
        let mut key = [0; BLOCK];
        let mut draw = || input.probe(random.below(input.len()), &mut key);
        let mut sample: Vec<i64> = (0..ranges * SAMPLES_PER_RANGE).map(|_| draw()).collect();
        sample.sort_unstable();
        let mut cuts: Vec<i64> =
            sample.iter().copied().step_by(SAMPLES_PER_RANGE).skip(1).collect();
        // A score that fills more than a range gets one to itself, which needs no sorting.
        for i in 1..cuts.len() {
            if cuts[i - 1] == cuts[i] && (i == 1 || cuts[i - 2] < cuts[i].saturating_sub(1)) {
                cuts[i - 1] = cuts[i].saturating_sub(1);
            }
        }
        cuts.dedup();
        Splitters::from_cuts(cuts)
    }

    fn from_cuts(mut cuts: Vec<i64>) -> Self {
        let (low, high) = (cuts[0], cuts[cuts.len() - 1]);
        let shift = 64 - (high.abs_diff(low) / (CELLS_PER_CUT * cuts.len() as u64)).leading_zeros();
        let cell = |key: i64| (key.abs_diff(low) >> shift) as usize;
        let mut first_cuts = vec![0u16; cell(high) + 2];
        cuts.iter().for_each(|&cut| first_cuts[cell(cut) + 1] += 1);
        let steps = first_cuts.iter().max().map_or(0, |most| most.ilog2() + 1);
        (1..first_cuts.len()).for_each(|cell| first_cuts[cell] += first_cuts[cell - 1]);
        let ranges = cuts.len() + 1;
        cuts.resize(ranges + (1 << steps), i64::MAX);
        Splitters { cuts, ranges, ends: (low, high), shift, first_cuts, steps }
    }

    pub fn ranges(&self) -> usize {
        self.ranges
    }

    /// For each key, the number of cuts below it.
    pub fn classify(&self, keys: &[i64], out: &mut Block<u32>) {
        vectorized!({
            let ((low, high), shift) = (self.ends, self.shift);
            for (cell, &key) in out.iter_mut().zip(keys) {
                *cell = (key.max(low).min(high).wrapping_sub(low) as u64 >> shift) as u32;
            }
        });
        let (first_cuts, cuts) = (&self.first_cuts[..], &self.cuts[..]);
        let step = |at: u32, key: i64, half: u32| {
            at + half * u32::from(cuts[(at + half - 1) as usize] < key)
        };
        let top = 1 << (self.steps - 1);
        for (at, &key) in out.iter_mut().zip(keys) {
            *at = step(first_cuts[*at as usize].into(), key, top);
        }
        // A pass for each level keeps the searches independent of each other.
        for level in (0..self.steps - 1).rev() {
            out.iter_mut().zip(keys).for_each(|(at, &key)| *at = step(*at, key, 1 << level));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_the_cuts_below_each_key() {
        let keys: Vec<i64> = (-2..99).chain([i64::MIN, i64::MAX]).collect();
        for count in 1..10 {
            let cuts: Vec<i64> = (0..count).map(|i| i * i).collect();
            let mut ranges = [0; BLOCK];
            Splitters::from_cuts(cuts.clone()).classify(&keys, &mut ranges);
            for (&key, range) in keys.iter().zip(ranges) {
                assert_eq!(range as usize, cuts.partition_point(|&cut| cut < key));
            }
        }
    }
}
