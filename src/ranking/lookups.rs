//! Areas for which one class is sorted, and each row of the other is only looked up in it.

use fearless_simd::{dispatch, i64x4, prelude::*};

use super::items::{Item, Weighted};
use super::pages::{self, Parts};
use super::sort::{Bins, Sorter};
use super::sweep::{AreaSums, Position};
use crate::input::column::{BLOCK, Block};
use crate::runtime::compensated::{self, Sum};
use crate::runtime::fault::Result;
use crate::runtime::{memory, simd};

/// Keys compared at once.
const WINDOW: usize = 4;
/// With fewer rows, sorting both classes is as quick.
const WORTH_LOOKING_UP: usize = 128;

/// The sorted keys of one class, and where each bin of them starts.
#[derive(Clone, Copy)]
struct Table<'b> {
    /// Padded with a window of the highest key.
    keys: &'b [i64],
    ends: (i64, i64),
    bins: Bins,
    starts: &'b [u32],
}

impl Table<'_> {
    /// For each of up to `BLOCK` queries: the number of keys below it, and the number up to it.
    fn ranks<'r, I: Item>(self, queries: &[I], out: &'r mut Block<[u32; 2]>) -> &'r [[u32; 2]] {
        let out = &mut out[..queries.len()];
        dispatch!(simd::level(), simd => {
            let Table { keys, ends: (low, high), bins, starts } = self;
            // Two short passes keep more loads under way than one long one.
            for (out, query) in out.iter_mut().zip(queries) {
                let bin = bins.of(query.key().max(low).min(high));
                *out = *starts[bin..].first_chunk().expect("each bin has an end");
            }
            for (out, query) in out.iter_mut().zip(queries) {
                let ([start, end], key) = (*out, query.key());
                let window = &keys[start as usize..][..WINDOW];
                let [below, through] = if window[WINDOW - 1] > key {
                    let window = i64x4::from_slice(simd, window);
                    let (below, above) = (window.simd_lt(key), window.simd_gt(key));
                    [below.to_bitmask().count_ones(), WINDOW as u32 - above.to_bitmask().count_ones()]
                } else {
                    search(&keys[start as usize..end as usize], key).map(|rank| rank as u32)
                };
                *out = [start + below, start + through];
            }
        });
        out
    }
}

#[inline(never)]
fn search(sorted: &[i64], key: i64) -> [usize; 2] {
    match *sorted {
        [first, .., last] if first == last => {
            [first < key, first <= key].map(|passes| sorted.len() * usize::from(passes))
        }
        _ => [sorted.partition_point(|&k| k < key), sorted.partition_point(|&k| k <= key)],
    }
}

#[derive(Default)]
pub(super) struct Lookups<I> {
    sorter: Sorter<I>,
    sorted: Vec<I>,
    keys: Vec<i64>,
    counts: Vec<u32>,
    weights: Vec<f64>,
}

fn table<'b, I: Item>(
    class: Parts<I>,
    sorter: &'b mut Sorter<I>,
    sorted: &'b mut Vec<I>,
    keys: &'b mut Vec<i64>,
) -> Result<(&'b [I], Table<'b>)> {
    let (sorted, bins, starts) = sorter.sort_into_bins(class, sorted)?;
    let keys = memory::scratch(keys, sorted.len() + WINDOW)?;
    keys.iter_mut().zip(sorted).for_each(|(key, item)| *key = item.key());
    keys[sorted.len()..].fill(i64::MAX);
    let ends = (keys[0], keys[sorted.len() - 1]);
    Ok((sorted, Table { keys, ends, bins, starts }))
}

/// A leaf that is far larger than planned holds a few common scores, and needs no table.
fn suits<I>(classes: [Parts<I>; 2]) -> bool {
    let [negatives, positives] = classes.map(pages::count);
    negatives.min(positives) > 0 && (WORTH_LOOKING_UP..=1 << 18).contains(&(negatives + positives))
}

