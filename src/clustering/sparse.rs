//! Distances between the rows of a sparse matrix.
//!
//! Two points are as far apart as each is from the origin, less what their shared coordinates
//! save. Where that difference would lose digits, it is summed coordinate by coordinate instead.

use std::marker::PhantomData;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashMap;

use super::dense::{Norm, largest, normalize};
use super::distances::{COLUMNS, Distances, TRUSTED};
use crate::input::column::{Column, Number};
use crate::input::domain::Domain;
use crate::runtime::fault::{Fault, Result, require};
use crate::runtime::math::unit_scale;
use crate::runtime::memory;

/// Compressed rows, each with ascending indices.
pub struct SparseRows {
    bounds: Vec<i64>,
    indices: Vec<i64>,
    values: Vec<f64>,
}

fn copied<T: Number>(column: &Column) -> Result<Vec<T>> {
    require(column.width() == 1)?;
    let mut values = memory::zeroed(column.rows())?;
    T::fill(column, 0..column.rows(), 0, &mut values);
    Ok(values)
}

impl SparseRows {
    pub fn new([values, indices, bounds]: [&Column; 3], domain: Domain) -> Result<Self> {
        let rows = SparseRows {
            bounds: copied(bounds)?,
            indices: copied(indices)?,
            values: copied(values)?,
        };
        let ends = (rows.bounds.first(), rows.bounds.last());
        require(ends == (Some(&0), Some(&(rows.values.len() as i64))) && rows.bounds.is_sorted())?;
        require(rows.indices.len() == rows.values.len())?;
        domain.check(values, 0, 0, &rows.values).map(|()| rows)
    }

    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    fn span(&self, row: usize) -> Range<usize> {
        self.bounds[row] as usize..self.bounds[row + 1] as usize
    }

    pub fn row(&self, row: usize) -> impl Iterator<Item = (i64, f64)> + Clone {
        let span = self.span(row);
        self.indices[span.clone()].iter().copied().zip(self.values[span].iter().copied())
    }
}

pub struct Sparse<N> {
    matrix: SparseRows,
    /// For each place: its row, and the cost of its way from the origin.
    points: Vec<(usize, f64)>,
    norm: PhantomData<N>,
}

impl<N: Norm> Sparse<N> {
    /// With `directions`, points get the length 1, and zero is at a right angle to all others.
    pub fn new(mut matrix: SparseRows, places: &[usize], directions: bool) -> Result<Self> {
        require(matrix.count() == places.len())?;
        let scale = if directions { 1.0 } else { unit_scale(largest(&matrix.values)) };
        let mut points = memory::collect(std::iter::repeat_n((0, 0.0), places.len()))?;
        for (row, &place) in places.iter().enumerate() {
            let span = matrix.span(row);
            let values = &mut matrix.values[span];
            values.iter_mut().for_each(|value| *value *= scale);
            let is_aimless = directions && !normalize(values);
            let cost = values.iter().map(|&value| N::cost(value)).sum();
            points[place] = (row, if is_aimless { 1.0 } else { cost });
        }
        Ok(Sparse { matrix, points, norm: PhantomData })
    }

    fn summed_cost(&self, first: usize, second: usize) -> f64 {
        let mut others = self.matrix.row(second).peekable();
        let mut cost = 0.0;
        for (index, value) in self.matrix.row(first) {
            while let Some((_, other)) = others.next_if(|other| other.0 < index) {
                cost += N::cost(other);
            }
            cost += N::cost(value - others.next_if(|other| other.0 == index).map_or(0.0, |o| o.1));
        }
        cost + others.map(|(_, other)| N::cost(other)).sum::<f64>()
    }
}

#[derive(Default)]
pub struct Postings {
    places: Range<usize>,
    /// The band's entries as index, lane and value, ordered by index.
    entries: Vec<(i64, usize, f64)>,
    spans: HashMap<i64, Range<usize>, RandomState>,
}

impl<N: Norm> Distances for Sparse<N> {
    type Band = Postings;

    fn band_len(&self) -> usize {
        512
    }

    fn cost(&self) -> usize {
        self.matrix.values.len() / self.points.len() + 4
    }

    fn load(&self, places: Range<usize>, band: &mut Postings) -> Result<()> {
        band.entries.clear();
        band.spans.clear();
        for (lane, &(row, _)) in self.points[places.clone()].iter().enumerate() {
            memory::reserve(&mut band.entries, self.matrix.span(row).len())?;
            band.entries.extend(self.matrix.row(row).map(|(index, value)| (index, lane, value)));
        }
        band.entries.sort_unstable_by_key(|&(index, lane, _)| (index, lane));
        let bytes = size_of_val(&band.entries[..]);
        band.spans.try_reserve(band.entries.len()).map_err(|_| Fault::TooLarge { bytes })?;
        band.entries.chunk_by(|a, b| a.0 == b.0).fold(0, |start, alike| {
            band.spans.insert(alike[0].0, start..start + alike.len());
            start + alike.len()
        });
        band.places = places;
        Ok(())
    }

    fn fill(
        &self,
        band: &mut Postings,
        columns: [usize; COLUMNS],
        out: &mut [[[f64; 8]; COLUMNS]],
    ) {
        out.fill([[0.0; 8]; COLUMNS]);
        for (column, place) in columns.into_iter().enumerate() {
            let (row, own_cost) = self.points[place];
            for (index, value) in self.matrix.row(row) {
                let Some(span) = band.spans.get(&index) else { continue };
                for &(_, lane, other) in &band.entries[span.clone()] {
                    out[lane / 8][column][lane % 8] += match N::IS_SQUARED {
                        true => 2.0 * value * other,
                        false => value.abs() + other.abs() - (value - other).abs(),
                    };
                }
            }
            for (points, out) in self.points[band.places.clone()].chunks(8).zip(&mut *out) {
                for (&(other, other_cost), out) in points.iter().zip(&mut out[column]) {
                    let apart = own_cost + other_cost;
                    let is_trusted = apart - *out >= TRUSTED * apart && other != row;
                    let cost = if is_trusted { apart - *out } else { self.summed_cost(row, other) };
                    *out = if N::TAKES_ROOT { cost.sqrt() } else { cost };
                }
            }
        }
    }
}
