//! Bootstrap replicates. A replicate reweights what was prepared once; no row moves.

use std::ops::Range;

use crate::input::column::BLOCK;
use crate::ranking::order::Ranked;
use crate::ranking::sweep::{Feed, Mass, Sweep};
use crate::ranking::sweeps::areas::{AREA_FIELDS, Areas, Wanted};
use crate::ranking::sweeps::quantile::Quantile;
use crate::runtime::compensated::{self, Sum};
use crate::runtime::fault::{Result, require};
use crate::runtime::random::Random;
use crate::runtime::{memory, parallel};

/// How units, which are rows or clusters, are drawn.
pub struct Design {
    /// Units are numbered stratum by stratum. These are the sizes.
    pub strata: Vec<usize>,
    pub seed: u64,
    /// A replicate's draws depend on its number and the seed alone.
    pub replicates: Range<usize>,
}

impl Design {
    pub fn units(&self) -> usize {
        self.strata.iter().sum()
    }

    /// How often each unit is drawn. Reaching 256 has a chance below 1e-500.
    pub fn draw<'b>(&self, replicate: usize, buffer: &'b mut Vec<u8>) -> Result<&'b [u8]> {
        let counts = memory::scratch(buffer, self.units())?;
        counts.fill(0);
        let mut random = Random::new(self.seed, replicate as u64);
        let mut rest = &mut *counts;
        for &size in &self.strata {
            let (stratum, later) = rest.split_at_mut(size);
            let mut count = |unit: usize| stratum[unit] = stratum[unit].wrapping_add(1);
            (0..size / 2).for_each(|_| random.two_below(size).into_iter().for_each(&mut count));
            (0..size % 2).for_each(|_| count(random.below(size)));
            rest = later;
        }
        Ok(counts)
    }

    /// The table `[replicate, field]`, each row filled from that replicate's draws.
    fn each_replicate<S: Default>(
        &self,
        fields: usize,
        fill: impl Fn(&[u8], &mut S, &mut [f64]) -> Result<()> + Sync,
    ) -> Result<Vec<f64>> {
        require(fields > 0)?;
        let mut table = memory::table(&[self.replicates.len(), fields])?;
        let size = (1usize << 16).div_ceil(self.units().max(1));
        let tasks = parallel::split(self.replicates.clone(), size)
            .zip(table.chunks_mut(size.saturating_mul(fields)));
        parallel::map(tasks, |(replicates, table), (counts, state): &mut (Vec<u8>, S)| {
            let mut rows = replicates.zip(table.chunks_mut(fields));
            rows.try_for_each(|(replicate, row)| fill(self.draw(replicate, counts)?, state, row))
        })?;
        Ok(table)
    }

    /// Sums `[field, unit]` over the drawn units.
    pub fn sums(&self, table: &[f64]) -> Result<Vec<f64>> {
        let units = self.units();
        require(units > 0 && table.len().is_multiple_of(units))?;
        self.each_replicate(table.len() / units, |counts, (), out| {
            let mut sums = vec![Sum::default(); out.len()];
            let mut weights = [0.0; 4 * BLOCK];
            for block in parallel::split(0..units, weights.len()) {
                let drawn = &counts[block.clone()];
                vectorized!(
                    weights.iter_mut().zip(drawn).for_each(|(weight, &n)| *weight = n.into())
                );
                for (sum, field) in sums.iter_mut().zip(table.chunks(units)) {
                    sum.add(compensated::dot(&field[block.clone()], &weights));
                }
            }
            out.iter_mut().zip(sums).for_each(|(out, sum)| *out = sum.value());
            Ok(())
        })
    }

    /// The weight that each of `cells` receives.
    pub fn cells(&self, entries: &Entries, cells: usize) -> Result<Vec<f64>> {
        entries.require_within(self.units(), cells)?;
        self.each_replicate(cells, |counts, (), out| {
            entries.add_to(out, counts);
            Ok(())
        })
    }

    /// The fields of `Areas`. Entries are rows from the highest score down, and a row's cell is
    /// its block of ties, plus `blocks` if it is positive.
    pub fn areas(&self, entries: &Entries, blocks: usize, wanted: Wanted) -> Result<Vec<f64>> {
        entries.require_within(self.units(), 2 * blocks)?;
        self.each_replicate(AREA_FIELDS, |counts, masses: &mut Vec<f64>, out| {
            let masses = memory::scratch(masses, 2 * blocks)?;
            masses.fill(0.0);
            entries.add_to(masses, counts);
            let (negative, positive) = masses.split_at(blocks);
            let sum = compensated::sum;
            let mut feed = Feed::new(
                Mass::default(),
                Mass { positive: sum(positive), negative: sum(negative) },
            );
            let mut areas = Areas::new(&wanted);
            for (positive, negative) in positive.chunks(BLOCK).zip(negative.chunks(BLOCK)) {
                feed.push(&mut areas, &[0; BLOCK][..positive.len()], positive, negative)?;
            }
            out.copy_from_slice(&areas.fields());
            Ok(())
        })
    }

    /// The places of the rows just below and above a quantile, or NaN if they have no weight.
    /// `units` and `weights` are those of the rows, from the highest value down.
    pub fn quantiles(
        &self,
        units: &[u32],
        weights: Option<&[f64]>,
        level: f64,
    ) -> Result<Vec<f64>> {
        let count = self.units();
        require(units.iter().all(|&unit| (unit as usize) < count))?;
        require(weights.is_none_or(|weights| weights.len() == units.len()))?;
        let mass = |negative| Mass { positive: 0.0, negative };
        self.each_replicate(2, |counts, masses: &mut Vec<f64>, out| {
            let drawn = |row: usize| {
                f64::from(counts[units[row] as usize]) * weights.map_or(1.0, |weights| weights[row])
            };
            let masses = memory::scratch(masses, units.len().div_ceil(BLOCK))?;
            for (mass, rows) in masses.iter_mut().zip(parallel::split(0..units.len(), BLOCK)) {
                *mass = match weights {
                    None => units[rows]
                        .iter()
                        .map(|&u| u32::from(counts[u as usize]))
                        .sum::<u32>()
                        .into(),
                    Some(_) => rows.map(drawn).sum(),
                };
            }
            let (total, mut above) = (mass(compensated::sum(masses)), Sum::default());
            let mut quantile = Quantile::new(level);
            for (&own, rows) in masses.iter().zip(parallel::split(0..units.len(), BLOCK)) {
                if own > 0.0 && quantile.needs(mass(above.value()), mass(own), total) {
                    let places: Vec<i64> = rows.clone().map(|row| row as i64).collect();
                    let weights: Vec<f64> = rows.map(drawn).collect();
                    let mut feed = Feed::new(mass(above.value()), total);
                    feed.push(&mut quantile, &places, &[0.0; BLOCK][..places.len()], &weights)?;
                }
                above.add(own);
            }
            out.copy_from_slice(
                &quantile.keys().map_or([f64::NAN; 2], |keys| keys.map(|key| key as f64)),
            );
            Ok(())
        })
    }
}

