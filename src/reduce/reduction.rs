//! The ways in which a term's values are reduced over rows.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reduction {
    Sum,
    /// The largest value among rows with weight, and at least zero.
    Max,
    /// Three fields: a centre, and the sums of distances and of squared distances from it.
    Spread,
    /// One field: the sum of products of the distances in the two spreads just before it. The
    /// term's own values play no part.
    Cospread,
}

/// The sum of a term, or of its distances from the centre; then its maximum, or the sum of those
/// distances squared.
pub type Total = [f64; 2];

impl Reduction {
    pub fn fields(self) -> usize {
        if self == Reduction::Spread { 3 } else { 1 }
    }
}
