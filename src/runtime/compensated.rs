//! Floating-point sums that keep their rounding error.

use bytemuck::Zeroable;
use fearless_simd::{Simd, f64x8, prelude::*};

#[derive(Clone, Copy, Debug, Default, Zeroable)]
pub struct Sum {
    rounded: f64,
    error: f64,
}

impl Sum {
    pub fn new(value: f64) -> Self {
        Sum { rounded: value, error: 0.0 }
    }

    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        let mut sum = Sum::default();
        values.into_iter().for_each(|value| sum.add(value));
        sum
    }

    #[inline(always)]
    pub fn add(&mut self, value: f64) {
        let rounded = self.rounded + value;
        let absorbed = rounded - self.rounded;
        self.error += (self.rounded - (rounded - absorbed)) + (value - absorbed);
        self.rounded = rounded;
    }

    /// Without compensation: for whole numbers, or a few values.
    #[inline(always)]
    pub fn add_roughly(&mut self, value: f64) {
        self.rounded += value;
    }

    #[inline(always)]
    pub fn merge(&mut self, other: Sum) {
        self.add(other.rounded);
        self.error += other.error;
    }

    pub fn minus(self, other: Sum) -> f64 {
        (self.rounded - other.rounded) + (self.error - other.error)
    }

    #[inline(always)]
    pub fn value(self) -> f64 {
        // After an overflow the error term is NaN.
        if self.rounded.is_finite() { self.rounded + self.error } else { self.rounded }
    }
}

/// The sum of a vector's lanes, in an order that no instruction set changes.
#[inline(always)]
pub fn across<S: Simd>(lanes: f64x8<S>) -> f64 {
    let lanes = lanes.to_array();
    let quarter = |i: usize| lanes[i] + lanes[i + 4];
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
}

/// Sums each of `terms` over pairs in sixteen lanes. Meant for one block of rows.
#[inline(always)]
pub fn lane_sums<S: Simd, const N: usize>(
    simd: S,
    a: &[f64],
    b: &[f64],
    terms: impl Fn(f64x8<S>, f64x8<S>) -> [f64x8<S>; N],
) -> [f64; N] {
    let (a_chunks, a_rest) = a.as_chunks::<16>();
    let (b_chunks, b_rest) = b[..a.len()].as_chunks::<16>();
    let mut halves = [[f64x8::splat(simd, 0.0); N]; 2];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for (sums, at) in halves.iter_mut().zip([0..8, 8..16]) {
            let found =
                terms(f64x8::from_slice(simd, &a[at.clone()]), f64x8::from_slice(simd, &b[at]));
            (0..N).for_each(|term| sums[term] += found[term]);
        }
    }
    let mut sums = [0.0; N];
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        let found = terms(f64x8::splat(simd, a), f64x8::splat(simd, b));
        (0..N).for_each(|term| sums[term] += found[term][0]);
    }
    for term in 0..N {
        sums[term] += across(halves[0][term] + halves[1][term]);
    }
    sums
}

/// The sums of some terms of each pair in two blocks. The terms see vectors.
macro_rules! block_sums {
    ($a:expr, $b:expr, |$x:pat_param, $y:pat_param| $terms:expr) => {
        fearless_simd::dispatch!($crate::runtime::simd::level(), simd => {
            $crate::runtime::compensated::lane_sums(simd, $a, $b, #[inline(always)] |$x, $y| $terms)
        })
    };
}

macro_rules! block_sum {
    ($a:expr, $b:expr, |$x:pat_param, $y:pat_param| $term:expr) => {
        block_sums!($a, $b, |$x, $y| [$term])[0]
    };
}

pub fn sum(values: &[f64]) -> f64 {
    block_sum!(values, values, |value, _| value)
}

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    block_sum!(a, b, |a, b| a * b)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_a_plain_sum_loses() {
        assert_eq!(Sum::of([1e16, 1.0, -1e16]).value(), 1.0);
        assert_eq!(Sum::of(vec![0.1; 1_000_000]).value(), 100_000.0);
    }

    #[test]
    fn overflow_stays_infinite() {
        assert_eq!(Sum::of([f64::MAX, f64::MAX, 1.0]).value(), f64::INFINITY);
    }
}
