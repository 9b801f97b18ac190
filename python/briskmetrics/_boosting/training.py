"""What is being trained, read from the library's own frames on the call stack.

Both libraries hand a callback bare numbers. These do not show whether 0.6 is a probability or a
margin, or that `LGBMClassifier` has renamed the classes; the booster and the estimator do.
"""

import itertools
import json
import sys
import traceback
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from .._types import Array

if TYPE_CHECKING:
    import xgboost

# Raw scores are what the model's `predict` gives. Margins are not: it would transform them.
type Output = Literal["probabilities", "class labels", "regression values", "raw scores", "margins"]

_LIGHTGBM: dict[Output, str] = {
    "probabilities": "binary multiclass softmax multiclassova multiclass_ova ova ovr "
    "cross_entropy xentropy",
    "raw scores": "none null custom na lambdarank rank_xendcg xendcg xe_ndcg xe_ndcg_mart "
    "xendcg_mart",
}
_XGBOOST: dict[Output, str] = {
    "probabilities": "binary:logistic reg:logistic multi:softprob",
    "class labels": "binary:hinge multi:softmax",
    "raw scores": "binary:logitraw rank:ndcg rank:map rank:pairwise",
}
_XGBOOST_EXPONENTIAL = ("count:", "survival:", "reg:gamma", "reg:tweedie")


class Training(NamedTuple):
    """The defaults stand for a call that no library made."""

    # None too if the user's own function stands in between, since it may change the predictions.
    output: Output | None = None
    is_classifier: bool = False
    # The labels that `LGBMClassifier` has replaced by 0, 1, 2 and so on.
    classes: Array | None = None
    built_in_metrics: tuple[str, ...] = ()
    xgboost_callbacks: "xgboost.callback.CallbackContainer | None" = None


def _callers(library: str) -> tuple[list[dict[str, object]], bool]:
    """The variables of the nearest run of the library's frames, and whether it called us itself."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    runs = itertools.groupby(
        frames, lambda frame: str(frame.f_globals.get("__name__")).split(".")[0]
    )
    for distance, (package, run) in enumerate(runs):
        if package == library:
            return [frame.f_locals for frame in run], distance == 1
    return [], False


def _output(objective: str, outputs: dict[Output, str]) -> Output:
    found = (output for output, names in outputs.items() if objective in names.split())
    return next(found, "regression values")


def lightgbm_training() -> Training:
    callers, is_direct = _callers("lightgbm")
    found = Training()
    for variables in callers:
        import lightgbm

        owner: lightgbm.Booster | lightgbm.LGBMModel = variables.get("self")
        if isinstance(owner, lightgbm.Booster):
            output = _output(str(owner.params.get("objective", "")).lower(), _LIGHTGBM)
            found = found._replace(
                output=output if is_direct else None,
                built_in_metrics=tuple(getattr(owner, "_Booster__name_inner_eval", ())),
            )
        elif isinstance(owner, lightgbm.LGBMClassifier):
            classes = owner._classes  # `classes_` raises until the fit is over.
            is_renamed = not np.array_equal(classes, np.arange(len(classes)))
            found = found._replace(is_classifier=True, classes=classes if is_renamed else None)
    return found


def _xgboost_output(booster: "xgboost.Booster", as_margins: bool) -> Output:
    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    output = _output(objective, _XGBOOST)
    if not as_margins:
        return output
    is_for_classes = output in ("probabilities", "class labels")
    is_transformed = is_for_classes or objective.startswith(_XGBOOST_EXPONENTIAL)
    return "margins" if is_transformed else "raw scores"


def xgboost_training() -> Training:
    callers, is_direct = _callers("xgboost")
    # XGBRanker alone calls from threads of its own, on whose stacks there is no booster.
    if callers and not any("self" in variables for variables in callers):
        raise ValueError(
            "XGBRanker calls eval_metric once for each query, and weighs the results by the "
            "queries' sizes, which gives another number than the metric. Use xgboost.train(params, "
            "xgboost.DMatrix(X, y, qid=qid), evals=..., custom_metric=xgboost_metric(...))."
        )
    found, is_evaluating = Training(), False
    for variables in callers:
        import xgboost

        owner: xgboost.Booster | xgboost.XGBModel = variables.get("self")
        if isinstance(owner, xgboost.Booster) and "output_margin" in variables:
            # `Booster.eval_set`, which passes margins if the objective is a custom one.
            output = _xgboost_output(owner, bool(variables["output_margin"]))
            found, is_evaluating = found._replace(output=output if is_direct else None), True
        elif isinstance(owner, xgboost.callback.CallbackContainer) and is_evaluating:
            found = found._replace(xgboost_callbacks=owner)
        elif isinstance(owner, xgboost.XGBClassifier):
            found = found._replace(is_classifier=True)
    return found
