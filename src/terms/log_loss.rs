//! The loss of giving a probability to an event, with it kept `epsilon` away from 0 and 1.

use fearless_simd::{dispatch, f64x8, i64x8, prelude::*};

use crate::column::{Ahead, BLOCK};
use crate::math::{BegunLn, larger};
use crate::summary::Domain;
use crate::{compensated, simd};

/// The logarithm of the chance that was given to the outcome.
#[inline(always)]
pub fn ln_chance(happened: bool, p: f64, epsilon: f64) -> BegunLn {
    let p = -larger(-larger(p, epsilon), epsilon - 1.0);
    let (given, shortfall) = if happened { (p, p - 1.0) } else { (1.0 - p, -p) };
    BegunLn::ratio(given, 1.0, shortfall)
}

/// Takes one logarithm for sixteen rows, of the product of their probabilities. The product's
/// distance from 1 is tracked beside it, so no digits are lost when all are near 1, and sixteen
/// epsilons do not underflow.
pub fn pooled(
    labels: &[i64],
    classes: [i64; 2],
    chances: &[f64],
    epsilon: f64,
    ahead: Option<Ahead>,
) -> f64 {
    const LANES: usize = BLOCK / 16;
    dispatch!(simd::level(), simd => {
        let (mut sum, mut ahead, [negative, positive]) = (0.0, ahead, classes);
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let mut valid = zero.simd_eq(zero);
        for (labels, chances) in labels.chunks(BLOCK).zip(chances.chunks(BLOCK)) {
            let (labels, last_labels) = labels.as_chunks::<8>();
            let (chances, last_chances) = chances.as_chunks::<8>();
            let (mut products, mut shortfalls) = ([1.0; LANES], [0.0; LANES]);
            for (part, (labels, chances)) in labels.chunks(16).zip(chances.chunks(16)).enumerate() {
                let (mut product, mut shortfall) = (one, zero);
                for (label, p) in labels.iter().zip(chances) {
                    ahead.iter_mut().for_each(Ahead::step);
                    let (label, p) = (i64x8::from_slice(simd, label), f64x8::from_slice(simd, p));
                    let happened = label.simd_eq(positive);
                    valid &= (happened | label.simd_eq(negative)) & p.simd_ge(zero) & p.simd_le(one);
                    let p = p.max(epsilon).min(1.0 - epsilon);
                    shortfall += product * happened.select(one - p, p);
                    product *= happened.select(p, one - p);
                }
                product.store_slice(&mut products[8 * part..][..8]);
                shortfall.store_slice(&mut shortfalls[8 * part..][..8]);
            }
            for (product, shortfall) in products.iter_mut().zip(shortfalls) {
                *product = BegunLn::ratio(*product, 1.0, -shortfall).finished();
            }
            for (label, &p) in last_labels.iter().zip(last_chances) {
                let is_valid = classes.contains(label) && Domain::PROBABILITY.holds(p);
                let ln = ln_chance(*label == positive, p, epsilon).finished();
                products[0] += if is_valid { ln } else { f64::NAN };
            }
            sum -= compensated::lane_sums(simd, &products, &products, |ln, _| [ln])[0];
        }
        if valid.all_true() { sum } else { f64::NAN }
    })
}