impl<I: Item> Lookups<I> {
    /// AUC and average precision of unweighted rows. Only the positives are sorted.
    pub fn precision(&mut self, classes: [Parts<I>; 2], at: Position) -> Result<Option<AreaSums>> {
        if !suits(classes) {
            return Ok(None);
        }
        let [negative, positive] = classes;
        let (_, table) = table(positive, &mut self.sorter, &mut self.sorted, &mut self.keys)?;
        let (negatives, positives) = (pages::count(negative), pages::count(positive));
        // By the number of positives that they reach.
        let counts = memory::scratch(&mut self.counts, positives + 1)?;
        counts.fill(0);
        let (mut losses, mut ranks) = (0, [[0; 2]; BLOCK]);
        for rows in pages::fetched(negative).flat_map(|part| part.chunks(BLOCK)) {
            for &[below, through] in table.ranks(rows, &mut ranks) {
                counts[through as usize] += 1;
                losses += u64::from(below + through);
            }
        }
        let (mut precision, mut tp, mut fp) = (Sum::default(), [0.0; BLOCK], [0.0; BLOCK]);
        let (mut first_tied, mut last_key, mut reaching) = (0, table.keys[0], negatives as u32);
        for start in (0..positives).step_by(BLOCK) {
            let len = BLOCK.min(positives - start);
            for (i, (&key, &count)) in
                table.keys[start..][..len].iter().zip(&counts[start..]).enumerate()
            {
                first_tied =
                    std::hint::select_unpredictable(key == last_key, first_tied, start + i);
                (last_key, reaching) = (key, reaching - count);
                tp[i] = at.above.positive + f64::from((positives - first_tied) as u32);
                fp[i] = at.above.negative + f64::from(reaching);
            }
            precision.add(block_sum!(&tp[..len], &fp[..len], |tp, fp| tp / (tp + fp)));
        }
        let wins = 2 * (positives as u64 + at.above.positive as u64) * negatives as u64 - losses;
        Ok(Some(AreaSums { wins: at.total.scaled_wins(wins), precision }))
    }
}

impl Lookups<Weighted> {
    /// The AUC of weighted rows, unless a weight is negative. Only the smaller class is sorted.
    pub fn wins(
        &mut self,
        classes: [Parts<Weighted>; 2],
        at: Position,
    ) -> Result<Option<AreaSums>> {
        if !suits(classes) {
            return Ok(None);
        }
        let [negative, positive] = classes;
        let (per_positive, per_negative) = at.total.unit_scales();
        let sorts_positives = pages::count(positive) <= pages::count(negative);
        let (smaller, queries) =
            if sorts_positives { (positive, negative) } else { (negative, positive) };
        let (sorted, table) = table(smaller, &mut self.sorter, &mut self.sorted, &mut self.keys)?;
        // For each rank: the weight of the positives that beat it, or of the negatives it beats.
        let paired = memory::scratch(&mut self.weights, sorted.len() + 1)?;
        let (mut wins, mut signs, weights) = (Sum::default(), 0, sorted.iter().map(|i| i.weight));
        let scale = if sorts_positives {
            let (above, places) = (at.above.positive, paired.iter_mut().rev());
            running_sums(above, weights.rev(), per_positive, places);
            per_negative
        } else {
            running_sums(0.0, weights, per_negative, paired.iter_mut());
            wins.add(2.0 * (at.above.positive * per_positive) * paired[sorted.len()]);
            per_positive
        };
        // Blocks are filled across pages, since where those end depends on the thread count.
        let (mut heights, mut widths, mut len) = ([0.0; BLOCK], [0.0; BLOCK], 0);
        let mut ranks = [[0; 2]; BLOCK];
        for mut part in pages::fetched(queries) {
            while !part.is_empty() {
                let rows;
                (rows, part) = part.split_at(part.len().min(BLOCK - len));
                for (height, ranks) in heights[len..].iter_mut().zip(table.ranks(rows, &mut ranks))
                {
                    *height = paired[ranks[0] as usize] + paired[ranks[1] as usize];
                }
                for (width, row) in widths[len..].iter_mut().zip(rows) {
                    *width = row.weight * scale;
                    signs |= row.weight.to_bits() as i64;
                }
                len += rows.len();
                if len == BLOCK {
                    wins.add(compensated::dot(&heights, &widths));
                    len = 0;
                }
            }
        }
        wins.add(compensated::dot(&heights[..len], &widths[..len]));
        let signs = sorted.iter().fold(signs, |signs, row| signs | row.weight.to_bits() as i64);
        Ok((signs >= 0).then_some(AreaSums { wins, precision: Sum::default() }))
    }
}

/// Writes `first`, then the sum after each weight, all times `scale`.
fn running_sums<'o>(
    first: f64,
    weights: impl Iterator<Item = f64>,
    scale: f64,
    out: impl Iterator<Item = &'o mut f64>,
) {
    let mut sum = Sum::new(first);
    for (out, weight) in out.zip(std::iter::once(0.0).chain(weights)) {
        sum.add(weight);
        *out = sum.value() * scale;
    }
}
