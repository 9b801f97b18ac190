//! A sweep visits the blocks of tied scores from the highest down, with the running weight of
//! each class.

use crate::input::column::BLOCK;
use crate::runtime::compensated::Sum;
use crate::runtime::fault::Result;
use crate::runtime::math::unit_scale;

/// The weight of each class.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mass {
    pub positive: f64,
    pub negative: f64,
}

impl std::ops::Add for Mass {
    type Output = Mass;
    fn add(self, other: Mass) -> Mass {
        Mass { positive: self.positive + other.positive, negative: self.negative + other.negative }
    }
}

impl Mass {
    /// Exact factors that bring each weight near 1, so that products neither overflow nor vanish.
    pub fn unit_scales(self) -> (f64, f64) {
        (unit_scale(self.positive), unit_scale(self.negative))
    }

    /// A count of pairs in `unit_scales`, with every digit.
    pub fn scaled_wins(self, wins: u64) -> Sum {
        let (per_positive, per_negative) = self.unit_scales();
        let halves = [wins & !0xffff_ffff, wins & 0xffff_ffff];
        Sum::of(halves.map(|half| half as f64 * per_positive * per_negative))
    }
}

/// Where the rows of a slot stand among others that are ranked elsewhere.
#[derive(Clone, Copy)]
pub struct Position {
    pub above: Mass,
    pub total: Mass,
}

/// Consecutive blocks of ties. `tp` and `fp` are the weights down to and including each block.
pub struct Ties<'b> {
    pub keys: &'b [i64],
    pub positive: &'b [f64],
    pub negative: &'b [f64],
    pub tp: &'b [f64],
    pub fp: &'b [f64],
    pub total: Mass,
}

/// The sums behind AUC and average precision.
pub struct AreaSums {
    /// Twice the weight of correctly ranked pairs plus that of tied ones, in `unit_scales`.
    pub wins: Sum,
    /// The precision at each positive row, times its weight.
    pub precision: Sum,
}

/// How a sweep that needs only `AreaSums` gets its result without a visit.
pub struct OfSums<W> {
    pub needs_precision: bool,
    /// Takes the total mass too.
    pub make: fn(AreaSums, Mass) -> W,
}

/// Each leaf is swept by its own clone, and the clones are merged from the top down.
pub trait Sweep: Clone + Send + Sync {
    /// Whether `visit` reads `tp` and `fp`.
    const READS_RUNNING: bool = true;

    fn visit(&mut self, ties: &Ties) -> Result<()>;
    fn merge(&mut self, lower: Self);

    /// Whether a leaf of this `mass` is worth sorting.
    fn needs(&self, _above: Mass, _mass: Mass, _total: Mass) -> bool {
        true
    }

    /// If `needs` is true only around one score: the share of the weight above that.
    fn wanted_share(&self) -> Option<f64> {
        None
    }

    fn of_sums(&self) -> Option<OfSums<Self>> {
        None
    }

    /// If counting pairs is enough for unweighted rows: what makes the result from twice the
    /// winning pairs plus the tied ones, and the total mass.
    fn of_pairs(&self) -> Option<impl Fn(u64, Mass) -> Self> {
        let OfSums { make, .. } = self.of_sums().filter(|sums| !sums.needs_precision)?;
        Some(move |wins, total: Mass| {
            make(AreaSums { wins: total.scaled_wins(wins), precision: Sum::default() }, total)
        })
    }
}

/// Keeps the running weights for a sweep.
pub struct Feed {
    positive: Sum,
    negative: Sum,
    total: Mass,
    running: [[f64; BLOCK]; 2],
}

impl Feed {
    pub fn new(above: Mass, total: Mass) -> Self {
        Feed {
            positive: Sum::new(above.positive),
            negative: Sum::new(above.negative),
            total,
            running: [[0.0; BLOCK]; 2],
        }
    }

    /// Takes up to `BLOCK` blocks of ties.
    pub fn push<W: Sweep>(
        &mut self,
        sweep: &mut W,
        keys: &[i64],
        positive: &[f64],
        negative: &[f64],
    ) -> Result<()> {
        if !W::READS_RUNNING {
            return sweep.visit(&Ties {
                keys,
                positive,
                negative,
                tp: &[],
                fp: &[],
                total: self.total,
            });
        }
        let [tp, fp] = self.running.each_mut().map(|running| &mut running[..keys.len()]);
        let (base_tp, base_fp) = (self.positive.value(), self.negative.value());
        let mut within = Mass::default();
        for ((tp, fp), (positive, negative)) in
            tp.iter_mut().zip(&mut *fp).zip(positive.iter().zip(negative))
        {
            within.positive += positive;
            within.negative += negative;
            (*tp, *fp) = (base_tp + within.positive, base_fp + within.negative);
        }
        self.positive.add(within.positive);
        self.negative.add(within.negative);
        sweep.visit(&Ties { keys, positive, negative, tp, fp, total: self.total })
    }
}
