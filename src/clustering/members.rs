//! Which cluster each point is in.

use std::ops::Range;

use crate::input::column::{BLOCK, Column};
use crate::input::labels::Window;
use crate::runtime::fault::{Result, require};
use crate::runtime::{memory, parallel};

/// Clusters, of which none is empty. A point's *place* is its number when points are ordered by
/// cluster.
pub struct Members {
    /// The cluster of each row.
    pub clusters: Vec<u32>,
    /// The place at which each cluster starts, and then the number of points.
    pub starts: Vec<usize>,
}

impl Members {
    pub fn new(codes: &Column, count: usize) -> Result<Self> {
        require(codes.width() == 1 && (1..=codes.rows().min(1 << 30)).contains(&count))?;
        let mut clusters = memory::zeroed::<u32>(codes.rows())?;
        let mut starts = memory::zeroed::<usize>(count + 1)?;
        for block in parallel::split(0..codes.rows(), BLOCK) {
            let clusters = &mut clusters[block.clone()];
            Window::from_zero(count).read_into(codes, block, clusters)?;
            clusters.iter().for_each(|&cluster| starts[cluster as usize + 1] += 1);
        }
        require(!starts[1..].contains(&0))?;
        (0..count).for_each(|cluster| starts[cluster + 1] += starts[cluster]);
        Ok(Members { clusters, starts })
    }

    pub fn points(&self) -> usize {
        self.clusters.len()
    }

    pub fn count(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    pub fn places_of(&self, cluster: usize) -> Range<usize> {
        self.starts[cluster]..self.starts[cluster + 1]
    }

    #[inline(always)]
    pub fn size(&self, cluster: usize) -> f64 {
        self.places_of(cluster).len() as f64
    }

    /// The place of each row.
    pub fn places(&self) -> Result<Vec<usize>> {
        let mut next = memory::collect(self.starts.iter().copied())?;
        memory::collect(self.clusters.iter().map(|&cluster| {
            next[cluster as usize] += 1;
            next[cluster as usize] - 1
        }))
    }

    /// From a row's summed distance to its own cluster, and its mean distance to the nearest other.
    pub fn silhouette(&self, row: usize, own: f64, nearest: f64) -> f64 {
        let others = self.size(self.clusters[row] as usize) - 1.0;
        let larger = nearest.max(own / others);
        if others == 0.0 || larger == 0.0 { 0.0 } else { (nearest - own / others) / larger }
    }
}
