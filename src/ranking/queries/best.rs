//! The highest values of a list in order, without sorting the rest.
//!
//! The list is folded into a few lanes, of which each keeps its maximum. At least `k` values reach
//! the `k`th highest of those, and seldom many more. Only they are sorted.

use fearless_simd::{Simd, SimdFloatElement, f32x8, f64x8, i64x8, prelude::*};

use crate::input::column::Number;
use crate::ranking::items::{Numbered, flip};
use crate::ranking::sort::Sorter;
use crate::runtime::fault::{Result, require};
use crate::runtime::memory;

/// The lanes that fit in registers.
const LANES: usize = 16;
/// Up to this many values, comparing all pairs beats sorting.
const FEW: usize = 64;

pub trait Score: Number + SimdFloatElement + PartialOrd + Into<f64> + Send + Sync {
    type Eight<S: Simd>: SimdFloat<S, Element = Self>;
    const LOWEST: Self;
    const NEG_INFINITY: Self;
    /// For a value that came from this type.
    fn narrowed(value: f64) -> Self;
}

macro_rules! score {
    ($($type:ty: $vector:ident),*) => {$(
        impl Score for $type {
            type Eight<S: Simd> = $vector<S>;
            const LOWEST: Self = <$type>::MIN;
            const NEG_INFINITY: Self = <$type>::NEG_INFINITY;
            #[inline(always)]
            fn narrowed(value: f64) -> Self { value as $type }
        }
    )*};
}
score!(f32: f32x8, f64: f64x8);

/// For each of eight values, how many of `all` are higher.
#[inline(always)]
fn count_higher<S: Simd>(eight: f64x8<S>, all: &[f64]) -> i64x8<S> {
    let mut counts = i64x8::splat(eight.simd, 0);
    for &value in all {
        counts -= eight.simd_lt(value).to_vector();
    }
    counts
}

/// The maximum of each lane, where `values` has at least `LANES` and is `stride` lanes wide.
#[inline(always)]
fn lane_maxima<S: Simd, T: Score>(simd: S, values: &[T], stride: usize) -> [f64; LANES] {
    let halves = |lanes: &[T]| [0, 8].map(|at| T::Eight::<S>::from_slice(simd, &lanes[at..at + 8]));
    let [mut low, mut high] = halves(values);
    let mut start = stride;
    while let Some(lanes) = values.get(start..start + LANES) {
        let [a, b] = halves(lanes);
        (low, high, start) = (low.max(a), high.max(b), start + stride);
    }
    std::array::from_fn(|lane| [&low, &high][lane / 8].as_slice()[lane % 8].into())
}

#[derive(Default)]
pub struct Best {
    maxima: Vec<f64>,
    chosen: Vec<u32>,
    order: Vec<u32>,
    items: Vec<Numbered>,
    sorter: Sorter<Numbered>,
}

impl Best {
    /// A value that at least `k` of `values` reach. It is `T::LOWEST` if most are needed anyway.
    #[inline(always)]
    pub fn floor<S: Simd, T: Score>(&mut self, simd: S, values: &[T], k: usize) -> Result<T> {
        let lanes = k.min(values.len()).saturating_add(k / 3).min(values.len());
        let lanes = lanes.next_multiple_of(LANES);
        if k == 0 || values.len() < 2 * lanes.max(1) {
            return Ok(T::LOWEST);
        }
        let floor = if lanes == LANES {
            let maxima = lane_maxima(simd, values, LANES);
            let mut lowest = f64x8::splat(simd, f64::INFINITY);
            for eight in maxima.as_chunks::<8>().0 {
                let eight = f64x8::from_slice(simd, eight);
                let is_among_best = count_higher(eight, &maxima).simd_lt(k as i64);
                lowest = is_among_best.select(lowest.min(eight), lowest);
            }
            lowest.reduce_min()
        } else {
            let maxima = memory::scratch(&mut self.maxima, lanes)?;
            for (i, own) in maxima.as_chunks_mut::<LANES>().0.iter_mut().enumerate() {
                *own = lane_maxima(simd, &values[i * LANES..], lanes);
            }
            *maxima.select_nth_unstable_by(k - 1, |a, b| b.total_cmp(a)).1
        };
        Ok(T::narrowed(floor.max(T::LOWEST.into())))
    }

