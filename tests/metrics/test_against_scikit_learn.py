"""The drop-in functions behave as scikit-learn's do: values, types, exceptions and warnings."""

import inspect

import numpy as np
import pytest
import sklearn.metrics
from comparing import DROP_IN, assert_close, flat, form, outcome
from drawn_calls import DATA_OF, calls
from hypothesis import assume, given
from hypothesis import strategies as st

import briskmetrics as bm

COUNTING = (
    "classification_report",
    "multilabel_confusion_matrix",
    "precision_recall_fscore_support",
)


def test_all_52_are_covered():
    assert len(DROP_IN) == 52
    assert set(DATA_OF) == set(DROP_IN)


@pytest.mark.parametrize("name", DROP_IN)
def test_signature(name):
    def described(module):
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        return [(each.name, each.kind, repr(each.default)) for each in parameters]

    assert described(bm) == described(sklearn.metrics)


def warned(result):
    """The kind and the opening words of each warning, which is what filters match."""
    return {(each.category.__name__, str(each.message)[:30]) for each in result.warnings}


def is_documented_difference(name, arguments, options, ours, theirs):
    """The rows of the table in docs/scikit-learn.md. test_differences.py pins what we do there."""
    no_number = isinstance(theirs.error, ZeroDivisionError) or (
        theirs.error is None
        and not isinstance(theirs.value, str)
        and not np.isfinite(flat(theirs.value)).all()
    )
    one_column = np.ndim(arguments[1]) == 1
    if name.startswith("d2_") and len(arguments[0]) == 1:
        return ours.error is not None and no_number
    if any("D^2 score is not defined when" in text for _, text in warned(ours)):
        return no_number or _is_constant(arguments[0], options)
    if name in ("brier_score_loss", "d2_brier_score", "hinge_loss") and one_column:
        classes = set(arguments[0].tolist())
        absent = "pos_label" in options and options["pos_label"] not in classes
        ignored = "labels" in options and options["labels"] != sorted(classes)
        words = "labels" in options and isinstance(min(classes), str) and "brier" in name
        return (absent and len(classes) == 2) or ignored or words
    if name == "det_curve":
        return ours.error and not theirs.error and np.isnan(flat(theirs.value)).any()
    if name == "roc_auc_score":
        reworded = "sample_weight" in options or options.get("multi_class") == "ovo"
        if "max_fpr" in options and "sample_weight" in options and theirs.error and ours.warnings:
            return True
        return no_number and (reworded or ours.error is not None)
    if not one_column and "sample_weight" in options and name in COUNTING:
        return not arguments[0][:, options.get("labels", slice(None))].sum()
    if name == "balanced_accuracy_score":
        return no_number and options.get("adjusted") and np.isnan(ours.value)
    if name == "jaccard_score":
        return options.get("zero_division") is np.nan
    return no_number and options.get("multioutput") == [0.5, 0, 2]


def _is_constant(truth, options):
    return len(np.unique(truth[options.get("sample_weight", np.ones(len(truth))) != 0])) == 1


@pytest.mark.parametrize("name", DROP_IN)
@given(st.data())
def test_same_outcome(name, data):
    arguments, options = data.draw(calls(name))
    ours, theirs = (
        outcome(
            getattr(module, name),
            *[getattr(module, each) if isinstance(each, str) else each for each in arguments],
            **options,
        )
        for module in (bm, sklearn.metrics)
    )
    theirs = theirs._replace(
        warnings=[w for w in theirs.warnings if w.category is not RuntimeWarning]
    )
    assume(not is_documented_difference(name, arguments, options, ours, theirs))
    if theirs.error is not None:
        assert isinstance(ours.error, ValueError | NotImplementedError), (ours, theirs)
        # Other kinds are NumPy's, where scikit-learn has no check. Bad data may hide a bad option.
        if isinstance(ours.error, bm.InputError):
            assert isinstance(theirs.error, ValueError | TypeError | ZeroDivisionError)
        elif isinstance(theirs.error, ValueError | NotImplementedError):
            assert isinstance(ours.error, type(theirs.error))
        return
    assert ours.error is None
    by_row = options.get("average") == "samples" or name == "classification_report"
    if by_row and np.ndim(arguments[0]) == 2 and 0 in options.get("sample_weight", ()):
        # scikit-learn also warns of rows that only their weight of zero makes empty.
        assert warned(ours) <= warned(theirs)
    else:
        assert warned(ours) == warned(theirs)
    assert all(each.filename.endswith("comparing.py") for each in ours.warnings)
    if isinstance(theirs.value, str):
        assert ours.value == theirs.value
    else:
        assert form(ours.value) == form(0.0 if theirs.value.__class__ is int else theirs.value)
        assert_close(ours.value, theirs.value, atol=1e-13)
