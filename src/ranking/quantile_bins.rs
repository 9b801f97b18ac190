//! Calibration sums in bins of equal weight, cut at each slot's own quantiles.
//!
//! The edges are those of `numpy.percentile`, to the last bit, as if each step of weight were a
//! row. A row's bin is the number of edges below its score. That follows from the weight beneath
//! the score and from the next lower score, so the edges themselves are never needed, and only
//! leaves that hold an edge are sorted.

use super::items::{Item, Scale, Weighted, extremes};
use super::leaves::{Leaf, each_leaf};
use super::pages;
use super::rows::ScoredRows;
use super::sort::Sorter;
use crate::input::column::BLOCK;
use crate::input::domain::Domain;
use crate::input::rows::{RowBuffers, Rows};
use crate::runtime::compensated::Sum;
use crate::runtime::fault::{Result, both, require};
use crate::runtime::{memory, parallel};

/// Rows, their weight, the weight of the positives, and the weighted sum of probabilities.
type Fields = [f64; 4];

/// Where the rows of a slot stand among others that are binned elsewhere.
#[derive(Clone, Copy)]
pub struct Standing {
    /// The weight of higher scores, and of all rows.
    pub above: f64,
    pub total: f64,
    /// The least weight above zero of any row.
    pub lightest: f64,
    /// The highest score with weight that is lower than all of these rows.
    pub next_score: f64,
}

/// The inner edges of one slot's bins.
#[derive(Clone, Copy)]
struct Edges {
    bins: usize,
    total: f64,
    /// The weight that counts as one row: that of the lightest, or 1 if all are heavier.
    step: f64,
    /// The number of steps in the total.
    rows: f64,
}

/// An edge lies a `share` of the way from one row's score to the next row's. The rows are given
/// by the weight from the lowest score up to their middles.
struct Edge {
    lower: f64,
    upper: f64,
    share: f64,
}

impl Edges {
    fn new(bins: usize, total: f64, step: f64) -> Self {
        // A smaller step is lost in the rounding of the total, and there would be too many.
        let step = step.max(total * 1e-18);
        // Weights such as 0.1 and 0.3 cut as 1 and 3 do, however their sum was rounded.
        let (rows, whole) = (total / step, (total / step).round());
        let rows = if (rows - whole).abs() <= 1e-14 * rows { whole } else { rows };
        Edges { bins, total, step, rows }
    }

    /// The edge between `bin` and the bin below it.
    #[inline]
    fn under(self, bin: usize) -> Edge {
        // Levels are rounded as they are by `linspace` and by the way through percentages.
        let level = bin as f64 * (1.0 / self.bins as f64) * 100.0 / 100.0;
        let place = level * (self.rows - 1.0);
        let row = place as i64 as f64;
        let [lower, upper] = [0.5, 1.5].map(|middle| (row + middle) * self.step);
        Edge { lower, upper, share: place - row }
    }

    /// The number of edges that pass `test`, which holds for the lowest ones and `at_most` of them.
    #[inline]
    fn count(self, at_most: usize, test: impl Fn(Edge) -> bool) -> usize {
        let (mut low, mut high) = (0, at_most);
        while low < high {
            let middle = (low + high).div_ceil(2);
            (low, high) = if test(self.under(middle)) { (middle, high) } else { (low, middle - 1) };
        }
        low
    }

    /// The bin of `score`, which has the weight `below` it, and `next` as the next lower score.
    fn bin(self, at_most: usize, score: f64, below: f64, next: f64) -> usize {
        self.count(at_most, |Edge { lower, upper, share }| {
            // An edge between the two scores may round up to the higher one.
            let rounds_up = share >= 0.5 && score - (score - next) * (1.0 - share) >= score;
            upper <= below || (lower <= below && !rounds_up)
        })
    }
}

/// Rows with one score that has weight, and any rows without weight from there to the next such.
#[derive(Clone, Copy, Default)]
struct Tie {
    score: f64,
    below: f64,
    fields: Fields,
}

/// What a leaf adds to its slot.
#[derive(Default)]
struct Binned {
    /// Bins from the highest down, each with its fields.
    bins: Vec<(usize, Fields)>,
    /// The highest score with weight.
    highest: Option<f64>,
    /// The lowest tie, whose bin depends on the highest score of the next leaf.
    lowest: Option<(Tie, Edges)>,
}

/// `Fields` while they are summed.
#[derive(Default)]
struct Totals([Sum; 4]);

