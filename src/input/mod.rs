//! Borrowed input, read in blocks and checked: numbers, labels, keys and lists.

pub mod column;
pub mod factorize;
pub mod item_lists;
pub mod labels;
pub mod lines;
