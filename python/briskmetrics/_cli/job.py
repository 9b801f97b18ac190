"""What to evaluate: the columns and metrics asked for, completed by what the values suggest."""

import argparse
import dataclasses
from collections.abc import Callable
from typing import Any

from .._evaluate.evaluate import Progress
from .._metrics.registry import Metric, metric, options_of
from . import default_metrics as usual
from .arguments import UsageError
from .classes import (
    ZeroAndOne,
    as_class,
    has_a_positive_class,
    listed,
    lookalike_notes,
    negative_and_positive,
)
from .survey import Survey, has_fractions, longest_list, take_survey


@dataclasses.dataclass
class Job:
    """`files` has the values of `source`, in rows that need not be matched up.

    `scores` has each model's column, or its column for each class.
    """

    files: Any
    source: Any
    truth: str
    predictions: list[str]
    scores: dict[str, Any]
    metrics: list[Metric]
    options: argparse.Namespace
    progress: Progress
    notes: list[str] = dataclasses.field(default_factory=list)

    def complete(self) -> None:
        """Chooses what the user left open, and refuses what cannot work before the long work."""
        survey = None
        if not self.metrics:
            survey = self._choose_metrics()
        elif self.options.groups and not any(each.needs_groups for each in self.metrics):
            raise UsageError("--groups is for -m group_auc; --by reports each group")
        if self.options.best_threshold and all(each.takes != "scores" for each in self.metrics):
            self.metrics.append(metric("roc_auc"))
        if self._wants_scores() and not self.scores:
            self._take_predictions_as_scores()
        self._check_columns()
        if self._has_class_scores() or self._needs_positive_class():
            self._settle_classes(survey or self._first_classes())
        else:
            self._refuse_pos_label()

    def _refuse_pos_label(self) -> None:
        if self.options.pos_label is not None:
            names = ", ".join(each.name for each in self.metrics)
            raise UsageError(f"leave out --pos-label: no class is positive here, in {names}")

    def _first_classes(self) -> Survey:
        """Usually the first batch of the truth shows two classes, and no more is read."""
        survey = take_survey(self.files, self.truth, [], [], self.progress, enough=2)
        if len(survey.true) == 1 and self.predictions:
            return take_survey(self.files, self.truth, self.predictions, [], self.progress, 2)
        return survey

    def _wants_scores(self) -> bool:
        return self.options.threshold is not None or any(
            each.takes in ("scores", "probabilities") or each.threshold is not None
            for each in self.metrics
        )

    def _has_class_scores(self) -> bool:
        return any(isinstance(columns, dict) for columns in self.scores.values())

    def _take_predictions_as_scores(self) -> None:
        self.scores, self.predictions = {name: name for name in self.predictions}, []

    def _check_columns(self) -> None:
        for each in self.metrics:
            if each.needs_groups and not self.options.groups:
                raise UsageError(f"{each.name} needs --groups, such as the column of users")
            if each.takes == "items" and not self.predictions:
                raise UsageError(f"{each.name} needs --pred, a column of ranked items")
        if self.options.threshold is not None:
            if self.predictions:
                raise UsageError("--threshold makes labels from --score, so leave out --pred")
            if all(each.takes != "labels" for each in self.metrics):
                raise UsageError("--threshold is for metrics of labels, such as f1; add one")

    def _needs_positive_class(self) -> bool:
        on_scores = ("scores", "probabilities", *(() if self.predictions else ("labels",)))
        return any(
            each.takes in on_scores or each.threshold is not None or has_a_positive_class(each)
            for each in self.metrics
        )

    def _survey(self) -> Survey:
        scores = [
            list(columns.values()) if isinstance(columns, dict) else [columns]
            for columns in self.scores.values()
        ]
        return take_survey(self.files, self.truth, self.predictions, scores, self.progress)

    def _choose_metrics(self) -> Survey:
        options = self.options
        if not self.scores and (self._wants_scores() or options.best_threshold or options.groups):
            self._take_predictions_as_scores()
        survey = self._survey()
        if not self.scores and len(survey.true) <= 2 and has_fractions(survey.predicted):
            self._take_predictions_as_scores()
            survey = self._survey()
        self.metrics = [metric(name) for name in self._usual_metrics(survey)]
        if options.groups:
            self.metrics.append(metric("group_auc"))
        if not survey.has_lists:
            self.notes += lookalike_notes(survey.classes, self.truth)
        has_labels = any(each.takes == "labels" for each in self.metrics)
        if options.plot and has_labels and len(survey.classes) <= usual.FEW_CLASSES:
            self.metrics.append(metric("confusion_matrix"))
        return survey

    def _usual_metrics(self, survey: Survey) -> list[str]:
        if survey.has_lists:
            if not self.predictions:
                raise ValueError(f"column {self.truth!r} holds lists, so choose metrics with -m")
            return usual.for_lists(longest_list(self.files, self.predictions))
        # Of two columns named by class, that of the positive class is used alone.
        if survey.scores_per_row > 1 + self._has_class_scores():
            return usual.for_class_scores(survey)
        has_labels = bool(self.predictions) or self.options.threshold is not None
        names = usual.for_single_values(survey, bool(self.scores), has_labels)
        if (
            names == usual.FOR_VALUES
            and self.options.score
            and len(survey.true) <= usual.FEW_CLASSES
        ):
            self.notes.append(
                f"Column {self.truth!r} has the values {listed(sorted(survey.true))}, which are "
                "not two classes, so they are taken as amounts."
            )
        return names

    def _too_many_classes(self, classes: list[Any]) -> ValueError:
        advice = (
            "use an average, as in -m f1_macro"
            if self.predictions
            else "give a column for each with --class-scores"
        )
        return ValueError(
            f"column {self.truth!r} has more than two classes ({listed(classes)}); "
            f"if that is right, {advice}"
        )

    def _has_list_scores(self) -> bool:
        scores = [[name] for name in self.scores.values() if isinstance(name, str)]
        if not scores:
            return False
        return take_survey(self.files, self.truth, [], scores, self.progress, 1).scores_per_row > 1

    def _settle_classes(self, survey: Survey) -> None:
        if survey.has_list_columns or not survey.true:
            return
        classes = survey.classes
        self._map_class_scores(
            lambda columns: {as_class(label, classes): name for label, name in columns.items()}
        )
        named = [columns for columns in self.scores.values() if isinstance(columns, dict)]
        for columns in named:
            if unscored := [label for label in classes if label not in columns]:
                raise ValueError(f"--class-scores has no column for the class {listed(unscored)}")
        if any(len(columns) > 2 for columns in named):
            return self._refuse_pos_label()
        classes = sorted(named[0]) if named else classes
        is_plain = set(classes) <= {0, 1} and self.options.pos_label is None
        if (not is_plain or self._lacks_threshold()) and self._has_list_scores():
            return self._refuse_pos_label()
        if len(classes) > 2:
            raise self._too_many_classes(classes)
        if uncut := self._lacks_threshold():
            raise UsageError(
                f"{uncut[0].name} takes labels: add --threshold, such as 0.5, to make them from "
                "the scores, or give them with --pred"
            )
        self._set_positive_class(negative_and_positive(classes, self.options.pos_label, self.truth))
        if len(survey.true) == 1:
            self.metrics = [
                each.with_options(labels=[0, 1])
                if each.takes == "probabilities" and "labels" in options_of(each.function)
                else each
                for each in self.metrics
            ]

    def _lacks_threshold(self) -> list[Metric]:
        if self.predictions or self.options.threshold is not None:
            return []
        return [each for each in self.metrics if each.takes == "labels" and each.threshold is None]

    def _map_class_scores(self, change: Callable[[dict[Any, str]], Any]) -> None:
        self.scores = {
            model: change(columns) if isinstance(columns, dict) else columns
            for model, columns in self.scores.items()
        }

    def _set_positive_class(self, classes: list[Any]) -> None:
        self._map_class_scores(lambda columns: columns[classes[1]])
        if classes == [0, 1]:
            return
        labels = (self.truth, *self.predictions)
        for name in set(labels) & {*self.scores.values(), self.options.weight}:
            raise UsageError(f"column {name!r} cannot be both classes and scores or weights")
        self.source = ZeroAndOne(self.source, classes, labels)
        self.metrics = list(map(self.source.adapted, self.metrics))
        if self.options.pos_label is None:
            self.notes.append(
                f"The positive class is {listed(classes[1:])}, not {listed(classes[:1])}; "
                "--pos-label changes that."
            )
        else:
            self.notes.append(f"The positive class is {self.options.pos_label!r}.")
