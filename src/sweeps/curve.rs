//! Every threshold, with the weight of each class at or above it.

use super::{Sweep, Ties};
use crate::compensated::Sum;
use crate::fault::Result;
use crate::memory;
use crate::ranked::Scale;

#[derive(Clone, Copy)]
struct Step {
    key: i64,
    positive: f64,
    negative: f64,
}

/// The steps of each leaf.
#[derive(Clone, Default)]
pub struct Steps(Vec<Vec<Step>>);

impl Sweep for Steps {
    fn visit(&mut self, ties: &Ties) -> Result<()> {
        if self.0.is_empty() {
            self.0.push(Vec::new());
        }
        memory::reserve(&mut self.0[0], ties.keys.len())?;
        let blocks = ties.keys.iter().zip(ties.positive).zip(ties.negative);
        self.0[0].extend(blocks.map(|((&key, &positive), &negative)| Step {
            key,
            positive,
            negative,
        }));
        Ok(())
    }

    fn merge(&mut self, lower: Steps) {
        self.0.extend(lower.0);
    }
}

/// Which points between the first and the last to keep.
#[derive(Clone, Copy)]
pub enum Keep {
    All,
    /// Those where the next step differs from the last one.
    Turns,
    /// Those next to a change in true positives.
    Rises,
}

/// Each column starts with a spare entry for the point above every score.
pub struct Curve {
    /// See `Scale::score_bits`.
    pub thresholds: Vec<i64>,
    pub tp: Vec<f64>,
    pub fp: Vec<f64>,
}

impl Steps {
    /// The running weights are summed in one sequence, so that rounding cannot make them fall.
    /// With `from_origin`, the spare entry counts as the first point.
    pub fn into_curve(self, scale: Scale, keep: Keep, from_origin: bool) -> Result<Curve> {
        let most = self.0.iter().map(Vec::len).sum::<usize>() + 1;
        let (mut thresholds, mut tps, mut fps) =
            (memory::zeroed(most)?, memory::zeroed(most)?, memory::zeroed(most)?);
        let (mut tp, mut fp) = (Sum::default(), Sum::default());
        let (mut at, mut seen) = (0, usize::from(from_origin));
        let mut last = Step { key: 0, positive: 0.0, negative: 0.0 };
        for leaf in self.0 {
            for step in leaf {
                let keep_last = match keep {
                    Keep::All => true,
                    Keep::Turns => {
                        (step.positive != last.positive) | (step.negative != last.negative)
                    }
                    Keep::Rises => (step.positive != 0.0) | (last.positive != 0.0),
                };
                at += usize::from(keep_last | (seen <= 1));
                tp.add(step.positive);
                fp.add(step.negative);
                (thresholds[at], tps[at], fps[at]) =
                    (scale.score_bits(step.key), tp.value(), fp.value());
                (last, seen) = (step, seen + 1);
            }
        }
        Ok(Curve { thresholds: cut(thresholds, at), tp: cut(tps, at), fp: cut(fps, at) })
    }
}

fn cut<T>(mut column: Vec<T>, last: usize) -> Vec<T> {
    column.truncate(last + 1);
    if column.len() < column.capacity() / 4 {
        column.shrink_to_fit();
    }
    column
}
