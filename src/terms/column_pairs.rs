//! Reads true and predicted columns side by side, and applies pointwise terms to them.

use std::ops::Range;

use super::pooled::Run;
use super::term_list::TermList;
use crate::input::column::{Ahead, BLOCK, Block, Column};
use crate::input::labels::Classes;
use crate::reduce::reduction::{Reduction, Total};
use crate::reduce::sums::Terms;
use crate::runtime::fault::{Result, both, require};
use crate::runtime::lanes::Flags;
use crate::runtime::{memory, parallel};

/// Every term of every column, column after column.
pub struct Pointwise<'a> {
    truth: &'a Column<'a>,
    prediction: &'a Column<'a>,
    classes: Option<Classes>,
    list: &'a TermList,
    reductions: Vec<Reduction>,
}

#[derive(Default)]
pub struct Buffers {
    inputs: InputBuffers,
    cell_sums: Vec<f64>,
}

pub(super) struct InputBuffers([Block<f64>; 2]);

impl Default for InputBuffers {
    fn default() -> Self {
        InputBuffers([[0.0; BLOCK]; 2])
    }
}

impl<'a> Pointwise<'a> {
    pub fn new(
        truth: &'a Column<'a>,
        prediction: &'a Column<'a>,
        classes: Option<Classes>,
        list: &'a TermList,
    ) -> Result<Self> {
        require((truth.rows(), truth.width()) == (prediction.rows(), prediction.width()))?;
        require(!list.terms.is_empty())?;
        let count = memory::table_len::<Block<f64>>(&[truth.width(), list.terms.len()])?;
        let reductions = list.reductions.iter().copied().cycle().take(count).collect();
        Ok(Pointwise { truth, prediction, classes, list, reductions })
    }

    /// Column `index` where it lies, if it is stored in a way that some kernel reads.
    pub(super) fn lend(&self, rows: &Range<usize>, index: usize) -> Option<Run<'_>> {
        macro_rules! lent {
            ($column:ident) => {
                self.$column.lend(rows, index..index + 1)
            };
        }
        let Some(classes) = self.classes else {
            return (|| Some(Run::Doubles(lent!(truth)?, lent!(prediction)?)))()
                .or_else(|| Some(Run::Singles(lent!(truth)?, lent!(prediction)?)))
                .or_else(|| Some(Run::Integers(lent!(truth)?, lent!(prediction)?)));
        };
        let flags = classes.lend(self.truth, rows, index)?;
        let doubles = lent!(prediction).map(|doubles| Run::BinaryDoubles(flags, doubles));
        doubles.or_else(|| Some(Run::BinarySingles(flags, lent!(prediction)?)))
    }

    /// A block of column `index` as floats.
    #[inline]
    fn read<'b>(
        &'b self,
        rows: Range<usize>,
        index: usize,
        InputBuffers([truth, prediction]): &'b mut InputBuffers,
    ) -> (Result<&'b [f64]>, &'b [f64]) {
        let truth = match self.classes {
            None => Ok(self.truth.read(rows.clone(), index, truth)),
            Some(classes) => classes.read(self.truth, rows.clone(), index, truth).map(|t| &*t),
        };
        (truth, self.prediction.read(rows, index, prediction))
    }

    fn pool_column(
        &self,
        rows: &Range<usize>,
        index: usize,
        centres: &[f64],
        buffers: &mut InputBuffers,
        totals: &mut [Total],
    ) -> bool {
        if self.lend(rows, index).is_some_and(|run| self.list.pool(run, centres, totals)) {
            return true;
        }
        totals.fill([0.0; 2]);
        self.all_blocks(rows.clone(), index, buffers, |run| self.list.pool(run, centres, totals))
    }

    /// Whether column `index` converts, and `visit` takes each of its blocks.
    pub(super) fn all_blocks(
        &self,
        rows: Range<usize>,
        index: usize,
        buffers: &mut InputBuffers,
        mut visit: impl FnMut(Run) -> bool,
    ) -> bool {
        parallel::split(rows, BLOCK).all(|block| {
            let (Ok(truth), prediction) = self.read(block, index, buffers) else { return false };
            let (labels, positive) = (bytemuck::cast_slice(truth), 1f64.to_bits() as i64);
            visit(match self.classes {
                None => Run::Doubles(truth, prediction),
                Some(_) => Run::BinaryDoubles(Flags { labels, negative: 0, positive }, prediction),
            })
        })
    }

    /// Whole rows that fill about a block.
    fn cells_per_step(&self) -> usize {
        (BLOCK / self.truth.width()).max(1) * self.truth.width()
    }

    /// The plain sums of matrices that are stored row after row, read as one long column each.
    fn pool_cells(
        &self,
        rows: &Range<usize>,
        buffers: &mut Buffers,
        totals: &mut [Total],
    ) -> Option<()> {
        let (truth, prediction) = (&self.truth.cells(rows)?, &self.prediction.cells(rows)?);
        let cells = Pointwise { truth, prediction, reductions: Vec::new(), ..*self };
        let (step, count) = (self.cells_per_step(), self.list.terms.len());
        let sums = memory::scratch(&mut buffers.cell_sums, step * count).ok()?;
        sums.fill(0.0);
        let mut values = [0.0; BLOCK];
        for block in
            parallel::split(0..truth.rows(), step).flat_map(|step| parallel::split(step, BLOCK))
        {
            let (truth, prediction) = cells.read(block.clone(), 0, &mut buffers.inputs);
            let truth = truth.ok()?;
            for (term, sums) in self.list.terms.iter().zip(sums.chunks_mut(step)) {
                (term.fill)(truth, prediction, self.list.parameter, &mut values);
                let (sums, values) = (&mut sums[block.start % step..], &values[..block.len()]);
                vectorized!(sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value));
            }
        }
        for (term, sums) in sums.chunks(step).enumerate() {
            for row in sums.chunks(self.truth.width()) {
                let totals = totals[term..].iter_mut().step_by(count);
                totals.zip(row).for_each(|(total, sum)| total[0] += sum);
            }
        }
        Some(())
    }

    #[inline]
    fn fill_column(
        &self,
        rows: Range<usize>,
        index: usize,
        buffers: &mut InputBuffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        let (truth, prediction) = self.read(rows.clone(), index, buffers);
        for (term, out) in self.list.terms.iter().zip(out) {
            if !truth.is_ok_and(|truth| (term.fill)(truth, prediction, self.list.parameter, out)) {
                both(
                    truth.and_then(|truth| term.truth.check(self.truth, rows.start, index, truth)),
                    term.prediction.check(self.prediction, rows.start, index, prediction),
                )?;
            }
        }
        Ok(())
    }
}

