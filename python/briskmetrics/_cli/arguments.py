"""The commands and their options."""

import argparse
import math
import os
import re
from collections.abc import Callable, Sequence
from typing import NoReturn

from .. import __version__
from .._errors import UsageError
from .._metrics.thresholds import CRITERIA

# The options whose value may be left out: its default, and what a value looks like.
_OPTIONAL_VALUES = {
    "--ci": ("0.95", r"[0-9.,]+%?"),
    "--best-threshold": (CRITERIA[0], r"[\w][\w-]*"),
}
_EXAMPLES = """examples:
  briskmetrics eval predictions.csv --true click --score a,b --by country
  briskmetrics eval study.csv --true outcome --score marker --ci --best-threshold
  briskmetrics merge *.state --fail-if-worse ne:0.001 --report week.html
  briskmetrics score solution.csv submission.csv --on id --true items --pred items -m map@12"""


class _Once(argparse.Action):
    """argparse would let the last of two values win."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        found: argparse.Namespace,
        value: object,
        flag: str | None = None,
    ) -> None:
        if self.dest in (given := vars(found).setdefault("given", set())):
            parser.error(f"{flag} takes one value, but is given twice")
        given.add(self.dest)
        setattr(found, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")


def _level(text: str) -> float:
    """95, 95% or 0.95."""
    try:
        number = float(text.removesuffix("%"))
    except ValueError:
        number = math.nan
    level = number / 100 if number >= 50 or text.endswith("%") else number
    if not 0 < level < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a level such as 0.95 or 95%")
    return level


def _add_metrics(add: Callable[..., object], text: str) -> None:
    add("-m", "--metric", metavar="NAME", action="append", default=[], help=text)


def _add_shared_options(parser: argparse.ArgumentParser) -> None:
    columns = parser.add_argument_group(
        "columns", "For several --pred, --score or --by, repeat the option or use commas."
    )
    add = columns.add_argument
    add(
        "--true",
        metavar="COL",
        required=True,
        help="the true labels, values or lists of items; a,b,c pairs several columns with --pred "
        "or --score, and is one-hot with --class-scores",
    )
    for flag, metavar, text in [
        ("--pred", "COL", "a model's predicted labels, values or ranked items"),
        ("--score", "COL", "a model's scores or probabilities of the positive class"),
        ("--class-scores", "CLASS=COL,...", "a model's score for each class; once per model"),
        ("--by", "COL", "also report each group of rows; 'quantiles(COL,10)' cuts numbers"),
    ]:
        add(flag, metavar=metavar, action="append", default=[], help=text)
    add("--weight", metavar="COL", help="the weight of each row")
    add("--groups", metavar="COL", help="the users or queries within which rows are ranked")
    add("--drop-nulls", action="store_true", help="leave out rows that lack a value")
    add("--na-values", metavar="WORD,...", action="append", help="what stands for a missing value")
    add("--encoding", metavar="NAME", help="of text files, if it is not found by itself")

    add = parser.add_argument_group("metrics").add_argument
    _add_metrics(
        add, "such as auc, map@12 or 'fbeta(beta=2)'; by default, the usual ones for the data"
    )
    add("--pos-label", metavar="CLASS", help="the class that high scores speak for, such as fraud")
    add("--threshold", metavar="X", type=float, help="predict positive when score >= X")
    add(
        "--best-threshold",
        metavar="CRITERION",
        nargs="?",
        choices=CRITERIA,
        help=f"find the best threshold by {CRITERIA[0]} (default), {', '.join(CRITERIA[1:])}",
    )

    _add_report_options(parser, has_columns=True)


def _add_report_options(parser: argparse.ArgumentParser, has_columns: bool) -> None:
    add = parser.add_argument_group("intervals").add_argument
    add(
        "--ci",
        metavar="LEVEL",
        nargs="?",
        type=_level,
        help="add confidence intervals (default 0.95), and differences from the first model",
    )
    if has_columns:
        add("--clusters", metavar="COL", help="resample whole clusters, such as users")
    add("--resamples", metavar="N", type=int, help="bootstrap replicates (default 2000)")
    add("--seed", metavar="N", type=int, help="of the bootstrap (default 0)")

    _add_output_options(parser)


def _add_output_options(parser: argparse.ArgumentParser) -> None:
    """Those that `output.Output` takes."""
    add = parser.add_argument_group("output").add_argument
    formats = "table", "json", "csv", "markdown"
    add("--format", choices=formats, default="table", help="default: table")
    add("--overall", action="store_true", help="with --by, put all rows together in JSON and CSV")
    add("--plot", metavar="OUT.png", help="also draw the results, as PNG, SVG or PDF")
    add("--report", metavar="OUT.html", help="also write a page with the verdict, tables and plots")
    add(
        "--fail-if-worse",
        metavar="METRIC[:MARGIN]",
        action="append",
        default=[],
        help="exit with 3 if a later model is significantly worse than the first; implies --ci",
    )


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="briskmetrics",
        description="Evaluate the predictions in CSV, Parquet, Arrow or JSON Lines files.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"briskmetrics {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, text: str, operands: str = "") -> argparse.ArgumentParser:
        usage = f"%(prog)s {operands} --true COL [options]" if operands else None
        own = commands.add_parser(
            name, help=text, description=text, usage=usage, allow_abbrev=False
        )
        own.register("action", None, _Once)
        return own

    evaluate = command("eval", "metrics of files that hold the truth and predictions", "FILE...")
    evaluate.add_argument("files", metavar="FILE", nargs="+", help="a file, folder, glob or URL")
    _add_shared_options(evaluate)

    score = command(
        "score", "metrics of a submission, matched by id", "SOLUTION SUBMISSION --on COL"
    )
    score.add_argument("solution", metavar="SOLUTION", help="the truth, weights and groups")
    score.add_argument("submission", metavar="SUBMISSION", help="the predictions or scores")
    score.add_argument("--on", metavar="COL", required=True, help="the id column of both files")
    _add_shared_options(score)

    merge = command("merge", "metrics of all rows of states that --save-state wrote")
    merge.add_argument("states", metavar="STATE", nargs="+", help="a file, a URL or a glob")
    _add_output_options(merge)

    for saves in evaluate, score, merge:
        saves.add_argument("--save-state", metavar="OUT", help="also save what `merge` needs")

    trec = command("trec", "ranking metrics of retrieval runs, as trec_eval has them")
    trec.add_argument("qrels", metavar="QRELS", help="the judgments, in TREC's or BEIR's format")
    trec.add_argument("runs", metavar="RUN", nargs="+", help="a run in TREC's format")
    _add_metrics(trec.add_argument, "such as p@10 or bpref; by default ndcg@10,map,mrr,recall@100")
    trec.add_argument("--per-query", action="store_true", help="also report each query")
    _add_report_options(trec, has_columns=False)

    command("list", "the names of all metrics")
    return parser


def _with_default_values(arguments: Sequence[str]) -> list[str]:
    """argparse would take the file in `--ci FILE` for a level."""
    spelled = list(arguments)
    for index, (flag, following) in enumerate(zip(spelled, [*spelled[1:], ""], strict=False)):
        if flag in _OPTIONAL_VALUES:
            default, pattern = _OPTIONAL_VALUES[flag]
            is_path = os.path.exists(following) and following not in CRITERIA
            if is_path or not re.fullmatch(pattern, following):
                spelled[index] = f"{flag}={default}"
    return spelled


def parse(arguments: Sequence[str]) -> argparse.Namespace | None:
    """The options, or None if help or the version was asked for and has been printed."""
    try:
        return _parser().parse_args(_with_default_values(arguments) or ["--help"])
    except SystemExit:
        return None
