//! Every threshold, with the weight of each class at or above it.

use std::mem::MaybeUninit;

use crate::ranking::items::Scale;
use crate::ranking::rows::ScoredRows;
use crate::ranking::strategy::sweep_leaves;
use crate::ranking::sweep::{Sweep, Ties};
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::memory;

/// For each block of ties: the bits of its score (see `Scale::score_bits`), and its positive and
/// negative weight.
#[derive(Clone)]
struct Steps([Vec<f64>; 3], Scale);

impl Sweep for Steps {
    const READS_RUNNING: bool = false;

    fn visit(&mut self, ties: &Ties) -> Result<()> {
        let Steps(columns, scale) = self;
        for column in &mut *columns {
            // Room for a usual leaf at once saves copying.
            memory::reserve(column, if column.is_empty() { 20 } else { 1 } * ties.keys.len())?;
        }
        let [thresholds, positive, negative] = columns;
        let first = thresholds.len();
        thresholds.extend_from_slice(bytemuck::cast_slice(ties.keys));
        let keys: &mut [i64] = bytemuck::cast_slice_mut(&mut thresholds[first..]);
        vectorized!({
            let scale = *scale;
            keys.iter_mut().for_each(move |key| *key = scale.score_bits(*key));
        });
        positive.extend_from_slice(ties.positive);
        negative.extend_from_slice(ties.negative);
        Ok(())
    }

    fn merge(&mut self, lower: Steps) {
        self.0.iter_mut().zip(lower.0).for_each(|(column, lower)| column.extend(lower));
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

#[derive(Clone, Copy)]
pub struct Shape {
    pub keep: Keep,
    /// Whether the point above all scores counts as the first, when points are left out.
    pub from_origin: bool,
    /// Whether the points go from the lowest threshold up.
    pub rising: bool,
}

fn turns(last: [f64; 2], next: [f64; 2]) -> bool {
    (last[0].to_bits() ^ next[0].to_bits()) | (last[1].to_bits() ^ next[1].to_bits()) != 0
}

fn rises(last: [f64; 2], next: [f64; 2]) -> bool {
    last[0].to_bits() | next[0].to_bits() != 0
}

struct Tracer<'c> {
    /// Only the entries from the origin to `at` have been written.
    columns: [&'c mut [MaybeUninit<f64>]; 3],
    direction: isize,
    /// Where the last point is. The next one overwrites it unless it is kept.
    at: usize,
    seen: usize,
    last: [f64; 2],
    running: [Sum; 2],
}

impl Tracer<'_> {
    fn trace<const WEIGHTED: bool>(
        &mut self,
        [thresholds, positive, negative]: &[Vec<f64>; 3],
        keeps: impl Fn([f64; 2], [f64; 2]) -> bool,
    ) {
        let Tracer { mut at, mut seen, mut last, running: [mut tp, mut fp], direction, .. } = *self;
        let stride = self.columns[0].len();
        let [cuts, tps, fps] = self.columns.each_mut().map(|column| &mut column[..stride]);
        let mut counts = [tp.value(), fp.value()];
        for ((&threshold, &positive), &negative) in thresholds.iter().zip(positive).zip(negative) {
            let moves = keeps(last, [positive, negative]) | (seen <= 1);
            at = at.wrapping_add_signed(direction * isize::from(moves));
            if WEIGHTED {
                tp.add(positive);
                fp.add(negative);
                counts = [tp.value(), fp.value()];
            } else {
                counts = [counts[0] + positive, counts[1] + negative];
            }
            [cuts[at], tps[at], fps[at]] = [threshold, counts[0], counts[1]].map(MaybeUninit::new);
            (last, seen) = ([positive, negative], seen + 1);
        }
        self.running = if WEIGHTED { [tp, fp] } else { counts.map(Sum::new) };
        (self.at, self.seen, self.last) = (at, seen, last);
    }
}

/// Three columns: thresholds (see `Scale::score_bits`), true positives and false
/// positives. Each has a zero for the point above all scores. The running weights are summed in
/// one sequence, so that rounding cannot make them fall.
pub fn curve(input: &ScoredRows, shape: Shape) -> Result<[Vec<f64>; 3]> {
    let (stride, mut columns) = (input.len() + 1, <[Vec<f64>; 3]>::default());
    // Clearing this memory first would take a sixth of the time.
    columns.iter_mut().try_for_each(|column| memory::reserve(column, stride))?;
    let mut room = columns.each_mut().map(|column| &mut column.spare_capacity_mut()[..stride]);
    let (origin, direction) = if shape.rising { (stride - 1, -1) } else { (0, 1) };
    room.iter_mut().for_each(|column| column[origin] = MaybeUninit::new(0.0));
    let mut tracer = Tracer {
        columns: room,
        direction,
        at: origin,
        seen: shape.from_origin.into(),
        last: [0.0; 2],
        running: Default::default(),
    };
    sweep_leaves(input, &Steps(Default::default(), input.scale), None, |_, Steps(steps, _)| {
        match (shape.keep, input.is_weighted()) {
            (Keep::All, false) => tracer.trace::<false>(&steps, |_, _| true),
            (Keep::All, true) => tracer.trace::<true>(&steps, |_, _| true),
            (Keep::Turns, false) => tracer.trace::<false>(&steps, turns),
            (Keep::Turns, true) => tracer.trace::<true>(&steps, turns),
            (Keep::Rises, false) => tracer.trace::<false>(&steps, rises),
            (Keep::Rises, true) => tracer.trace::<true>(&steps, rises),
        }
        Ok(())
    })?;
    let (first, len) = (origin.min(tracer.at), origin.abs_diff(tracer.at) + 1);
    for column in &mut columns {
        if first > 0 {
            column.spare_capacity_mut().copy_within(first..first + len, 0);
        }
        // SAFETY: the tracer skips no entry, and the `len` that it wrote now lead.
        unsafe { column.set_len(len) };
        if len <= stride / 4 {
            column.shrink_to_fit();
        }
    }
    Ok(columns)
}
