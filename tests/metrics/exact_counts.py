"""The exact references that count labels or sweep thresholds. See exact_values.py."""

import bisect
import itertools
import math
from decimal import Decimal

import numpy as np

ZERO, ONE, HALF = Decimal(0), Decimal(1), Decimal("0.5")


def mean(values, w):
    return total(values, w) / sum(w)


def total(values, w):
    return sum(value * weight for value, weight in zip(values, w, strict=True))


def over(top, bottom):
    return Decimal(top) / bottom if bottom else ZERO


def row_mean(term):
    def reference(y, p, w, normalize=True, **options):
        terms = [term(*row, **options) for row in zip(y, p, strict=True)]
        return mean(terms, w) if normalize else total(terms, w)

    return reference


def is_matrix(column):
    return isinstance(column[0], list)


def transposed(matrix):
    return [list(column) for column in zip(*matrix, strict=True)]


def one_hot(y, classes=None):
    return y if is_matrix(y) else [[int(a == c) for c in classes or sorted(set(y))] for a in y]


def indicators(y, p):
    classes = None if is_matrix(y) else sorted({*y, *p})
    return (y, p) if is_matrix(y) else (one_hot(y, classes), one_hot(p, classes))


def averaged(binary, y, p, w, average):
    """A binary metric over the columns of two matrices."""
    if average == "samples":
        return mean([binary(a, b, [ONE] * len(a)) for a, b in zip(y, p, strict=True)], w)
    y, p = transposed(y), transposed(p)
    if average == "micro":
        return binary([*itertools.chain(*y)], [*itertools.chain(*p)], w * len(y))
    values = [binary(a, b, w) for a, b in zip(y, p, strict=True)]
    if average is None:
        return values
    return mean(values, [total(a, w) if average == "weighted" else 1 for a in y])


def cell(y, p, w, true, predicted):
    return sum((c for a, b, c in zip(y, p, w, strict=True) if (a, b) == (true, predicted)), ZERO)


def counts(y, p, w):
    """tp, fp, fn and tn."""
    return [cell(y, p, w, *pair) for pair in ((1, 1), (0, 1), (1, 0), (0, 0))]


def of_counts(formula):
    def reference(y, p, w, average="binary", **options):
        def binary(*rows):
            return formula(*counts(*rows), **options)

        if average == "binary":
            return binary(y, p, w)
        return averaged(binary, *indicators(y, p), w, average)

    return reference


def f_of(tp, fp, fn, tn, beta=1):
    return over((1 + beta**2) * tp, (1 + beta**2) * tp + beta**2 * fn + fp)


precision = of_counts(lambda tp, fp, fn, tn: over(tp, tp + fp))
recall = of_counts(lambda tp, fp, fn, tn: over(tp, tp + fn))
support = of_counts(lambda tp, fp, fn, tn: tp + fn)
f_score = of_counts(f_of)


def scores_and_support(y, p, w, average=None):
    return [part(y, p, w, average) for part in (precision, recall, f_score, support)]


def report(y, p, w, output_dict):
    each = transposed(scores_and_support(y, p, w))
    means = [[*scores_and_support(y, p, w, a)[:3], sum(w)] for a in ("macro", "weighted")]
    return each, precision(y, p, w, "micro"), means


def confusion(y, p, w, normalize=None):
    classes = sorted({*y, *p})
    table = [[cell(y, p, w, a, b) for b in classes] for a in classes]
    return [[over(c, sum(row)) for c in row] for row in table] if normalize == "true" else table


def correlation(y, p, w):
    def covariance(a, b):
        pairs = zip(transposed(a), transposed(b), strict=True)
        return sum(cell(u, v, w, 1, 1) * sum(w) - total(u, w) * total(v, w) for u, v in pairs)

    y, p = indicators(y, p)
    return over(covariance(y, p), (covariance(y, y) * covariance(p, p)).sqrt())


def kappa(y, p, w, cost):
    chance = mean([mean([cost(a, b) for b in p], w) for a in y], w)
    return 1 - mean(map(cost, y, p, strict=True), w) / chance


def cohen(y, p, w, weights=None):
    place = {label: i for i, label in enumerate(sorted({*y, *p}))}
    power = {None: 0, "linear": 1, "quadratic": 2}[weights]
    return kappa(y, p, w, lambda a, b: a != b and abs(place[a] - place[b]) ** power)


def balanced(y, p, w, adjusted=False):
    recalls = [cell(y, p, w, c, c) / total([a == c for a in y], w) for c in set(y)]
    return (sum(recalls) - adjusted) / (len(recalls) - adjusted)


def cuts(y, s, w):
    """The threshold, tp, fp, fn and tn at each score that has weight, from the top down."""
    scores = sorted({score for score, weight in zip(s, w, strict=True) if weight}, reverse=True)
    return [(cut, *counts(y, [score >= cut for score in s], w)) for cut in scores]


def roc(y, s, w, drop_intermediate=False):
    points = [(fp / (fp + tn), tp / (tp + fn), cut) for cut, tp, fp, fn, tn in cuts(y, s, w)]
    return transposed([(ZERO, ZERO, math.inf), *points])


def precisions(y, s, w, drop_intermediate=False):
    points = [(tp / (tp + fp), tp / (tp + fn), cut) for cut, tp, fp, fn, _ in cuts(y, s, w)]
    precision, recall, thresholds = transposed(points[::-1])
    return [*precision, 1], [*recall, 0], thresholds


