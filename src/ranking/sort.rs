//! A stable sort that interpolates: within a leaf, keys are close to uniform.
//!
//! Crowded bins are split again, each time on fewer key bits, so no input is quadratic.

use super::items::{Item, extremes};
use super::pages::{self, Parts};
use crate::runtime::fault::Result;
use crate::runtime::{memory, parallel};

/// Insertion sort finishes bins up to this size.
pub(super) const SMALL_BIN: usize = 24;

/// Equal slices of a range of keys.
#[derive(Clone, Copy)]
pub(super) struct Bins {
    low: i64,
    shift: u32,
    pub len: usize,
}

impl Bins {
    /// One to three bins per item, or few enough for the cache if there are too many items.
    pub fn new((low, high): (i64, i64), items: usize) -> Self {
        let most = if items > 1 << 18 { 1 << 11 } else { 3 * items as u64 };
        let span = high.abs_diff(low);
        let shift = (64 - (span / most.max(2)).leading_zeros()).min(63);
        Bins { low, shift, len: (span >> shift) as usize + 1 }
    }

    /// Whether each bin holds a single key.
    pub fn are_exact(self) -> bool {
        self.shift == 0
    }

    #[inline(always)]
    pub fn of<I: Item>(self, item: I) -> usize {
        (item.key().wrapping_sub(self.low) as u64 >> self.shift) as usize
    }

    /// Makes `starts[bin + 1]` the number of items below `bin`, and returns the largest bin's size.
    #[inline(always)]
    pub fn count<I: Item>(self, parts: Parts<I>, starts: &mut [u32]) -> usize {
        starts.fill(0);
        let counts = &mut starts[2..];
        for part in parts {
            part.iter().for_each(|&item| counts[self.of(item)] += 1);
        }
        let largest = counts.iter().fold(0, |most, &count| count.max(most));
        let mut below = 0;
        let (eights, rest) = counts.as_chunks_mut::<8>();
        for count in eights.iter_mut().flatten() {
            below += *count;
            *count = below;
        }
        for count in rest {
            below += *count;
            *count = below;
        }
        largest as usize
    }

    /// Follows `count`. Afterwards `bin` is `out[starts[bin]..starts[bin + 1]]`.
    #[inline(always)]
    pub fn scatter<I: Item>(self, parts: Parts<I>, starts: &mut [u32], out: &mut [I]) {
        let next = &mut starts[1..];
        for part in parts {
            for &item in *part {
                let at = &mut next[self.of(item)];
                out[*at as usize] = item;
                *at += 1;
            }
        }
    }
}

/// Buffers for each depth of the recursion.
#[derive(Default)]
pub(super) struct Sorter<I> {
    starts: Vec<u32>,
    copy: Vec<I>,
    deeper: Option<Box<Sorter<I>>>,
}

impl<I: Item> Sorter<I> {
    /// Sorts the items of `parts` into the start of `buffer`, lowest key first.
    pub fn sort<'b>(&mut self, parts: Parts<I>, buffer: &'b mut Vec<I>) -> Result<&'b [I]> {
        let out = memory::scratch(buffer, pages::count(parts))?;
        if out.len() <= SMALL_BIN {
            out.iter_mut()
                .zip(parts.iter().copied().flatten())
                .for_each(|(out, &item)| *out = item);
            insertion_sort(out);
        } else {
            self.distribute(parts, extremes(parts), out)?;
        }
        Ok(out)
    }

    /// Like `sort`, for one item or more. Also gives the bins, and where each starts and ends.
    pub fn sort_into_bins<'b>(
        &'b mut self,
        parts: Parts<I>,
        buffer: &'b mut Vec<I>,
    ) -> Result<(&'b [I], Bins, &'b [u32])> {
        let out = memory::scratch(buffer, pages::count(parts))?;
        let ends = extremes(parts);
        self.distribute(parts, ends, out)?;
        Ok((out, Bins::new(ends, out.len()), &self.starts))
    }

    pub fn sort_in_place(&mut self, items: &mut [I]) -> Result<()> {
        if items.len() <= SMALL_BIN {
            insertion_sort(items);
        } else if !items.is_sorted_by_key(|item| item.key()) {
            let mut copy = std::mem::take(&mut self.copy);
            memory::scratch(&mut copy, items.len())?.copy_from_slice(items);
            let parts = &[&copy[..items.len()]];
            self.distribute(parts, extremes(parts), items)?;
            self.copy = copy;
        }
        Ok(())
    }

    fn distribute(&mut self, parts: Parts<I>, ends: (i64, i64), out: &mut [I]) -> Result<()> {
        let bins = Bins::new(ends, out.len());
        let starts = memory::scratch(&mut self.starts, bins.len + 2)?;
        let largest = vectorized!({
            let largest = bins.count(parts, starts);
            bins.scatter(parts, starts, out);
            largest
        });
        if bins.are_exact() {
            return Ok(());
        }
        if largest > SMALL_BIN {
            self.deeper.get_or_insert_default().sort_bins(out, &starts[..=bins.len], SMALL_BIN)?;
        }
        insertion_sort(out);
        Ok(())
    }

    /// Sorts each bin that has more than `above` items.
    pub fn sort_bins(&mut self, items: &mut [I], starts: &[u32], above: usize) -> Result<()> {
        for bin in starts.windows(2).map(|ends| ends[0] as usize..ends[1] as usize) {
            if bin.len() > above {
                if bin.len() > 1 << 12 {
                    parallel::checkpoint()?;
                }
                self.sort_in_place(&mut items[bin])?;
            }
        }
        Ok(())
    }
}

fn insertion_sort<I: Item>(items: &mut [I]) {
    let Some(&(mut highest)) = items.first() else { return };
    for next in 1..items.len() {
        // Most items move one place or none, which these selects do without a branch.
        let item = items[next];
        let swap = item.key() < highest.key();
        let lower = std::hint::select_unpredictable(swap, item, highest);
        highest = std::hint::select_unpredictable(swap, highest, item);
        let mut at = next - 1;
        while at > 0 && lower.key() < items[at - 1].key() {
            items[at] = items[at - 1];
            at -= 1;
        }
        items[at] = lower;
    }
    items[items.len() - 1] = highest;
}
