"""Runs a command: from its options to a call of `evaluate`, then the output."""

import argparse
import itertools
import re
from functools import partial
from typing import Any

from .._engine.slices import Quantiles, quantiles
from .._errors import UsageError, require
from .._evaluate.evaluate import Progress, default_metrics, evaluate
from .._evaluate.evaluator import Evaluator
from .._evaluate.submission import Submission
from .._io.locations import check_writable
from .._io.scan import column_names
from .._metrics.metric import Metric, metric
from .._report.report import Report
from .metric_names import listing, read_metrics
from .output import Output, ProgressLine

_QUANTILES = re.compile(r"\s*,?\s*\bquantiles\(\s*(.+?)\s*(?:,\s*(\d+)\s*)?\)\s*(?:,\s*|$)")


def run(options: argparse.Namespace) -> int:
    """Returns the exit status."""
    if options.command == "list":
        print(listing())
        return 0
    output = Output(options)
    if getattr(options, "save_state", None) is not None:
        check_writable(options.save_state)
    if options.command == "merge":
        return output.deliver(_saved(Evaluator.load(options.states), options.save_state))
    if output.gates and options.ci is None:
        options.ci = 0.95
    _check(options)
    with ProgressLine() as progress:
        read = _of_runs if options.command == "trec" else partial(_evaluated, progress=progress)
        report = read(options, output)
    return output.deliver(report)


def _saved(evaluator: Evaluator, path: str | None) -> Report:
    """Its report. A state that gives none is not saved."""
    report = evaluator.compute()
    if path is not None:
        evaluator.save(path)
    return report


def _check(options: argparse.Namespace) -> None:
    if "pred" in options and not (options.pred or options.score or options.class_scores):
        raise UsageError("name the predictions with --pred, --score or --class-scores")
    for name in ("clusters", "resamples", "seed"):
        if getattr(options, name, None) is not None and options.ci is None:
            raise UsageError(f"--{name} only affects intervals, so add --ci")
    has_groups = options.per_query if options.command == "trec" else options.by
    require(has_groups or not options.overall, "--overall has no effect without --by", UsageError)


def _columns(texts: list[str], files: object, encoding: str | None) -> list[str]:
    """Names are split at commas, unless the file has a column of that whole name."""
    has_commas = any("," in text for text in texts)
    present = {name.casefold() for name in column_names(files, encoding)} if has_commas else set()
    names = []
    for text in texts:
        is_whole = "," not in text or text.casefold() in present
        names += [text] if is_whole else [name.strip() for name in text.split(",")]
    return list(dict.fromkeys(names))


def _groups(texts: list[str], files: object, encoding: str | None) -> list[str | Quantiles]:
    """Columns, among which `quantiles(score,10)` or `quantiles(score)` is one that is cut."""
    groups: list[str | Quantiles] = []
    for text in texts:
        plain, *rest = _QUANTILES.split(text)
        groups += _columns([plain] if plain or not rest else [], files, encoding)
        for column, count, plain in itertools.batched(rest, 3, strict=True):
            groups.append(quantiles(column, int(count)) if count else quantiles(column))
            groups += _columns([plain] if plain else [], files, encoding)
    return groups


def _paired(texts: list[str], files: object, encoding: str | None) -> list[list[str]] | None:
    """The columns of each model: those of one option, unless each option names a single one."""
    models = [_columns([text], files, encoding) for text in texts]
    if all(len(names) == 1 for names in models):
        models = [[names[0] for names in models]] if models else []
    return models or None


def _scores_by_class(text: str) -> dict[str, str]:
    """From `cat=p_cat,dog=p_dog`, or `cat,dog` where the columns are named as the classes."""
    pairs = [part.partition("=") for part in text.split(",")]
    columns = {label.strip(): (column or label).strip() for label, _, column in pairs}
    if len(columns) < max(len(pairs), 2):
        raise UsageError(
            f"--class-scores {text!r} must name each of two or more classes once, "
            "as in cat=p_cat,dog=p_dog"
        )
    return columns


def _class_score_models(texts: list[str]) -> dict[str, dict[str, str]]:
    """Each model is named by the start that its columns share, such as `p` in `p_cat`."""
    models = [_scores_by_class(text) for text in texts]
    starts = [{re.sub(r"[\W_]*[^\W_]+$", "", name) for name in model.values()} for model in models]
    names = [start.pop() if len(start) == 1 else "" for start in starts]
    if not all(names) or len(set(names)) < len(names):
        names = [f"scores {number}" for number in range(1, len(models) + 1)]
        names = names if len(names) > 1 else ["scores"]
    return dict(zip(names, models, strict=True))


