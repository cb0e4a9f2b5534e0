"""The rows of a file as they lie in it, a piece at a time, with every cell as text."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb import limits
from bayesnb.errors import listing, nearest, show
from bayesnb.numerics import Array
from bayesnb.reading.options import Options

PIECE_CELLS = 500_000
PIECE_CHARACTERS = 20_000_000

type Row = tuple[int, list[str]]  # its number in the file, and its cells


@dataclass
class Piece:
    numbers: Array  # of the rows, as a spreadsheet would show them
    columns: list[Any]  # Arrow strings


@dataclass
class Source:
    """Columns that come with names and types: a Parquet file, or a built-in table."""

    data: Any
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        schema = self.data.schema if isinstance(self.data, pa.Table) else self.data.schema_arrow
        self.names: list[str] = schema.names
        types = [t.value_type if pa.types.is_dictionary(t) else t for t in schema.types]
        self.strings = {n for n, t in zip(self.names, types, strict=True) if "string" in str(t)}
        self.unreadable = {
            name: str(kind)
            for name, kind in zip(self.names, types, strict=True)
            if pa.types.is_nested(kind) or "binary" in str(kind) or "duration" in str(kind)
        }

    def pieces(self) -> Iterator[Piece]:
        size, start = max(PIECE_CELLS // max(len(self.names), 5), 1), 1
        in_memory = isinstance(self.data, pa.Table)
        for batch in self.data.to_batches(size) if in_memory else self.data.iter_batches(size):
            columns = [
                pa.nulls(len(batch), "string") if name in self.unreadable else cells.cast("string")
                for name, cells in zip(self.names, batch.columns, strict=True)
            ]
            yield Piece(np.arange(start, start + len(batch)), columns)
            start += len(batch)


class Delimited:
    """A CSV or TSV file."""

    def __init__(self, path: Path, options: Options) -> None:
        self.path, self.encoding = path, options.encoding or "utf-8"
        self.notes: list[str] = []
        self.delimiter = options.delimiter or ("\t" if path.suffix == ".tsv" else self._dialect())

    def _lines(self) -> Iterator[str]:
        try:
            with self.path.open(encoding=self.encoding) as file:
                yield file.readline().removeprefix("\ufeff")
                yield from file
        except UnicodeError as error:
            raise ValueError(
                f"{self.path} has bytes that are not {self.encoding.upper()}. Name its encoding, "
                "such as --encoding gbk, cp1252 or utf-16, or save it as CSV UTF-8."
            ) from error
        except LookupError as error:
            raise ValueError(f"--encoding {self.encoding} is not a known encoding.") from error

    def _dialect(self) -> str:
        from clevercsv import Detector

        lines = [line for line in islice(self._lines(), 60) if line.strip()]
        fitting = int(np.searchsorted(np.cumsum([len(line) for line in lines]), 50_000))
        sample = "".join(lines[: max(fitting, 4)])[:500_000]
        if "\0" in sample:
            raise ValueError(
                f"{self.path} is not plain text. If it is UTF-16, use --encoding utf-16."
            )
        # A delimiter is on most lines. Otherwise a lone column of text would be cut at its commas.
        rows = re.sub('"[^"]*"', "", sample).splitlines()
        common = [mark for mark in ",;\t|" if 2 * sum(mark in row for row in rows) > len(rows)]
        if len(common) < 2:
            return common[0] if common else ","
        dialect = Detector().detect(sample, delimiters=common)
        if dialect is None or not dialect.delimiter:
            raise ValueError(f"{self.path} could be split at {listing(common)}. Use --delimiter.")
        return dialect.delimiter

    def rows(self) -> Iterator[Row]:
        csv.field_size_limit(limits.CELL_CHARACTERS)
        # Strict, or an unclosed quote would swallow rows. Spaces after a quote are no such fault.
        padding = re.compile(f'" +(?={re.escape(self.delimiter)}|$)')
        lines = (padding.sub('"', line) if '" ' in line else line for line in self._lines())
        reader = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        number = 0
        try:
            for number, cells in enumerate(reader, start=1):
                yield number, cells
        except csv.Error as error:
            raise ValueError(
                f"Row {number + 1:,} of {self.path} has a quote that is not closed, or a cell past "
                f'the size limit ({error}). A quote inside a quoted cell is written twice: "".'
            ) from error


class Sheet:
    """One sheet of an xlsx workbook. A formula gives the value that was saved with it."""

    delimiter = None

    def __init__(self, path: Path, options: Options) -> None:
        import openpyxl

        try:
            self.book = openpyxl.load_workbook(path, read_only=True, data_only=True)
        except Exception as error:  # a zip of XML can be broken in many ways
            raise ValueError(f"{path} is damaged, or is not an xlsx workbook ({error}).") from error
        sheets = {sheet.title: sheet for sheet in self.book.worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()  # some programs record the wrong size
        used = [
            name
            for name, sheet in sheets.items()
            if sheet.sheet_state == "visible" and any(map(any, islice(sheet.values, 1000)))
        ]
        name = str(options.sheet or (used or list(sheets))[0])
        if name not in sheets:
            raise ValueError(f"{path} has no sheet {show(name)}. {nearest(name, sheets)}")
        self.sheet, self.notes = sheets[name], []
        if options.sheet is None and len(used) > 1:
            self.notes.append(
                f"Read the first of the sheets {listing(used)}. --sheet picks another."
            )

    def rows(self) -> Iterator[Row]:
        empty: list[Row] = []  # held back, since formatting alone leaves empty rows at the end
        for number, values in enumerate(self.sheet.values, start=1):
            cells = ["" if value is None else str(value) for value in values]
            if any(cells):
                yield from [*empty, (number, cells)]
                empty = []
            else:
                empty.append((number, [""]))


def open_source(path: Path, options: Options) -> Source | Delimited | Sheet:
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".gz", ".zip", ".json", ".nc"):
        raise ValueError(
            f"{path} is not a kind of file that can be read: CSV, TSV, xlsx or Parquet."
        )
    workbook, parquet = suffix in (".xlsx", ".xlsm"), suffix in (".parquet", ".pq")
    if options.sheet is not None and not workbook:
        raise ValueError(f"--sheet is for xlsx workbooks, and {path} is not one.")
    if not parquet:
        return Sheet(path, options) if workbook else Delimited(path, options)
    import pyarrow.parquet as pq

    try:
        return Source(pq.ParquetFile(path, pre_buffer=False))
    except pa.ArrowInvalid as error:
        raise ValueError(f"{path} is damaged, or is not a Parquet file.") from error


def in_pieces(rows: Iterable[Row], width: int) -> Iterator[Piece]:
    """Gather rows of equal length into columns."""
    rows, size = iter(rows), max(PIECE_CELLS // max(width, 5), 1)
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
