"""Retrieval runs against relevance judgments, by the conventions of trec_eval."""

import dataclasses
import os
from collections.abc import Collection, Mapping, Sized

import numpy as np

from .. import _core
from .. import _metrics as m
from .._errors import UsageError, public, require
from .._inputs.forms import Coded, Ragged
from .._io.tables import table_names
from .._io.trec import QRELS, RUN, read_trec
from .._metrics.metric import Metric, MetricLike, metric, metric_list
from .._options import check_flag
from .._report.report import Report
from .evaluate import evaluate

USUAL_METRICS = ("ndcg@10", "map", "mrr", "recall@100")


def _as_in_trec_eval(each: Metric) -> Metric:
    if each.of:
        return dataclasses.replace(each, of=tuple(map(_as_in_trec_eval, each.of)))
    if each.function is m.ndcg_score:  # Here "ndcg" can only mean that of the whole run.
        return metric(m.ndcg_at_k, name=each.name, **each.options)
    require(
        each.takes == "items",
        f"{each.name} is no metric of ranked lists, such as ndcg@10, map, mrr, p@10, recall@100, "
        "r_precision or bpref.",
        UsageError,
    )
    if each.function is m.mean_average_precision_at_k:
        return each.with_options(**{"denominator": "relevant"} | each.options)
    return each


def _are_named(run: Mapping[object, object]) -> bool:
    """Whether a dict holds runs, rather than the queries or the columns of one."""
    for value in run.values():
        if not isinstance(value, Mapping):
            return isinstance(value, str | os.PathLike) or table_names(value) is not None
        for inner in value.values():
            is_scalar = isinstance(inner, str) or getattr(inner, "ndim", 1) == 0
            return isinstance(inner, Sized) and not is_scalar
    return False


def _remarks(name: str, judged: list[str], run: _core.TrecTable) -> list[str]:
    answered = run.queries()
    shared = len(set(answered).intersection(judged))
    if answered and not shared:
        raise ValueError(
            f"qrels and {name} share no query: one has {judged[0]!r:.40}, and the other "
            f"{answered[0]!r:.40}."
        )
    missing, unjudged = len(judged) - shared, len(answered) - shared
    return [
        *[f"{name} lacks {missing:,} of the judged queries, which score 0."] * bool(missing),
        *[f"{name} has queries without judgments, which are left out: {unjudged:,}."]
        * bool(unjudged),
    ]


@public
def evaluate_run(
    qrels: object,
    run: object,
    metrics: MetricLike | Collection[MetricLike] = USUAL_METRICS,
    *,
    per_query: bool = False,
    confidence: float | None = None,
    method: str = "auto",
    n_resamples: int = 2000,
    seed: int = 0,
) -> Report:
    """Scores retrieval runs against relevance judgments, as trec_eval does.

    Scores are compared in single precision, and tied documents are ranked by id, the greatest
    first. A document without a judgment is not relevant. `map` divides by the number of relevant
    documents at any cutoff. Every judged query counts, and scores 0 if a run lacks it.

    Args:
        qrels: The judgments: a TREC or BEIR file, `{query: {document: grade}}`, or a table with
            columns such as `query_id`, `doc_id` and `relevance`. Ids are strings or integers.
        run: A TREC file, `{query: {document: score}}`, or a table with columns such as `query_id`,
            `doc_id` and `score`; or `{name: run}` for several.
        metrics: One metric of ranked lists or a list of them, such as "ndcg@10", "map", "mrr",
            "p@10", "recall@100", "r_precision" and "bpref".
        per_query: Whether to report each query too, as a group.
        confidence: A level such as 0.95, which adds intervals over the queries, and each later
            run's paired difference from the first.
        method: How intervals are found. See `confidence_interval`.
        n_resamples: The number of bootstrap replicates.
        seed: Fixes the random choices of the intervals.

    Returns:
        Each metric of each run. Its notes count the queries that only one side has.

    Raises:
        ValueError: For a malformed line, a repeated document or a bad value, with its place; for a
            run that shares no query with the judgments; or for a bad metric or option.
        OSError: If a file cannot be read.

    Examples:
        >>> qrels = {"q1": {"d1": 1, "d2": 0}, "q2": {"d3": 2}}
        >>> run = {"q1": {"d1": 0.4, "d2": 0.7}, "q2": {"d3": 1.5}}
        >>> evaluate_run(qrels, run, "mrr")["mrr"]
        0.75
    """
    check_flag("per_query", per_query)
    require(
        not per_query or confidence is None,
        "One query has no interval: leave out per_query (--per-query) or confidence (--ci).",
        UsageError,
    )
    chosen = list(map(_as_in_trec_eval, metric_list(metrics)))
    judgments = read_trec(qrels, QRELS, "qrels")
    require(len(judgments), "There are no queries to evaluate: qrels has no judgment.")
    (items, grades, bounds), queries = judgments.graded(), judgments.queries()
    columns: dict[str, object] = {"qrels": Ragged(items, bounds, grades=grades)}
    runs = run if isinstance(run, Mapping) and _are_named(run) else {"run": run}
    models, remarks = {}, []
    for name, source in runs.items():
        shown = "run" if source is run else f"run[{name!r}]"
        table = read_trec(source, RUN, shown)
        remarks += _remarks(shown, queries, table)
        columns[shown], models[str(name)] = Ragged(*judgments.ranked(table)), [shown]
    report = evaluate(
        columns | {"query": Coded(np.arange(len(queries)), queries)},
        chosen,
        y_true="qrels",
        y_pred=models,
        by="query" if per_query else None,
        confidence=confidence,
        method=method,
        n_resamples=n_resamples,
        seed=seed,
    )
    report._results.overall.remarks += remarks
    return report
