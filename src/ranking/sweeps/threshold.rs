//! The threshold that is best by some criterion. Of equally good ones, the highest.

use crate::input::column::BLOCK;
use crate::ranking::sweep::{Mass, Sweep, Ties};
use crate::runtime::fault::Result;
use crate::runtime::math::unit_scale;

#[derive(Clone, Copy)]
pub enum Criterion {
    TopLeft,
    Youden,
    F1,
    Matthews,
}

#[derive(Clone)]
pub struct Best {
    criterion: Criterion,
    merit: f64,
    pub key: i64,
    /// The weight predicted positive at `key`.
    pub above: Mass,
    pub total: Mass,
}

impl Best {
    pub fn new(criterion: Criterion) -> Self {
        Best {
            criterion,
            merit: f64::NEG_INFINITY,
            key: 0,
            above: Mass::default(),
            total: Mass::default(),
        }
    }
}

impl Sweep for Best {
    fn visit(&mut self, ties: &Ties) -> Result<()> {
        // Merits are products of counts rather than rates, so that equal ones stay equal. In a
        // product of the two classes each has its own scale; in a sum they must share one.
        let (own, shared) =
            (ties.total.unit_scales(), unit_scale(ties.total.positive + ties.total.negative));
        let mut merits = [f64::NEG_INFINITY; BLOCK];
        macro_rules! rate {
            ($scales:expr, |$tp:ident, $fp:ident, $p:pat_param, $n:pat_param| $merit:expr) => {
                vectorized!({
                    let (per_positive, per_negative) = $scales;
                    let $p = ties.total.positive * per_positive;
                    let $n = ties.total.negative * per_negative;
                    for ((merit, tp), fp) in merits.iter_mut().zip(ties.tp).zip(ties.fp) {
                        let ($tp, $fp) = (tp * per_positive, fp * per_negative);
                        *merit = $merit;
                    }
                })
            };
        }
        match self.criterion {
            Criterion::TopLeft => {
                rate!(own, |tp, fp, p, n| -(fp * p).powi(2) - ((p - tp) * n).powi(2))
            }
            Criterion::Youden => rate!(own, |tp, fp, p, n| tp * n - fp * p),
            Criterion::F1 => rate!((shared, shared), |tp, fp, p, _| tp / (tp + fp + p)),
            Criterion::Matthews => rate!((shared, shared), |tp, fp, p, n| {
                let (covariance, spread) = (tp * n - fp * p, (tp + fp) * ((p - tp) + (n - fp)));
                if spread > 0.0 { covariance * covariance.abs() / spread } else { 0.0 }
            }),
        }
        for (i, &merit) in merits[..ties.keys.len()].iter().enumerate() {
            if merit > self.merit {
                let above = Mass { positive: ties.tp[i], negative: ties.fp[i] };
                *self = Best { merit, key: ties.keys[i], above, total: ties.total, ..*self };
            }
        }
        Ok(())
    }

    fn merge(&mut self, lower: Best) {
        if lower.merit > self.merit {
            *self = lower;
        }
    }
}
