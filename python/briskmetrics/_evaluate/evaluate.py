"""Metrics over the named columns of a table, a stream or files."""

import contextlib
import copy
import dataclasses
import functools
import math
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from .._distributed import engine_for
from .._engine.batch import Batch
from .._engine.plan import Plan, Request
from .._engine.results import results_of
from .._engine.selection import By, Matrix, Models, Selection
from .._engine.slices import Slices, checked_values
from .._engine.stream import Stream
from .._errors import UsageError, public, require
from .._inputs.labels import label_list
from .._inputs.positive import as_class
from .._inputs.scalars import as_label, is_label
from .._io.batch import Role, SourceBatch
from .._io.options import ReadOptions
from .._io.paths import is_paths
from .._io.scan import DerivedSource, scan
from .._io.tables import table_names
from .._metrics.metric import Metric, MetricLike, metric, metric_list
from .._metrics.probability import log_loss
from .._options import bad_option, check_flag, check_real
from .._report.report import Report
from .._report.results import Results
from .._types import Array, Label
from .submission import Submission, joined

if TYPE_CHECKING:
    from .._intervals.estimates import Settings
    from .default_metrics import Defaults
    from .survey import Look

# Takes the rows read so far, and the share of the source that they are, if that is known.
type Progress = Callable[[int, float | None], None]
# Intervals' options, with their defaults.
_FOR_INTERVALS = {
    "method": "auto",
    "n_resamples": 2000,
    "clusters": None,
    "stratify": False,
    "seed": 0,
}


def checked_request(
    metrics: MetricLike | Collection[MetricLike], threshold: float | None, pos_label: Label | None
) -> Request:
    if pos_label is not None and not is_label(pos_label):
        raise bad_option("pos_label", "a class, such as a number or a string", pos_label)
    if threshold is not None:
        threshold = check_real("threshold", threshold, -math.inf, math.inf)
    return Request(
        metric_list(metrics), threshold, None if pos_label is None else as_label(pos_label)
    )


