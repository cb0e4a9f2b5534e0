"""What should not be evidence: identifiers, dates, and a last row of totals."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb._data.words import are_sentences
from bayesnb._util.arrays import Array
from bayesnb.app.reading.identifiers import names_codes
from bayesnb.app.reading.numbers import PATTERNS, is_number, parse
from bayesnb.app.reading.sources import Piece
from bayesnb.app.reading.survey import tally

UNNAMED = re.compile(r"Unnamed: \d+|__index_level_\d+__|__null_dask_index__")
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
SENTENCES = "it holds sentences"
SCATTERED = "it holds only a few scattered values"
IDENTIFIERS = (IDENTIFIER, COUNTER, DISTINCT, NO_NAME)
REASONS = (UNITS, DISTINCT, DATES, SCATTERED, IDENTIFIER, NO_NAME, COUNTER)  # most promising first

_NUMBERED = re.compile(r"((?i:[ _.-](number|num|no|nr|code))|[a-z](Number|Num|No|Code))\.?$")
_TOTAL = re.compile(r"(?i)((grand |sub-?)?totals?\b|sum\b|合计|总计)[:： ]*(?P<more>.*)")


def _all_match(cells: pa.Array, pattern: str) -> bool:
    return pc.all(pc.match_substring_regex(cells, pattern)).as_py()


def _alike_without(cells: pa.Array, pattern: str) -> bool:
    return len(pc.unique(pc.replace_substring_regex(cells, pattern, ""))) == 1


def _counts(values: Array, leading: bool) -> bool:
    """Whether distinct whole numbers, in any order, fill a range as a counter does.

    Rows may have been taken out. The fewer the rows, the likelier that ages do so by chance.
    """
    n, filled, from_one = len(values), len(values) / (np.ptp(values) + 1), values.min() <= 1
    if n < 10:
        return bool(n >= 4 and leading and from_one and filled == 1)
    return bool(filled >= (0.5 if n >= 50 else 0.8 if from_one else 0.95))


def refuse_total(last: Piece) -> None:
    """A last row of sums, with no name or one like "Total sales"; or "Total" and only numbers."""
    row = [cells[-1].as_py() for cells in last.columns]
    if not any(row):
        return
    first, *rest = [(v, cells) for v, cells in zip(row, last.columns, strict=True) if v is not None]
    if named := _TOTAL.fullmatch(first[0]):
        bare = rest and not named["more"] and all(is_number(value) for value, _ in rest)
        once = first[1].to_pylist().count(first[0]) == 1
        total = once and (bare or any(_sums(cells) for _, cells in rest))
    else:
        nameless = row[0] is None and len(last.numbers) > 3
        total = nameless and all(_sums(cells) for _, cells in [first, *rest])
    if total:
        raise ValueError(f"Row {last.numbers[-1]:,} looks like a total, not data. Remove it.")


def _sums(cells: pa.Array) -> bool:
    cells = cells.drop_null()
    for mark, pattern in PATTERNS.items():
        if _all_match(cells, pattern):
            *values, last = parse(cells, mark).to_pylist()
            earlier = len(values) > 1000 and last > sum(values) > 0  # other pieces add to it
            if last > max(values, default=last) and (earlier or np.isclose(sum(values), last)):
                return True
    return False


def is_text(counts: Mapping[str, int], rows: int) -> bool:
    """Sentences; or comments among stock answers such as "none", which must not become levels."""
    if are_sentences(list(counts), list(counts.values())):
        return True
    rare = [cell for cell, count in counts.items() if count <= min(1 + rows // 100, 3)]
    return 2 * len(rare) >= len(counts) and are_sentences(rare, [1] * len(rare))


def _tickets(cells: pa.Array) -> bool:
    """Whether whole numbers are mixed with many codes such as PC 17599, and so measure nothing."""
    values = pc.unique(cells)
    digits = pc.match_substring_regex(values, r"^\d+$")
    codes = pc.match_substring_regex(values, r"^\pL.*\d|\d[-/]\d|\d\pL+\d")
    found, whole = pc.sum(codes).as_py(), pc.sum(digits).as_py()
    return found >= max(3, len(values) / 50) and found + whole >= 0.9 * len(values)


def role_of(name: str, cells: pa.Array, numeric: bool, rows: int, leading: bool) -> str | None:
    """SENTENCES, a reason to leave the column out, or None. `cells` are those filled in `rows`."""
    n, distinct = len(cells), len(pc.unique(cells))
    sparse, different = rows >= 8 and 4 * n <= rows, distinct >= (0.9 if n < 50 else 0.6) * n
    if numeric and different and _tickets(cells):
        return DISTINCT
    text = not numeric and is_text(tally(cells), rows)
    if UNNAMED.fullmatch(name) and (sparse or not text):
        return SCATTERED if sparse else NO_NAME
    if not numeric and pc.mean(pc.match_substring_regex(cells[:1000], _DATE)).as_py() > 0.5:
        return DATES
    if text:
        return SCATTERED if sparse and n < 20 else SENTENCES
    if sparse and not numeric and distinct > n / 2:
        return SCATTERED
    whole = distinct > n / 2 and _all_match(cells, r"^\d{1,15}(\.0)?$")
    if whole and distinct == n and _counts(cells.cast("float64").to_numpy(), leading):
        return COUNTER
    numbered = distinct >= 0.85 * n and _NUMBERED.search(name)
    if (numbered or _IDENTIFIER.fullmatch(name)) and distinct > n / 2 and (whole or not numeric):
        return IDENTIFIER
    if numeric:
        return DISTINCT if whole and different and n >= 10 and names_codes(name) else None
    if distinct == n >= 4 and _alike_without(cells, r"\d+$"):  # such as D1, D2, D3
        return IDENTIFIER
    measured = n >= 10 and distinct > 7 and _all_match(cells, r"^-?[\d.,]+ ?[\pL°/²³]+$")
    if measured and _alike_without(cells, r"^-?[\d.,]+ ?"):
        return UNITS
    return DISTINCT if different and n >= 10 else None
