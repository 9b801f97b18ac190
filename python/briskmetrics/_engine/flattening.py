"""Masks, sequences of tokens and their scores as rows, without the rows to ignore."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from .._errors import InputError, require
from .._inputs.forms import Coded, Numbers, chunks_of, joined
from .._inputs.keys import by_column, key_column
from .._inputs.labels import Labels, in_order, label_vector, targets
from .._inputs.loading import unwrap
from .._inputs.numbers import numbers
from .._statistics.score_columns import is_sorted
from .._types import Array, Data, Label
from .batch import Batch, Named, by_columns
from .outputs import Outputs

type Shape = tuple[int, ...]
# A view of fewer values than this costs more to track than to copy.
_WORTH_A_VIEW = 1024


def dimensions(data: object) -> int:
    """Of an array or nested lists. It may be 0 for a column."""
    if type(data) is list:
        return 1 + dimensions(data[0]) if data else 1
    return len(getattr(data, "shape", ()))


def _each(given: Named, argument: str, change: Callable[[Data, str], Data]) -> Named:
    if not isinstance(given, Mapping):
        return change(given, argument)
    return {name: change(column, f"{argument}[{name!r}]") for name, column in given.items()}


def _array(data: Data, name: str) -> Array:
    values = unwrap(data, name)
    try:
        return np.asarray(values)
    except ValueError:
        raise ValueError(
            f"The samples of {name} differ in shape. Pad them, or pass each alone."
        ) from None


def _without(shape: Shape, axis: int) -> Shape | None:
    """None if there is no such axis, or if it is that of the samples."""
    at = axis + len(shape) * (axis < 0)
    return shape[:at] + shape[at + 1 :] if 0 < at < len(shape) else None


def _has_a_label_in_each_cell(y_true: Data, score_axes: int, outputs: Outputs) -> bool:
    """Otherwise a matrix is what it is to a function, such as a column for each label."""
    if (axes := dimensions(y_true)) != 2 or score_axes > 2:
        return axes >= 2
    if (outputs.classes is None and outputs.ignore_index is None) or hasattr(y_true, "tocsr"):
        return False
    truth, count = _array(y_true, "y_true"), len(outputs.classes or ())
    if truth.shape[1] == 1 or (score_axes and count > 2):
        return False
    may_be_indicator = truth.shape[1] == count and np.isin(truth, (0, 1)).all()
    require(
        not may_be_indicator and (count or not score_axes),
        f"y_true, of shape {truth.shape}, may have a label in each cell or a column for each "
        "label. For the first, flatten it. For the second, leave out classes and ignore_index.",
    )
    return True


def _is_not(labels: Labels, ignored: Label) -> Array:
    has_text = isinstance(labels, Coded) and any(type(name) is str for name in labels.names[:1])
    if has_text != isinstance(ignored, str) and len(labels):
        held = "text" if has_text else "numbers"
        raise ValueError(f"ignore_index is {ignored!r}, but y_true has {held}.")
    if isinstance(labels, Coded):
        return np.array([name != ignored for name in labels.names])[np.asarray(labels.codes)]
    return np.asarray(labels) != ignored


def _as_rows(scores: Array) -> Numbers:
    """From classes on the last axis. Samples that are large enough are read where they lie."""
    width = scores.shape[-1]
    if scores.flags.c_contiguous or scores[:1].size < _WORTH_A_VIEW:
        return scores.reshape(math.prod(scores.shape[:-1]), width)
    return joined([sample.reshape(-1, width) for sample in scores])


def _kept_rows(matrix: Array, is_kept: Array) -> list[Array]:
    if matrix.strides[0] < matrix.strides[1]:
        return [matrix.T.compress(is_kept, axis=1).T]
    if matrix.shape[1] < _WORTH_A_VIEW:
        return [matrix.compress(is_kept, axis=0)]
    runs = np.flatnonzero(np.diff(is_kept, prepend=False, append=False)).reshape(-1, 2)
    return [matrix[start:end] for start, end in runs.tolist()] or [matrix[:0]]


class Flattening:
    """How one batch's inputs become rows, and how a row is traced back."""

    def __init__(
        self, outputs: Outputs, y_true: Data, y_score: Named | None, is_first: bool
    ) -> None:
        self._outputs, self._given, self._is_first = outputs, y_true, is_first
        # Of the cells, if a sample has several.
        self._shape: Shape | None = None
        self._is_kept: Array | None = None
        models = y_score.values() if isinstance(y_score, Mapping) else [y_score]
        score_axes = max(map(dimensions, models), default=0)
        if _has_a_label_in_each_cell(y_true, score_axes, outputs):
            cells = _array(y_true, "y_true")
            self._shape, y_true = self._squeezed(cells.shape, score_axes), cells.reshape(-1)
        self._truth = y_true = unwrap(y_true, "y_true")
        self._count = len(y_true)
        if outputs.ignore_index is not None:
            self._truth = labels = label_vector(y_true, "y_true")
            is_kept = _is_not(labels, outputs.ignore_index)
            if np.count_nonzero(is_kept) < len(is_kept):
                self._is_kept, self._truth = is_kept, labels[is_kept]

    def batch(
        self,
        y_pred: Named | None,
        y_score: Named | None,
        sample_weight: Data | None,
        by: Named | None,
        groups: Data | None,
    ) -> Batch:
        """The rows of these inputs, which come with the `y_true` that it was made from."""
        if y_score is not None:
            y_score = _each(y_score, "y_score", self._scores)
        if self._shape is None and self._is_kept is None:
            return Batch(self._truth, y_pred, y_score, sample_weight, by, groups)
        if y_pred is not None:
            y_pred = _each(y_pred, "y_pred", self._predictions)
        if sample_weight is not None:
            sample_weight = self.alongside(sample_weight, "sample_weight", numbers)
        if by is not None:
            by = {
                name: self.alongside(key, name, by_column) for name, key in by_columns(by).items()
            }
        if groups is not None:
            groups = self.alongside(groups, "groups", key_column)
        return Batch(self._truth, y_pred, y_score, sample_weight, by, groups)

    def _squeezed(self, shape: Shape, score_axes: int) -> Shape:
        """Masks may come with an axis of classes of length 1."""
        axis = self._outputs.class_axis
        if axis is None or score_axes != len(shape) or (rest := _without(shape, axis)) is None:
            return shape
        return rest if shape[axis] == 1 else shape

    def _check_length(self, column: Labels, name: str, count: int) -> None:
        require(len(column) == count, f"{name} has {len(column):,} rows, and y_true {count:,}.")

    def _picked(self, data: Data, name: str, load: Callable[[Data, str], Labels]) -> Data:
        if self._is_kept is None:
            return data
        self._check_length(column := load(data, name), name, self._count)
        return column[self._is_kept]

    def _flat(self, data: Data, name: str, shape: Shape) -> Array:
        cells = _array(data, name)
        are_alike = [n for n in cells.shape if n != 1] == [n for n in shape if n != 1]
        require(are_alike, f"{name} has the shape {cells.shape}, and y_true {shape}.")
        return cells.reshape(-1)

    def _predictions(self, data: Data, name: str) -> Data:
        flat = data if self._shape is None else self._flat(data, name, self._shape)
        return self._picked(flat, name, targets)

    def alongside(self, data: Data, name: str, load: Callable[[Data, str], Labels]) -> Data:
        """Weights, keys or ids, of which there is one for each sample or for each cell."""
        if self._shape is None or dimensions(data) > 1:
            flat = data if self._shape is None else self._flat(data, name, self._shape)
            return self._picked(flat, name, load)
        self._check_length(column := load(data, name), name, self._shape[0])
        return column[self._kept_cells() // max(math.prod(self._shape[1:]), 1)]

    def _kept_cells(self) -> Array:
        return np.arange(self._count) if self._is_kept is None else np.flatnonzero(self._is_kept)

    def _scores(self, data: Data, name: str) -> Data:
        classes = self._outputs.classes
        if self._shape is not None:
            data = self._score_rows(_array(data, name), name, self._shape)
        elif (axis := self._outputs.class_axis) not in (None, 1, -1) or dimensions(data) > 2:
            raise self._misfit(
                _array(data, name).shape, name, _array(self._given, "y_true").shape, axis
            )
        if (self._is_kept is None and classes is None) or not self._count:
            return data
        scores = numbers(data, name)
        if classes and (width := math.prod(scores.shape[1:])) != len(classes):
            is_binary = (width, len(classes)) == (1, 2)
            require(
                is_binary, f"{name} has {width} column(s), but there are {len(classes)} classes."
            )
        if self._is_kept is not None and scores.ndim == 2:
            self._check_length(scores, name, self._count)
            chunks = chunks_of(scores)
            masks = np.split(
                self._is_kept, np.cumsum([len(chunk) for chunk in chunks[:-1]], dtype=int)
            )
            scores = joined(
                [rows for each in map(_kept_rows, chunks, masks, strict=True) for rows in each]
            )
        elif self._is_kept is not None:
            return self._picked(scores, name, numbers)
        if classes and scores.ndim == 2 and not is_sorted(classes):
            columns = {label: column for column, label in enumerate(classes)}
            return scores[:, [columns[label] for label in in_order(classes)]]
        return scores

    def _score_rows(self, scores: Array, name: str, shape: Shape) -> Numbers:
        given = self._outputs.class_axis
        if scores.shape == shape and given is None:
            return scores.reshape(-1)
        if _without(scores.shape, axis := given or -1) != shape:
            raise self._misfit(scores.shape, name, shape, given)
        # Once the last axis has served, sizes that happen to be equal leave no doubt.
        is_unclear = given is None and self._is_first and _without(scores.shape, 1) == shape
        require(
            not is_unclear or scores.shape[1] == 1,
            f"The classes of {name}, of shape {scores.shape}, may be on its last axis or on "
            "axis 1. Pass class_axis=-1 or class_axis=1.",
        )
        return _as_rows(np.moveaxis(scores, axis, -1))

    def _misfit(self, scores: Shape, name: str, truth: Shape, given: int | None) -> ValueError:
        fitting = [axis for axis in range(1, len(scores)) if _without(scores, axis) == truth]
        where = "its last axis" if given is None else f"axis {given}"
        return ValueError(
            f"{name}, of shape {scores} with classes on {where}, does not fit y_true, of shape "
            f"{truth}." + "".join(f" It would with class_axis={axis}." for axis in fitting[:1])
        )

    def located(self, error: InputError) -> InputError:
        """The error with its place in what the user gave."""
        row = int(self._kept_cells()[error.row])
        if self._shape is None:
            return InputError(error.problem, error.argument, row, error.column)
        cell = tuple(map(int, np.unravel_index(row, self._shape)))
        problem = f"{error.problem.rstrip('.,')}, for the cell {cell} of y_true,"
        is_joined = error.problem.startswith(f"Input {error.argument} ")
        return InputError(
            problem if is_joined else problem[:-1], error.argument, cell[0], error.column
        )
