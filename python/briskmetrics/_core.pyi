from collections.abc import Callable
from typing import Any, Self, TypeAlias, final

from numpy.typing import NDArray

__all__ = [
    "MAX_TABLE_BYTES", "VERSION", "Design", "Fault", "Terms", "areas", "best_threshold",
    "check_values", "class_counts", "class_score_sums", "confusion", "curve", "factorize_numbers",
    "factorize_records", "factorize_strings", "factorize_texts",
    "first_two_labels", "flatten_lists", "gain_sums",
    "get_num_threads", "kappa_cuts", "label_ranking_sums", "label_totals", "list_sums",
    "multilabel_counts", "multilabel_row_counts", "numbers_from_list", "on_too_large", "placements",
    "quantile", "set_num_threads", "simd_level", "trapezoid",
]  # fmt: skip

_Array: TypeAlias = NDArray[Any]
# An array, or an object whose `chunks` is a tuple of arrays.
_Column: TypeAlias = Any
_Slots: TypeAlias = tuple[_Column, int] | None
# A list without slots, else an array [field, slot]; flat [row, term] with `per_row`.
_Fields: TypeAlias = Any
_Classes: TypeAlias = tuple[int, int | None]
_Lists: TypeAlias = tuple[_Column, _Column | None]
_Table: TypeAlias = tuple[list[int], Any]
_Scored: TypeAlias = tuple[tuple[_Column, _Classes] | None, _Column, _Column | None, _Slots]
_AreaOptions: TypeAlias = tuple[bool, bool, float | None]

MAX_TABLE_BYTES: int
VERSION: str

class Fault(Exception): ...

@final
class Terms:
    def __new__(cls, terms: list[tuple[str, str]], parameter: float) -> Self: ...
    def sums(
        self,
        truth: _Column,
        prediction: _Column,
        binary: _Classes | None,
        weights: _Column | None,
        slots: _Slots,
        per_row: bool,
    ) -> _Fields: ...
    def binned_sums(
        self,
        truth: _Column,
        probabilities: _Column,
        binary: _Classes,
        weights: _Column | None,
        slots: _Slots,
        bins: int,
    ) -> _Array: ...

@final
class Design:
    def __new__(cls, strata: list[int], seed: int, first: int, last: int) -> Self: ...
    def counts(self) -> _Array: ...
    def sums(self, table: _Array) -> _Array: ...
    def cells(self, places: _Array, weights: _Column | None, count: int) -> _Array: ...
    def areas(self, scored: _Scored, units: _Column, options: _AreaOptions) -> _Array: ...

def on_too_large(error: Callable[[int], Exception]) -> None: ...
def set_num_threads(count: int) -> None: ...
def get_num_threads() -> int: ...
def simd_level() -> str: ...
def numbers_from_list(list: list[Any]) -> _Array | None: ...
def factorize_numbers(values: _Column) -> tuple[_Array, _Array]: ...
def factorize_records(values: _Array) -> tuple[_Array, _Array]: ...
def factorize_strings(list: list[Any]) -> tuple[_Array, _Array] | None: ...
def factorize_texts(bytes: _Array, bounds: _Array) -> tuple[_Array, _Array]: ...
def flatten_lists(rows: list[Any], ordered: bool) -> tuple[_Array, _Array, list[str]] | None: ...
def check_values(values: _Column, domain: str) -> None: ...
def first_two_labels(labels: _Column) -> list[int]: ...
def label_totals(
    labels: _Column, size: int | None, weights: _Column | None, slots: _Slots
) -> _Table: ...
def class_counts(
    truth: _Column, prediction: _Column, size: int | None, weights: _Column | None, slots: _Slots
) -> _Table: ...
def confusion(
    truth: _Column, prediction: _Column, size: int | None, weights: _Column | None, slots: _Slots
) -> tuple[_Table, _Array]: ...
def multilabel_counts(
    truth: _Lists, prediction: _Lists, width: int, weights: _Column | None, slots: _Slots
) -> _Array: ...
def multilabel_row_counts(truth: _Lists, prediction: _Lists, width: int) -> _Array: ...
def class_score_sums(
    term: tuple[str, float],
    truth: _Column,
    scores: _Column,
    columns: tuple[int, list[int]],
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
def list_sums(
    term: tuple[str, float],
    truth: _Lists,
    ranked: _Lists,
    weights: _Column | None,
    slots: _Slots,
    per_row: bool,
) -> _Fields: ...
def areas(
    scored: _Scored, options: _AreaOptions, positions: list[list[float]] | None
) -> _Fields: ...
def curve(scored: _Scored, keep: str, from_origin: bool) -> list[_Array]: ...
def best_threshold(scored: _Scored, criterion: str) -> tuple[_Array, list[float]]: ...
def quantile(scored: _Scored, level: float) -> _Array: ...
def placements(scored: _Scored) -> _Array: ...
def kappa_cuts(
    scored: _Scored, truth: _Column, ratings: list[float]
) -> tuple[_Array, list[int], int]: ...
def trapezoid(x: _Column, y: _Column) -> tuple[float, int | None, int | None]: ...
