"""What should not be evidence: identifiers, dates, and a last row of totals."""

import re
from typing import Any

import numpy as np
import pyarrow.compute as pc

from bayesnb.numerics import Array
from bayesnb.reading.numbers import is_number
from bayesnb.reading.sources import Piece

UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__")
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|index|idx|row([ _.]?(no|num|number|names))?"
    r"|no\.?|nr\.?|#|serial)|.*[a-z]I[Dd]|.*(编号|序号|学号)"
)
_MONTH = (
    "(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    "|oct(ober)?|nov(ember)?|dec(ember)?)[.]?"
)
_TIME = r"\d\d?:\d\d(:\d\d([.]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})",
    r"(19|20)\d\d-(0[1-9]|1[0-2])",
    rf"\d\d?(st|nd|rd|th)?[- ]{_MONTH}[- ,]+\d{{2,4}}",
    rf"{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}",
    rf"\d\d?-{_MONTH}|{_MONTH}[- ]\d\d(\d\d)?",
    r"\d{4}年\d\d?月(\d\d?日)?",
)
_DATE = f"(?i)^(([a-z]+day, )?({'|'.join(_DAYS)})(,?[ t]{_TIME})?|{_TIME})$"

COUNTER, IDENTIFIER, DATES = "it counts the rows", "it looks like an identifier", "it holds dates"
NO_NAME, DISTINCT = "it has no name, like a saved index", "nearly every value is different"
UNITS = "its numbers have a unit typed beside them, which needs removing"
IDENTIFIERS = (COUNTER, IDENTIFIER, NO_NAME, DISTINCT)


TOTAL = re.compile(r"(?i)(grand )?totals?\b.*|sum:?|合计|总计")


def _counts(values: Array) -> bool:
    """Whether distinct whole numbers run as a counter does, allowing for rows taken out."""
    n, filled = len(values), len(values) / (np.ptp(values) + 1)
    in_order = abs(np.sign(np.diff(values)).sum()) == n - 1
    if n < 10:
        return bool(n >= 4 and values[0] <= 1 and in_order and filled >= 0.8)
    return bool(filled >= (0.5 if in_order else 0.9))


def refuse_total(last: Piece) -> None:
    """A last row that is called a total, or that has a blank first cell and only sums."""
    row = [cells[-1].as_py() for cells in last.columns]
    if not any(row):
        return
    first, *rest = [(v, cells) for v, cells in zip(row, last.columns, strict=True) if v is not None]
    if TOTAL.fullmatch(first[0]):
        total = (
            any(is_number(value) for value, _ in rest) and first[1].to_pylist().count(first[0]) == 1
        )
    else:
        total = (
            row[0] is None and len(last.numbers) > 3 and all(_sums(c) for _, c in [first, *rest])
        )
    if total:
        raise ValueError(f"Row {last.numbers[-1]:,} looks like a total, not data. Remove it.")


def _sums(cells: Any) -> bool:
    try:
        *values, last = cells.drop_null().cast("float64").to_pylist()
    except ValueError:
        return False
    return last > max(values, default=last) and bool(np.isclose(sum(values), last))


def reason_to_leave_out(name: str, cells: Any, numeric: bool) -> str | None:
    """Judge a column by its first values, which have no blanks."""
    n, distinct = len(cells), len(pc.unique(cells))
    if UNNAMED.fullmatch(name):
        return NO_NAME
    if not numeric and pc.mean(pc.match_substring_regex(cells[:1000], _DATE)).as_py() > 0.5:
        return DATES
    whole = (
        distinct > n / 2 and pc.all(pc.match_substring_regex(cells, r"^\d{1,15}(\.0)?$")).as_py()
    )
    if whole and distinct == n and _counts(cells.cast("float64").to_numpy()):
        return COUNTER
    numbered = distinct == n and re.search(r"(?i)[ _.-](number|no\.?|nr\.?)$", name)
    if (numbered or _IDENTIFIER.fullmatch(name)) and distinct > n / 2 and (whole or not numeric):
        return IDENTIFIER
    if not numeric and distinct == n >= 4:  # such as D1, D2, D3
        stems = pc.unique(pc.replace_substring_regex(cells, r"\d+$", ""))
        if len(stems) == 1:
            return IDENTIFIER
    if numeric or n < 10:
        return None
    if distinct > 7 and pc.all(pc.match_substring_regex(cells, r"^-?[\d.,]+ ?[\pL°/²³]+$")).as_py():
        units = pc.unique(pc.replace_substring_regex(cells, r"^-?[\d.,]+ ?", ""))
        if len(units) == 1:
            return UNITS
    prose = pc.mean(pc.count_substring(cells, " ")).as_py() >= 4  # which repeats more than names do
    return DISTINCT if distinct >= (0.6 if prose else 0.9) * n else None
