"""Logits, declared classes, ignored rows, masks and tokens, against other libraries."""

import pickle
import tracemalloc

import numpy as np
import pytest
import scipy.special
import sklearn.metrics as sk
from pytest import approx

import briskmetrics as bm

LOOP = [
    "accuracy",
    "top_k_accuracy@3",
    "log_loss",
    "f1_macro",
    "brier",
    "roc_auc_ovr",
    "hinge_loss",
]


def drawn(shape, classes, seed=0, ignored=0.0):
    rng = np.random.default_rng(seed)
    truth = rng.integers(0, classes, shape)
    logits = 3 * rng.standard_normal((*truth.shape, classes)) + 2 * np.eye(classes)[truth]
    return np.where(rng.random(shape) < ignored, -100, truth), logits.astype(np.float32)


def expected(truth, logits, weights=None):
    kept = truth.ravel() != -100
    y, z = truth.ravel()[kept], logits.reshape(-1, logits.shape[-1])[kept].astype(float)
    p, more = scipy.special.softmax(z, axis=1), {}
    if weights is not None:
        more["sample_weight"] = weights.ravel()[kept]
    losses = -scipy.special.log_softmax(z, axis=1)[np.arange(len(y)), y]
    return {
        "accuracy": sk.accuracy_score(y, z.argmax(axis=1), **more),
        "top_k_accuracy@3": sk.top_k_accuracy_score(y, z, k=3, **more),
        "log_loss": np.average(losses, weights=more.get("sample_weight")),
        "f1_macro": sk.f1_score(y, z.argmax(axis=1), average="macro", **more),
        "brier": sk.brier_score_loss(y, p, **more),
        "roc_auc_ovr": sk.roc_auc_score(y, p, multi_class="ovr", **more),
        "hinge_loss": sk.hinge_loss(y, z, **more),
    }


def loop(metrics=LOOP, classes=5, **more):
    return bm.Evaluator(metrics, classes=classes, ignore_index=-100, from_logits=True, **more)


@pytest.mark.parametrize("shape", [(600,), (12, 40), (12, 3, 7), (4, 20, 21), (3, 2, 6, 7)])
@pytest.mark.parametrize("axis", [None, -1, 1])
@pytest.mark.parametrize("ignored", [0, 0.3])
def test_any_shape_in_batches_equals_the_flat_rows(shape, axis, ignored, tmp_path):
    truth, logits = drawn(shape, 5, ignored=ignored)
    weights = np.random.default_rng(1).random(shape)
    given = np.ascontiguousarray(np.moveaxis(logits, -1, axis or -1))
    for weighted in (False, True):
        first, second = loop(class_axis=axis), loop(class_axis=axis)
        for number, rows in enumerate(np.array_split(np.arange(shape[0]), min(shape[0], 200))):
            own = weights[rows] if weighted else None
            (first, second)[number % 2].update(truth[rows], y_score=given[rows], sample_weight=own)
        first.save(tmp_path / "state")
        both = bm.Evaluator.load(tmp_path / "state").merge(pickle.loads(pickle.dumps(second)))
        wanted = expected(truth, logits, weights if weighted else None)
        assert both.compute().to_dict() == approx(wanted, rel=1e-12)
        assert both.compute().rows()[0]["n"] == np.sum(truth != -100)


def test_reset_starts_anew_and_leaves_the_report():
    evaluator = loop("accuracy", 3)
    report = evaluator.update([0, 1], y_score=np.eye(3)[:2]).compute()
    with pytest.raises(ValueError, match="no rows"):
        evaluator.reset().compute()
    assert evaluator.update([0, 1], y_score=np.eye(3)[1:]).compute().to_dict() == {"accuracy": 0}
    assert report.to_dict() == {"accuracy": 1}


def test_to_dict_is_plain_data():
    evaluator = bm.Evaluator(["confusion_matrix", "accuracy"], classes=["b", "c", "a"])
    found = evaluator.update(["a", "b"], ["a", "a"], by=[7, 7]).compute().to_dict()
    assert found == {"confusion_matrix": {7: [[0, 0, 1], [0] * 3, [0, 0, 1]]}, "accuracy": {7: 0.5}}


@pytest.mark.parametrize(
    ("logits", "loss"),
    [
        ([0, 2000, -2000], 2000),
        ([1e300, -1e300, 0], 0),
        ([50, 0, 0], 2 * np.exp(-50)),
        ([1e9, 1e9, 1e9], np.log(3)),
        ([1, 1, -np.inf], np.log(2)),
        ([-np.inf, 0, 0], np.inf),
    ],
)
def test_log_loss_of_extreme_logits(logits, loss):
    report = loop(["log_loss", "accuracy", "top_k_accuracy@2"], 3).update([0], y_score=[logits])
    assert report.compute()["log_loss"] == approx(loss, rel=1e-14, abs=0)


