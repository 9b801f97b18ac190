//! Distances between dense points.
//!
//! Dot products are twice as quick as differences, but lose digits for points that lie close together
//! and far from the origin. So a band's first point serves as the origin, and wherever digits would
//! still be lost, the differences are summed instead.

use std::marker::PhantomData;
use std::ops::Range;

use fearless_simd::{Simd, prelude::*};

use super::distances::{COLUMNS, Distances, TRUSTED};
use crate::input::column::{Column, rows_at_once};
use crate::input::domain::Domain;
use crate::runtime::compensated::dot;
use crate::runtime::fault::Result;
use crate::runtime::lanes::Lanes;
use crate::runtime::math::unit_scale;
use crate::runtime::{memory, parallel};

/// A distance is a function of the sum of a cost for each difference.
pub trait Norm: Sync {
    const IS_SQUARED: bool = true;
    const TAKES_ROOT: bool = false;

    #[inline(always)]
    fn cost(difference: f64) -> f64 {
        if Self::IS_SQUARED { difference * difference } else { difference.abs() }
    }

    #[inline(always)]
    fn costs<S: Simd>(differences: Lanes<S>) -> Lanes<S> {
        if Self::IS_SQUARED { differences * differences } else { differences.abs() }
    }
}

pub struct Euclidean;
pub struct Manhattan;
/// Between points of length 1, this is twice the cosine distance.
pub struct Squared;

impl Norm for Euclidean {
    const TAKES_ROOT: bool = true;
}

impl Norm for Manhattan {
    const IS_SQUARED: bool = false;
}

impl Norm for Squared {}

pub fn largest(values: &[f64]) -> f64 {
    // Magnitudes are ordered like their bits, and a maximum of integers is vectorised.
    let bits = values.iter().map(|value| value.abs().to_bits() as i64);
    f64::from_bits(vectorized!(bits.fold(0, i64::max)) as u64)
}

/// The power of two that brings the largest value near 1, so that squares stay within range.
/// All scores of points are ratios, which it does not change. Values must be finite.
pub fn scale_of(matrix: &Column) -> Result<f64> {
    let scan = |rows, buffer: &mut Vec<f64>| {
        parallel::split(rows, rows_at_once(matrix.width())).try_fold(0.0, |most: f64, rows| {
            Ok(most.max(largest(Domain::FINITE.read_rows(matrix, rows, buffer)?)))
        })
    };
    let found = parallel::map(parallel::tasks(matrix.rows(), matrix.width(), 0), scan)?;
    Ok(unit_scale(largest(&found)))
}

/// Gives a point the length 1. Returns false if it is zero, and so has no direction.
pub fn normalize(point: &mut [f64]) -> bool {
    // Dividing first makes multiples of one point equal, and keeps the squares within range.
    let most = largest(point);
    if most > 0.0 {
        point.iter_mut().for_each(|value| *value /= most);
        let length = dot(point, point).sqrt();
        point.iter_mut().for_each(|value| *value /= length);
    }
    most > 0.0
}

/// Calls `visit` with each row and its values.
#[inline(always)]
pub fn each_point(
    matrix: &Column,
    rows: Range<usize>,
    buffer: &mut Vec<f64>,
    mut visit: impl FnMut(usize, &[f64]),
) -> Result<()> {
    for rows in parallel::split(rows, rows_at_once(matrix.width())) {
        let points = matrix.read_rows(rows.clone(), buffer)?.chunks_exact(matrix.width());
        vectorized!(rows.zip(points).for_each(|(row, point)| visit(row, point)));
    }
    Ok(())
}

/// Points one after another.
pub struct Dense<N> {
    pub values: Vec<f64>,
    pub width: usize,
    norm: PhantomData<N>,
}

impl<N: Norm> Dense<N> {
    pub fn new(values: Vec<f64>, width: usize) -> Self {
        Dense { values, width, norm: PhantomData }
    }

    /// A copy in which each row is at `place(row)`, and multiplied by `scale`.
    pub fn gathered(matrix: &Column, scale: f64, place: impl Fn(usize) -> usize) -> Result<Self> {
        let width = matrix.width();
        let mut values = memory::zeroed::<f64>(matrix.rows().saturating_mul(width))?;
        each_point(matrix, 0..matrix.rows(), &mut Vec::new(), |row, point| {
            let copy = &mut values[place(row) * width..][..width];
            copy.iter_mut().zip(point).for_each(|(copy, value)| *copy = value * scale);
        })?;
        Ok(Dense::new(values, width))
    }

    #[inline(always)]
    pub fn point(&self, place: usize) -> &[f64] {
        &self.values[place * self.width..][..self.width]
    }
}

