//! Silhouettes from the distances of all pairs. Each is computed once, and none is kept.
//!
//! Points are ordered by cluster and cut into *bands*: each is a part of one cluster, or some whole
//! clusters. A task measures one band against itself and all later points. That settles what those
//! points are to the band, and hands back what the band is to them.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::distances::{COLUMNS, Distances, each_column};
use super::members::Members;
use crate::runtime::compensated::across;
use crate::runtime::fault::Result;
use crate::runtime::lanes::{Lanes, only_rows};
use crate::runtime::{memory, parallel};

/// Simple steps that are worth waking a thread for.
const TASK_COST: usize = 1 << 17;

struct Band {
    places: Range<usize>,
    clusters: Range<usize>,
}

fn bands(members: &Members, most: usize) -> Result<Vec<Band>> {
    let mut bands = Vec::<Band>::new();
    let mut is_open = false;
    for cluster in 0..members.count() {
        let places = members.places_of(cluster);
        match bands.last_mut() {
            Some(last) if is_open && last.places.len() + places.len() <= most => {
                (last.places.end, last.clusters.end) = (places.end, cluster + 1);
            }
            _ => {
                let count = places.len().div_ceil(most);
                memory::reserve(&mut bands, count)?;
                let parts = parallel::split(places.clone(), places.len().div_ceil(8 * count) * 8);
                bands.extend(parts.map(|places| Band { places, clusters: cluster..cluster + 1 }));
                is_open = count == 1;
            }
        }
    }
    Ok(bands)
}

struct Measured {
    /// For each point of the band: its summed distance to its own cluster from the band's start
    /// on, and its mean distance to the nearest of the other clusters from there on.
    own: Vec<f64>,
    nearest: Vec<f64>,
    /// For each later point: its summed distance to a band of one cluster, or else its mean
    /// distance to the nearest cluster in the band.
    later: Vec<f64>,
}

fn measure<D: Distances>(
    points: &D,
    members: &Members,
    Band { places, clusters }: &Band,
    band: &mut D::Band,
    interrupt: &parallel::Interrupt,
) -> Result<Measured> {
    points.load(places.clone(), band)?;
    let (len, first) = (places.len(), places.start);
    let lanes_of = |cluster: usize| {
        let all = members.places_of(cluster);
        all.start.max(first) - first..all.end.min(places.end) - first
    };
    let (mut own, mut nearest) = (vec![0.0; len], vec![f64::INFINITY; len]);
    let mut later = memory::zeroed::<f64>(members.points() - places.end)?;
    let mut sums = vec![[0.0; 8]; len.div_ceil(8)];
    let mut cluster = clusters.start;
    let between_checks = ((1 << 24) / (len * points.cost())).max(1).next_multiple_of(COLUMNS);
    for (number, columns) in parallel::split(first..members.points(), between_checks).enumerate() {
        if number > 0 {
            interrupt.checkpoint()?;
        }
        fearless_simd::dispatch!(crate::runtime::simd::level(), simd => {
            each_column(points, (band, len), columns, #[inline(always)] |place, distances| {
                let mut total = Lanes::splat(simd, 0.0);
                for (at, (sums, filled)) in sums.iter_mut().zip(distances.filled).enumerate() {
                    let eight = Lanes::from_slice(simd, &filled[distances.column]);
                    *sums = (Lanes::from_slice(simd, sums) + eight).to_array();
                    total += only_rows((len - 8 * at).min(8), eight, 0.0);
                }
                if place >= places.end {
                    let mean = |cluster| {
                        let sum: f64 = lanes_of(cluster).map(|lane| distances.lane(lane)).sum();
                        sum / members.size(cluster)
                    };
                    later[place - places.end] = match clusters.len() {
                        1 => across(total),
                        _ => clusters.clone().map(mean).fold(f64::INFINITY, f64::min),
                    };
                }
                if place + 1 == members.starts[cluster + 1] {
                    let (sums, size) = (sums.as_flattened_mut(), members.size(cluster));
                    if clusters.contains(&cluster) {
                        for lane in lanes_of(cluster) {
                            own[lane] = std::mem::replace(&mut sums[lane], f64::INFINITY);
                        }
                    }
                    for (nearest, sum) in nearest.iter_mut().zip(&*sums) {
                        *nearest = nearest.min(sum / size);
                    }
                    sums.fill(0.0);
                    cluster += 1;
                }
            })
        });
    }
    Ok(Measured { own, nearest, later })
}

