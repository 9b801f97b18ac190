"""Hypothesis strategies for calls of the drop-in functions, valid or not.

Numbers are multiples of 1/8, so that ties are common and scikit-learn's sums are exact.
"""

import inspect
import math

import numpy as np
import scipy.sparse
import sklearn.metrics
from hypothesis import strategies as st

ALPHABETS = [
    [0, 1, 2, 3, 4],
    [0, 1, 2, 3, 4],
    [-1, 1, 5, 7, 9],
    [1, 2, 3, 4, 10**12],
    [0.0, 1.0, 2.0, 4.0, 8.0],
    ["no", "yes", "a", "", "é"],
    [False, True],
]
AVERAGES = ["micro", "macro", "weighted", "samples", None]
OPTIONS = {
    "adjusted": [True, False],
    "alpha": [0, 0.25, 0.5, 0.875, 1],
    "beta": [0, 0.5, 1, 2, math.inf],
    "digits": [0, 1, 4, 14],
    "drop_intermediate": [True, False],
    "force_finite": [True, False],
    "ignore_ties": [False],
    "k": [1, 2, 3, 9],
    "log_base": [0.5, 2, 10],
    "max_fpr": [None, 0.125, 0.3, 1],
    "multi_class": ["ovr", "ovo", "ovr", "ovo", "raise"],
    "multioutput": ["raw_values", "uniform_average", "variance_weighted", [1, 3], [0.5, 0, 2]],
    "normalize": [True, False],
    "output_dict": [True, False],
    "power": [-1.5, 0, 1, 1.5, 2, 3],
    "replace_undefined_by": [np.nan, 1.0, 0.0, {"LR+": 2.0, "LR-": 0.5}],
    "samplewise": [True, False],
    "scale_by_half": [True, False, "auto"],
    "warn_for": [(), ["recall"], {"precision", "f-score"}],
    "weights": [None, "linear", "quadratic"],
    "zero_division": ["warn", 0, 1.0, np.nan],
}


class Call:
    """Draws the data of one call. `classes` are the labels that it may hold."""

    def __init__(self, draw):
        self.draw = draw
        self.rows = self.pick([6, 9, 14, 4, 3, 2, 1])
        self.alphabet = self.pick(ALPHABETS)
        self.classes = self.alphabet[:2]
        self.more = {}

    def pick(self, choices):
        return self.draw(st.sampled_from(choices))

    def array(self, choices, *width):
        size = self.rows * math.prod(width)
        places = self.draw(st.binary(min_size=size, max_size=size))
        return np.array(choices)[np.frombuffer(places, "u1") % len(choices)].reshape(-1, *width)

    def eighths(self, low, high, *width):
        return self.array(np.arange(low * 8, high * 8 + 1) / 8, *width)

    def labels(self, counts):
        self.classes = self.alphabet[: self.pick(counts)]
        labels = self.array(self.classes)
        if self.pick([True, True, True, False]):
            labels[: len(self.classes)] = self.classes[: self.rows]
        return labels

    def indicator(self, width, sparse=False):
        self.classes = self.alphabet = list(range(width))
        cells = self.array([0, 1], width).astype(self.pick([int, bool, float]))
        return scipy.sparse.csr_array(cells) if sparse and self.pick([False, True]) else cells

    def probabilities(self):
        cuts = np.sort(self.eighths(0, 1, len(self.classes) - 1))
        return np.diff(cuts, prepend=0, append=1) * self.pick([1] * 9 + [0.5])


def single_labels(call, counts=(2, 3, 5, 1)):
    truth, predicted = call.labels(counts), call.array(call.classes)
    retyped = truth.dtype.kind != "U" and call.pick([None, None, None, float, int])
    return truth, predicted.astype(retyped) if retyped else predicted


def two_labels(call):
    return single_labels(call, (2, 2, 2, 1, 3))


def any_labels(call):
    if width := call.pick([0, 0, 2, 4]):
        return call.indicator(width, sparse=True), call.indicator(width, sparse=True)
    return single_labels(call)


def binary_scores(call):
    truth = call.labels((2, 2, 2, 2, 1, 3))
    return truth, call.eighths(-1, 1) if call.pick([True, True, False]) else call.array([3, 1, 2])


def class_probabilities(call):
    truth = call.labels((2, 3, 2, 4))
    if len(call.classes) == 2 and call.pick([True, True, False]):
        return truth, call.eighths(0, 1)
    return truth, call.probabilities()


