//! The weight of two classes in a bounded number of bins of scores.
//!
//! A bin holds the scores whose *positions* agree but for their lowest `shift` bits, and the shift
//! is the least that leaves at most `MOST_BINS`. More rows can only raise it, so the bins depend
//! on the rows alone, and not on how they were split or merged.

mod bins;
pub mod bounds;
pub mod reading;
mod table;
#[cfg(test)]
mod tests;

pub use self::bins::{Bin, ScoreBins};
