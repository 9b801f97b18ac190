//! Distances from a *band* of neighbouring points to other points, a few of those at a time.

use std::ops::Range;

use crate::runtime::fault::Result;
use crate::runtime::parallel;

/// Points that are measured against a band at once.
pub const COLUMNS: usize = 4;
/// A distance may be found as a difference of larger terms if it is at least this share of them.
pub const TRUSTED: f64 = 1.0 / 256.0;

pub trait Distances: Sync {
    /// Some neighbouring points, laid out for `fill`.
    type Band: Default;
    /// The most points in a band: a multiple of eight.
    fn band_len(&self) -> usize;
    /// Roughly how many simple steps one distance takes.
    fn cost(&self) -> usize;
    fn load(&self, places: Range<usize>, band: &mut Self::Band) -> Result<()>;
    /// For each eight points of a band, their distances to each of `columns`. Lanes past the end of
    /// the band may hold anything.
    fn fill(
        &self,
        band: &mut Self::Band,
        columns: [usize; COLUMNS],
        out: &mut [[[f64; 8]; COLUMNS]],
    );
}

/// The distances from a band to one point.
#[derive(Clone, Copy)]
pub struct ToPoint<'a> {
    pub filled: &'a [[[f64; 8]; COLUMNS]],
    pub column: usize,
}

impl ToPoint<'_> {
    #[inline(always)]
    pub fn lane(self, lane: usize) -> f64 {
        self.filled[lane / 8][self.column][lane % 8]
    }
}

/// Calls `visit` with each of `columns`, and the distances to it from a band of `len` points.
#[inline(always)]
pub fn each_column<D: Distances>(
    points: &D,
    (band, len): (&mut D::Band, usize),
    columns: Range<usize>,
    mut visit: impl FnMut(usize, ToPoint),
) {
    let mut filled = vec![[[0.0; 8]; COLUMNS]; len.div_ceil(8)];
    for few in parallel::split(columns, COLUMNS) {
        points.fill(band, std::array::from_fn(|at| (few.end - 1).min(few.start + at)), &mut filled);
        for (column, place) in few.enumerate() {
            visit(place, ToPoint { filled: &filled, column });
        }
    }
}