@pytest.mark.parametrize("columns", [1, 2])
def test_two_classes_rank_by_log_odds_and_cut_by_probability(columns):
    rng = np.random.default_rng(0)
    y, z = rng.integers(0, 2, 500), 100 * rng.standard_normal(500)
    offsets, p = rng.integers(-9, 9, 500), scipy.special.expit(z)
    scores = z if columns == 1 else np.c_[offsets, offsets + z]
    metrics = ["auc", "ap", "log_loss", "brier", "f1", "top_k_accuracy@1", "gauc"]
    evaluator = bm.Evaluator(metrics, from_logits=True, threshold=0.9)
    report = evaluator.update(y, y_score=scores, groups=np.zeros(500)).compute()
    assert list(report.values()) == approx(
        [
            sk.roc_auc_score(y, z),
            sk.average_precision_score(y, z),
            np.logaddexp(0, np.where(y, -z, z)).mean(),
            sk.brier_score_loss(y, p),
            sk.f1_score(y, p >= 0.9),
            sk.accuracy_score(y, z > 0),
            sk.roc_auc_score(y, z),
        ],
        rel=1e-12,
    )
    assert "Calibration" in [
        axes.get_title("left") or axes.get_title() for axes in report.plot().axes
    ]


def test_each_label_of_a_multilabel_row_has_its_own_sigmoid():
    rng = np.random.default_rng(0)
    y, z = rng.integers(0, 2, (80, 4)), rng.standard_normal((80, 4))
    evaluator = bm.Evaluator(
        ["multilabel_log_loss", "f1_micro", "ap"], from_logits=True, threshold=0.5
    )
    assert list(evaluator.update(y, y_score=z).compute().values()) == approx(
        [
            np.logaddexp(0, np.where(y, -z, z)).mean(),
            sk.f1_score(y, z >= 0, average="micro"),
            sk.average_precision_score(y, z),
        ]
    )


def test_logits_are_never_guessed():
    with pytest.raises(ValueError, match="greater than 1"):
        bm.Evaluator("log_loss", classes=3).update([0], y_score=[[2.0, 0.0, 0.0]])


def test_classes_name_the_columns_in_any_order():
    truth, logits = drawn(200, 5)
    names = np.array(["O", "B-PER", "I-PER", "B-LOC", "A"])
    evaluator = bm.Evaluator(LOOP, classes=names, ignore_index="pad", from_logits=True)
    evaluator.update([*names[truth], "pad"], y_score=np.r_[logits, logits[:1] * np.nan])
    assert evaluator.compute().to_dict() == approx(expected(truth, logits), rel=1e-12)


def test_masks_by_image_with_a_weight_for_each():
    truth, logits = drawn((4, 6, 7), 3, ignored=0.2)
    truth[3], predicted = -100, logits.argmax(axis=-1)
    evaluator = bm.Evaluator("miou", classes=3, ignore_index=-100)
    report = evaluator.update(
        truth, predicted, by=["a", None, "a", "z"], sample_weight=[1, 2, 3, 4]
    )

    def miou(images):
        kept, weights = truth[images] != -100, np.add(images, 1)[:, None, None] + 0 * truth[images]
        pair = truth[images][kept], predicted[images][kept]
        return sk.jaccard_score(*pair, average="macro", sample_weight=weights[kept])

    assert report.compute()["miou"] == approx({"a": miou([0, 2]), None: miou([1])})


def test_binary_masks_with_an_axis_of_one_class():
    rng = np.random.default_rng(0)
    truth, logits = rng.integers(0, 2, (3, 1, 8, 9)), rng.standard_normal((3, 1, 8, 9))
    for axis, y in [(None, truth), (1, truth), (1, truth[:, 0])]:
        evaluator = bm.Evaluator("dice", from_logits=True, threshold=0.5, class_axis=axis)
        found = evaluator.update(y, y_score=logits).compute()["dice"]
        assert found == approx(sk.f1_score(truth.ravel(), logits.ravel() >= 0))


def test_tokens_as_labels_and_as_nested_lists():
    truth, predicted = [[0, 1, -100], [1, 1, 0]], [[0, 0, 1], [1, 1, 1]]
    assert (
        bm.Evaluator("accuracy", ignore_index=-100).update(truth, predicted).compute()["accuracy"]
        == 0.6
    )
    scores = np.eye(2)[predicted].tolist()
    assert loop("accuracy", 2).update(truth, y_score=scores).compute()["accuracy"] == 0.6


