"""Metrics over the named columns of a table, a stream or files."""

from collections.abc import Callable, Iterator
from typing import Any

from .._distributed import engine_for
from .._engine.batch import Batch
from .._engine.request import ColumnRequest
from .._io.batch import SourceBatch
from .._io.scan import scan
from .._options import check_flag
from .._report.report import Report

# Takes the rows read so far, and the share of the source that they are, if that is known.
Progress = Callable[[int, float | None], None]


def _check_rows_remain(rows: int, dropped: int) -> None:
    if dropped and not rows:
        raise ValueError(
            f"There are no rows to evaluate: all {dropped:,} had nulls and were dropped."
        )


def evaluate(
    source: Any,
    metrics: Any,
    *,
    y_true: Any,
    y_pred: Any = None,
    y_score: Any = None,
    sample_weight: str | None = None,
    by: Any = None,
    groups: str | None = None,
    threshold: float | None = None,
    drop_nulls: bool = False,
    confidence: float | None = None,
    method: str = "auto",
    n_resamples: int = 2000,
    clusters: str | None = None,
    stratify: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Report:
    """Several metrics, for several models and groups, in one pass over a source of any size.

    `source` is a pandas, Polars, Arrow, Dask or Spark table, a dict of columns, an Arrow stream,
    or a path, glob or folder of Parquet, CSV, Arrow IPC or JSON Lines files.

    `y_pred` and `y_score` name one column, or a list with one for each model. Scores for several
    classes are a list column, `{class: column}`, or `{model: columns}`. `by` names the columns to
    group by, and `groups` that of group AUC. With `threshold`, metrics of labels work from
    scores. Nulls are an error, unless `drop_nulls` removes their rows.

    `confidence` adds intervals and the paired differences from the first model, with the options
    of `confidence_interval`. For that, the columns in use must fit in memory on one machine.

    >>> logs = {"click": [0, 1, 0, 1], "a": [0.2, 0.7, 0.6, 0.4]}
    >>> logs["country"] = ["de", "de", "fr", "fr"]
    >>> report = evaluate(logs, ["roc_auc"], y_true="click", y_score="a", by="country")
    >>> report["roc_auc"], report.overall["roc_auc"]
    ({'de': 1.0, 'fr': 0.0}, 0.75)
    """
    check_flag("drop_nulls", drop_nulls)
    check_flag("stratify", stratify)
    settings = None
    if confidence is not None:  # Loading these would add a twentieth to a short command.
        from .._intervals.intervals import Settings, check_groups_are_used
        from .._intervals.reports import AllRows, with_intervals

        settings = Settings(method, confidence, n_resamples, seed).checked()
    elif clusters is not None:
        raise ValueError("clusters only affect intervals: pass confidence=0.95 too.")
    request = ColumnRequest(
        metrics, threshold, y_true, y_pred, y_score, sample_weight, by, groups, clusters
    )
    if settings is not None:
        check_groups_are_used(request.metrics, groups)

    if (engine := engine_for(source, request)) is not None:
        from .._distributed.run import run

        found, dropped = run(engine, request, drop_nulls, intervals=settings is not None)
        rows = 0 if found is None else int(found.sizes.sum())
        _check_rows_remain(rows, dropped)
        if progress is not None:
            progress(rows, 1.0)
        # Without rows, an evaluator words the refusal.
        report = request.evaluator().compute() if found is None else found
        report.dropped = dropped
        return report

    def consume(batches: Iterator[SourceBatch]) -> Report:
        evaluator, rows, dropped = request.evaluator(), 0, 0
        if settings is not None:
            all_rows = AllRows(request.has_lists)
        for batch in batches:
            with request.locating_errors(batch.locate):
                arguments = request.arguments(batch.columns)
                evaluator.update(**arguments)
                if settings is not None:
                    all_rows.add(
                        Batch(**arguments | {"by": None}),
                        arguments["by"] or {},
                        batch.columns.get(clusters or ""),
                    )
            rows, dropped = rows + batch.rows, dropped + batch.dropped
            if progress is not None:
                progress(rows, batch.progress)
        _check_rows_remain(rows, dropped)
        report = evaluator.compute()
        if settings is not None:
            report = with_intervals(report, request.plan, all_rows.columns(), settings, stratify)
        report.dropped = dropped
        return report

    return scan(source, request.roles, consume, drop_nulls=drop_nulls)
