//! The best value of one rate among the thresholds at which another reaches a target.

use crate::ranking::sweep::{Mass, Ties};
use crate::runtime::lanes::ROUNDER;

/// Sums of fractional weights are rounded, so their ratio may miss a target by this much.
const TOLERANCE: f64 = 1e-13;

#[derive(Clone, Copy, PartialEq)]
pub enum OperatingPoint {
    SensitivityAtSpecificity(f64),
    PrecisionAtRecall(f64),
}

/// Whether a weight could be a count of rows, whose sums are exact.
#[inline(always)]
fn is_count(weight: f64) -> bool {
    ((weight + ROUNDER) - ROUNDER == weight) & (weight < 1e12)
}

/// Counts need no tolerance: 9 / 10 rounds to the same float as 0.9 does, though 0.9 × 10 need not
/// round to 9.
#[inline(always)]
fn reaches(part: f64, whole: f64, target: f64) -> bool {
    let slack = if is_count(part) & is_count(whole) { 0.0 } else { TOLERANCE };
    part / whole >= target - slack
}

/// The highest `rate` of any threshold, from its true and false positives, within 0 to 1.
#[inline(always)]
fn highest(ties: &Ties, rate: impl Fn(f64, f64) -> f64) -> f64 {
    // Floats from zero up are ordered like their bits, and an integer maximum vectorises.
    let bits = ties.tp.iter().zip(ties.fp).map(|(&tp, &fp)| rate(tp, fp).to_bits() as i64);
    f64::from_bits(bits.fold(0, i64::max) as u64).min(1.0)
}

impl OperatingPoint {
    /// Zero if none of these thresholds reaches the target, or a class that it needs is absent.
    pub fn best_among(self, ties: &Ties) -> f64 {
        let Mass { positive, negative } = ties.total;
        match self {
            _ if positive == 0.0 => 0.0,
            Self::SensitivityAtSpecificity(_) if negative == 0.0 => 0.0,
            Self::SensitivityAtSpecificity(target) => vectorized!(highest(ties, move |tp, fp| {
                if reaches(negative - fp, negative, target) { tp / positive } else { 0.0 }
            })),
            Self::PrecisionAtRecall(target) => vectorized!(highest(ties, move |tp, fp| {
                if reaches(tp, positive, target) & (tp + fp != 0.0) { tp / (tp + fp) } else { 0.0 }
            })),
        }
    }
}
