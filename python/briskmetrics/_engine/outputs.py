"""What an evaluator is told about a model's outputs."""

import functools
from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

from .._errors import UsageError, require
from .._inputs.labels import in_order, label_list
from .._inputs.scalars import as_label, is_label
from .._metrics.confusion import confusion_matrix
from .._metrics.formula import options_of
from .._metrics.metric import Metric
from .._options import bad_option, check_flag, check_integer
from .._statistics.score_columns import is_sorted
from .._types import Data, Label

MAX_CLASSES = 10_000_000


class Outputs(NamedTuple):
    # In the order of the columns of scores.
    classes: tuple[Label, ...] | None = None
    ignore_index: Label | None = None
    from_logits: bool = False
    class_axis: int | None = None

    @classmethod
    def checked(
        cls,
        classes: int | Data | None,
        ignore_index: Label | None,
        from_logits: bool,
        class_axis: int | None,
    ) -> "Outputs":
        check_flag("from_logits", from_logits)
        if ignore_index is not None and not is_label(ignore_index):
            raise bad_option("ignore_index", "a label, such as -100", ignore_index)
        if class_axis is not None and not check_integer("class_axis", class_axis, -32, 32):
            raise bad_option("class_axis", "an axis other than 0, which runs over samples", 0)
        ignored = None if ignore_index is None else as_label(ignore_index)
        axis = None if class_axis is None else int(class_axis)
        made = cls(None if classes is None else _classes(classes), ignored, bool(from_logits), axis)
        return NO_OUTPUTS if made == NO_OUTPUTS else made

    def given(self) -> dict[str, object]:
        """The options that differ from their defaults, with a count for numbered classes."""
        fields = self._asdict()
        if self.classes and self.classes == tuple(range(len(self.classes))):
            fields["classes"] = len(self.classes)
        return {
            name: value
            for name, value in fields.items()
            if value is not False and value is not None
        }

    def applied_to(self, metrics: Sequence[Metric]) -> list[Metric]:
        """The metrics, told of the classes."""
        if self.classes is None:
            return list(metrics)
        ordered = self.classes if is_sorted(self.classes) else tuple(in_order(self.classes))
        return [_with_classes(each, self.classes, ordered) for each in metrics]

    def refuse_unused(self, leaves: Sequence[Metric], has_scores: bool) -> None:
        takes, given = {leaf.takes for leaf in leaves}, self.given()
        for option in given.keys() & {"from_logits", "class_axis"}:
            require(has_scores, f"Leave out {option}: it describes y_score.", UsageError)
        for option in given if "items" in takes else ():
            raise UsageError(f"Leave out {option}: metrics of ranked lists have no classes.")
        is_unused = self.classes and takes <= {"values", "clusters"}
        kind = "clusterings" if "clusters" in takes else "numbers"
        require(not is_unused, f"Leave out classes: these are metrics of {kind}.", UsageError)


NO_OUTPUTS = Outputs()


@functools.lru_cache(maxsize=2)
def _numbered(count: int) -> tuple[Label, ...]:
    """Evaluators that share the tuple compare it by identity."""
    return tuple(range(count))


def _classes(given: object) -> tuple[Label, ...]:
    if isinstance(given, Integral):
        return _numbered(check_integer("classes", given, 2, MAX_CLASSES))
    classes = tuple(label_list(given, "classes"))
    if not 2 <= len(set(classes)) == len(classes):
        raise bad_option("classes", "a count, or two or more distinct labels", given)
    return classes


def _with_classes(metric: Metric, classes: tuple[Label, ...], ordered: tuple[Label, ...]) -> Metric:
    require(
        metric.classes in (None, ordered),
        f"{metric.name} names other classes than the evaluator does. Name them once.",
        UsageError,
    )
    # A table by class has a place for each, whether it occurs or not.
    if not metric.traits and metric.takes == "labels" and metric.option("labels") is None:
        is_by_class = "average" in options_of(metric.function) and metric.option("average") is None
        if is_by_class or metric.function is confusion_matrix:
            metric = metric.with_options(labels=list(classes))
    return metric.with_classes(ordered)
