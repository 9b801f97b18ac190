"""The usual metrics for each kind of problem, for when none are named."""

from .survey import Survey, has_fractions, read_as_numbers

FOR_VALUES = ["rmse", "mae", "r2"]
_FOR_SCORES = ["roc_auc", "average_precision"]
_FOR_PROBABILITIES = ["log_loss", "brier", "ece"]
_FOR_TWO_CLASSES = ["accuracy", "precision", "recall", "f1", "mcc"]
_FOR_MANY_CLASSES = ["accuracy", "f1_macro", "f1_weighted", "mcc"]
# More distinct whole numbers than this are more often amounts than classes.
FEW_CLASSES = 20


def for_lists(k: int) -> list[str]:
    return [f"{name}@{k}" for name in ("map", "ndcg", "precision", "recall")]


def for_class_scores(survey: Survey) -> list[str]:
    names = _FOR_MANY_CLASSES + ["log_loss"] * survey.are_probabilities
    has_auc = survey.are_probabilities and survey.sum_to_one and survey.scores_per_row > 2
    return names + ["roc_auc_ovr"] * has_auc


def for_single_values(survey: Survey, has_scores: bool, has_labels: bool) -> list[str]:
    """`has_labels` says whether there are predictions, or a threshold to make them."""
    if has_fractions(survey.true) or has_fractions(survey.predicted):
        return FOR_VALUES
    classes = survey.classes
    if len(classes) <= 2:
        of_scores = _FOR_SCORES + _FOR_PROBABILITIES * survey.are_probabilities
        return of_scores * has_scores + _FOR_TWO_CLASSES * has_labels
    are_many = len(classes) > FEW_CLASSES
    # Whole numbers come as text if one is NA or has a thousands separator.
    are_numbers = are_many or not isinstance(classes[0], str)
    are_numbers = are_numbers and read_as_numbers(set(classes)) is not None
    if not survey.predicted:
        return FOR_VALUES if are_numbers and not has_labels else _FOR_SCORES
    if are_numbers and (are_many or survey.predictions_are_novel):
        return [*FOR_VALUES, "accuracy"]
    return _FOR_MANY_CLASSES
