//! Reads true and predicted columns side by side, and applies pointwise terms to them.

use std::ops::Range;

use super::pointwise::Term;
use crate::column::{Ahead, BLOCK, Block, Column};
use crate::fault::{Result, both, require};
use crate::labels::Classes;
use crate::parallel;
use crate::summary::sums::{Reduction, Terms};

/// Every term of every column, column after column.
pub struct Pointwise<'a> {
    truth: &'a Column<'a>,
    prediction: &'a Column<'a>,
    classes: Option<Classes>,
    terms: &'a [(Term, Reduction)],
    reductions: Vec<Reduction>,
    /// Whether rows have no weights or slots, and are summed.
    pub pooled: bool,
}

impl<'a> Pointwise<'a> {
    pub fn new(
        truth: &'a Column<'a>,
        prediction: &'a Column<'a>,
        classes: Option<Classes>,
        terms: &'a [(Term, Reduction)],
    ) -> Result<Self> {
        require((truth.rows(), truth.width()) == (prediction.rows(), prediction.width()))?;
        require(!terms.is_empty())?;
        let count = crate::memory::table_len::<Block<f64>>(&[truth.width(), terms.len()])?;
        let reductions = terms.iter().map(|term| term.1).cycle().take(count).collect();
        Ok(Pointwise { truth, prediction, classes, terms, reductions, pooled: false })
    }

    /// The plain sum of the only term over several blocks. Work between blocks stalls the
    /// hardware's reading ahead, so memory that needs no conversion is summed in one go.
    fn pool(
        &self,
        rows: Range<usize>,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        if let Some(sum) = self.sum_in_place(&rows, &mut out[0]).filter(|sum| sum.is_finite()) {
            out[0][0] = sum;
            return Ok(());
        }
        out[0][0] = parallel::split(rows, BLOCK).try_fold(0.0, |sum, block| {
            self.fill_column(block, 0, buffers, out).map(|()| sum + out[0][0])
        })?;
        Ok(())
    }

    fn sum_in_place(&self, rows: &Range<usize>, scratch: &mut [f64]) -> Option<f64> {
        let (term, prediction) = (self.terms[0].0, self.prediction.lend(rows, 0..1)?);
        let Some(Classes { positive, negative }) = self.classes else {
            let truth = self.truth.lend(rows, 0..1)?;
            return Some((term.fill)(truth, prediction, term.parameter, None, scratch));
        };
        let classes =
            [i32::try_from(negative?).ok()?, i32::try_from(positive).ok()?].map(i64::from);
        Some(term.pooled?(self.truth.lend(rows, 0..1)?, classes, prediction, term.parameter, None))
    }

    #[inline]
    fn fill_column(
        &self,
        rows: Range<usize>,
        index: usize,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        let [truth_buffer, prediction_buffer] = &mut buffers.0;
        let prediction = self.prediction.read(rows.clone(), index, prediction_buffer);
        let check_prediction =
            |term: &Term| term.prediction.check(self.prediction, rows.start, index, prediction);
        let truth = match self.classes {
            None => self.truth.read(rows.clone(), index, truth_buffer),
            Some(classes) => match classes.read(self.truth, rows.clone(), index, truth_buffer) {
                Ok(flags) => flags,
                Err(fault) => {
                    return both(Err::<(), _>(fault), check_prediction(&self.terms[0].0))
                        .map(|_| ());
                }
            },
        };
        // With a third column to read, or little work, fetching ahead by hand is slower.
        let helps = self.pooled && self.reductions != [Reduction::Max];
        let ahead = helps.then(|| Ahead::after(&rows, [self.truth, self.prediction], index));
        for (pass, ((term, reduction), out)) in self.terms.iter().zip(out).enumerate() {
            let pooled = self.pooled && *reduction == Reduction::Sum;
            let ahead = ahead.map(|ahead| ahead.share(pass, self.terms.len()));
            let sum = match term.pooled.filter(|_| pooled && self.classes.is_some()) {
                Some(sum) => {
                    let flags = [0f64, 1f64].map(|flag| flag.to_bits() as i64);
                    sum(bytemuck::cast_slice(truth), flags, prediction, term.parameter, ahead)
                }
                None => (term.fill)(truth, prediction, term.parameter, ahead, out),
            };
            if pooled {
                out[0] = sum;
            }
            if !sum.is_finite() {
                both(
                    term.truth.check(self.truth, rows.start, index, truth),
                    check_prediction(term),
                )?;
            }
        }
        Ok(())
    }
}

pub struct Buffers([Block<f64>; 2]);

impl Default for Buffers {
    fn default() -> Self {
        Buffers([[0.0; BLOCK]; 2])
    }
}

impl Terms for Pointwise<'_> {
    type Buffers = Buffers;

    fn rows(&self) -> usize {
        self.truth.rows()
    }

    fn row_cost(&self) -> usize {
        self.reductions.len()
    }

    fn reductions(&self) -> &[Reduction] {
        &self.reductions
    }

    fn is_pooled(&self) -> bool {
        self.pooled
    }

    fn rows_per_fill(&self) -> usize {
        if self.pooled && self.reductions == [Reduction::Sum] { 16 * BLOCK } else { BLOCK }
    }

    #[inline]
    fn fill(
        &self,
        rows: Range<usize>,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        if rows.len() > BLOCK {
            return self.pool(rows, buffers, out);
        }
        let mut result = Ok(());
        for (index, out) in out.chunks_mut(self.terms.len()).enumerate() {
            result = both(result, self.fill_column(rows.clone(), index, buffers, out)).map(|_| ());
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fault::Argument::{Prediction, Truth};
    use crate::summary::{Rows, sums};

    fn reduce(name: &str, reduction: Reduction, t: &[f64], p: &[f64]) -> Result<Vec<f64>> {
        let (t, p) = (Column::from_slice(t, 1, Truth), Column::from_slice(p, 1, Prediction));
        let terms = [(Term::named(name, 0.0).unwrap(), reduction)];
        sums::reduce(&Pointwise::new(&t, &p, None, &terms)?, &Rows::default())
    }

    #[test]
    fn reduces_terms() {
        let (t, p) = ([1.0, 2.0, 5.0], [2.0, 2.0, 2.0]);
        assert_eq!(reduce("squared", Reduction::Sum, &t, &p), Ok(vec![3.0, 3.0, 10.0]));
        assert_eq!(reduce("absolute", Reduction::Max, &t, &p), Ok(vec![3.0, 3.0, 3.0]));
        assert_eq!(reduce("truth", Reduction::Spread, &t, &p), Ok(vec![3.0, 3.0, 1.0, 5.0, 17.0]));
    }

    #[test]
    fn a_spread_moves_away_from_an_outlying_first_value() {
        let mut t = vec![0.0; 1000];
        t[0] = 1e6;
        assert_eq!(reduce("truth", Reduction::Spread, &t, &t).unwrap()[2..4], [1000.0, 0.0]);
    }

    #[test]
    fn plain_arithmetic_lets_no_bad_value_through() {
        for name in ["truth", "prediction", "residual", "absolute", "squared", "negative"] {
            for bad in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
                for (t, p) in [(bad, 0.0), (0.0, bad), (bad, bad)] {
                    assert!(reduce(name, Reduction::Max, &[t; 70], &[p; 70]).is_err(), "{name}");
                }
            }
        }
    }

    #[test]
    fn names_the_first_bad_row_of_either_input() {
        let fault = reduce("squared_log", Reduction::Sum, &[0.0, 0.0, f64::NAN], &[0.0, -1.0, 0.0]);
        assert_eq!(fault, Err(Column::empty(1, Prediction).fault(1, 0)));
    }
}
