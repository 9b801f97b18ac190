//! Borrowed input, read in blocks and checked: numbers, labels, keys and lists.

pub mod bins;
pub mod column;
mod decimals;
pub mod delimited;
pub mod domain;
pub mod factorize;
pub mod item_lists;
pub mod labels;
pub mod lines;
pub mod rows;
pub mod trec;
pub mod units;