def decisions(call):
    truth, scores = class_probabilities(call)
    return truth, scores * call.pick([1, 4]) - call.pick([0, 1])


def label_scores(call, sparse=False):
    width = call.pick([3, 2, 6])
    return call.indicator(width, sparse), call.eighths(0, 1, width)


def any_scores(call):
    return call.pick([binary_scores, class_probabilities, label_scores])(call)


def gains(call):
    width = call.pick([3, 2, 6, 1])
    scores = call.eighths(0, 1, width)
    # scikit-learn leaves the order of ties to an unstable sort when told to ignore them.
    if call.pick([False, True]):
        call.more, scores = {"ignore_ties": True}, scores + np.arange(width) / 64
    return call.eighths(call.pick([0, 0, 0, -1]), 2, width), scores


def values(call, widths=((), (2,), (3,), (1,))):
    width, low = call.pick(widths), call.pick([0.125, 0.125, 0, -2])
    truth = call.eighths(low, call.pick([3, 3, 3, low]), *width)
    return truth, call.eighths(call.pick([0.125, low]), 3, *width)


def points(call):
    x = call.eighths(-2, 2)
    return call.pick([np.sort(x), np.sort(x)[::-1], x]), call.eighths(-2, 2)


def scores_and_metric(call):
    metric = call.pick(["accuracy_score", "f1_score", "matthews_corrcoef", "confusion_matrix"])
    call.alphabet = [0, 1, 2]
    params = {"f1_score": {"average": "macro"}, "confusion_matrix": {"labels": [0, 1]}}
    call.more = {"metric_params": params.get(metric)}
    return *binary_scores(call), metric


DATA = {
    any_labels: """accuracy_score classification_report f1_score fbeta_score hamming_loss
        jaccard_score multilabel_confusion_matrix precision_recall_fscore_support precision_score
        recall_score zero_one_loss""",
    single_labels: "balanced_accuracy_score cohen_kappa_score confusion_matrix matthews_corrcoef",
    two_labels: "class_likelihood_ratios",
    binary_scores: "confusion_matrix_at_thresholds det_curve precision_recall_curve roc_curve",
    any_scores: "average_precision_score roc_auc_score",
    class_probabilities: "brier_score_loss d2_brier_score d2_log_loss_score log_loss",
    decisions: "hinge_loss top_k_accuracy_score",
    label_scores: "coverage_error",
    lambda call: label_scores(call, True): """label_ranking_average_precision_score
        label_ranking_loss""",
    gains: "dcg_score ndcg_score",
    values: """d2_absolute_error_score d2_pinball_score explained_variance_score
        mean_absolute_error mean_absolute_percentage_error mean_pinball_loss mean_squared_error
        mean_squared_log_error median_absolute_error r2_score root_mean_squared_error
        root_mean_squared_log_error""",
    lambda call: values(call, [(), (), (), (1,), (2,)]): """d2_tweedie_score max_error
        mean_gamma_deviance mean_poisson_deviance mean_tweedie_deviance""",
    points: "auc",
    scores_and_metric: "metric_at_thresholds",
}
DATA_OF = {name: data for data, names in DATA.items() for name in names.split()}


def _option(call, function, name):
    if name == "sample_weight":
        return call.array(call.pick([[1, 2, 3], [1, 0, 2, 5], [0.5, 0.0, 1.25, 3.0]]))
    if name == "labels":
        some = st.lists(st.sampled_from(call.alphabet), min_size=1, unique=True)
        return sorted(call.classes) if call.pick([True, False]) else call.draw(some)
    if name == "pos_label":
        return call.pick([*call.alphabet[1::-1] * 2, call.alphabet[-1]])
    if name == "target_names":
        return ["one", "a rather long name", "3", "4", "5"][: len(call.classes)]
    if name == "average":
        return call.pick(AVERAGES)
    if (function, name) == ("confusion_matrix", "normalize"):
        return call.pick(["true", "pred", "all", None])
    return call.pick(OPTIONS[name])


@st.composite
def calls(draw, function):
    """The arguments and options of a call. Any option that the function has may be given."""
    call = Call(draw)
    arguments, options = DATA_OF[function](call), {}
    parameters = inspect.signature(getattr(sklearn.metrics, function)).parameters
    for name, parameter in list(parameters.items())[len(arguments) :]:
        if name in call.more:
            options[name] = call.more[name]
        elif name != "y_pred":
            usual = name in ("average", "multi_class")
            if parameter.default is parameter.empty or call.pick([usual, usual, not usual]):
                options[name] = _option(call, function, name)
    return arguments, options