class Job(NamedTuple):
    """Where the rows are, and how to read them."""

    source: object
    selection: Selection
    options: ReadOptions
    progress: Progress | None = None
    # The same values, if they are quicker to look at another way.
    sample: object = None

    @classmethod
    def of(
        cls, source: object, selection: Selection, options: ReadOptions, progress: Progress | None
    ) -> "Job":
        if isinstance(source, Submission):
            source, files, selection = joined(source, selection)
            return cls(source, selection, options, progress, files)
        return cls(source, selection, options, progress, source)

    @property
    def can_read_again(self) -> bool:
        source = self.source
        is_lazy = isinstance(source, DerivedSource) or hasattr(source, "scanner")
        return is_lazy or is_paths(source) or table_names(source) is not None

    def defaults(
        self, threshold: float | None, pos_label: Label | None, plot: bool = False
    ) -> "Defaults":
        from .default_metrics import choose

        require(
            self.can_read_again,
            "Name the metrics: choosing them would use up a stream, or cost a cluster a pass.",
        )
        return choose(self.look, self.selection, threshold, pos_label, plot)

    @property
    def look(self) -> "Look":
        # Nulls are left for the evaluation to refuse or count.
        options = dataclasses.replace(self.options, drop_nulls=True, is_survey=True)
        return functools.partial(scan, self.sample, **vars(options))

    def for_columns(self, request: Request) -> Request:
        """The log loss of paired columns is the mean of theirs, unless they could be classes."""
        if not self.selection.is_paired or all(m.function is not log_loss for m in request.metrics):
            return request
        from .survey import has_one_hot_truth

        require(
            self.can_read_again and not has_one_hot_truth(self.look, self.selection),
            "log_loss of these columns may be the mean of each column's, or that of one class in "
            "each row. For the first, name multilabel_log_loss. For the second, name the scores "
            "by their classes: y_score={class: column} (--class-scores).",
            UsageError,
        )
        metrics = [
            metric("multilabel_log_loss", name=m.name, **m.options) if m.function is log_loss else m
            for m in request.metrics
        ]
        return request._replace(metrics=metrics)

    def with_slices(self, request: Request) -> "Job":
        """With the cuts of `by=quantiles(...)`, among the rows that will be evaluated."""
        if not (selection := copy.copy(self.selection)).quantiles:
            return self
        require(
            self.can_read_again,
            "quantiles must read its column first, which a stream or a Dask or Spark frame does "
            "not allow. Add a column of slices to it, and pass that as by.",
        )
        counts = {each.column: each.count for each in selection.quantiles}
        roles = selection.roles(request.metrics)
        roles = roles if self.options.drop_nulls else {name: roles[name] for name in counts}

        def consume(batches: Iterator[SourceBatch]) -> dict[str, Slices]:
            pieces: dict[str, list[Array]] = {}
            for batch in (batch for batch in batches if batch.rows):
                with selection.locating_errors(batch.locate):
                    for name in counts:
                        values = checked_values(batch.columns[name], name)
                        pieces.setdefault(name, []).append(values)
            return {n: Slices.of(np.concatenate(pieces.pop(n)), counts[n]) for n in [*pieces]}

        selection.slices = scan(self.source, roles, consume, **vars(self.options))
        return self._replace(selection=selection)

    def results(self, request: Request, settings: "Settings | None" = None) -> Results:
        if settings is not None:  # Loading these would add a twentieth to a short command.
            from .._intervals.all_rows import needs_all_rows

            if not needs_all_rows(self.selection.plan(request), settings):
                request = request._replace(confidence=settings.confidence, seed=settings.seed)
        plan, roles = self.selection.plan(request), self.selection.roles(request.metrics)
        if (engine := engine_for(self.source, roles)) is not None:
            from .._distributed.run import run

            require(
                settings is None or request.confidence is not None,
                'On Dask and Spark, intervals need method="auto" and no stratify, and a formula '
                "that has a metric of a ranking may read only that metric's column.",
            )
            found, dropped = run(engine, self.selection, plan, self.options)
            if self.progress is not None and found is not None:
                self.progress(int(found.sizes.sum()), 1.0)
        else:
            consume = functools.partial(self._consume, request, settings)
            found, dropped = scan(self.source, roles, consume, **vars(self.options))
        if found is None:
            cause = (
                f"all {dropped:,} had nulls and were dropped" if dropped else "the input is empty"
            )
            raise ValueError(f"There are no rows to evaluate: {cause}.")
        return dataclasses.replace(found, dropped=dropped)

    def _consume(
        self,
        request: Request,
        settings: "Settings | None",
        batches: Iterator[SourceBatch],
    ) -> tuple[Results | None, int]:
        all_rows = None
        if settings is not None and request.confidence is None:
            from .._intervals.all_rows import AllRows

            all_rows = AllRows(
                Role.ITEMS in self.selection.roles(request.metrics).values(), settings.seed
            )
        hold = None if all_rows is None else all_rows.add
        stream, dropped = self._streamed(request, hold, batches)
        if stream is None or (state := stream.state()) is None:
            return None, dropped
        if settings is None:
            return results_of(stream.plan, state), dropped
        from .._intervals.reports import reported

        held = all_rows.joined(stream.plan.layout.by, state.keys) if all_rows else None
        return reported(stream.plan, state, settings, held), dropped

    def _streamed(
        self,
        request: Request,
        also: Callable[[Plan, Batch], None] | None,
        batches: Iterator[SourceBatch],
    ) -> tuple[Stream | None, int]:
        """The stream, if there are any rows, and how many were dropped. `also` sees each batch."""
        selection, stream, rows, dropped = self.selection, None, 0, 0
        for raw in batches:
            if raw.rows:
                with selection.locating_errors(raw.locate):
                    if stream is None:
                        selection, request = _typed(selection, request, raw)
                        stream = Stream(selection.plan(request))
                    stream.add(batch := selection.batch(raw.columns))
                    if also is not None:
                        also(stream.plan, batch)
            rows, dropped = rows + raw.rows, dropped + raw.dropped
            if self.progress is not None:
                self.progress(rows, raw.progress)
        return stream, dropped

    def stream(self, request: Request) -> tuple[Stream | None, int]:
        """As `results`, but stopping short of them, so that more rows can follow."""
        plan, roles = self.selection.plan(request), self.selection.roles(request.metrics)
        if (engine := engine_for(self.source, roles)) is None:
            consume = functools.partial(self._streamed, request, None)
            return scan(self.source, roles, consume, **vars(self.options))
        from .._distributed.gather import gathered

        state, dropped = gathered(engine, self.selection, plan, self.options)
        if state is None:
            return None, dropped
        (stream := Stream(plan)).push(state)
        if self.progress is not None:
            self.progress(int(np.sum(state.rows)), 1.0)
        return stream, dropped


