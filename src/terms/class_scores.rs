//! Terms of a true class and one score per class.

use std::ops::Range;

use super::{log_loss, rows_at_once};
use crate::column::{BLOCK, Block, Column};
use crate::fault::{Result, both, require};
use crate::labels::Window;
use crate::parallel;
use crate::summary::Domain;
use crate::summary::sums::{Reduction, Terms};

#[derive(Clone, Copy, PartialEq)]
pub enum ClassTerm {
    LogLoss {
        epsilon: f64,
    },
    Brier,
    Hinge,
    TopK(usize),
    /// No term: only the check that rows sum to one.
    Nothing,
}

/// Two terms: the loss or hit, and how far the row's sum is from one.
pub struct ClassScores<'a> {
    pub truth: &'a Column<'a>,
    pub scores: &'a Column<'a>,
    /// The label of `columns[0]`.
    pub first_label: i64,
    /// The score column of each label from `first_label` on.
    pub columns: &'a [u32],
    pub term: ClassTerm,
}

impl ClassScores<'_> {
    pub fn checked(self) -> Result<Self> {
        require(self.truth.rows() == self.scores.rows() && self.truth.width() == 1)?;
        require(self.first_label.unsigned_abs() < 1 << 30 && self.columns.len() <= 1 << 30)?;
        require(self.columns.iter().all(|&c| (c as usize) < self.scores.width()))?;
        Ok(self)
    }
}

/// Sums in lanes, which is quick for short rows and vectorises for long ones.
#[inline(always)]
fn row_sum(row: &[f64]) -> f64 {
    let (eights, rest) = row.as_chunks::<8>();
    let mut lanes = [0.0; 4];
    for eight in eights {
        (0..4).for_each(|lane| lanes[lane] += eight[lane] + eight[lane + 4]);
    }
    let sum = (lanes[0] + lanes[2]) + (lanes[1] + lanes[3]);
    rest.iter().fold(sum, |sum, x| sum + x)
}

impl ClassTerm {
    #[inline(always)]
    fn of_row(self, row: &[f64], class: usize) -> f64 {
        let (before, own, after) = (&row[..class], row[class], &row[class + 1..]);
        match self {
            ClassTerm::LogLoss { .. } | ClassTerm::Nothing => own,
            ClassTerm::Brier => {
                // Subtracting from the whole row's sum would cancel for a confident prediction.
                let others =
                    row.iter().enumerate().map(|(i, p)| if i == class { 0.0 } else { p * p });
                others.sum::<f64>() + (1.0 - own) * (1.0 - own)
            }
            ClassTerm::Hinge => {
                let rival = |best: f64, (i, &score): (usize, &f64)| {
                    let score = if i == class { f64::MIN } else { score };
                    if score > best { score } else { best }
                };
                (1.0 - (own - row.iter().enumerate().fold(f64::MIN, rival))).max(0.0)
            }
            ClassTerm::TopK(k) => {
                let count =
                    |test: fn(f64, f64) -> bool| row.iter().filter(|&&x| test(x, own)).count();
                let mut ahead = count(|x, own| x > own);
                if count(|x, own| x == own) > 1 {
                    // Among equal scores the later class comes first.
                    ahead = before.iter().filter(|&&x| x > own).count()
                        + after.iter().filter(|&&x| x >= own).count();
                }
                f64::from(ahead < k)
            }
        }
    }
}

impl Terms for ClassScores<'_> {
    type Buffers = Vec<f64>;

    fn rows(&self) -> usize {
        self.truth.rows()
    }

    fn row_cost(&self) -> usize {
        self.scores.width() + 4
    }

    fn reductions(&self) -> &[Reduction] {
        &[Reduction::Sum, Reduction::Max]
    }

    fn fill(
        &self,
        rows: Range<usize>,
        buffer: &mut Vec<f64>,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        let [values, excess] = out else { unreachable!("there are two terms") };
        let width = self.scores.width();
        let (domain, sums_to_one) = match self.term {
            ClassTerm::LogLoss { .. } | ClassTerm::Brier => (Domain::PROBABILITY, true),
            term => (Domain::FINITE, term == ClassTerm::Nothing),
        };
        let window = Window { first: self.first_label, len: self.columns.len() };
        let mut labels = [0; BLOCK];
        for part in parallel::split(rows.clone(), rows_at_once(width)) {
            let labels = window.read(self.truth, part.clone(), &mut labels);
            let (labels, scores) =
                both(labels, domain.read_rows(self.scores, part.clone(), buffer))?;
            let first = part.start - rows.start;
            let (values, excess) = (&mut values[first..], &mut excess[first..]);
            vectorized!({
                let (term, columns, rows) = (self.term, self.columns, scores.chunks_exact(width));
                let outs = values.iter_mut().zip(rows.clone()).zip(&*labels);
                let class = |label: &u32| columns[*label as usize] as usize;
                match term {
                    // The logarithm is taken later, for a whole block at once.
                    ClassTerm::LogLoss { .. } => {
                        outs.for_each(|((out, row), label)| *out = row[class(label)])
                    }
                    _ => outs.for_each(|((out, row), label)| *out = term.of_row(row, class(label))),
                }
                for (excess, row) in excess.iter_mut().zip(rows) {
                    *excess = if sums_to_one { (row_sum(row) - 1.0).abs() } else { 0.0 };
                }
            });
        }
        if let ClassTerm::LogLoss { epsilon } = self.term {
            vectorized!({
                values[..rows.len()]
                    .iter_mut()
                    .for_each(move |p| *p = -log_loss::ln_chance(true, *p, epsilon).finished());
            });
        }
        Ok(())
    }
}
