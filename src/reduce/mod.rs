//! Additive summaries of rows. Each has one entry per *slot*: all rows, a group or a replicate.

pub mod counts;
mod dense_labels;
pub mod grouped_sums;
mod layout;
pub mod multilabel;
pub mod reduction;
pub mod resample;
pub mod sums;
pub mod trapezoid;
