//! Scores in order, by class, without an argsort.

pub mod correlation;
pub mod influence;
pub mod items;
mod leaves;
mod lookups;
mod low_cardinality;
pub mod order;
mod pages;
mod pairs;
mod presorted;
pub mod quantile_bins;
pub mod queries;
pub mod rows;
pub mod score_bins;
mod selection;
mod sort;
mod splitters;
pub mod strategy;
pub mod sweep;
pub mod sweeps;
mod ties;

#[cfg(test)]
mod tests;
