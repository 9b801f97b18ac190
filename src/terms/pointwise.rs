//! Terms of one true and one predicted number.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, f64x8, prelude::*};

use crate::column::{Ahead, BLOCK, Block, Column};
use crate::fault::{Result, both, require};
use crate::labels::Classes;
use crate::math::{ln_quotient, ln_ratio, pow};
use crate::summary::Domain;
use crate::summary::sums::{Reduction, Terms};
use crate::{compensated, parallel, simd};

/// Writes a block of values and returns their sum, which is not finite if an input is outside its
/// domain.
type Fill = fn(&[f64], &[f64], f64, Option<Ahead>, &mut [f64]) -> f64;

#[derive(Clone, Copy)]
pub struct Term {
    truth: Domain,
    prediction: Domain,
    fill: Fill,
    /// A quicker fill for when only a block's plain sum matters.
    pooled_fill: Option<Fill>,
    parameter: f64,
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
                term!(@ FINITE, FINITE, |$t, $p, $parameter| $value)
            };
            (@ $truth:expr, $prediction:expr, |$t:pat_param, $p:pat_param, $parameter:pat_param| $value:expr) => {
                Term {
                    truth: $truth,
                    prediction: $prediction,
                    parameter,
                    pooled_fill: None,
                    fill: |truth, prediction, parameter, ahead, out| {
                        dispatch!(simd::level(), simd => {
                            let $parameter = parameter;
                            fill(simd, truth, prediction, ahead, out, #[inline(always)] move |$t, $p| $value)
                        })
                    },
                }
            };
            ($truth:expr, $prediction:expr, |$t:pat_param, $p:pat_param, $parameter:pat_param| $value:expr) => {
                term!(@ $truth, $prediction, |t, p, $parameter| {
                    let valid = $truth.holds(t) & $prediction.holds(p);
                    let ($t, $p) = (t, p);
                    // A float of all ones is NaN.
                    f64::from_bits(f64::to_bits($value) | u64::from(!valid).wrapping_neg())
                })
            };
        }
        Some(match name {
            "truth" => term!(|t, p, _| t + 0.0 * p),
            "prediction" => term!(|t, p, _| p + 0.0 * t),
            "residual" => term!(|t, p, _| t - p),
            "absolute" => term!(|t, p, _| (t - p).abs()),
            "squared" => term!(|t, p, _| square(t - p)),
            "squared_log" => term!(ABOVE_MINUS_ONE, ABOVE_MINUS_ONE, |t, p, _| {
                // Scaled so that the largest floats stay in the logarithm's range.
                square(ln_ratio((1.0 + t) / 16.0, (1.0 + p) / 16.0, (t - p) / 16.0))
            }),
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
                1.0 => term!(NON_NEGATIVE, POSITIVE, |t, p, _| {
                    2.0 * (t * ln_quotient(if t > 0.0 { t } else { p }, p) - (t - p))
                }),
                // The default of LightGBM and XGBoost, which needs only square roots.
                1.5 => term!(NON_NEGATIVE, POSITIVE, |t, p, _| 4.0
                    * square((t - p) / (t.sqrt() + p.sqrt()))
                    / p.sqrt()),
                2.0 => term!(POSITIVE, POSITIVE, |t, p, _| 2.0 * ((t - p) / p - ln_quotient(t, p))),
                ..0.0 => term!(FINITE, POSITIVE, |t, p, power| tweedie(t, p, power)),
                ..2.0 => term!(NON_NEGATIVE, POSITIVE, |t, p, power| tweedie(t, p, power)),
                _ => term!(POSITIVE, POSITIVE, |t, p, power| tweedie(t, p, power)),
            },
            "negative" => term!(|t, p, _| 1.0 - t + 0.0 * p),
            "probability" => term!(FINITE, PROBABILITY, |_, p, _| p),
            "brier" => term!(FINITE, PROBABILITY, |t, p, _| square(t - p)),
            "log_loss" => Term {
                pooled_fill: Some(pooled_log_loss),
                ..term!(FINITE, PROBABILITY, |t, p, epsilon| log_loss(t != 0.0, p, epsilon))
            },
            "surprise" => {
                term!(FINITE, PROBABILITY, |t, p, epsilon| t * log_loss(true, p, epsilon))
            }
            "hinge" => term!(FINITE, FINITE, |t, p, _| larger(1.0 - (2.0 * t - 1.0) * p, 0.0)),
            "right_of_half" => term!(FINITE, FINITE, |t, p, _| f64::from((p > 0.5) == (t != 0.0))),
            "right_of_zero" => term!(FINITE, FINITE, |t, p, _| f64::from((p > 0.0) == (t != 0.0))),
            "improbable" => term!(FINITE, FINITE, |_, p, _| f64::from(!PROBABILITY.holds(p))),
            _ => return None,
        })
    }
}

