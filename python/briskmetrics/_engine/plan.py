"""Which summaries an evaluation keeps, given its metrics and the inputs that it is fed."""

from collections.abc import Sequence
from typing import NamedTuple

from .._errors import TooLargeError, UsageError, require
from .._inputs.logits import Form
from .._inputs.positive import Rule
from .._metrics.formula import Formula
from .._metrics.metric import Metric, Need, in_their_format
from .._types import Label
from .outputs import NO_OUTPUTS, Outputs

# "y_pred" or "y_score", and the name of a model.
type Source = tuple[str, str]
MAX_ENTRIES = 10_000


def argument_name(source: Source) -> str:
    """What errors call a model's column."""
    argument, model = source
    return argument if argument == model else f"{argument}[{model!r}]"


class Layout(NamedTuple):
    """What every batch must bring."""

    sources: tuple[Source, ...]
    by: tuple[str, ...]

    def __str__(self) -> str:
        return ", ".join(map(argument_name, self.sources)) + f" by {[*self.by]}" * bool(self.by)


class Request(NamedTuple):
    """What an evaluation is asked for, whatever its inputs."""

    metrics: list[Metric]
    threshold: float | None = None
    pos_label: Label | None = None
    # Whether each function takes its own positive class, as in states of format version 1.
    by_function: bool = False
    # The level of intervals from one pass, if any, and what deals units into buckets.
    confidence: float | None = None
    seed: int = 0
    outputs: Outputs = NO_OUTPUTS


class Part(NamedTuple):
    """One summary to keep. Metrics that ask for the same one share it."""

    model: str
    need: Need
    # If the scores are logits, what the statistic is given of them.
    form: Form | None = None

    @property
    def source(self) -> Source:
        return self.need.argument, self.model

    @property
    def column(self) -> str:
        """Its name among kept rows."""
        return f"{self.form or self.need.argument}:{self.model}"


class Entry(NamedTuple):
    """One metric of one model."""

    metric: Metric
    model: str
    formula: Formula
    parts: tuple[Part, ...]


def positive_rule(
    leaves: Sequence[Metric], pos_label: Label | None, columns: Sequence[str]
) -> Rule:
    """How all metrics of a report find the class that high scores speak for."""

    def own(metrics: list[Metric]) -> tuple[Label, ...]:
        labels = (each.options.get("pos_label") for each in metrics)
        return tuple(dict.fromkeys(label for label in labels if label is not None))

    stated = own([each for each in leaves if each.takes in ("scores", "probabilities")])
    if len(all_stated := {*stated, pos_label} - {None}) > 1:
        raise UsageError(
            "High scores speak for one class in the whole report, but pos_label is given as "
            f"{' and as '.join(sorted(map(repr, all_stated)))}."
        )
    measured = own([each for each in leaves if each.threshold is not None])
    return Rule(pos_label, tuple(columns), stated, measured[0] if len(measured) == 1 else None)


class Plan:
    def __init__(self, request: Request, layout: Layout) -> None:
        metrics, sources = request.outputs.applied_to(request.metrics), layout.sources
        if len(metrics) * len(sources) > MAX_ENTRIES:
            raise TooLargeError(
                f"{len(metrics):,} metrics for {len(sources):,} models are too many: "
                f"the limit for their product is {MAX_ENTRIES:,}."
            )
        models: dict[str, list[str]] = {}
        for argument, model in sources:
            models.setdefault(argument, []).append(model)
        metrics = in_their_format(metrics, models)
        if "y_pred" not in models:
            metrics = [each._with_threshold(request.threshold) for each in metrics]
        leaves = [leaf for each in metrics for leaf in each._leaves()]
        self.request, self.layout, self.rule = request, layout, None
        if not request.by_function:
            self.rule = positive_rule(leaves, request.pos_label, sorted(models.get("y_score", ())))
        self.entries = [entry for each in metrics for entry in _entries(each, models, self.rule)]
        if request.outputs.from_logits:
            self.entries = [
                e._replace(parts=tuple(map(_for_logits, e.parts))) for e in self.entries
            ]
        self.parts = list(dict.fromkeys(part for entry in self.entries for part in entry.parts))
        self.kept = [part for part in self.parts if part.need.statistic.keeps_rows]
        # The parts that are also summarised for each cell of units, for intervals.
        self.by_unit = [] if request.confidence is None else self._summarised_by_unit()
        self.reads_groups = any("groups" in part.need.statistic.roles for part in self.parts)
        self.has_positive_class = any(leaf._measures_a_class() for leaf in leaves) or any(
            part.need.positive for part in self.parts
        )
        if not request.by_function:
            self._refuse_unused(leaves)

    def __reduce__(self) -> tuple[object, ...]:
        return Plan, (self.request, self.layout)

    def _summarised_by_unit(self) -> list[Part]:
        entries = [
            entry
            for entry in self.entries
            if entry.metric._scale(self.rule).problem is None and not {*entry.parts} & {*self.kept}
        ]
        return list(dict.fromkeys(part for entry in entries for part in entry.parts))

    def _refuse_unused(self, leaves: list[Metric]) -> None:
        names, request = ", ".join(each.name for each in self.request.metrics), self.request
        used = {part.source for part in self.parts}
        for source in (source for source in self.layout.sources if source not in used):
            raise UsageError(f"Leave out {source[0]}: it plays no part in {names}.")
        request.outputs.refuse_unused(leaves, any(argument == "y_score" for argument, _ in used))
        asked = [leaf for each in request.metrics for leaf in each._leaves()]
        require(
            request.threshold is None
            or any(a.threshold != b.threshold for a, b in zip(asked, leaves, strict=True)),
            f"Leave out threshold (--threshold): it plays no part in {names}. It makes labels "
            "from y_score, for metrics such as f1 that have no y_pred and no own threshold.",
            UsageError,
        )
        require(
            request.pos_label is None or self.has_positive_class,
            f"Leave out pos_label (--pos-label): no class is positive in {names}.",
            UsageError,
        )

    def check_groups(self, groups: object) -> None:
        if groups is None and self.reads_groups:
            name = next(entry.metric.name for entry in self.entries if entry.metric.needs_groups)
            raise UsageError(f"{name} needs groups (--groups), such as each row's user or query.")
        if groups is not None and not self.reads_groups and not self.request.by_function:
            raise UsageError(
                "groups (--groups) is only for group_auc, and for ranking metrics such as ndcg@10 "
                "with y_score. To report each group, pass by (--by); to resample whole users, pass "
                "clusters (--clusters)."
            )


def _for_logits(part: Part) -> Part:
    if part.need.argument != "y_score":
        return part
    statistic, form = part.need.statistic.for_logits()
    return Part(part.model, part.need._replace(statistic=statistic), form)


def _entries(metric: Metric, models: dict[str, list[str]], rule: Rule | None) -> list[Entry]:
    formula, needs = metric._bound(models, rule)
    first, *others = (models[argument] for argument in dict.fromkeys(n.argument for n in needs))
    # A formula of both labels and scores pairs them by model, or takes the only one of each.
    is_lone = all(len(names) == 1 for names in (first, *others))
    require(
        is_lone or all(set(names) == set(first) for names in others),
        f"{metric.name} needs y_pred and y_score of each model, under the same names.",
    )
    return [
        Entry(
            metric,
            model,
            formula,
            tuple(Part(models[n.argument][0] if is_lone else model, n) for n in needs),
        )
        for model in first
    ]
