//! The module `briskmetrics._core`. It converts arguments and results, and holds no arithmetic.

mod arrays;
mod calls;
mod counts;
mod objects;
mod ranking;
mod resample;
mod sums;

use pyo3::prelude::*;

use crate::runtime::{memory, parallel, simd};

#[pyfunction]
fn set_num_threads(count: usize) {
    parallel::set_threads(count);
}

#[pyfunction]
fn get_num_threads() -> usize {
    parallel::threads()
}

#[pyfunction]
fn simd_level() -> &'static str {
    simd::level_name()
}

#[pyfunction]
fn line_starts(py: Python<'_>, text: &[u8]) -> PyResult<(usize, Vec<u8>)> {
    calls::run(py, text.len() / 64, || Ok(crate::input::lines::line_starts(text)))
}

#[pymodule]
mod _core {
    use super::*;
    #[pymodule_export]
    use super::{
        calls::on_too_large,
        counts::{
            class_counts, confusion, first_two_labels, label_totals, multilabel_counts,
            multilabel_row_counts,
        },
        get_num_threads, line_starts,
        objects::{
            factorize_numbers, factorize_records, factorize_strings, factorize_texts,
            flatten_lists, looked_up, numbers_from_list,
        },
        ranking::{areas, best_threshold, curve, kappa_cuts, placements, quantile},
        resample::Design,
        set_num_threads, simd_level,
        sums::{
            Terms, calibration_sums, check_values, class_score_sums, gain_sums, label_ranking_sums,
            list_sums, trapezoid,
        },
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        parallel::on_checkpoint(calls::interrupted);
        module.add("Fault", module.py().get_type::<calls::Fault>())?;
        module.add("MAX_TABLE_BYTES", memory::MAX_TABLE_BYTES)?;
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
