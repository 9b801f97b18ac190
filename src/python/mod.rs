//! The module `briskmetrics._core`. It converts arguments and results, and holds no arithmetic.

mod arrays;
mod calls;
mod clustering;
mod counts;
mod objects;
mod queries;
mod ranking;
mod resample;
mod score_bins;
mod sums;
mod text;
mod trec;
mod units;

use pyo3::exceptions::PyImportError;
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

/// Lists are read through borrowed pointers, which only the GIL keeps valid. A free-threaded
/// interpreter turns the GIL on for a module that declares so, unless its user forbade that.
fn require_gil(py: Python<'_>) -> PyResult<()> {
    // Python has this function from 3.13 on, and always has a GIL before that.
    match py.import("sys")?.getattr_opt("_is_gil_enabled")? {
        Some(is_enabled) if !is_enabled.call0()?.is_truthy()? => Err(PyImportError::new_err(
            "briskmetrics needs the GIL, which PYTHON_GIL=0 or -X gil=0 has turned off. Start \
             Python without that setting. Large calls release the GIL while they compute.",
        )),
        _ => Ok(()),
    }
}

#[pymodule(gil_used = true)]
mod _core {
    use super::*;
    #[pymodule_export]
    use super::{
        calls::on_too_large,
        clustering::{
            contingency, davies_bouldin, dispersions, expected_information, information,
            pair_counts, pair_counts_by_slot, silhouettes_of_distances, silhouettes_of_points,
            silhouettes_of_sparse,
        },
        counts::{
            class_counts, confusion, first_two_labels, label_totals, multilabel_counts,
            multilabel_row_counts,
        },
        get_num_threads,
        objects::{
            factorize_numbers, factorize_records, factorize_strings, factorize_texts,
            flatten_lists, looked_up, numbers_from_list,
        },
        queries::{
            check_grades, gain_sums, list_sums, query_scores, query_weights, run_bounds,
            split_dicts, textbook_score, top_columns,
        },
        ranking::{
            areas, best_threshold, curve, kappa_cuts, kendall, placements, quantile,
            quantile_calibration_sums, spearman,
        },
        resample::Design,
        score_bins::ScoreBins,
        set_num_threads, simd_level,
        sums::{
            Terms, calibration_sums, check_values, class_score_sums, label_ranking_sums, top_class,
            trapezoid,
        },
        text::{is_plain_ascii, line_starts, plain_columns},
        trec::TrecTable,
        units::{area_influence, unit_cells, unit_hashes},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        require_gil(module.py())?;
        parallel::on_checkpoint(calls::interrupted);
        module.add("Fault", module.py().get_type::<calls::Fault>())?;
        module.add("MAX_TABLE_BYTES", memory::MAX_TABLE_BYTES)?;
        module.add("VERSION", env!("CARGO_PKG_VERSION"))
    }
}
