"""The types of columns that are copied to an output, where the file itself declares none."""

from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from bayesnb.app.reading.sources import Piece

NUMBER_TYPES = (pa.int64(), pa.float64())
TIMESTAMP = pa.timestamp("s")


def convert(cells: pa.Array, kind: pa.DataType) -> pa.Array:
    """From text, with an empty cell as a null."""
    return pc.if_else(pc.equal(cells, ""), pa.scalar(None, pa.string()), cells).cast(kind)


def _survives(cells: pa.Array, kind: pa.DataType) -> bool:
    """Whether the type gives back the very text, so that 007 and 1.10 stay as they are."""
    try:
        again = convert(cells, kind).cast("string")
    except pa.ArrowInvalid:
        return False
    if kind == pa.float64():
        cells = pc.replace_substring_regex(cells, r"\.0$", "")
    return pc.all(pc.equal(again, cells), min_count=0).as_py()


def exact_types(
    pieces: Iterable[Piece], count: int, choices: Sequence[pa.DataType]
) -> list[pa.DataType]:
    """For each of the last `count` columns, the first of the `choices` that loses nothing."""
    possible = [list(choices) for _ in range(count)]
    for piece in pieces:
        for kinds, cells in zip(possible, piece.columns[-count:], strict=True):
            kinds[:] = [kind for kind in kinds if _survives(cells, kind)]
        if not any(possible):
            break
    return [kinds[0] if kinds else pa.string() for kinds in possible]