impl Totals {
    #[inline(always)]
    fn add_row<I: Item>(&mut self, class: usize, score: f64, weight: f64) {
        let [rows, total, positive, scores] = &mut self.0;
        rows.add_roughly(1.0);
        let add = if I::WEIGHTED { Sum::add } else { Sum::add_roughly };
        add(total, weight);
        add(positive, weight * class as f64);
        scores.add(score * weight);
    }

    #[inline(always)]
    fn take(&mut self) -> Fields {
        std::mem::take(&mut self.0).map(Sum::value)
    }
}

#[derive(Default)]
struct Buffers<I> {
    sorter: Sorter<I>,
    marked: Vec<I>,
    sorted: Vec<I>,
}

/// The fields of a whole leaf, and its highest score with weight.
fn unsorted<I: Item>(leaf: &Leaf<I>, scale: Scale) -> (Fields, Option<f64>) {
    let (mut scores, mut highest) = (Sum::default(), i64::MIN);
    for part in leaf.classes.into_iter().flatten() {
        // One running sum, since where pages end depends on the thread count.
        for item in *part {
            scores.add(scale.score(item.key()) * item.weight());
            highest = highest.max(if item.weight() > 0.0 { item.key() } else { i64::MIN });
        }
    }
    let rows: usize = leaf.classes.map(pages::count).iter().sum();
    let weight = leaf.mass.positive + leaf.mass.negative;
    let fields = [rows as f64, weight, leaf.mass.positive, scores.value()];
    (fields, (weight > 0.0).then(|| scale.score(highest)))
}

/// The rows of both classes in rising order. A key is the score's bits, then the class.
fn sorted<'b, I: Item>(
    leaf: &Leaf<I>,
    scale: Scale,
    buffers: &'b mut Buffers<I>,
) -> Result<&'b [I]> {
    let marked = memory::scratch(&mut buffers.marked, leaf.classes.map(pages::count).iter().sum())?;
    let mut outs = marked.iter_mut();
    for (class, parts) in (0..).zip(leaf.classes) {
        for (item, out) in parts.iter().copied().flatten().zip(&mut outs) {
            // The top two bits of a probability are clear.
            *out =
                I::new((scale.score(item.key()).to_bits() << 1) as i64 | class, 0, item.weight());
        }
    }
    buffers.sorter.sort(&[marked], &mut buffers.sorted)
}

fn bin_leaf<I: Item>(
    leaf: &Leaf<I>,
    (scale, edges): (Scale, Edges),
    above: f64,
    buffers: &mut Buffers<I>,
) -> Result<Binned> {
    let (top, mass) = (edges.total - above, leaf.mass.positive + leaf.mass.negative);
    let mut bin = edges.count(edges.bins - 1, |edge| edge.lower <= top);
    let floor_of = |bin| if bin == 0 { f64::NEG_INFINITY } else { edges.under(bin).upper };
    // Scores with at least this weight below them are in `bin`.
    let mut floor = floor_of(bin);
    if floor <= top - mass || mass == 0.0 {
        let (fields, highest) = unsorted(leaf, scale);
        return Ok(Binned { bins: vec![(bin, fields)], highest, lowest: None });
    }
    let [a, b] = leaf.classes.map(extremes);
    // A score that many rows share has a leaf to itself.
    if a.0.min(b.0) == a.1.max(b.1) {
        let (fields, highest) = unsorted(leaf, scale);
        let lowest = highest.map(|score| (Tie { score, below: top - mass, fields }, edges));
        return Ok(Binned { bins: Vec::new(), highest, lowest });
    }
    let (mut binned, mut in_bin, mut in_tie) =
        (Binned::default(), Totals::default(), Totals::default());
    let (mut through, mut last) = (Sum::new(above), None::<Tie>);
    for tied in sorted(leaf, scale, buffers)?.chunk_by(|a, b| (a.key() ^ b.key()) >> 1 == 0).rev() {
        let score = f64::from_bits(tied[0].key() as u64 >> 1);
        tied.iter()
            .for_each(|item| in_tie.add_row::<I>(item.key() as usize & 1, score, item.weight()));
        if I::WEIGHTED && in_tie.0[1].value() == 0.0 {
            continue;
        }
        let fields = in_tie.take();
        through.add(fields[1]);
        let Some(tie) = last.replace(Tie { score, below: edges.total - through.value(), fields })
        else {
            binned.highest = Some(score);
            continue;
        };
        if tie.below < floor {
            memory::reserve(&mut binned.bins, 1)?;
            binned.bins.push((bin, in_bin.take()));
            bin = edges.bin(bin, tie.score, tie.below, score);
            floor = floor_of(bin);
        }
        in_bin.0.iter_mut().zip(tie.fields).for_each(|(sum, value)| sum.add(value));
    }
    memory::reserve(&mut binned.bins, 1)?;
    binned.bins.push((bin, in_bin.take()));
    binned.lowest = last.map(|mut tie| {
        tie.fields[0] += in_tie.take()[0];
        (tie, edges)
    });
    Ok(binned)
}

