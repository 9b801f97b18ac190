"""Which summaries an evaluation keeps, given its metrics and the inputs that it is fed."""

from collections.abc import Sequence
from typing import NamedTuple

from .._errors import TooLargeError
from .._metrics.registry import Metric
from .._statistics.ranked import read_groups, read_ranked, read_values
from .._statistics.requests import Request
from .decisions import Decision

# "y_pred" or "y_score", and the name of a model.
Source = tuple[str, str]
MAX_ENTRIES = 10_000
# These need all rows at once.
ROW_READERS = (read_ranked, read_groups, read_values)


def argument_name(source: Source) -> str:
    """What errors call a model's column."""
    argument, model = source
    return argument if argument == model else f"{argument}[{model!r}]"


class Layout(NamedTuple):
    """What every batch must bring."""

    sources: tuple[Source, ...]
    by: tuple[str, ...]


class Need(NamedTuple):
    """One summary. With a `decision`, it is of labels that are decided from scores."""

    source: Source
    request: Request
    decision: Decision | None = None

    @property
    def holds_rows(self) -> bool:
        return self.request.reader in ROW_READERS


class Entry(NamedTuple):
    """One metric of one model."""

    metric: Metric
    need: Need

    @property
    def model(self) -> str:
        return self.need.source[1]


class Plan:
    def __init__(self, metrics: Sequence[Metric], layout: Layout) -> None:
        if len(metrics) * len(layout.sources) > MAX_ENTRIES:
            raise TooLargeError(
                f"{len(metrics):,} metrics for {len(layout.sources):,} models are too many: "
                f"the limit for their product is {MAX_ENTRIES:,}."
            )
        self.layout = layout
        self.entries = [
            Entry(metric, need_of(metric, source))
            for metric in metrics
            for source in _sources_for(metric, layout.sources)
        ]
        # Metrics that ask for the same summary share it.
        self.needs = list(dict.fromkeys(entry.need for entry in self.entries))
        self.held = [need for need in self.needs if need.holds_rows]


def need_of(metric: Metric, source: Source) -> Need:
    decides = metric.takes == "labels" and source[0] == "y_score"
    return Need(source, metric.request(), Decision.of(metric) if decides else None)


def _sources_for(metric: Metric, sources: tuple[Source, ...]) -> list[Source]:
    if metric.takes in ("scores", "probabilities") or metric.threshold is not None:
        arguments = ["y_score"]
    else:
        arguments = ["y_pred"] if metric.takes == "items" else ["y_pred", "y_score"]
    for argument in arguments:
        if found := [source for source in sources if source[0] == argument]:
            return found
    raise ValueError(f"{metric.name} needs {' or '.join(arguments)}.")
