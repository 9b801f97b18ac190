//! What every kernel stands on: faults, memory, threads, vectors and exact arithmetic.

#[macro_use]
pub mod simd;
#[macro_use]
pub mod compensated;

pub mod fault;
pub mod lanes;
pub mod math;
pub mod memory;
pub mod parallel;
pub mod random;