/// For each slot, the least weight above zero, or 1 if all are heavier.
fn steps(rows: &Rows, len: usize) -> Result<Vec<f64>> {
    let ones = || memory::collect(std::iter::repeat_n(1.0, rows.slot_count()));
    let scan = |task, buffers: &mut RowBuffers| {
        let mut steps = ones()?;
        for block in parallel::split(task, BLOCK) {
            let block = rows.read(block, buffers)?;
            let slots = block.slots.unwrap_or(&[0; BLOCK]);
            for (&weight, &slot) in block.weights.unwrap_or_default().iter().zip(slots) {
                if weight < steps[slot as usize] && weight > 0.0 {
                    steps[slot as usize] = weight;
                }
            }
        }
        Ok(steps)
    };
    let mut steps: Vec<f64> = ones()?;
    if rows.weights.is_some() {
        parallel::in_order(parallel::tasks(len, 1, steps.len()), scan, |part| {
            steps.iter_mut().zip(part).for_each(|(step, other)| *step = step.min(other));
            Ok(())
        })?;
    }
    Ok(steps)
}

/// The table `[field, bin, slot]`. With `standings`, the tables of ranges of scores add up to that
/// of all their rows.
pub fn sums(input: &ScoredRows, bins: usize, standings: Option<&[Standing]>) -> Result<Vec<f64>> {
    require(bins > 0 && standings.is_none_or(|all| all.len() == input.rows.slot_count()))?;
    both(Domain::PROBABILITY.check_all(input.scores), input.rows.check_non_negative())?;
    match input.is_weighted() {
        true => sums_of::<Weighted>(input, bins, standings),
        false => sums_of::<i64>(input, bins, standings),
    }
}

fn sums_of<I: Item>(
    input: &ScoredRows,
    bins: usize,
    standings: Option<&[Standing]>,
) -> Result<Vec<f64>> {
    let slots = input.rows.slot_count();
    let mut table = memory::table::<f64>(&[4, bins, slots])?;
    let steps = match standings {
        None => steps(input.rows, input.len())?,
        Some(all) => memory::collect(all.iter().map(|standing| standing.lightest.min(1.0)))?,
    };
    require(steps.iter().all(|&step| step > 0.0))?;
    let visit = |leaf: &Leaf<I>, buffers: &mut Buffers<I>| {
        let [above, total] = [leaf.above, leaf.total].map(|mass| mass.positive + mass.negative);
        let (above, total) = match standings.map(|all| all[leaf.slot]) {
            None => (above, total),
            Some(standing) => (standing.above + above, standing.total),
        };
        bin_leaf(leaf, (input.scale, Edges::new(bins, total, steps[leaf.slot])), above, buffers)
    };
    let mut add = |slot: usize, bin: usize, fields: Fields| {
        for (field, value) in fields.into_iter().enumerate() {
            table[(field * bins + bin) * slots + slot] += value;
        }
    };
    // The bin of a leaf's lowest tie, from the next lower score in its slot if that is among these rows.
    let settle = |(slot, (tie, edges)): (usize, (Tie, Edges)), next: Option<f64>| {
        let next = next.or(standings.map(|all| all[slot].next_score)).unwrap_or(tie.score);
        (slot, edges.bin(bins - 1, tie.score, tie.below, next), tie.fields)
    };
    let mut waiting = None;
    each_leaf(input, visit, |slot, leaf| {
        if let Some(tie) = waiting.take_if(|(other, _)| *other != slot || leaf.highest.is_some()) {
            let (slot, bin, fields) = settle(tie, leaf.highest.filter(|_| tie.0 == slot));
            add(slot, bin, fields);
        }
        leaf.bins.into_iter().for_each(|(bin, fields)| add(slot, bin, fields));
        waiting = leaf.lowest.map(|lowest| (slot, lowest)).or(waiting);
        Ok(())
    })?;
    if let Some((slot, bin, fields)) = waiting.map(|tie| settle(tie, None)) {
        add(slot, bin, fields);
    }
    Ok(table)
}
