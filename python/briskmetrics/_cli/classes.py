"""Classes named on the command line, and the positive one of two."""

import dataclasses
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np

from .._inputs.keys import group_keys
from .._io.batch import Roles, SourceBatch, cell_error, quoted
from .._io.options import ReadOptions
from .._io.scan import Consumer, DerivedSource, T, scan
from .._metrics.registry import Metric, options_of
from .._report.report import Report
from .arguments import UsageError
from .survey import locating

_TRUTH_WORDS = {"yes": True, "true": True, "no": False, "false": False}
_MOST_LISTED = 6


def listed(classes: Sequence[Any]) -> str:
    shown = [
        quoted(each) if isinstance(each, str) else str(each) for each in classes[:_MOST_LISTED]
    ]
    return ", ".join(shown) + (", ..." if len(classes) > _MOST_LISTED else "")


def lookalike_notes(values: Iterable[Any], column: str) -> list[str]:
    """`BR` and `br` may be a slip or two codes, so they stay apart and the user is told."""
    seen: dict[str, str] = {}
    for value in (value for value in values if isinstance(value, str)):
        folded = unicodedata.normalize("NFKC", value).casefold().strip(". ")
        if (first := seen.setdefault(folded, value)) != value:
            return [
                f"In column {column!r}, {quoted(first)} and {quoted(value)} count as different."
            ]
    return []


def as_class(text: str, classes: Sequence[Any]) -> Any:
    """What the user typed, in the type that the readers gave the classes."""
    text = text.strip()
    if not classes or isinstance(classes[0], str):
        return text
    if isinstance(classes[0], bool | int) and text.lower() in _TRUTH_WORDS:
        return type(classes[0])(_TRUTH_WORDS[text.lower()])
    for number in (int, float):
        try:
            value = number(text)
        except ValueError:
            continue
        return next((each for each in classes if each == value), value)
    return text


def _scores_by_class(text: str) -> dict[str, str]:
    """From `cat=p_cat,dog=p_dog`, or `cat,dog` where the columns are named as the classes."""
    pairs = [part.partition("=") for part in text.split(",")]
    columns = {label.strip(): (column or label).strip() for label, _, column in pairs}
    if len(columns) < max(len(pairs), 2):
        raise UsageError(
            f"--class-scores {text!r} must name each of two or more classes once, "
            "as in cat=p_cat,dog=p_dog"
        )
    return columns


def class_score_models(texts: list[str]) -> dict[str, dict[Any, str]]:
    """Each model is named by the start that its columns share, such as `p` in `p_cat`."""
    models = [_scores_by_class(text) for text in texts]
    starts = [{re.sub(r"[\W_]*[^\W_]+$", "", name) for name in model.values()} for model in models]
    names = [start.pop() if len(start) == 1 else "" for start in starts]
    if not all(names) or len(set(names)) < len(names):
        names = [f"scores {number}" for number in range(1, len(models) + 1)]
        names = names if len(names) > 1 else ["scores"]
    return dict(zip(names, models, strict=True))


def has_a_positive_class(metric: Metric) -> bool:
    """Whether, with two classes and predicted labels, it matters which one is positive."""
    if "pos_label" in options_of(metric.function):
        return metric.options.get("average", "binary") == "binary"
    return metric.function.__name__.endswith("likelihood_ratio")


def negative_and_positive(classes: list[Any], pos_label: str | None, column: str) -> list[Any]:
    """`classes` are sorted. Of 0 and 1, one may be absent."""
    if set(classes) <= {0, 1}:
        kind = type(classes[0]) if classes else int
        classes = [kind(0), kind(1)]
    if len(classes) != 2:
        raise ValueError(
            f"column {column!r} must have two classes for one to be positive, "
            f"but has {listed(classes)}"
        )
    if pos_label is None:
        return classes
    positive = as_class(pos_label, classes)
    if positive not in classes:
        raise ValueError(
            f"--pos-label {pos_label!r} is not a class of column {column!r}, "
            f"which has {listed(classes)}"
        )
    return classes if positive == classes[1] else classes[::-1]


@dataclasses.dataclass(frozen=True)
class ZeroAndOne(DerivedSource):
    """A source with its two classes as 0 and 1, since metrics such as AUC take no `pos_label`."""

    source: Any
    classes: list[Any]
    label_columns: tuple[str, ...]

    def scan(self, roles: Roles, consume: Consumer[T], options: ReadOptions) -> T:
        names = [name for name in self.label_columns if name in roles]

        def recoded(batches: Iterator[SourceBatch]) -> Iterator[SourceBatch]:
            for batch in batches:
                columns = {name: self._codes(batch, name) for name in names}
                yield dataclasses.replace(batch, columns=batch.columns | columns)

        return scan(self.source, roles, lambda batches: consume(recoded(batches)), **vars(options))

    def _codes(self, batch: SourceBatch, name: str) -> Any:
        if not batch.rows:
            return np.empty(0, np.int8)
        with locating(batch, name):
            codes, found = group_keys(batch.columns[name], name)
        # A stray word late in a file turns its numbers into text. The word is the fault.
        labels = [
            as_class(label, self.classes) if isinstance(label, str) else label
            for label in found.tolist()
        ]
        for code, label in enumerate(labels):
            if label not in self.classes:
                problem = f"{listed([label])} is a third class, after {listed(self.classes)}"
                raise cell_error(batch.locate(int(np.argmax(codes == code))), name, problem)
        return np.array([self.classes.index(label) for label in labels], np.int8)[codes]

    def adapted(self, metric: Metric) -> Metric:
        """The metric with its option `labels` recoded too."""
        if metric.takes == "values":
            raise ValueError(
                f"{metric.name} takes the truth as numbers, but other metrics here take it as "
                f"the classes {listed(self.classes)}; ask for them in separate runs"
            )
        if metric.options.get("labels") is None:
            return metric
        labels = [as_class(str(label), self.classes) for label in metric.options["labels"]]
        if not set(labels) <= set(self.classes):
            raise ValueError(f"the labels of {metric.name} must be among {listed(self.classes)}")
        return metric.with_options(labels=[self.classes.index(label) for label in labels])

    def restore_names(self, report: Report) -> None:
        """Gives confusion matrices, and groups by class, the classes of the file again."""
        assert report.evidence is not None
        report.keys = tuple(
            np.array(self.classes)[key] if name in self.label_columns else key
            for name, key in zip(report.evidence[0].layout.by, report.keys, strict=True)
        )
        for section in dict.fromkeys([report.overall, report]):
            section.results = [
                dataclasses.replace(
                    result, labels=result.labels and [self.classes[code] for code in result.labels]
                )
                for result in section.results
            ]
