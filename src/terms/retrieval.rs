//! Terms of a set of relevant items and a ranked list.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, i64x4, prelude::*};

use super::label_ranking::discount;
use crate::input::column::{Block, rows_at_once};
use crate::input::item_lists::{ItemLists, ListBuffers};
use crate::reduce::reduction::Reduction;
use crate::reduce::sums::Terms;
use crate::runtime::fault::{Result, require};
use crate::runtime::{memory, parallel, simd};

/// Lists up to this long are matched by comparing all pairs.
const SHORT_LIST: usize = 64;

/// What the formulas need to know about one query.
struct Query<'b> {
    /// The places, from zero, where a relevant item appears for the first time.
    hits: &'b [u32],
    relevant: usize,
    /// The length of the ranked list, cut at `k`.
    ranked: usize,
    k: f64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ListTerm {
    Precision,
    Recall,
    AveragePrecisionOverMin,
    AveragePrecisionOverRelevant,
    AveragePrecisionOverHits,
    Ndcg,
    ReciprocalRank,
    Hit,
    TextbookPrecision,
    TextbookAveragePrecision,
}

impl ListTerm {
    pub fn named(name: &str) -> Option<Self> {
        Some(match name {
            "precision" => ListTerm::Precision,
            "recall" => ListTerm::Recall,
            "average_precision_min" => ListTerm::AveragePrecisionOverMin,
            "average_precision_relevant" => ListTerm::AveragePrecisionOverRelevant,
            "average_precision_hits" => ListTerm::AveragePrecisionOverHits,
            "ndcg" => ListTerm::Ndcg,
            "reciprocal_rank" => ListTerm::ReciprocalRank,
            "hit" => ListTerm::Hit,
            "textbook_precision" => ListTerm::TextbookPrecision,
            "textbook_average_precision" => ListTerm::TextbookAveragePrecision,
            _ => return None,
        })
    }

    #[inline(always)]
    fn of_query(self, query: &Query, discounts: &mut Discounts) -> Result<f64> {
        let Query { hits, k, .. } = *query;
        let Some(&first) = hits.first() else { return Ok(0.0) };
        let (found, relevant, ranked) =
            (hits.len() as f64, query.relevant as f64, query.ranked as f64);
        let precisions =
            || (1u32..).zip(hits).map(|(n, &at)| f64::from(n) / f64::from(at + 1)).sum::<f64>();
        Ok(match self {
            ListTerm::Precision => found / k,
            ListTerm::Recall => found / relevant,
            ListTerm::AveragePrecisionOverMin => precisions() / relevant.min(k),
            ListTerm::AveragePrecisionOverRelevant => precisions() / relevant,
            ListTerm::AveragePrecisionOverHits => precisions() / found,
            ListTerm::Ndcg => {
                let best = relevant.min(k) as usize;
                if discounts.0.len() < best.max(query.ranked) {
                    discounts.reach(best.max(query.ranked))?;
                }
                hits.iter().map(|&at| discounts.0[at as usize].0).sum::<f64>()
                    / discounts.0[best - 1].1
            }
            ListTerm::ReciprocalRank => 1.0 / f64::from(first + 1),
            ListTerm::Hit => 1.0,
            ListTerm::TextbookPrecision => found / ranked,
            ListTerm::TextbookAveragePrecision => {
                let (mut so_far, mut sum) = (0, 0.0);
                for place in first..query.ranked as u32 {
                    so_far += usize::from(hits.get(so_far) == Some(&place));
                    sum += so_far as f64 / f64::from(place + 1);
                }
                // Past the end of the list the precision no longer changes.
                (sum + (k - ranked) * found / ranked) / k
            }
        })
    }
}

/// Each place's discount, and the sum of the discounts up to it.
#[derive(Default)]
struct Discounts(Vec<(f64, f64)>);

impl Discounts {
    #[cold]
    fn reach(&mut self, places: usize) -> Result<()> {
        let missing = places - self.0.len();
        memory::reserve(&mut self.0, missing)?;
        for place in self.0.len()..places {
            let before = self.0.last().map_or(0.0, |entry| entry.1);
            self.0.push((discount(place), before + discount(place)));
        }
        Ok(())
    }
}

/// A bit for each place of `list` that holds `item`. `padded` starts with `list`.
#[inline(always)]
fn places_of<S: Simd>(simd: S, item: i64, padded: &[i64], len: usize) -> u64 {
    let item = i64x4::splat(simd, item);
    let mut places = 0;
    for (i, four) in padded[..len.next_multiple_of(4)].as_chunks::<4>().0.iter().enumerate() {
        places |= i64x4::from_slice(simd, four).simd_eq(item).to_bitmask() << (4 * i);
    }
    places & u64::MAX.unbounded_shr((64 - len) as u32)
}

