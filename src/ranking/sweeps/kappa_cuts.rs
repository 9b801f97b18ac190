//! The cuts on a continuous prediction that maximise quadratic weighted kappa.
//!
//! Kappa is 1 - N / D, where N sums (truth - rating)² and D sums (mean - rating)² + variance.
//! Dinkelbach's iteration minimises N - λD for the best ratio λ so far. That separates into one
//! choice per cut, and for λ <= 1 the choices come out in order.

use crate::runtime::compensated::Sum;
use crate::runtime::fault::{Result, require};
use crate::runtime::{memory, parallel};

/// Rows from the highest score down, as (block of ties, true rating, weight).
pub trait RatedRows: Iterator<Item = (usize, f64, f64)> + Clone {}
impl<T: Iterator<Item = (usize, f64, f64)> + Clone> RatedRows for T {}

/// For each pair of neighbouring `ratings`, how many blocks get the higher one or more.
pub fn best_cuts(rows: impl RatedRows, blocks: usize, ratings: &[f64]) -> Result<Vec<usize>> {
    require(ratings.len() >= 2)?;
    let origin = ratings[0];
    let weight = Sum::of(rows.clone().map(|row| row.2)).value();
    let mean = Sum::of(rows.clone().map(|(_, t, w)| (t - origin) * w)).value() / weight;
    let centred = |rating: f64| (rating - origin) - mean;
    let spread = Sum::of(rows.clone().map(|(_, t, w)| centred(t).powi(2) * w)).value();
    // The weight and the weighted centred truth of the top blocks.
    let mut top = memory::zeroed::<[f64; 2]>(blocks + 1)?;
    let mut running = [Sum::default(); 2];
    for (block, truth, weight) in rows {
        running[0].add(weight);
        running[1].add(weight * centred(truth));
        top[block + 1] = running.map(Sum::value);
    }
    let steps =
        || ratings.windows(2).map(|pair| (pair[1] - pair[0], centred(pair[0]) + centred(pair[1])));
    // Any constant rating has a ratio of 1.
    let (mut ratio, mut best) = (1.0, vec![0; ratings.len() - 1]);
    loop {
        let mut cuts = parallel::map(steps(), |(_, ends), ()| {
            let gain = |[weight, truth]: [f64; 2]| 2.0 * truth - (1.0 - ratio) * ends * weight;
            let better = |best: (usize, f64), (at, &top)| {
                if gain(top) > best.1 { (at, gain(top)) } else { best }
            };
            Ok(top.iter().enumerate().fold((0, 0.0), better).0)
        })?;
        // Exact arithmetic would leave them in order already.
        cuts.sort_unstable_by(|a, b| b.cmp(a));
        let (mut expected, mut agreement) = (spread + weight * mean * mean, 0.0);
        for ((step, ends), &cut) in steps().zip(&cuts) {
            expected += step * ends * top[cut][0];
            agreement += 2.0 * step * top[cut][1];
        }
        let next = 1.0 - agreement / expected;
        if next.is_nan() || next >= ratio {
            return Ok(best);
        }
        (ratio, best) = (next, cuts);
    }
}
