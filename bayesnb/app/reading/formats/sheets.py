"""One sheet of an Excel or OpenDocument workbook, as rows of text."""

import datetime
import io
from collections import defaultdict
from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

import python_calamine as calamine

from bayesnb._util.errors import listing, nearest, show
from bayesnb.app.reading.formats.formulas import first_uncalculated
from bayesnb.app.reading.options import Options
from bayesnb.app.reading.raw import Raw
from bayesnb.app.reading.sources import Row

SEARCHED_ROWS = 200  # of each sheet, for the expected names


class Sheet(Raw):
    """A formula gives the value that was saved with it.

    Without `options.sheet`, it is the sheet that holds the `expected` columns. Cells that hold
    numbers are written with the decimal mark of the options, to agree with those that hold text.
    """

    def __init__(self, path: Path, options: Options, expected: Collection[str]) -> None:
        super().__init__()
        self.path = path
        self.mark = options.decimal or "."
        packed = io.BytesIO(path.read_bytes())  # so that the file is not kept open
        with self._intact():
            book = calamine.load_workbook(packed)
        if options.sheet is None:
            self.sheet = self._choose(book, expected)
        elif str(options.sheet) in book.sheet_names:
            self.sheet = self._load(book, str(options.sheet))
        else:
            hint = nearest(options.sheet, book.sheet_names)
            raise ValueError(f"{path} has no sheet {show(str(options.sheet))}. {hint}")
        with self._intact():
            uncalculated = is_zipfile(packed) and first_uncalculated(packed, self.sheet.name)
        if uncalculated:
            raise ValueError(
                f"Cell {uncalculated} of {path} has a formula but no value. Open the workbook in a "
                "spreadsheet program, and save it."
            )

    @contextmanager
    def _intact(self) -> Iterator[None]:
        try:
            yield
        except calamine.PasswordError:
            raise ValueError(f"{self.path} has a password. Save a copy without it.") from None
        except Exception as error:  # a zip of XML can be broken in many ways
            raise ValueError(f"{self.path} is damaged, or is no workbook ({error}).") from None

    def _load(self, book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
        with self._intact():
            try:
                return book.get_sheet_by_name(name, load_merged_cells=True)
            except calamine.MergedCellsNotSupported:
                return book.get_sheet_by_name(name, load_merged_cells=False)

    def _choose(
        self, book: calamine.CalamineWorkbook, expected: Collection[str]
    ) -> calamine.CalamineSheet:
        visible = [
            self._load(book, about.name)
            for about in book.sheets_metadata
            if about.typ == calamine.SheetTypeEnum.WorkSheet
            and about.visible == calamine.SheetVisibleEnum.Visible
        ]
        used = {sheet.name: sheet for sheet in visible if sheet.start is not None}
        if not used:
            raise ValueError(f"{self.path} has no rows in any sheet that is shown.")
        name = max(used, key=lambda name: _match(used[name], expected))  # the first, in a tie
        if len(used) > 1:
            self.notes.append(
                f"Read the sheet {show(name)}, of {listing(used, 4)}. --sheet picks another."
            )
        return used[name]

    def _text(self, column: int, value: Any) -> str:
        if isinstance(value, str):
            return value
        if isinstance(value, float):
            if self.mark == "." and value % 1:
                self.pointed.add(column)
            return str(int(value)) if value.is_integer() else str(value).replace(".", self.mark)
        if isinstance(value, calamine.CellError):
            return value.value
        if type(value) is datetime.date:  # written as the rest of its column is, if that has times
            return f"{value} 00:00:00"
        return str(value)

    def _merged(self) -> dict[int, list[tuple[int, int]]]:
        """From the first row of merged cells to their column and last row, counting rows from 1."""
        merged = defaultdict(list)
        try:
            for (top, left), (bottom, _) in self.sheet.merged_cell_ranges:
                merged[top + 1].append((left, bottom + 1))
        except calamine.MergedCellsNotSupported:
            pass
        return merged

    def rows(self) -> Generator[Row]:
        if self.sheet.start is None:
            return
        margin = [""] * self.sheet.start[1]  # the library leaves out empty columns on the left
        merged = self._merged()
        empty: list[Row] = []  # held back, since formatting alone leaves empty rows at the end
        above: dict[int, tuple[str, int]] = {}  # values that fill the rows of a merged cell
        stored: Iterator[list[Any]] = self.sheet.iter_rows(preserve_errors=True)
        for number, values in enumerate(stored, start=1):
            cells = [self._text(j, value) for j, value in enumerate([*margin, *values])]
            if not any(cells):
                empty.append((number, [""]))
                continue
            for j, (value, last) in above.items():
                if number <= last:
                    cells[j] = value
            for j, last in merged.get(number, ()):
                if j < len(cells):
                    above[j] = (cells[j], last)
            while cells and not cells[-1]:
                cells.pop()
            yield from empty
            yield number, cells
            empty = []


def _match(sheet: calamine.CalamineSheet, expected: Collection[str]) -> tuple[int, bool]:
    """The most expected names in one row, and whether a value repeats under one of them.

    A sheet of notes may name the target too, but has no classes beneath it.
    """
    rows = [
        [" ".join(str(value).removesuffix(".0").split()) for value in row]
        for row in islice(sheet.iter_rows(), SEARCHED_ROWS)
    ]
    best = (0, False)
    for i, row in enumerate(rows):
        places = [j for j, cell in enumerate(row) if cell in expected]
        if places:
            beneath = [lower[places[-1]] for lower in rows[i + 1 :] if lower[places[-1]]]
            best = max(best, (len(places), len(set(beneath)) < len(beneath)))
    return best
