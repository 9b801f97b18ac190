//! Logarithm and exponential of vectors, which the standard library lacks.

use std::f64::consts::{LN_2, LOG2_E};

use fearless_simd::{Simd, prelude::*};

use crate::runtime::lanes::{Lanes, ROUNDER, nan_unless};

const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// The power of two that brings `x` near 1. Scaling by it is exact.
pub fn unit_scale(x: f64) -> f64 {
    let exponent = ((x.to_bits() >> 52) & 0x7ff) as i64 - 1023;
    power_of_two(-exponent.clamp(-1000, 1000))
}

/// Half the work of a logarithm: `[n, s]` stands for n ln 2 + 2 atanh(s), with |s| <= 0.2.
pub type BegunLn<S> = [Lanes<S>; 2];

const TINY: f64 = power_of_two(-1000);
const HUGE: f64 = power_of_two(1000);

/// ln(a / b) for `a` and `b` between `TINY` and `HUGE`. Near a ratio of 1 it relies on
/// `difference`, if the caller has a more exact a - b.
#[inline(always)]
pub fn begin_tame_ln<S: Simd>(
    a: Lanes<S>,
    b: Lanes<S>,
    difference: Option<Lanes<S>>,
) -> BegunLn<S> {
    // Doubling b this often, as a signed 12-bit exponent, brings it within a factor of 1.5 of a.
    let exponent = (a.to_bits() - b.to_bits() + (1u64 << 51)) & (0xfffu64 << 52);
    let near = Lanes::from_bits(b.to_bits() + exponent);
    let doublings =
        Lanes::from_bits((exponent >> 52) ^ (ROUNDER.to_bits() + 2048)) - (ROUNDER + 2048.0);
    let gap = match difference {
        Some(difference) => exponent.simd_eq(0).select(difference, a - near),
        None => a - near,
    };
    [doublings, gap / (a + near)]
}

/// ln(a / b), which is NaN where either is infinite or not positive. Where either is NaN, it is
/// anything.
#[inline(always)]
pub fn begin_ln<S: Simd>(a: Lanes<S>, b: Lanes<S>, difference: Option<Lanes<S>>) -> BegunLn<S> {
    if (a.min(b).simd_ge(TINY) & a.max(b).simd_le(HUGE)).all_true() {
        return begin_tame_ln(a, b, difference);
    }
    let ((a, from_a), (b, from_b)) = (tamed(a), tamed(b));
    let unscaled = from_a.simd_eq(0.0) & from_b.simd_eq(0.0);
    let difference = unscaled.select(difference.unwrap_or(a - b), a - b);
    let [doublings, s] = begin_tame_ln(a, b, Some(difference));
    [doublings + (from_a - from_b), s]
}

/// `x` scaled to lie between `TINY` and `HUGE`, and the doublings that were taken from it.
#[inline(always)]
fn tamed<S: Simd>(x: Lanes<S>) -> (Lanes<S>, Lanes<S>) {
    let all = |value: f64| Lanes::splat(x.simd, value);
    let taken = x.simd_lt(TINY).select(all(-128.0), x.simd_gt(HUGE).select(all(128.0), all(0.0)));
    (x * two_to_the(-taken), nan_unless(x.simd_gt(0.0) & x.simd_le(f64::MAX), taken))
}

#[inline(always)]
fn two_to_the<S: Simd>(whole: Lanes<S>) -> Lanes<S> {
    Lanes::from_bits((whole + (ROUNDER + 1023.0)).to_bits() << 52)
}

#[inline(always)]
pub fn finish_ln<S: Simd>([doublings, s]: BegunLn<S>) -> Lanes<S> {
    // 2 atanh(s) / s, from a Chebyshev fit in s², to a relative 6e-17.
    let z = s * s;
    let z2 = z * z;
    let low = (z * 0.666_666_666_666_669_3 + 2.0)
        + z2 * (z * 0.285_714_288_330_147_4 + 0.399_999_999_993_446_43);
    let high = (z * 0.181_845_907_628_147_87 + 0.222_221_831_404_236_5)
        + z2 * (z * 0.151_141_614_302_644_36 + 0.152_841_798_353_321_35);
    doublings * LN_2 + s * (low + (z2 * z2) * high)
}

