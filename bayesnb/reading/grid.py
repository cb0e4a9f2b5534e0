"""Find the table among a file's rows: past any title, with or without a header."""

import re
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice, zip_longest

import numpy as np

from bayesnb._util.errors import listing, show
from bayesnb.reading.numbers import is_number
from bayesnb.reading.options import Earlier, Options
from bayesnb.reading.sheets import Sheet
from bayesnb.reading.sources import Delimited, Piece, Row, in_pieces

HEAD_ROWS = 200
_RULE = re.compile("[-: ]*---[-: ]*")  # under a Markdown table's header


class Grid:
    """Gives rows of text the same face as a `Source`.

    `expected` are names that the header should have.
    """

    def __init__(
        self,
        source: Delimited | Sheet,
        options: Options,
        expected: Collection[str],
        earlier: Earlier | None,
    ) -> None:
        self.source, self.notes, self.start = source, source.notes, (options.skip or 0) + 1
        with closing(source.rows()) as raw:
            rows = ((n, [cell.strip() for cell in cells]) for n, cells in raw)
            head = list(islice((r for r in rows if any(r[1]) and r[0] >= self.start), HEAD_ROWS))
        if options.skip is None and head:
            head = self._past_title(head, expected, options.header is not False)
        if not head:
            raise ValueError("The file has no rows.")
        number, first = head[0]
        if source.delimiter is None:  # a sheet's rows end at their last value
            first = first + [""] * (max(len(cells) for _, cells in head) - len(first))
        known = len(set(first) & set(expected)) > (earlier is None or len(first) > 1)
        if options.header is None and not known and _looks_like_data(head, options.blanks()):
            raise ValueError(
                f"Row {number} looks like data, not a header: {listing(first, 4)} Use --no-header "
                "if it is data, or --header if it holds the names."
            )
        self.header = None if options.header is False and not known else first
        if self.header is not None:
            self.start, self.names = number + 1, first
            return
        every = list(earlier.names) if earlier else []
        orders = [every, [name for name in every if earlier and name != earlier.target]]
        orders.append([f"column_{j + 1}" for j in range(len(first))])
        self.names = next(names for names in orders if len(names) == len(first))

    def _past_title(self, head: list[Row], expected: Collection[str], header: bool) -> list[Row]:
        """A title fills far fewer cells than the table's rows do."""
        filled = [sum(map(bool, cells)) for _, cells in head]
        usual = np.quantile(filled, 0.75, method="higher")
        for i, (number, cells) in enumerate(head):
            named = set(cells) & set(expected) and (filled[i] > 1 or not cells[0])
            # Without a header, a row of data with many blanks might come first.
            if named or filled[i] > usual // 2 or not (header or len(cells) == 1):
                return head[i:]
            title, self.start = show(" ".join(filter(None, cells))), number + 1
            self.notes.append(f"Skipped row {number} as a title: {title}. --skip 0 reads it.")
        return []

    def _rows(self) -> Iterator[Row]:
        width, delimited = len(self.names), self.source.delimiter is not None
        named = max((j + 1 for j, name in enumerate(self.header or ()) if name), default=width)
        short, first_short, ends_blank = 0, None, False
        for number, cells in self.source.rows():
            if number < self.start or not cells or (delimited and cells == [""] and width > 1):
                continue
            if number == self.start and width > 1 and _RULE.fullmatch("".join(cells)):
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
