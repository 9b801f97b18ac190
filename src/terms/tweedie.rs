//! The Tweedie deviance for any power but 0, 1 and 2.

use fearless_simd::{Simd, prelude::*};

use crate::input::domain::Domain;
use crate::runtime::lanes::{Lanes, nan_unless};
use crate::runtime::math::{begin_ln, exp, finish_ln};

pub fn true_values(power: f64) -> Domain {
    match power {
        ..0.0 => Domain::FINITE,
        ..2.0 => Domain::NON_NEGATIVE,
        _ => Domain::POSITIVE,
    }
}

#[inline(always)]
fn ln_if_positive<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    let one = Lanes::splat(x.simd, 1.0);
    finish_ln(begin_ln(x.simd_gt(0.0).select(x, one), one, None))
}

#[inline(always)]
pub fn logarithms<S: Simd>(t: Lanes<S>, p: Lanes<S>) -> [Lanes<S>; 2] {
    [ln_if_positive(t), ln_if_positive(p)]
}

#[inline(always)]
pub fn deviance<S: Simd>(
    t: Lanes<S>,
    p: Lanes<S>,
    [ln_t, ln_p]: [Lanes<S>; 2],
    power: f64,
) -> Lanes<S> {
    let (zero, one, two) = (Lanes::splat(t.simd, 0.0), 1.0 - power, 2.0 - power);
    let of_truth = t.simd_gt(0.0).select(exp(ln_t * two), zero) * (2.0 / (one * two));
    let slope = exp(ln_p * one);
    let far = of_truth + slope * (p * (2.0 / two) - t * (2.0 / one));
    // Those parts cancel for a good prediction. This series in its relative error does not, and
    // within its reach each term is under a twentieth of the last.
    let (error, reach) = ((t - p) / p, 0.05 / ((two.abs() + 2.0) / 3.0).max(1.0));
    let mut coefficients = [1.0; 12];
    for k in 1..coefficients.len() {
        coefficients[k] = coefficients[k - 1] * (two - 1.0 - k as f64) / (k as f64 + 2.0);
    }
    let (mut series, square) = (zero, error * error);
    for &[even, odd] in coefficients.as_chunks().0.iter().rev() {
        series = series * square + (error * odd + even);
    }
    let deviance = error.abs().simd_lt(reach).select(slope * (t - p) * error * series, far);
    // Rounding must not leave a perfect prediction with a loss, or any with a gain.
    let deviance = (t.simd_eq(p) | deviance.simd_lt(0.0)).select(zero, deviance);
    nan_unless(true_values(power).lanes_in(t) & Domain::POSITIVE.lanes_in(p), deviance)
}
