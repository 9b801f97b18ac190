"""Every metric straight from its definition, by brute force in 50-digit decimals.

Each reference takes the metric's columns as lists, then a weight for each row, then its options.
"""

import decimal
import itertools
import math
from decimal import Decimal

import numpy as np
from exact_counts import (
    ONE,
    average_precision,
    averaged,
    balanced,
    best_cut,
    best_kappa,
    calibration,
    cohen,
    confusion,
    correlation,
    counts,
    cuts,
    det,
    f_of,
    f_score,
    group_auc,
    is_matrix,
    mean,
    of_counts,
    one_hot,
    over,
    pair_auc,
    precision,
    precisions,
    quadratic,
    recall,
    report,
    roc,
    roc_auc,
    row_mean,
    scores_and_support,
    total,
    transposed,
    trapezoids,
)

EPSILON = Decimal(2.0**-52)


def exact_value(name, columns, weights=None, /, **options):
    def decimals(value):
        if isinstance(value, list):
            return [decimals(part) for part in value]
        return Decimal(value) if isinstance(value, float) else value

    columns = [decimals(c.tolist() if isinstance(c, np.ndarray) else c) for c in columns]
    weights = [ONE] * len(columns[0]) if weights is None else [Decimal(w) for w in weights]
    with decimal.localcontext(prec=50):
        return REFERENCES[name](*columns, weights, **options)


def class_rows(y, p):
    return (one_hot(y), p) if is_matrix(p) else (one_hot(y, [0, 1]), [[1 - q, q] for q in p])


@row_mean
def surprise(y, p):
    return -min(max(p[y.index(1)], EPSILON), 1 - EPSILON).ln()


@row_mean
def squared_distance(y, p):
    return sum((a - b) ** 2 for a, b in zip(y, p, strict=True))


def log_loss(y, p, w, **options):
    return surprise(*class_rows(y, p), w, **options)


def against_frequencies(loss, y, p, w):
    y, p = class_rows(y, p)
    return loss(y, p, w) / loss(y, [[mean(c, w) for c in transposed(y)]] * len(y), w)


@row_mean
def hinge(y, s):
    if isinstance(s, list):
        return max(0, 1 - s[y] + max(s[:y] + s[y + 1 :]))
    return max(0, 1 - s * (2 * y - 1))


@row_mean
def top_k(y, s, k=2):
    return y in sorted(range(len(s)), key=lambda i: (s[i], i))[-k:]


def split(y, s):
    """The scores of a row's true labels and of its false ones."""
    return [[score for label, score in zip(y, s, strict=True) if label == v] for v in (1, 0)]


@row_mean
def ranking_precision(y, s):
    true = split(y, s)[0]
    return sum(over(sum(b >= a for b in true), sum(b >= a for b in s)) for a in true) / len(true)


@row_mean
def ranking_loss(y, s):
    pairs = list(itertools.product(*split(y, s)))
    return over(sum(true <= false for true, false in pairs), len(pairs))


DISCOUNTS = [decimal.Context(prec=50).ln(rank + 2) for rank in range(400)]


def discount(rank):
    return DISCOUNTS[0] / DISCOUNTS[rank]


def dcg(y, s, k=math.inf):
    def shared(score):
        ranks = range(sum(b > score for b in s), sum(b >= score for b in s))
        return over(sum(discount(rank) for rank in ranks if rank < k), len(ranks))

    return total(y, [shared(score) for score in s])


def per_output(single):
    def reference(y, p, w, multioutput=None, **options):
        if not is_matrix(y):
            return single([*map(Decimal, y)], [*map(Decimal, p)], w, **options)
        y, p = transposed(y), transposed(p)
        values = [reference(a, b, w, **options) for a, b in zip(y, p, strict=True)]
        if multioutput == "variance_weighted":
            return mean(values, [variance(column, w) for column in y])
        return values if multioutput == "raw_values" else mean(values, multioutput or [1] * len(y))

    return reference


def variance(y, w):
    return squared(y, [mean(y, w)] * len(y), w)


def median(values, w):
    rows = [(v, weight) for v, weight in zip(values, w, strict=True) if weight]
    lower = min(v for v, _ in rows if 2 * sum(c for u, c in rows if u <= v) >= sum(w))
    upper = max(v for v, _ in rows if 2 * sum(c for u, c in rows if u >= v) >= sum(w))
    return (lower + upper) / 2


@row_mean
def pinball(y, p, alpha=0.5):
    return (y - p) * (Decimal(alpha) - (y < p))


@row_mean
def deviance(y, p, power=0):
    if power == 1:
        return 2 * (y * (y / p).ln() - y + p)
    if power == 2:
        return 2 * ((p / y).ln() + y / p - 1)
    a, b = 1 - Decimal(power), 2 - Decimal(power)
    return 2 * (y**b / (a * b) - y * p**a / a + p**b / b)


