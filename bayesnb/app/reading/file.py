"""A file's columns by name, as text: with spaces trimmed, and blanks as nulls."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb._util.errors import listing, nearest, show
from bayesnb.app.reading import carried
from bayesnb.app.reading.columns import Wanted
from bayesnb.app.reading.formats import open_source
from bayesnb.app.reading.formats.sheets import Sheet
from bayesnb.app.reading.grid import Grid
from bayesnb.app.reading.options import Earlier, Options
from bayesnb.app.reading.roles import UNNAMED
from bayesnb.app.reading.sources import Piece, Source
from bayesnb.app.reading.survey import tally


class File:
    """Among new rows with no target, empty ones are kept, so that predictions line up."""

    def __init__(
        self,
        data: Path | pd.DataFrame,
        options: Options,
        target: str | None,
        wanted: Mapping[str, Wanted],
        earlier: Earlier | None,
    ) -> None:
        self.target, self.wanted, self.earlier = target, wanted, earlier
        self.keeps_empty = earlier is not None and target is None
        self.raw = raw = open_source(data, options, wanted, earlier)
        if isinstance(raw, Source) and (options.header_rows or 1) > 1:
            raise ValueError("--header-rows is for workbooks and delimited text.")
        self.source = raw if isinstance(raw, Source) else Grid(raw, options, wanted, earlier)
        header = self.source.names
        if options.names and len(options.names) != len(header):
            raise ValueError(f"--names has {len(options.names)} names for {len(header)} columns.")
        names = earlier.names if earlier and list(earlier.header) == header else header
        names = options.names or names
        self.names = [" ".join(name.split()) or f"Unnamed: {j}" for j, name in enumerate(names)]
        if twice := [name for name, times in Counter(self.names).items() if times > 1]:
            raise ValueError(
                f"The header has {listing(twice)} more than once. Rename the columns in the file, "
                "or with --names A,B,C."
            )
        self.strings = {self.names[j]: levels for j, levels in raw.strings.items()}
        self.dates = {self.names[j] for j in raw.dates}
        self.blanks: dict[str, set[str]] = {}
        for name in self.names:  # NA is no blank where the model or the file has it as a level
            levels = {*wanted.get(name, Wanted()).levels, *self.strings.get(name, ())}
            self.blanks[name] = set(options.blanks(name)) - (levels - {"", *options.missing})

    def require(self, names: Iterable[str]) -> None:
        for name in (name for name in names if name not in self.blanks):
            others = [other for other in self.names if other not in self.wanted] or self.names
            hints = [_suggestion(name, others), *self.raw.notes[-1:]]
            if any(map(UNNAMED.fullmatch, self.names[1:])):
                hints.append("If the header is lower down, use --skip.")
            raise ValueError(f"The file has no column {show(name)}. {' '.join(hints)}")

    @property
    def numbering(self) -> str:
        if isinstance(self.source, Grid):
            first = self.source.start
            return f"Rows are numbered as a spreadsheet shows them, with the data from row {first}."
        return "Rows are numbered from 1, in the order of the data."

    @property
    def header_rows(self) -> list[list[str]]:
        """Each of them, if the header has more than one."""
        if isinstance(self.source, Grid) and len(self.source.header) > 1:
            return self.source.header
        return []

    def header_option(self, row: int) -> str | None:
        """The option that would make this row part of the header, if it is the first of data."""
        if isinstance(self.source, Grid) and self.source.header and row == self.source.start:
            return f"--header-rows {row - self.source.header_number + 1}"
        return None

    def types(self, names: Sequence[str]) -> list[pa.DataType]:
        """The columns' types as they are stored, or else those that hold their text exactly."""
        if isinstance(self.source, Source) and self.source.types:
            return [self.source.types[self.names.index(name)] for name in names]
        if not names:
            return []
        choices = list(carried.NUMBER_TYPES)
        if isinstance(self.raw, Sheet):
            choices.append(carried.TIMESTAMP)
        return carried.exact_types(self.pieces(names), len(names), choices)

    def _copies(
        self, piece: Piece, names: Sequence[str], types: Sequence[pa.DataType]
    ) -> list[pa.Array]:
        places = [self.names.index(name) for name in names]
        if types and piece.stored is not None:
            return [piece.stored.column(j) for j in places]
        texts = [pc.utf8_trim_whitespace(piece.columns[j]) for j in places]
        return list(map(carried.convert, texts, types)) if types else texts

    def pieces(
        self, verbatim: Sequence[str] = (), types: Sequence[pa.DataType] = ()
    ) -> Iterator[Piece]:
        """The rows that can be used.

        The `verbatim` columns come again at the end, with every value kept: as text, or in their
        `types`. Each pass counts afresh the blanks' `markers`, and the rows passed over.
        """
        self.markers = {name: Counter[str]() for name in self.names}
        self.empty = self.unlabelled = self.weightless = 0
        blanks = {name: pa.array(list(each), pa.string()) for name, each in self.blanks.items()}
        for piece in self.source.pieces():
            numbers, raw, _ = piece
            cells = dict(zip(self.names, map(pc.utf8_trim_whitespace, raw), strict=True))
            filled = np.zeros(len(numbers), bool)
            for column in cells.values():
                filled |= np.asarray(pc.fill_null(pc.not_equal(column, ""), False))
                if filled.all():
                    break
            copies = self._copies(piece, verbatim, types)
            for name, column in cells.items():
                if pc.any(blank := pc.is_in(column, blanks[name])).as_py():
                    self.markers[name].update(tally(column.filter(blank)))
                    cells[name] = pc.if_else(blank, pa.scalar(None, pa.string()), column)
            kept = filled | self.keeps_empty
            if self.target is not None:
                kept = np.asarray(cells[self.target].is_valid())
            self.empty += int((~filled).sum())
            self.unlabelled += int((filled & ~kept).sum())
            if self.target is not None and self.raw.weights is not None:
                weighed = self.raw.weights[numbers - 1] > 0
                self.weightless += int((kept & ~weighed).sum())
                kept = kept & weighed
            if kept.any():
                used = [*cells.values(), *copies]
                yield Piece(numbers[kept], used if kept.all() else [c.filter(kept) for c in used])


def _suggestion(name: str, others: Sequence[str]) -> str:
    """The name in another letter case, if the file has that; or else the nearest ones."""
    for other in others:
        if other.casefold() == name.casefold():
            return f"Did you mean {show(other)}?"
    return nearest(name, others)
