//! Terms that rank the scores within each row of a matrix.

use std::ops::Range;

use crate::input::column::{Block, Column, rows_at_once};
use crate::input::domain::Domain;
use crate::reduce::multilabel::{Indicator, IndicatorBuffers};
use crate::reduce::reduction::Reduction;
use crate::reduce::sums::Terms;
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
    scores: Vec<f64>,
    relevant: Vec<f64>,
    sorted: [Vec<f64>; 2],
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
