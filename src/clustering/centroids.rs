//! Scores that need each cluster's centre and spread, and no pairs of points.

use std::ops::Range;

use super::dense::{Dense, Euclidean, Norm, Squared, each_point, normalize, scale_of};
use super::distances::{Distances, each_column};
use super::members::Members;
use crate::input::column::Column;
use crate::input::domain::Domain;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Argument::Truth;
use crate::runtime::fault::{Result, require};
use crate::runtime::{memory, parallel};

/// Centres that are closer than this share of their spreads differ by rounding alone.
const COINCIDENT: f64 = 1e-13;

/// A centre is the cluster's first point plus an offset. Kept apart, they are as accurate far
/// from the origin as near it. Tables are `[cluster, coordinate]`.
struct Centres {
    width: usize,
    anchors: Vec<f64>,
    offsets: Vec<f64>,
    /// For each cluster, the mean distance to its centre and the mean square of that.
    spreads: Vec<[f64; 2]>,
}

/// Fills a table with `fields` means for each cluster. `add` adds one point to its cluster's sums.
fn means(
    matrix: &Column,
    members: &Members,
    fields: usize,
    add: impl Fn(usize, &[f64], &mut [f64]) + Sync,
) -> Result<Vec<f64>> {
    let len = members.count().saturating_mul(fields);
    let mut totals = memory::zeroed::<Sum>(len)?;
    let fill = |rows, buffer: &mut Vec<f64>| {
        let mut sums = memory::zeroed::<f64>(len)?;
        each_point(
            matrix,
            rows,
            buffer,
            #[inline(always)]
            |row, point| {
                let cluster = members.clusters[row] as usize;
                add(cluster, point, &mut sums[cluster * fields..][..fields]);
            },
        )?;
        Ok(sums)
    };
    parallel::in_order(parallel::tasks(matrix.rows(), matrix.width(), len), fill, |sums| {
        totals.iter_mut().zip(sums).for_each(|(total, sum)| total.add(sum));
        Ok(())
    })?;
    let mean = |(at, total): (usize, &Sum)| total.value() / members.size(at / fields);
    memory::collect(totals.iter().enumerate().map(mean))
}

/// The squared distance from a point times `scale` to an anchor plus an offset.
#[inline(always)]
fn squared_distance(point: &[f64], scale: f64, anchor: &[f64], offset: &[f64]) -> f64 {
    let square =
        |value: f64, anchor: f64, offset: f64| Squared::cost(value * scale - anchor - offset);
    let [(points, last), (anchors, last_anchors), (offsets, last_offsets)] =
        [point, anchor, offset].map(<[f64]>::as_chunks::<4>);
    let mut sums = [0.0; 4];
    for ((point, anchor), offset) in points.iter().zip(anchors).zip(offsets) {
        (0..4).for_each(|at| sums[at] += square(point[at], anchor[at], offset[at]));
    }
    let rest = last.iter().zip(last_anchors).zip(last_offsets);
    rest.fold((sums[0] + sums[2]) + (sums[1] + sums[3]), |sum, ((&v, &a), &o)| {
        sum + square(v, a, o)
    })
}

impl Centres {
    fn of(matrix: &Column, scale: f64, members: &Members) -> Result<Self> {
        require(matrix.rows() == members.points() && matrix.width() > 0)?;
        let (width, count) = (matrix.width(), members.count());
        let span = |cluster: usize| cluster * width..(cluster + 1) * width;
        let mut anchors = memory::zeroed::<f64>(count.saturating_mul(width))?;
        let (mut seen, mut buffer) = (memory::zeroed::<bool>(count)?, Vec::new());
        let rows = members.clusters.iter().enumerate();
        let firsts = rows.filter(|&(_, &at)| !std::mem::replace(&mut seen[at as usize], true));
        for (row, &cluster) in firsts.take(count) {
            let point: &[f64] = matrix.read_rows(row..row + 1, &mut buffer)?;
            anchors[span(cluster as usize)].iter_mut().zip(point).for_each(|(a, x)| *a = x * scale);
        }
        let offsets = means(
            matrix,
            members,
            width,
            #[inline(always)]
            |cluster, point, sums| {
                for ((sum, value), anchor) in
                    sums.iter_mut().zip(point).zip(&anchors[span(cluster)])
                {
                    *sum += value * scale - anchor;
                }
            },
        )?;
        let spreads = means(
            matrix,
            members,
            2,
            #[inline(always)]
            |cluster, point, sums| {
                let (anchor, offset) = (&anchors[span(cluster)], &offsets[span(cluster)]);
                let square = squared_distance(point, scale, anchor, offset);
                sums[0] += square.sqrt();
                sums[1] += square;
            },
        )?;
        let spreads = memory::collect(spreads.as_chunks().0.iter().copied())?;
        Ok(Centres { width, anchors, offsets, spreads })
    }

    /// The corner of the anchors' bounding box that is nearest to the origin. Moving the origin
    /// there makes no anchor larger.
    fn corner(&self) -> Vec<f64> {
        let mut corner = self.anchors[..self.width].to_vec();
        for anchor in self.anchors.chunks_exact(self.width) {
            for (corner, &value) in corner.iter_mut().zip(anchor) {
                *corner = value.clamp(corner.min(0.0), corner.max(0.0));
            }
        }
        corner
    }

