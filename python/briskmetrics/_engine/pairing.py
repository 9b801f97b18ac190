"""Several columns of truth: paired with as many predicted ones, or one-hot for classes."""

from collections.abc import Mapping, Sequence

import numpy as np

from .._errors import InputError, UsageError, require
from .._inputs.forms import Coded
from .._types import Array, Label

_LONGEST_NAME = 24


def paired_models(
    truth: Sequence[str], lists: Sequence[Sequence[str]], argument: str
) -> dict[str, tuple[str, ...]]:
    """Each list is one model, whose columns go with those of the truth in order."""
    models = {}
    for names in lists:
        require(
            len(names) == len(truth),
            f"{argument} (--{argument[2:]}) needs a column for each of the {len(truth)} of y_true "
            f"(--true), but has {[*names]}. For one-hot truth, name the scores by their classes: "
            "y_score={class: column} (--class-scores).",
            UsageError,
        )
        for name, true in zip(names, truth, strict=True):
            require(
                name == true or name not in truth,
                f"The column {name!r} of {argument} may go with {name!r} by its name, or with "
                f"{true!r} by its place. Give both lists in the same order.",
                UsageError,
            )
        joined = ",".join(names)
        name = joined if len(joined) <= _LONGEST_NAME else f"{names[0]},...,{names[-1]}"
        require(name not in models, f"{argument} names the model {name!r} twice.", UsageError)
        models[name] = tuple(names)
    return models


def one_hot_classes(truth: Sequence[str], scores: Mapping[Label, str]) -> list[Label]:
    """The class of each column of the truth: that which it or its scores are named after.

    If the names do not tell, the columns are in the order in which the classes were given.
    """
    require(
        len(truth) == len(scores),
        f"y_true (--true) has {len(truth)} columns, but the scores are of {len(scores)} classes.",
        UsageError,
    )
    by_name = {column: label for label, column in scores.items()}
    by_name |= {str(label): label for label in scores}

    def named(column: str) -> Label | None:
        # As in `species_cat`, of which `cat` is the longest class that ends it.
        ends = [name for name in by_name if f"_{column}".endswith(f"_{name}")]
        return by_name[max(ends, key=len)] if ends else None

    classes = list(map(named, truth))
    if set(classes) == set(scores):
        return classes
    for column, found, label in zip(truth, classes, scores, strict=True):
        require(
            found in (None, label),
            f"The column {column!r} of y_true may be the class {found!r} by its name, or "
            f"{label!r} by its place. Give the classes in the order of those columns.",
            UsageError,
        )
    return list(scores)


def is_one_hot(cells: Array) -> Array:
    """For each row of a matrix."""
    return (np.count_nonzero(cells, axis=1) == 1) & (cells.max(axis=1) == 1)


def one_hot_labels(cells: Array, classes: list[Label]) -> Coded:
    if not (is_fit := is_one_hot(cells)).all():
        raise InputError(
            "Input y_true is not one-hot: a row must have one 1, and 0 elsewhere. For several "
            "labels in a row, pair the columns by giving y_score as a list (--score)",
            "y_true",
            int(is_fit.argmin()),
        )
    return Coded(cells.argmax(axis=1), classes)
