//! Terms of one true and one predicted number.

use fearless_simd::{Simd, dispatch, mask64x8, prelude::*};

use super::log_loss::{self, begin_ln_chance};
use super::pooled::Pool;
use super::{logits, tweedie};
use crate::input::domain::Domain;
use crate::reduce::reduction::Reduction;
use crate::runtime::lanes::{Lanes, each_vector, nan_unless, ones_where};
use crate::runtime::math::{begin_ln, finish_ln};
use crate::runtime::simd;

/// Writes each row's value, and perhaps more up to a multiple of eight. False if one is not finite.
type Fill = fn(&[f64], &[f64], f64, &mut [f64]) -> bool;

/// A formula must give a value that is not finite if an input is outside its domain.
#[derive(Clone, Copy)]
pub struct Term {
    pub(super) truth: Domain,
    pub(super) prediction: Domain,
    pub(super) fill: Fill,
    /// Its plain sum.
    pub(super) pool: Pool,
}

const FINITE: Domain = Domain::FINITE;
const NON_NEGATIVE: Domain = Domain::NON_NEGATIVE;
const POSITIVE: Domain = Domain::POSITIVE;
const PROBABILITY: Domain = Domain::PROBABILITY;
const ABOVE_MINUS_ONE: Domain = Domain::above(-1.0);

