"""The Rust kernels.

A kernel that takes `weights` and `slots` summarises the rows of each slot. Unless it says
otherwise, its fields come back as a list of floats without slots, and as an array [field, slot]
with them. A bad value raises `Fault`. Inputs that do not fit together, or have no rows, raise
`ValueError`. Results have the same bits on any number of threads.
"""

from collections.abc import Callable, Sequence
from typing import Literal, Protocol, Self, final, overload

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "MAX_TABLE_BYTES", "VERSION", "Design", "Fault", "ScoreBins", "Terms", "TrecTable",
    "area_influence", "areas", "best_threshold", "calibration_sums", "check_grades", "check_values",
    "class_counts", "class_score_sums", "confusion", "contingency", "curve", "davies_bouldin",
    "dispersions", "expected_information", "factorize_numbers", "factorize_records",
    "factorize_strings", "factorize_texts", "first_two_labels", "flatten_lists", "gain_sums",
    "get_num_threads", "information", "is_plain_ascii", "kappa_cuts", "kendall",
    "label_ranking_sums", "label_totals", "line_starts", "list_sums", "looked_up",
    "multilabel_counts", "multilabel_row_counts", "numbers_from_list", "on_too_large",
    "pair_counts", "pair_counts_by_slot", "placements", "plain_columns", "quantile",
    "quantile_calibration_sums", "query_scores", "query_weights", "run_bounds", "set_num_threads",
    "silhouettes_of_distances", "silhouettes_of_points", "silhouettes_of_sparse", "simd_level",
    "spearman", "split_dicts", "textbook_score", "top_class", "top_columns", "trapezoid",
    "unit_cells", "unit_hashes",
]  # fmt: skip

# Booleans, integers or floats of up to 64 bits, in native byte order, with 1 or 2 dimensions.
type _Numbers = NDArray[np.bool_ | np.integer | np.floating]
type _Floats = NDArray[np.float64]
type _Integers = NDArray[np.int64]
# Scores keep every digit: integers come back as 64-bit integers.
type _Scores = NDArray[np.float64 | np.int64 | np.uint64]
# Each row's code, and each code's first row.
type _Codes = tuple[NDArray[np.uint8 | np.int32], _Integers]

class _Chunks(Protocol):
    @property
    def chunks(self) -> tuple[_Numbers, ...]: ...

type _Column = _Numbers | _Chunks
# Each row's slot, and the number of slots.
type _Slots = tuple[_Column, int] | None
type _Fields = list[float] | _Floats
# The positive label, and the only other label allowed if there is just one.
type _Classes = tuple[int, int | None]
# Items end to end with the bounds of each list, or a matrix with a list in each row.
type _Lists = tuple[_Column, _Column | None]
# The labels that occur, and a flat table [field, label, slot], which is a list if it is tiny.
type _Table = tuple[list[int], _Fields]
# Labels with their classes, or None if every row is negative; scores; weights; slots.
type _Scored = tuple[tuple[_Column, _Classes] | None, _Column, _Column | None, _Slots]
type _OperatingPoint = tuple[Literal["sensitivity", "precision"], float]
# Whether average precision and KS are wanted, `max_fpr`, and optionally an operating point.
type _AreaOptions = (
    tuple[bool, bool, float | None] | tuple[bool, bool, float | None, _OperatingPoint | None]
)

MAX_TABLE_BYTES: int
VERSION: str

class Fault(Exception):
    """`args` are the kind, the input, the row and the column.

    The kind is "value", or "scattered" for labels too far apart to index a table. The input is 0
    for the truth, 1 for the prediction, 2 for the weights and 3 for the slots.
    """

    args: tuple[str, int, int, int]

