//! Cuts the scores into ranges of similar size, whatever their distribution.

use super::rows::ScoredRows;
use crate::column::{BLOCK, Block};
use crate::random::Random;

const SAMPLES_PER_RANGE: usize = 12;

/// A complete search tree, stored level by level from index 1.
pub(super) struct Splitters {
    tree: Vec<u64>,
    ranges: usize,
}

/// Unsigned, because then a comparison's carry flag is the next bit of the path.
#[inline(always)]
fn unsigned(key: i64) -> u64 {
    (key ^ i64::MIN) as u64
}

impl Splitters {
    /// About `wanted` ranges, from a sample that depends on the input alone.
    pub fn sample(input: &ScoredRows, wanted: usize) -> Self {
        let ranges = (wanted * 2 / 3).next_power_of_two();
        let mut random = Random::new(0, 0);
        let mut key = [0; BLOCK];
        let mut draw = || {
            let row = random.below(input.len());
            // A bad score is reported by the main pass, which meets rows in order.
            input.scale.read(input.scores, row..row + 1, &mut key).map_or(0, |()| unsigned(key[0]))
        };
        let mut sample: Vec<u64> = (0..ranges * SAMPLES_PER_RANGE).map(|_| draw()).collect();
        sample.sort_unstable();
        let mut cuts: Vec<u64> =
            sample.iter().copied().step_by(SAMPLES_PER_RANGE).skip(1).collect();
        // A score that fills more than a range gets one to itself, which needs no sorting.
        for i in 1..cuts.len() {
            if cuts[i - 1] == cuts[i] && (i == 1 || cuts[i - 2] < cuts[i].saturating_sub(1)) {
                cuts[i - 1] = cuts[i].saturating_sub(1);
            }
        }
        cuts.dedup();
        Splitters::from_cuts(&cuts)
    }

    fn from_cuts(cuts: &[u64]) -> Self {
        let size = (cuts.len() + 1).next_power_of_two();
        let node = |index: usize| {
            let level = index.max(1).ilog2();
            let rank = (2 * (index.max(1) - (1 << level)) + 1) * (size >> (level + 1));
            rank.checked_sub(1).and_then(|at| cuts.get(at)).copied().unwrap_or(u64::MAX)
        };
        Splitters { tree: (0..size).map(node).collect(), ranges: cuts.len() + 1 }
    }

    pub fn ranges(&self) -> usize {
        self.ranges
    }

    /// For each key, the number of cuts below it.
    pub fn classify(&self, keys: &[i64], out: &mut Block<u32>) {
        let (eights, rest) = keys.as_chunks::<8>();
        for (keys, out) in eights.iter().zip(out.as_chunks_mut().0) {
            *out = self.descend(keys);
        }
        for (key, out) in rest.iter().zip(&mut out[eights.len() * 8..]) {
            [*out] = self.descend(&[*key]);
        }
    }

    /// Several searches in step hide each other's latency.
    #[inline(always)]
    fn descend<const N: usize>(&self, keys: &[i64; N]) -> [u32; N] {
        let keys = keys.map(unsigned);
        let mut nodes = [1usize; N];
        for _ in 0..self.tree.len().ilog2() {
            for (node, &key) in nodes.iter_mut().zip(&keys) {
                // SAFETY: at level l a node is below 2^(l + 1), and the tree has 2^levels entries.
                let cut = unsafe { *self.tree.get_unchecked(*node) };
                *node = 2 * *node + usize::from(cut < key);
            }
        }
        nodes.map(|node| (node - self.tree.len()) as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_the_cuts_below_each_key() {
        let keys: Vec<i64> = (-2..25).chain([i64::MIN, i64::MAX]).collect();
        for count in 0..10 {
            let cuts: Vec<u64> = (0..count).map(|i| unsigned(2 * i)).collect();
            let mut ranges = [0; BLOCK];
            Splitters::from_cuts(&cuts).classify(&keys, &mut ranges);
            for (&key, range) in keys.iter().zip(ranges) {
                assert_eq!(range as usize, cuts.partition_point(|&cut| cut < unsigned(key)));
            }
        }
    }
}
