"""Bad input to every metric is a ValueError that names the argument and the first bad row."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from metric_table import CASES, ROLES, WEIGHTED, data

import briskmetrics as bm

pytestmark = pytest.mark.filterwarnings("error")


def inputs(case, rows):
    """The names and columns of a good call, with weights last if the metric takes them."""
    columns = data(case.kind, rows)
    named = dict(zip(case.parameters, columns, strict=False))
    return {**named, "sample_weight": np.ones(rows)} if case.takes_weights else named


def refusal(case, arguments):
    with pytest.raises(ValueError) as caught:
        case.function(**arguments, **case.options)
    return caught.value


def assert_refused(case, arguments, name, row):
    error = refusal(case, arguments)
    assert (getattr(error, "argument", None), getattr(error, "row", None)) == (name, row), error
    assert name in str(error) and f"row {row}" in str(error)


def marked(column, rows):
    """In a matrix, a later row is marked in an earlier column."""
    mask = np.zeros(column.shape, bool)
    mask[(rows, [-1, 0])[: column.ndim]] = True
    return mask


def with_value(value):
    return lambda column, mask: np.where(mask, value, column)


def with_none(container):
    return lambda column, mask: container(np.where(mask, None, column).tolist())


FAULTS = {
    "nan": with_value(np.nan),
    "infinity": with_value(-np.inf),
    "masked": np.ma.masked_array,
    "none_in_list": with_none(list),
    "nan_in_list": lambda column, mask: np.where(mask, np.nan, column).tolist(),
    "none_in_objects": with_value(None),
    "pandas_null": lambda column, mask: pd.DataFrame(with_value(np.nan)(column, mask)).astype(
        "Float64"
    ),
    "polars_null": with_none(pl.Series),
    "arrow_null": with_none(pa.array),
    "nan_in_second_chunk": lambda column, mask: pa.chunked_array(
        [part.tolist() for part in np.split(np.where(mask, np.nan, column), [10])]
    ),
}


@pytest.mark.parametrize("case", CASES, ids=str)
def test_missing_values(case):
    good = inputs(case, 60)
    for kind, fault in FAULTS.items():
        for name, column in good.items():
            if (kind, name) == ("infinity", "groups"):  # Any number can be a key.
                continue
            assert_refused(case, {**good, name: fault(column, marked(column, [17, 40]))}, name, 17)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_first_bad_row_of_a_large_input(case):
    good = inputs(case, 200_000)
    for name, column in good.items():
        bad = FAULTS["nan"](column, marked(column, [99_001, 131_073]))
        assert_refused(case, {**good, name: bad}, name, 99_001)


@pytest.mark.parametrize("case", WEIGHTED, ids=str)
def test_a_row_without_weight_is_still_checked(case):
    good = inputs(case, 60)
    good["sample_weight"][17] = 0
    for name, column in list(good.items())[:-1]:
        assert_refused(
            case, {**good, name: FAULTS["nan"](column, marked(column, [17, 17]))}, name, 17
        )


@pytest.mark.parametrize("case", CASES, ids=str)
def test_unequal_and_empty(case):
    good = inputs(case, 60)
    for name, column in good.items():
        assert f"{name} has no row 59" in str(refusal(case, {**good, name: column[:59]}))
    for emptied in (lambda c: c[:0], lambda c: [], lambda c: pa.array(c.tolist())[:0]):
        error = refusal(case, {name: emptied(column) for name, column in good.items()})
        assert case.parameters[0] in str(error)


@pytest.mark.parametrize("case", WEIGHTED, ids=str)
def test_weights_without_a_total(case):
    good = inputs(case, 60)
    for weights in (np.zeros(60), np.ones((60, 2)), ["1x"] * 60):
        assert "sample_weight" in str(refusal(case, {**good, "sample_weight": weights}))


@pytest.mark.parametrize("case", CASES, ids=str)
def test_things_that_are_no_column(case):
    good = inputs(case, 60)
    for name, column in good.items():
        for bad in (3, "text", {1: 2}, np.array(1.0), np.ones((60, 2, 2)), column + 1j):
            assert name in str(refusal(case, {**good, name: bad}))


PROBABILISTIC = ("log_loss", "brier", "entropy", "calibration")


def outside_the_domain(case):
    """Pairs of an argument's place and a value that it cannot hold."""
    roles, name = ROLES[case.kind], case.name
    for place, role in enumerate(roles):
        if role in ("label", "items", "indicator"):
            yield place, 0.5
        if role == "indicator":
            yield place, 2
    if any(word in name for word in PROBABILISTIC):
        yield from [(1, 1.25), (1, -0.25)]
    if "log_error" in name:
        yield from [(0, -1), (1, -1)]
    if "deviance" in name or "tweedie" in name:
        power = case.options.get("power", 2 if "gamma" in name else 1)
        yield from [(1, 0), (0, -1), (0, 0)][: 1 + (power >= 1) + (power >= 2)]
    single = {"mean_percentage_error": 0, "ndcg_score": -1, "multilabel_log_loss": 2}
    if name in single:
        yield 0, single[name]


