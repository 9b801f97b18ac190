"""The usual metrics for each kind of problem, for when none are named."""

from collections.abc import Collection
from typing import NamedTuple

from .._engine.selection import Selection
from .._errors import require
from .._inputs.positive import Rule
from .._io.batch import SourceError
from .._metrics.metric import Metric, MetricLike, metric
from .._types import Label
from .survey import Look, Survey, longest_list, take_survey

_FOR_VALUES = ["rmse", "mae", "r2"]
_FOR_GRADES = ["ndcg@10", "map", "mrr"]
_FOR_SCORES = ["roc_auc", "average_precision"]
# Where positives are rare, bins of equal width put all rows in the first one.
_FOR_PROBABILITIES: list[MetricLike] = ["log_loss", "brier", metric("ece", strategy="quantile")]
_FOR_TWO_CLASSES = ["accuracy", "precision", "recall", "f1", "mcc"]
_FOR_MANY_CLASSES = ["accuracy", "f1_macro", "f1_weighted", "mcc"]
_FOR_MANY_LABELS = ["f1_macro", "f1_micro", "hamming_loss"]
# More distinct whole numbers than this are more often amounts than classes.
_FEW_CLASSES = 20


class Defaults(NamedTuple):
    metrics: list[Metric]
    # The columns, in which predictions that turned out to be scores are taken as such.
    selection: Selection
    remarks: list[str]


def _as_numbers(values: Collection[Label]) -> list[float] | None:
    """The values as a column of numbers would read them, or None if they are not all numbers."""
    if not values or not all(isinstance(value, str) for value in values):
        found = [float(value) for value in values if isinstance(value, int | float)]
        return found if len(found) == len(values) else None
    if not any(character.isdigit() for character in str(next(iter(values)))):
        return None
    # Numbers with thousands separators are text among labels.
    from .._io.arrow import from_strings
    from .._io.text_numbers import NumberReader

    try:
        return (
            NumberReader()
            .read(from_strings(sorted(map(str, values))), "", str)
            .drop_null()
            .to_pylist()
        )
    except SourceError:
        return None


def _has_fractions(values: Collection[Label]) -> bool:
    return not all(number.is_integer() for number in _as_numbers(values) or ())


def _for_survey(survey: Survey, has_labels: bool, rule: Rule) -> list[MetricLike]:
    """`has_labels` says whether there are predictions, or a threshold to make them."""
    classes = survey.classes
    if survey.scores_per_row > 2:
        has_auc = survey.are_probabilities and survey.sum_to_one
        return [
            *_FOR_MANY_CLASSES,
            *["log_loss"] * survey.are_probabilities,
            *["roc_auc_ovr"] * has_auc,
        ]
    if _has_fractions(survey.true) or _has_fractions(survey.predicted):
        return [*_FOR_VALUES]
    if len(classes) <= 2:
        of_scores = [*_FOR_SCORES, *_FOR_PROBABILITIES * survey.are_probabilities]
        if not survey.scores_per_row:
            try:
                rule.among(classes)
            except ValueError:  # Neither class is the positive one, so they count alike.
                return [*(_FOR_MANY_CLASSES if rule.label is None else _FOR_TWO_CLASSES)]
        return [*of_scores * bool(survey.scores_per_row), *_FOR_TWO_CLASSES * has_labels]
    are_many = len(classes) > _FEW_CLASSES
    are_numbers = (are_many or not isinstance(classes[0], str)) and _as_numbers(classes) is not None
    if not survey.predicted:
        return [*(_FOR_VALUES if are_numbers and not has_labels else _FOR_SCORES)]
    if are_numbers and (are_many or survey.predictions_are_novel):
        return [*_FOR_VALUES, "accuracy"]
    return [*_FOR_MANY_CLASSES]


def _for_columns(survey: Survey, has_labels: bool) -> list[MetricLike]:
    """For several columns of truth. Each metric is a mean over the columns, or over all cells."""
    if not survey.true <= {0, 1} or not (survey.scores_per_row or survey.predicted <= {0, 1}):
        return [*_FOR_VALUES]
    of_scores = [*_FOR_SCORES, *["multilabel_log_loss"] * survey.are_probabilities]
    return [*of_scores * bool(survey.scores_per_row), *_FOR_MANY_LABELS * has_labels]


def choose(
    look: Look, selection: Selection, threshold: float | None, pos_label: Label | None, plot: bool
) -> Defaults:
    """With `plot`, few classes also get their confusion matrix."""
    has_groups = "groups" in selection.others
    if threshold is not None or has_groups:
        selection = selection.as_scores()
    survey = take_survey(look, selection)
    if not survey.scores_per_row and len(survey.true) <= 2 and _has_fractions(survey.predicted):
        survey = take_survey(look, selection := selection.as_scores())
    require(survey.true or survey.has_lists, "There are no rows to evaluate that have no nulls.")
    has_predictions, remarks = bool(selection.columns_of("y_pred")), []
    has_labels = has_predictions or threshold is not None
    is_matrix = not isinstance(selection.truth, str) and not selection.one_hot
    if is_matrix:
        names = _for_columns(survey, has_labels)
    elif has_groups and len(survey.true) > 2 and _as_numbers(survey.true) is not None:
        return Defaults(list(map(metric, _FOR_GRADES)), selection, [])
    elif not survey.has_lists:
        names = _for_survey(survey, has_labels, Rule(pos_label))
    elif has_predictions:
        k = longest_list(look, selection)
        names = [f"{name}@{k}" for name in ("map", "ndcg", "precision", "recall")]
    else:
        raise ValueError(f"The column {selection.truth!r} holds lists, so name the metrics (-m).")
    if (
        names == _FOR_VALUES
        and survey.scores_per_row
        and len(survey.true) <= _FEW_CLASSES
        and not is_matrix
    ):
        remarks.append(
            f"Column {selection.truth!r} has {len(survey.true)} values, which are not two classes, "
            "so they are taken as amounts."
        )
    metrics = [metric(name) for name in [*names, *["group_auc"] * has_groups]]
    if (
        plot
        and not is_matrix
        and any(each.takes == "labels" for each in metrics)
        and len(survey.classes) <= _FEW_CLASSES
    ):
        metrics.append(metric("confusion_matrix"))
    return Defaults(metrics, selection, remarks)