def _typed(selection: Selection, request: Request, first: SourceBatch) -> tuple[Selection, Request]:
    """Classes may be named in text, as on a command line, while a file's labels are numbers."""
    like = None
    if isinstance(selection.truth, str):
        with contextlib.suppress(ValueError, TypeError):  # Then the truth is no column of labels.
            [like] = label_list(first.columns[selection.truth][:1])

    def typed(each: Metric) -> Metric:
        if not each.options and not each.of:
            return each
        options = dict(each.options)
        if not each.traits and "pos_label" in options:
            options["pos_label"] = as_class(options["pos_label"], like)
        if not each.traits and options.get("labels") is not None:
            options["labels"] = [as_class(label, like) for label in options["labels"]]
        return dataclasses.replace(each, options=options, of=tuple(map(typed, each.of)))

    return selection.typed(like), request._replace(metrics=list(map(typed, request.metrics)))


@public
def default_metrics(
    source: object,
    *,
    y_true: Matrix,
    y_pred: Models | None = None,
    y_score: Models | None = None,
    groups: str | None = None,
    threshold: float | None = None,
    pos_label: Label | None = None,
    na_values: str | Collection[str] | None = None,
    encoding: str | None = None,
    filesystem: object = None,
    plot: bool = False,
) -> list[Metric]:
    """The metrics that `evaluate` chooses when none are named. It reads the source to tell.

    Args:
        source: A table or files, as for `evaluate`, but no stream and no Dask or Spark frame.
        y_true: The column of true labels, values or relevant items. A list of columns is paired
            with a list in `y_pred` or `y_score`, and is one-hot beside `{class: column}`.
        y_pred: The column of predicted labels, values or ranked lists, or a list with one for each
            model.
        y_score: The column of scores, or a list with one for each model. `{class: column}` gives
            one model a score for each class, and `{model: columns}` names several.
        groups: The column of each row's user, which adds group AUC.
        threshold: Where scores are cut, which adds the metrics of labels.
        pos_label: The class that high scores speak for. By default it is told from the names of the
            classes and columns, and a result that depends on it is refused if they do not tell.
        na_values: The words that stand for a missing value in text files and workbooks. By default,
            the content of each file decides.
        encoding: The encoding of text files. By default, the content of each file decides.
        filesystem: An fsspec or `pyarrow.fs` filesystem in which to look for the paths.
        plot: Whether to add the confusion matrix, for a plot, if there are labels of few classes.

    Returns:
        Metrics that suit the values, which you can add to and pass on.

    Raises:
        ValueError: If a column is absent, the source can be read only once, or no metric suits the
            values.
        OSError: If a file cannot be read.

    Examples:
        >>> default_metrics({"y": [1.5, 2.0], "p": [1.0, 2.5]}, y_true="y", y_pred="p")
        [<metric rmse>, <metric mae>, <metric r2>]
    """
    selection = Selection(y_true, y_pred, y_score, None, groups=groups)
    options = ReadOptions.checked(False, na_values, encoding, filesystem=filesystem)
    job = Job.of(source, selection, options, None)
    return job.defaults(threshold, pos_label, plot).metrics


