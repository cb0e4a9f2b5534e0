"""One sheet of an xlsx workbook, as rows of text."""

import io
import re
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from bayesnb._util.errors import listing, nearest, show
from bayesnb.reading.raw import Raw

# openpyxl's streaming mode reports neither of these, and would give blanks for both.
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCALCULATED = re.compile(
    rb"""(?x) <(?P<prefix>(?:\w+:)?) c (?P<attributes>\s[^>]*)? > \s*
    <(?P=prefix)f\b (?: [^>]*/> | [^>]*> [^<]* </(?P=prefix)f> ) \s*
    (?P<empty> <(?P=prefix)v\s*/> | <(?P=prefix)v></(?P=prefix)v> )? \s* </(?P=prefix)c>"""
)


class Sheet(Raw):
    """A formula gives the value that was saved with it.

    Cells that hold numbers are written with the decimal `mark`, to agree with those that hold text.
    """

    def __init__(self, path: Path, wanted: str | None, mark: str) -> None:
        import openpyxl

        super().__init__()
        self.path, self.mark = path, mark
        packed = io.BytesIO(path.read_bytes())  # openpyxl would keep the file open
        with self._intact():
            book = openpyxl.load_workbook(packed, read_only=True, data_only=True)
            sheets = {sheet.title: sheet for sheet in book.worksheets}
            for sheet in sheets.values():
                sheet.reset_dimensions()  # some programs record the wrong size
            visible = {k: sheet for k, sheet in sheets.items() if sheet.sheet_state == "visible"}
            used = [k for k, sheet in visible.items() if any(map(any, islice(sheet.values, 1000)))]
        name = str((used or list(sheets))[0] if wanted is None else wanted)
        if name not in sheets:
            raise ValueError(f"{path} has no sheet {show(name)}. {nearest(name, sheets)}")
        self.sheet = sheets[name]
        if wanted is None and len(used) > 1:
            self.notes = [f"Read the first of the sheets {listing(used)}. --sheet picks another."]
        self.merged: dict[int, list[tuple[int, int]]] = defaultdict(list)  # column, and last row
        if uncalculated := self._scan():
            raise ValueError(
                f"Cell {uncalculated} of {path} has a formula but no value. Open the workbook in a "
                "spreadsheet program, and save it."
            )

    @contextmanager
    def _intact(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # a zip of XML can be broken in many ways
            raise ValueError(f"{self.path} is damaged, or is no xlsx workbook ({error}).") from None

    def _scan(self) -> str | None:
        """Note the merged cells, and give the first formula that was never calculated."""
        from openpyxl.utils import range_boundaries

        text = b""
        with self._intact(), self.sheet._get_source() as source:
            while more := source.read(1 << 22):
                text = text[-10_000:] + more
                for found in _UNCALCULATED.finditer(text):
                    cell = dict(re.findall(r'(\w+)="(\w+)"', (found["attributes"] or b"").decode()))
                    if not (found["empty"] and cell.get("t") == "str"):  # its value is ""
                        return cell.get("r", "?")
                for cells in _MERGED.findall(text):
                    column, first, _, last = range_boundaries(cells.decode())
                    self.merged[first].append((column - 1, last))
        return None

    def _text(self, column: int, value: object) -> str:
        if not isinstance(value, float):
            return "" if value is None else str(value)
        if self.mark == "." and value % 1:
            self.pointed.add(column)
        return str(value).replace(".", self.mark)

    def rows(self) -> Generator[tuple[int, list[str]]]:
        empty: list[int] = []  # held back, since formatting alone leaves empty rows at the end
        above: dict[int, tuple[str, int]] = {}  # values that fill the rows of a merged cell
        with self._intact():
            for number, values in enumerate(self.sheet.values, start=1):
                cells = [self._text(j, value) for j, value in enumerate(values)]
                if not any(cells):
                    empty.append(number)
                    continue
                for j, (value, last) in above.items():
                    if number <= last:
                        cells += [""] * (j + 1 - len(cells))
                        cells[j] = value
                starting = self.merged.get(number, ())
                above |= {j: (cells[j], last) for j, last in starting if j < len(cells)}
                yield from [*((each, [""]) for each in empty), (number, cells)]
                empty = []