@final
class Terms:
    """Terms of a true value t and a predicted value p, each as (name, reduction).

    The names are in `src/terms/pointwise.rs`. Among them:

    - "symmetric_percentage" is 2|t - p| / (|t| + |p|), or 0 where both are 0. It never overflows.
    - "absolute_truth" is |t|. `[("absolute", "sum"), ("absolute_truth", "sum")]` is one loop.

    The fields are the rows, their weight, and then for each column those of each term:

    - "sum": the weighted sum.
    - "max": the largest value among rows with weight, and at least 0.
    - "spread": a centre c, and the weighted sums d of x - c and dd of (x - c)². The centre is near
      the mean, but not equal to it, and d and dd are exactly 0 for a constant column.
    - "cospread": the weighted sum of (x1 - c1)(x2 - c2), for the two spreads that must come just
      before it. Its name must be "product".

    So `[("truth", "spread"), ("prediction", "spread"), ("product", "cospread")]` gives
    [rows, w, c1, d1, dd1, c2, d2, dd2, co], and Pearson's r is
    (co - d1 d2 / w) / sqrt(dd1 - d1² / w) / sqrt(dd2 - d2² / w). Moving the centres down by e1 and
    e2, as a merge does, makes co into co + e1 d2 + e2 d1 + e1 e2 w. The squares overflow for
    distances beyond 1e150, and vanish for those below 1e-150.

    With `per_row`, `sums` gives the flat array [row, term] instead, in which "product" is t p.
    """

    def __new__(cls, terms: list[tuple[str, str]], parameter: float) -> Self: ...
    @overload
    def sums(
        self,
        truth: _Column,
        prediction: _Column,
        binary: _Classes | None,
        weights: _Column | None,
        slots: None,
        per_row: Literal[True],
    ) -> _Floats: ...
    @overload
    def sums(
        self,
        truth: _Column,
        prediction: _Column,
        binary: _Classes | None,
        weights: _Column | None,
        slots: tuple[_Column, int],
        per_row: bool,
    ) -> _Floats: ...
    @overload
    def sums(
        self,
        truth: _Column,
        prediction: _Column,
        binary: _Classes | None,
        weights: _Column | None,
        slots: _Slots,
        per_row: bool,
    ) -> _Fields: ...

@final
class Design:
    """The bootstrap replicates `first` to `last`. Tables come back flat, as [replicate, field]."""

    def __new__(cls, strata: list[int], seed: int, first: int, last: int) -> Self: ...
    def quantiles(
        self, units: NDArray[np.uint32], weights: _Floats | None, level: float
    ) -> _Floats: ...
    def counts(self) -> NDArray[np.uint8]: ...
    def sums(self, table: _Floats) -> _Floats: ...
    def cells(self, places: NDArray[np.uint32], weights: _Column | None, count: int) -> _Floats: ...
    def areas(self, scored: _Scored, units: _Column, options: _AreaOptions) -> _Floats:
        """The nine fields of `areas`."""

def on_too_large(error: Callable[[int], Exception]) -> None: ...
def set_num_threads(count: int) -> None: ...
def get_num_threads() -> int: ...
def simd_level() -> str: ...
def numbers_from_list[Item](
    list: list[Item],
) -> NDArray[np.int64 | np.float64 | np.bool_] | None: ...
def factorize_numbers(values: _Column) -> _Codes: ...
def factorize_records(values: NDArray[np.generic]) -> _Codes: ...
def factorize_strings[Item](list: list[Item]) -> _Codes | None: ...
def factorize_texts(bytes: NDArray[np.uint8], bounds: _Integers) -> _Codes: ...
def looked_up[Code: np.unsignedinteger](table: NDArray[Code], codes: _Column) -> NDArray[Code]: ...
def is_plain_ascii(text: bytes) -> bool: ...
def plain_columns(
    text: bytes, lines: int, separator: int, width: int, kinds: list[tuple[int, str]]
) -> list[list[NDArray[np.generic]]] | None: ...
def line_starts(text: bytes) -> tuple[int, bytes]: ...
def flatten_lists[Item](
    rows: list[Item], ordered: bool
) -> tuple[_Integers, _Integers, list[str]] | None: ...
def calibration_sums(
    truth: _Column,
    probabilities: _Column,
    binary: _Classes,
    weights: _Column | None,
    slots: _Slots,
    bins: int,
) -> _Floats:
    """For bins of equal width, the flat table [field, bin, slot].

    The fields are the rows, their weight, the weight of the positives, and the weighted sum of the
    probabilities.
    """

def quantile_calibration_sums(
    scored: _Scored, bins: int, positions: Sequence[Sequence[float]] | None
) -> _Floats:
    """The table of `calibration_sums`, for bins of equal weight within each slot.

    The edges are those of `np.percentile`, and a score on an edge belongs to the bin below it, so
    ties stay together and some bins may be empty. A weight counts as that many rows. If a slot has
    weights between 0 and 1, its lightest row counts as one row instead. A row of weight 0 adds
    only to the rows of some bin. A score outside [0, 1] is a fault of input 1, and a negative
    weight one of input 2. Both are found before any bad label.

    With `positions`, these rows are one range of scores, and the tables of all ranges add up to
    that of all rows. No two ranges may share a score. Each slot has four numbers: the weight of
    higher scores; the weight of all ranges; the least weight above 0 in all ranges, which is 1
    without weights; and the highest score with weight in lower ranges, or 0 if there is none.
    """

def check_values(values: _Column, domain: str) -> None:
    """`domain` is "finite", "logit", "non_negative" or "probability". A fault is of input 0."""

def top_class(scores: _Column, domain: str) -> tuple[_Integers, NDArray[np.floating]]:
    """For each row of a matrix, the column of its first highest score, and that score.

    Floats keep their type, and anything else is compared and returned as float64. The first value
    outside `domain` (see `check_values`), row by row, is a fault of input 1.
    """

