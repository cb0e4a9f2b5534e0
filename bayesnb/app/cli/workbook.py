"""Write predictions to an xlsx workbook, with every value as it is."""

import datetime
import io
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

import pandas as pd

from bayesnb._util.errors import show

# Excel's own limits.
ROWS = 1_048_575  # under the header
COLUMNS = 16_384
CELL_CHARACTERS = 32_767
DIGITS = 15

_ADVICE = "Use a .csv or .parquet output."
# The format writes _x000D_ for a character that XML would lose, and so has to escape such text too.
_NEEDS_ESCAPE = re.compile(r"[\x00-\x08\x0b-\x1f]|_(?=x[0-9A-Fa-f]{4}_)")
_UNWRITABLE = re.compile("[\ufffe\uffff]")  # XML has no such characters


def _escaped(text: str) -> str:
    return _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def check_size(rows: int, columns: int) -> None:
    if rows > ROWS:
        raise ValueError(f"{rows:,} rows are too many for a sheet. {_ADVICE}")
    if columns > COLUMNS:
        raise ValueError(f"{columns:,} columns are too many for a sheet. {_ADVICE}")


def check_texts(texts: Iterable[str], where: str) -> None:
    """Refuse text that a cell would cut short, or that would make the workbook unreadable."""
    for text in texts:
        if len(_escaped(text).encode("utf-16-le")) > 2 * CELL_CHARACTERS:
            raise ValueError(
                f"{where} has {show(text)}, which is too long for a sheet's cell. {_ADVICE}"
            )
        unwritable = _UNWRITABLE.search(text)
        if unwritable:
            raise ValueError(
                f"{where} has the character U+{ord(unwritable[0]):X}, which a sheet cannot hold. "
                f"{_ADVICE}"
            )


def _sheet_can_hold(value: object) -> bool:
    """Whether a spreadsheet would keep the value in its own type. Otherwise it goes as text."""
    if isinstance(value, int):
        return abs(value) < 10**DIGITS
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, Decimal):
        return len(value.as_tuple().digits) <= DIGITS
    if isinstance(value, datetime.date):
        return value.year >= 1900 and getattr(value, "tzinfo", None) is None
    return isinstance(value, datetime.time)


def _rows(frames: Iterator[pd.DataFrame]) -> Iterator[Sequence[object]]:
    for i, frame in enumerate(frames):
        if i == 0:
            yield list(frame.columns)
        yield from frame.astype(object).itertuples(index=False, name=None)


def write(frames: Iterator[pd.DataFrame], path: Path) -> None:
    import openpyxl
    from openpyxl.cell import WriteOnlyCell

    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("predictions")

    def cell(value: object) -> object:
        if pd.isna(value):
            return None
        if _sheet_can_hold(value):
            return value
        text = WriteOnlyCell(sheet, _escaped(str(value)))
        text.data_type = "s"  # never a formula, whatever it starts with
        return text

    packed = io.BytesIO()  # openpyxl leaves a file open if writing to it fails
    try:
        for row in _rows(frames):
            sheet.append([cell(value) for value in row])
        book.save(packed)
    except BaseException:
        with suppress(Exception):  # the first error is the one to report
            sheet.close()
        raise
    path.write_bytes(packed.getvalue())
