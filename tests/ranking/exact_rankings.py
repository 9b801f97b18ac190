"""Each ranking metric from its definition, and its mean over every order of tied rows."""

import itertools
import math
from fractions import Fraction

import briskmetrics as bm


def of_ranking(name, ranked, judged, k=None, min_grade=None, gain="linear", denominator="min"):
    """`ranked` has the grade at each rank, or None if it is unjudged. `judged` has all grades."""

    def is_relevant(grade):
        return grade is not None and (grade > 0 if min_grade is None else grade >= min_grade)

    def dcg(grades):
        gains = [2.0 ** (g or 0) - 1 if gain == "exponential" else g or 0 for g in grades[:k]]
        return math.fsum(each / math.log2(rank + 1) for rank, each in enumerate(gains, 1))

    relevant = sum(map(is_relevant, judged))
    if not relevant:
        return 0
    ranks = [rank for rank, grade in enumerate(ranked[:k], 1) if is_relevant(grade)]
    match name:
        case "precision_at_k":
            return Fraction(len(ranks), k)
        case "recall_at_k":
            return Fraction(len(ranks), relevant)
        case "hit_rate_at_k":
            return int(bool(ranks))
        case "reciprocal_rank_at_k":
            return Fraction(1, ranks[0]) if ranks else 0
        case "ndcg_at_k":
            return dcg(ranked) / dcg(sorted(judged, reverse=True))
        case "mean_average_precision_at_k":
            by = {"min": min(relevant, k or relevant), "relevant": relevant, "hits": len(ranks)}
            return sum(Fraction(n, rank * by[denominator]) for n, rank in enumerate(ranks, 1))
        case "r_precision":
            return Fraction(sum(rank <= relevant for rank in ranks), relevant)
        case "bpref":

            def irrelevant(grades):
                return sum(g is not None and g >= 0 and not is_relevant(g) for g in grades)

            scale = max(min(irrelevant(judged), relevant), 1)
            above = [min(irrelevant(ranked[:rank]), relevant) for rank in ranks]
            return Fraction(sum(1 - Fraction(n, scale) for n in above), relevant)
        case "mapk":
            cuts = [ranked[:rank] for rank in range(1, k + 1)]
            return sum(Fraction(sum(map(is_relevant, cut)), len(cut)) for cut in cuts if cut) / k
    raise AssertionError(name)


def over_all_orders(name, grades, scores, **options):
    ties = [
        [grade for grade, score in zip(grades, scores, strict=True) if score == level]
        for level in sorted(set(scores), reverse=True)
    ]
    # Each distinct order of a tie's grades is as likely as any other.
    orders = itertools.product(*(set(itertools.permutations(tie)) for tie in ties))
    values = [of_ranking(name, [*itertools.chain(*order)], grades, **options) for order in orders]
    return float(sum(values) / len(values))


def function_named(name):
    return getattr(bm.textbook if name == "mapk" else bm, name)


VARIANTS = [
    *(
        (name, {"k": k})
        for name in ("precision_at_k", "recall_at_k", "hit_rate_at_k")
        for k in (1, 3)
    ),
    ("precision_at_k", {"k": 20, "min_grade": 2}),
    *(("reciprocal_rank_at_k", {"k": k}) for k in (2, None)),
    ("reciprocal_rank_at_k", {"min_grade": 3}),
    *(("ndcg_at_k", {"k": k, "gain": g}) for k in (3, None) for g in ("linear", "exponential")),
    *(
        ("mean_average_precision_at_k", {"k": k, "denominator": by})
        for k in (1, 4, None)
        for by in ("min", "relevant", "hits")
    ),
    *((name, more) for name in ("r_precision", "bpref") for more in ({}, {"min_grade": 2})),
]
