//! Weighted sums of logarithms of ratios, as entropies are.

use fearless_simd::prelude::*;

use crate::runtime::compensated::Sum;
use crate::runtime::lanes::Lanes;
use crate::runtime::math::{begin_tame_ln, finish_ln};

/// Terms that wait to be computed as vectors.
const BATCH: usize = 32;

/// The sum of `weight * ln(top / bottom)`, which is accurate for ratios near 1.
pub struct LogSum {
    /// Weights, tops, bottoms, and tops less bottoms.
    waiting: [[f64; BATCH]; 4],
    len: usize,
    sum: Sum,
}

impl Default for LogSum {
    fn default() -> Self {
        LogSum { waiting: [[1.0; BATCH]; 4], len: 0, sum: Sum::default() }
    }
}

#[inline(always)]
pub fn float(whole: i128) -> f64 {
    // Converting all 128 bits takes a call of a library function.
    #[cold]
    #[inline(never)]
    fn wide(whole: i128) -> f64 {
        whole as f64
    }
    i64::try_from(whole).map_or_else(|_| wide(whole), |narrow| narrow as f64)
}

impl LogSum {
    /// The top and the bottom are each the product of two positive counts.
    #[inline(always)]
    pub fn add(&mut self, weight: f64, top: [i64; 2], bottom: [i64; 2]) {
        let [top, bottom] = [top, bottom].map(|[a, b]| i128::from(a) * i128::from(b));
        let term = [weight, float(top), float(bottom), float(top - bottom)];
        (0..4).for_each(|field| self.waiting[field][self.len] = term[field]);
        self.len += 1;
        if self.len == BATCH {
            self.flush();
        }
    }

    fn flush(&mut self) {
        let [weights, tops, bottoms, differences] = &mut self.waiting;
        fearless_simd::dispatch!(crate::runtime::simd::level(), simd => {
            for at in (0..self.len).step_by(8) {
                let load = |field: &[f64; BATCH]| Lanes::from_slice(simd, &field[at..at + 8]);
                let begun = begin_tame_ln(load(tops), load(bottoms), Some(load(differences)));
                let terms = load(weights) * finish_ln(begun);
                weights[at..at + 8].copy_from_slice(&terms.to_array());
            }
        });
        weights[..self.len].iter().for_each(|&term| self.sum.add(term));
        self.len = 0;
    }

    /// The sum so far, after which it starts anew.
    pub fn take(&mut self) -> f64 {
        self.flush();
        std::mem::take(&mut self.sum).value()
    }
}
