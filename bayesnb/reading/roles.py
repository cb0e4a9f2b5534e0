"""Columns that should not be evidence: identifiers and dates."""

import re
from typing import Any

import numpy as np
import pyarrow.compute as pc

UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__")
_IDENTIFIER = re.compile(
    r"(?i:(.*[ _.-])?(id|uuid|guid)|id[ _.-].*|index|idx|row([ _.]?(no|num|number|names))?"
    r"|no\.?|nr\.?|#|serial)|.*[a-z]I[Dd]|.*(编号|序号|学号)"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[.]?"
_TIME = r"\d\d?:\d\d(:\d\d([.]\d+)?)? ?([ap]m)? ?(z|utc|[-+]\d\d:?\d\d)?"
_DAYS = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.](\d\d|\d{4})",
    r"(19|20)\d\d-(0[1-9]|1[0-2])",
    rf"\d\d?(st|nd|rd|th)?[- ]{_MONTH}[- ,]+\d{{2,4}}",
    rf"{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}",
    r"\d{4}年\d\d?月(\d\d?日)?",
)
_DATE = f"(?i)^(([a-z]+day, )?({'|'.join(_DAYS)})(,?[ t]{_TIME})?|{_TIME})$"

COUNTER, IDENTIFIER, DATES = "it counts the rows", "it looks like an identifier", "it holds dates"
NO_NAME, DISTINCT = "it has no name, like a saved index", "nearly every value is different"
UNITS = "its numbers have a unit typed beside them, which needs removing"
IDENTIFIERS = (COUNTER, IDENTIFIER, NO_NAME, DISTINCT)


TOTAL = re.compile(r"(?i)(grand )?totals?:?|sum|average|合计|总计")


def reason_to_leave_out(name: str, cells: Any, numeric: bool) -> str | None:
    """Judge a column by its first values, which have no blanks."""
    n, distinct = len(cells), len(pc.unique(cells))
    if UNNAMED.fullmatch(name):
        return NO_NAME
    if not numeric and pc.mean(pc.match_substring_regex(cells[:1000], _DATE)).as_py() > 0.5:
        return DATES
    whole = distinct > n / 2 and pc.all(pc.match_substring_regex(cells, r"^\d{1,18}$")).as_py()
    if whole and distinct == n:
        values = cells.cast("int64").to_numpy()
        in_order = n >= 4 and (np.diff(values) == 1).all() and values[0] <= 1
        if in_order or (n >= 10 and np.ptp(values) == n - 1):
            return COUNTER
    if _IDENTIFIER.fullmatch(name) and distinct > n / 2 and (whole or not numeric):
        return IDENTIFIER
    if numeric or n < 10:
        return None
    if distinct > 7 and pc.all(pc.match_substring_regex(cells, r"^-?[\d.,]+ ?[\pL°/²³]+$")).as_py():
        units = pc.unique(pc.replace_substring_regex(cells, r"^-?[\d.,]+ ?", ""))
        if len(units) == 1:
            return UNITS
    prose = pc.mean(pc.count_substring(cells, " ")).as_py() >= 4  # which repeats more than names do
    return DISTINCT if distinct >= (0.6 if prose else 0.9) * n else None
