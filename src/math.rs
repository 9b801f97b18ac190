//! Branch-free logarithm and exponential. Unlike the standard library's, they vectorise.

use std::f64::consts::{LN_2, LOG2_E};

/// Adding this moves a whole number below 2^51 into the low bits of the mantissa.
pub const ROUNDER: f64 = 6_755_399_441_055_744.0;

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The power of two that brings `x` near 1. Scaling by it is exact.
pub fn unit_scale(x: f64) -> f64 {
    let exponent = ((x.to_bits() >> 52) & 0x7ff) as i64 - 1023;
    power_of_two(-exponent.clamp(-1000, 1000))
}

/// One instruction, where `f64::max` spends three on NaN.
#[inline(always)]
pub fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// Half the work of a logarithm: `[n, s]` stands for n ln 2 + 2 atanh(s), with |s| <= 0.2.
#[derive(Clone, Copy)]
pub struct BegunLn(pub [f64; 2]);

impl BegunLn {
    /// ln(a / b) for `a` and `b` between 2^-1020 and 2^1020. Near a ratio of 1 it relies on
    /// `difference`, the caller's more exact a - b.
    #[inline(always)]
    pub fn ratio(a: f64, b: f64, difference: f64) -> Self {
        // Doubling b this often brings it within a factor of 1.5 of a. The bias keeps it positive.
        const BIAS: u64 = 2048;
        let apart = a.to_bits().wrapping_sub(b.to_bits());
        let biased = apart.wrapping_add((BIAS << 52) + (1 << 51)) >> 52;
        let near = f64::from_bits(b.to_bits().wrapping_add(biased.wrapping_sub(BIAS) << 52));
        let doublings = f64::from_bits(ROUNDER.to_bits() + biased) - (ROUNDER + BIAS as f64);
        let gap = if biased == BIAS { difference } else { a - near };
        BegunLn([doublings, gap / (a + near)])
    }

    /// ln(a / b) for any positive finite numbers.
    #[inline(always)]
    pub fn quotient(a: f64, b: f64) -> Self {
        #[inline(always)]
        fn tamed(x: f64) -> (f64, f64) {
            let (tiny, huge) = (x < power_of_two(-1000), x > power_of_two(1000));
            let scale = if huge { power_of_two(-64) } else { 1.0 };
            let taken = if huge { 64.0 } else { 0.0 };
            let scale = if tiny { power_of_two(64) } else { scale };
            (x * scale, if tiny { -64.0 } else { taken })
        }
        let ((a, from_a), (b, from_b)) = (tamed(a), tamed(b));
        let BegunLn([doublings, s]) = BegunLn::ratio(a, b, a - b);
        BegunLn([doublings + (from_a - from_b), s])
    }

    #[inline(always)]
    pub fn finished(self) -> f64 {
        let BegunLn([doublings, s]) = self;
        let z = s * s;
        let z2 = z * z;
        let z4 = z2 * z2;
        let pair = |n: f64| 2.0 / n + z * (2.0 / (n + 2.0));
        let series =
            (pair(1.0) + z2 * pair(5.0)) + z4 * (pair(9.0) + z2 * pair(13.0) + z4 * pair(17.0));
        doublings * LN_2 + s * series
    }
}

#[inline(always)]
pub fn exp(x: f64) -> f64 {
    // ln 2 in two parts, the first short enough that its products are exact.
    const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xf_ffff);
    const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
    let x = x.clamp(-1400.0, 1400.0);
    let doublings = (x * LOG2_E + ROUNDER) - ROUNDER;
    let r = (x - doublings * LN_2_HIGH) - doublings * LN_2_LOW;
    // Taylor's series in independent parts, which do not wait for each other.
    let (r2, r4) = (r * r, (r * r) * (r * r));
    let pair = |factorial: f64, n: f64| 1.0 / factorial + r * (1.0 / (factorial * (n + 1.0)));
    let low = r2 * pair(2.0, 2.0) + r4 * (pair(24.0, 4.0) + r2 * pair(720.0, 6.0));
    let high =
        (pair(40_320.0, 8.0) + r2 * pair(3_628_800.0, 10.0)) + r4 * pair(479_001_600.0, 12.0);
    let series = 1.0 + (r + (low + (r4 * r4) * high));
    // Two half steps reach overflow and the subnormal numbers correctly.
    let half = (doublings * 0.5 + ROUNDER) - ROUNDER;
    let scale = |steps: f64| f64::from_bits((steps + (ROUNDER + 1023.0)).to_bits() << 52);
    series * scale(half) * scale(doublings - half)
}

/// x^exponent for a positive `x`.
#[inline(always)]
pub fn pow(x: f64, exponent: f64) -> f64 {
    exp(exponent * BegunLn::quotient(x, 1.0).finished())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    fn assert_close(got: f64, want: f64) {
        assert!((got - want).abs() <= 2e-15 * want.abs(), "{got} != {want}");
    }

    #[test]
    fn logarithm_matches_the_standard_library() {
        let mut random = Random::new(1, 0);
        let ln_quotient = |a, b| BegunLn::quotient(a, b).finished();
        for _ in 0..50_000 {
            let x = f64::from_bits(1 + random.bits() % (f64::MAX.to_bits() - 1));
            assert_close(ln_quotient(x, 1.0), x.ln());
            let near_one = 0.3 + random.below(1 << 30) as f64 / f64::from(1 << 29);
            assert_close(ln_quotient(near_one, 1.0), near_one.ln());
        }
        assert_close(ln_quotient(5e-324, 1e308), 5e-324f64.ln() - 1e308f64.ln());
        assert_close(BegunLn::ratio(1.0 - 1e-13, 1.0, -1e-13).finished(), (-1e-13f64).ln_1p());
    }

    #[test]
    fn exponential_matches_the_standard_library() {
        for step in -7000..7000 {
            let x = f64::from(step) * 0.1003;
            assert_close(exp(x), x.exp());
        }
        assert_eq!((exp(-1e9), exp(710.0)), (0.0, f64::INFINITY));
    }
}