def _at_best_threshold(criterion: str) -> list[Metric]:
    names = {
        "best_threshold": f"best_threshold({criterion})",
        "tpr_at_threshold": "",
        "fpr_at_threshold": "",
    }
    return [metric(what, criterion=criterion, name=name or what) for what, name in names.items()]


def _bootstrap(options: argparse.Namespace) -> dict[str, Any]:
    given = {"n_resamples": options.resamples, "seed": options.seed}
    return {name: value for name, value in given.items() if value is not None}


def _of_runs(options: argparse.Namespace, output: Output) -> Report:
    from .._evaluate.runs import USUAL_METRICS, evaluate_run

    return evaluate_run(
        options.qrels,
        {path: path for path in options.runs},
        output.with_gated(read_metrics(options.metric) or [*map(metric, USUAL_METRICS)]),
        per_query=options.per_query,
        confidence=options.ci,
        **_bootstrap(options),
    )


def _evaluated(options: argparse.Namespace, output: Output, progress: Progress) -> Report:
    metrics, encoding = read_metrics(options.metric), options.encoding
    if options.command == "score":
        source: object = Submission(options.solution, options.submission, options.on)
        true_files, predicted_files = options.solution, options.submission
    else:
        source = true_files = predicted_files = options.files
    truth = _columns([options.true], true_files, encoding)
    predictions = _columns(options.pred, predicted_files, encoding)
    score_columns = _columns(options.score, predicted_files, encoding)
    by_class = _class_score_models(options.class_scores)
    if by_class.keys() & score_columns:
        raise UsageError("a model of --class-scores would have the name of a --score column")

    def columns(are_scores: bool) -> dict[str, Any]:
        """Without --score, --pred also serves what needs scores."""
        moves = are_scores and not (score_columns or by_class)
        if len(truth) > 1 and not by_class:
            first, second = (
                _paired(texts, predicted_files, encoding) for texts in (options.pred, options.score)
            )
            return {"y_score": first} if moves else {"y_pred": first, "y_score": second}
        if len(truth) > 1 and score_columns:
            raise UsageError("several --true columns go with --score or --class-scores, not both")
        # Lists, because `evaluate` reads a dict of bare names as the classes of one model.
        scores = {name: [name] for name in (predictions if moves else score_columns)} | by_class
        return {"y_pred": None if moves else predictions or None, "y_score": scores or None}

    shared = {
        name: getattr(options, name) for name in ("groups", "threshold", "pos_label", "encoding")
    }
    shared["y_true"] = truth
    shared["na_values"] = options.na_values and [
        w for text in options.na_values for w in text.split(",") if w
    ]
    # `evaluate` chooses metrics by itself, unless something must be added to its choice.
    if not metrics and (
        options.plot or options.best_threshold or output.gates or options.save_state
    ):
        given = columns(bool(options.best_threshold))
        metrics = default_metrics(source, **given, **shared, plot=bool(options.plot))
    if options.best_threshold:
        has_ranking = any(each.takes == "scores" for each in metrics)
        metrics += [metric("roc_auc")] * (not has_ranking) + _at_best_threshold(
            options.best_threshold
        )
    metrics = output.with_gated(metrics)
    are_scores = options.threshold is not None or any(
        each.takes in ("scores", "probabilities") or each.threshold is not None for each in metrics
    )
    are_scores |= options.groups is not None and any(each.takes == "items" for each in metrics)
    # Keyword arguments of several types, which the library checks.
    reading: dict[str, Any] = (
        columns(are_scores)
        | shared
        | {
            "sample_weight": options.weight,
            "by": _groups(options.by, true_files, encoding),
            "drop_nulls": options.drop_nulls,
            "clusters": options.clusters,
            "progress": progress,
        }
    )
    settings = _bootstrap(options) | {"confidence": options.ci}
    if options.save_state is None:
        return evaluate(source, metrics or None, **reading, **settings)
    require(options.resamples is None, "a state cannot keep --resamples; leave one out", UsageError)
    settings |= {name: reading.pop(name) for name in ("threshold", "pos_label")}
    return _saved(Evaluator(metrics, **settings).update_from(source, **reading), options.save_state)
