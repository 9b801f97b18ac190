//! Sorts a leaf, and visits each group of rows that have one value.

use crate::ranking::items::{Item, Tagged};
use crate::ranking::leaves::Leaf;
use crate::ranking::sort::Sorter;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::math::unit_scale;

/// The rows of a slot that have one value. Its weights have been multiplied by `scale`.
#[derive(Clone, Copy)]
pub(super) struct Tie {
    /// Grows from each tie to the next lower one.
    pub place: usize,
    pub weight: f64,
    /// The weight of higher values, and of the whole slot.
    pub above: f64,
    pub total: f64,
    pub scale: f64,
}

#[derive(Default)]
pub(super) struct TieWalker<I> {
    sorter: Sorter<Tagged<I>>,
    sorted: Vec<Tagged<I>>,
}

impl<I: Item> TieWalker<I> {
    /// Visits a leaf's ties from the highest down. Weights are scaled so that `slot_weight` is near
    /// 1, and their products stay in range. Both columns must pass the same `slot_weight`: their
    /// own totals are rounded differently, and could fall on either side of a power of two.
    #[inline(always)]
    pub fn walk(
        &mut self,
        leaf: &Leaf<Tagged<I>>,
        slot_weight: f64,
        mut visit: impl FnMut(Tie, &[Tagged<I>]),
    ) -> Result<()> {
        let scale = if I::WEIGHTED { unit_scale(slot_weight) } else { 1.0 };
        let (mut above, mut place) = (Sum::new(leaf.above.negative * scale), leaf.rows_above);
        let total = leaf.total.negative * scale;
        let sorted = self.sorter.sort(leaf.classes[0], &mut self.sorted)?;
        for items in sorted.chunk_by(|a, b| a.key() == b.key()).rev() {
            if I::WEIGHTED {
                let weight = Item::weight_of(&[items]) * scale;
                visit(Tie { place, weight, above: above.value(), total, scale }, items);
                above.add(weight);
            } else {
                let [weight, above] = [items.len(), place].map(|rows| f64::from(rows as u32));
                visit(Tie { place, weight, above, total, scale }, items);
            }
            place += items.len();
        }
        Ok(())
    }
}
