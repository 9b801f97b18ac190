//! Terms of one true and one predicted number.

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};

use super::log_loss;
use crate::column::{Ahead, BLOCK};
use crate::math::{BegunLn, larger, pow};
use crate::summary::Domain;
use crate::{compensated, simd};

/// Returns the sum of a term, which is not finite if an input is outside its domain, and writes
/// the last block's values.
type Fill = fn(&[f64], &[f64], f64, Option<Ahead>, &mut [f64]) -> f64;

/// The plain sum of a binary problem's term, or NaN for a bad input. It takes labels, the negative
/// and the positive one, and then what a `Fill` does.
type Pooled = fn(&[i64], [i64; 2], &[f64], f64, Option<Ahead>) -> f64;

#[derive(Clone, Copy)]
pub struct Term {
    pub(super) truth: Domain,
    pub(super) prediction: Domain,
    pub(super) fill: Fill,
    pub(super) pooled: Option<Pooled>,
    pub(super) parameter: f64,
}

const FINITE: Domain = Domain::FINITE;
const NON_NEGATIVE: Domain = Domain::NON_NEGATIVE;
const POSITIVE: Domain = Domain::POSITIVE;
const PROBABILITY: Domain = Domain::PROBABILITY;
const ABOVE_MINUS_ONE: Domain = Domain::above(-1.0);

