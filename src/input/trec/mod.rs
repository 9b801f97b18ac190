//! Judgments and runs as trec_eval has them.

pub mod table;
pub mod text;