    /// The centres as seen from `origin`.
    fn points<N: Norm>(&self, origin: &[f64]) -> Result<Dense<N>> {
        let moved = |at: usize| (self.anchors[at] - origin[at % self.width]) + self.offsets[at];
        Ok(Dense::new(memory::collect((0..self.anchors.len()).map(moved))?, self.width))
    }
}

/// For each of `points`, folds `start` with its distance to each of `centres`.
/// `fold` takes the value so far, the point's number, the centre's number and their distance.
fn fold_centres<N: Norm>(
    points: &Dense<N>,
    centres: &Dense<N>,
    start: f64,
    fold: impl Fn(f64, usize, usize, f64) -> f64 + Sync,
) -> Result<Vec<f64>> {
    let [rows, count] = [points, centres].map(|all| all.values.len() / all.width);
    let mut found = memory::collect(std::iter::repeat_n(start, rows))?;
    let band_len = points.band_len();
    let task_len = ((1 << 17) / (count * points.cost())).max(1).next_multiple_of(band_len);
    let task = |(rows, found): (Range<usize>, &mut [f64]), band: &mut _| {
        for (rows, found) in parallel::split(rows, band_len).zip(found.chunks_mut(band_len)) {
            points.load(rows.clone(), band)?;
            each_column(centres, (band, rows.len()), 0..count, |centre, distances| {
                for (lane, found) in found.iter_mut().enumerate() {
                    *found = fold(*found, rows.start + lane, centre, distances.lane(lane));
                }
            });
        }
        Ok(())
    };
    parallel::map(parallel::split(0..rows, task_len).zip(found.chunks_mut(task_len)), task)?;
    Ok(found)
}

/// The sums of squares between the clusters and within them, on one arbitrary scale.
pub fn dispersions(matrix: &Column, members: &Members) -> Result<[f64; 2]> {
    let centres = Centres::of(matrix, scale_of(matrix)?, members)?;
    let points = centres.points::<Squared>(&centres.corner())?;
    let weighted = |term: &dyn Fn(usize) -> f64| {
        Sum::of((0..members.count()).map(|cluster| members.size(cluster) * term(cluster))).value()
    };
    let between = (0..points.width).map(|axis| {
        let from_first = |cluster| points.point(cluster)[axis] - points.point(0)[axis];
        let mean = weighted(&from_first) / members.points() as f64;
        weighted(&|cluster| Squared::cost(from_first(cluster) - mean))
    });
    Ok([Sum::of(between).value(), weighted(&|cluster| centres.spreads[cluster][1])])
}

/// The mean over clusters of their greatest likeness to another: two spreads over their distance.
pub fn davies_bouldin(matrix: &Column, members: &Members) -> Result<f64> {
    let centres = Centres::of(matrix, scale_of(matrix)?, members)?;
    let points = centres.points::<Euclidean>(&centres.corner())?;
    let worst = fold_centres(&points, &points, 0.0, |worst, first, second, distance| {
        let spread = centres.spreads[first][0] + centres.spreads[second][0];
        if distance > COINCIDENT * spread { worst.max(spread / distance) } else { worst }
    })?;
    Ok(Sum::of(worst).value() / members.count() as f64)
}

/// Silhouettes by cosine distance, which is half the squared distance between directions. The mean
/// of that over a cluster follows from its centre and spread, so no pairs are needed.
pub fn cosine_silhouettes(matrix: &Column, members: &Members) -> Result<Vec<f64>> {
    require(matrix.rows() == members.points() && matrix.width() > 0)?;
    Domain::FINITE.check_all(matrix)?;
    let mut points = Dense::<Squared>::gathered(matrix, 1.0, |row| row)?;
    // A zero is at a right angle to every other point, as if it had length 1 on an axis of its own.
    let directions = points.values.chunks_exact_mut(points.width);
    let is_zero = memory::collect(directions.map(|point| f64::from(!normalize(point))))?;
    let centres =
        Centres::of(&Column::from_slice(&points.values, points.width, Truth), 1.0, members)?;
    let zeros = means(&Column::from_slice(&is_zero, 1, Truth), members, 1, |_, zero, sums| {
        sums[0] += zero[0];
    })?;
    let mean_distance = |row: usize, cluster: usize, to_centre: f64| {
        to_centre + centres.spreads[cluster][1] + is_zero[row] + zeros[cluster]
    };
    let centre_points = centres.points(&vec![0.0; points.width])?;
    let nearest =
        fold_centres(&points, &centre_points, f64::INFINITY, |least, row, cluster, d| {
            let is_own = cluster == members.clusters[row] as usize;
            if is_own { least } else { least.min(mean_distance(row, cluster, d)) }
        })?;
    memory::collect(nearest.into_iter().enumerate().map(|(row, nearest)| {
        let cluster = members.clusters[row] as usize;
        let [anchor, offset] = [&centres.anchors, &centres.offsets]
            .map(|all| &all[cluster * points.width..][..points.width]);
        let to_centre = squared_distance(points.point(row), 1.0, anchor, offset);
        let own = members.size(cluster) * mean_distance(row, cluster, to_centre);
        members.silhouette(row, own - 2.0 * is_zero[row], nearest)
    }))
}