#[derive(Default)]
pub struct Band {
    /// `[eight points, coordinate]`, so that a vector holds one coordinate of eight points.
    eights: Vec<[f64; 8]>,
    /// For dot products: the origin, the points as seen from it, and their squared lengths.
    origin: Vec<f64>,
    moved: Vec<[f64; 8]>,
    squares: Vec<[f64; 8]>,
    moved_columns: Vec<f64>,
}

/// For each of four points, the sum over coordinates of `term` with eight points.
#[inline(always)]
fn tile<S: Simd>(
    simd: S,
    eights: &[[f64; 8]],
    [a, b, c, d]: [&[f64]; COLUMNS],
    term: impl Fn(Lanes<S>, f64) -> Lanes<S>,
) -> [Lanes<S>; COLUMNS] {
    let mut sums = [Lanes::splat(simd, 0.0); COLUMNS];
    for ((((eight, &a), &b), &c), &d) in eights.iter().zip(a).zip(b).zip(c).zip(d) {
        let eight = Lanes::from_slice(simd, eight);
        sums[0] += term(eight, a);
        sums[1] += term(eight, b);
        sums[2] += term(eight, c);
        sums[3] += term(eight, d);
    }
    sums
}

impl<N: Norm> Dense<N> {
    /// With fewer coordinates, checking the products costs more than they save.
    fn takes_products(&self) -> bool {
        N::TAKES_ROOT && self.width >= 12
    }

    /// Each of `columns` as seen from the band's origin goes into the band. Returns their squares.
    fn move_columns(band: &mut Band, columns: [&[f64]; COLUMNS]) -> [f64; COLUMNS] {
        let mut squares = [0.0; COLUMNS];
        for (at, moved) in
            band.moved_columns.chunks_mut(band.origin.len()).take(COLUMNS).enumerate()
        {
            let pairs = columns[at].iter().zip(&band.origin);
            moved
                .iter_mut()
                .zip(pairs)
                .for_each(|(moved, (value, origin))| *moved = value - origin);
            squares[at] = dot(moved, moved);
        }
        squares
    }
}

impl<N: Norm> Distances for Dense<N> {
    type Band = Band;

    fn band_len(&self) -> usize {
        ((1 << 15) / self.width).clamp(16, 128) / 8 * 8
    }

    fn cost(&self) -> usize {
        self.width / 4 + 2
    }

    fn load(&self, places: Range<usize>, band: &mut Band) -> Result<()> {
        let (count, width) = (places.len().div_ceil(8), self.width);
        let eights = memory::scratch(&mut band.eights, count * width)?;
        // Spare lanes repeat a point. Leftovers would let earlier tasks decide what is trusted.
        for lane in 0..8 * count {
            let point = self.point((places.start + lane).min(places.end - 1));
            let coordinates = eights[lane / 8 * width..].iter_mut().zip(point);
            coordinates.for_each(|(eight, &value)| eight[lane % 8] = value);
        }
        if self.takes_products() {
            band.origin = memory::collect(self.point(places.start).iter().copied())?;
            band.squares = vec![[0.0; 8]; count];
            memory::scratch(&mut band.moved_columns, COLUMNS * width)?;
            let moved = memory::scratch(&mut band.moved, count * width)?;
            for (at, (moved, eight)) in moved.iter_mut().zip(eights).enumerate() {
                *moved = eight.map(|value| value - band.origin[at % width]);
                (0..8).for_each(|lane| band.squares[at / width][lane] += moved[lane] * moved[lane]);
            }
        }
        Ok(())
    }

    fn fill(&self, band: &mut Band, columns: [usize; COLUMNS], out: &mut [[[f64; 8]; COLUMNS]]) {
        let (columns, width) = (columns.map(|place| self.point(place)), self.width);
        let squares = self.takes_products().then(|| Self::move_columns(band, columns));
        let band = &*band;
        fearless_simd::dispatch!(crate::runtime::simd::level(), simd => {
            for (at, out) in out.iter_mut().enumerate() {
                let span = at * width..(at + 1) * width;
                let (mut sums, mut is_trusted) = ([Lanes::splat(simd, 0.0); COLUMNS], false);
                if let Some(squares) = squares {
                    let moved = std::array::from_fn(|at| &band.moved_columns[at * width..][..width]);
                    sums = tile(simd, &band.moved[span.clone()], moved, #[inline(always)] |x, y| x * y);
                    is_trusted = true;
                    for (sum, square) in sums.iter_mut().zip(squares) {
                        let apart = Lanes::from_slice(simd, &band.squares[at]) + square;
                        *sum = apart - *sum * 2.0;
                        is_trusted &= sum.simd_ge(apart * TRUSTED).all_true();
                    }
                }
                if !is_trusted {
                    sums = tile(simd, &band.eights[span], columns, #[inline(always)] |x, y| N::costs(x - y));
                }
                for (out, sum) in out.iter_mut().zip(sums) {
                    *out = if N::TAKES_ROOT { sum.sqrt() } else { sum }.to_array();
                }
            }
        });
    }
}
