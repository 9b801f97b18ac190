//! The area under a line through given points.

use crate::column::{BLOCK, Column};
use crate::compensated::{self, Sum};
use crate::fault::{Result, both, require};
use crate::parallel;
use crate::summary::Domain;

#[derive(Default)]
pub struct Trapezoids {
    pub area: Sum,
    /// The first rows at which x is higher, and lower, than in the row before.
    pub first_turns: [Option<usize>; 2],
}

pub fn trapezoids(x: &Column, y: &Column) -> Result<Trapezoids> {
    require(x.rows() == y.rows() && x.rows() >= 2 && x.width() == 1 && y.width() == 1)?;
    let parts = parallel::map(parallel::tasks(x.rows() - 1, 1, 0), |steps, ()| {
        let mut part = Trapezoids::default();
        let [mut x_buffer, mut y_buffer, mut widths, mut heights] = [[0.0; BLOCK]; 4];
        for steps in parallel::split(steps, BLOCK - 1) {
            let rows = steps.start..steps.end + 1;
            let (xs, ys) =
                (x.read(rows.clone(), 0, &mut x_buffer), y.read(rows.clone(), 0, &mut y_buffer));
            both(
                Domain::FINITE.check(x, rows.start, 0, xs),
                Domain::FINITE.check(y, rows.start, 0, ys),
            )?;
            let (widths, heights) = (&mut widths[..steps.len()], &mut heights[..steps.len()]);
            vectorized!({
                widths
                    .iter_mut()
                    .zip(xs.iter().zip(&xs[1..]))
                    .for_each(|(width, (a, b))| *width = b - a);
                heights
                    .iter_mut()
                    .zip(ys.iter().zip(&ys[1..]))
                    .for_each(|(height, (a, b))| *height = (a + b) / 2.0);
                part.area.add(compensated::dot(widths, heights));
                for (first, sign) in part.first_turns.iter_mut().zip([1.0, -1.0]) {
                    if first.is_none()
                        && widths.iter().filter(|&&width| width * sign > 0.0).count() > 0
                    {
                        *first = widths
                            .iter()
                            .position(|width| width * sign > 0.0)
                            .map(|at| rows.start + at + 1);
                    }
                }
            });
        }
        Ok(part)
    })?;
    Ok(parts.into_iter().fold(Trapezoids::default(), |mut all, part| {
        all.area.merge(part.area);
        all.first_turns = [0, 1].map(|i| all.first_turns[i].or(part.first_turns[i]));
        all
    }))
}