def det(y, s, w):
    points = transposed(roc(y, s, w))
    first = max(i for i, point in enumerate(points) if point[0] == 0)
    last = min(i for i, point in enumerate(points) if point[1] == 1)
    return transposed([(x, 1 - y, cut) for x, y, cut in points[first : last + 1]][::-1])


def trapezoids(x, y, w=None):
    pairs = itertools.pairwise(zip(x, y, strict=True))
    return sum((x1 - x0) * (y0 + y1) * HALF for (x0, y0), (x1, y1) in pairs)


def pair_auc(y, s, w):
    rows = list(zip(y, s, w, strict=True))
    pairs = [(a, b, u * v) for i, a, u in rows if i for j, b, v in rows if not j]
    return mean([(a > b) + HALF * (a == b) for a, b, _ in pairs], [pair[2] for pair in pairs])


def partial_auc(y, s, w, limit):
    area = ZERO
    for (x0, y0, _), (x1, y1, _) in itertools.pairwise(transposed(roc(y, s, w))):
        if x0 < (end := min(x1, limit)):
            area += (end - x0) * (y0 + (y1 - y0) * (end - x0) / (x1 - x0) / 2)
    return (1 + (area - limit**2 / 2) / (limit - limit**2 / 2)) / 2


def roc_auc(y, s, w, average="macro", multi_class=None, max_fpr=None):
    if not is_matrix(s):
        return pair_auc(y, s, w) if max_fpr is None else partial_auc(y, s, w, Decimal(max_fpr))
    if multi_class != "ovo":
        return averaged(pair_auc, one_hot(y), s, w, average)
    areas, sizes = [], []
    for a, b in itertools.permutations(sorted(set(y)), 2):
        kept = [weight * (label in (a, b)) for label, weight in zip(y, w, strict=True)]
        areas.append(pair_auc([label == a for label in y], [row[a] for row in s], kept))
        sizes.append(sum(kept) if average == "weighted" else 1)
    return mean(areas, sizes)


def average_precision(y, s, w, average="macro"):
    if is_matrix(s):
        return averaged(average_precision, one_hot(y), s, w, average)
    at = {cut: tp / (tp + fp) for cut, tp, fp, _, _ in cuts(y, s, w)}
    return mean([at.get(score, 0) for score in s], [a * b for a, b in zip(y, w, strict=True)])


def group_auc(y, s, groups, w, average="rows", return_share=False):
    areas, sizes, everyone = [], [], 0
    for group in set(groups):
        kept = [weight * (key == group) for key, weight in zip(groups, w, strict=True)]
        size = {"rows": sum(kept), "positives": total(y, kept), "uniform": any(kept)}[average]
        everyone += size
        if 0 < total(y, kept) < sum(kept):
            areas.append(pair_auc(y, s, kept))
            sizes.append(size)
    return (mean(areas, sizes), over(sum(sizes), everyone))[: 1 + return_share]


CRITERIA = {
    "top_left": lambda tp, fp, fn, tn: -((fp / (fp + tn)) ** 2) - (fn / (tp + fn)) ** 2,
    "youden": lambda tp, fp, fn, tn: tp / (tp + fn) - fp / (fp + tn),
    "f1": f_of,
    "mcc": lambda tp, fp, fn, tn: over(
        tp * tn - fp * fn, ((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)).sqrt()
    ),
}


def best_cut(y, s, w, criterion="top_left"):
    return max(cuts(y, s, w), key=lambda cut: round(CRITERIA[criterion](*cut[1:]), 40))


def best_kappa(y, s, w):
    """The highest kappa of any rising assignment of ratings to scores."""
    ratings, scores = sorted(set(y)), sorted(set(s))
    ways = itertools.combinations_with_replacement(ratings, len(scores))
    return max(quadratic(y, [way[scores.index(score)] for score in s], w) for way in ways)


def quadratic(y, p, w):
    return kappa(y, p, w, lambda a, b: (a - b) ** 2)


def quantile_edges(p, w, n_bins):
    """The inner percentiles, as if the lightest weight, or else 1, were a row."""
    rows = sorted((score, weight) for score, weight in zip(p, w, strict=True) if weight)
    step, ends = min(ONE, *filter(None, w)), list(itertools.accumulate(c for _, c in rows))

    def edge(level):
        row, share = divmod(Decimal(level * float(ends[-1] / step - 1)), 1)
        low, high = (
            rows[min(bisect.bisect_left(ends, (row + middle) * step), len(rows) - 1)][0]
            for middle in (ONE / 2, ONE * 3 / 2)
        )
        return Decimal(float(low + (high - low) * share))

    return [edge(level) for level in np.linspace(0, 1, n_bins + 1)[1:-1] * 100 / 100]


def calibration(y, p, w, n_bins, strategy="uniform"):
    """The weight, share of positives and mean probability of each bin that has weight."""
    if is_matrix(p):
        y, p = [int(row.index(max(row)) == c) for c, row in zip(y, p, strict=True)], [*map(max, p)]
    edges = [Decimal(edge) for edge in np.linspace(0, 1, n_bins + 1)[1:-1]]
    edges = quantile_edges(p, w, n_bins) if strategy == "quantile" else edges
    bins = [sum(edge < probability for edge in edges) for probability in p]
    kept = [[c * (b == i) for b, c in zip(bins, w, strict=True)] for i in range(n_bins)]
    return [(sum(k), mean(y, k), mean(p, k)) for k in kept if sum(k)]
