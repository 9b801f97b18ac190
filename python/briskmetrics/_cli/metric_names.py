"""Metrics as they are written on the command line: read from `-m`, and shown by `list`."""

import ast
import inspect
import math
import re
from typing import Any

from .._errors import UsageError
from .._metrics.formula import DEFINITIONS, options_of
from .._metrics.metric import Metric, metric
from .._metrics.registry import AT_K, NAMES

_NAME_WITH_OPTIONS = r"\s*([^,()]+)(\([^()]*\))?\s*(?:,|$)"
_WORDS = {"true": True, "false": False, "none": None, "nan": math.nan}
_HELP = """Options go in brackets: -m 'fbeta(beta=2)'. K is a number: -m map@12.
Labels, values and items come from --pred; scores and probabilities from --score."""


def _value(node: ast.expr) -> Any:
    """A Python literal, in which a word needs no quotes."""
    if isinstance(node, ast.Name):
        return _WORDS.get(node.id.lower(), node.id)
    if isinstance(node, ast.List):
        return [_value(item) for item in node.elts]
    return ast.literal_eval(node)


def _metric(name: str, brackets: str) -> Metric:
    try:
        call: Any = ast.parse(f"f{brackets or '()'}", mode="eval").body
        options = {keyword.arg: _value(keyword.value) for keyword in call.keywords}
        if call.args or None in options:
            raise ValueError
    except SyntaxError, ValueError:
        raise UsageError(
            f"cannot read the options in {name + brackets!r}; write them as in 'fbeta(beta=2)'"
        ) from None
    if "pos_label" in options:
        raise UsageError("give the positive class with --pos-label, which serves every metric")
    return metric(name.strip(), **options)


def read_metrics(texts: list[str]) -> list[Metric]:
    """From values such as `auc,fbeta(beta=2, average=macro)`."""
    metrics = []
    for text in texts:
        if re.sub(_NAME_WITH_OPTIONS, "", text) or not text:
            raise UsageError(f"cannot read -m {text!r}; write it as in 'auc,fbeta(beta=2)'")
        metrics += [_metric(*found) for found in re.findall(_NAME_WITH_OPTIONS, text)]
    return metrics


def listing() -> str:
    """One line for each metric, with its other names and options below it."""
    lines = [f"{'metric':33}{'takes':15}better"]
    for function, (takes, better, *_) in DEFINITIONS.items():
        options = dict(options_of(function))
        names = [name for name, (f, _) in NAMES.items() if f is function]
        with_cutoff = [f"{stem}@K" for stem, f in AT_K.items() if f is function]
        if options.get("k") is inspect.Parameter.empty:
            names = []
            del options["k"]
        first, *others = [name for name in names if not name.endswith("_score")] + with_cutoff
        lines.append(f"{first:33}{takes:15}{better}")
        for heading, words in (
            ("also", others),
            ("options", [o for o in options if o != "pos_label"]),
        ):
            if words:
                lines.append(f"    {heading}: {', '.join(words)}")
    return "\n".join([*lines, "", _HELP])
