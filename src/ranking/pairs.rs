//! Counts the pairs that an unweighted AUC is made of, without ordering either class.

use fearless_simd::{dispatch, i32x4, i64x4, prelude::*};

use super::items::{Item, extremes};
use super::pages::{self, Parts};
use super::sort::{Bins, Sorter};
use crate::runtime::fault::Result;
use crate::runtime::{memory, simd};

/// Keys compared at once.
const WINDOW: usize = 4;
/// Larger bins are sorted and searched.
const SCANNED: usize = 4 * WINDOW;

pub(super) trait Key: Item + Ord {
    const HIGHEST: Self;
    /// The sum of `doubled_rank` over the queries, where `table` is in bins and padded.
    fn doubled_ranks(queries: Parts<Self>, bins: Bins, starts: &[u32], table: &[Self]) -> u64;
}

/// Twice the number of `sorted` keys below `query`, plus the number equal to it.
#[inline(always)]
fn doubled_rank<K: Key>(sorted: &[K], query: K) -> usize {
    let (first, last) = (sorted[0], sorted[sorted.len() - 1]);
    if first == last {
        return sorted.len() * (usize::from(first < query) + usize::from(first <= query));
    }
    sorted.partition_point(|&key| key < query) + sorted.partition_point(|&key| key <= query)
}

macro_rules! key {
    ($($type:ty: $vector:ident),*) => {$(
        impl Key for $type {
            const HIGHEST: Self = <$type>::MAX;

            fn doubled_ranks(queries: Parts<Self>, bins: Bins, starts: &[u32], table: &[Self]) -> u64 {
                dispatch!(simd::level(), simd => {
                    let (mut sum, bins, starts, table) = (0i64, bins, starts, table);
                    for part in queries {
                        let mut balance = $vector::splat(simd, 0);
                        for &query in *part {
                            let ends = &starts[bins.of(query)..][..2];
                            let (start, end) = (ends[0] as usize, ends[1] as usize);
                            if end - start > SCANNED {
                                sum += (2 * start + doubled_rank(&table[start..end], query)) as i64;
                                continue;
                            }
                            // A window may run into later bins, whose keys are all higher.
                            let mut at = start;
                            loop {
                                let window = $vector::from_slice(simd, &table[at..at + WINDOW]);
                                balance += window.simd_gt(query).to_vector() - window.simd_lt(query).to_vector();
                                at += WINDOW;
                                if at >= end {
                                    break;
                                }
                            }
                            sum += (start + at) as i64;
                        }
                        sum += balance.to_array().map(i64::from).iter().sum::<i64>();
                    }
                    sum as u64
                })
            }
        }
    )*};
}
key!(i32: i32x4, i64: i64x4);

#[derive(Default)]
pub(super) struct PairCounter<K> {
    starts: Vec<u32>,
    table: Vec<K>,
    sorter: Sorter<K>,
}

impl<K: Key> PairCounter<K> {
    /// Twice the number of pairs in which the positive is higher, plus the number of ties.
    pub fn doubled_wins(&mut self, [negative, positive]: [Parts<K>; 2]) -> Result<u64> {
        let (negatives, positives) = (pages::count(negative), pages::count(positive));
        if negatives <= positives {
            return self.count(negative, positive);
        }
        Ok(2 * (negatives * positives) as u64 - self.count(positive, negative)?)
    }

    /// Bins the smaller class, and looks each of the others up.
    fn count(&mut self, smaller: Parts<K>, queries: Parts<K>) -> Result<u64> {
        let len = pages::count(smaller);
        if len <= 4 || len * pages::count(queries) <= 4096 {
            return Ok(compare_all(smaller, queries));
        }
        let (a, b) = (extremes(smaller), extremes(queries));
        let (low, high) = (a.0.min(b.0), a.1.max(b.1));
        if low == high {
            return Ok((len * pages::count(queries)) as u64);
        }
        if high == K::HIGHEST.key() {
            // The padding would tie with such a key.
            let sorted = self.sorter.sort(smaller, &mut self.table)?;
            return Ok(queries
                .iter()
                .copied()
                .flatten()
                .map(|&query| doubled_rank(sorted, query) as u64)
                .sum());
        }
        let bins = Bins::new((low, high), len.max(pages::count(queries) / 4));
        let starts = memory::scratch(&mut self.starts, bins.len + 2)?;
        let largest = vectorized!(bins.count(smaller, starts));
        if bins.are_exact() {
            let rank =
                |&query: &K| u64::from(starts[bins.of(query) + 1] + starts[bins.of(query) + 2]);
            return Ok(queries.iter().map(|part| part.iter().map(rank).sum::<u64>()).sum());
        }
        let table = memory::scratch(&mut self.table, len + WINDOW)?;
        vectorized!(bins.scatter(smaller, starts, table));
        table[len..].fill(K::HIGHEST);
        if largest > SCANNED {
            self.sorter.sort_bins(table, &starts[..=bins.len], SCANNED)?;
        }
        Ok(K::doubled_ranks(queries, bins, starts, table))
    }
}

fn compare_all<K: Key>(smaller: Parts<K>, queries: Parts<K>) -> u64 {
    vectorized!({
        let mut sum = 0;
        for part in queries {
            for keys in smaller {
                // Four keys a pass share the loop's overhead.
                let (fours, rest) = keys.as_chunks::<4>();
                for four in fours {
                    sum += compare(four, part);
                }
                for key in rest {
                    sum += compare(&[*key], part);
                }
            }
        }
        sum
    })
}

#[inline(always)]
fn compare<K: Key, const N: usize>(keys: &[K; N], queries: &[K]) -> u64 {
    let mut balance = 0i64;
    for query in queries {
        for key in keys {
            balance += i64::from(key < query) - i64::from(key > query);
        }
    }
    (balance + (N * queries.len()) as i64) as u64
}
