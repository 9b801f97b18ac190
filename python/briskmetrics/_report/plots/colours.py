"""A colour for each model. Among many, a few are featured and the others are grey."""

import numpy as np

from ..comparisons import comparisons, gain_sign, is_difference
from ..results import Results

# Okabe and Ito's colours, which stay apart under colour blindness, and three more.
PALETTE = (
    "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00",
    "#56b4e9", "#000000", "#882255", "#999933", "#888888",
)  # fmt: skip
GREY = "#c8c8c8"
_BEST_FEATURED = 3


class Colours:
    """A model's difference from the first shares its colour."""

    def __init__(self, report: Results) -> None:
        results = report.overall.results
        models = [*dict.fromkeys(each.model for each in results if not is_difference(each))]
        featured = models if len(models) <= len(PALETTE) else _featured(report, models)
        self._colours = dict(zip(featured, PALETTE, strict=False))
        for each in comparisons(results):
            if each.paired is not None and each.later.model in self._colours:
                self._colours[each.paired.model] = self._colours[each.later.model]

    def __getitem__(self, model: str) -> str:
        return self._colours.get(model, GREY)

    def features(self, model: str) -> bool:
        return model in self._colours


def _featured(report: Results, models: list[str]) -> list[str]:
    """The first model, then the best few and the worst by the first metric that has a direction."""
    directed = [
        each
        for each in report.overall.results
        if gain_sign(each.metric) and each.values.ndim == 1 and not is_difference(each)
    ]
    gains = {
        each.model: gain_sign(each.metric) * each.values[0]
        for each in directed
        if each.metric == directed[0].metric and not np.isnan(each.values[0])
    }
    ranked = sorted(gains, key=gains.__getitem__, reverse=True) or models[1:]
    return [*dict.fromkeys([models[0], *ranked[:_BEST_FEATURED], ranked[-1]])]
