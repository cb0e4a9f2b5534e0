"""Find the table among a file's rows: past any title, with or without a header."""

import re
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice, zip_longest

import numpy as np

from bayesnb._util.errors import listing, show
from bayesnb.app.reading import subheaders
from bayesnb.app.reading.delimited import SPACES, Delimited
from bayesnb.app.reading.formats.sheets import Sheet
from bayesnb.app.reading.numbers import is_number
from bayesnb.app.reading.options import Earlier, Options
from bayesnb.app.reading.sources import Piece, Row, in_pieces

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
        self.source = source
        self.notes = source.notes
        self.start = (options.skip or 0) + 1  # the number of the first row of data
        self.header: list[list[str]] = []  # its rows
        self.header_number = 0  # of its first row
        head = self._head()
        if options.skip is None and head:
            head = self._past_title(head, expected, options, earlier)
        if not head:
            raise ValueError("The file has no rows.")
        number, first = head[0]
        if source.delimiter is None:  # a sheet's rows end at their last value
            first += [""] * (max(len(cells) for _, cells in head) - len(first))
        least_known = 1 if earlier and len(first) == 1 else 2
        known = len(set(first) & set(expected)) >= least_known
        if options.header is False and not known:
            self.names = _made_up_names(len(first), earlier)
            return
        sure = known or options.header or options.header_rows or subheaders.known_rows(head)
        if not sure and _looks_like_data(head, options.blanks()):
            raise ValueError(
                f"Row {number} looks like data, not a header: {listing(first, 4)} Use --no-header "
                "if it is data, or --header if it holds the names."
            )
        self._take_header(head, options, earlier)

    def _head(self) -> list[Row]:
        """The first rows that hold anything."""
        with closing(self.source.rows()) as raw:
            rows = ((number, [cell.strip() for cell in cells]) for number, cells in raw)
            filled = (row for row in rows if any(row[1]) and row[0] >= self.start)
            return list(islice(filled, HEAD_ROWS))

    def _past_title(
        self,
        head: list[Row],
        expected: Collection[str],
        options: Options,
        earlier: Earlier | None,
    ) -> list[Row]:
        """A title fills far fewer cells than the table's rows do."""
        filled = [sum(map(bool, cells)) for _, cells in head]
        usual = np.quantile(filled, 0.75, method="higher")
        for i, (number, cells) in enumerate(head):
            named = set(cells) & set(expected) and (filled[i] > 1 or not cells[0])
            # Without a header, a row of data with many blanks might come first.
            headless = options.header is False and len(cells) > 1
            if named or filled[i] > usual // 2 or headless:
                return head[i:]
            # A question over many columns of answers leaves most of a header's first row blank.
            several = (options.header_rows or 1) > 1 or subheaders.known_rows(head[i:])
            if (several or _starts_earlier_header(cells, earlier)) and filled[i] > 1:
                return head[i:]
            title = show(" ".join(filter(None, cells)))
            self.notes.append(f"Skipped row {number} as a title: {title}. --skip 0 reads it.")
            self.start = number + 1
        return []

    def _take_header(self, head: list[Row], options: Options, earlier: Earlier | None) -> None:
        """Settle the header's rows, the names, and where the data starts."""
        self.header_number = head[0][0]
        if options.header_rows:
            self.start = self.header_number + options.header_rows
        else:
            self.start = head[self._rows_under_names(head, options, earlier)][0] + 1
        self.header = [cells for number, cells in head if number < self.start]
        self.names = subheaders.names_from(self.header)
        if earlier and _starts_earlier_header(self.header[0], earlier):
            self.names = list(earlier.header)
        if len(self.header) > 1 and not options.header_rows:
            first, last = head[1][0], self.start - 1
            rows = f"row {first}" if first == last else f"rows {first} to {last}"
            self.notes.append(
                f"Left out {rows}, as part of the header: "
                f"{listing(filter(None, self.header[1]), 2)} --header-rows 1 reads that as data."
            )

    def _rows_under_names(self, head: list[Row], options: Options, earlier: Earlier | None) -> int:
        if len(head) > 1 and _RULE.fullmatch("".join(head[1][1])):
            return 0
        known = subheaders.known_rows(head)
        if earlier is None:
            return known or subheaders.unlike_rows(head, options.blanks(), self.notes)
        # Among new rows an odd one needs its prediction, so only the fit's are taken for header.
        repeated = 0
        for (_, cells), before in zip(head[1:], earlier.header_rows[1:], strict=False):
            if not set(cells) <= {"", *before}:
                break
            repeated += 1
        return max(known, repeated)

    def _rows(self) -> Iterator[Row]:
        width = len(self.names)
        delimited = self.source.delimiter is not None
        spaced = self.source.delimiter == SPACES  # so a short row may have lost any of its cells
        named = max((j + 1 for j, name in enumerate(self.names) if name), default=width)
        top = self.header[0] if self.header else None
        short = 0
        first_short = None
        ends_blank = False
        for number, cells in self.source.rows():
            # With one column, a line with nothing on it is how a blank cell is written.
            if number < self.start or (delimited and cells in ([], [""]) and width > 1):
                continue
            if number == self.start and width > 1 and _RULE.fullmatch("".join(cells)):
                continue
            if len(cells) == width:
                ends_blank = ends_blank or not cells[named - 1]
            elif "".join(cells[width:]).strip() or (cells and spaced):
                raise self._ragged(number, cells)
            else:
                if delimited and len(cells) < named and "".join(cells).strip():
                    short += 1
                    first_short = first_short or (number, cells)
                cells = (cells + [""] * width)[:width]
            if cells == top and width > 1:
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


def _starts_earlier_header(cells: list[str], earlier: Earlier | None) -> bool:
    """Whether it is the first row of the fit's header, if that had several."""
    if earlier is None or not earlier.header_rows:
        return False
    return cells == list(earlier.header_rows[0])


def _made_up_names(width: int, earlier: Earlier | None) -> list[str]:
    """New rows with no header have the fit's columns, with or without the target."""
    if earlier and len(earlier.names) == width:
        return list(earlier.names)
    if earlier and len(earlier.names) == width + 1 and earlier.target in earlier.names:
        return [name for name in earlier.names if name != earlier.target]
    return [f"column_{j + 1}" for j in range(width)]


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
