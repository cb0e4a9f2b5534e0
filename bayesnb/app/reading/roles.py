"""Tell from a column's first values whether it is free text, or should not be evidence at all."""

import re
from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb._data.words import are_sentences
from bayesnb._util.arrays import Array
from bayesnb.app.reading.cells import characters_in, tally
from bayesnb.app.reading.identifiers import names_codes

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

# Each role is worded as the reason that a note gives.
COUNTER = "it counts the rows"
IDENTIFIER = "it looks like an identifier"
DATES = "it holds dates"
NO_NAME = "it has no name, like a saved index"
DISTINCT = "nearly every value is different"
UNITS = "its numbers have a unit typed beside them, which needs removing"
SENTENCES = "it holds sentences"
SCATTERED = "it holds only a few scattered values"
EMPTY = "it is empty"
IDENTIFIERS = (IDENTIFIER, COUNTER, DISTINCT, NO_NAME)
REASONS = (UNITS, DISTINCT, DATES, SCATTERED, IDENTIFIER, NO_NAME, COUNTER)  # most promising first

_NUMBERED = re.compile(r"((?i:[ _.-](number|num|no|nr|code))|[a-z](Number|Num|No|Code))\.?$")
_WHOLE = r"^\d{1,15}(\.0)?$"
_DIGITS = "0123456789"


def role_of(name: str, cells: pa.Array, numeric: bool, rows: int, leading: bool) -> str | None:
    """SENTENCES, a reason to leave the column out, or None for an ordinary column.

    `cells` are those that are filled among the first `rows`. `numeric` says that most are numbers,
    and `leading` that this is the file's first column.
    """
    values = pc.unique(cells)
    sparse = rows >= 8 and 4 * len(cells) <= rows
    if numeric:
        return _role_of_numbers(name, cells, values, sparse, leading)
    return _role_of_words(name, cells, values, sparse, leading, rows)


def _role_of_numbers(
    name: str, cells: pa.Array, values: pa.Array, sparse: bool, leading: bool
) -> str | None:
    different = _nearly_all_differ(cells, values)
    if different and _are_tickets(values):
        return DISTINCT
    if UNNAMED.fullmatch(name):
        return SCATTERED if sparse else NO_NAME
    if 2 * len(values) <= len(cells) or not _all_match(values, _WHOLE):
        return None
    if _is_counter(cells, values, leading):
        return COUNTER
    if _is_named_identifier(name, cells, values):
        return IDENTIFIER
    if different and len(cells) >= 10 and names_codes(name):
        return DISTINCT
    return None


def _role_of_words(
    name: str, cells: pa.Array, values: pa.Array, sparse: bool, leading: bool, rows: int
) -> str | None:
    n_cells = len(cells)
    text = is_text(tally(cells), rows)
    if UNNAMED.fullmatch(name) and (sparse or not text):
        return SCATTERED if sparse else NO_NAME
    if _are_dates(cells):
        return DATES
    if text:
        return SCATTERED if sparse and n_cells < 20 else SENTENCES
    if 2 * len(values) > n_cells:
        if sparse:
            return SCATTERED
        if _all_match(values, _WHOLE) and _is_counter(cells, values, leading):  # such as 001, 002
            return COUNTER
        if _is_named_identifier(name, cells, values):
            return IDENTIFIER
    if len(values) == n_cells >= 4 and _alike_without(values, r"\d+$"):  # such as D1, D2, D3
        return IDENTIFIER
    if n_cells >= 10 and _are_measured_in_one_unit(values):
        return UNITS
    if n_cells >= 10 and _nearly_all_differ(cells, values):
        return DISTINCT
    return None


def is_text(counts: Mapping[str, int], rows: int) -> bool:
    """Sentences; or comments among stock answers such as "none", which must not become levels."""
    if are_sentences(list(counts), list(counts.values())):
        return True
    most_repeats = min(1 + rows // 100, 3)
    rare = [cell for cell, count in counts.items() if count <= most_repeats]
    return 2 * len(rare) >= len(counts) and are_sentences(rare, [1] * len(rare))


def _nearly_all_differ(cells: pa.Array, values: pa.Array) -> bool:
    """A few cells may all differ by chance, so more is asked of them."""
    share = 0.9 if len(cells) < 50 else 0.6
    return len(values) >= share * len(cells)


def _is_named_identifier(name: str, cells: pa.Array, values: pa.Array) -> bool:
    """A name that ends in "number" may head a count, so its values must seldom repeat."""
    if _IDENTIFIER.fullmatch(name):
        return True
    return bool(_NUMBERED.search(name)) and len(values) >= 0.85 * len(cells)


def _is_counter(cells: pa.Array, values: pa.Array, leading: bool) -> bool:
    """Whether whole numbers, in any order, fill a range without repeating.

    Rows may have been taken out. The fewer the rows, the likelier that ages do so by chance.
    """
    if len(values) < len(cells):
        return False
    numbers: Array = values.cast("float64").to_numpy()
    count = len(numbers)
    filled = float(count / (np.ptp(numbers) + 1))
    from_one = bool(numbers.min() <= 1)
    if count >= 50:
        return filled >= 0.5
    if count >= 10:
        return filled >= (0.8 if from_one else 0.95)
    return count >= 4 and leading and from_one and filled == 1


def _are_tickets(values: pa.Array) -> bool:
    """Whether whole numbers are mixed with many codes such as PC 17599, and so measure nothing."""
    least = max(3, len(values) / 50)
    # The pattern is slow, and most columns of numbers have too few values that it could match.
    remainders = pc.ascii_trim(pc.ascii_ltrim(values, "-"), _DIGITS + ".")
    if np.count_nonzero(pc.binary_length(remainders)) < least:
        return False
    n_codes = pc.match_substring_regex(values, r"^\pL.*\d|\d[-/]\d|\d\pL+\d").true_count
    n_whole = pc.ascii_is_decimal(values).true_count
    return n_codes >= least and n_codes + n_whole >= 0.9 * len(values)


def _are_dates(cells: pa.Array) -> bool:
    first = cells[:1000]
    text = characters_in(first)
    if not any(digit in text for digit in _DIGITS):  # which spares compiling a long pattern
        return False
    return 2 * pc.match_substring_regex(first, _DATE).true_count > len(first)


def _are_measured_in_one_unit(values: pa.Array) -> bool:
    """Such as 3.5 kg and 12 kg. With only a few values, they serve as levels."""
    if len(values) <= 7 or not _all_match(values, r"^-?[\d.,]+ ?[\pL°/²³]+$"):
        return False
    return _alike_without(values, r"^-?[\d.,]+ ?")


def _all_match(values: pa.Array, pattern: str) -> bool:
    """The first few are tried alone, since they usually settle it."""
    parts = (values[:20], values[20:])
    return all(pc.match_substring_regex(part, pattern).false_count == 0 for part in parts)


def _alike_without(values: pa.Array, pattern: str) -> bool:
    """Whether the values are all the same once the pattern is taken out of them."""
    return len(pc.unique(pc.replace_substring_regex(values, pattern, ""))) == 1
