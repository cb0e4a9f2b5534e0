"""The rows of a file as they lie in it, a piece at a time, with every cell as text."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb._util.arrays import Array
from bayesnb.app.reading.raw import Raw

PIECE_CELLS = 500_000
PIECE_CHARACTERS = 20_000_000
SPARSE_ROWS = 2000

type Row = tuple[int, list[str]]  # its number in the file, and its cells


def _piece_rows(width: int) -> int:
    return max(PIECE_CELLS // max(width, 5), 1)


class Piece(NamedTuple):
    numbers: Array  # of the rows, as a spreadsheet would show them
    columns: list[pa.Array]  # of strings
    stored: pa.RecordBatch | None = None  # the same with the file's own types, if it has any


class Source(Raw):
    """Columns that come with names, and so need no search for a header."""

    def __init__(self, schema: pa.Schema, levels: Mapping[str, list[str]] | None = None) -> None:
        super().__init__()
        self.names: list[str] = schema.names
        self.types: list[pa.DataType] = schema.types
        for j, (name, kind) in enumerate(zip(self.names, schema.types, strict=True)):
            kind = kind.value_type if pa.types.is_dictionary(kind) else kind
            kind = getattr(kind, "storage_type", kind)
            if "string" in str(kind):
                self.strings[j] = (levels or {}).get(name, [])
            else:
                self.pointed.add(j)
            if pa.types.is_nested(kind) or "binary" in str(kind) or "duration" in str(kind):
                self.unreadable[name] = str(kind)

    def batches(self, rows: int) -> Iterator[pa.RecordBatch]:
        """The columns as they are stored, at most so many `rows` at a time."""
        raise NotImplementedError

    def pieces(self) -> Iterator[Piece]:
        rows = _piece_rows(len(self.names))
        if self.sparse:  # such tables are wide, and each piece of each column has a fixed cost
            rows = max(rows, min(20 * rows, SPARSE_ROWS))
        start = 1
        for batch in self.batches(rows):
            columns = [
                pa.nulls(len(batch), "string") if name in self.unreadable else _as_text(cells)
                for name, cells in zip(self.names, batch.columns, strict=True)
            ]
            yield Piece(np.arange(start, start + len(batch)), columns, batch)
            start += len(batch)


class InMemory(Source):
    def __init__(self, table: pa.Table, levels: Mapping[str, list[str]] | None = None) -> None:
        super().__init__(table.schema, levels)
        self.table = table

    def batches(self, rows: int) -> Iterator[pa.RecordBatch]:
        return iter(self.table.to_batches(rows))


def _as_text(cells: pa.Array) -> pa.Array:
    """Arrow writes a long identifier that is stored as a double, as SPSS's are, as 1.2345e+10."""
    if cells.type == pa.float64() and (pc.max(cells).as_py() or 0) >= 1e10:
        with suppress(pa.ArrowInvalid):  # unless there are fractions
            cells = cells.cast("int64")
    return cells.cast("string")


def in_pieces(rows: Iterable[Row], width: int) -> Iterator[Piece]:
    """Gather rows of equal length into columns."""
    rows, size = iter(rows), _piece_rows(width)
    while True:
        taken: list[Row] = []
        characters = 0
        for row in islice(rows, size):
            taken.append(row)
            if (characters := characters + len("".join(row[1]))) > PIECE_CHARACTERS:
                break
        if not taken:
            return
        cells = pa.array(list(chain.from_iterable(row for _, row in taken)), pa.string())
        cells = pc.take(cells, np.arange(len(cells)).reshape(-1, width).T.ravel())
        columns = [cells.slice(j * len(taken), len(taken)) for j in range(width)]
        yield Piece(np.array([number for number, _ in taken]), columns)
