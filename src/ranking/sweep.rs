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

    /// If counting pairs is enough for unweighted rows: what makes the result from twice the
    /// winning pairs plus the tied ones, and the total mass.
    fn of_pairs(&self) -> Option<fn(u64, Mass) -> Self> {
        None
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
