//! Silhouettes from distances that are given. Each row is read for itself, so they need not be
//! symmetric.

use super::members::Members;
use super::sparse::SparseRows;
use crate::input::column::{Column, rows_at_once};
use crate::input::domain::Domain;
use crate::runtime::fault::{Fault, Result, require};
use crate::runtime::{memory, parallel};

/// Keeps sums of the largest floats finite, and is exact for any distance above 1e-298.
const SCALE: f64 = 1.0 / (1u64 << 32) as f64;

fn joined(parts: Vec<Vec<f64>>, len: usize) -> Result<Vec<f64>> {
    let mut all = Vec::new();
    memory::reserve(&mut all, len)?;
    all.extend(parts.into_iter().flatten());
    Ok(all)
}

/// For the points from `first_row` on, given their distances to all points.
pub fn of_dense(distances: &Column, first_row: usize, members: &Members) -> Result<Vec<f64>> {
    let (rows, width) = (distances.rows(), distances.width());
    require(width == members.points() && first_row.saturating_add(rows) <= width)?;
    let task = |task: std::ops::Range<usize>, buffer: &mut Vec<f64>| {
        // An addition waits for the last one to the same sum, so each comes in four copies.
        let mut sums = memory::zeroed::<[f64; 4]>(members.count())?;
        let mut found = Vec::new();
        memory::reserve(&mut found, task.len())?;
        for rows in parallel::split(task, rows_at_once(width).max(8)) {
            let lines = Domain::NON_NEGATIVE.read_rows(distances, rows.clone(), buffer)?;
            for (row, line) in (first_row + rows.start..).zip(lines.chunks_exact(width)) {
                for (at, (&cluster, distance)) in members.clusters.iter().zip(line).enumerate() {
                    sums[cluster as usize][at % 4] += distance * SCALE;
                }
                let (mut own, mut nearest) = (0.0, f64::INFINITY);
                for (cluster, copies) in sums.iter_mut().enumerate() {
                    let sum: f64 = std::mem::take(copies).iter().sum();
                    match cluster == members.clusters[row] as usize {
                        true => own = sum,
                        false => nearest = nearest.min(sum / members.size(cluster)),
                    }
                }
                found.push(members.silhouette(row, own, nearest));
            }
        }
        Ok(found)
    };
    joined(parallel::map(parallel::tasks(rows, width, 0), task)?, rows)
}

/// A distance that is not stored is zero.
pub fn of_sparse(distances: &SparseRows, members: &Members) -> Result<Vec<f64>> {
    require(distances.count() == members.points())?;
    let mut sums = memory::zeroed::<f64>(members.count())?;
    let (mut found, mut reached) = (memory::zeroed(members.points())?, Vec::new());
    memory::reserve(&mut reached, members.count())?;
    for (row, found) in found.iter_mut().enumerate() {
        if row % 256 == 255 {
            parallel::checkpoint()?;
        }
        let own_cluster = members.clusters[row] as usize;
        for (index, distance) in distances.row(row).filter(|entry| entry.1 * SCALE > 0.0) {
            let cluster =
                *members.clusters.get(index as usize).ok_or(Fault::Inconsistent)? as usize;
            if sums[cluster] == 0.0 && cluster != own_cluster {
                reached.push(cluster);
            }
            sums[cluster] += distance * SCALE;
        }
        let start = if reached.len() + 1 == members.count() { f64::INFINITY } else { 0.0 };
        let means = reached.drain(..).map(|at| std::mem::take(&mut sums[at]) / members.size(at));
        let nearest = means.fold(start, f64::min);
        *found = members.silhouette(row, std::mem::take(&mut sums[own_cluster]), nearest);
    }
    Ok(found)
}
