"""Sensitivity at a specificity, and precision at a recall, as the last field of the areas."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

from briskmetrics import _core

both_rates = pytest.mark.parametrize("rate", ["sensitivity", "precision"])


def found(point, labels, scores, weights=None, slots=None, positions=None):
    scored = (labels, (1, 0)), scores, weights, slots
    return _core.areas(scored, (False, False, None, point), positions)[8]


def exact(point, labels, scores, copies):
    (rate, target), above = point, np.unique(-scores, return_inverse=True)[1]
    target = Fraction(str(target))
    tp, fp = (
        np.bincount(above, copies * side).cumsum().astype(int) for side in (labels, 1 - labels)
    )
    if rate == "sensitivity":
        reached = (fp[-1] - fp) * target.denominator >= target.numerator * fp[-1]
        return tp[reached].max(initial=0) / tp[-1] if tp[-1] and fp[-1] else 0
    reached = tp * target.denominator >= target.numerator * tp[-1]
    return (tp / np.maximum(tp + fp, 1))[reached].max()


def problem(rows, digits):
    rng = np.random.default_rng(rows)
    labels = rng.integers(0, 2, rows)
    return labels, (rng.normal(size=rows) + labels).round(digits), rng.integers(0, 4, rows)


@both_rates
@pytest.mark.parametrize("target", [0.0, 0.3, 0.9, 0.95, 1.0])
@pytest.mark.parametrize(("rows", "digits"), [(8, 1), (200, 9), (70_000, 1), (70_000, 9)])
def test_equals_the_best_of_all_thresholds(rate, target, rows, digits):
    (labels, scores, copies), point = problem(rows, digits), (rate, target)
    assert found(point, labels, scores) == exact(point, labels, scores, 1)
    expected = exact(point, labels, scores, copies)
    assert found(point, labels, scores, copies) == expected
    assert found(point, labels, scores, copies * 0.1) == pytest.approx(expected, rel=1e-13)


@pytest.mark.parametrize("count", [10, 20, 100, 1000])
@pytest.mark.parametrize("weight", [None, 0.1, 1 / 3, 7.0, 1e-200, 1e200])
def test_every_exact_boundary(count, weight):
    # The classes alternate from a positive down, so each step of the target changes the answer.
    labels, scores = np.tile([1, 0], count), -np.arange(2.0 * count)
    weights = weight and np.full(2 * count, weight)
    for rows in range(1, count + 1):
        sensitivity = found(("sensitivity", rows / count), labels, scores, weights)
        assert sensitivity == pytest.approx((count - rows + 1) / count, rel=1e-13)
        precision = found(("precision", rows / count), labels, scores, weights)
        assert precision == pytest.approx(rows / (2 * rows - 1), rel=1e-13)


def test_counts_do_not_reach_a_target_just_above_them():
    labels, scores = np.tile([1, 0], 10), -np.arange(20.0)
    assert found(("sensitivity", np.nextafter(0.9, 1)), labels, scores) == 0.1


def test_only_the_threshold_above_all_scores_is_specific_enough():
    assert found(("sensitivity", 0.9), np.array([0, 1]), np.array([0.8, 0.2])) == 0


@both_rates
@pytest.mark.parametrize("count", [3, 2000])
def test_by_slot(rate, count):
    (labels, scores, copies), point = problem(20_000, 2), (rate, 0.8)
    codes = np.arange(len(labels)) % count
    groups = [codes == slot for slot in range(count)]
    expected = [exact(point, labels[rows], scores[rows], copies[rows]) for rows in groups]
    assert found(point, labels, scores, copies, (codes, count)).tolist() == expected


@both_rates
@pytest.mark.parametrize("digits", [1, 9])
def test_ranges_combine_by_their_maximum(rate, digits):
    (labels, scores, _), point, parts = problem(50_000, digits), (rate, 0.8), []
    for low, high in itertools.pairwise([-np.inf, -1, 0.5, 2, np.inf]):
        rows = (low < scores) & (scores <= high)
        position = [
            (each == side).sum() for each in (labels[scores > high], labels) for side in (1, 0)
        ]
        parts.append(found(point, labels[rows], scores[rows], positions=[position]))
    assert max(parts) == found(point, labels, scores)


@both_rates
@pytest.mark.parametrize("digits", [1, 9])
def test_bootstrap_replicates(rate, digits):
    (labels, scores, copies), point = problem(700, digits), (rate, 0.8)
    scored, options = ((labels, (1, 0)), scores, copies, None), (False, False, None, point)
    table = _core.Design([700], 1, 0, 20).areas(scored, np.arange(700), options).reshape(20, 9)
    draws = [_core.Design([700], 1, first, 20).counts() for first in range(20)]
    assert table[:, 8].tolist() == [exact(point, labels, scores, copies * each) for each in draws]


def test_the_point_is_optional_and_checked():
    labels, scores, _ = problem(100, 3)
    scored, options = ((labels, (1, 0)), scores, None, None), (True, True, 0.5)
    fields = _core.areas(scored, options, None)
    assert fields == _core.areas(scored, (*options, None), None)
    assert fields == [*_core.areas(scored, (*options, ("precision", 0.5)), None)[:8], 0]
    for point in [("recall", 0.5), ("precision", 1.1), ("sensitivity", np.nan)]:
        with pytest.raises(ValueError):
            found(point, labels, scores)
