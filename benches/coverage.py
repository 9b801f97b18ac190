"""How often 95% intervals cover the truth, and how often equal models are told apart.

python -m benches.coverage [--trials N] [--rows N] [--only TEXT]
"""

import argparse
import functools
from typing import NamedTuple

import numpy as np

import briskmetrics as bm

ROWS_PER_USER = 10
POPULATION_ROWS = 4_000_000


class Case(NamedTuple):
    metric: str
    method: str
    # Whether users' rows share errors, and whether the interval is told so.
    clustered: bool
    told: bool

    def __str__(self):
        data = ("clustered, ignored", "clustered")[self.told] if self.clustered else "plain"
        return f"{self.metric} | {self.method} | {data}"


METRICS = ("roc_auc", "f1", "log_loss", "rmse")
CASES = [
    Case("roc_auc", "delong", False, True),
    *(Case(metric, "bootstrap", False, True) for metric in METRICS),
    *(Case(metric, "bootstrap", True, True) for metric in METRICS),
    *(Case(metric, "auto", True, False) for metric in METRICS),
]


def draw(rng, rows, metric, clustered):
    """The truth, two different models of equal quality, and each row's user."""
    count = rows // ROWS_PER_USER
    users = rng.integers(0, count, rows)

    def noise():
        own = rng.normal(size=rows)
        return (own + rng.normal(size=count)[users]) / np.sqrt(2) if clustered else own

    truth, shared = noise(), noise()
    errors = [(shared + noise()) / np.sqrt(2) for _ in "ab"]
    if metric == "rmse":
        return truth, *(truth + error for error in errors), users
    # 31% of rows are positive, and the AUC is 0.86.
    truth = truth > 0.5
    logits = [(2 * truth - 1) * (0.75 + error) * 1.5 - 0.8 for error in errors]
    models = [logit > 0 if metric == "f1" else 1 / (1 + np.exp(-logit)) for logit in logits]
    return truth, *models, users


@functools.cache
def true_value(metric):
    """A row has the same distribution with users as without, so one value serves both."""
    truth, model, _, _ = draw(np.random.default_rng(0), POPULATION_ROWS, metric, False)
    return bm.metric(metric).function(truth, model)


def rates(case, trials, rows=1000, n_resamples=2000):
    """The share of intervals that cover the truth, and of tests that reject at 5%."""
    covered = rejected = 0
    for trial in range(trials):
        rng = np.random.default_rng([1, trial])
        truth, a, b, users = draw(rng, rows, case.metric, case.clustered)
        options = {"method": case.method, "n_resamples": n_resamples, "seed": trial}
        options["clusters"] = users if case.clustered and case.told else None
        interval = bm.confidence_interval(case.metric, truth, a, **options)
        covered += interval.low <= true_value(case.metric) <= interval.high
        rejected += bm.compare(case.metric, truth, a, b, **options).p_value < 0.05
    return covered / trials, rejected / trials


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the cases whose line contains this text")
    options = parser.parse_args()
    for case in CASES:
        if options.only in f"| {case} |":
            coverage, false_positives = rates(case, options.trials, options.rows)
            print(f"| {case} | {coverage:.1%} | {false_positives:.1%} |", flush=True)


if __name__ == "__main__":
    main()
