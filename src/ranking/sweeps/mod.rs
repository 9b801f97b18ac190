//! Answers read off the blocks of tied scores, from the highest score down.

pub mod areas;
pub mod curve;
pub mod kappa_cuts;
pub mod operating_point;
pub mod quantile;
pub mod threshold;