def d2_pinball(y, p, w, alpha=0.5):
    best = min(pinball(y, [constant] * len(y), w, alpha=alpha) for constant in set(y))
    return 1 - pinball(y, p, w, alpha=alpha) / best


def d2_tweedie(y, p, w, power=0):
    return 1 - deviance(y, p, w, power=power) / deviance(y, [mean(y, w)] * len(y), w, power=power)


squared = row_mean(lambda y, p: (y - p) ** 2)
squared_log = row_mean(lambda y, p: ((1 + y) / (1 + p)).ln() ** 2)


def of_hits(formula):
    """`formula` takes the ranks of the hits, from 0, the number of relevant items, and k."""

    def term(y, p, k, **options):
        hits = [i for i, item in enumerate(p[:k]) if item in y and item not in p[:i]]
        return formula(hits, len(set(y)), k, **options)

    return row_mean(term)


def ap_of(hits, relevant, k, denominator="min"):
    bottom = {"min": min(k, relevant), "relevant": relevant, "hits": len(hits)}[denominator]
    return over(sum(over(i + 1, rank + 1) for i, rank in enumerate(hits)), bottom)


def pk(y, p, k):
    return over(len(set(p[:k]) & set(y)), len(p[:k]))


def differences(y, p):
    return [a - b for a, b in zip(y, p, strict=True)]


def pearson(y, p, w):
    a, b = (differences(side, [mean(side, w)] * len(side)) for side in (y, p))
    products = mean([u * v for u, v in zip(a, b, strict=True)], w)
    return products / (variance(y, w) * variance(p, w)).sqrt()


def mid_ranks(values, w):
    return [total([(v < value) + (v <= value) for v in values], w) for value in values]


def kendall(y, p, w):
    def agreement(a, b):
        pairs = itertools.combinations(zip(a, b, w, strict=True), 2)
        return sum(
            Decimal(s).compare(t) * Decimal(u).compare(v) * c * d for (s, u, c), (t, v, d) in pairs
        )

    return agreement(y, p) / (agreement(y, y) * agreement(p, p)).sqrt()


def sensitivity_at(y, s, w, specificity):
    points = [(tp / (tp + fn), tn / (tn + fp)) for _, tp, fp, fn, tn in cuts(y, s, w)]
    return max((found for found, cleared in points if float(cleared) >= specificity), default=0)


def precision_at(y, s, w, recall):
    points = [(tp / (tp + fp), tp / (tp + fn)) for _, tp, fp, fn, _ in cuts(y, s, w)]
    return max(right for right, found in points if float(found) >= recall)


jaccard = of_counts(lambda tp, fp, fn, tn: over(tp, tp + fp + fn))