impl Term {
    /// The table of terms. In a binary problem the truth is 1 for the positive class, else 0.
    pub fn named(name: &str, parameter: f64) -> Option<Term> {
        macro_rules! term {
            // Plain arithmetic needs no test of its inputs: it carries NaN and infinity through.
            (|$t:pat_param, $p:pat_param, $parameter:pat_param| $value:expr) => {
                term!(@ FINITE, FINITE, $parameter, |_, _| [(); 2], |$t, $p, _| $value)
            };
            ($truth:expr, $prediction:expr, |$t:pat_param, $p:pat_param, $parameter:pat_param| $value:expr) => {
                term!(@ $truth, $prediction, $parameter, |_, _| [(); 2], |t, p, _| {
                    let ($t, $p) = (t, p);
                    nan_unless($truth.holds(t) & $prediction.holds(p), $value)
                })
            };
            // A term with a logarithm is quicker in two loops, each with a shorter chain of steps.
            ($truth:expr, $prediction:expr, |$t:ident, $p:ident, $parameter:pat_param| $ln:ident = $begun:expr => $value:expr) => {
                term!(@ $truth, $prediction, $parameter, |$t, $p| {
                    let BegunLn([first, second]) = $begun;
                    [nan_unless($truth.holds($t) & $prediction.holds($p), first), second]
                }, |$t, $p, begun| {
                    let (_, $ln) = (($t, $p), BegunLn(begun).finished());
                    $value
                })
            };
            (@ $truth:expr, $prediction:expr, $parameter:pat_param, |$a:pat_param, $b:pat_param| $begin:expr,
                |$t:pat_param, $p:pat_param, $begun:pat_param| $value:expr) => {
                Term {
                    truth: $truth,
                    prediction: $prediction,
                    parameter,
                    pooled: None,
                    fill: |truth, prediction, parameter, ahead, out| {
                        dispatch!(simd::level(), simd => {
                            let $parameter = parameter;
                            fill(simd, [truth, prediction], ahead, out,
                                #[inline(always)] move |$a, $b| $begin,
                                #[inline(always)] move |$t, $p, $begun| $value)
                        })
                    },
                }
            };
        }
        Some(match name {
            "truth" => term!(|t, p, _| t + 0.0 * p),
            "prediction" => term!(|t, p, _| p + 0.0 * t),
            "residual" => term!(|t, p, _| t - p),
            "absolute" => term!(|t, p, _| (t - p).abs()),
            "squared" => term!(|t, p, _| square(t - p)),
            // Scaled so that the largest floats stay in the logarithm's range.
            "squared_log" => term!(ABOVE_MINUS_ONE, ABOVE_MINUS_ONE, |t, p, _|
                ln = BegunLn::ratio((1.0 + t) / 16.0, (1.0 + p) / 16.0, (t - p) / 16.0) => square(ln)),
            "percentage" => term!(Domain::NON_ZERO, FINITE, |t, p, _| (t - p) / t),
            "absolute_percentage" => {
                term!(FINITE, FINITE, |t, p, _| (t - p).abs() / larger(t.abs(), f64::EPSILON))
            }
            "pinball" => term!(FINITE, FINITE, |t, p, alpha| larger(
                alpha * (t - p),
                (1.0 - alpha) * (p - t)
            )),
            "tweedie" => match parameter {
                0.0 => return Term::named("squared", 0.0),
                1.0 => term!(NON_NEGATIVE, POSITIVE, |t, p, _|
                    ln = BegunLn::quotient(if t > 0.0 { t } else { p }, p) => 2.0 * (t * ln - (t - p))),
                // The default of LightGBM and XGBoost, which needs only square roots.
                1.5 => term!(NON_NEGATIVE, POSITIVE, |t, p, _| 4.0
                    * square((t - p) / (t.sqrt() + p.sqrt()))
                    / p.sqrt()),
                2.0 => term!(POSITIVE, POSITIVE, |t, p, _|
                    ln = BegunLn::quotient(t, p) => 2.0 * ((t - p) / p - ln)),
                ..0.0 => term!(FINITE, POSITIVE, |t, p, power| tweedie(t, p, power)),
                ..2.0 => term!(NON_NEGATIVE, POSITIVE, |t, p, power| tweedie(t, p, power)),
                _ => term!(POSITIVE, POSITIVE, |t, p, power| tweedie(t, p, power)),
            },
            "negative" => term!(|t, p, _| 1.0 - t + 0.0 * p),
            "probability" => term!(FINITE, PROBABILITY, |_, p, _| p),
            "brier" => term!(FINITE, PROBABILITY, |t, p, _| square(t - p)),
            "log_loss" => Term {
                pooled: Some(log_loss::pooled),
                ..term!(FINITE, PROBABILITY, |t, p, epsilon|
                    ln = log_loss::ln_chance(t != 0.0, p, epsilon) => -ln)
            },
            "surprise" => term!(FINITE, PROBABILITY, |t, p, epsilon|
                ln = log_loss::ln_chance(true, p, epsilon) => t * -ln),
            "hinge" => term!(FINITE, FINITE, |t, p, _| larger(1.0 - (2.0 * t - 1.0) * p, 0.0)),
            "right_of_half" => term!(FINITE, FINITE, |t, p, _| f64::from((p > 0.5) == (t != 0.0))),
            "right_of_zero" => term!(FINITE, FINITE, |t, p, _| f64::from((p > 0.0) == (t != 0.0))),
            "improbable" => term!(FINITE, FINITE, |_, p, _| f64::from(!PROBABILITY.holds(p))),
            _ => return None,
        })
    }
}

#[inline(always)]
fn fill<S: Simd, Half: Copy + Default>(
    simd: S,
    [truth, prediction]: [&[f64]; 2],
    mut ahead: Option<Ahead>,
    out: &mut [f64],
    begin: impl Fn(f64, f64) -> [Half; 2],
    finish: impl Fn(f64, f64, [Half; 2]) -> f64,
) -> f64 {
    // Long enough that the compiler vectorises the loop over a run, instead of unrolling it.
    const RUN: usize = 64;
    let (mut sum, [mut first, mut second]) = (0.0, [[Half::default(); RUN]; 2]);
    for (truth, prediction) in truth.chunks(BLOCK).zip(prediction.chunks(BLOCK)) {
        let (outs, out_rest) = out[..truth.len()].as_chunks_mut::<RUN>();
        let (truths, truth_rest) = truth.as_chunks::<RUN>();
        let (predictions, prediction_rest) = prediction.as_chunks::<RUN>();
        let mut lanes = [f64x8::splat(simd, 0.0); 2];
        for ((out, truth), prediction) in outs.iter_mut().zip(truths).zip(predictions) {
            if let Some(ahead) = &mut ahead {
                (0..RUN / 8).for_each(|_| ahead.step());
            }
            for row in 0..RUN {
                [first[row], second[row]] = begin(truth[row], prediction[row]);
            }
            for row in 0..RUN {
                out[row] = finish(truth[row], prediction[row], [first[row], second[row]]);
            }
            for (part, eight) in out.as_chunks::<8>().0.iter().enumerate() {
                lanes[part % 2] += f64x8::from_slice(simd, eight);
            }
        }
        for ((out, &t), &p) in out_rest.iter_mut().zip(truth_rest).zip(prediction_rest) {
            *out = finish(t, p, begin(t, p));
        }
        sum += compensated::across(lanes[0] + lanes[1]) + out_rest.iter().sum::<f64>();
    }
    sum
}

#[inline(always)]
fn nan_unless(valid: bool, value: f64) -> f64 {
    // A float of all ones is NaN.
    f64::from_bits(value.to_bits() | u64::from(!valid).wrapping_neg())
}

#[inline(always)]
fn square(x: f64) -> f64 {
    x * x
}

#[inline(always)]
fn tweedie(t: f64, p: f64, power: f64) -> f64 {
    let (one, two) = (1.0 - power, 2.0 - power);
    let of_truth = if t > 0.0 { pow(t, two) } else { 0.0 };
    let deviance =
        2.0 * (of_truth * (1.0 / (one * two)) + pow(p, one) * (p * (1.0 / two) - t * (1.0 / one)));
    // Rounding must not leave a perfect prediction with a loss, or any with a gain.
    if (t == p) | (deviance < 0.0) { 0.0 } else { deviance }
}
