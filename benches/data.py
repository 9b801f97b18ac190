"""Seeded inputs: what they hold, their types, and the container they arrive in."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from .libraries import arrow_csv, pa, pd, pl, pq

K = 12  # length of a ranked list
ROWS_PER_GROUP = 100
ARROW_CHUNKS = 10


@dataclass(frozen=True, order=True)
class Spec:
    kind: str
    rows: int = 0
    classes: int = 2  # also the width of a matrix
    scores: str = "smooth"
    labels: str = "int64"
    floats: str = "float64"
    weighted: bool = False
    container: str = "numpy"
    groups: int = 0  # if none, one for every ROWS_PER_GROUP rows
    keys: str = "integer"  # the type of the groups' keys
    batch: int = 10_000  # rows in each batch of a stream

    @property
    def is_matrix(self):
        return self.kind in MATRIX_MAKERS


def sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


# From well-separated logits to the scores that a model might emit.
DISTRIBUTIONS = {
    "smooth": sigmoid,
    "rounded": lambda logits: sigmoid(logits).round(2),
    "constant": lambda logits: np.full_like(logits, 0.25),
    "saturated": lambda logits: np.clip(0.5 + logits / 1.5, 0, 1),
    "heavy-tailed": lambda logits: np.tan(np.pi * (sigmoid(4 * logits) - 0.5)),
    "narrow band": lambda logits: 0.5 + 1e-7 * logits,
    "sorted": sigmoid,
    "rare positives": lambda logits: sigmoid(logits - 6),
}


def balanced_labels(rng, spec):
    truth = rng.integers(spec.classes, size=spec.rows)
    first = min(spec.classes, spec.rows)
    truth[:first] = np.arange(first)  # so that small inputs hold every class
    return truth


def labels(rng, spec):
    truth = balanced_labels(rng, spec)
    guess = rng.integers(spec.classes, size=spec.rows)
    return truth, np.where(rng.random(spec.rows) < 0.7, truth, guess)


def scores(rng, spec, shape=None):
    shape = shape or spec.rows
    truth = rng.random(shape) < (0.001 if spec.scores == "rare positives" else 0.3)
    truth[0], truth[1] = True, False
    score = DISTRIBUTIONS[spec.scores](rng.standard_normal(shape) + 1.2 * truth - 1)
    order = np.argsort(score) if spec.scores == "sorted" else slice(None)
    return truth[order].astype(np.int64), score[order]


def two_models(rng, spec):
    truth, score = scores(rng, spec)
    return truth, score, score + 0.1 * rng.standard_normal(spec.rows)


def grouped_scores(rng, spec):
    return *scores(rng, spec), group_numbers(rng, spec)


def grouped_labels(rng, spec):
    return *labels(rng, spec), group_numbers(rng, spec)


def group_numbers(rng, spec):
    return rng.integers(spec.groups or max(spec.rows // ROWS_PER_GROUP, 2), size=spec.rows)


def as_text(numbers):
    return "user" + numbers.cast(pl.String)


# From a Polars series of group numbers to keys of each type.
KEYS = {
    "integer": lambda numbers: numbers,
    "hashed": lambda numbers: numbers.hash().reinterpret(signed=True),
    "text": as_text,
    "categorical": lambda numbers: as_text(numbers).cast(pl.Categorical),
}


def rating_scores(rng, spec):
    truth = balanced_labels(rng, spec)
    return truth, truth + rng.standard_normal(spec.rows)


def values(rng, spec, shape=None):
    truth = 0.5 + 10 * rng.random(shape or spec.rows)
    return truth, truth * (0.7 + 0.6 * rng.random(truth.shape))


def class_scores(rng, spec):
    truth = balanced_labels(rng, spec)
    score = 0.01 + rng.random((spec.rows, spec.classes))
    score[np.arange(spec.rows), truth] += 0.5
    return truth, score / score.sum(axis=1, keepdims=True)


def multilabel_scores(rng, spec):
    return scores(rng, spec, (spec.rows, spec.classes))


def multilabel(rng, spec):
    truth, score = multilabel_scores(rng, spec)
    return truth, (score > 0.5).astype(np.int64)


def relevance(rng, spec):
    grades = rng.integers(4, size=(spec.rows, spec.classes))
    return grades, grades + 2 * rng.standard_normal(grades.shape)


def queries(rng, spec):
    """One to five relevant items a query, as offsets and ids, and K ranked items."""
    first_id = rng.integers(1_000_000, size=spec.rows)
    counts = rng.integers(1, 6, size=spec.rows)
    relevant = np.repeat(first_id, counts) + rng.integers(50, size=counts.sum())
    ranked = first_id[:, None] + rng.integers(50, size=(spec.rows, K))
    return np.append(0, counts.cumsum()), relevant, ranked


MATRIX_MAKERS = {
    "class scores": class_scores,
    "multilabel": multilabel,
    "multilabel scores": multilabel_scores,
    "relevance": relevance,
    "outputs": lambda rng, spec: values(rng, spec, (spec.rows, spec.classes)),
}
MAKERS = MATRIX_MAKERS | {
    "labels": labels,
    "scores": scores,
    "two models": two_models,
    "grouped scores": grouped_scores,
    "grouped labels": grouped_labels,
    "rating scores": rating_scores,
    "values": values,
    "curve": lambda rng, spec: (np.linspace(0, 1, spec.rows), np.sort(rng.random(spec.rows))),
    "queries": queries,
}


def chunked_arrow(column):
    return pa.chunked_array(np.array_split(column, ARROW_CHUNKS))


CONTAINERS = {
    "numpy": lambda column: column,
    "list": np.ndarray.tolist,
    "pandas": lambda column: pd.Series(column),
    "categorical": lambda column: pd.Series(
        column, dtype="category" if column.dtype.kind == "U" else None
    ),
    "polars": lambda column: pl.Series(column),
    "arrow": chunked_arrow,
    "strided": lambda column: np.stack([column, column], axis=1)[:, 0],
    "fortran": np.asfortranarray,
}


@lru_cache(maxsize=1)
def generate(spec, seed=0):
    return MAKERS[spec.kind](np.random.default_rng(seed), spec)


class Data:
    """One input, with each contender's form of it built on demand."""

    def __init__(self, spec):
        self.spec = spec
        self.has_strings = spec.labels == "string"
        self.positive = "class1" if self.has_strings else 1
        plain = generate(Spec(spec.kind, spec.rows, spec.classes, spec.scores, groups=spec.groups))
        self.arrays = [self._typed(column) for column in plain]
        if spec.weighted:
            self.arrays.append(self._typed(0.5 + np.random.default_rng(1).random(spec.rows)))

    def _typed(self, column):
        if column.dtype.kind == "f":
            return column.astype(self.spec.floats, copy=False)
        if self.has_strings:
            return np.array([f"class{label}" for label in range(self.spec.classes)])[column]
        return column.astype(self.spec.labels, copy=False)

    @cached_property
    def columns(self):
        """The user's arguments in the user's container; weights, if any, come last."""
        container = self.spec.container
        if self.spec.keys != "integer":
            return self.frame.get_columns()
        if self.spec.kind != "queries":
            return [CONTAINERS[container](column) for column in self.arrays]
        if container == "list":
            return self.query_lists
        offsets, relevant, ranked = self.arrays
        truth = pa.LargeListArray.from_arrays(offsets, relevant)
        if container == "arrow":
            return [truth, ranked]
        return [pl.Series(truth), pl.Series(ranked).arr.to_list()]

    @cached_property
    def query_lists(self):
        offsets, relevant, ranked = self.arrays
        return [pa.LargeListArray.from_arrays(offsets, relevant).to_pylist(), ranked.tolist()]

    @cached_property
    def frame(self):
        """The columns as a Polars frame: y, p, and x for groups or weights."""
        if self.spec.container == "arrow":
            return pl.from_arrow(pa.table(self.columns, names=self._names), rechunk=False)
        frame = self.to_frame(self.arrays)
        if self.spec.kind.startswith("grouped"):
            return frame.with_columns(x=KEYS[self.spec.keys](frame["x"]))
        return frame

    def to_frame(self, columns):
        return pl.DataFrame(dict(zip(self._names, columns, strict=True)))

    @property
    def _names(self):
        return ["y", "p", "x"][: len(self.arrays)]

    @cached_property
    def _folder(self):
        return TemporaryDirectory()

    def file(self, suffix):
        path = Path(self._folder.name, f"predictions.{suffix}")
        if not path.exists():
            write = {"parquet": pq.write_table, "csv": arrow_csv.write_csv}[suffix]
            write(pa.table(self.arrays, names=self._names), path)
        return str(path)

    @cached_property
    def log(self):
        """A CSV file in which the labels and scores are two of five columns."""
        rng, rows = np.random.default_rng(2), self.spec.rows
        others = {
            "id": np.arange(rows),
            "user": as_text(pl.Series(rng.integers(1000, size=rows))),
            "amount": (100 * rng.random(rows)).round(2),
        }
        path = Path(self._folder.name, "log.csv")
        self.frame.with_columns(**others).select("id", "user", "y", "p", "amount").write_csv(path)
        return str(path)
