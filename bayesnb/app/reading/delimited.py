"""A text file whose cells are separated by commas, semicolons, tabs, bars or runs of spaces."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Generator
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np

from bayesnb._util import limits
from bayesnb._util.errors import listing
from bayesnb.app.reading.numbers import is_number
from bayesnb.app.reading.options import Earlier, Options
from bayesnb.app.reading.raw import Raw
from bayesnb.app.reading.sources import Row
from bayesnb.app.reading.text import inner_suffix, not_text, read_lines

DELIMITERS = ",;\t|"
SPACES = " "  # any run of spaces and tabs
NO_DELIMITER = "\x1f"


class Delimited(Raw):
    """`expected` are the names that the header should have."""

    def __init__(
        self, path: Path, options: Options, expected: Collection[str], earlier: Earlier | None
    ) -> None:
        super().__init__()
        csv.field_size_limit(limits.CELL_CHARACTERS)
        self.path = path
        self.encoding = options.encoding
        self.plain = options.quotes is False
        self.delimiter: str = options.delimiter or self._recognise(expected, earlier)

    def _recognise(self, expected: Collection[str], earlier: Earlier | None) -> str:
        lines = self._first_lines()
        # A model of one column may be given only that, whatever commas and spaces it holds.
        lone = earlier is not None and len(expected) == 1
        if lone and lines and lines[0].strip().strip('"') in expected:
            return NO_DELIMITER
        common = _on_most_lines(lines)
        if inner_suffix(self.path) == ".tsv" and ("\t" in common or not common or lone):
            return "\t"
        scores = {mark: _score(_split(lines, mark), mark) for mark in common}
        best = [mark for mark in common if scores[mark] == max(scores.values())]
        if len(best) > 1:
            raise ValueError(f"{self.path} could be split at {listing(best)}. Use --delimiter.")
        delimiter = best[0] if best else ","
        if lone and earlier is not None and earlier.delimiter != SPACES:
            return delimiter
        return SPACES if _spaces_fit_better(lines, delimiter) else delimiter

    def _first_lines(self) -> list[str]:
        with closing(read_lines(self.path, self.encoding)) as every_line:
            lines = [line[:100_000] for line in islice(every_line, 60) if line.strip()]
        if any("\0" in line for line in lines):
            raise not_text(self.path)
        fitting = int(np.searchsorted(np.cumsum([len(line) for line in lines]), 50_000))
        return lines[: max(fitting, 4)]

    def quotes(self, value: str) -> bool:
        return any(f'"{value}"' in line for line in read_lines(self.path, self.encoding))

    def rows(self) -> Generator[Row]:
        # Strict, or an unclosed quote would swallow rows. Spaces after a closed one are no fault.
        mark = re.escape(self.delimiter)
        quoted = re.compile(f'(?<![^{mark}])( *"(?:[^"]++|"")*+"?)(?: +(?={mark}|$))?')

        def unpadded(text: str) -> str:
            if self.delimiter == SPACES:
                return _trimmed(text)
            if '" ' not in text:
                return text
            opening = '"' if reader.line_num > line else ""  # the line goes on with a quoted cell
            return quoted.sub(r"\1", opening + text)[len(opening) :]

        lines = read_lines(self.path, self.encoding)
        reader = csv.reader(
            map(unpadded, lines),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_NONE if self.plain else csv.QUOTE_MINIMAL,
            skipinitialspace=True,
            strict=True,
        )
        number = 0
        line = 0
        try:
            for cells in reader:
                several_lines = reader.line_num > line + 1
                line = reader.line_num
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


def _trimmed(line: str) -> str:
    """With tabs as spaces, and none at the end, where they would make an empty cell."""
    return line.replace("\t", " ").rstrip(" \n") + "\n"


def _split(lines: list[str], delimiter: str) -> list[list[str]]:
    if delimiter == SPACES:
        lines = [_trimmed(line) for line in lines]
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _on_most_lines(lines: list[str]) -> list[str]:
    """The marks that could be the delimiter. A lone column of text has commas on fewer lines."""
    rows = re.sub('"[^"]*"', "", "".join(lines)).splitlines()
    return [mark for mark in DELIMITERS if 2 * sum(mark in row for row in rows) > len(rows)]


def _evenness(rows: list[list[str]]) -> float:
    """The share of rows that have the commonest number of cells, of those with more than one."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(widths.values()) / len(rows) if widths else 0.0


def _score(rows: list[list[str]], delimiter: str) -> float:
    """The true delimiter gives rows of one length, and leaves few other delimiters in the cells."""
    others = set(DELIMITERS) - {delimiter}
    cells = [cell.strip() for row in rows for cell in row]
    # A comma with a space after it is as likely to be punctuation, so it counts for half.
    clean = sum(others.isdisjoint(cell) or is_number(cell) for cell in cells)
    prose = sum(others.isdisjoint(cell.replace(", ", "")) or is_number(cell) for cell in cells)
    return _evenness(rows) + (clean + prose) / 2 / len(cells)


def _spaces_fit_better(lines: list[str], delimiter: str) -> bool:
    """Whether runs of spaces give a table, where the best delimiter does not."""
    rows = _split(lines, SPACES)
    if len(rows) > 4 and _evenness(rows[1:]) == 1:  # the first may be a title
        rows = rows[1:]
    if _evenness(rows) < 0.9:
        return False
    last = rows[-1]
    if any(cell.endswith(tuple(DELIMITERS)) for cell in last):  # as in "39, Private, 77516"
        return False
    if len(last) == 2 and not any(map(is_number, last)):  # one column, of names in two parts
        return False
    delimited = _split(lines, delimiter)
    if delimiter == "\t" and re.search(r"\d {2,}\d", lines[-1]):  # lined up with both
        return True
    if delimiter not in _on_most_lines(lines):
        return True
    # A tab may be doubled to line up a column, and a comma may be a decimal mark.
    inside_numbers = all(is_number(cell) for cell in last if delimiter in cell)
    return inside_numbers and _evenness(delimited) < _evenness(_split(lines, SPACES))