/// For each row, its unit and the cell that its weight goes to.
pub struct Entries {
    pub places: Vec<[u32; 2]>,
    pub weights: Option<Vec<f64>>,
}

impl Entries {
    /// The entries and the number of blocks for `Design::areas`.
    pub fn ranked(
        rows: &[Ranked],
        units: &[i64],
        weights: Option<&[f64]>,
        wanted: Wanted,
    ) -> Result<(Self, usize)> {
        let mut places = memory::zeroed::<[u32; 2]>(rows.len())?;
        let mut blocks = 0;
        let mut last_class = None;
        let mut place = places.iter_mut();
        for tied in rows.chunk_by(|a, b| a.block == b.block) {
            // Neighbouring blocks of one class are one straight piece of the ROC curve. Of the
            // precision-recall curve, only negative ones are.
            let class =
                tied.iter().all(|row| row.positive == tied[0].positive).then_some(tied[0].positive);
            let joins = class.is_some_and(|positive| !(positive && wanted.precision))
                && class == last_class;
            blocks += usize::from(!joins);
            last_class = class;
            for (row, place) in tied.iter().zip(&mut place) {
                *place = [units[row.row as usize] as u32, blocks as u32 - 1];
            }
        }
        for (row, place) in rows.iter().zip(&mut places) {
            place[1] += u32::from(row.positive) * blocks as u32;
        }
        let in_order = |weights: &[f64]| {
            let mut ordered = memory::zeroed(rows.len())?;
            ordered.iter_mut().zip(rows).for_each(|(out, row)| *out = weights[row.row as usize]);
            Ok(ordered)
        };
        Ok((Entries { places, weights: weights.map(in_order).transpose()? }, blocks))
    }

    fn require_within(&self, units: usize, cells: usize) -> Result<()> {
        require(self.weights.as_ref().is_none_or(|weights| weights.len() == self.places.len()))?;
        require(
            self.places
                .iter()
                .all(|&[unit, cell]| (unit as usize) < units && (cell as usize) < cells),
        )
    }

    fn add_to(&self, cells: &mut [f64], counts: &[u8]) {
        // Looking a count up is quicker than converting it.
        let as_float: [f64; 256] = std::array::from_fn(|count| count as f64);
        let drawn = |unit: u32| as_float[usize::from(counts[unit as usize])];
        let places = &self.places[..];
        match &self.weights {
            None => interleaved(places.len(), |row| {
                cells[places[row][1] as usize] += drawn(places[row][0])
            }),
            Some(weights) => interleaved(places.len(), |row| {
                cells[places[row][1] as usize] += drawn(places[row][0]) * weights[row];
            }),
        }
    }
}

/// Visits four parts of the rows in turn, since neighbours add to one cell and would wait for
/// each other.
#[inline(always)]
fn interleaved(rows: usize, mut visit: impl FnMut(usize)) {
    let quarter = rows / 4;
    for row in 0..quarter {
        (0..4).for_each(|part| visit(part * quarter + row));
    }
    (4 * quarter..rows).for_each(visit);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_stratum_keeps_its_size() {
        let design = Design { strata: vec![3, 0, 100], seed: 7, replicates: 0..20 };
        let table: Vec<f64> = (0..206).map(|i| f64::from(!(3..106).contains(&i))).collect();
        assert_eq!(design.sums(&table).unwrap(), [3.0, 100.0].repeat(20));
    }

    #[test]
    fn neighbouring_seeds_share_no_replicate() {
        let draws = |seed| {
            let design = Design { strata: vec![64], seed, replicates: 0..0 };
            (0..50).map(move |replicate| design.draw(replicate, &mut Vec::new()).unwrap().to_vec())
        };
        let all: std::collections::HashSet<_> = draws(0).chain(draws(1)).collect();
        assert_eq!(all.len(), 100);
    }
}
