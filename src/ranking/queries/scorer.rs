//! The measures of one query, from a grade and a score for each of its rows.

use std::hint::select_unpredictable;

use fearless_simd::{Simd, f64x8, i64x8, prelude::*};

use super::best::Best;
use super::measures::{Discounts, Judged, Measure, Term, Tie};
use crate::input::domain::Domain;
use crate::runtime::fault::Result;
use crate::runtime::memory;

/// What to find for each query. Each measure gives two numbers: its value, and 1 if the query has
/// a relevant row.
pub struct Measures {
    pub list: Vec<Measure>,
    /// Whether equal scores share their places. If not, the later row comes first.
    pub share_ties: bool,
}

impl Measures {
    pub fn fields(&self) -> usize {
        2 * self.list.len()
    }

    /// The grades that all measures can take.
    pub fn grade_domain(&self) -> Domain {
        let terms = self.list.iter().map(|measure| measure.term);
        let strictest = terms.max_by_key(|&t| (t == Term::ExponentialNdcg, t.is_normalized_gain()));
        strictest.map_or(Domain::FINITE, Term::grade_domain)
    }
}

/// With more distinct grades than this, sorting the best ones is quicker than counting each.
const FEW_LEVELS: usize = 5;

/// How many grades reach `level`, and the highest of the others or else zero.
#[inline(always)]
fn next_level<S: Simd>(simd: S, grades: &[f64], level: f64) -> (usize, f64) {
    let zeros = f64x8::splat(simd, 0.0);
    let (mut lower, mut highest) = (i64x8::splat(simd, 0), zeros);
    let (eights, rest) = grades.as_chunks::<8>();
    for eight in eights {
        let eight = f64x8::from_slice(simd, eight);
        let is_lower = eight.simd_lt(level).to_vector();
        lower -= is_lower;
        highest = highest.max(f64x8::from_bits(eight.to_bits() & is_lower.cast_unsigned()));
    }
    let (mut lower, mut highest) = (lower.reduce_sum() as usize, highest.reduce_max());
    for &grade in rest {
        lower += usize::from(grade < level);
        let below = select_unpredictable(grade < level, grade.to_bits(), 0);
        highest = highest.max(f64::from_bits(below));
    }
    (grades.len() - lower, highest)
}

/// Buffers to reuse between queries.
#[derive(Default)]
pub struct Scorer {
    pub discounts: Discounts,
    best: Best,
    grades: Vec<f64>,
    scores: Vec<f64>,
}

impl Scorer {
    /// What a measure needs to know of a query with these grades.
    #[inline(always)]
    pub fn judge<S: Simd>(&mut self, simd: S, measure: Measure, grades: &[f64]) -> Result<Judged> {
        if measure.term.is_normalized_gain() {
            let (relevant, best_gain) = self.best_gain(simd, measure, grades)?;
            return Ok(Judged { relevant, best_gain, irrelevant: 0 });
        }
        let irrelevant =
            if measure.term == Term::Bpref { measure.count_irrelevant(grades) } else { 0 };
        Ok(Judged { relevant: measure.count_relevant(grades), irrelevant, best_gain: 0.0 })
    }

    /// How many places within the cutoff have a gain in the best order, and their discounted gain.
    #[inline(always)]
    fn best_gain<S: Simd>(
        &mut self,
        simd: S,
        measure: Measure,
        grades: &[f64],
    ) -> Result<(usize, f64)> {
        let discounts = self.discounts.first(grades.len().min(measure.cutoff()))?;
        // Most grades have a few levels, which are counted from the highest down.
        let (mut filled, mut sum) = (0, 0.0);
        let mut level = next_level(simd, grades, f64::INFINITY).1;
        for _ in 0..FEW_LEVELS {
            if level == 0.0 || filled == discounts.len() {
                return Ok((filled, sum));
            }
            let ((reached, next), gain) =
                (next_level(simd, grades, level), measure.term.gain(level));
            let reached = reached.clamp(filled, discounts.len());
            discounts[filled..reached].iter().for_each(|(discount, _)| sum += gain * discount);
            (filled, level) = (reached, next);
        }
        // Grades at the floor may be many, so they are not sorted. They fill the last places.
        let floor = self.best.floor(simd, grades, discounts.len())?.max(0.0);
        let higher = self.best.down_to(simd, grades, floor.next_up())?;
        for (place, (discount, _)) in discounts.iter().enumerate().skip(filled) {
            let grade = higher.get(place).map_or(floor, |&row| grades[row as usize]);
            sum += measure.term.gain(grade) * discount;
            filled += usize::from(grade > 0.0);
        }
        Ok((filled, sum))
    }

    /// Hands each field's number and value to `write`. The values must have been checked.
    #[inline(always)]
    pub fn score<S: Simd>(
        &mut self,
        simd: S,
        measures: &Measures,
        (grades, scores): (&[f64], &[f64]),
        mut write: impl FnMut(usize, f64),
    ) -> Result<()> {
        let depth = measures.list.iter().map(|measure| measure.cutoff()).max().unwrap_or(0);
        let floor = self.best.floor(simd, scores, depth)?;
        let order = self.best.down_to(simd, scores, floor)?;
        let len = order.len();
        let ranked = memory::scratch(&mut self.grades, len)?;
        let sorted = memory::scratch(&mut self.scores, len)?;
        for ((grade, score), &row) in ranked.iter_mut().zip(&mut *sorted).zip(order) {
            (*grade, *score) = (grades[row as usize], scores[row as usize]);
        }
        if !measures.share_ties {
            let mut start = 0;
            for equal in sorted.chunk_by(f64::eq) {
                ranked[start..start + equal.len()].reverse();
                start += equal.len();
            }
        }
        for (i, &measure) in measures.list.iter().enumerate() {
            let judged = self.judge(simd, measure, grades)?;
            let (ranked, mut end) = (&self.grades, 0);
            let ties = self.scores[..len].chunk_by(|a, b| a == b && measures.share_ties);
            let ties = ties.map(|equal| {
                let start = end;
                end += equal.len();
                Tie { start, grades: &ranked[start..end] }
            });
            write(2 * i, measure.of_query(ties, scores.len(), judged, &mut self.discounts)?);
            write(2 * i + 1, f64::from(judged.relevant > 0));
        }
        Ok(())
    }
}
