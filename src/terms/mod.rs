//! Numbers computed for each row or query, which `reduce::sums` then reduces.

#[macro_use]
mod pooled;

pub mod calibration;
pub mod class_scores;
pub mod column_pairs;
pub mod label_ranking;
mod log_loss;
mod logits;
pub mod pointwise;
pub mod retrieval;
mod row_folds;
pub mod scored_lists;
pub mod term_list;
pub mod top_class;
mod tweedie;
