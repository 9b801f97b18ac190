//! Terms of queries whose rows lie together, each row with a grade and a score.

use std::ops::Range;

use fearless_simd::dispatch;

use crate::input::column::Column;
use crate::input::column::{Ahead, Block, rows_at_once};
use crate::input::domain::Domain;
use crate::input::item_lists::ItemLists;
use crate::ranking::queries::scorer::{Measures, Scorer};
use crate::reduce::reduction::Reduction;
use crate::reduce::sums::Terms;
use crate::runtime::fault::{Result, both, require};
use crate::runtime::{memory, parallel, simd};

/// The most rows of the next part that are fetched while this one is scored.
const PREFETCHED: usize = 4096;

/// The first `fields` fields of `measures`. `grades` has a list for each query, and `scores` has
/// the shape of its items.
pub struct ScoredLists<'a> {
    grades: &'a ItemLists<'a>,
    scores: &'a Column<'a>,
    measures: Measures,
    reductions: Vec<Reduction>,
}

impl<'a> ScoredLists<'a> {
    pub fn new(
        grades: &'a ItemLists<'a>,
        scores: &'a Column<'a>,
        measures: Measures,
        fields: usize,
    ) -> Result<Self> {
        let shape = |column: &Column| (column.rows(), column.width());
        require(shape(&grades.items) == shape(scores) && scores.width() > 0)?;
        Ok(ScoredLists { grades, scores, measures, reductions: vec![Reduction::Sum; fields] })
    }
}

#[derive(Default)]
pub struct Buffers {
    bounds: Vec<i64>,
    grades: Vec<f64>,
    scores: Vec<f64>,
    scorer: Scorer,
}

impl Terms for ScoredLists<'_> {
    type Buffers = Buffers;

    fn rows(&self) -> usize {
        self.grades.len()
    }

    fn row_cost(&self) -> usize {
        2 * self.grades.mean_len() + 32
    }

    fn reductions(&self) -> &[Reduction] {
        &self.reductions
    }

    fn fill(
        &self,
        rows: Range<usize>,
        buffers: &mut Buffers,
        out: &mut [Block<f64>],
    ) -> Result<()> {
        let domain = self.measures.grade_domain();
        for part in parallel::split(rows.clone(), rows_at_once(self.grades.mean_len())) {
            let bounds = memory::scratch(&mut buffers.bounds, part.len() + 1)?;
            let covered = self.grades.read_bounds(part.clone(), bounds)?;
            let grades = domain.read_rows(&self.grades.items, covered.clone(), &mut buffers.grades);
            let scores =
                Domain::FINITE.read_rows(self.scores, covered.clone(), &mut buffers.scores);
            let (grades, scores) = both(grades, scores)?;
            let is_long = self.scores.width() == 1 && !covered.is_empty();
            let columns = [&self.grades.items, self.scores];
            let mut ahead = is_long.then(|| Ahead::after(&covered, columns, 0));
            dispatch!(simd::level(), simd => {
                for (row, &[start, end]) in (part.start - rows.start..).zip(bounds.array_windows()) {
                    let own = start as usize..end as usize;
                    if let Some(ahead) = &mut ahead {
                        (own.start / 8..own.end.min(PREFETCHED) / 8).for_each(|_| ahead.step());
                    }
                    let query = (&grades[own.clone()], &scores[own]);
                    buffers.scorer.score(simd, &self.measures, query, |field, value| {
                        if let Some(values) = out.get_mut(field) {
                            values[row] = value;
                        }
                    })?;
                }
                Ok(())
            })?;
        }
        Ok(())
    }
}
