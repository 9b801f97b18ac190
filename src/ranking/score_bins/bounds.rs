//! What bins say of the exact areas: a range for each, over every order of the rows in a bin.

use super::bins::{Bin, ScoreBins};
use crate::runtime::compensated::Sum;

/// The positive and the negative weight, then the lowest and the highest value that the exact ROC
/// AUC, average precision and KS distance can have.
pub const BOUND_FIELDS: usize = 8;

impl ScoreBins {
    /// From the highest score down, with the two ends apart from the rest of their bins.
    fn descending(&self) -> impl Iterator<Item = Bin> {
        let ([lowest, highest], mut rest) = (self.ends.0, self.bins.clone());
        let take_out = |bin: Option<&mut Bin>, end: Bin| {
            let bin = bin.filter(|bin| bin.is_mixed())?;
            bin.weights = [0, 1].map(|class| (bin.weights[class] - end.weights[class]).max(0.0));
            Some(end)
        };
        let (last, first) =
            (take_out(rest.first_mut(), lowest), take_out(rest.last_mut(), highest));
        first.into_iter().chain(rest.into_iter().rev()).chain(last)
    }

    /// `positive` says which of the two classes is. An area that is undefined is 0.
    pub fn bounds(&self, positive: usize) -> [f64; BOUND_FIELDS] {
        let total = |class: usize| Sum::of(self.bins.iter().map(|bin| bin.weights[class])).value();
        let (positives, negatives) = (total(positive), total(1 - positive));
        let share = |part: f64, whole: f64| if whole > 0.0 { part / whole } else { 0.0 };
        let [mut above_positive, mut above_negative, mut wins, mut open] = [Sum::default(); 4];
        let (mut precision, mut ks) = ([Sum::default(); 2], [0f64; 2]);
        for bin in self.descending() {
            let (hits, misses) = (bin.weights[positive], bin.weights[1 - positive]);
            let (tp, fp) = (above_positive.value(), above_negative.value());
            let (tpr, rise) = (share(tp, positives), share(hits, positives));
            let (fpr, run) = (share(fp, negatives), share(misses, negatives));
            above_positive.add(hits);
            above_negative.add(misses);
            wins.add(run * (tpr + rise / 2.0));
            let at_end = (tpr + rise - fpr - run).abs();
            let mut precisions = [share(tp + hits, tp + hits + fp + misses); 2];
            ks = ks.map(|widest| widest.max(at_end));
            if bin.is_mixed() {
                open.add(run * rise / 2.0);
                precisions =
                    [worst_precision(tp, fp + misses, hits), share(tp + hits, tp + hits + fp)];
                ks[1] = ks[1].max((tpr + rise - fpr).abs()).max((tpr - fpr - run).abs());
            }
            precision[0].add(rise * precisions[0]);
            precision[1].add(rise * precisions[1]);
        }
        let (wins, open, [low, high]) = (wins.value(), open.value(), precision.map(Sum::value));
        [positives, negatives, wins - open, wins + open, low, high, ks[0], ks[1]]
    }
}

/// The mean precision over `hits` that come a sliver at a time, after `tp` and `fp`.
fn worst_precision(tp: f64, fp: f64, hits: f64) -> f64 {
    if fp == 0.0 || hits == 0.0 {
        return 1.0;
    }
    let growth = (hits / (tp + fp)).clamp(f64::MIN_POSITIVE, f64::MAX);
    1.0 - fp / (tp + fp) * (growth.ln_1p() / growth)
}