REFERENCES = {
    "accuracy_score": row_mean(lambda y, p: y == p),
    "auc": trapezoids,
    "average_precision_score": average_precision,
    "balanced_accuracy_score": balanced,
    "best_kappa": best_kappa,
    "best_threshold": best_cut,
    "brier_score_loss": lambda y, p, w: (
        squared_distance(*class_rows(y, p), w) / (1 if is_matrix(p) else 2)
    ),
    "calibration_curve": lambda *rows, n_bins=5, **how: transposed(
        calibration(*rows, n_bins, **how)
    )[1:],
    "calibration_ratio": lambda y, p, w: mean(p, w) / mean(y, w),
    "class_likelihood_ratios": of_counts(
        lambda tp, fp, fn, tn: [a * (fp + tn) / (b * (tp + fn)) for a, b in ((tp, fp), (fn, tn))]
    ),
    "classification_report": report,
    "cohen_kappa_score": cohen,
    "confusion_counts": counts,
    "confusion_matrix": confusion,
    "confusion_matrix_at_thresholds": lambda y, s, w: transposed(
        [(tn, fp, fn, tp, cut) for cut, tp, fp, fn, tn in cuts(y, s, w)]
    ),
    "coverage_error": row_mean(lambda y, s: sum(score >= min(split(y, s)[0]) for score in s)),
    "d2_absolute_error_score": per_output(d2_pinball),
    "d2_brier_score": lambda *rows: 1 - against_frequencies(squared_distance, *rows),
    "d2_log_loss_score": lambda *rows: 1 - against_frequencies(surprise, *rows),
    "d2_pinball_score": per_output(d2_pinball),
    "d2_tweedie_score": per_output(d2_tweedie),
    "dcg_score": row_mean(dcg),
    "det_curve": det,
    "dice": f_score,
    "expected_calibration_error": lambda y, p, w, n_bins=10, **how: (
        sum(size * abs(a - b) for size, a, b in calibration(y, p, w, n_bins, **how)) / sum(w)
    ),
    "explained_variance_score": per_output(
        lambda y, p, w: 1 - variance(differences(y, p), w) / variance(y, w)
    ),
    "f1_score": f_score,
    "fbeta_score": f_score,
    "fnr": of_counts(lambda tp, fp, fn, tn: fn / (fn + tp)),
    "fpr": of_counts(lambda tp, fp, fn, tn: fp / (fp + tn)),
    "gini_score": lambda *rows: 2 * pair_auc(*rows) - 1,
    "group_auc_score": group_auc,
    "hamming_loss": row_mean(
        lambda y, p: over(sum(map(abs, differences(y, p))), len(y)) if type(y) is list else y != p
    ),
    "hinge_loss": hinge,
    "hit_rate_at_k": of_hits(lambda hits, relevant, k: bool(hits)),
    "iou": jaccard,
    "jaccard_score": jaccard,
    "kendall": kendall,
    "ks_score": lambda *rows: max(map(abs, differences(*roc(*rows)[:2]))),
    "label_ranking_average_precision_score": ranking_precision,
    "label_ranking_loss": ranking_loss,
    "log_loss": log_loss,
    "mapk": row_mean(lambda y, p, k: over(sum(pk(y, p, i + 1) for i in range(k)), k)),
    "matthews_corrcoef": correlation,
    "max_error": lambda y, p, w: max(map(abs, differences(y, p))),
    "mean_absolute_error": per_output(row_mean(lambda y, p: abs(y - p))),
    "mean_absolute_percentage_error": per_output(row_mean(lambda y, p: abs((y - p) / y))),
    "mean_average_precision_at_k": of_hits(ap_of),
    "mean_gamma_deviance": per_output(lambda *rows: deviance(*rows, power=2)),
    "mean_percentage_error": per_output(row_mean(lambda y, p: (y - p) / y)),
    "mean_pinball_loss": per_output(pinball),
    "mean_poisson_deviance": per_output(lambda *rows: deviance(*rows, power=1)),
    "mean_score": lambda y, s, w: mean(s, w),
    "mean_squared_error": per_output(squared),
    "mean_squared_log_error": per_output(squared_log),
    "mean_tweedie_deviance": per_output(deviance),
    "median_absolute_error": per_output(lambda y, p, w: median(map(abs, differences(y, p)), w)),
    "metric_at_thresholds": lambda y, s, w, metric_func: transposed(
        [(f_of(*counts), cut) for cut, *counts in cuts(y, s, w)]
    ),
    "miou": lambda *rows: jaccard(*rows, "macro"),
    "multilabel_confusion_matrix": lambda *rows: of_counts(lambda tp, fp, fn, tn: [tn, fp, fn, tp])(
        *rows, None
    ),
    "multilabel_log_loss": lambda y, p, w, per_column=False: averaged(
        log_loss, y, p, w, None if per_column else "macro"
    ),
    "ndcg_at_k": of_hits(
        lambda hits, relevant, k: over(
            sum(map(discount, hits)), sum(map(discount, range(min(relevant, k))))
        )
    ),
    "ndcg_score": row_mean(lambda y, s, k=math.inf: over(dcg(y, s, k), dcg(y, y, k))),
    "normalized_entropy": lambda *rows: against_frequencies(surprise, *rows),
    "npv": of_counts(lambda tp, fp, fn, tn: tn / (tn + fn)),
    "pearson": pearson,
    "pk": row_mean(pk),
    "positive_rate": lambda y, s, w: mean(y, w),
    "ppv": precision,
    "precision_at_k": of_hits(lambda hits, relevant, k: over(len(hits), k)),
    "precision_at_recall": precision_at,
    "precision_recall_curve": precisions,
    "precision_recall_fscore_support": scores_and_support,
    "precision_score": precision,
    "quadratic_weighted_kappa": quadratic,
    "r2_score": per_output(lambda y, p, w: 1 - squared(y, p, w) / variance(y, w)),
    "r_precision": row_mean(lambda y, p: over(len({*y} & {*p[: len({*y})]}), len({*y}))),
    # Without grades, no item is judged irrelevant.
    "bpref": row_mean(lambda y, p: over(len({*y} & {*p}), len({*y}))),
    "recall_at_k": of_hits(lambda hits, relevant, k: over(len(hits), relevant)),
    "recall_score": recall,
    "reciprocal_rank_at_k": of_hits(lambda hits, relevant, k: over(1, hits[0] + 1) if hits else 0),
    "roc_auc_score": roc_auc,
    "roc_curve": roc,
    "root_mean_squared_error": per_output(lambda *rows: squared(*rows).sqrt()),
    "root_mean_squared_log_error": per_output(lambda *rows: squared_log(*rows).sqrt()),
    "sensitivity": recall,
    "sensitivity_at_specificity": sensitivity_at,
    "smape": per_output(row_mean(lambda y, p: 2 * abs(y - p) / (abs(y) + abs(p)))),
    "spearman": lambda y, p, w: pearson(mid_ranks(y, w), mid_ranks(p, w), w),
    "specificity": of_counts(lambda tp, fp, fn, tn: tn / (tn + fp)),
    "top_k_accuracy_score": top_k,
    "wape": per_output(
        lambda y, p, w: total(map(abs, differences(y, p)), w) / total(map(abs, y), w)
    ),
    "zero_one_loss": row_mean(lambda y, p: y != p),
}
