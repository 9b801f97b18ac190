//! Bindings of the scores of clusterings.

use pyo3::prelude::*;

use super::arrays::{Inputs, Object, Slots, array};
use super::calls::{run, unknown};
use crate::clustering::agreement::Cells;
use crate::clustering::contingency::Labelings;
use crate::clustering::dense::{Dense, Euclidean, Manhattan, Norm, Squared, scale_of};
use crate::clustering::logarithms::float;
use crate::clustering::members::Members;
use crate::clustering::silhouette::silhouettes;
use crate::clustering::sparse::{Sparse, SparseRows};
use crate::clustering::{centroids, chance, precomputed};
use crate::input::column::Column;
use crate::input::domain::Domain;
use crate::runtime::fault::Argument::{Prediction, Slot, Truth, Weight};
use crate::runtime::fault::{Result, require};
use crate::runtime::memory;

/// Labels, with their bound if they are codes.
type Side<'py> = (Object<'py>, Option<usize>);
/// Each point's cluster, and the number of clusters.
type Clusters<'py> = (Object<'py>, usize);

#[pyfunction]
pub fn contingency<'py>(
    truth: Side<'py>,
    prediction: Side<'py>,
    slots: Slots<'py>,
    counts: Option<Object<'py>>,
) -> PyResult<(Object<'py>, Object<'py>, Object<'py>)> {
    let (py, inputs) = (truth.0.py(), Inputs::default());
    let columns = inputs.pair(&truth.0, &prediction.0)?;
    let slots = inputs.rows(&None, &slots)?.slots;
    let counts = counts.as_ref().map(|counts| inputs.column(counts, Weight)).transpose()?;
    let labelings = Labelings {
        sides: [(&columns.0, truth.1), (&columns.1, prediction.1)],
        slots: slots.as_ref().map(|(column, count)| (column, *count)),
        counts: counts.as_ref(),
    };
    let table = run(py, columns.0.rows(), || labelings.table())?;
    let [true_labels, predicted] = table.labels.map(|labels| array(py, labels));
    Ok((true_labels, predicted, array(py, table.cells.into_flattened())))
}

/// Runs a kernel on a matrix of cells, of which each costs about `cost` steps.
fn on_cells<R: Send>(
    cells: &Object<'_>,
    shape: [usize; 3],
    cost: usize,
    kernel: impl FnOnce(&Cells) -> Result<R> + Send,
) -> PyResult<R> {
    let inputs = Inputs::default();
    let matrix = inputs.column(cells, Truth)?;
    require(matrix.width() == 4 && shape.iter().all(|&len| len <= 1 << 30))?;
    run(cells.py(), matrix.rows().saturating_mul(cost), || {
        let mut buffer = Vec::new();
        let cells = matrix.read_rows::<i64>(0..matrix.rows(), &mut buffer)?.as_chunks().0;
        kernel(&Cells { cells, shape })
    })
}

#[pyfunction]
pub fn pair_counts(cells: Object<'_>, labels: [usize; 2]) -> PyResult<[i128; 4]> {
    on_cells(&cells, [1, labels[0], labels[1]], 1, |cells| Ok(cells.pairs()?[0]))
}