def first_two_labels(labels: _Column) -> list[int]: ...
def label_totals(
    labels: _Column, size: int | None, weights: _Column | None, slots: _Slots
) -> _Table: ...
def class_counts(
    truth: _Column, prediction: _Column, size: int | None, weights: _Column | None, slots: _Slots
) -> _Table: ...
def confusion(
    truth: _Column, prediction: _Column, size: int | None, weights: _Column | None, slots: _Slots
) -> tuple[_Table, NDArray[np.int64 | np.float64]]: ...
def multilabel_counts(
    truth: _Lists, prediction: _Lists, width: int, weights: _Column | None, slots: _Slots
) -> _Floats: ...
def multilabel_row_counts(truth: _Lists, prediction: _Lists, width: int) -> NDArray[np.int32]: ...
def class_score_sums(
    term: tuple[str, float],
    truth: _Column,
    scores: _Column,
    columns: tuple[int, list[int]] | None,
    weights: _Column | None,
    slots: _Slots,
) -> _Fields: ...
def label_ranking_sums(
    term: str, truth: _Lists, scores: _Column, weights: _Column | None, slots: _Slots
) -> _Fields: ...
def gain_sums(
    term: tuple[float, bool, bool],
    gains: _Column,
    scores: _Column,
    weights: _Column | None,
    slots: _Slots,
) -> _Fields: ...

# A term of `src/ranking/queries/measures.rs`, k, and the least relevant grade, or None.
type _Measure = tuple[str, float, float | None]

def list_sums(
    named: _Measure,
    truth: _Lists,
    grades: _Column | None,
    ranked: _Lists,
    slots: _Slots,
    per_row: bool,
) -> _Fields:
    """Two terms: each query's score, and 1 if it has a relevant item."""

def query_scores(
    named: Sequence[_Measure], grades: _Column, scores: _Column, queries: _Column, count: int | None
) -> _Floats:
    """Those terms as a flat table [query, measure, term].

    `queries` has each row's query, below `count`. Without one, it has the queries' bounds.
    """

def check_grades(named: Sequence[_Measure], grades: _Column) -> None: ...
def run_bounds(ids: _Column) -> _Integers | None:
    """The bounds of the runs of equal integers, or None if the first ones are very short."""

def query_weights(weights: _Column, queries: _Column, count: int) -> _Floats:
    """The weight that each query's rows share. A row with another is a fault of `queries`."""

def top_columns(scores: _Column, k: int, excluded: _Lists | None) -> _Integers: ...
def split_dicts(rows: list[object]) -> tuple[list[object], list[object], _Integers] | None:
    """The keys and the values end to end, and their bounds. None unless all rows are dicts."""

def textbook_score(is_average: bool, truth: object, ranked: object, k: object) -> float | None:
    """None unless the query is in plain containers of plain ints or of strings."""

@final
class TrecTable:
    """Judgments or a run: for each query, documents with a grade or a score each."""

    @staticmethod
    def from_text(
        text: bytes, start: int, format: tuple[int, int, int], is_grade: bool
    ) -> TrecTable:
        """`format` is the number of fields, and the places of the document and its value.

        A fault's row is the line's first byte, and its column the bad field or the number of them.
        """

    @staticmethod
    def from_dicts(
        queries: Sequence[tuple[object, dict[object, object]]], is_grade: bool
    ) -> TrecTable:
        """A fault's kind is "query", "document" or "value". Its column counts the documents."""

    @staticmethod
    def from_columns(
        queries: tuple[_Integers, list[object]],
        documents: tuple[_Integers, list[object]],
        values: _Floats,
        is_grade: bool,
    ) -> TrecTable: ...
    def __len__(self) -> int: ...
    def queries(self) -> list[str]: ...
    def first_repeat(self) -> tuple[str, str, int] | None:
        """A query, a document that it has twice, and the latter's place in the text."""

    def graded(self) -> tuple[NDArray[np.int32], NDArray[np.float32], _Integers]:
        """Each judgment's place among those of its query, its grade, and the queries' bounds."""

    def ranked(self, other: TrecTable) -> tuple[NDArray[np.int32], _Integers]:
        """A run's lists of those places, with -1 for unjudged documents, and their bounds."""

def areas(
    scored: _Scored, options: _AreaOptions, positions: Sequence[Sequence[float]] | None
) -> _Fields:
    """Nine fields, of which those not asked for are 0.

    They are the positive and the negative weight; wins, and what they are out of; the sum of
    precision over positive weight; the ROC area up to `max_fpr`; the KS distance; 1 if negative
    weights make the false-positive rate fall somewhere; and the rate at the operating point.

    At ("sensitivity", target), that rate is the highest sensitivity among the thresholds whose
    specificity is at least the target, the one above all scores included. At ("precision", target),
    it is the highest precision among the scores, as thresholds, whose recall is at least the
    target. It is 0 without positives, and the sensitivity also without negatives. Counts meet a
    target exactly, and sums of fractional weights within 1e-13. A target outside [0, 1] raises
    `ValueError`.

    With `positions`, these rows are one range of scores. Each slot has four numbers: the positive
    and the negative weight of higher scores, then of all ranges. The last three fields of ranges
    combine by their maximum.
    """

