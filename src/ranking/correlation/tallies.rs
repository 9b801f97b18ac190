//! What both rank correlations share: a walk over ties, and the form `product / sqrt(x * y)`.

use bytemuck::Zeroable;

use crate::ranking::items::RowItem;
use crate::ranking::leaves::Leaf;
use crate::ranking::pages;
use crate::ranking::sort::Sorter;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::math::unit_scale;

/// The sums of one slot.
#[derive(Clone, Copy, Default, Zeroable)]
pub(super) struct Tally {
    pub rows: usize,
    pub weight: f64,
    /// For each column, how much its ranks vary. Zero if it is constant.
    pub variation: [Sum; 2],
    pub covariation: Sum,
}

impl Tally {
    pub fn fields(&self) -> [f64; 3] {
        let [x, y] = self.variation.map(Sum::value);
        // One root gives exactly 1 for equal rankings, but the product could underflow.
        let scale = if (x * y).is_normal() { (x * y).sqrt() } else { x.sqrt() * y.sqrt() };
        let ratio = if scale > 0.0 { self.covariation.value() / scale } else { f64::NAN };
        [self.rows as f64, self.weight, ratio.clamp(-1.0, 1.0)]
    }

    /// The tally of a leaf of the first column, with the weight of its whole slot.
    pub fn of_first<I>(leaf: &Leaf<I>, variation: Sum) -> Self {
        let (rows, weight) = (pages::count(leaf.classes[0]), leaf.total.negative);
        Tally { rows, weight, variation: [variation, Sum::default()], ..Tally::default() }
    }

    pub fn add_first(&mut self, leaf: Tally) {
        self.rows += leaf.rows;
        self.weight = leaf.weight;
        self.variation[0].merge(leaf.variation[0]);
    }
}

/// Rows with one value. Weights are multiplied by `scale`.
pub(super) struct Tie<'a, I> {
    pub items: &'a [I],
    pub weight: f64,
    /// The weight of higher values.
    pub above: f64,
    pub scale: f64,
}

#[derive(Default)]
pub(super) struct TieWalker<I> {
    sorter: Sorter<I>,
    sorted: Vec<I>,
}

impl<I: RowItem> TieWalker<I> {
    /// Visits a leaf's ties from the highest down. Weights are scaled so that `slot_weight` is near
    /// 1, and their products stay in range. Both columns must pass the same `slot_weight`: their
    /// own totals are rounded differently, and could fall on either side of a power of two.
    #[inline(always)]
    pub fn walk(
        &mut self,
        leaf: &Leaf<I>,
        slot_weight: f64,
        mut visit: impl FnMut(Tie<I>),
    ) -> Result<()> {
        let (scale, mut above) = (unit_scale(slot_weight), Sum::new(leaf.above.negative));
        let sorted = self.sorter.sort(leaf.classes[0], &mut self.sorted)?;
        for items in sorted.chunk_by(|a, b| a.key() == b.key()).rev() {
            let weight = if let [only] = items { only.weight() } else { I::weight_of(&[items]) };
            visit(Tie { items, weight: weight * scale, above: above.value() * scale, scale });
            if I::WEIGHTED { above.add(weight) } else { above.add_roughly(weight) }
        }
        Ok(())
    }
}