#[inline(always)]
fn fill<S: Simd>(
    simd: S,
    truth: &[f64],
    prediction: &[f64],
    mut ahead: Option<Ahead>,
    out: &mut [f64],
    term: impl Fn(f64, f64) -> f64,
) -> f64 {
    // Long enough that the compiler vectorises the loop over a run, instead of unrolling it.
    const RUN: usize = 64;
    let mut sum = 0.0;
    for (truth, prediction) in truth.chunks(BLOCK).zip(prediction.chunks(BLOCK)) {
        let (outs, out_rest) = out[..truth.len()].as_chunks_mut::<RUN>();
        let (truths, truth_rest) = truth.as_chunks::<RUN>();
        let (predictions, prediction_rest) = prediction.as_chunks::<RUN>();
        let mut lanes = [f64x8::splat(simd, 0.0); 2];
        for ((out, truth), prediction) in outs.iter_mut().zip(truths).zip(predictions) {
            if let Some(ahead) = &mut ahead {
                (0..RUN / 8).for_each(|_| ahead.step());
            }
            (0..RUN).for_each(|row| out[row] = term(truth[row], prediction[row]));
            for (part, eight) in out.as_chunks::<8>().0.iter().enumerate() {
                lanes[part % 2] += f64x8::from_slice(simd, eight);
            }
        }
        for ((out, &t), &p) in out_rest.iter_mut().zip(truth_rest).zip(prediction_rest) {
            *out = term(t, p);
        }
        sum += compensated::across(lanes[0] + lanes[1]) + out_rest.iter().sum::<f64>();
    }
    sum
}

#[inline(always)]
fn square(x: f64) -> f64 {
    x * x
}

/// One instruction, where `f64::max` spends three on NaN.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

/// The loss of giving probability `p` to an event, with `p` kept `epsilon` away from 0 and 1.
#[inline(always)]
pub fn log_loss(happened: bool, p: f64, epsilon: f64) -> f64 {
    let p = -larger(-larger(p, epsilon), epsilon - 1.0);
    let (given, shortfall) = if happened { (p, p - 1.0) } else { (1.0 - p, -p) };
    -ln_ratio(given, 1.0, shortfall)
}

