//! Terms that rank the scores within each row of a matrix.

use std::ops::Range;

use crate::input::column::{Block, Column, rows_at_once};
use crate::input::domain::Domain;
use crate::reduce::multilabel::{Indicator, IndicatorBuffers};
use crate::reduce::reduction::Reduction;
use crate::reduce::sums::Terms;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::{Result, both, require};
use crate::runtime::{memory, parallel};

/// Up to this length, comparing with every score beats sorting them.
const SHORT_ROW: usize = 96;

/// Answers where a score stands among those of one row.
struct Ranks<'b> {
    scores: &'b [f64],
    sorted: bool,
}

impl<'b> Ranks<'b> {
    #[inline(always)]
    fn new(scores: &'b [f64], questions: usize, buffer: &'b mut Vec<f64>) -> Result<Self> {
        if questions <= SHORT_ROW {
            return Ok(Ranks { scores, sorted: false });
        }
        let sorted = memory::scratch(buffer, scores.len())?;
        sorted.copy_from_slice(scores);
        sorted.sort_unstable_by(|a, b| b.total_cmp(a));
        Ok(Ranks { scores: sorted, sorted: true })
    }

    /// The places, from the highest score down, that scores equal to this one share.
    #[inline(always)]
    fn places(&self, score: f64) -> Range<usize> {
        if self.sorted {
            return self.scores.partition_point(|&x| x > score)
                ..self.scores.partition_point(|&x| x >= score);
        }
        let count =
            |(above, from), &x| (above + usize::from(x > score), from + usize::from(x >= score));
        let (above, from) = self.scores.iter().fold((0, 0), count);
        above..from
    }
}

#[derive(Default)]
pub struct Buffers {
    truth: IndicatorBuffers,
    gains: Vec<f64>,
    scores: Vec<f64>,
    relevant: Vec<f64>,
    sorted: [Vec<f64>; 2],
    taken: Vec<usize>,
}

#[derive(Clone, Copy)]
pub enum RankingTerm {
    AveragePrecision,
    Coverage,
    Loss,
}

pub struct LabelRanking<'a> {
    truth: &'a Indicator<'a>,
    scores: &'a Column<'a>,
    term: RankingTerm,
}

impl<'a> LabelRanking<'a> {
    pub fn new(
        truth: &'a Indicator<'a>,
        scores: &'a Column<'a>,
        term: RankingTerm,
    ) -> Result<Self> {
        require(truth.shape() == (scores.rows(), scores.width()) && scores.width() > 0)?;
        Ok(LabelRanking { truth, scores, term })
    }
}

impl RankingTerm {
    #[inline(always)]
    fn of_row(
        self,
        scores: &[f64],
        relevant: &[f64],
        [all, some]: &mut [Vec<f64>; 2],
    ) -> Result<f64> {
        let (count, others) = (relevant.len(), scores.len().saturating_sub(relevant.len()));
        let trivial = match self {
            RankingTerm::Coverage => {
                let lowest = relevant.iter().copied().fold(f64::INFINITY, f64::min);
                return Ok(Ranks::new(scores, 1, all)?.places(lowest).end as f64);
            }
            RankingTerm::AveragePrecision => 1.0,
            RankingTerm::Loss => 0.0,
        };
        if count == 0 || others == 0 {
            return Ok(trivial);
        }
        let (all, some) = (Ranks::new(scores, count, all)?, Ranks::new(relevant, count, some)?);
        let mut sum = 0.0;
        for &score in relevant {
            let (rank, found) = (all.places(score).end as f64, some.places(score).end as f64);
            sum += match self {
                RankingTerm::Loss => rank - found,
                _ => found / rank,
            };
        }
        Ok(match self {
            RankingTerm::Loss => sum / (count as f64 * others as f64),
            _ => sum / count as f64,
        })
    }
}

