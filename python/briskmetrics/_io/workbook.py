"""Read a sheet of a workbook as the CSV text that it would be saved as, by the same rules."""

import bisect
import csv
import io
import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import BinaryIO

import python_calamine as calamine

from . import csv_file
from .arrow import decoded, first_true, is_text, matches
from .batch import Role, Roles, SourceBatch, SourceError, cell_error, quoted
from .csv_header import find_header, fold
from .names import MissingColumn
from .options import ReadOptions
from .storage import Content
from .text_blocks import TextFile


def _spelled(cell: object) -> object:
    """Workbooks keep every number as a float, ids too."""
    if isinstance(cell, float) and cell.is_integer():
        return int(cell) if abs(cell) < 2**53 else f"{cell:.16e}"
    return cell.replace("\r", "") if isinstance(cell, str) else cell


def _rows(sheet: calamine.CalamineSheet) -> Sequence[Sequence[object]]:
    """A cell that is merged over several rows shows its value for each of them."""
    rows = sheet.to_python(skip_empty_area=False)
    with suppress(calamine.MergedCellsNotSupported):
        for (top, left), (bottom, _) in sheet.merged_cell_ranges:
            for row in rows[top + 1 : bottom + 1]:
                row[left : left + 1] = rows[top][left : left + 1]
    return rows


class _Sheet(TextFile):
    def __init__(self, path: str, sheet: calamine.CalamineSheet) -> None:
        text = io.StringIO()
        text.write("sep=,\n")
        writer = csv.writer(text, lineterminator="\n")
        # A cell may hold line ends, so lines are not rows.
        heights = []
        for row in _rows(sheet):
            writer.writerow(map(_spelled, row))
            heights.append(1 + sum(cell.count("\n") for cell in row if isinstance(cell, str)))
        self._first_lines = list(itertools.accumulate(heights, initial=2))
        self._text = text.getvalue().encode()
        super().__init__(Content(f"{path}, sheet {quoted(sheet.name)}", len(self._text)), "utf-8")
        self.title = sheet.name

    def place(self, line: int) -> str:
        return f"{self.name}, row {bisect.bisect_right(self._first_lines, line)}"

    @contextmanager
    def _open(self) -> Iterator[tuple[BinaryIO, Callable[[], float]]]:
        stream = io.BytesIO(self._text)
        yield stream, lambda: stream.tell() / len(self._text)


def _sheets(content: Content) -> list[_Sheet]:
    path = content.name
    try:
        with io.BufferedReader(
            content.open()
        ) as file:  # Given a path, the reader would go by its suffix.
            book = calamine.load_workbook(file)
        cells = calamine.SheetTypeEnum.WorkSheet
        sheets = (
            book.get_sheet_by_name(s.name, load_merged_cells=True)
            for s in book.sheets_metadata
            if s.typ == cells
        )
        found = [_Sheet(path, sheet) for sheet in sheets if sheet.start]
    except calamine.CalamineError as error:
        raise SourceError(
            f"{path} cannot be read as a workbook ({error}); if it is an archive, unpack it"
        ) from error
    if not found:
        raise SourceError(f"{path} is empty")
    return found


def column_names(content: Content) -> list[str]:
    return list(
        dict.fromkeys(n for sheet in _sheets(content) for n in csv_file.column_names(sheet))
    )


def _sheet_with(content: Content, roles: Roles) -> _Sheet:
    path, sheets = content.name, _sheets(content)
    if len(sheets) == 1:
        return sheets[0]
    names = {sheet: find_header(sheet, roles).names for sheet in sheets}
    lacking = {s: [n for n in roles if fold(n) not in map(fold, names[s])] for s in sheets}
    holders = [sheet for sheet in sheets if not lacking[sheet]]
    if len(holders) > 1:
        titles = ", ".join(quoted(sheet.title) for sheet in holders)
        raise SourceError(
            f"{path} has these columns in each of the sheets {titles}; "
            "save one as a file of its own, or pass pandas.read_excel(path, sheet_name=...)"
        )
    best = min(sheets, key=lambda sheet: len(lacking[sheet]))
    if lacking[best]:
        raise MissingColumn(lacking[best][0], names[best], best.name)
    return best


def read(content: Content, roles: Roles, options: ReadOptions) -> Iterator[SourceBatch]:
    for batch in csv_file.read(_sheet_with(content, roles), roles, options):
        for name, column in batch.columns.items():
            if roles[name] is not Role.NUMBER and is_text(column.type):
                row = first_true(matches(decoded(column), r"^-?[0-9]\.[0-9]{16}e\+[0-9]+$"))
                if row is not None:
                    problem = "a number this long loses digits in a workbook; store it as text"
                    raise cell_error(batch.locate(row), name, problem)
        yield batch
