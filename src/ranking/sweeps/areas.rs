//! The areas under the ROC and precision-recall curves, and the Kolmogorov-Smirnov distance.

use super::operating_point::OperatingPoint;
use crate::input::column::BLOCK;
use crate::ranking::sweep::{AreaSums, Mass, OfSums, Sweep, Ties};
use crate::runtime::compensated::{self, Sum};
use crate::runtime::fault::Result;

/// What to compute besides the whole area under the ROC curve.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Wanted {
    pub precision: bool,
    pub ks: bool,
    pub max_fpr: Option<f64>,
    pub point: Option<OperatingPoint>,
}

const ONLY_AUC: &Wanted = &Wanted { precision: false, ks: false, max_fpr: None, point: None };

#[derive(Clone)]
pub struct Areas<'w> {
    /// Borrowed, since there is one of these for each slot.
    wanted: &'w Wanted,
    total: Mass,
    /// As in `AreaSums`.
    wins: Sum,
    precision: Sum,
    partial: Sum,
    ks: f64,
    turns_back: bool,
    at_point: f64,
}

pub const AREA_FIELDS: usize = 9;

impl<'w> Areas<'w> {
    pub fn new(wanted: &'w Wanted) -> Self {
        let (total, wins, precision, partial) = Default::default();
        Areas { wanted, total, wins, precision, partial, ks: 0.0, turns_back: false, at_point: 0.0 }
    }

    /// The positive and negative weight; wins, and what they are out of; the sum of precision
    /// over positive weight; the ROC area up to `max_fpr`; the KS distance; 1 if negative
    /// weights make the false-positive rate fall somewhere; and the rate at the operating point.
    pub fn fields(&self) -> [f64; AREA_FIELDS] {
        let Mass { positive, negative } = self.total;
        let (per_positive, per_negative) = self.total.unit_scales();
        let pairs = 2.0 * (positive * per_positive) * (negative * per_negative);
        let (wins, precision, partial) =
            (self.wins.value(), self.precision.value(), self.partial.value());
        let turns_back = self.turns_back.into();
        [positive, negative, wins, pairs, precision, partial, self.ks, turns_back, self.at_point]
    }

    fn add_partial(&mut self, ties: &Ties, max_fpr: f64) {
        let Mass { positive: positives, negative: negatives } = ties.total;
        for i in (0..ties.keys.len()).filter(|&i| ties.negative[i] > 0.0) {
            let width = ties.negative[i] / negatives;
            let inside = width.min(max_fpr - (ties.fp[i] - ties.negative[i]) / negatives);
            if inside <= 0.0 {
                break;
            }
            let height = ties.tp[i] - ties.positive[i] * (1.0 - 0.5 * inside / width);
            self.partial.add(inside * height / positives);
        }
    }
}

fn scaled_dot(heights: &[f64], widths: &[f64], scale: f64) -> f64 {
    block_sum!(heights, widths, |height, width| height * (width * scale))
}

impl Sweep for Areas<'_> {
    fn visit(&mut self, ties: &Ties) -> Result<()> {
        self.total = ties.total;
        let (per_positive, per_negative) = ties.total.unit_scales();
        let mut buffer = [0.0; BLOCK];
        let heights = &mut buffer[..ties.keys.len()];
        vectorized!({
            let (Mass { positive: positives, negative: negatives }, scale) =
                (ties.total, per_positive);
            for ((height, tp), positive) in heights.iter_mut().zip(ties.tp).zip(ties.positive) {
                *height = (2.0 * tp - positive) * scale;
            }
            self.wins.add(scaled_dot(heights, ties.negative, per_negative));
            self.turns_back |= ties.negative.iter().filter(|&&width| width < 0.0).count() > 0;
            if self.wanted.precision {
                for ((height, &tp), fp) in heights.iter_mut().zip(ties.tp).zip(ties.fp) {
                    *height = if tp + fp == 0.0 { 0.0 } else { tp / (tp + fp) };
                }
                self.precision.add(compensated::dot(heights, ties.positive));
            }
            if self.wanted.ks && positives != 0.0 && negatives != 0.0 {
                // Distances are not negative, so their bits are ordered as they are.
                let gap = |(tp, fp): (&f64, &f64)| {
                    (tp / positives - fp / negatives).abs().to_bits() as i64
                };
                let widest = ties.tp.iter().zip(ties.fp).map(gap).fold(0, i64::max);
                self.ks = self.ks.max(f64::from_bits(widest as u64));
            }
        });
        if let Some(max_fpr) = self.wanted.max_fpr {
            self.add_partial(ties, max_fpr);
        }
        if let Some(point) = self.wanted.point {
            self.at_point = self.at_point.max(point.best_among(ties));
        }
        Ok(())
    }

    fn merge(&mut self, lower: Self) {
        // A leaf whose rows all have weight zero is never visited.
        if self.total == Mass::default() {
            self.total = lower.total;
        }
        self.wins.merge(lower.wins);
        self.precision.merge(lower.precision);
        self.partial.merge(lower.partial);
        self.ks = self.ks.max(lower.ks);
        self.turns_back |= lower.turns_back;
        self.at_point = self.at_point.max(lower.at_point);
    }

    fn of_sums(&self) -> Option<OfSums<Self>> {
        let make = |AreaSums { wins, precision }, total| Areas {
            total,
            wins,
            precision,
            ..Areas::new(ONLY_AUC)
        };
        let is_enough = Wanted { precision: false, ..*self.wanted } == *ONLY_AUC;
        is_enough.then_some(OfSums { needs_precision: self.wanted.precision, make })
    }
}
