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

/// Sums `term` over pairs in sixteen lanes. Meant for one block of rows.
#[inline(always)]
pub fn lane_sum<S: Simd>(
    simd: S,
    a: &[f64],
    b: &[f64],
    term: impl Fn(f64x8<S>, f64x8<S>) -> f64x8<S>,
) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<16>();
    let (b_chunks, b_rest) = b[..a.len()].as_chunks::<16>();

    let zero = f64x8::splat(simd, 0.0);
    let (mut low, mut high) = (zero, zero);
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        low += term(f64x8::from_slice(simd, &a[..8]), f64x8::from_slice(simd, &b[..8]));
        high += term(f64x8::from_slice(simd, &a[8..]), f64x8::from_slice(simd, &b[8..]));
    }
    let mut rest = 0.0;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        rest += term(f64x8::splat(simd, a), f64x8::splat(simd, b))[0];
    }
    let lanes = (low + high).to_array();
    let quarter = |i: usize| lanes[i] + lanes[i + 4];
    ((quarter(0) + quarter(2)) + (quarter(1) + quarter(3))) + rest
}

/// The sum of a term of each pair in two blocks. The term sees vectors.
macro_rules! block_sum {
    ($a:expr, $b:expr, |$x:pat_param, $y:pat_param| $term:expr) => {
        fearless_simd::dispatch!($crate::simd::level(), simd => {
            $crate::compensated::lane_sum(simd, $a, $b, #[inline(always)] |$x, $y| $term)
        })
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