    /// The places of the values that are not below `floor`, in the order of `values`. A NaN is
    /// among them.
    #[inline(always)]
    pub fn choose<S: Simd, T: Score>(&mut self, simd: S, values: &[T], floor: T) -> Result<&[u32]> {
        require(values.len() <= u32::MAX as usize)?;
        let chosen = memory::scratch(&mut self.chosen, values.len() + 8)?;
        let reach = |eight: &[T]| {
            !T::Eight::<S>::from_slice(simd, eight).simd_lt(floor).to_bitmask() & 0xff
        };
        let mut count = 0;
        let mut take = |first: usize, mut marks: u64| {
            // Eight at a time, whether or not so many are marked: their number is hard to predict.
            let mut at = count;
            count += marks.count_ones() as usize;
            while marks != 0 {
                for place in &mut chosen[at..at + 8] {
                    *place = (first as u32).wrapping_add(marks.trailing_zeros());
                    marks &= marks.wrapping_sub(1);
                }
                at += 8;
            }
        };
        let (words, rest) = values.as_chunks::<64>();
        for (i, word) in words.iter().enumerate() {
            let mut marks = 0;
            for (j, eight) in word.as_chunks::<8>().0.iter().enumerate() {
                marks |= reach(eight) << (8 * j);
            }
            take(64 * i, marks);
        }
        let (eights, last) = rest.as_chunks::<8>();
        let mut marks = 0;
        for (j, eight) in eights.iter().enumerate() {
            marks |= reach(eight) << (8 * j);
        }
        for (j, value) in (8 * eights.len()..).zip(last) {
            marks |= u64::from(!value.lt(&floor)) << j;
        }
        take(64 * words.len(), marks);
        Ok(&chosen[..count])
    }

    /// The `count` places that `choose` gave, highest value first, and equal ones as they came.
    #[inline(always)]
    pub fn in_order<S: Simd, T: Score>(
        &mut self,
        simd: S,
        values: &[T],
        count: usize,
    ) -> Result<&[u32]> {
        let (chosen, order) = (&self.chosen[..count], memory::scratch(&mut self.order, count)?);
        if count > FEW {
            let items = memory::scratch(&mut self.items, count)?;
            for (item, &row) in items.iter_mut().zip(chosen) {
                *item = highest_first(values[row as usize].into(), row);
            }
            self.sorter.sort_in_place(items)?;
            order.iter_mut().zip(items).for_each(|(row, item)| *row = item.row);
            return Ok(order);
        }
        let (mut few, mut taken) = ([f64::NEG_INFINITY; FEW], [0u8; FEW]);
        few.iter_mut().zip(chosen).for_each(|(value, &row)| *value = values[row as usize].into());
        let few = &few[..count.next_multiple_of(8)];
        for (eight, rows) in few.as_chunks::<8>().0.iter().zip(chosen.chunks(8)) {
            let higher = count_higher(f64x8::from_slice(simd, eight), few).to_array();
            for (&row, higher) in rows.iter().zip(higher) {
                let equal = &mut taken[higher as usize];
                order[higher as usize + usize::from(*equal)] = row;
                *equal += 1;
            }
        }
        Ok(order)
    }

    /// The places of all values from `floor` up, highest first.
    #[inline(always)]
    pub fn down_to<S: Simd>(&mut self, simd: S, values: &[f64], floor: f64) -> Result<&[u32]> {
        let count = self.choose(simd, values, floor)?.len();
        self.in_order(simd, values, count)
    }
}

#[inline(always)]
pub(super) fn highest_first(value: f64, row: u32) -> Numbered {
    // Adding zero makes the two zeros one score.
    Numbered { key: !flip((value + 0.0).to_bits() as i64), row }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::runtime::random::Random;
    use crate::runtime::simd;

    #[test]
    fn the_best_come_as_a_stable_sort_gives_them() {
        let (mut random, mut best) = (Random::new(0, 0), Best::default());
        for (len, k, distinct) in (0..300).map(|i| (i * i / 40, 1 + i % 70, 2 << (i % 12))) {
            let values: Vec<f64> = (0..len).map(|_| random.below(distinct) as f64 - 9.0).collect();
            let mut sorted: Vec<u32> = (0..len as u32).collect();
            sorted.sort_by(|&a, &b| values[b as usize].total_cmp(&values[a as usize]));
            let found = dispatch!(simd::level(), simd => {
                let floor = best.floor(simd, &values, k).unwrap();
                best.down_to(simd, &values, floor).unwrap().to_vec()
            });
            assert!(found.len() >= k.min(len) && sorted.starts_with(&found));
        }
    }
}