impl Terms for LabelRanking<'_> {
    type Buffers = Buffers;

    fn rows(&self) -> usize {
        self.scores.rows()
    }

    fn row_cost(&self) -> usize {
        8 * self.scores.width()
    }

    fn reductions(&self) -> &[Reduction] {
        &[Reduction::Sum]
    }

    fn fill(
        &self,
        rows: Range<usize>,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        let width = self.scores.width();
        for part in parallel::split(rows.clone(), rows_at_once(width)) {
            let truth = self.truth.read(part.clone(), &mut buffers.truth);
            let scores = Domain::FINITE.read_rows(self.scores, part.clone(), &mut buffers.scores);
            let (truth, scores) = both(truth, scores)?;
            let out = &mut out[0][part.start - rows.start..];
            vectorized!({
                for (i, scores) in scores.chunks_exact(width).enumerate() {
                    let relevant = memory::scratch(&mut buffers.relevant, truth.list(i).len())?;
                    relevant
                        .iter_mut()
                        .zip(truth.list(i))
                        .for_each(|(r, &label)| *r = scores[label as usize]);
                    out[i] = self.term.of_row(scores, relevant, &mut buffers.sorted)?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}

/// Discounted cumulative gain, with discounts of 1 / log2(place + 1).
pub struct Gain<'a> {
    gains: &'a Column<'a>,
    scores: &'a Column<'a>,
    normalized: bool,
    /// Whether equal scores share their places. If not, the later one comes first.
    share_ties: bool,
    /// The sum of the discounts before each place.
    discounts: Vec<Sum>,
}

impl<'a> Gain<'a> {
    pub fn new(
        gains: &'a Column<'a>,
        scores: &'a Column<'a>,
        k: usize,
        normalized: bool,
        share_ties: bool,
    ) -> Result<Self> {
        require(
            (gains.rows(), gains.width()) == (scores.rows(), scores.width()) && scores.width() > 0,
        )?;
        let mut discounts = memory::zeroed::<Sum>(scores.width() + 1)?;
        for place in 0..scores.width() {
            discounts[place + 1] = discounts[place];
            if place < k {
                discounts[place + 1].add(discount(place));
            }
        }
        Ok(Gain { gains, scores, normalized, share_ties, discounts })
    }

    #[inline(always)]
    fn of_row(
        &self,
        gains: &[f64],
        scores: &[f64],
        share_ties: bool,
        sorted: &mut Vec<f64>,
        taken: &mut Vec<usize>,
    ) -> Result<f64> {
        let ranks = Ranks::new(scores, scores.len(), sorted)?;
        let taken = memory::scratch(taken, if share_ties { 0 } else { scores.len() + 1 })?;
        taken.fill(0);
        let mut sum = 0.0;
        for (&gain, &score) in gains.iter().zip(scores).rev() {
            let Range { mut start, mut end } = ranks.places(score);
            if !share_ties {
                taken[start] += 1;
                end = (start + taken[start]).min(scores.len());
                start = end - 1;
            }
            sum += gain * self.discounts[end].minus(self.discounts[start])
                / end.wrapping_sub(start) as i64 as f64;
        }
        Ok(sum)
    }
}

/// The discount at a place that counts from zero.
pub fn discount(place: usize) -> f64 {
    1.0 / (place as f64 + 2.0).log2()
}

impl Terms for Gain<'_> {
    type Buffers = Buffers;

    fn rows(&self) -> usize {
        self.scores.rows()
    }

    fn row_cost(&self) -> usize {
        16 * self.scores.width()
    }

    fn reductions(&self) -> &[Reduction] {
        &[Reduction::Sum]
    }

    fn fill(
        &self,
        rows: Range<usize>,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        let width = self.scores.width();
        let domain = if self.normalized { Domain::NON_NEGATIVE } else { Domain::FINITE };
        let (sorted, taken) = (&mut buffers.sorted[0], &mut buffers.taken);
        for part in parallel::split(rows.clone(), rows_at_once(width)) {
            let gains = domain.read_rows(self.gains, part.clone(), &mut buffers.gains);
            let scores = Domain::FINITE.read_rows(self.scores, part.clone(), &mut buffers.scores);
            let (gains, scores) = both(gains, scores)?;
            let out = &mut out[0][part.start - rows.start..];
            vectorized!({
                for (i, (gains, scores)) in
                    gains.chunks_exact(width).zip(scores.chunks_exact(width)).enumerate()
                {
                    out[i] = self.of_row(gains, scores, self.share_ties, sorted, taken)?;
                    if self.normalized && out[i] != 0.0 {
                        // Equal gains may come in any order, but rounding could pass 1.
                        out[i] = (out[i]
                            / self.of_row(gains, gains, self.share_ties, sorted, taken)?)
                        .min(1.0);
                    }
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
