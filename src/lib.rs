//! Kernels that turn rows into small summaries. Only `python` knows about the interpreter.
//!
//! Each of these modules imports only from those listed before it.

#[macro_use]
pub mod runtime;

pub mod input;

pub mod ranking;

pub mod reduce;

pub mod terms;

pub mod clustering;

#[cfg(feature = "python")]
mod python;
