//! Terms of a set of items, perhaps with grades, and a ranked list.

use std::hash::Hash;
use std::ops::Range;

use fearless_simd::{Simd, dispatch, i64x4, prelude::*};

use crate::input::column::{Block, Column, rows_at_once};
use crate::input::item_lists::{ItemLists, ListBuffers};
use crate::ranking::queries::measures::{Discounts, Judged, Measure, Tie};
use crate::ranking::queries::scorer::Scorer;
use crate::reduce::reduction::Reduction;
use crate::reduce::sums::Terms;
use crate::runtime::fault::{Result, require};
use crate::runtime::{memory, parallel, simd};

/// Lists up to this long are matched by comparing all pairs.
const SHORT_LIST: usize = 64;
/// The same for items of any type, which cannot be compared four at a time.
const VERY_SHORT_LIST: usize = 16;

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
        places |= found.isolate_lowest_one();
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

/// Each item of the truth once, with its place there until it has been found.
type Unfound = Vec<(i64, Option<u32>)>;

/// Calls `found` with the place of each hit in `ranked` and in `truth`. Returns the number of
/// distinct items in `truth`.
fn match_long(
    truth: &[i64],
    ranked: &[i64],
    unfound: &mut Unfound,
    mut found: impl FnMut(u32, u32),
) -> Result<usize> {
    unfound.clear();
    memory::reserve(unfound, truth.len())?;
    unfound.extend(truth.iter().zip(0..).map(|(&item, at)| (item, Some(at))));
    unfound.sort_unstable_by_key(|entry| entry.0);
    unfound.dedup_by_key(|entry| entry.0);
    let lowest = unfound.first().map_or(i64::MAX, |entry| entry.0);
    for (place, item) in (0..).zip(ranked) {
        if *item >= lowest
            && let Ok(at) = unfound.binary_search_by_key(item, |entry| entry.0)
            && let Some(at) = unfound[at].1.take()
        {
            found(place, at);
        }
    }
    Ok(unfound.len())
}

/// The score of a list with hits at these places, where all `relevant` items have grade 1.
#[inline(always)]
fn of_hits(
    measure: Measure,
    hits: impl Iterator<Item = usize>,
    (ranked, relevant): (usize, usize),
    discounts: &mut Discounts,
) -> Result<f64> {
    let mut judged = Judged { relevant, ..Judged::default() };
    if measure.term.is_normalized_gain() {
        let best = discounts.first(relevant.min(measure.cutoff()))?;
        judged.best_gain = best.last().map_or(0.0, |entry| entry.1);
    }
    measure.of_query(hits.map(|start| Tie { start, grades: &[1.0] }), ranked, judged, discounts)
}

/// For one query with items of any type, and a measure that needs only the hits. None if an item
/// is None.
pub fn of_one_list<T: Copy + Eq + Hash>(
    measure: Measure,
    truth: impl Iterator<Item = Option<T>>,
    ranked: impl ExactSizeIterator<Item = Option<T>>,
) -> Option<f64> {
    let len = ranked.len();
    let score = |hits: &mut dyn Iterator<Item = usize>| {
        of_hits(measure, hits, (len, 1), &mut Discounts::default()).ok()
    };
    if len <= VERY_SHORT_LIST {
        let (mut items, mut is_hit) = ([None; VERY_SHORT_LIST], [false; VERY_SHORT_LIST]);
        for (own, item) in items.iter_mut().zip(ranked) {
            *own = Some(item?);
        }
        for item in truth {
            let item = Some(item?);
            items[..len].iter().position(|own| *own == item).inspect(|&place| is_hit[place] = true);
        }
        return score(&mut (0..len).filter(|&place| is_hit[place]));
    }
    let mut is_hit = memory::zeroed::<bool>(len).ok()?;
    let mut places = hashbrown::HashMap::with_hasher(foldhash::fast::RandomState::default());
    places.try_reserve(len).ok()?;
    for (place, item) in ranked.enumerate() {
        places.entry(item?).or_insert(place);
    }
    for item in truth {
        places.get(&item?).inspect(|&&place| is_hit[place] = true);
    }
    score(&mut (0..len).filter(|&place| is_hit[place]))
}

/// Two terms: the score of the query, and 1 if it has a relevant item.
pub struct Retrieval<'a> {
    truth: &'a ItemLists<'a>,
    /// One for each item of `truth`. Without them, all have grade 1.
    grades: Option<&'a Column<'a>>,
    ranked: &'a ItemLists<'a>,
    measure: Measure,
}

#[derive(Default)]
pub struct Buffers {
    truth: ListBuffers,
    /// Their bounds, and their values.
    grades: (Vec<i64>, Vec<f64>),
    ranked: ListBuffers,
    matcher: Matcher,
}