/// A term of "values" or of a "binary" problem, whose truth is 1 for the positive class and else
/// 0. A "slow" one gains nothing from reading narrow floats as they are.
macro_rules! term {
    (values $($rest:tt)*) => { term!([Doubles, Singles] $($rest)*) };
    (slow $($rest:tt)*) => { term!([Doubles] $($rest)*) };
    (binary $($rest:tt)*) => { term!([BinaryDoubles, BinarySingles] $($rest)*) };
    ($kinds:tt, $truth:expr, $prediction:expr, |$t:ident, $p:ident, $parameter:pat_param|
        let $begun:pat_param = $begin:expr; $value:expr) => {
        Term {
            truth: $truth,
            prediction: $prediction,
            pool: pool!($kinds, |$t, $p, $parameter| $begun = $begin => [Sum: $value]),
            #[allow(unused_variables, reason = "each step uses the inputs that it needs")]
            fill: |truth, prediction, parameter, out| {
                dispatch!(simd::level(), simd => {
                    let $parameter = parameter;
                    fill(simd, (truth, prediction), out,
                        #[inline(always)] move |$t, $p| $begin,
                        #[inline(always)] move |$t, $p, $begun| $value)
                })
            },
        }
    };
    ($kinds:tt, $truth:expr, $prediction:expr, |$t:ident, $p:ident, $parameter:pat_param| $value:expr) => {
        term!($kinds, $truth, $prediction, |$t, $p, $parameter| let _ = []; $value)
    };
}

impl Term {
    /// The table of terms. Adding zero times an input carries its NaN or infinity through.
    pub fn named(name: &str, parameter: f64) -> Option<Term> {
        Some(match name {
            "truth" => term!(slow, FINITE, FINITE, |t, p, _| t + p * 0.0),
            "prediction" => term!(slow, FINITE, FINITE, |t, p, _| p + t * 0.0),
            "residual" => term!(slow, FINITE, FINITE, |t, p, _| t - p),
            "product" => term!([], FINITE, FINITE, |t, p, _| t * p),
            "absolute_truth" => term!(slow, FINITE, FINITE, |t, p, _| t.abs() + p * 0.0),
            "absolute" => term!(values, FINITE, FINITE, |t, p, _| absolute(t, p)),
            "squared" => term!(values, FINITE, FINITE, |t, p, _| squared(t, p)),
            "squared_log" => term!(slow, ABOVE_MINUS_ONE, ABOVE_MINUS_ONE, |t, p, _|
                let ln = begin_ln(t + 1.0, p + 1.0, Some(t - p));
                square(finish_ln(ln))),
            "percentage" => term!(values, Domain::NON_ZERO, FINITE, |t, p, _| (t - p) / t),
            "absolute_percentage" => {
                term!(values, FINITE, FINITE, |t, p, _| absolute(t, p) / t.abs().max(f64::EPSILON))
            }
            "symmetric_percentage" => {
                term!(values, FINITE, FINITE, |t, p, _| symmetric_percentage(t, p))
            }
            "pinball" => term!(values, FINITE, FINITE, |t, p, alpha| ((t - p) * alpha)
                .max((p - t) * (1.0 - alpha))),
            "tweedie" => match parameter {
                0.0 => return Term::named("squared", 0.0),
                1.0 => term!(slow, NON_NEGATIVE, POSITIVE, |t, p, _|
                    let ln = begin_ln(t.simd_eq(0.0).select(p, t), p, None);
                    (t * finish_ln(ln) - (t - p)) * 2.0),
                // The default of LightGBM and XGBoost, which needs only square roots.
                1.5 => term!(slow, NON_NEGATIVE, POSITIVE, |t, p, _|
                    let [root, sum] = [p.sqrt(), t.sqrt() + p.sqrt()];
                    square((t - p) / sum) * 4.0 / root),
                2.0 => term!(slow, POSITIVE, POSITIVE, |t, p, _|
                    let ln = begin_ln(t, p, None);
                    ((t - p) / p - finish_ln(ln)) * 2.0),
                _ => Term {
                    truth: tweedie::true_values(parameter),
                    ..term!(slow, FINITE, POSITIVE, |t, p, power|
                        let lns = tweedie::logarithms(t, p);
                        tweedie::deviance(t, p, lns, power))
                },
            },
            "negative" => term!(binary, FINITE, FINITE, |t, p, _| negative(t) + p * 0.0),
            "probability" => term!(binary, FINITE, PROBABILITY, |t, p, _| probability(p) + t * 0.0),
            "brier" => term!(binary, FINITE, PROBABILITY, |t, p, _| brier(t, p)),
            "log_loss" => Term {
                pool: log_loss::pool::<false>,
                ..term!([], FINITE, PROBABILITY, |t, p, epsilon|
                    let ln = begin_ln_chance(t.simd_ne(0.0), p, epsilon);
                    -finish_ln(ln))
            },
            "surprise" => term!([], FINITE, PROBABILITY, |t, p, epsilon|
                let ln = begin_ln_chance(t.simd_eq(t), p, epsilon);
                t * -finish_ln(ln)),
            "logit_loss" => term!([], FINITE, FINITE, |t, p, _| logits::binary_loss(t, p)),
            "hinge" => term!(binary, FINITE, FINITE, |t, p, _| {
                let margin = (t * 2.0 - 1.0) * p;
                (-margin + 1.0).max(0.0) + margin * 0.0
            }),
            "right_of_half" => term!(binary, FINITE, FINITE, |t, p, _| right_of(0.5, t, p)),
            "right_of_zero" => term!(binary, FINITE, FINITE, |t, p, _| right_of(0.0, t, p)),
            "improbable" => {
                term!(binary, FINITE, FINITE, |t, p, _| one_if(!PROBABILITY.lanes_in(p), t, p))
            }
            _ => return None,
        })
    }
}

/// The kernel that takes these terms in one loop, if they are often wanted together.
pub fn pool_together(terms: &[(&str, Reduction)]) -> Option<Pool> {
    use Reduction::{Cospread, Max, Spread, Sum};
    Some(match terms {
        [("absolute", Max)] => pool!([Doubles, Singles], |t, p, _| [Max: absolute(t, p)]),
        [("truth", Spread)] => pool!([Doubles], |t, p, _| [Spread: t + p * 0.0]),
        [("squared", Sum), ("truth", Spread)] => {
            pool!([Doubles, Singles], |t, p, _| [Sum: squared(t, p), Spread: t])
        }
        [("residual", Spread), ("truth", Spread)] => {
            pool!([Doubles, Singles], |t, p, _| [Spread: t - p, Spread: t])
        }
        [("squared", Sum), ("truth", Spread), ("prediction", Spread)] => {
            pool!([Doubles, Integers], |t, p, _| [Sum: squared(t, p), Spread: t, Spread: p])
        }
        [("absolute", Sum), ("absolute_truth", Sum)] => {
            pool!([Doubles, Singles, Integers], |t, p, _| [Sum: absolute(t, p), Sum: t.abs()])
        }
        [("truth", Spread), ("prediction", Spread), ("product", Cospread)] => {
            pool!([Doubles, Singles, Integers], |t, p, _| [Spread: t, Spread: p, Cospread: t * p])
        }
        [("brier", Sum), ("negative", Sum), ("truth", Sum)] => pool!(
            [BinaryDoubles, BinarySingles],
            |t, p, _| [Sum: brier(t, p), Sum: negative(t), Sum: t]
        ),
        [("log_loss", Sum), ("negative", Sum), ("truth", Sum)] => log_loss::pool::<true>,
        _ => return None,
    })
}

#[inline(always)]
fn fill<S: Simd, const BEGUN: usize>(
    simd: S,
    inputs: (&[f64], &[f64]),
    out: &mut [f64],
    begin: impl Fn(Lanes<S>, Lanes<S>) -> [Lanes<S>; BEGUN],
    finish: impl Fn(Lanes<S>, Lanes<S>, [Lanes<S>; BEGUN]) -> Lanes<S>,
) -> bool {
    let (mut outs, mut sum) = (out.as_chunks_mut::<8>().0.iter_mut(), Lanes::splat(simd, 0.0));
    each_vector(
        simd,
        inputs,
        0..inputs.0.len(),
        begin,
        #[inline(always)]
        |t, p, begun, _| {
            let values = finish(t, p, begun);
            values.store_array(outs.next().expect("there is room for whole vectors"));
            sum += values;
        },
    );
    sum.is_finite().all_true()
}

#[inline(always)]
fn square<S: Simd>(x: Lanes<S>) -> Lanes<S> {
    x * x
}

#[inline(always)]
fn absolute<S: Simd>(t: Lanes<S>, p: Lanes<S>) -> Lanes<S> {
    (t - p).abs()
}

#[inline(always)]
fn squared<S: Simd>(t: Lanes<S>, p: Lanes<S>) -> Lanes<S> {
    square(t - p)
}

/// 2|t - p| / (|t| + |p|), and 0 where both are 0.
#[inline(always)]
fn symmetric_percentage<S: Simd>(t: Lanes<S>, p: Lanes<S>) -> Lanes<S> {
    // Halving keeps the sum finite. Only large values are halved, since the smallest would round.
    let is_large = (t.abs() + p.abs()).simd_gt(f64::MAX / 2.0);
    let (t, p) = (is_large.select(t * 0.5, t), is_large.select(p * 0.5, p));
    let size = t.abs() + p.abs();
    absolute(t, p) / (size + ones_where(size.simd_eq(0.0))) * 2.0
}

#[inline(always)]
fn negative<S: Simd>(t: Lanes<S>) -> Lanes<S> {
    Lanes::splat(t.simd, 1.0) - t
}

#[inline(always)]
fn probability<S: Simd>(p: Lanes<S>) -> Lanes<S> {
    nan_unless(PROBABILITY.lanes_in(p), p)
}

#[inline(always)]
fn brier<S: Simd>(t: Lanes<S>, p: Lanes<S>) -> Lanes<S> {
    squared(t, probability(p))
}

#[inline(always)]
fn one_if<S: Simd>(test: mask64x8<S>, t: Lanes<S>, p: Lanes<S>) -> Lanes<S> {
    ones_where(test) + (t * p) * 0.0
}

#[inline(always)]
fn right_of<S: Simd>(threshold: f64, t: Lanes<S>, p: Lanes<S>) -> Lanes<S> {
    one_if(p.simd_gt(threshold).simd_eq(t.simd_ne(0.0)), t, p)
}
