"""Find the table among a file's rows: past any title, with or without a header."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice, zip_longest

import numpy as np

from bayesnb.errors import listing, show
from bayesnb.reading.numbers import is_number
from bayesnb.reading.options import Options
from bayesnb.reading.sources import Delimited, Piece, Row, Sheet, in_pieces

HEAD_ROWS = 200


class Grid:
    """Gives rows of text the same face as a `Source`.

    `expected` are names that the header should have. `orders` are lists of names for a file that
    has no header; the one of the right length is used.
    """

    def __init__(
        self,
        source: Delimited | Sheet,
        options: Options,
        expected: Collection[str],
        orders: Sequence[Sequence[str]] = (),
    ) -> None:
        self.source, self.notes = source, list(source.notes)
        self.strings: set[str] = set()
        self.unreadable: dict[str, str] = {}
        rows = ((n, [cell.strip() for cell in cells]) for n, cells in source.rows())
        head = list(
            islice((r for r in rows if any(r[1]) and r[0] > (options.skip or 0)), HEAD_ROWS)
        )
        if options.skip is None:
            head = self._past_title(head, expected, options.header is not False)
        if not head:
            raise ValueError("The file has no rows.")
        number, first = head[0]
        if source.delimiter is None:  # a sheet's rows end at their last value
            first = first + [""] * (max(len(cells) for _, cells in head) - len(first))
        known = len(set(first) & set(expected)) > 1
        self.header = None if options.header is False and not known else first
        self.start, self.names = number + (self.header is not None), first
        if options.header is None and not known and _looks_like_data(head, options.blanks):
            raise ValueError(
                f"Row {number} looks like data, not a header: {listing(first, 4)} Use --no-header "
                "if it is data, or --header if it holds the names."
            )
        if self.header is None:
            fitting = [list(names) for names in orders if len(names) == len(first)]
            self.names = fitting[0] if fitting else [f"column_{j + 1}" for j in range(len(first))]
        if options.names:
            if len(options.names) != len(first):
                raise ValueError(
                    f"--names has {len(options.names)} names for {len(first)} columns."
                )
            self.names = list(options.names)

    def _past_title(self, head: list[Row], expected: Collection[str], header: bool) -> list[Row]:
        """A title fills far fewer cells than the table's rows do."""
        filled = [sum(map(bool, cells)) for _, cells in head]
        usual = np.quantile(filled, 0.75, method="higher") if head else 0
        # Without a header, a row of data with many blanks might come first.
        most = usual // 2 if header else int(usual > 2)
        for i, (number, cells) in enumerate(head):
            if filled[i] > most or (filled[i] > 1 and set(cells) & set(expected)):
                return head[i:]
            title = show(" ".join(filter(None, cells)))
            self.notes.append(f"Skipped row {number} as a title: {title}. --skip 0 reads it.")
        return []

    def _rows(self) -> Iterator[Row]:
        width, delimited = len(self.names), self.source.delimiter is not None
        named = max((j + 1 for j, name in enumerate(self.header or ()) if name), default=width)
        short, first_short, ends_blank = 0, None, False
        for number, cells in self.source.rows():
            if (
                number < self.start
                or (delimited and cells in ([], [""]) and width > 1)
                or not cells
            ):
                continue
            if len(cells) == width:
                ends_blank = ends_blank or not cells[named - 1]
            elif "".join(cells[width:]).strip():
                raise self._ragged(number, cells)
            else:
                if delimited and len(cells) < named and "".join(cells).strip():
                    short, first_short = short + 1, first_short or (number, cells)
                cells = (cells + [""] * width)[:width]
            if cells == self.header and width > 1:
                raise ValueError(f"Row {number:,} repeats the header. Remove it.")
            yield number, cells
        if first_short:
            # Excel leaves off trailing blanks, in runs of 16 rows. A lone short row lost a cell.
            if short < 2 or (short < 16 and not ends_blank):
                raise self._ragged(*first_short)
            self.notes.append(
                f"{short:,} rows end early, the first being row {first_short[0]:,}. Read their "
                "last cells as blank."
            )

    def _ragged(self, number: int, cells: list[str]) -> ValueError:
        return ValueError(
            f"Row {number:,} has {len(cells)} cells, but the table has {len(self.names)} columns: "
            f"{listing(cells, 3)} Correct the row, or check --delimiter and --skip."
        )

    def pieces(self) -> Iterator[Piece]:
        return in_pieces(self._rows(), len(self.names))


def _looks_like_data(head: list[Row], blanks: Collection[str]) -> bool:
    """Whether the first row's cells are like those below them."""
    names = [name for name in head[0][1] if name]
    digits = [int(name) for name in names if re.fullmatch("[0-9]{1,4}", name)]
    if len(digits) > 2 and digits == list(range(len(digits))):  # the names that pandas makes up
        return False
    alike = []
    for first, *rest in zip_longest(*(cells for _, cells in head), fillvalue=""):
        rest = [cell for cell in rest if cell not in blanks]
        if not rest or first in blanks:
            continue
        numeric = 2 * sum(map(is_number, rest[:20])) > len(rest[:20])
        if numeric and not is_number(first):
            return False
        if numeric or first in rest or len(set(rest)) < len(rest) / 2:  # free text says nothing
            alike.append(numeric or first in rest)
    return bool(alike) and 2 * sum(alike) >= len(alike)
