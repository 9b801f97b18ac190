"""How often 95% intervals cover the truth, how wide they are, and how often equal models differ.

python -m benches.coverage [--trials N] [--only TEXT]

It fails if a cell misses its goal.
"""

import argparse
import sys
import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import briskmetrics as bm
from benches import populations as draw

LEAST_COVERAGE, MOST_FALSE_POSITIVES = 0.91, 0.07


class Cell(NamedTuple):
    name: str
    metric: str
    # Takes a generator and a factor for the size, and gives a `draw.Rows`.
    rows: Callable
    # By default, the value on a sample that is `factor` times as large.
    truth: float | None = None
    factor: int = 2000
    # The most that the median width may be, as a multiple of the estimate's own 95% spread.
    widest: float = 1.8
    method: str = "auto"
    # Whether the interval is told of the clusters. If not, the cell shows what that costs.
    told: bool = True


def _ordinary(metric, clustered, **more):
    data = "100 clusters" if clustered else "1,000 rows"
    name = f"{metric}, {data}" + "".join(f", {value}" for value in more.values() if value)
    name += " ignored" * (more.get("told") is False)
    return Cell(name, metric, draw.users(metric, 100, clustered), widest=1.15, **more)


def _auc(area, positives, negatives):
    name = f"roc_auc {area}, {positives} positives in {positives + negatives:,}"
    return Cell(name, "roc_auc", draw.binormal(area, positives, negatives), area)


METRICS = ("roc_auc", "f1", "log_loss", "rmse")
CELLS = [
    Cell("sensitivity 0.95, 20 positives", "sensitivity", draw.diagnoses(0.95, 20), 0.95),
    Cell("sensitivity 0.98, 100 positives", "sensitivity", draw.diagnoses(0.98, 100), 0.98),
    Cell("accuracy 0.99, 100 rows", "accuracy", draw.labels(0.99, 2, 100), 0.99),
    _auc(0.9, 5, 95),
    _auc(0.95, 10, 190),
    _auc(0.95, 20, 180),
    _auc(0.95, 50, 450),
    _auc(0.99, 100, 9900),
    Cell("f1_macro, 100 classes in 1,000", "f1_macro", draw.labels(0.7, 100, 1000), 0.7),
    Cell("f1_macro, 1,000 classes in 10,000", "f1_macro", draw.labels(0.7, 1000, 10_000), 0.7),
    Cell("ece, calibrated, 1,000 rows", "ece", draw.forecasts(1.0, 1000), 0.0, widest=np.inf),
    Cell("ece, overconfident, 1,000 rows", "ece", draw.forecasts(1.5, 1000), widest=np.inf),
    Cell("accuracy, lognormal(0, 2.5) weights", "accuracy", draw.labels(0.9, 2, 1000, 2.5), 0.9),
    Cell("ap, 10 positives in 500", "ap", draw.binormal(0.9, 10, 490), factor=20_000),
    Cell("ap, 30 positives in 3,000", "ap", draw.binormal(0.97, 30, 2970), factor=5000),
    Cell("ks, 30 positives in 300", "ks", draw.binormal(0.8, 30, 270), factor=20_000),
    Cell("ks of a useless model, 500 rows", "ks", draw.binormal(0.5, 100, 400), 0.0, widest=np.inf),
    Cell("mcc, 20 positives in 200", "mcc", draw.diagnoses(0.8, 20, 180, 0.95), factor=20_000),
    Cell("ndcg, 50 queries", "ndcg", draw.queries(50), factor=10_000),
    *(Cell(f"{m}, 20 clusters", m, draw.users(m, 20, True), factor=10_000) for m in METRICS),
    *(_ordinary(metric, clustered) for clustered in (False, True) for metric in METRICS),
    _ordinary("roc_auc", False, method="delong"),
    *(_ordinary(m, clustered, method="bootstrap") for clustered in (False, True) for m in METRICS),
    *(_ordinary(metric, True, told=False) for metric in METRICS),
]  # fmt: skip


class Rates(NamedTuple):
    method: str
    coverage: float
    width: float
    false_positives: float

    def misses(self, cell):
        is_right = self.coverage >= LEAST_COVERAGE and self.false_positives <= MOST_FALSE_POSITIVES
        return cell.told and not (is_right and self.width <= cell.widest)


def true_value(cell):
    if cell.truth is not None:
        return cell.truth
    rows = cell.rows(np.random.default_rng(0), cell.factor)
    return bm.metric(cell.metric)(rows.truth, rows.a)


def rates(cell, trials):
    """NaN covers nothing, and is infinitely wide."""
    metric, truth, found, p_values = bm.metric(cell.metric), true_value(cell), [], []
    for trial in range(trials):
        rows = cell.rows(np.random.default_rng([1, trial]), 1)
        options = {"method": cell.method, "seed": trial, "sample_weight": rows.weights}
        options["clusters"] = rows.clusters if cell.told else None
        with warnings.catch_warnings(action="ignore"):
            found.append(bm.confidence_interval(metric, rows.truth, rows.a, **options))
            p_values.append(bm.compare(metric, rows.truth, rows.a, rows.b, **options).p_value)
    values, low, high = np.array([(each.value, each.low, each.high) for each in found]).T
    spread = np.diff(np.quantile(values, [0.025, 0.975])).item()
    width = np.median(np.nan_to_num(high - low, nan=np.inf)) / spread
    coverage = np.mean((low <= truth) & (truth <= high))
    return Rates(found[0].method, coverage, width, np.mean(np.less(p_values, 0.05)))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--only", default="", help="run the cells whose name contains this text")
    options, missed = parser.parse_args(), []
    for cell in (cell for cell in CELLS if options.only in cell.name):
        method, coverage, width, false_positives = found = rates(cell, options.trials)
        figures = f"{coverage:.1%} | {width:.2f} | {false_positives:.1%}"
        print(f"| {cell.name} | {method} | {figures} |", flush=True)
        missed += [cell.name] * bool(found.misses(cell))
    sys.exit(f"Missed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
