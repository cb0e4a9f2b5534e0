"""Numbers as people write them: 1234.5, 1,234.5, 1.234,5, $12 and 45%."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

UNITS = "[$€£¥￥₹₩₽%]"
SPACES = "[ \u00a0\u202f']"


def _pattern(mark: str, group: str) -> str:
    whole = f"([0-9]+|[1-9][0-9]{{0,2}}(([{group}]|{SPACES})[0-9]{{3}})+)"
    digits = f"({whole}([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][-+]?[0-9]+)?"
    return f"^[-+−]?({UNITS} ?[-−]?)?{digits}({SPACES}?{UNITS})?$"


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}  # by the decimal mark


def is_number(text: str) -> bool:
    return any(re.match(pattern, text) for pattern in PATTERNS.values())


def parse(cells: pa.Array, mark: str) -> pa.Array:
    """Arrow doubles, from strings that all match the mark's pattern."""
    if mark == ".":
        with suppress(ValueError):  # unless there are units or grouping
            return cells.cast("float64")
    signed = pc.replace_substring(cells, "−", "-")
    plain = pc.replace_substring_regex(signed, f"[^-+0-9eE{mark}]", "")
    values = pc.replace_substring(plain, mark, ".").cast("float64")
    # A spreadsheet holds 45% as 0.45, so its CSV must mean the same.
    return pc.if_else(pc.match_substring(cells, "%"), pc.divide(values, 100), values)
