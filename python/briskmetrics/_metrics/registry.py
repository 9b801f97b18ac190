"""The names by which metrics are known."""

from .. import _metrics as m
from . import textbook
from .formula import DEFINITIONS, Function

_SHORT_NAMES: dict[str, Function] = {
    "ami": m.adjusted_mutual_info_score, "ari": m.adjusted_rand_score,
    "nmi": m.normalized_mutual_info_score,
    "ap": m.average_precision_score, "auc": m.roc_auc_score, "brier": m.brier_score_loss,
    "brier_score": m.brier_score_loss, "ece": m.expected_calibration_error,
    "gauc": m.group_auc_score, "kappa": m.cohen_kappa_score, "logloss": m.log_loss,
    "lrap": m.label_ranking_average_precision_score, "mae": m.mean_absolute_error,
    "mape": m.mean_absolute_percentage_error, "mcc": m.matthews_corrcoef,
    "mpe": m.mean_percentage_error, "mse": m.mean_squared_error, "msle": m.mean_squared_log_error,
    "ne": m.normalized_entropy, "qwk": m.quadratic_weighted_kappa,
    "rmse": m.root_mean_squared_error, "rmsle": m.root_mean_squared_log_error,
    "map": m.mean_average_precision_at_k, "mrr": m.reciprocal_rank_at_k,
}  # fmt: skip
# Written with a cutoff, as in "map@12".
AT_K: dict[str, Function] = {
    "map": m.mean_average_precision_at_k, "precision": m.precision_at_k, "p": m.precision_at_k,
    "recall": m.recall_at_k, "ndcg": m.ndcg_at_k, "mrr": m.reciprocal_rank_at_k,
    "reciprocal_rank": m.reciprocal_rank_at_k, "hit_rate": m.hit_rate_at_k, "hit": m.hit_rate_at_k,
    "mean_average_precision": m.mean_average_precision_at_k, "mapk": textbook.mapk,
    "top_k_accuracy": m.top_k_accuracy_score,
}  # fmt: skip
type Named = tuple[Function, dict[str, object]]


def _names() -> dict[str, Named]:
    plain = {n: f for f in DEFINITIONS for n in (f.__name__.removesuffix("_score"), f.__name__)}
    names: dict[str, Named] = {name: (f, {}) for name, f in (plain | _SHORT_NAMES).items()}
    for stem in ("f1", "jaccard", "precision", "recall"):
        for average in ("macro", "micro", "samples", "weighted"):
            names[f"{stem}_{average}"] = plain[stem], {"average": average}
    for scheme in ("ovo", "ovr"):
        options: dict[str, object] = {"multi_class": scheme}
        names[f"roc_auc_{scheme}"] = m.roc_auc_score, options
        names[f"roc_auc_{scheme}_weighted"] = m.roc_auc_score, options | {"average": "weighted"}
    return names


NAMES = _names()


def look_up(name: str) -> Named:
    """The function that a name stands for, and the options that it implies."""
    key = name.strip().lower()
    stem, _, cutoff = key.partition("@")
    if stem in AT_K and cutoff.isdecimal():
        return AT_K[stem], {"k": int(cutoff)}
    if key in NAMES:
        return NAMES[key]
    import difflib

    known = [*NAMES, *(f"{stem}@{cutoff if cutoff.isdecimal() else 10}" for stem in AT_K)]
    nearest = [each for each in (key.removeprefix("neg_"), f"{key}@10") if each in known]
    nearest = nearest or difflib.get_close_matches(key[:100], known, 1, 0.0)
    raise ValueError(
        f"Unknown metric {name[:100]!r}. Did you mean {nearest[0]!r}? "
        "`briskmetrics list` shows all names."
    )
