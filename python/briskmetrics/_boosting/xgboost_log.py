"""Put exact values in XGBoost's log, which early stopping reads.

XGBoost prints a callback's value with six decimals and parses that text, so that an error of 1e-8
never seems to improve.
"""

import numpy as np
import xgboost
from xgboost.callback import CallbackContainer, TrainingCallback


class _ExactValues(TrainingCallback):  # type: ignore[misc]  # XGBoost's types are not followed.
    """Runs before the other callbacks of one training, and undoes the rounding."""

    def __init__(self, container: CallbackContainer) -> None:
        super().__init__()
        self.container = container
        self.values: dict[str, list[float]] = {}

    def after_iteration(
        self, model: xgboost.Booster, epoch: int, evals_log: TrainingCallback.EvalsLog
    ) -> bool:
        while self.values:
            name, values = self.values.popitem()
            logs = [log[name] for log in evals_log.values() if name in log]
            if any(len(log) > epoch + 1 for log in logs):
                raise ValueError(
                    f"XGBoost logs two metrics under the name {name!r}. Give this one another, as "
                    "in xgboost_metric(..., name='mine')."
                )
            # A function of the user's may call the callback, and report something else.
            if logs and len(values) % len(logs) == 0:
                # The values came fold by fold, and within a fold in the order of the data sets.
                for log, folds in zip(logs, np.reshape(values, (-1, len(logs))).T, strict=True):
                    exact = float(folds.mean()), float(folds.std())
                    if abs(np.ravel(log[-1])[0] - exact[0]) <= 1e-6:
                        log[-1] = exact if self.container.is_cv else exact[0]
        if self.container.is_cv:  # What `cv` returns is copied from here.
            self.container.aggregated_cv = [
                (f"{data}-{name}", *log[-1])
                for data, metrics in evals_log.items()
                for name, log in metrics.items()
            ]
        return False


def keep_exact(container: CallbackContainer, name: str, value: float) -> None:
    """Have the log of this training hold `value` unrounded, once the round is over."""
    if xgboost.collective.get_world_size() > 1:
        raise ValueError(
            f"XGBoost would average {name} over its workers, which is not the metric of all rows. "
            "Stop on a built-in metric, and pass the predictions to `evaluate` afterwards."
        )
    # The list is the container's own copy, so that the user's stays as it was.
    if not any(isinstance(callback, _ExactValues) for callback in container.callbacks):
        container.callbacks.insert(0, _ExactValues(container))
    container.callbacks[0].values.setdefault(name, []).append(value)
