"""Metrics over any number of batches."""

import os
import threading
from collections.abc import Collection, Sequence
from typing import Self

from .._engine import container, saving
from .._engine.batch import Batch, Named
from .._engine.flattening import Flattening, dimensions
from .._engine.outputs import NO_OUTPUTS, Outputs
from .._engine.plan import Layout, Plan, Request
from .._engine.provenance import Provenance
from .._engine.results import results_of
from .._engine.selection import By, Matrix, Models, Selection
from .._engine.state import State
from .._engine.stream import Stream
from .._engine.unit_summaries import checked_level
from .._errors import InputError, UsageError, public, require
from .._inputs.keys import key_column
from .._io.locations import Location, Locator
from .._io.options import ReadOptions
from .._io.paths import list_files
from .._metrics.metric import Metric, MetricLike
from .._options import bad_option, check_flag
from .._report.report import Report
from .._statistics.protocol import Tree
from .._types import Data, Label
from .evaluate import Job, Progress, checked_request


@public
class Evaluator:
    """Accumulates metrics over batches. Any split, merged in any order, gives the one-call answer.

    An evaluator pickles, and threads may share it.

    Args:
        metrics: One metric or a list. Each is a name such as "f1_macro", a `metric(...)`, or a
            function.
        threshold: Where metrics of labels cut the scores: a score at or above it predicts the
            positive class. A metric's own threshold wins. There is no default.
        pos_label: The class that high scores speak for. By default it is told from the names of the
            classes and columns, and a result that depends on it is refused if they do not tell.
        classes: How many classes there are, numbered from 0, or the class of each column of scores.
            Any other label is then an error, and a class need not occur.
        ignore_index: Rows whose true label is this are left out, such as -100 for padding.
        from_logits: Whether `y_score` holds logits. Without it, they are never assumed.
        class_axis: The axis of `y_score` that runs over classes, such as 1 for (N, C, H, W). By
            default it is the last.
        confidence: A level such as 0.95, which adds intervals and each later model's paired
            difference from the first. They hold no more rows than the metrics do.
        seed: Fixes how rows and clusters are dealt into buckets, for those intervals.

    Raises:
        ValueError: For an unknown metric, a bad option, or two metrics of the same name.

    Examples:
        >>> evaluator = Evaluator(["roc_auc", "accuracy"], threshold=0.5)
        >>> evaluator = evaluator.update([0, 0], y_score=[0.1, 0.6])
        >>> evaluator = evaluator.update([1, 1], y_score=[0.4, 0.9])
        >>> evaluator.compute()["roc_auc"]
        0.75
    """

    def __init__(
        self,
        metrics: MetricLike | Collection[MetricLike],
        *,
        threshold: float | None = None,
        pos_label: Label | None = None,
        classes: int | Data | None = None,
        ignore_index: Label | None = None,
        from_logits: bool = False,
        class_axis: int | None = None,
        confidence: float | None = None,
        seed: int = 0,
    ) -> None:
        outputs = Outputs.checked(classes, ignore_index, from_logits, class_axis)
        confidence, seed = checked_level(confidence, seed)
        self._request = checked_request(metrics, threshold, pos_label)._replace(
            outputs=outputs, confidence=confidence, seed=seed
        )
        self._stream: Stream | None = None
        self._provenance = Provenance()
        self._lock = threading.Lock()

    @property
    def metrics(self) -> list[Metric]:
        """The metrics, as `metric` makes them."""
        return list(self._request.metrics)

    @property
    def threshold(self) -> float | None:
        """Where metrics of labels cut the scores, unless they have a threshold of their own."""
        return self._request.threshold

    @property
    def pos_label(self) -> Label | None:
        """The class that high scores speak for, if it was given."""
        return self._request.pos_label

    @property
    def confidence(self) -> float | None:
        """The level of the intervals, if there are any."""
        return self._request.confidence

    def _stream_for(self, layout: Layout) -> Stream:
        """All batches must bring the same inputs."""
        if self._stream is None:
            return Stream(Plan(self._request, layout))
        known = self._stream.plan.layout
        if layout != known and (set(layout.sources), layout.by) != (set(known.sources), known.by):
            raise ValueError(f"These inputs differ from the earlier ones: {layout} after {known}.")
        return self._stream

    def update(
        self,
        y_true: Data,
        y_pred: Named | None = None,
        y_score: Named | None = None,
        *,
        sample_weight: Data | None = None,
        by: Named | None = None,
        groups: Data | None = None,
        clusters: Data | None = None,
    ) -> Self:
        """Adds a batch, which may be empty. A batch that is refused changes nothing.

        Every batch must bring the same models and the same `by` columns.

        Args:
            y_true: The true labels, values or relevant items. In masks (N, H, W), and in tokens
                (N, T) that come with scores (N, T, C) or `classes`, each cell is a row.
            y_pred: The predicted labels, values or ranked lists, or a dict of such columns by
                model.
            y_score: The scores or probabilities, or a dict of such columns by model. A matrix has a
                column for each class.
            sample_weight: A weight for each row. Like `by`, it may have one for each whole mask.
            by: A column, or a dict or frame of columns, to report each of their groups.
            groups: For group AUC only: each row's user, or whatever else rows are ranked within.
            clusters: For intervals: each row's user, or whatever else shares errors. A cluster may
                span batches, and evaluators that are merged.

        Returns:
            This evaluator.

        Raises:
            InputError: For a bad value, with its argument and row.
            ValueError: If a metric lacks an input, an input plays no part, lengths differ, or the
                inputs are not those of earlier batches.
        """
        if clusters is not None and self.confidence is None:
            raise ValueError("clusters only affects intervals: pass confidence=0.95 to Evaluator.")
        outputs = self._request.outputs
        if outputs is NO_OUTPUTS and (getattr(y_true, "ndim", None) or dimensions(y_true)) < 2:
            return self._add(Batch(y_true, y_pred, y_score, sample_weight, by, groups, clusters))
        flattening = Flattening(outputs, y_true, y_score, self._stream is None)
        batch = flattening.batch(y_pred, y_score, sample_weight, by, groups)
        if clusters is not None:
            batch.set_clusters(flattening.alongside(clusters, "clusters", key_column))
        try:
            return self._add(batch)
        except InputError as error:
            raise flattening.located(error) from None

    def _add(self, batch: Batch) -> Self:
        with self._lock:
            stream = self._stream_for(batch.layout)
            if batch.rows:
                stream.plan.check_groups(batch.groups)
                stream.add(batch)
                if self._stream is None:
                    self._stream, self._provenance = stream, self._provenance.begun()
        return self

    def update_from(
        self,
        source: object,
        *,
        y_true: Matrix,
        y_pred: Models | None = None,
        y_score: Models | None = None,
        sample_weight: str | None = None,
        by: By | None = None,
        groups: str | None = None,
        clusters: str | None = None,
        drop_nulls: bool = False,
        na_values: str | Collection[str] | None = None,
        encoding: str | None = None,
        filesystem: object = None,
        progress: Progress | None = None,
    ) -> Self:
        """Adds all rows of a source, as `evaluate` reads it. One that is refused changes nothing.

        Args:
            source: A table, a stream, paths or URLs, a `Submission`, or a Dask or Spark frame. Of
                the last two, any rows that the metrics hold come to this process.
            y_true: The column of true labels, values or relevant items, or a list of several.
            y_pred: The column of predictions, or a list with one for each model.
            y_score: The column of scores, a list with one for each model, or `{class: column}`.
            sample_weight: The column of weights.
            by: One or more columns, to report each of their groups.
            groups: The column within whose values rows are ranked, such as the user or the query.
            clusters: With `confidence`, the column of whatever shares errors, such as the user.
            drop_nulls: Whether to leave out rows with nulls. Reports count them.
            na_values: The words that stand for a missing value in text files and workbooks.
            encoding: The encoding of text files.
            filesystem: An fsspec or `pyarrow.fs` filesystem in which to look for the paths.
            progress: Called after each batch with the rows read so far and their share.

        Returns:
            This evaluator.

        Raises:
            ValueError: For an absent column, a bad value, a malformed file, an argument that would
                have no effect, or inputs that are not those of earlier rows.
            OSError: If a file cannot be read.

        Examples:
            >>> monday, tuesday = {"y": [1, 2], "p": [1, 3]}, {"y": [5], "p": [7]}
            >>> evaluator = Evaluator("mae").update_from(monday, y_true="y", y_pred="p")
            >>> evaluator.update_from(tuesday, y_true="y", y_pred="p").compute()["mae"]
            1.0
        """
        check_flag("drop_nulls", drop_nulls)
        for name in self._request.outputs.given():
            raise UsageError(
                f"{name} describes the arrays of `update`, and not a source's columns."
            )
        require(
            clusters is None or self.confidence is not None,
            "clusters only affects intervals: pass confidence=0.95 to Evaluator.",
        )
        others = {"sample_weight": sample_weight, "groups": groups, "clusters": clusters}
        selection = Selection(y_true, y_pred, y_score, by, **others)
        require(
            not selection.quantiles,
            "A state cannot have quantiles as groups, since other rows would be cut elsewhere.",
            UsageError,
        )
        options = ReadOptions.checked(drop_nulls, na_values, encoding, filesystem=filesystem)
        job = Job.of(source, selection, options, progress)
        stream, dropped = job.stream(job.for_columns(self._request))
        read = type(self).__new__(type(self))
        read._restore(self._request if stream is None else stream.plan.request, {})
        read._stream, read._provenance = stream, Provenance(dropped=dropped)
        if stream is not None:
            read._provenance = read._provenance.begun()
        with self._lock:
            if self._stream is None:  # The source may have told the metrics their classes.
                self._request, self._stream = read._request, stream
                self._provenance = self._provenance.merge(read._provenance)
                return self
        return self.merge(read)

    def reset(self) -> Self:
        """Forgets all rows, as between epochs. Reports that were computed stay as they are.

        Returns:
            This evaluator.
        """
        with self._lock:
            self._stream, self._provenance = None, Provenance()
        return self

    def _snapshot(self) -> tuple[Plan, State] | None:
        with self._lock:
            if self._stream is None or (state := self._stream.state()) is None:
                return None
            return self._stream.plan, state

    def merge(self, other: "Evaluator") -> Self:
        """Adds the rows of another evaluator of the same metrics and inputs, which is unchanged.

        Args:
            other: An evaluator with the same metrics, options, models and `by` columns.

        Returns:
            This evaluator.

        Raises:
            ValueError: If `other` is not such an evaluator, or its rows are in this one already.
        """
        if not isinstance(other, Evaluator):
            raise bad_option("other", "an Evaluator", other)
        mine, theirs = (repr([m._as_data() for m in each.metrics]) for each in (self, other))
        is_same_class = self.pos_label == other.pos_label or other._request.by_function
        is_same_model = self._request[4:] == other._request[4:]
        if (mine, self.threshold) != (theirs, other.threshold) or not (
            is_same_class and is_same_model
        ):
            raise ValueError(
                f"Cannot merge evaluators of different requests: {self!r} and {other!r}."
            )
        if (snapshot := other._snapshot()) is None:
            with self._lock:
                self._provenance = self._provenance.merge(other._provenance)
        else:
            plan, state = snapshot
            summaries = dict(zip(plan.parts, state.summaries, strict=True))
            entries = {(entry.metric.name, entry.model): entry for entry in plan.entries}
            with self._lock:
                provenance = self._provenance.merge(other._provenance)
                stream = self._stream_for(plan.layout)
                twins = {
                    part: twin
                    for entry in stream.plan.entries
                    for part, twin in zip(
                        entry.parts, entries[entry.metric.name, entry.model].parts, strict=True
                    )
                }
                units = state.units
                if units is not None:
                    by_cell = dict(zip(plan.by_unit, units.summaries, strict=True))
                    own = [by_cell[twins[p]].under(p.need.positive) for p in stream.plan.by_unit]
                    units = units._replace(summaries=own).after(stream.next_row)
                stream.push(
                    state._replace(
                        units=units,
                        summaries=[
                            summaries[twins[part]].under(part.need.positive)
                            for part in stream.plan.parts
                        ],
                    )
                )
                self._stream, self._provenance = stream, provenance
        return self

    def compute(self) -> Report:
        """The report on all rows so far. More batches may follow.

        Returns:
            Each metric of each model, for each group if batches had `by`. A group in which a metric
            is undefined has NaN and a reason.

        Raises:
            ValueError: If there are no rows, or they do not suit a metric, as when its result
                depends on a positive class that is not known.
        """
        if (snapshot := self._snapshot()) is None:
            raise ValueError("There are no rows to evaluate: the input is empty.")
        if self.confidence is None:
            results = results_of(*snapshot)
        else:
            from .._intervals.reports import reported

            results = reported(*snapshot)
        results.dropped = self._provenance.dropped
        return Report(results)

    def save(self, path: str | os.PathLike[str], *, filesystem: object = None) -> None:
        """Writes the state as plain data. The file is replaced whole or not at all.

        Args:
            path: A path or a URL. The file includes any rows that the metrics hold, as AUC does.
            filesystem: An fsspec or `pyarrow.fs` filesystem in which to look for the path.

        Raises:
            ValueError: If a metric is a function of your own, since the file holds no code.
            OSError: If the file cannot be written.
        """
        storage, name = Locator(filesystem)(path)
        storage.write(name, container.pack(saving.request_tree(self._request) | self._tree()))

    @classmethod
    def load(cls, path: Location | Sequence[Location], *, filesystem: object = None) -> Self:
        """Reads a file that `save` wrote, in this release or an earlier one.

        Args:
            path: The file, as a path or a URL. Or a list of files and patterns, whose states
                are merged.
            filesystem: An fsspec or `pyarrow.fs` filesystem in which to look for the path.

        Returns:
            An evaluator, which can take more batches, merge and compute.

        Raises:
            ValueError: If the file is damaged, is no state, or is of a later format; or if states
                do not fit together, or hold the same rows.
            OSError: If it cannot be read.
        """
        if isinstance(path, str | bytes | os.PathLike):
            storage, name = Locator(filesystem)(path)
            return cls._from_bytes(container.read(storage, name), name)
        total, seen = None, set()
        # One entry at a time, since a list of files would pass over one that is named twice.
        for file in (file for entry in path for file in list_files(entry, filesystem)):
            identity = file.storage.status(file.path).identity
            require(identity not in seen, f"{file.path} is given twice, and would count twice.")
            seen.add(identity)
            state = cls._from_bytes(container.read(file.storage, file.path), file.path)
            try:
                total = state if total is None else total.merge(state)
            except ValueError as error:
                raise ValueError(f"{file.path} cannot join the states before it. {error}") from None
        if total is None:
            raise bad_option("path", "a file, or a list of one or more", path)
        return total

    def _tree(self) -> Tree:
        tree = {} if (snapshot := self._snapshot()) is None else saving.state_tree(*snapshot)
        return tree | self._provenance.to_state()

    @classmethod
    def _from_bytes(cls, data: bytes, origin: str = "The pickled evaluator") -> Self:
        with container.refusing_damage(origin):
            evaluator, tree = cls.__new__(cls), saving.unpacked(data)
            evaluator._restore(saving.restored_request(tree), tree)
        return evaluator

    def _restore(self, request: Request, tree: Tree) -> None:
        Evaluator.__init__(self, request.metrics, threshold=request.threshold)
        self._request = request._replace(
            metrics=self.metrics,
            threshold=self.threshold,
            outputs=Outputs.checked(*request.outputs),
        )
        self._provenance = Provenance.restored(tree)
        if "sources" in tree:
            self._provenance = self._provenance.begun()
            stream = self._stream_for(saving.restored_layout(tree))
            stream.push(saving.restored_state(tree, stream.plan))
            self._stream = stream

    def __getstate__(self) -> tuple[tuple[object, ...], bytes]:
        # Unlike a file, a pickle can name a user's functions.
        request = *self._request[:-1], tuple(self._request.outputs)
        return request, b"".join(container.pack(self._tree()))

    def __setstate__(self, state: tuple[tuple[object, ...], bytes]) -> None:
        with container.refusing_damage("The pickled evaluator"):
            self._restore(Request._make(state[0]), container.unpack(state[1])[1])

    def __repr__(self) -> str:
        options = {"threshold": self.threshold, "pos_label": self.pos_label}
        options |= {"confidence": self.confidence, "seed": self._request.seed or None}
        options |= self._request.outputs.given()
        shown = "".join(
            f", {name}={value!r}" for name, value in options.items() if value is not None
        )
        return f"Evaluator({[each.name for each in self.metrics]}{shown})"