/// Takes one logarithm for sixteen rows, of the product of their probabilities. The product's
/// distance from 1 is tracked beside it, so no digits are lost when all are near 1, and sixteen
/// epsilons do not underflow.
fn pooled_log_loss(
    truth: &[f64],
    prediction: &[f64],
    epsilon: f64,
    ahead: Option<Ahead>,
    out: &mut [f64],
) -> f64 {
    const LANES: usize = BLOCK / 16;
    dispatch!(simd::level(), simd => {
        let (mut ahead, out) = (ahead, &mut out[..LANES]);
        let (zero, one) = (f64x8::splat(simd, 0.0), f64x8::splat(simd, 1.0));
        let (truths, truth_rest) = truth.as_chunks::<8>();
        let (predictions, prediction_rest) = prediction.as_chunks::<8>();
        let (mut products, mut shortfalls) = ([1.0; LANES], [0.0; LANES]);
        let mut invalid = zero;
        for (part, (truths, predictions)) in truths.chunks(16).zip(predictions.chunks(16)).enumerate() {
            let (mut product, mut shortfall) = (one, zero);
            for (t, p) in truths.iter().zip(predictions) {
                ahead.iter_mut().for_each(Ahead::step);
                let (happened, p) = (f64x8::from_slice(simd, t).simd_gt(zero), f64x8::from_slice(simd, p));
                invalid = (p.simd_ge(zero) & p.simd_le(one)).select(invalid, one);
                let p = p.max(epsilon).min(1.0 - epsilon);
                shortfall += product * happened.select(one - p, p);
                product *= happened.select(p, one - p);
            }
            product.store_slice(&mut products[8 * part..][..8]);
            shortfall.store_slice(&mut shortfalls[8 * part..][..8]);
        }
        for ((out, product), shortfall) in out.iter_mut().zip(products).zip(shortfalls) {
            *out = -ln_ratio(product, 1.0, -shortfall);
        }
        for (&t, &p) in truth_rest.iter().zip(prediction_rest) {
            out[0] += if PROBABILITY.holds(p) { log_loss(t != 0.0, p, epsilon) } else { f64::NAN };
        }
        if invalid.reduce_max() > 0.0 { f64::NAN } else { compensated::lane_sums(simd, out, out, |loss, _| [loss])[0] }
    })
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

/// Every term of every column, column after column.
pub struct Pointwise<'a> {
    truth: &'a Column<'a>,
    prediction: &'a Column<'a>,
    classes: Option<Classes>,
    terms: &'a [(Term, Reduction)],
    reductions: Vec<Reduction>,
    /// Whether rows have no weights or slots, and are summed.
    pub pooled: bool,
}

impl<'a> Pointwise<'a> {
    pub fn new(
        truth: &'a Column<'a>,
        prediction: &'a Column<'a>,
        classes: Option<Classes>,
        terms: &'a [(Term, Reduction)],
    ) -> Result<Self> {
        require((truth.rows(), truth.width()) == (prediction.rows(), prediction.width()))?;
        require(!terms.is_empty())?;
        let count = crate::memory::table_len::<Block<f64>>(&[truth.width(), terms.len()])?;
        let reductions = terms.iter().map(|term| term.1).cycle().take(count).collect();
        Ok(Pointwise { truth, prediction, classes, terms, reductions, pooled: false })
    }

    /// The plain sum of the only term over several blocks. Work between blocks stalls the
    /// hardware's reading ahead, so memory that needs no conversion is summed in one go.
    fn pool(
        &self,
        rows: Range<usize>,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        let Term { fill, parameter, .. } = self.terms[0].0;
        if self.classes.is_none()
            && let Some(truth) = self.truth.lend(&rows, 0..1)
            && let Some(prediction) = self.prediction.lend(&rows, 0..1)
        {
            out[0][0] = fill(truth, prediction, parameter, None, &mut out[0]);
            if out[0][0].is_finite() {
                return Ok(());
            }
        }
        out[0][0] = parallel::split(rows, BLOCK).try_fold(0.0, |sum, block| {
            self.fill_column(block, 0, buffers, out).map(|()| sum + out[0][0])
        })?;
        Ok(())
    }

    #[inline]
    fn fill_column(
        &self,
        rows: Range<usize>,
        index: usize,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        let [truth_buffer, prediction_buffer] = &mut buffers.0;
        let prediction = self.prediction.read(rows.clone(), index, prediction_buffer);
        let check_prediction =
            |term: &Term| term.prediction.check(self.prediction, rows.start, index, prediction);
        let truth = match self.classes {
            None => self.truth.read(rows.clone(), index, truth_buffer),
            Some(classes) => match classes.read(self.truth, rows.clone(), index, truth_buffer) {
                Ok(flags) => flags,
                Err(fault) => {
                    return both(Err::<(), _>(fault), check_prediction(&self.terms[0].0))
                        .map(|_| ());
                }
            },
        };
        // With a third column to read, fetching by hand only disturbs the hardware's own.
        let ahead = self.pooled.then(|| Ahead::after(&rows, [self.truth, self.prediction], index));
        for (pass, ((term, reduction), out)) in self.terms.iter().zip(out).enumerate() {
            let pooled = self.pooled && *reduction == Reduction::Sum;
            let fill = term.pooled_fill.filter(|_| pooled).unwrap_or(term.fill);
            let sum = fill(
                truth,
                prediction,
                term.parameter,
                ahead.map(|ahead| ahead.share(pass, self.terms.len())),
                out,
            );
            if pooled {
                out[0] = sum;
            }
            if !sum.is_finite() {
                both(
                    term.truth.check(self.truth, rows.start, index, truth),
                    check_prediction(term),
                )?;
            }
        }
        Ok(())
    }
}