@pytest.mark.parametrize("declared", [True, False])
def test_a_vocabulary_costs_no_more_than_its_logits(declared):
    rng, width = np.random.default_rng(0), 50_257
    logits = rng.standard_normal((2, 33, width), np.float32)[:, :-1]
    truth = np.where(rng.random((2, 32)) < 0.5, logits.argmax(axis=-1), 7)
    truth[0, 20:] = -100
    evaluator = loop(["accuracy", *["log_loss"] * declared], width if declared else None)
    tracemalloc.start()
    for _ in range(3):
        evaluator.update(truth, y_score=logits)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < logits.nbytes * (0.9 if declared else 0.1)
    if declared:
        assert evaluator.compute()["accuracy"] == (truth == logits.argmax(axis=-1)).sum() / 52
    else:
        with pytest.raises(ValueError, match="Name the absent ones"):
            evaluator.compute()


NAN_AT = np.where(np.arange(24).reshape(2, 4, 3) == 20, np.nan, 0.0)
REFUSED = [
    ({}, np.zeros((2, 4)), np.zeros((2, 3, 4)), r"does not fit .* It would with class_axis=1"),
    ({}, np.zeros((2, 3)), np.zeros((2, 3, 3)), "Pass class_axis=-1 or class_axis=1"),
    ({"class_axis": 1}, np.zeros((2, 4)), np.zeros((2, 4, 3)), "It would with class_axis=2"),
    ({"class_axis": 5}, np.zeros((2, 4)), np.zeros((2, 4, 3)), "does not fit"),
    ({}, np.zeros(8), np.zeros((2, 4, 3)), "does not fit"),
    ({}, [0, -100], np.zeros((3, 3)), "y_score has 3 rows, and y_true 2"),
    ({}, [0, 1], np.zeros((2, 4)), "classes|labels"),
    ({}, [-100, 0, 3], np.zeros((3, 3)), r"[{\[]3[}\]].* row 2"),
    ({}, [-100, 0.5], np.zeros((2, 3)), "row 1"),
    (
        {},
        [[-100] * 4, [0, -100, 1, 1]],
        NAN_AT,
        r"y_score contains NaN.*\(1, 2\).* row 1, column 2",
    ),
    ({}, [0], [[0, np.inf, 0]], "infinity.* row 0, column 1"),
    ({}, [0, 0], [[0, 0, 0], [-np.inf] * 3], "row 1"),
]


@pytest.mark.parametrize("metric", ["accuracy", "log_loss", "brier"])
@pytest.mark.parametrize(("options", "truth", "scores", "message"), REFUSED)
def test_a_batch_that_does_not_fit_changes_nothing(metric, options, truth, scores, message):
    evaluator = loop(metric, 3, **options)
    with pytest.raises(ValueError, match=message):
        evaluator.update(truth, y_score=scores)
    with pytest.raises(ValueError, match="no rows"):
        evaluator.compute()


@pytest.mark.parametrize(
    ("metric", "options", "batch", "message"),
    [
        (
            "f1_macro",
            {"classes": 3},
            ([0, 1, 2], [0, 1, 3]),
            r"\[3\] are not among.* y_pred at row 2",
        ),
        ("accuracy", {"classes": 3}, (np.eye(3), np.eye(3)), "or a column for each label"),
        ("accuracy", {"ignore_index": "pad"}, ([0], [0]), "y_true has numbers"),
        ("accuracy", {"ignore_index": -100}, (["a", "-100"], ["a", "a"]), "y_true has text"),
        ("accuracy", {"from_logits": True}, ([0], [0]), "Leave out from_logits"),
        ("accuracy", {"class_axis": 1}, ([0], [0]), "Leave out class_axis"),
        ("mse", {"classes": 3}, ([0], [0]), "Leave out classes"),
        ("accuracy", {}, (np.zeros((2, 3, 4)), np.zeros((2, 4, 3))), "y_pred has the shape"),
        ("f1", {"from_logits": True, "threshold": -1}, ([0], None, [0]), "is a probability"),
        ("log_loss", {"from_logits": True}, (np.eye(3), None, np.eye(3)), "one class for each row"),
        ("accuracy", {"classes": 1}, (), "classes"),
        ("accuracy", {"classes": ["a", "a"]}, (), "distinct"),
        ("accuracy", {"class_axis": 0}, (), "class_axis"),
        ("accuracy", {"from_logits": "yes"}, (), "from_logits"),
    ],
)
def test_options_that_do_not_fit(metric, options, batch, message):
    with pytest.raises(ValueError, match=message):
        bm.Evaluator(metric, **options).update(*batch)


def test_evaluators_of_other_outputs_do_not_merge():
    with pytest.raises(ValueError, match="classes=5, ignore_index=-100, from_logits=True"):
        loop().merge(bm.Evaluator(LOOP, classes=5))
