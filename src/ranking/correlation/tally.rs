//! Both rank correlations have the form `covariation / sqrt(variation * variation)`.

use bytemuck::Zeroable;

use crate::runtime::compensated::Sum;

/// How much the ranks of one column vary.
#[derive(Clone, Copy, Default, Zeroable)]
pub(super) struct Variation {
    sum: Sum,
    /// The distinct values that have weight. Rounding can leave `sum` above zero for a constant
    /// column, so that is recognised by this count.
    values: u32,
}

impl Variation {
    /// Adds the `term` of a distinct value that has this `weight`.
    #[inline(always)]
    pub fn add(&mut self, weight: f64, term: f64) {
        self.sum.add(term);
        self.values += u32::from(weight > 0.0);
    }

    pub fn merge(&mut self, other: Variation) {
        self.sum.merge(other.sum);
        self.values += other.values;
    }
}

/// The sums of one slot.
#[derive(Clone, Copy, Default, Zeroable)]
pub(super) struct Tally {
    pub rows: usize,
    pub weight: f64,
    /// Every `Tie::place` in the first column is less than this.
    pub places: usize,
    pub variations: [Variation; 2],
    pub covariation: Sum,
}

impl Tally {
    /// The rows, their weight and the coefficient.
    pub fn fields(&self) -> [f64; 3] {
        let [x, y] = self.variations.map(|variation| variation.sum.value());
        // One root gives exactly 1 for equal rankings, but the product could underflow.
        let scale = if (x * y).is_normal() { (x * y).sqrt() } else { x.sqrt() * y.sqrt() };
        let varies = scale > 0.0 && self.variations.iter().all(|variation| variation.values > 1);
        let ratio = if varies { self.covariation.value() / scale } else { f64::NAN };
        [self.rows as f64, self.weight, ratio.clamp(-1.0, 1.0)]
    }
}
