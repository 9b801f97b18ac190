//! The area under a line through given points.

use fearless_simd::{Simd, dispatch, prelude::*};

use crate::input::column::{BLOCK, Column};
use crate::input::domain::Domain;
use crate::runtime::compensated::{Sum, across};
use crate::runtime::fault::{Result, both, require};
use crate::runtime::lanes::{Lanes, padded};
use crate::runtime::{parallel, simd};

#[derive(Default)]
pub struct Trapezoids {
    pub area: Sum,
    /// The first rows at which x is higher, and lower, than in the row before.
    pub first_turns: [Option<usize>; 2],
}

/// The area, and whether x rises and whether it falls.
#[inline(always)]
fn area_and_turns<S: Simd>(simd: S, xs: &[f64], ys: &[f64]) -> (f64, [bool; 2]) {
    let [mut area, mut widest, mut narrowest] = [Lanes::splat(simd, 0.0); 3];
    let (mut xs, mut ys) = (xs, ys);
    macro_rules! add {
        ($x:expr, $y:expr) => {
            let (x, y): (&[f64; 9], &[f64; 9]) = ($x, $y);
            let width = Lanes::from_slice(simd, &x[1..]) - Lanes::from_slice(simd, &x[..8]);
            let heights = Lanes::from_slice(simd, &y[1..]) + Lanes::from_slice(simd, &y[..8]);
            area += width * (heights * 0.5);
            (widest, narrowest) = (widest.max(width), narrowest.min(width));
        };
    }
    while let Some((x, y)) = xs.first_chunk().zip(ys.first_chunk()) {
        add!(x, y);
        (xs, ys) = (&xs[8..], &ys[8..]);
    }
    if xs.len() > 1 {
        add!(&padded(xs), &padded(ys));
    }
    (across(area), [widest.simd_gt(0.0).any_true(), narrowest.simd_lt(0.0).any_true()])
}

pub fn trapezoids(x: &Column, y: &Column) -> Result<Trapezoids> {
    require(x.rows() == y.rows() && x.rows() >= 2 && x.width() == 1 && y.width() == 1)?;
    let parts = parallel::map(parallel::tasks(x.rows() - 1, 1, 0), |steps, ()| {
        let mut part = Trapezoids::default();
        let [mut x_buffer, mut y_buffer] = [[0.0; BLOCK + 1]; 2];
        for steps in parallel::split(steps, BLOCK) {
            let rows = steps.start..steps.end + 1;
            let (xs, ys) =
                (x.read(rows.clone(), 0, &mut x_buffer), y.read(rows.clone(), 0, &mut y_buffer));
            let (area, turns) = dispatch!(simd::level(), simd => area_and_turns(simd, xs, ys));
            if !area.is_finite() {
                both(
                    Domain::FINITE.check(x, rows.start, 0, xs),
                    Domain::FINITE.check(y, rows.start, 0, ys),
                )?;
            }
            part.area.add(area);
            for ((first, turns), sign) in part.first_turns.iter_mut().zip(turns).zip([1.0, -1.0]) {
                if first.is_none() && turns {
                    let at = xs.windows(2).position(|pair| (pair[1] - pair[0]) * sign > 0.0);
                    *first = at.map(|at| rows.start + at + 1);
                }
            }
        }
        Ok(part)
    })?;
    Ok(parts.into_iter().fold(Trapezoids::default(), |mut all, part| {
        all.area.merge(part.area);
        all.first_turns = [0, 1].map(|i| all.first_turns[i].or(part.first_turns[i]));
        all
    }))
}
