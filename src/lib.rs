//! Kernels that turn rows into small summaries. Only `python` knows about the interpreter.

#[macro_use]
pub mod simd;
#[macro_use]
pub mod compensated;

pub mod column;
pub mod factorize;
pub mod fault;
pub mod labels;
pub mod lanes;
pub mod lines;
pub mod math;
pub mod memory;
pub mod parallel;
pub mod random;
pub mod ranked;
pub mod resample;
pub mod summary;
pub mod sweeps;
pub mod terms;
pub mod trapezoid;

#[cfg(feature = "python")]
mod python;