#[pyfunction]
pub fn pair_counts_by_slot(cells: Object<'_>, shape: [usize; 3]) -> PyResult<Object<'_>> {
    let found = on_cells(&cells, shape, 1, |cells| {
        memory::collect(cells.pairs()?.as_flattened().iter().copied().map(float))
    })?;
    Ok(array(cells.py(), found))
}

#[pyfunction]
pub fn information(cells: Object<'_>, shape: [usize; 3]) -> PyResult<Object<'_>> {
    let found = on_cells(&cells, shape, 4, |cells| cells.information())?;
    Ok(array(cells.py(), found.into_flattened()))
}

#[pyfunction]
pub fn expected_information(cells: Object<'_>, shape: [usize; 3]) -> PyResult<Object<'_>> {
    Ok(array(cells.py(), on_cells(&cells, shape, 256, chance::expected_information)?))
}

/// Runs a kernel that reads each value of a matrix about `passes` times.
fn on_points<R: Send>(
    matrix: &Object<'_>,
    (codes, count): &Clusters<'_>,
    passes: impl FnOnce(usize) -> usize,
    kernel: impl FnOnce(&Column, &Members) -> Result<R> + Send,
) -> PyResult<R> {
    let (first, second) = (Inputs::default(), Inputs::default());
    let (points, codes) = (first.column(matrix, Truth)?, second.column(codes, Prediction)?);
    require(points.width() > 0)?;
    let values = points.rows().saturating_mul(points.width()).saturating_mul(passes(codes.rows()));
    run(matrix.py(), values, || kernel(&points, &Members::new(&codes, *count)?))
}

#[pyfunction]
pub fn dispersions(points: Object<'_>, clusters: Clusters<'_>) -> PyResult<[f64; 2]> {
    on_points(&points, &clusters, |_| 3, centroids::dispersions)
}

#[pyfunction]
pub fn davies_bouldin(points: Object<'_>, clusters: Clusters<'_>) -> PyResult<f64> {
    on_points(&points, &clusters, |_| clusters.1, centroids::davies_bouldin)
}

fn dense_silhouettes<N: Norm>(matrix: &Column, members: &Members) -> Result<Vec<f64>> {
    require(matrix.rows() == members.points())?;
    let places = members.places()?;
    let points = Dense::<N>::gathered(matrix, scale_of(matrix)?, |row| places[row])?;
    silhouettes(&points, members, &places)
}

#[pyfunction]
pub fn silhouettes_of_points<'py>(
    points: Object<'py>,
    clusters: Clusters<'py>,
    metric: &str,
) -> PyResult<Object<'py>> {
    let kernel = match metric {
        "euclidean" => dense_silhouettes::<Euclidean>,
        "manhattan" => dense_silhouettes::<Manhattan>,
        "cosine" => centroids::cosine_silhouettes,
        _ => return Err(unknown(metric)),
    };
    Ok(array(points.py(), on_points(&points, &clusters, |rows| rows, kernel)?))
}

#[pyfunction]
pub fn silhouettes_of_distances<'py>(
    distances: Object<'py>,
    clusters: Clusters<'py>,
    first_row: usize,
) -> PyResult<Object<'py>> {
    let kernel =
        |matrix: &Column, members: &Members| precomputed::of_dense(matrix, first_row, members);
    Ok(array(distances.py(), on_points(&distances, &clusters, |_| 1, kernel)?))
}

fn sparse_silhouettes<N: Norm, const DIRECTIONS: bool>(
    rows: [&Column; 3],
    members: &Members,
) -> Result<Vec<f64>> {
    let places = members.places()?;
    let points = Sparse::<N>::new(SparseRows::new(rows, Domain::FINITE)?, &places, DIRECTIONS)?;
    silhouettes(&points, members, &places)
}

#[pyfunction]
pub fn silhouettes_of_sparse<'py>(
    rows: (Object<'py>, Object<'py>, Object<'py>),
    clusters: Clusters<'py>,
    metric: &str,
) -> PyResult<Object<'py>> {
    let kernel: fn([&Column; 3], &Members) -> Result<Vec<f64>> = match metric {
        "euclidean" => sparse_silhouettes::<Euclidean, false>,
        "manhattan" => sparse_silhouettes::<Manhattan, false>,
        "cosine" => sparse_silhouettes::<Squared, true>,
        "precomputed" => |rows, members| {
            precomputed::of_sparse(&SparseRows::new(rows, Domain::NON_NEGATIVE)?, members)
        },
        _ => return Err(unknown(metric)),
    };
    let ((values, indices, bounds), inputs) = (rows, Inputs::default());
    let (indices, bounds) = (inputs.column(&indices, Slot)?, inputs.column(&bounds, Slot)?);
    let found = on_points(
        &values,
        &clusters,
        |rows| rows,
        |values, members| kernel([values, &indices, &bounds], members),
    )?;
    Ok(array(values.py(), found))
}