@pytest.mark.parametrize("case", [case for case in CASES if any(outside_the_domain(case))], ids=str)
def test_values_outside_the_domain(case):
    good = inputs(case, 60)
    for place, value in outside_the_domain(case):
        name, column = list(good.items())[place]
        bad = np.where(marked(column, [17, 40]), value, column)
        assert_refused(case, {**good, name: bad}, name, 17)


WORDS = ["a", "b"] * 400


@pytest.mark.parametrize("rows", [30, 800])
@pytest.mark.parametrize(
    "container",
    [
        list,
        lambda v: np.array(v, object),
        lambda v: np.array(v, np.dtypes.StringDType(na_object=None)),
        lambda v: [np.nan if word is None else word for word in v],
        pd.Series,
        pd.Categorical,
        lambda v: pd.Series(v, dtype="string[python]"),
        pl.Series,
        lambda v: pl.Series(v, dtype=pl.Categorical),
        pa.array,
        lambda v: pa.array(v).dictionary_encode(),
        lambda v: pa.array(v).dictionary_encode(null_encoding="encode"),
    ],
)
def test_a_missing_word(container, rows):
    with pytest.raises(bm.InputError, match=r"y_pred contains a missing value.* row 17"):
        bm.accuracy_score(WORDS[:rows], container([*WORDS[:17], None, *WORDS[18:rows]]))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bm.accuracy_score([1, 2, "a"], [1, 2, 3]), "Mix of label.*y_true at row 2"),
        (lambda: bm.accuracy_score(["1", "2"], [1, 2]), "Mix of label"),
        (lambda: bm.accuracy_score([b"a"], ["a"]), "Mix of label"),
        (lambda: bm.mean_squared_error([1, 2], ["1", "2"]), "y_pred must be numeric"),
        (lambda: bm.mean_squared_error([[1, 2], [3]], [[1, 2], [3, 4]]), "y_true at row 1"),
        (lambda: bm.auc([0, 1, 2, 1], [1, 1, 1, 1]), "x at row 3"),
        (lambda: bm.log_loss([0, 1, 2], [0.5] * 3, labels=[0, 1]), "y_true at row 2"),
        (lambda: bm.recall_at_k([["a"], "ab"], [["a"], ["b"]], 1), "y_true.*bare str.*row 1"),
        (lambda: bm.recall_at_k([["a"], ["b"]], ["a", "b"], 1), "y_pred.*bare str.*row 0"),
        (lambda: bm.recall_at_k([[1]], pa.array(["a"] * 600), 1), "y_pred.*bare str.*row 0"),
        (lambda: bm.recall_at_k([[1], [2]], [[1], {2}], 1), "y_pred.*set.*row 1"),
        (lambda: bm.recall_at_k([[1], None], [[1], [2]], 1), "y_true.*missing.*row 1"),
        (lambda: bm.recall_at_k([[1], [2]], [["1"], ["2"]], 1), "integer ids.*string ids"),
        (lambda: bm.recall_at_k([[1], ["a"]], [[1], [2]], 1), "y_true at row 1"),
        (lambda: bm.textbook.pk("ab", ["a"], 1), "y_true.*bare str"),
        (
            lambda: bm.f1_score(scipy.sparse.csr_array([[0, 1], [2, 0]]), np.eye(2), average=None),
            "y_true.*row 1, column 0",
        ),
        (
            lambda: bm.roc_auc_score([0, 1, 2], np.diag([1, 0.5, 1]), multi_class="ovr"),
            "sum up to 1.*y_score at row 1",
        ),
    ],
)
def test_particular_faults(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("case", CASES, ids=str)
def test_a_bad_option_is_a_value_error_and_a_type_error(case):
    good = inputs(case, 60)
    for name in case.parameters[len(ROLES[case.kind]) :]:
        # Where `labels` plays no part it is not looked at, and `y_pred` here is a former name.
        unread = name == "labels" and case.kind in ("binary", "scored", "label_scores")
        if name not in ("y_pred", "sample_weight") and not unread:
            with pytest.raises(ValueError, match=name) as caught:
                case.function(**{**good, **case.options, name: object()})
            assert isinstance(caught.value, TypeError), name


def test_an_input_error_survives_pickling():
    with pytest.raises(bm.InputError) as caught:
        bm.r2_score([[1, 2], [3, np.nan]], np.eye(2))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.argument, copy.row, copy.column, str(copy)) == ("y_true", 1, 1, str(caught.value))
