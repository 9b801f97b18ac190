//! Every threshold, with the weight of each class at or above it.

use super::{Sweep, Ties};
use crate::compensated::Sum;
use crate::fault::Result;
use crate::memory;
use crate::ranked::{Scale, ScoredRows, sweep_leaves};

#[derive(Clone, Copy)]
struct Step {
    /// The bits of the score: see `Scale::score_bits`.
    threshold: f64,
    positive: f64,
    negative: f64,
}

#[derive(Clone)]
struct Steps(Vec<Step>, Scale);

impl Sweep for Steps {
    const READS_RUNNING: bool = false;

    fn visit(&mut self, ties: &Ties) -> Result<()> {
        let Steps(steps, scale) = self;
        // Room for a usual leaf at once saves copying.
        memory::reserve(steps, if steps.is_empty() { 20 } else { 1 } * ties.keys.len())?;
        let blocks = ties.keys.iter().zip(ties.positive).zip(ties.negative);
        steps.extend(blocks.map(|((&key, &positive), &negative)| Step {
            threshold: f64::from_bits(scale.score_bits(key) as u64),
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

/// Three columns that start `stride` apart: thresholds (see `Scale::score_bits`), true positives
/// and false positives. Each has `len` entries, the first being spare for the point above all.
pub struct Curve {
    pub columns: Vec<f64>,
    pub stride: usize,
    pub len: usize,
}

fn turns(last: [f64; 2], next: [f64; 2]) -> bool {
    (last[0].to_bits() ^ next[0].to_bits()) | (last[1].to_bits() ^ next[1].to_bits()) != 0
}

fn rises(last: [f64; 2], next: [f64; 2]) -> bool {
    last[0].to_bits() | next[0].to_bits() != 0
}

#[derive(Default)]
struct Tracer {
    columns: Vec<f64>,
    /// Where the last point is. The next one overwrites it unless it is kept.
    at: usize,
    seen: usize,
    last: [f64; 2],
    running: [Sum; 2],
}

impl Tracer {
    fn trace<const WEIGHTED: bool>(
        &mut self,
        steps: &[Step],
        keeps: impl Fn([f64; 2], [f64; 2]) -> bool,
    ) {
        let Tracer { mut at, mut seen, mut last, running: [mut tp, mut fp], .. } = *self;
        let stride = self.columns.len() / 3;
        let (thresholds, weights) = self.columns.split_at_mut(stride);
        let (tps, fps) = weights.split_at_mut(stride);
        let mut counts = [tp.value(), fp.value()];
        for &Step { threshold, positive, negative } in steps {
            at += usize::from(keeps(last, [positive, negative]) | (seen <= 1));
            if WEIGHTED {
                tp.add(positive);
                fp.add(negative);
                counts = [tp.value(), fp.value()];
            } else {
                counts = [counts[0] + positive, counts[1] + negative];
            }
            (thresholds[at], tps[at], fps[at]) = (threshold, counts[0], counts[1]);
            (last, seen) = ([positive, negative], seen + 1);
        }
        self.running = if WEIGHTED { [tp, fp] } else { counts.map(Sum::new) };
        (self.at, self.seen, self.last) = (at, seen, last);
    }
}

/// The running weights are summed in one sequence, so that rounding cannot make them fall.
/// With `from_origin`, the spare entry counts as the first point.
pub fn curve(input: &ScoredRows, keep: Keep, from_origin: bool) -> Result<Curve> {
    let stride = input.len() + 1;
    let mut tracer = Tracer { seen: from_origin.into(), ..Tracer::default() };
    sweep_leaves(input, &Steps(Vec::new(), input.scale), None, |_, Steps(steps, _)| {
        // Not sooner, so that other threads have work while this one clears the memory.
        if tracer.columns.is_empty() {
            tracer.columns = memory::zeroed(3 * stride)?;
        }
        match (keep, input.is_weighted()) {
            (Keep::All, false) => tracer.trace::<false>(&steps, |_, _| true),
            (Keep::All, true) => tracer.trace::<true>(&steps, |_, _| true),
            (Keep::Turns, false) => tracer.trace::<false>(&steps, turns),
            (Keep::Turns, true) => tracer.trace::<true>(&steps, turns),
            (Keep::Rises, false) => tracer.trace::<false>(&steps, rises),
            (Keep::Rises, true) => tracer.trace::<true>(&steps, rises),
        }
        Ok(())
    })?;
    let (mut columns, len) = (tracer.columns, tracer.at + 1);
    if len > stride / 4 {
        return Ok(Curve { columns, stride, len });
    }
    (1..3).for_each(|column| {
        columns.copy_within(column * stride..column * stride + len, column * len)
    });
    columns.truncate(3 * len);
    columns.shrink_to_fit();
    Ok(Curve { columns, stride: len, len })
}
