"""The rows of a file as they lie in it, a piece at a time, with every cell as text."""

import csv
import re
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import listing
from bayesnb.reading import weka
from bayesnb.reading.options import Options
from bayesnb.reading.raw import Raw
from bayesnb.reading.sheets import Sheet

PIECE_CELLS = 500_000
PIECE_CHARACTERS = 20_000_000

DELIMITERS, NO_DELIMITER = ",;\t|", "\x1f"

type Row = tuple[int, list[str]]  # its number in the file, and its cells


def _piece_rows(width: int) -> int:
    return max(PIECE_CELLS // max(width, 5), 1)


class Piece(NamedTuple):
    numbers: Array  # of the rows, as a spreadsheet would show them
    columns: list[pa.Array]  # of strings


class Source(Raw):
    """Columns that come with names and types: Parquet, ARFF, or a built-in table."""

    def __init__(self, data: Path | pa.Table, levels: dict[str, list[str]]) -> None:
        super().__init__()
        self.data, schema = data, pq.read_schema(data) if isinstance(data, Path) else data.schema
        self.names: list[str] = schema.names
        for j, (name, kind) in enumerate(zip(self.names, schema.types, strict=True)):
            kind = kind.value_type if pa.types.is_dictionary(kind) else kind
            kind = getattr(kind, "storage_type", kind)
            if "string" in str(kind):
                self.strings[j] = levels.get(name, [])
            else:
                self.pointed.add(j)
            if pa.types.is_nested(kind) or "binary" in str(kind) or "duration" in str(kind):
                self.unreadable[name] = str(kind)

    def _batches(self, size: int) -> Iterator[pa.RecordBatch]:
        if not isinstance(self.data, Path):
            yield from self.data.to_batches(size)
            return
        with pq.ParquetFile(self.data, pre_buffer=False) as file:
            yield from file.iter_batches(size)

    def pieces(self) -> Iterator[Piece]:
        start = 1
        for batch in self._batches(_piece_rows(len(self.names))):
            columns = [
                pa.nulls(len(batch), "string") if name in self.unreadable else cells.cast("string")
                for name, cells in zip(self.names, batch.columns, strict=True)
            ]
            yield Piece(np.arange(start, start + len(batch)), columns)
            start += len(batch)


def _lines(path: Path, encoding: str) -> Generator[str]:
    try:
        with path.open(encoding=encoding) as file:
            yield file.readline().removeprefix("\ufeff")
            yield from file
    except UnicodeError as error:
        raise ValueError(
            f"{path} has bytes that are not {encoding.upper()}. Name its encoding, "
            "such as --encoding gbk, cp1252 or utf-16, or save it as CSV UTF-8."
        ) from error
    except LookupError as error:
        raise ValueError(f"--encoding {encoding} is not a known encoding.") from error


class Delimited(Raw):
    """A CSV or TSV file. If its header is just `lone`, it has one column, whatever the commas."""

    def __init__(self, path: Path, options: Options, lone: str | None) -> None:
        super().__init__()
        self.path, self.encoding = path, options.encoding or "utf-8"
        self.plain = options.quotes is False
        tabs = path.suffix == ".tsv"
        self.delimiter: str = options.delimiter or ("\t" if tabs else self._dialect(lone))

    def _dialect(self, lone: str | None) -> str:
        from clevercsv import Detector

        lines = [line for line in islice(_lines(self.path, self.encoding), 60) if line.strip()]
        fitting = int(np.searchsorted(np.cumsum([len(line) for line in lines]), 50_000))
        sample = "".join(lines[: max(fitting, 4)])[:500_000]
        if "\0" in sample:
            raise ValueError(
                f"{self.path} is not plain text. If it is UTF-16, use --encoding utf-16."
            )
        if lines and lines[0].strip().strip('"') == lone:
            return NO_DELIMITER
        # A delimiter is on most lines. Otherwise a lone column of text would be cut at its commas.
        rows = re.sub('"[^"]*"', "", sample).splitlines()
        common = [mark for mark in DELIMITERS if 2 * sum(mark in row for row in rows) > len(rows)]
        if len(common) < 2:
            return common[0] if common else ","
        dialect = Detector().detect(sample, delimiters=common)
        if dialect is None or not dialect.delimiter:
            raise ValueError(f"{self.path} could be split at {listing(common)}. Use --delimiter.")
        return dialect.delimiter

    def quotes(self, value: str) -> bool:
        return any(f'"{value}"' in line for line in _lines(self.path, self.encoding))

    def rows(self) -> Generator[Row]:
        csv.field_size_limit(limits.CELL_CHARACTERS)
        # Strict, or an unclosed quote would swallow rows. Spaces after a closed one are no fault.
        mark, lines = re.escape(self.delimiter), _lines(self.path, self.encoding)
        quoted = re.compile(f'(?<![^{mark}])( *"(?:[^"]++|"")*+"?)(?: +(?={mark}|$))?')

        def unpadded(text: str) -> str:
            opening = '"' * (reader.line_num > line)  # this line goes on with a quoted cell
            return quoted.sub(r"\1", opening + text)[len(opening) :]

        reader = csv.reader(
            (unpadded(text) if '" ' in text else text for text in lines),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_NONE if self.plain else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
            strict=True,
        )
        number = line = 0
        try:
            for cells in reader:
                several_lines, line = reader.line_num > line + 1, reader.line_num
                if several_lines and self.delimiter == "\t" and "\t" in "".join(cells):
                    raise csv.Error("it takes in the rows below")
                number += 1
                yield number, cells
        except csv.Error as error:
            raise ValueError(
                f"Row {number + 1:,} of {self.path} has a quote that is not closed, or a cell past "
                f"the size limit ({error}). If quotes are part of the text, use --no-quotes."
            ) from error
        finally:
            lines.close()


def open_source(
    path: Path | pd.DataFrame, options: Options, lone: str | None
) -> Source | Delimited | Sheet:
    if not isinstance(path, Path):
        return Source(pa.Table.from_pandas(path, preserve_index=False), {})
    if not path.is_file():
        raise FileNotFoundError(f"There is no file {path}.")
    suffix = path.suffix.lower()
    if suffix in (".xls", ".ods", ".numbers", ".gz", ".zip", ".json", ".nc"):
        raise ValueError(
            f"{path} is not a kind of file that can be read: CSV, TSV, xlsx, Parquet or ARFF."
        )
    workbook, parquet = suffix in (".xlsx", ".xlsm"), suffix in (".parquet", ".pq")
    if options.sheet is not None and not workbook:
        raise ValueError(f"--sheet is for xlsx workbooks, and {path} is not one.")
    if workbook:
        return Sheet(path, options.sheet, options.decimal or ".")
    if suffix == ".arff":
        with closing(_lines(path, options.encoding or "utf-8")) as lines:
            return Source(*weka.read(path, lines))
    if not parquet:
        return Delimited(path, options, lone)
    try:
        return Source(path, {})
    except pa.ArrowInvalid as error:
        raise ValueError(f"{path} is damaged, or is not a Parquet file.") from error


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