pub struct Buffers([Block<f64>; 2]);

impl Default for Buffers {
    fn default() -> Self {
        Buffers([[0.0; BLOCK]; 2])
    }
}

impl Terms for Pointwise<'_> {
    type Buffers = Buffers;

    fn rows(&self) -> usize {
        self.truth.rows()
    }

    fn row_cost(&self) -> usize {
        self.reductions.len()
    }

    fn reductions(&self) -> &[Reduction] {
        &self.reductions
    }

    fn is_pooled(&self) -> bool {
        self.pooled
    }

    fn rows_at_once(&self) -> usize {
        if self.pooled && self.reductions == [Reduction::Sum] { 16 * BLOCK } else { BLOCK }
    }

    #[inline]
    fn fill(
        &self,
        rows: Range<usize>,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        if rows.len() > BLOCK {
            return self.pool(rows, buffers, out);
        }
        let mut result = Ok(());
        for (index, out) in out.chunks_mut(self.terms.len()).enumerate() {
            result = both(result, self.fill_column(rows.clone(), index, buffers, out)).map(|_| ());
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Argument::{Prediction, Truth};
    use crate::summary::{Rows, sums};

    fn reduce(name: &str, reduction: Reduction, t: &[f64], p: &[f64]) -> Result<Vec<f64>> {
        let (t, p) = (Column::from_slice(t, 1, Truth), Column::from_slice(p, 1, Prediction));
        let terms = [(Term::named(name, 0.0).unwrap(), reduction)];
        sums::reduce(&Pointwise::new(&t, &p, None, &terms)?, &Rows::default())
    }

    #[test]
    fn reduces_terms() {
        let (t, p) = ([1.0, 2.0, 5.0], [2.0, 2.0, 2.0]);
        assert_eq!(reduce("squared", Reduction::Sum, &t, &p), Ok(vec![3.0, 3.0, 10.0]));
        assert_eq!(reduce("absolute", Reduction::Max, &t, &p), Ok(vec![3.0, 3.0, 3.0]));
        assert_eq!(reduce("truth", Reduction::Spread, &t, &p), Ok(vec![3.0, 3.0, 1.0, 5.0, 17.0]));
    }

    #[test]
    fn a_spread_moves_away_from_an_outlying_first_value() {
        let mut t = vec![0.0; 1000];
        t[0] = 1e6;
        assert_eq!(reduce("truth", Reduction::Spread, &t, &t).unwrap()[2..4], [1000.0, 0.0]);
    }

    #[test]
    fn plain_arithmetic_lets_no_bad_value_through() {
        for name in ["truth", "prediction", "residual", "absolute", "squared", "negative"] {
            for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                for (t, p) in [(bad, 0.0), (0.0, bad), (bad, bad)] {
                    assert!(reduce(name, Reduction::Max, &[t; 70], &[p; 70]).is_err(), "{name}");
                }
            }
        }
    }

    #[test]
    fn names_the_first_bad_row_of_either_input() {
        let fault = reduce("squared_log", Reduction::Sum, &[0.0, 0.0, f64::NAN], &[0.0, -1.0, 0.0]);
        assert_eq!(fault, Err(Column::empty(1, Prediction).fault(1, 0)));
    }
}