/// Writes the hits, and returns their number and the number of distinct relevant items. Each
/// list is the start of a slice that goes on for at least three more items.
#[inline(always)]
fn match_short<S: Simd>(
    simd: S,
    truth: (&[i64], usize),
    ranked: (&[i64], usize),
    hits: &mut [u32],
) -> (usize, usize) {
    let (mut places, mut relevant) = (0u64, 0);
    for (i, &item) in truth.0[..truth.1].iter().enumerate() {
        let found = places_of(simd, item, ranked.0, ranked.1);
        places |= found & found.wrapping_neg();
        relevant +=
            usize::from(places_of(simd, item, truth.0, truth.1).trailing_zeros() as usize == i);
    }
    let count = places.count_ones() as usize;
    for hit in &mut hits[..count] {
        *hit = places.trailing_zeros();
        places &= places - 1;
    }
    (count, relevant)
}

fn match_long(
    truth: &[i64],
    ranked: &[i64],
    unfound: &mut Vec<(i64, bool)>,
    hits: &mut [u32],
) -> Result<(usize, usize)> {
    unfound.clear();
    memory::reserve(unfound, truth.len())?;
    unfound.extend(truth.iter().map(|&item| (item, true)));
    unfound.sort_unstable();
    unfound.dedup();
    let mut count = 0;
    for (place, item) in ranked.iter().enumerate() {
        if let Ok(at) = unfound.binary_search_by_key(item, |entry| entry.0)
            && std::mem::take(&mut unfound[at].1)
        {
            hits[count] = place as u32;
            count += 1;
        }
    }
    Ok((count, unfound.len()))
}

/// Two terms: the score of the query, and 1 if it has a relevant item.
pub struct Retrieval<'a> {
    truth: &'a ItemLists<'a>,
    ranked: &'a ItemLists<'a>,
    term: ListTerm,
    k: f64,
}

impl<'a> Retrieval<'a> {
    pub fn new(
        truth: &'a ItemLists<'a>,
        ranked: &'a ItemLists<'a>,
        term: ListTerm,
        k: f64,
    ) -> Result<Self> {
        require(truth.len() == ranked.len() && k >= 0.0)?;
        Ok(Retrieval { truth, ranked, term, k })
    }
}

#[derive(Default)]
pub struct Buffers {
    truth: ListBuffers,
    ranked: ListBuffers,
    hits: Vec<u32>,
    unfound: Vec<(i64, bool)>,
    discounts: Discounts,
}

impl Terms for Retrieval<'_> {
    type Buffers = Buffers;

    fn rows(&self) -> usize {
        self.truth.len()
    }

    fn row_cost(&self) -> usize {
        4 * (self.truth.mean_len() + self.ranked.mean_len() + 1)
    }

    fn reductions(&self) -> &[Reduction] {
        &[Reduction::Sum, Reduction::Sum]
    }

    fn fill(
        &self,
        rows: Range<usize>,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        for part in parallel::split(
            rows.clone(),
            4 * rows_at_once(self.truth.mean_len() + self.ranked.mean_len()),
        ) {
            let truth = self.truth.read(part.clone(), &mut buffers.truth)?;
            let ranked = self.ranked.read(part.clone(), &mut buffers.ranked)?;
            dispatch!(simd::level(), simd => {
                for (i, row) in part.enumerate() {
                    let (wanted, list) = (truth.list(i), ranked.list(i));
                    let list = &list[..list.len().min(self.k as u32 as usize)];
                    let hits = memory::scratch(&mut buffers.hits, list.len())?;
                    let wanted_on = &truth.items[truth.bounds[i] as usize..];
                    let list_on = &ranked.items[ranked.bounds[i] as usize..];
                    let is_short = |list: &[i64], on: &[i64]| list.len() <= SHORT_LIST && list.len().next_multiple_of(4) <= on.len();
                    let (count, relevant) = if is_short(wanted, wanted_on) && is_short(list, list_on) {
                        match_short(simd, (wanted_on, wanted.len()), (list_on, list.len()), hits)
                    } else {
                        match_long(wanted, list, &mut buffers.unfound, hits)?
                    };
                    // The floor matters only if another thread changed the list meanwhile.
                    let query = Query { hits: &hits[..count], relevant: relevant.max(count), ranked: list.len(), k: self.k };
                    out[0][row - rows.start] = self.term.of_query(&query, &mut buffers.discounts)?;
                    out[1][row - rows.start] = f64::from(!wanted.is_empty());
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
