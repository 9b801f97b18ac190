//! Rankings within queries: the best rows of each, and what they score.

pub mod best;
pub mod grouping;
pub mod measures;
pub mod scorer;
pub mod top_columns;
pub mod trec_order;
