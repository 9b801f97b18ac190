//! A weighted quantile of rows that are all in the negative class.

use crate::ranking::sweep::{Mass, Sweep, Ties};
use crate::runtime::fault::Result;

/// Weights that differ by this share of the total are equal but for rounding.
const TOLERANCE: f64 = 1e-14;

#[derive(Clone)]
pub struct Quantile {
    /// The share of the weight that lies above the quantile.
    share_above: f64,
    /// The keys on either side. They differ only if the quantile falls between two values.
    upper: Option<i64>,
    lower: Option<i64>,
}

impl Quantile {
    pub fn new(level: f64) -> Self {
        Quantile { share_above: 1.0 - level, upper: None, lower: None }
    }

    pub fn keys(&self) -> Option<[i64; 2]> {
        self.upper.map(|upper| [self.lower.unwrap_or(upper), upper])
    }

    fn target(&self, total: Mass) -> (f64, f64) {
        let slack = TOLERANCE * total.negative;
        (self.share_above * total.negative - slack, self.share_above * total.negative + slack)
    }
}

impl Sweep for Quantile {
    fn visit(&mut self, ties: &Ties) -> Result<()> {
        let (from, to) = self.target(ties.total);
        let first = |reached: usize| ties.keys.get(reached).copied();
        self.upper = self.upper.or(first(ties.fp.partition_point(|&weight| weight < from)));
        self.lower = self.lower.or(first(ties.fp.partition_point(|&weight| weight <= to)));
        Ok(())
    }

    fn merge(&mut self, lower: Quantile) {
        self.upper = self.upper.or(lower.upper);
        self.lower = self.lower.or(lower.lower);
    }

    fn wanted_share(&self) -> Option<f64> {
        Some(self.share_above.clamp(0.0, 1.0))
    }

    fn needs(&self, above: Mass, mass: Mass, total: Mass) -> bool {
        let (from, to) = self.target(total);
        let margin = 1e-9 * total.negative;
        above.negative <= to + margin && above.negative + mass.negative >= from - margin
    }
}