/// The silhouette of each row, whose point is at its entry of `places`.
pub fn silhouettes<D: Distances>(
    points: &D,
    members: &Members,
    places: &[usize],
) -> Result<Vec<f64>> {
    let (count, bands) = (members.points(), bands(members, points.band_len())?);
    let mut own = memory::zeroed::<f64>(count)?;
    let mut nearest = memory::collect(std::iter::repeat_n(f64::INFINITY, count))?;
    // Each point's summed distance to the bands so far of a cluster that has more to come.
    let mut carried = memory::zeroed::<f64>(count)?;
    let mut absorb = |Band { places, clusters }: &Band, found: Measured| {
        for (lane, place) in places.clone().enumerate() {
            own[place] += found.own[lane];
            nearest[place] = nearest[place].min(found.nearest[lane]);
        }
        let end = members.starts[clusters.end];
        let (same, others) = found.later.split_at(end - places.end);
        own[places.end..].iter_mut().zip(same).for_each(|(own, sum)| *own += sum);
        carried[end..].iter_mut().zip(others).for_each(|(carried, sum)| *carried += sum);
        if places.end == end {
            let size = if clusters.len() == 1 { members.size(clusters.start) } else { 1.0 };
            for (nearest, carried) in nearest[end..].iter_mut().zip(&mut carried[end..]) {
                *nearest = nearest.min(std::mem::take(carried) / size);
            }
        }
    };
    let band_cost = points.band_len().saturating_mul(count).saturating_mul(points.cost());
    let interrupt = parallel::Interrupt::default();
    parallel::in_order(
        bands.chunks(TASK_COST.div_ceil(band_cost)),
        |bands, loaded| {
            let measured = |band| Ok((band, measure(points, members, band, loaded, &interrupt)?));
            bands.iter().map(measured).collect::<Result<Vec<_>>>()
        },
        |found| {
            found.into_iter().for_each(|(band, measured)| absorb(band, measured));
            Ok(())
        },
    )?;
    let of_row =
        |(row, &place): (usize, &usize)| members.silhouette(row, own[place], nearest[place]);
    memory::collect(places.iter().enumerate().map(of_row))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::clustering::dense::{Dense, Manhattan};
    use crate::input::column::Column;
    use crate::runtime::fault::Argument::Truth;
    use crate::runtime::random::Random;

    #[test]
    fn bands_of_every_kind_agree_with_the_definition() {
        let mut random = Random::new(0, 0);
        let sizes = [1, 3, 300, 2, 127, 1, 129, 5];
        let codes: Vec<i64> = (0..8).flat_map(|code| vec![code; sizes[code as usize]]).collect();
        let line: Vec<f64> = codes.iter().map(|_| random.below(1000) as f64).collect();
        let members = Members::new(&Column::from_slice(&codes, 1, Truth), 8).unwrap();
        let points = Dense::<Manhattan>::new(line.clone(), 1);
        let found = silhouettes(&points, &members, &members.places().unwrap()).unwrap();
        for (row, &code) in codes.iter().enumerate() {
            let sum = |c| members.places_of(c).map(|at| (line[at] - line[row]).abs()).sum::<f64>();
            let others = (0..8).filter(|&c| c != code as usize).map(|c| sum(c) / members.size(c));
            let nearest = others.fold(f64::INFINITY, f64::min);
            assert_eq!(found[row], members.silhouette(row, sum(code as usize), nearest));
        }
    }
}
