//! Where each term's fields lie in a table of sums, and how rows are added to them.

use super::reduction::{Reduction, Total};
use crate::input::column::{BLOCK, Block};
use crate::runtime::compensated::{self, Sum};
use crate::runtime::fault::Result;
use crate::runtime::memory;

/// The table starts with the number of rows and their weight.
pub const LEADING_FIELDS: usize = 2;
pub const ONES: &Block<f64> = &[1.0; BLOCK];

pub struct Layout<'a> {
    pub reductions: &'a [Reduction],
    pub fields: usize,
    pub slots: usize,
}

impl<'a> Layout<'a> {
    pub fn new(reductions: &'a [Reduction], slots: usize) -> Result<Self> {
        let fields = LEADING_FIELDS + reductions.iter().map(|r| r.fields()).sum::<usize>();
        memory::table_len::<Sum>(&[fields, slots])?;
        Ok(Layout { reductions, fields, slots })
    }

    /// Each term's reduction and first field.
    pub fn terms(&self) -> impl Iterator<Item = (Reduction, usize)> {
        self.reductions.iter().scan(LEADING_FIELDS, |next, &reduction| {
            *next += reduction.fields();
            Some((reduction, *next - reduction.fields()))
        })
    }

    /// The number and first field of each term that is a spread.
    pub fn spreads(&self) -> impl Iterator<Item = (usize, usize)> {
        let spread =
            |(term, (reduction, field))| (reduction == Reduction::Spread).then_some((term, field));
        self.terms().enumerate().filter_map(spread)
    }

    pub fn add_total(
        &self,
        sums: &mut [Sum],
        (reduction, field): (Reduction, usize),
        total: Total,
    ) {
        match reduction {
            Reduction::Sum | Reduction::Cospread => sums[field].add(total[0]),
            Reduction::Max => raise(&mut sums[field], total[1]),
            Reduction::Spread => (0..2).for_each(|at| sums[field + 1 + at].add(total[at])),
        }
    }

    /// Adds a block to the only slot, by vector sums.
    pub fn add_block(
        &self,
        sums: &mut [Sum],
        len: usize,
        values: &[Block<f64>],
        weights: Option<&[f64]>,
        centres: &[f64],
    ) {
        macro_rules! weighted_sums {
            ($values:expr, |$x:ident| [$($term:expr),*]) => {
                match weights {
                    None => block_sums!($values, $values, |$x, _| [$($term),*]),
                    Some(weights) => block_sums!($values, weights, |$x, weight| [$($term * weight),*]),
                }
            };
        }
        sums[0].add(len as f64);
        sums[1].add(weights.map_or(len as f64, compensated::sum));
        let all_values = values;
        for (term, place) in self.terms().enumerate() {
            let values = &values[term][..len];
            let total = match place.0 {
                Reduction::Sum => [weighted_sums!(values, |x| [x])[0], 0.0],
                Reduction::Max => [0.0, largest(values, weights)],
                Reduction::Spread => {
                    let centre = centres[term];
                    weighted_sums!(values, |x| [x - centre, (x - centre) * (x - centre)])
                }
                Reduction::Cospread => {
                    let mut products = [0.0; BLOCK];
                    vectorized!({
                        let centres = [centres[term - 2], centres[term - 1]];
                        let pairs = all_values[term - 2].iter().zip(&all_values[term - 1]);
                        for (product, (a, b)) in products.iter_mut().zip(pairs) {
                            *product = (a - centres[0]) * (b - centres[1]);
                        }
                    });
                    [weighted_sums!(&products[..len], |x| [x])[0], 0.0]
                }
            };
            self.add_total(sums, place, total);
        }
    }

    /// Calls `add` with each field that is a sum, and what each row of a block adds to it before
    /// weighting. Raises the maxima in `[slot, field]` itself.
    pub fn each_field(
        &self,
        sums: &mut [Sum],
        (slots, weights): (&[u32], Option<&[f64]>),
        values: &[Block<f64>],
        centres: &[f64],
        mut add: impl FnMut(&mut [Sum], usize, &Block<f64>),
    ) {
        for (term, (reduction, field)) in self.terms().enumerate() {
            let rows = slots.iter().map(|&slot| slot as usize).zip(&values[term]);
            match reduction {
                Reduction::Sum => add(sums, field, &values[term]),
                Reduction::Max => rows
                    .zip(weights.unwrap_or(ONES))
                    .filter(|(_, weight)| **weight != 0.0)
                    .for_each(|((slot, &value), _)| {
                        raise(&mut sums[slot * self.fields + field], value)
                    }),
                Reduction::Spread => {
                    let mut distances = [0.0; BLOCK];
                    for (distance, (slot, value)) in distances.iter_mut().zip(rows) {
                        *distance = value - centres[slot * self.reductions.len() + term];
                    }
                    add(sums, field + 1, &distances);
                    distances.iter_mut().for_each(|distance| *distance *= *distance);
                    add(sums, field + 2, &distances);
                }
                Reduction::Cospread => {
                    let mut products = [0.0; BLOCK];
                    let pairs = values[term - 2].iter().zip(&values[term - 1]);
                    for ((product, (slot, _)), (a, b)) in products.iter_mut().zip(rows).zip(pairs) {
                        let at = slot * self.reductions.len() + term;
                        *product = (a - centres[at - 2]) * (b - centres[at - 1]);
                    }
                    add(sums, field, &products);
                }
            }
        }
    }

    /// Adds each row of a block to its slot in `[slot, field]`.
    pub fn add_rows(
        &self,
        sums: &mut [Sum],
        (slots, weights): (&[u32], Option<&[f64]>),
        values: &[Block<f64>],
        centres: &[f64],
    ) {
        let rows =
            || slots.iter().map(|&slot| slot as usize * self.fields).zip(weights.unwrap_or(ONES));
        for (first, &weight) in rows() {
            sums[first].add_roughly(1.0);
            sums[first + 1].add(weight);
        }
        self.each_field(sums, (slots, weights), values, centres, |sums, field, values| {
            for ((first, weight), value) in rows().zip(values) {
                sums[first + field].add(value * weight);
            }
        });
    }

    pub fn merge(&self, total: &mut [Sum], other: &[Sum]) {
        for (total, other) in total.chunks_mut(self.fields).zip(other.chunks(self.fields)) {
            (0..LEADING_FIELDS).for_each(|field| total[field].merge(other[field]));
            for (reduction, first) in self.terms() {
                match reduction {
                    Reduction::Max => raise(&mut total[first], other[first].value()),
                    _ => (first..first + reduction.fields())
                        .for_each(|field| total[field].merge(other[field])),
                }
            }
        }
    }
}

fn raise(maximum: &mut Sum, value: f64) {
    *maximum = Sum::new(maximum.value().max(value));
}

fn largest(values: &[f64], weights: Option<&[f64]>) -> f64 {
    let rows = values.iter().zip(weights.unwrap_or(ONES));
    // Non-negative floats are ordered like their bits, and an integer maximum vectorises.
    let bits =
        |(value, &weight): (&f64, &f64)| if weight == 0.0 { 0 } else { value.to_bits() as i64 };
    f64::from_bits(vectorized!(rows.map(bits).fold(0, i64::max)) as u64)
}