def curve(scored: _Scored, keep: str, from_origin: bool, rising: bool) -> list[_Scores]: ...
def best_threshold(scored: _Scored, criterion: str) -> tuple[_Scores, _Fields]: ...
def quantile(scored: _Scored, level: float) -> _Scores: ...
def unit_hashes(ids: _Column | None, first: int, rows: int, seed: int) -> NDArray[np.uint32]:
    """Of each of `ids` or, without any, of each row's number counted from `first`."""

def unit_cells(hashes: NDArray[np.uint32], slots: _Slots, bits: int) -> NDArray[np.uint32]:
    """Each row's place in [slot, bucket], where the bucket is the low `bits` of its hash."""

def area_influence(scored: _Scored, units: _Column, bounds: list[int]) -> _Floats:
    """The flat table [unit, field]. A slot's units run from its bound to the next."""

@final
class ScoreBins:
    """For each slot, the weight of two classes in a bounded number of bins of scores."""

    @staticmethod
    def of(scored: _Scored, earlier: ScoreBins | None) -> ScoreBins:
        """`earlier` must be merged with the result in the end. It has no effect with slots."""

    def bin_count(self) -> int: ...
    def merged(self, other: ScoreBins, places: _Column, count: int) -> ScoreBins: ...
    def pooled(self) -> ScoreBins: ...
    def taken(self, slots: _Column) -> ScoreBins: ...
    def swapped(self) -> ScoreBins: ...
    def bounds(self, second_is_positive: bool) -> _Floats:
        """The flat table [slot, field]."""

    def to_arrays(self) -> list[_Numbers]: ...
    @staticmethod
    def from_arrays(arrays: Sequence[_Column]) -> ScoreBins: ...

def placements(scored: _Scored) -> NDArray[np.uint32]: ...
def kappa_cuts(
    scored: _Scored, truth: _Column, ratings: list[float]
) -> tuple[_Scores, list[int], int]: ...
def spearman(
    truth: _Column, prediction: _Column, weights: _Column | None, slots: _Slots
) -> _Fields:
    """Three fields: the rows, their weight, and the Pearson correlation of their mid-ranks.

    Each input is one column, and integers are ranked exactly. A weight counts as that many copies
    of its row. The correlation is NaN where either column is constant among the rows with weight,
    or there are none. NaN, infinity and negative weights are faults.
    """

def kendall(truth: _Column, prediction: _Column, weights: _Column | None, slots: _Slots) -> _Fields:
    """As `spearman`, with Kendall's tau-b as the third field."""

def trapezoid(x: _Column, y: _Column) -> tuple[float, int | None, int | None]: ...
def contingency(
    truth: tuple[_Column, int | None],
    prediction: tuple[_Column, int | None],
    slots: _Slots,
    counts: _Column | None,
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """The true and the predicted labels that occur, and the occupied cells, all ascending.

    A side has a bound if it holds codes. Cells are flat, four numbers each: a slot, the places of
    its two labels, and its rows. Each row stands for `counts` of them.
    """

def pair_counts(cells: _Column, labels: Sequence[int]) -> list[int]:
    """Ordered pairs of rows that neither labeling joins, the second, the first, and both."""

def pair_counts_by_slot(cells: _Column, shape: Sequence[int]) -> NDArray[np.float64]: ...
def information(cells: _Column, shape: Sequence[int]) -> NDArray[np.float64]:
    """For each slot: the mutual information, both entropies, and both numbers of labels."""

def expected_information(cells: _Column, shape: Sequence[int]) -> NDArray[np.float64]: ...
def dispersions(points: _Column, clusters: tuple[_Column, int]) -> list[float]:
    """The sums of squares between the clusters and within them, on one arbitrary scale."""

def davies_bouldin(points: _Column, clusters: tuple[_Column, int]) -> float: ...
def silhouettes_of_points(
    points: _Column, clusters: tuple[_Column, int], metric: str
) -> NDArray[np.float64]: ...
def silhouettes_of_distances(
    distances: _Column, clusters: tuple[_Column, int], first_row: int
) -> NDArray[np.float64]: ...
def silhouettes_of_sparse(
    rows: tuple[_Column, _Column, _Column], clusters: tuple[_Column, int], metric: str
) -> NDArray[np.float64]:
    """`rows` are the values, indices and bounds of a canonical CSR matrix."""
