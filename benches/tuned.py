"""What a careful user would write by hand, with no input checks."""

from functools import partial
from itertools import accumulate
from math import log2

import numpy as np

from .data import K
from .libraries import READ, LazyModule, pl
from .peers import mean_over_groups

compiled = LazyModule("benches.compiled")


def roc_auc(y, p):
    is_positive = y.astype(bool, copy=False)
    positives, negatives = np.compress(is_positive, p), np.compress(~is_positive, p)
    positives.sort()
    negatives.sort()
    below = np.searchsorted(negatives, positives)
    tied = np.flatnonzero(negatives.take(below, mode="clip") == positives)
    ties = np.searchsorted(negatives, positives[tied], "right") - below[tied]
    return (below.sum() + ties.sum() / 2) / (len(positives) * len(negatives))


def confusion(y, p, classes):
    cells = np.multiply(y, classes, dtype=np.int64)
    cells += p
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def f1_by_class(y, p, classes):
    if classes <= 100:
        matrix = confusion(y, p, classes)
        hits, sizes = matrix.diagonal(), matrix.sum(0) + matrix.sum(1)
    else:
        count = partial(np.bincount, minlength=classes)
        hits, sizes = count(y[y == p]), count(y) + count(p)
    return 2 * hits[sizes > 0] / sizes[sizes > 0]


def log_loss(y, p):
    likelihood = np.subtract(1, y, dtype=p.dtype)
    likelihood -= p
    np.abs(likelihood, out=likelihood)
    np.maximum(likelihood, np.finfo(p.dtype).eps, out=likelihood)
    return -np.log(likelihood, out=likelihood).mean()


def mean_square(errors):
    # np.dot would leave BLAS threads spinning under the next contender.
    return np.einsum("i,i", errors, errors) / len(errors)


def mean_squared_log_error(y, p):
    ratio = y + 1
    ratio /= p + 1
    return mean_square(np.log(ratio, out=ratio))


def calibration_error(y, p):
    bins = np.minimum(p * 10, 9).astype(np.intp)
    return np.abs(np.bincount(bins, weights=p - y)).sum() / len(y)


def numpy_functions(classes):
    return {
        "roc_auc_score": roc_auc,
        "accuracy_score": lambda y, p: np.count_nonzero(y == p) / len(y),
        "confusion_matrix": partial(confusion, classes=2),
        "confusion_matrix multiclass": partial(confusion, classes=classes),
        "f1_score": lambda y, p: f1_by_class(y, p, 2)[1],
        "f1_score macro": lambda y, p: f1_by_class(y, p, classes).mean(),
        "log_loss": log_loss,
        "expected_calibration_error": calibration_error,
        "mean_squared_error": lambda y, p: mean_square(y - p),
        "mean_squared_log_error": mean_squared_log_error,
        "mean_percentage_error": lambda y, p: 1 - (p / y).mean(),
    }


def is_plain(spec):
    plain_labels = spec.labels not in ("string", "float64")
    return spec.container == "numpy" and plain_labels and not spec.weighted


def bind_numpy(case, data):
    function = numpy_functions(data.spec.classes).get(case.name)
    return partial(function, *data.arrays) if function and is_plain(data.spec) else None


def precompiled(function, columns):
    function(*(column[:2] for column in columns))
    return partial(function, *columns)


def bind_numba(case, data):
    function = getattr(compiled, case.name, None)
    return precompiled(function, data.arrays) if function and is_plain(data.spec) else None


def bind_read(case, data):
    spec = data.spec
    if case.one_pass and is_plain(spec) and all(column.itemsize == 8 for column in data.arrays):
        return precompiled(compiled.read, [column.view(np.int64) for column in data.arrays])
    return None


def bind_polars(case, data):
    if case.name != "group_auc_score":
        return None
    positives = pl.col("y").sum()
    rank_sum = (pl.col("p").rank() * pl.col("y")).sum()
    pairs = positives * (pl.len() - positives)
    return mean_over_groups(data.frame, (rank_sum - positives * (positives + 1) / 2) / pairs)


def average_precision(truth, ranked):
    unseen = set(truth)
    relevant, hits, total = len(unseen), 0, 0.0
    for rank, item in enumerate(ranked[:K], 1):
        if item in unseen:
            unseen.remove(item)
            hits += 1
            total += hits / rank
    return total / min(relevant, K)


DISCOUNTS = [1 / log2(rank + 2) for rank in range(K)]
IDEAL_GAINS = list(accumulate(DISCOUNTS, initial=0))
# A hit counts towards pk at its own rank and at every later one.
APK_CREDITS = [sum(1 / k for k in range(rank + 1, K + 1)) / K for rank in range(K)]


def credit(truth, ranked, by_rank):
    return sum(by_rank[ranked.index(item)] for item in set(truth).intersection(ranked))


def hits(truth, ranked):
    return len(set(truth).intersection(ranked))


def reciprocal_rank(truth, ranked):
    for rank, item in enumerate(ranked, 1):
        if item in truth:
            return 1 / rank
    return 0.0


PER_QUERY = {
    "mean_average_precision_at_k": average_precision,
    "precision_at_k": lambda truth, ranked: hits(truth, ranked) / K,
    "recall_at_k": lambda truth, ranked: hits(truth, ranked) / len(set(truth)),
    "r_precision": lambda truth, ranked: (
        len((relevant := set(truth)).intersection(ranked[: len(relevant)])) / len(relevant)
    ),
    # These lists have no judged irrelevant item.
    "bpref": lambda truth, ranked: len(set(truth).intersection(ranked)) / len(set(truth)),
    "hit_rate_at_k": lambda truth, ranked: not set(truth).isdisjoint(ranked),
    "reciprocal_rank_at_k": reciprocal_rank,
    "ndcg_at_k": lambda truth, ranked: (
        credit(truth, ranked, DISCOUNTS) / IDEAL_GAINS[len(set(truth))]
    ),
    "mapk": lambda truth, ranked: credit(truth, ranked, APK_CREDITS),
}


def bind_loop(case, data):
    function = PER_QUERY.get(case.name)
    if function is None:
        return None
    truth, ranked = data.query_lists
    return lambda: sum(map(function, truth, ranked, strict=True)) / len(truth)


BINDERS = {
    "NumPy": bind_numpy,
    "Numba": bind_numba,
    "Polars": bind_polars,
    "Python loop": bind_loop,
    READ: bind_read,
}