#[derive(Default)]
struct Matcher {
    hits: Vec<u32>,
    graded_hits: Vec<[u32; 2]>,
    unfound: Unfound,
    scorer: Scorer,
}

/// A list, as the start of a slice that may go on, and its length.
type List<'a> = (&'a [i64], usize);

impl Matcher {
    /// The score, and the number of relevant items.
    #[inline(always)]
    fn ungraded<S: Simd>(
        &mut self,
        simd: S,
        measure: Measure,
        truth: List,
        ranked: List,
    ) -> Result<(f64, usize)> {
        let hits = memory::scratch(&mut self.hits, ranked.1)?;
        let is_short = |(on, len): List| len <= SHORT_LIST && len.next_multiple_of(4) <= on.len();
        let (count, relevant) = if is_short(truth) && is_short(ranked) {
            match_short(simd, truth, ranked, hits)
        } else {
            let (truth, ranked, mut count) = (&truth.0[..truth.1], &ranked.0[..ranked.1], 0);
            let relevant = match_long(truth, ranked, &mut self.unfound, |place, _| {
                hits[count] = place;
                count += 1;
            })?;
            (count, relevant)
        };
        let relevant = if measure.min_grade <= 1.0 { relevant } else { 0 };
        if count == 0 {
            return Ok((0.0, relevant));
        }
        // Stated again, so that the compiler sees that every hit is relevant.
        let measure = Measure { min_grade: 1.0, ..measure };
        let hits = hits[..count].iter().map(|&place| place as usize);
        Ok((of_hits(measure, hits, (ranked.1, relevant), &mut self.scorer.discounts)?, relevant))
    }

    #[inline(always)]
    fn graded<S: Simd>(
        &mut self,
        simd: S,
        measure: Measure,
        (truth, grades): (&[i64], &[f64]),
        ranked: &[i64],
    ) -> Result<(f64, usize)> {
        let hits = &mut self.graded_hits;
        hits.clear();
        memory::reserve(hits, truth.len())?;
        match_long(truth, ranked, &mut self.unfound, |place, at| hits.push([place, at]))?;
        let judged = self.scorer.judge(simd, measure, grades)?;
        let ties = hits.iter().map(|&[place, at]| Tie {
            start: place as usize,
            grades: std::slice::from_ref(&grades[at as usize]),
        });
        let score = measure.of_query(ties, ranked.len(), judged, &mut self.scorer.discounts)?;
        Ok((score, judged.relevant))
    }
}

impl<'a> Retrieval<'a> {
    pub fn new(
        (truth, grades): (&'a ItemLists<'a>, Option<&'a Column<'a>>),
        ranked: &'a ItemLists<'a>,
        measure: Measure,
    ) -> Result<Self> {
        require(truth.len() == ranked.len() && measure.k >= 0.0)?;
        let shape = (truth.items.rows(), truth.items.width());
        require(grades.is_none_or(|grades| (grades.rows(), 1) == shape && grades.width() == 1))?;
        Ok(Retrieval { truth, grades, ranked, measure })
    }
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
        let (measure, matcher) = (self.measure, &mut buffers.matcher);
        let cutoff = measure.cutoff().min(u32::MAX as usize);
        let at_once = 4 * rows_at_once(self.truth.mean_len() + self.ranked.mean_len());
        for part in parallel::split(rows.clone(), at_once) {
            let truth = self.truth.read(part.clone(), &mut buffers.truth)?;
            let ranked = self.ranked.read(part.clone(), &mut buffers.ranked)?;
            let grades = self.grades.map(|all| {
                let bounds = memory::scratch(&mut buffers.grades.0, part.len() + 1)?;
                let covered = self.truth.read_bounds(part.clone(), bounds)?;
                measure.term.grade_domain().read_rows(all, covered, &mut buffers.grades.1)
            });
            let grades = grades.transpose()?;
            dispatch!(simd::level(), simd => {
                for (i, row) in part.enumerate() {
                    let (wanted, len) = (truth.list(i), ranked.list(i).len().min(cutoff));
                    let (start, list) = (truth.bounds[i] as usize, &ranked.items[ranked.bounds[i] as usize..]);
                    let (score, relevant) = match grades {
                        None => matcher.ungraded(simd, measure, (&truth.items[start..], wanted.len()), (list, len))?,
                        Some(grades) => matcher.graded(simd, measure, (wanted, &grades[start..][..wanted.len()]), &list[..len])?,
                    };
                    out[0][row - rows.start] = score;
                    out[1][row - rows.start] = f64::from(relevant > 0);
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
