"""Samples for `benches/coverage.py`, each with two different models of equal quality."""

from statistics import NormalDist
from typing import NamedTuple

import numpy as np

ROWS_PER_USER = 10


class Rows(NamedTuple):
    truth: np.ndarray
    a: np.ndarray
    b: np.ndarray
    weights: np.ndarray | None = None
    clusters: np.ndarray | None = None


def _errors(noise):
    """Standard normal, and half shared between the models."""
    shared = noise()
    return [(shared + noise()) / np.sqrt(2) for _ in "ab"]


def _sigmoid(logits):
    return 1 / (1 + np.exp(-logits))


def diagnoses(sensitivity, positives, negatives=100, specificity=0.9):
    def rows(rng, factor):
        truth = np.repeat([True, False], [positives * factor, negatives * factor])
        chance = np.where(truth, sensitivity, specificity)
        return Rows(truth, *(truth == (rng.random(len(truth)) < chance) for _ in "ab"))

    return rows


def labels(accuracy, classes, count, weight_sigma=None):
    """Classes are equally likely, and so are mistakes. Each class's F1 is then the accuracy."""

    def rows(rng, factor):
        truth = rng.integers(0, classes, size := count * factor)
        shifts = (rng.integers(1, classes, size) * (rng.random(size) >= accuracy) for _ in "ab")
        models = [(truth + shift) % classes for shift in shifts]
        return Rows(truth, *models, weight_sigma and rng.lognormal(0, weight_sigma, size))

    return rows


def binormal(area, positives, negatives):
    def rows(rng, factor):
        truth = np.repeat([True, False], [positives * factor, negatives * factor])
        lift = truth * np.sqrt(2) * NormalDist().inv_cdf(area)
        return Rows(truth, *(lift + each for each in _errors(lambda: rng.normal(size=len(truth)))))

    return rows


def forecasts(boldness, count):
    """Each model sees one of two causes. At a boldness of 1 it is calibrated."""

    def rows(rng, factor):
        causes = rng.random((2, count * factor)) / 2
        truth = rng.random(count * factor) < causes.sum(axis=0)
        return Rows(truth, *_sigmoid(boldness * np.log((0.25 + causes) / (0.75 - causes))))

    return rows


def queries(count, documents=20):
    def rows(rng, factor):
        grades = rng.choice(4, shape := (count * factor, documents), p=[0.7, 0.15, 0.1, 0.05])
        return Rows(grades, *(grades + each for each in _errors(lambda: rng.normal(size=shape))))

    return rows


def users(metric, count, clustered):
    """In clusters, users account for half of the variance."""

    def rows(rng, factor):
        user = rng.integers(0, count * factor, count * factor * ROWS_PER_USER)

        def noise():
            own = rng.normal(size=len(user))
            return (own + rng.normal(size=count * factor)[user]) / np.sqrt(2) if clustered else own

        truth, errors, clusters = noise(), _errors(noise), user if clustered else None
        if metric == "rmse":
            return Rows(truth, *(truth + error for error in errors), None, clusters)
        # 31% of rows are positive, and the AUC is 0.86.
        truth = truth > 0.5
        logits = [(2 * truth - 1) * (0.75 + error) * 1.5 - 0.8 for error in errors]
        models = [logit > 0 if metric == "f1" else _sigmoid(logit) for logit in logits]
        return Rows(truth, *models, None, clusters)

    return rows
