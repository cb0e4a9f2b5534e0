"""Weka's ARFF, whose header gives each column's type and levels."""

import re
from collections.abc import Iterable
from pathlib import Path

import arff
import pyarrow as pa

# Types that the library lacks, cuts to whole numbers, or cannot read with a range after them.
_TYPE = re.compile(
    r"""(?ix) ^\s*@attribute \s+ ('.*?'|".*?"|\S+) \s+ (?:(date)|integer|real|numeric)\b .*"""
)


def read(path: Path, lines: Iterable[str]) -> tuple[pa.Table, dict[str, list[str]]]:
    """An Arrow table, and the levels of its nominal columns."""
    plain = (
        _TYPE.sub(lambda m: f"@attribute {m[1]} {'string' if m[2] else 'numeric'}", line)
        for line in lines
    )
    try:
        content = arff.load(plain)
    except arff.ArffException as error:
        raise ValueError(f"{path} is not valid ARFF: {error}") from error
    columns, levels = {}, {}
    for j, (name, kind) in enumerate(content["attributes"]):
        cells = [row[j] for row in content["data"]]
        columns[name] = pa.array(cells, "float64" if kind == "NUMERIC" else "string")
        if isinstance(kind, list):
            levels[name] = list(dict.fromkeys(level.strip() for level in kind if level))
    return pa.table(columns), levels
