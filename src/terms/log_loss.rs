//! The loss of giving a probability to an event, with it kept `epsilon` away from 0 and 1.

use fearless_simd::{Simd, dispatch, i64x4, i64x8, mask64x8, prelude::*};

use super::pooled::Run;
use crate::input::column::BLOCK;
use crate::input::domain::Domain;
use crate::reduce::reduction::Total;
use crate::runtime::compensated::across;
use crate::runtime::lanes::{
    Flags, Input, Lanes, doubts_of_probability, nan_unless, only_rows, padded,
};
use crate::runtime::math::{BegunLn, begin_tame_ln, finish_ln};
use crate::runtime::simd;

/// The chance that was given to the outcome, and what it lacks of 1.
#[inline(always)]
fn chance<S: Simd>(happened: mask64x8<S>, p: Lanes<S>, epsilon: f64) -> (Lanes<S>, Lanes<S>) {
    let p = p.max(epsilon).min(1.0 - epsilon);
    let other = Lanes::splat(p.simd, 1.0) - p;
    (happened.select(p, other), happened.select(other, p))
}

#[inline(always)]
fn begin_ln_near_one<S: Simd>((given, shortfall): (Lanes<S>, Lanes<S>)) -> BegunLn<S> {
    begin_tame_ln(given, Lanes::splat(given.simd, 1.0), Some(-shortfall))
}

/// The logarithm of the chance that was given to the outcome, or NaN if `p` is no probability.
#[inline(always)]
pub fn begin_ln_chance<S: Simd>(happened: mask64x8<S>, p: Lanes<S>, epsilon: f64) -> BegunLn<S> {
    let [doublings, s] = begin_ln_near_one(chance(happened, p, epsilon));
    [nan_unless(Domain::PROBABILITY.lanes_in(p), doublings), s]
}

/// Turns the chances of events that happened, in whole vectors, into their losses.
pub fn surprises(chances: &mut [f64], epsilon: f64) {
    dispatch!(simd::level(), simd => {
        let happened = mask64x8::splat(simd, true);
        let mut begun = [[Lanes::splat(simd, 0.0); 2]; 8];
        for chances in chances.as_chunks_mut::<8>().0.chunks_mut(8) {
            for (chances, begun) in chances.iter().zip(&mut begun) {
                *begun = begin_ln_chance(happened, Lanes::from_slice(simd, chances), epsilon);
            }
            for (chances, begun) in chances.iter_mut().zip(&begun) {
                (-finish_ln(*begun)).store_array(chances);
            }
        }
    })
}

/// A `Pool` for the loss and, with `COUNTS`, for the negative and the positive rows.
pub fn pool<const COUNTS: bool>(run: Run, epsilon: f64, _: &[f64], totals: &mut [Total]) -> bool {
    match run {
        Run::BinaryDoubles(flags, chances) => {
            dispatch!(simd::level(), simd => add_up::<_, COUNTS>(simd, flags, chances, epsilon, totals))
        }
        Run::BinarySingles(flags, chances) => {
            dispatch!(simd::level(), simd => add_up::<_, COUNTS>(simd, flags, chances, epsilon, totals))
        }
        _ => return false,
    }
    true
}

/// Takes one logarithm for sixteen rows, of the product of their chances. The product's distance
/// from 1 is tracked beside it, so no digits are lost when all are near 1, and sixteen epsilons
/// do not underflow.
#[inline(always)]
fn add_up<S: Simd, const COUNTS: bool>(
    simd: S,
    flags: Flags,
    chances: impl Input,
    epsilon: f64,
    totals: &mut [Total],
) {
    let (one, zero) = (Lanes::splat(simd, 1.0), Lanes::splat(simd, 0.0));
    // Half as wide, so that all fits in registers.
    let (mut positives, mut clear) = (i64x4::splat(simd, 0), i64x4::splat(simd, -1));
    let mut products = [(one, zero); 8];
    let most = products.len() * BLOCK / 2;
    for (labels, stored) in flags.labels.chunks(most).zip(chances.stored().chunks(most)) {
        let parts = labels.chunks(BLOCK / 2).zip(stored.chunks(BLOCK / 2));
        let products = &mut products[..parts.len()];
        for ((labels, stored), out) in parts.zip(&mut *products) {
            let (mut product, mut shortfall) = (one, zero);
            macro_rules! multiply {
                ($labels:expr, $stored:expr, $rows:expr) => {
                    let (labels, p) =
                        (i64x8::from_slice(simd, $labels), chances.load(simd, $stored));
                    let happened = labels.simd_eq(flags.positive);
                    let known = (happened | labels.simd_eq(flags.negative)).to_vector();
                    let (low, high) = (known & !doubts_of_probability(p).cast_signed()).split();
                    clear &= low & high;
                    if COUNTS {
                        let marks = Lanes::from_bits(happened.to_vector().cast_unsigned());
                        let (low, high) =
                            only_rows($rows, marks, 0.0).to_bits().cast_signed().split();
                        positives -= low + high;
                    }
                    let (given, lacking) = chance(happened, p, epsilon);
                    shortfall += product * only_rows($rows, lacking, 0.0);
                    product *= only_rows($rows, given, 1.0);
                };
            }
            let (labels, last_labels) = labels.as_chunks::<8>();
            let (stored, last_stored) = stored.as_chunks::<8>();
            for (labels, stored) in labels.iter().zip(stored) {
                multiply!(labels, stored, 8);
            }
            if !last_labels.is_empty() {
                multiply!(&padded::<_, 8>(last_labels), &padded(last_stored), last_labels.len());
            }
            *out = (product, shortfall);
        }
        for product in &mut *products {
            *product = begin_ln_near_one(*product).into();
        }
        for block in products.chunks(2) {
            let mut lns = zero;
            for &begun in block {
                lns += finish_ln(begun.into());
            }
            totals[0][0] -= across(lns);
        }
    }
    if clear.simd_ge(0).any_true() {
        totals[0][0] = f64::NAN;
    }
    if let [_, [negative, _], [positive, _]] = totals {
        let count = positives.reduce_sum() as f64;
        *negative += flags.labels.len() as f64 - count;
        *positive += count;
    }
}
