//! Scores of clusterings: of two labelings against each other, and of points in their clusters.

pub mod agreement;
pub mod centroids;
pub mod chance;
pub mod contingency;
pub mod dense;
pub mod distances;
pub mod logarithms;
pub mod members;
pub mod precomputed;
pub mod silhouette;
pub mod sparse;
