"""One sheet of an xlsx workbook, as rows of text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from bayesnb.errors import listing, nearest, show

# openpyxl's streaming mode reports neither of these, and would give blanks for both.
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


class Sheet:
    """A formula gives the value that was saved with it."""

    delimiter = None

    def __init__(self, path: Path, wanted: str | None) -> None:
        import openpyxl

        self.path = path
        with self._intact():
            book = openpyxl.load_workbook(path, read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            for sheet in sheets.values():
                sheet.reset_dimensions()  # some programs record the wrong size
            visible = {k: sheet for k, sheet in sheets.items() if sheet.sheet_state == "visible"}
            used = [k for k, sheet in visible.items() if any(map(any, islice(sheet.values, 1000)))]
        name = str((used or list(sheets))[0] if wanted is None else wanted)
        if name not in sheets:
            raise ValueError(f"{path} has no sheet {show(name)}. {nearest(name, sheets)}")
        self.sheet, self.notes = sheets[name], []
        if wanted is None and len(used) > 1:
            self.notes.append(
                f"Read the first of the sheets {listing(used)}. --sheet picks another."
            )
        self.merged: dict[int, list[tuple[int, int]]] = defaultdict(list)  # column, and last row
        with self._intact():
            uncalculated = self._scan()
        if uncalculated:
            raise ValueError(
                f"Cell {uncalculated} of {path} has a formula but no value. Open the workbook in a "
                "spreadsheet program, and save it."
            )

    @contextmanager
    def _intact(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a zip of XML can be broken in many ways
            raise ValueError(
                f"{self.path} is damaged, or is no xlsx workbook ({error})."
            ) from error

    def _scan(self) -> str | None:
        """Note the merged cells, and give the first formula that was never calculated."""
        from openpyxl.utils import range_boundaries

        text = b""
        with self.sheet._get_source() as source:
            while more := source.read(1 << 22):
                text = text[-10_000:] + more
                if found := _UNCALCULATED.search(text):
                    return found[1].decode()
                for cells in _MERGED.findall(text):
                    column, first, _, last = range_boundaries(cells.decode())
                    self.merged[first].append((column - 1, last))
        return None

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        empty: list[int] = []  # held back, since formatting alone leaves empty rows at the end
        above: dict[int, tuple[str, int]] = {}  # values that fill the rows of a merged cell
        with self._intact():
            for number, values in enumerate(self.sheet.values, start=1):
                cells = ["" if value is None else str(value) for value in values]
                if not any(cells):
                    empty.append(number)
                    continue
                for j, (value, last) in above.items():
                    if number <= last:
                        cells += [""] * (j + 1 - len(cells))
                        cells[j] = value
                above |= {
                    j: (cells[j], last) for j, last in self.merged.get(number, ()) if j < len(cells)
                }
                yield from [*((each, [""]) for each in empty), (number, cells)]
                empty = []
