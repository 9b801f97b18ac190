"""The table of precision, recall and F1 by class."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .._errors import warn
from .._inputs.labels import label_list
from .._options import bad_option, check_flag, check_integer
from .._statistics.counts import PER_LABEL, RowCounts
from .._types import Data, Value
from .formula import summary_of
from .precision_recall import Totals, as_counted, check_zero_division, declared, totals_of

__all__ = ["classification_report"]

_HEADINGS = ("precision", "recall", "f1-score", "support")
_Line = tuple[str, tuple[float, ...]]


def classification_report(
    y_true: Data,
    y_pred: Data,
    *,
    labels: Data | None = None,
    target_names: Iterable[str] | None = None,
    sample_weight: Data | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: str | float = "warn",
) -> str | Any:
    """Precision, recall, F1 and support for each label, then their averages.

    Args:
        y_true: The true labels, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predicted labels, in the same form.
        labels: The classes, or the indices of columns, to report, in order. By default, all.
        target_names: What to call each label.
        sample_weight: A weight for each row.
        digits: The number of decimals in the text.
        output_dict: Whether to return dicts, with numbers that are not rounded.
        zero_division: What 0 / 0 becomes: 0, 1, NaN (left out of averages), or "warn" for 0 with a
            warning.

    Returns:
        A text table, or a dict of such dicts as {"precision": ..., "recall": ..., "f1-score": ...,
        "support": ...} by label and average. Its "accuracy" is a single number.

    Raises:
        ValueError: For a bad value or option, or `target_names` that are not one for each class.

    Examples:
        >>> classification_report(["a", "b", "b"], ["a", "a", "b"], output_dict=True)["b"]["recall"]
        0.5
    """
    check_integer("digits", digits, 0)
    check_flag("output_dict", output_dict)
    check_zero_division(zero_division)
    if isinstance(target_names, str) or not isinstance(target_names, Iterable | None):
        raise bad_option("target_names", "an array-like or None", target_names)
    counts = summary_of(PER_LABEL, y_true, y_pred, sample_weight)
    listed = counts.classes if labels is None else label_list(labels)
    names = [str(label) for label in listed] if target_names is None else list(target_names)
    if len(names) != len(listed):
        if labels is None:
            raise ValueError(
                f"Number of classes, {len(listed)}, does not match size of target_names, "
                f"{len(names)}. Try specifying the labels parameter"
            )
        warn(
            f"labels size, {len(listed)}, does not match size of target_names, {len(names)}",
            UserWarning,
        )

    def scores(totals: Totals) -> list[Value]:
        return [
            totals.precision(zero_division),
            totals.recall(zero_division),
            totals.f_score(zero_division),
        ]

    each = totals_of(counts, listed, None)
    support = as_counted(each.actual, counts, sample_weight)
    columns = [column.tolist() for column in (*scores(each), support)]
    by_label = list(zip(names, zip(*columns, strict=True), strict=False))
    covers_all = not counts.width and set(listed) >= set(counts.classes)
    averages = []
    for average in ("micro", "macro", "weighted", "samples")[: 4 if counts.width else 3]:
        if average == "samples":
            counts = summary_of(RowCounts(declared(labels)), y_true, y_pred, sample_weight)
        heading = "accuracy" if average == "micro" and covers_all else f"{average} avg"
        averages.append(
            (heading, (*scores(totals_of(counts, listed, average)), np.sum(support).item()))
        )
    if not output_dict:
        return _as_text(by_label, averages, max(12, digits, *map(len, names)), digits)
    report: dict[str, dict[str, float] | float] = {
        name: dict(zip(_HEADINGS, map(float, values), strict=True))
        for name, values in by_label + averages
    }
    if covers_all:
        report["accuracy"] = averages[0][1][0]
    return report


def _as_text(by_label: list[_Line], averages: list[_Line], width: int, digits: int) -> str:
    def line(name: str, cells: Iterable[object]) -> str:
        return f"{name:>{width}} " + "".join([f" {cell:>9}" for cell in cells]) + "\n"

    def row(name: str, values: tuple[float, ...], blanks: int = 0) -> str:
        return line(
            name,
            [*[""] * blanks, *[f"{value:.{digits}f}" for value in values[blanks:3]], values[3]],
        )

    body = "".join([row(name, values) for name, values in by_label])
    footer = "".join([row(name, values, 2 * (name == "accuracy")) for name, values in averages])
    return f"{line('', _HEADINGS)}\n{body}\n{footer}"
