//! Terms of a true class and one score per class.

use std::ops::Range;

use fearless_simd::{Simd, prelude::*};

use super::log_loss;
use super::logits::{self, OddsAgainst};
use super::row_folds::{Cells, Fold, RowFolds};
use crate::input::column::{BLOCK, Block, Column, rows_at_once};
use crate::input::domain::Domain;
use crate::input::labels::Window;
use crate::reduce::reduction::Reduction;
use crate::reduce::sums::Terms;
use crate::runtime::fault::{Result, both, require};
use crate::runtime::lanes::{Lanes, ones_where};
use crate::runtime::parallel;

#[derive(Clone, Copy, PartialEq)]
pub enum ClassTerm {
    LogLoss {
        epsilon: f64,
    },
    LogitLoss,
    Brier,
    Hinge,
    TopK(usize, Domain),
    /// No term: only the check that rows sum to one.
    Nothing,
}

/// Two terms: the loss or hit, and how far the row's sum is from one.
pub struct ClassScores<'a> {
    pub truth: &'a Column<'a>,
    pub scores: &'a Column<'a>,
    /// The label of `columns[0]`.
    pub first_label: i64,
    /// The score column of each label from `first_label` on. Without it, they go in order.
    pub columns: Option<&'a [u32]>,
    pub term: ClassTerm,
}

impl ClassScores<'_> {
    pub fn checked(self) -> Result<Self> {
        require(self.truth.rows() == self.scores.rows() && self.truth.width() == 1)?;
        require(self.first_label.unsigned_abs() < 1 << 30 && self.window().len <= 1 << 30)?;
        require(self.columns.into_iter().flatten().all(|&c| (c as usize) < self.scores.width()))?;
        Ok(self)
    }

    fn window(&self) -> Window {
        Window {
            first: self.first_label,
            len: self.columns.map_or(self.scores.width(), <[_]>::len),
        }
    }

    /// Turns the true classes' logits into their losses.
    fn logit_losses(
        &self,
        rows: Range<usize>,
        own: &mut Block<f64>,
        odds: &mut Block<f64>,
        buffer: &mut Vec<f64>,
    ) -> Result<()> {
        logits::losses(&mut odds[..rows.len().next_multiple_of(8)]);
        for ((row, own), &loss) in rows.zip(own).zip(&*odds) {
            *own = if logits::ORDINARY.contains(&loss) && own.is_finite() {
                loss
            } else {
                let cells = self.scores.read_rows(row..row + 1, buffer)?;
                logits::extreme_loss(cells, *own).ok_or(self.scores.fault(row, 0))?
            };
        }
        Ok(())
    }
}

struct OnlySums<const OF_PROBABILITIES: bool>;

impl<const OF_PROBABILITIES: bool> Fold for OnlySums<OF_PROBABILITIES> {
    const OF_PROBABILITIES: bool = OF_PROBABILITIES;
    #[inline(always)]
    fn term<S: Simd>(_: Cells<S>) -> Option<Lanes<S>> {
        None
    }
}

struct SquaredErrors;

impl Fold for SquaredErrors {
    const OF_PROBABILITIES: bool = true;
    #[inline(always)]
    fn term<S: Simd>(Cells { scores, columns, class, .. }: Cells<S>) -> Option<Lanes<S>> {
        let error = columns.simd_eq(class).select(scores - 1.0, scores);
        Some(error * error)
    }
}

struct BestRival;

impl Fold for BestRival {
    const OF_PROBABILITIES: bool = false;
    const IS_MAX: bool = true;
    #[inline(always)]
    fn term<S: Simd>(Cells { scores, columns, class, .. }: Cells<S>) -> Option<Lanes<S>> {
        Some(columns.simd_eq(class).select(Lanes::splat(scores.simd, f64::MIN), scores))
    }
}

struct ClassesAhead;

impl Fold for ClassesAhead {
    const OF_PROBABILITIES: bool = false;
    #[inline(always)]
    fn term<S: Simd>(Cells { scores, columns, own, class }: Cells<S>) -> Option<Lanes<S>> {
        // Among equal scores the later class comes first.
        Some(ones_where(scores.simd_gt(own) | (scores.simd_eq(own) & columns.simd_gt(class))))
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
        let domain = match self.term {
            ClassTerm::LogLoss { .. } | ClassTerm::Brier => Domain::PROBABILITY,
            ClassTerm::LogitLoss => Domain::LOGIT,
            ClassTerm::TopK(_, domain) => domain,
            _ => Domain::FINITE,
        };
        let check = |buffer: &mut Vec<f64>| {
            parallel::split(rows.clone(), rows_at_once(self.scores.width()))
                .try_for_each(|part| domain.read_rows(self.scores, part, buffer).map(|_| ()))
        };
        let mut classes = [0; BLOCK];
        match self.window().read(self.truth, rows.clone(), &mut classes) {
            Ok(labels) => {
                if let Some(columns) = self.columns {
                    labels.iter_mut().for_each(|label| *label = columns[*label as usize]);
                }
            }
            Err(fault) => return both(Err::<(), _>(fault), check(buffer)).map(|_| ()),
        }
        let mut folded = [0.0; BLOCK];
        let mut folds =
            RowFolds { classes: &classes, own: values, sums: excess, folded: &mut folded };
        let read = match self.term {
            ClassTerm::LogLoss { .. } => RowFolds::read::<OnlySums<true>>,
            ClassTerm::Nothing => RowFolds::read::<OnlySums<false>>,
            ClassTerm::LogitLoss => RowFolds::read::<OddsAgainst>,
            ClassTerm::Brier => RowFolds::read::<SquaredErrors>,
            ClassTerm::Hinge => RowFolds::read::<BestRival>,
            ClassTerm::TopK(..) => RowFolds::read::<ClassesAhead>,
        };
        if !read(&mut folds, self.scores, rows.clone(), buffer)? {
            check(buffer)?;
        }
        if self.term == ClassTerm::LogitLoss {
            self.logit_losses(rows.clone(), values, &mut folded, buffer)?;
        }
        vectorized!({
            let pairs = values[..rows.len()].iter_mut().zip(&folded);
            match self.term {
                ClassTerm::LogLoss { epsilon } => {
                    log_loss::surprises(&mut values[..rows.len().next_multiple_of(8)], epsilon)
                }
                ClassTerm::Nothing | ClassTerm::LogitLoss => {}
                ClassTerm::Brier => *values = folded,
                ClassTerm::Hinge => {
                    pairs.for_each(|(own, rival)| *own = (1.0 - (*own - rival)).max(0.0))
                }
                ClassTerm::TopK(k, _) => {
                    pairs.for_each(move |(hit, &ahead)| *hit = f64::from(ahead < k as f64))
                }
            }
            match self.term {
                ClassTerm::Hinge | ClassTerm::TopK(..) | ClassTerm::LogitLoss => excess.fill(0.0),
                _ => excess[..rows.len()].iter_mut().for_each(|sum| *sum = (*sum - 1.0).abs()),
            }
        });
        Ok(())
    }
}