@public
def evaluate(
    source: object,
    metrics: MetricLike | Collection[MetricLike] | None = None,
    *,
    y_true: Matrix,
    y_pred: Models | None = None,
    y_score: Models | None = None,
    sample_weight: str | None = None,
    by: By | None = None,
    groups: str | None = None,
    threshold: float | None = None,
    pos_label: Label | None = None,
    drop_nulls: bool = False,
    na_values: str | Collection[str] | None = None,
    encoding: str | None = None,
    filesystem: object = None,
    confidence: float | None = None,
    method: str = "auto",
    n_resamples: int = 2000,
    clusters: str | None = None,
    stratify: bool = False,
    seed: int = 0,
    progress: Progress | None = None,
) -> Report:
    """Several metrics, for several models and groups, in one pass over a source of any size.

    Args:
        source: A data frame, an Arrow table or dataset, a dict of columns or an iterable of
            batches; a path, a URL, a pattern, a folder or a list of them; a Dask or Spark frame; or
            a `Submission`.
        metrics: One metric or a list. Each is a name such as "f1_macro", a `metric(...)`, or a
            function. By default the values choose, which takes another pass.
        y_true: The column of true labels, values or relevant items. A list of columns is paired
            with a list in `y_pred` or `y_score`, and is one-hot beside `{class: column}`.
        y_pred: The column of predicted labels, values or ranked lists, or a list with one for each
            model.
        y_score: The column of scores, or a list with one for each model. `{class: column}` gives
            one model a score for each class, and `{model: columns}` names several.
        sample_weight: The column of weights.
        by: One or more columns, to report each of their groups. `quantiles` cuts a numeric one.
        groups: For group AUC only: the column within whose values rows are ranked, such as the
            user.
        threshold: Where metrics of labels cut the scores: a score at or above it predicts the
            positive class. A metric's own threshold wins. There is no default.
        pos_label: The class that high scores speak for. By default it is told from the names of the
            classes and columns, and a result that depends on it is refused if they do not tell.
        drop_nulls: Whether to leave out rows with nulls, rather than refuse them.
        na_values: The words that stand for a missing value in text files and workbooks. By default,
            the content of each file decides.
        encoding: The encoding of text files. By default, the content of each file decides.
        filesystem: An fsspec or `pyarrow.fs` filesystem in which to look for the paths.
        confidence: A level such as 0.95, which adds intervals and each later model's paired
            difference from the first. The columns in use are then held in memory.
        method: How intervals are found. See `confidence_interval`.
        n_resamples: The number of bootstrap replicates.
        clusters: The column of each row's user, or whatever else shares errors, to resample those
            whole.
        stratify: Whether replicates keep the size of each class.
        seed: Fixes the bootstrap's draws.
        progress: Called after each batch with the rows read so far and their share of the source,
            which is None if that is not known.

    Returns:
        Each metric of each model, for each group if there is a `by`.

    Raises:
        InputError: For a bad value, with its column and row.
        ValueError: For an absent column, a malformed file, no rows, a bad option, or an argument
            that would have no effect.
        TooLargeError: If the request is past a stated limit.
        OSError: If a file cannot be read.

    Examples:
        >>> logs = {"click": [0, 1, 0, 1], "a": [0.2, 0.7, 0.6, 0.4]}
        >>> logs["country"] = ["de", "de", "fr", "fr"]
        >>> report = evaluate(logs, ["roc_auc"], y_true="click", y_score="a", by="country")
        >>> report["roc_auc"], report.overall["roc_auc"]
        ({'de': 1.0, 'fr': 0.0}, 0.75)
    """
    check_flag("drop_nulls", drop_nulls)
    check_flag("stratify", stratify)
    settings, remarks = None, list[str]()
    if confidence is not None:
        from .._intervals.estimates import Settings

        settings = Settings(method, confidence, n_resamples, seed, stratify).checked()
    given = method, n_resamples, clusters, stratify, seed
    for (name, default), value in zip(_FOR_INTERVALS.items(), given, strict=True):
        require(
            settings or value == default,
            f"{name} only affects intervals: pass confidence=0.95 too.",
        )
    others = {"sample_weight": sample_weight, "groups": groups, "clusters": clusters}
    selection = Selection(y_true, y_pred, y_score, by, **others)
    options = ReadOptions.checked(drop_nulls, na_values, encoding, filesystem=filesystem)
    job = Job.of(source, selection, options, progress)
    if metrics is None:
        metrics, selection, remarks = job.defaults(threshold, pos_label)
        job = job._replace(selection=selection)
    request = job.for_columns(checked_request(metrics, threshold, pos_label))
    results = job.with_slices(request).results(request, settings)
    results.remarks += remarks
    return Report(results)