impl Terms for Pointwise<'_> {
    type Buffers = Buffers;

    fn rows(&self) -> usize {
        self.truth.rows()
    }

    fn row_cost(&self) -> usize {
        self.truth.width() * self.list.pools.len().max(1)
    }

    fn reductions(&self) -> &[Reduction] {
        &self.reductions
    }

    fn rows_per_pool(&self) -> usize {
        (64 * BLOCK / self.truth.width().max(1)).max(BLOCK)
    }

    fn pool(
        &self,
        rows: Range<usize>,
        centres: &[f64],
        buffers: &mut Buffers,
        totals: &mut [Total],
    ) -> bool {
        let are_sums = || self.list.reductions.iter().all(|&each| each == Reduction::Sum);
        if self.truth.width() > 1 && are_sums() && self.pool_cells(&rows, buffers, totals).is_some()
        {
            return true;
        }
        let count = self.list.terms.len();
        !self.list.pools.is_empty()
            && totals.chunks_mut(count).enumerate().all(|(index, totals)| {
                let centres = centres.get(index * count..).unwrap_or_default();
                self.pool_column(&rows, index, centres, &mut buffers.inputs, totals)
            })
    }

    fn ahead(&self, rows: &Range<usize>) -> Option<Ahead> {
        (self.truth.width() == 1).then(|| Ahead::after(rows, [self.truth, self.prediction], 0))
    }

    #[inline]
    fn fill(
        &self,
        rows: Range<usize>,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        let mut result = Ok(());
        for (index, out) in out.chunks_mut(self.list.terms.len()).enumerate() {
            let filled = self.fill_column(rows.clone(), index, &mut buffers.inputs, out);
            result = both(result, filled).map(|_| ());
        }
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::rows::Rows;
    use crate::reduce::sums;
    use crate::runtime::fault::Argument::{Prediction, Truth};
    use crate::runtime::random::Random;

    fn reduce(name: &str, reduction: Reduction, t: &[f64], p: &[f64]) -> Result<Vec<f64>> {
        let (t, p) = (Column::from_slice(t, 1, Truth), Column::from_slice(p, 1, Prediction));
        let list = TermList::new(&[(name, reduction)], 0.0).unwrap();
        sums::reduce(&Pointwise::new(&t, &p, None, &list)?, &Rows::default())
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
    fn names_the_first_bad_row_of_either_input() {
        let fault = reduce("squared_log", Reduction::Sum, &[0.0, 0.0, f64::NAN], &[0.0, -1.0, 0.0]);
        assert_eq!(fault, Err(Column::empty(1, Prediction).fault(1, 0)));
    }

    /// Every term, and every list that has a kernel of its own; and whether it is binary.
    fn lists() -> Vec<(TermList, bool)> {
        let of_values = "truth; prediction; residual; absolute; squared; squared_log; percentage; \
            absolute_percentage; pinball; max absolute; spread truth; squared, spread truth; \
            spread residual, spread truth; squared, spread truth, spread prediction; \
            product; absolute_truth; symmetric_percentage; absolute, absolute_truth; \
            spread truth, spread prediction, cospread product";
        let binary = "negative; probability; brier; log_loss; surprise; hinge; right_of_half; \
            right_of_zero; improbable; brier, negative, truth; log_loss, negative, truth";
        let list = |text: &str, parameter| {
            let named = text.split(", ").map(|term| match term.split_once(' ') {
                Some(("max", name)) => (name, Reduction::Max),
                Some(("cospread", name)) => (name, Reduction::Cospread),
                Some((_, name)) => (name, Reduction::Spread),
                None => (term, Reduction::Sum),
            });
            TermList::new(&named.collect::<Vec<_>>(), parameter).unwrap()
        };
        let powers = [-1.0, 1.0, 1.2, 1.5, 2.0, 3.0];
        let mut lists = Vec::from(powers.map(|power| (list("tweedie", power), false)));
        lists.extend(of_values.split("; ").map(|text| (list(text, 0.0), false)));
        lists.extend(binary.split("; ").map(|text| (list(text, f64::EPSILON), true)));
        lists
    }

    /// The table without weights, which is pooled, and with weights of 1, which is not.
    fn both_ways(list: &TermList, binary: bool, t: &Column, p: &Column) -> [Result<Vec<f64>>; 2] {
        let classes = binary.then_some(Classes { positive: 1, negative: Some(0) });
        let (terms, ones) = (Pointwise::new(t, p, classes, list).unwrap(), vec![1.0; t.rows()]);
        let weights = Some(Column::from_slice(&ones, 1, Truth));
        [Rows::default(), Rows { weights, ..Rows::default() }]
            .map(|rows| sums::reduce(&terms, &rows))
    }

    #[test]
    fn pooled_totals_are_those_of_the_rows() {
        let mut random = Random::new(3, 0);
        for (list, binary) in lists() {
            for (rows, width) in [(1, 1), (13, 1), (4500, 1), (700, 3), (9, 300)] {
                let mut draw = |below| {
                    (0..rows * width).map(|_| random.below(below) as i64).collect::<Vec<_>>()
                };
                let whole = [draw(2), draw(2)]
                    .map(|all| all.iter().map(|x| x + i64::from(!binary)).collect::<Vec<_>>());
                let singles: Vec<f32> = draw(64).iter().map(|&x| (x + 1) as f32 / 64.0).collect();
                let doubles: Vec<f64> = singles.iter().map(|&x| x.into()).collect();
                let (true_singles, true_doubles): (Vec<f32>, Vec<f64>) =
                    whole[0].iter().map(|&x| (x as f32, x as f64)).unzip();
                let truths = [
                    Column::from_slice(&whole[0], width, Truth),
                    Column::from_slice(&true_singles, width, Truth),
                    Column::from_slice(&true_doubles, width, Truth),
                ];
                let predictions = [
                    Column::from_slice(&whole[1], width, Prediction),
                    Column::from_slice(&singles, width, Prediction),
                    Column::from_slice(&doubles, width, Prediction),
                ];
                for (t, p) in truths.iter().flat_map(|t| predictions.iter().map(move |p| (t, p))) {
                    let [pooled, by_row] = both_ways(&list, binary, t, p).map(Result::unwrap);
                    for (pooled, by_row) in pooled.into_iter().zip(by_row) {
                        assert!((pooled - by_row).abs() <= 1e-13 * by_row.abs().max(1.0));
                    }
                }
            }
        }
    }

    #[test]
    fn no_term_lets_a_value_outside_its_domain_through() {
        let odd = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -2.0, -1.0, -0.0, 0.0, 1.0, 1.5];
        for (list, binary) in lists() {
            for (t, p, row) in
                odd.iter().flat_map(|&t| odd.map(|p| [(t, p, 3), (t, p, 18)])).flatten()
            {
                let (mut truth, mut prediction) = ([1.0; 19], [0.5; 19]);
                (truth[row], prediction[row]) = (t, p);
                let truth = Column::from_slice(&truth, 1, Truth);
                let prediction = Column::from_slice(&prediction, 1, Prediction);
                let valid = (!binary || t == 0.0 || t == 1.0)
                    && list
                        .terms
                        .iter()
                        .all(|term| term.truth.holds(t) && term.prediction.holds(p));
                for table in both_ways(&list, binary, &truth, &prediction) {
                    assert_eq!(table.is_ok(), valid, "{t} and {p}");
                    assert!(table.iter().flatten().all(|field| field.is_finite()));
                }
            }
        }
    }
}
