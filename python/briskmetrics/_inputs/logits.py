"""Logits in the form that a statistic reads."""

from typing import Literal

import numpy as np

from .._errors import InputError
from .._types import Array
from .forms import Numbers
from .numbers import check_values, numbers

# "margins" and "order" are log-odds for two classes, which unlike probabilities never round to a
# tie. For more classes, "margins" are the logits and "order" the probabilities.
type Form = Literal["logits", "margins", "order", "probabilities"]


def sigmoid(logits: Numbers) -> Array:
    values = np.asarray(logits, np.float64)
    odds = np.exp(-np.abs(values))
    return np.where(values < 0, odds, 1.0) / (1 + odds)


def _softmax(logits: Numbers) -> Array:
    values = np.array(logits, np.float64)
    tops = values.max(axis=1, keepdims=True)
    if np.isinf(tops).any():
        raise InputError("Input y_score rules out every class", "y_score", int(tops.argmin()))
    np.exp(np.subtract(values, tops, values), values)
    return np.divide(values, values.sum(axis=1, keepdims=True), values)


def in_form(data: object, form: Form, is_multilabel: bool) -> Numbers:
    """A row of logits shares one softmax, unless each is for a label of its own."""
    logits = numbers(data, "y_score")
    width = 1 if logits.ndim == 1 or is_multilabel else logits.shape[1]
    if form == "logits" or (form == "margins" and width != 2) or (form == "order" and width == 1):
        return logits
    check_values(logits, "y_score", "logit" if width > 1 else "finite")
    if width == 1:
        return sigmoid(logits)
    if width > 2 or form == "probabilities":
        return _softmax(logits)
    pairs = np.asarray(logits, np.float64)
    with np.errstate(invalid="ignore", over="ignore"):
        return pairs - pairs[:, ::-1]
