//! The log loss of logits, computed without the probabilities that they stand for.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*};

use super::row_folds::{Cells, Fold};
use crate::runtime::lanes::Lanes;
use crate::runtime::math::{begin_ln, bounded_exp, exp, finish_ln};
use crate::runtime::simd;

/// The odds against the true class. The loss is ln(1 + odds), which keeps its digits when tiny.
pub struct OddsAgainst;

impl Fold for OddsAgainst {
    const OF_PROBABILITIES: bool = false;
    #[inline(always)]
    fn term<S: Simd>(Cells { scores, columns, own, class }: Cells<S>) -> Option<Lanes<S>> {
        Some(
            columns
                .simd_eq(class)
                .select(Lanes::splat(scores.simd, 0.0), bounded_exp(scores - own)),
        )
    }
}

#[inline(always)]
fn ln_1p<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    finish_ln(begin_ln(x + 1.0, Lanes::splat(x.simd, 1.0), Some(x)))
}

/// Outside these losses, the bounds of the exponential may have played a part.
pub const ORDINARY: Range<f64> = 1e-270..690.0;

/// Turns odds, in whole vectors, into losses.
pub fn losses(odds: &mut [f64]) {
    dispatch!(simd::level(), simd => {
        for odds in odds.as_chunks_mut::<8>().0 {
            ln_1p(Lanes::from_slice(simd, odds)).store_array(odds);
        }
    })
}

/// The loss of a row that is not ordinary, or None if no class is possible.
pub fn extreme_loss(logits: &[f64], own: f64) -> Option<f64> {
    let top = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let sum: f64 = logits.iter().map(|logit| (logit - top).exp()).sum();
    top.is_finite().then(|| top - own + sum.ln())
}

/// The loss of one logit for two classes, where `truth` is 1 for the positive one and else 0.
#[inline(always)]
pub fn binary_loss<S: Simd>(truth: Lanes<S>, logit: Lanes<S>) -> Lanes<S> {
    let against = truth.simd_eq(0.0).select(logit, -logit);
    against.max(0.0) + ln_1p(exp(-against.abs())) + logit * 0.0
}
