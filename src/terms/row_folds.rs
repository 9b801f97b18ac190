//! Folds each row of a matrix of class scores, which is read in the order of its memory.

use std::ops::Range;

use fearless_simd::{Simd, dispatch, prelude::*, u64x8};

use crate::input::column::{BLOCK, Block, Column, rows_at_once};
use crate::runtime::compensated::across;
use crate::runtime::fault::Result;
use crate::runtime::lanes::{Input, Lanes, doubts_of_probability, lane_numbers, only_rows, padded};
use crate::runtime::{parallel, simd};

/// Scores with their columns, and the score and the column of their row's true class.
#[derive(Clone, Copy)]
pub struct Cells<S: Simd> {
    pub scores: Lanes<S>,
    pub columns: Lanes<S>,
    pub own: Lanes<S>,
    pub class: Lanes<S>,
}

/// A term of each cell, and how a row's terms combine.
pub trait Fold {
    const OF_PROBABILITIES: bool;
    /// Whether the result is the largest term, rather than their sum.
    const IS_MAX: bool = false;
    /// None if only the sum and the true class's score are wanted.
    fn term<S: Simd>(cells: Cells<S>) -> Option<Lanes<S>>;
}

const fn neutral<F: Fold>() -> f64 {
    if F::IS_MAX { f64::MIN } else { 0.0 }
}

#[inline(always)]
fn combined<F: Fold, S: Simd>(a: Lanes<S>, b: Lanes<S>) -> Lanes<S> {
    if F::IS_MAX { a.max(b) } else { a + b }
}

/// Results for a block of rows.
pub struct RowFolds<'b> {
    /// The column of each row's true class.
    pub classes: &'b Block<u32>,
    pub own: &'b mut Block<f64>,
    pub sums: &'b mut Block<f64>,
    pub folded: &'b mut Block<f64>,
}

impl RowFolds<'_> {
    /// Whether the scores are plainly valid. If not, they are for the caller to check.
    pub fn read<F: Fold>(
        &mut self,
        matrix: &Column,
        rows: Range<usize>,
        buffer: &mut Vec<f64>,
    ) -> Result<bool> {
        let (width, level, mut clear) = (matrix.width(), simd::level(), true);
        if matrix.is_by_column() {
            clear = dispatch!(level, simd => self.by_column::<F, _>(simd, matrix, rows.clone()));
        } else if let Some(cells) = matrix.lend::<f32>(&rows, 0..width) {
            clear = dispatch!(level, simd => self.by_row::<F, _>(simd, cells, width, 0));
        } else {
            for part in parallel::split(rows.clone(), rows_at_once(width)) {
                let (first, cells) = (part.start - rows.start, matrix.read_rows(part, buffer)?);
                clear &= dispatch!(level, simd => self.by_row::<F, _>(simd, cells, width, first));
            }
        }
        let sums = self.sums[..rows.len()].iter();
        Ok(clear
            && (F::OF_PROBABILITIES
                || vectorized!(sums.filter(|sum| !sum.is_finite()).count()) == 0))
    }

    #[inline(always)]
    fn by_row<F: Fold, S: Simd>(
        &mut self,
        simd: S,
        cells: impl Input<Stored: Into<f64>>,
        width: usize,
        first: usize,
    ) -> bool {
        let (mut doubts, whole) = (u64x8::splat(simd, 0), (width - 1) / 8 * 8);
        let (mut rest, last_columns) = (cells.stored(), lane_numbers(simd) + whole as f64);
        for row in first..BLOCK.min(first + rest.len() / width) {
            simd::prefetch(rest.as_ptr().cast::<u8>().wrapping_add(2048));
            let own = rest[self.classes[row] as usize].into();
            let (own, class) =
                (Lanes::splat(simd, own), Lanes::splat(simd, self.classes[row].into()));
            // The last vector of a row reaches into the next, if there is one.
            let scores = match rest[whole..].first_chunk() {
                Some(eight) => cells.load(simd, eight),
                None => cells.load(simd, &padded(&rest[whole..])),
            };
            doubts |= doubts_of_probability(scores);
            let mut sum = only_rows(width - whole, scores, 0.0);
            let mut folded = F::term(Cells { scores, columns: last_columns, own, class });
            if let Some(folded) = &mut folded {
                *folded = only_rows(width - whole, *folded, neutral::<F>());
            }
            let mut columns = lane_numbers(simd);
            for eight in rest[..whole].as_chunks::<8>().0 {
                let scores = cells.load(simd, eight);
                doubts |= doubts_of_probability(scores);
                sum += scores;
                if let Some(pair) = folded.zip(F::term(Cells { scores, columns, own, class })) {
                    folded = Some(combined::<F, S>(pair.0, pair.1));
                }
                columns += 8.0;
            }
            (self.own[row], self.sums[row]) = (own[0], across(sum));
            if let Some(folded) = folded {
                self.folded[row] = if F::IS_MAX { folded.reduce_max() } else { across(folded) };
            }
            rest = &rest[width..];
        }
        !F::OF_PROBABILITIES || doubts.cast_signed().simd_ge(0).all_true()
    }

    #[inline(always)]
    fn by_column<F: Fold, S: Simd>(
        &mut self,
        simd: S,
        matrix: &Column,
        rows: Range<usize>,
    ) -> bool {
        let (mut doubts, mut buffer) = (u64x8::splat(simd, 0), [0.0; BLOCK]);
        let classes = self.classes.map(f64::from);
        self.sums.fill(0.0);
        self.folded.fill(neutral::<F>());
        let zero = Lanes::splat(simd, 0.0);
        let has_term =
            F::term(Cells { scores: zero, columns: zero, own: zero, class: zero }).is_some();
        // A term needs the true class's score, which the first pass finds.
        for is_first in [true, false].into_iter().take(1 + usize::from(has_term)) {
            for index in 0..matrix.width() {
                let columns = Lanes::splat(simd, index as f64);
                let values = matrix.read(rows.clone(), index, &mut buffer);
                for (at, eight) in (0..BLOCK).step_by(8).zip(values.chunks(8)) {
                    let scores = match eight.first_chunk() {
                        Some(eight) => values.load(simd, eight),
                        None => values.load(simd, &padded(eight)),
                    };
                    let own = Lanes::from_slice(simd, &self.own[at..][..8]);
                    let class = Lanes::from_slice(simd, &classes[at..][..8]);
                    if is_first {
                        simd::prefetch(eight.as_ptr().wrapping_add(BLOCK));
                        doubts |= doubts_of_probability(scores);
                        let sums = &mut self.sums[at..][..8];
                        (Lanes::from_slice(simd, sums) + scores).store_slice(sums);
                        class
                            .simd_eq(columns)
                            .select(scores, own)
                            .store_slice(&mut self.own[at..][..8]);
                    } else if let Some(term) = F::term(Cells { scores, columns, own, class }) {
                        let folded = &mut self.folded[at..][..8];
                        combined::<F, S>(Lanes::from_slice(simd, folded), term).store_slice(folded);
                    }
                }
            }
        }
        !F::OF_PROBABILITIES || doubts.cast_signed().simd_ge(0).all_true()
    }
}
