"""Runs a command: from its options to a job, then a report, then the output."""

import argparse
from typing import Any

from .._evaluate.evaluate import Progress, evaluate
from .._io.scan import column_names
from .._report.report import Report
from .arguments import UsageError
from .metric_names import listing, read_metrics
from .output import ProgressLine, write_report


def run(options: argparse.Namespace) -> None:
    if options.command == "list":
        print(listing())
        return
    _check(options)
    with ProgressLine() as progress:
        report, notes = _evaluated(options, progress)
    try:
        if options.plot:
            report.plot(options.plot)
    finally:  # A plot that cannot be saved must not cost the user the numbers.
        write_report(report, options.format, notes)


def _check(options: argparse.Namespace) -> None:
    if not (options.pred or options.score or options.class_scores):
        raise UsageError("name the predictions with --pred, --score or --class-scores")
    for name in ("clusters", "resamples", "seed"):
        if getattr(options, name) is not None and options.ci is None:
            raise UsageError(f"--{name} only affects intervals, so add --ci")
    if options.plot is not None:
        from .._report.plots import check_destination

        check_destination(options.plot)


def _columns(texts: list[str], files: Any) -> list[str]:
    """Names are split at commas, unless the file has a column of that whole name."""
    has_commas = any("," in text for text in texts)
    present = {name.casefold() for name in column_names(files)} if has_commas else set()
    names = []
    for text in texts:
        is_whole = "," not in text or text.casefold() in present
        names += [text] if is_whole else [name.strip() for name in text.split(",")]
    return list(dict.fromkeys(names))


def _evaluated(options: argparse.Namespace, progress: Progress) -> tuple[Report, list[str]]:
    # These load pyarrow, which `list` does without.
    from .classes import ZeroAndOne, class_score_models, lookalike_notes
    from .job import Job
    from .thresholds import add_best_thresholds

    metrics, is_join = read_metrics(options.metric), options.command == "score"
    true_files, predicted_files = (
        (options.solution, options.submission) if is_join else (options.files, options.files)
    )
    predictions = _columns(options.pred, predicted_files)
    score_columns = _columns(options.score, predicted_files)
    by_class = class_score_models(options.class_scores)
    scores = {name: name for name in score_columns} | by_class
    if len(scores) < len(score_columns) + len(by_class):
        raise UsageError("a model of --class-scores would have the name of a --score column")
    files, source, truth = true_files, true_files, options.true
    if is_join:
        submitted = {*predictions, *score_columns}.union(*map(dict.values, by_class.values()))
        source, truth = _joined(options, frozenset(submitted))
        files = source.files
    job = Job(files, source, truth, predictions, scores, metrics, options, progress)
    job.complete()
    bootstrap = {"n_resamples": options.resamples, "seed": options.seed}
    report = evaluate(
        job.source,
        job.metrics,
        y_true=truth,
        y_pred=job.predictions or None,
        y_score=_score_argument(job.scores),
        sample_weight=options.weight,
        by=_columns(options.by, true_files),
        groups=options.groups,
        threshold=options.threshold,
        drop_nulls=options.drop_nulls,
        confidence=options.ci,
        clusters=options.clusters,
        progress=progress,
        **{name: value for name, value in bootstrap.items() if value is not None},
    )
    if isinstance(job.source, ZeroAndOne):
        job.source.restore_names(report)
    for name, key in zip(report.by, report.keys, strict=True):
        job.notes += lookalike_notes(key.tolist(), name)
    if options.best_threshold:
        job.notes += add_best_thresholds(report, options.best_threshold)
    return report, job.notes


def _score_argument(scores: dict[str, Any]) -> dict[str, Any] | None:
    """Lists, because `evaluate` reads a dict of bare names as the classes of one model."""
    return {
        model: [columns] if isinstance(columns, str) else columns
        for model, columns in scores.items()
    } or None


def _joined(options: argparse.Namespace, submitted: frozenset[str]) -> tuple[Any, str]:
    """The two files as one source, and the name that the true column has there."""
    from .._io.join import FilePair, Joined

    if options.on in submitted | {options.true}:
        raise UsageError(f"--on {options.on!r} must be the column of ids, not one that is scored")
    for name in submitted & {*options.by, options.weight, options.groups, options.clusters}:
        raise UsageError(f"{name!r} names both the predictions and a column of the solution")
    truth = f"{options.true} (solution)" if options.true in submitted else options.true
    files = FilePair(options.solution, options.submission, submitted, {truth: options.true})
    return Joined(files, options.on), truth
