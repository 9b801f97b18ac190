//! Floating-point sums that keep their rounding error.

use bytemuck::Zeroable;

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

const LANES: usize = 16;

/// Sums `term` over pairs in fixed lanes, which vectorise. Meant for one block of rows.
#[inline(always)]
pub fn lane_sum<A: Copy, B: Copy>(a: &[A], b: &[B], term: impl Fn(A, B) -> f64) -> f64 {
    let (a_chunks, a_rest) = a.as_chunks::<LANES>();
    let (b_chunks, b_rest) = b[..a.len()].as_chunks::<LANES>();
    let mut lanes = [0.0; LANES];
    for (a, b) in a_chunks.iter().zip(b_chunks) {
        for lane in 0..LANES {
            lanes[lane] += term(a[lane], b[lane]);
        }
    }
    let mut rest = 0.0;
    for (&a, &b) in a_rest.iter().zip(b_rest) {
        rest += term(a, b);
    }
    fold_lanes(&lanes) + rest
}

// Kept out of line: inlined, its shuffles make the compiler pick narrow vectors for the loop.
#[inline(never)]
fn fold_lanes(lanes: &[f64; LANES]) -> f64 {
    let quarter = |i: usize| (lanes[i] + lanes[i + 4]) + (lanes[i + 8] + lanes[i + 12]);
    (quarter(0) + quarter(2)) + (quarter(1) + quarter(3))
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
