//! A *unit* is a row or a cluster of rows. A hash of its id deals it into a bucket.

use super::column::{BLOCK, Column};
use super::labels::Window;
use crate::runtime::fault::{Result, require};
use crate::runtime::random::Random;
use crate::runtime::{memory, parallel};

const TASK_ROWS: usize = 1 << 17;

/// Ids that differ only in their low 32 bits never get the same hash.
#[inline(always)]
fn hash(id: u64, salt: u64) -> u32 {
    let scramble = |mut x: u32| {
        x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
        x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
        x ^ (x >> 16)
    };
    let (high, low) = (((id ^ salt) >> 32) as u32, (id ^ salt) as u32);
    scramble(scramble(low).wrapping_add(high.wrapping_mul(0x9e37_79b1)))
}

/// The hash of each of `ids` or, without any, of each row's number counted from `first`.
pub fn hashes(ids: Option<&Column>, first: u64, rows: usize, seed: u64) -> Result<Vec<u32>> {
    require(ids.is_none_or(|ids| (ids.rows(), ids.width()) == (rows, 1)))?;
    let (mut hashes, salt) = (memory::zeroed::<u32>(rows)?, Random::new(seed, 0).bits());
    let tasks = parallel::split(0..rows, TASK_ROWS).zip(hashes.chunks_mut(TASK_ROWS));
    parallel::map(tasks, |(task, out), ()| {
        let mut buffer = [0i64; BLOCK];
        for (block, out) in parallel::split(task, BLOCK).zip(out.chunks_mut(BLOCK)) {
            let start = first.wrapping_add(block.start as u64);
            let ids = ids.map(|ids| ids.read(block, 0, &mut buffer));
            vectorized!(match ids {
                Some(ids) =>
                    out.iter_mut().zip(ids).for_each(|(o, &id)| *o = hash(id as u64, salt)),
                None => (out.iter_mut().enumerate())
                    .for_each(|(i, o)| *o = hash(start.wrapping_add(i as u64), salt)),
            });
        }
        Ok(())
    })?;
    Ok(hashes)
}

/// Each row's place in the table `[slot, bucket]`. The bucket is the low `bits` of its hash.
pub fn cells(hashes: &[u32], slots: Option<(&Column, usize)>, bits: u32) -> Result<Vec<u32>> {
    let (rows, count) = (hashes.len(), slots.map_or(1, |(_, count)| count));
    require(bits < 30 && count <= 1 << (30 - bits))?;
    require(slots.is_none_or(|(slots, _)| (slots.rows(), slots.width()) == (rows, 1)))?;
    let mut cells = memory::zeroed::<u32>(rows)?;
    let tasks = parallel::split(0..rows, TASK_ROWS).zip(cells.chunks_mut(TASK_ROWS));
    parallel::map(tasks, |(task, out), ()| {
        let mut own = [0; BLOCK];
        for (block, out) in parallel::split(task, BLOCK).zip(out.chunks_mut(BLOCK)) {
            if let Some((slots, _)) = slots {
                Window::from_zero(count).read(slots, block.clone(), &mut own)?;
            }
            let rows = out.iter_mut().zip(&hashes[block]).zip(&own);
            vectorized!(rows.for_each(|((out, hash), slot)| {
                *out = (slot << bits) | (hash & ((1 << bits) - 1))
            }));
        }
        Ok(())
    })?;
    Ok(cells)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_get_distinct_hashes_however_they_are_batched() {
        let whole = hashes(None, 0, 300_000, 5).unwrap();
        assert_eq!(hashes(None, 1000, 10, 5).unwrap(), whole[1000..1010]);
        assert_eq!(whole.iter().collect::<std::collections::HashSet<_>>().len(), whole.len());
    }

    /// Variances are read off the buckets, so these must be no more even than chance makes them.
    #[test]
    fn buckets_vary_as_random_ones_do() {
        for step in [1, 2, 1024, 1 << 32] {
            let mut sizes = [0.0f64; 1024];
            (0..102_400).for_each(|id| sizes[hash(id * step, 77) as usize % 1024] += 1.0);
            let variance = sizes.iter().map(|size| (size - 100.0).powi(2)).sum::<f64>() / 1023.0;
            assert!((85.0..115.0).contains(&variance), "{variance} at step {step}");
        }
    }
}