#[inline(always)]
pub fn exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    // ln 2 in two parts, the first short enough that its products are exact.
    const LN_2_HIGH: f64 = f64::from_bits(LN_2.to_bits() & !0xf_ffff);
    const LN_2_LOW: f64 = (LN_2 - LN_2_HIGH) + 2.319_046_813_846_299_6e-17;
    let x = x.max(-1400.0).min(1400.0);
    let doublings = (x * LOG2_E + ROUNDER) - ROUNDER;
    let r = (x - doublings * LN_2_HIGH) - doublings * LN_2_LOW;
    // Taylor's series in independent parts, which do not wait for each other.
    let (r2, r4) = (r * r, (r * r) * (r * r));
    macro_rules! pair {
        ($factorial:expr, $n:expr) => {
            r * (1.0 / ($factorial * ($n + 1.0))) + 1.0 / $factorial
        };
    }
    let low = r2 * pair!(2.0, 2.0) + r4 * (pair!(24.0, 4.0) + r2 * pair!(720.0, 6.0));
    let high =
        (pair!(40_320.0, 8.0) + r2 * pair!(3_628_800.0, 10.0)) + r4 * pair!(479_001_600.0, 12.0);
    let series = (r + (low + (r4 * r4) * high)) + 1.0;
    // Two half steps reach overflow and the subnormal numbers correctly.
    let half = (doublings * 0.5 + ROUNDER) - ROUNDER;
    series * two_to_the(half) * two_to_the(doublings - half)
}

/// The exponential of `x`, which is first held to within 700 of zero. It takes half the steps of
/// `exp`, and its relative error is about that of rounding `x`.
#[inline(always)]
pub fn bounded_exp<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let x = x.max(-700.0).min(700.0);
    let shifted = x * LOG2_E + ROUNDER;
    let r = x - (shifted - ROUNDER) * LN_2;
    // The Padé approximant of degree five over five.
    let z = r * r;
    let (even, odd) = (z * (z * 30.0 + 3360.0) + 30240.0, r * (z * (z + 420.0) + 15120.0));
    Lanes::from_bits(((even + odd) / (even - odd)).to_bits() + (shifted.to_bits() << 52))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runtime::random::Random;

    fn assert_close(got: f64, want: f64) {
        assert!((got - want).abs() <= 2e-15 * want.abs(), "{got} != {want}");
    }

    fn ln(a: f64, b: f64, difference: Option<f64>) -> f64 {
        fearless_simd::dispatch!(crate::runtime::simd::level(), simd => {
            let all = |value| Lanes::splat(simd, value);
            finish_ln(begin_ln(all(a), all(b), difference.map(all)))[0]
        })
    }

    #[test]
    fn logarithm_matches_the_standard_library() {
        let mut random = Random::new(1, 0);
        for _ in 0..50_000 {
            let x = f64::from_bits(1 + random.bits() % (f64::MAX.to_bits() - 1));
            assert_close(ln(x, 1.0, None), x.ln());
            let near_one = 0.3 + random.below(1 << 30) as f64 / f64::from(1 << 29);
            assert_close(ln(near_one, 1.0, None), near_one.ln());
        }
        assert_close(ln(5e-324, 1e308, None), 5e-324f64.ln() - 1e308f64.ln());
        assert_close(ln(HUGE, TINY, None), 2000.0 * LN_2);
        assert_close(ln(1.0 - 1e-13, 1.0, Some(-1e-13)), (-1e-13f64).ln_1p());
    }

    #[test]
    fn a_logarithm_that_does_not_exist_is_nan() {
        for bad in [0.0, -0.0, -1.0, f64::INFINITY, f64::NEG_INFINITY] {
            assert!(
                [(bad, 1.0), (1.0, bad), (bad, bad)].iter().all(|&(a, b)| ln(a, b, None).is_nan())
            );
        }
    }

    #[test]
    fn bounded_exponential_is_as_exact_as_its_argument() {
        for x in (-6900..6900).map(|step| f64::from(step) * 0.1003) {
            let found = fearless_simd::dispatch!(crate::runtime::simd::level(), simd => bounded_exp(Lanes::splat(simd, x))[0]);
            assert!((found / x.exp() - 1.0).abs() < 2e-15 + 2e-16 * x.abs(), "{x}");
        }
    }

    #[test]
    fn exponential_matches_the_standard_library() {
        let exp = |x| fearless_simd::dispatch!(crate::runtime::simd::level(), simd => exp(Lanes::splat(simd, x))[0]);
        for step in -7000..7000 {
            let x = f64::from(step) * 0.1003;
            assert_close(exp(x), x.exp());
        }
        assert_eq!((exp(-1e9), exp(710.0)), (0.0, f64::INFINITY));
    }
}
