"""What one column holds, gathered over the whole file before any of it is converted."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import show
from bayesnb.app.reading.cells import characters_in
from bayesnb.app.reading.numbers import PATTERNS, are_codes, are_plain, match_marks, units_of
from bayesnb.app.reading.options import flag

TRUTH_WORDS = {"true", "false"}
SAMPLE_SIZE = 100  # of the distinct numbers that are kept from a column of measurements


class Cell(NamedTuple):
    row: int
    text: str


class Survey:
    """Counts and examples of a column's numbers and words. A word is any cell that is no number.

    `levels` says that any numbers will be levels, and so count towards the limit on those.
    """

    def __init__(self, name: str, levels: bool = False) -> None:
        self.name = name
        self.levels = levels
        self.present = 0  # how many cells are not blank
        self.numbers = dict.fromkeys(PATTERNS, 0)  # how many are numbers, by decimal mark
        self.first_non_number: dict[str, Cell] = {}  # by decimal mark
        self.separated: str | None = None  # a number with a point or a comma in it
        self.sample: set[str] = set()  # the numbers as they were written: all, if they are levels
        self.code: str | None = None  # digits that a number would not keep, such as 007
        self.n_codes = 0  # how many cells are like that
        self.widths: set[int] = set()  # of the numbers, in characters
        self.units: set[str] = set()
        self.words: Counter[str] = Counter()
        self.strays: Counter[str] = Counter()  # words among codes, which count as unseen

    def add(self, cells: pa.Array, rows: Array) -> None:
        """Take in more of the column. The rules look at each distinct value once."""
        present = len(cells) - cells.null_count
        self.present += present
        if not present:
            return
        if self._holds_decimals() and are_plain(cells):
            self.numbers["."] += present
            return
        values, counts = pc.value_counts(cells.drop_null()).flatten()
        counts = counts.to_numpy()
        matches = match_marks(values)
        for mark, is_number in matches.items():
            self.numbers[mark] += int(counts[is_number].sum())
            if mark not in self.first_non_number and not is_number.all():
                first = values[int(is_number.argmin())]
                row = rows[pc.index(cells, first).as_py()]
                self.first_non_number[mark] = Cell(int(row), first.as_py())
        numeric = matches["."] | matches[","]
        if numeric.any():
            self._add_numbers(values.filter(numeric), counts[numeric])
        if not numeric.all():
            self._add_words(values.filter(~numeric), counts[~numeric])

    def _holds_decimals(self) -> bool:
        """Whether it is so clearly measurements with a point that more of them add nothing."""
        if self.levels or len(self.sample) < SAMPLE_SIZE:
            return False
        return self.marks == ["."] and self.units == {""}

    def _add_numbers(self, numbers: pa.Array, counts: Array) -> None:
        self.separated = self.separated or _first_separated(numbers)
        is_code = are_codes(numbers)
        if is_code.any():
            self.code = self.code or numbers[int(is_code.argmax())].as_py()
            self.n_codes += int(counts[is_code].sum())
        self.widths.update(pc.unique(pc.utf8_length(numbers)).to_pylist())
        self.units.update(units_of(numbers))
        if self.levels or (self.coded and not self.separated):
            self.sample.update(numbers.to_pylist())
        elif len(self.sample) < SAMPLE_SIZE:
            self.sample.update(numbers[:SAMPLE_SIZE].to_pylist())

    def _add_words(self, words: pa.Array, counts: Array) -> None:
        self.words.update(dict(zip(words.to_pylist(), counts.tolist(), strict=True)))

    def check_size(self) -> None:
        if len(self.words) + len(self.sample) > limits.LEVELS:
            raise ValueError(
                f"Column {show(self.name)} has over {limits.LEVELS:,} different values, which is "
                f"past the limit. Use {flag('--drop', self.name)}, or "
                f"{flag('--family', self.name + '=text')}."
            )

    @property
    def marks(self) -> list[str]:
        """The decimal marks under which every cell is a number."""
        return [mark for mark in PATTERNS if mark not in self.first_non_number]

    @property
    def unit(self) -> str:
        """The sign that is written with its numbers, such as %, or "" for none."""
        return "".join(self.units)

    @property
    def mostly_numbers(self) -> bool:
        few_words = len(self.sample) > 7 and len(self.words) <= 3  # such as a dash for each blank
        return few_words or 2 * max(self.numbers.values()) > self.present

    @property
    def misfit(self) -> Cell:
        """The first cell that is no number, under the decimal mark that suits most cells."""
        mark = max(self.first_non_number, key=lambda mark: self.numbers[mark])
        return self.first_non_number[mark]

    @property
    def first_word(self) -> Cell | None:
        """The first text in a column that is mostly numbers, or None for any other column."""
        if self.marks or not self.mostly_numbers:
            return None
        return self.misfit

    @property
    def whole(self) -> bool:
        """Whether the numbers in the `sample` are bare digits, or those and .0."""
        return all(re.fullmatch(r"-?\d+(\.0+)?", number) for number in self.sample)

    @property
    def graded(self) -> bool:
        """Whether it repeats a few values, of which some are words, as in 0, 1, 2 and 3+."""
        n_numbers = len(self.sample)
        n_words = len(self.words)
        most_numbers = 20 if n_words > 3 else 11
        longest_word = max(map(len, self.words), default=0)
        short = 0 < longest_word <= 20  # a remark is no grade
        repeated = 3 * (n_numbers + n_words) <= 2 * self.present
        return n_numbers <= most_numbers and short and repeated

    @property
    def coded(self) -> bool:
        """Whether its numbers are codes. One 08 among ages is a slip, but one 02134 is not."""
        like_postcodes = len(self.widths) == 1 and min(self.widths) >= 5
        return self.n_codes > 0 and (like_postcodes or 5 * self.n_codes > self.present)

    @property
    def truths(self) -> bool:
        """Whether every cell is true or false, in any letter case."""
        only_words = self.words.total() == self.present
        return only_words and {word.lower() for word in self.words} <= TRUTH_WORDS

    def set_aside(self) -> None:
        """Move text other than true and false to `strays`, as if those cells were blank."""
        for word, count in self.words.items():
            if word.lower() not in TRUTH_WORDS:
                self.strays[word] = count
        self.words -= self.strays
        self.present -= self.strays.total()
        for mark, n_numbers in self.numbers.items():
            if n_numbers >= self.present:
                self.first_non_number.pop(mark, None)

    def spellings(self, known: Iterable[str] = ()) -> dict[str, str]:
        """Each value that differs only by case from a `known` one, or else from a commoner one."""
        known = set(known)
        commonest_first = sorted(self.words, key=lambda word: (-self.words[word], word))
        alike = defaultdict(list)
        for word in [*sorted(known), *commonest_first]:
            alike[unicodedata.normalize("NFKC", word).casefold()].append(word)
        spellings = {}
        for usual, *others in alike.values():
            if known and usual not in known:
                continue
            for word in others:
                if word not in known:
                    spellings[word] = usual
        return spellings


def _first_separated(numbers: pa.Array) -> str | None:
    """The first with a point or a comma in it."""
    text = characters_in(numbers)
    if "." not in text and "," not in text:
        return None
    has_point = np.asarray(pc.match_substring(numbers, "."))
    has_comma = np.asarray(pc.match_substring(numbers, ","))
    return numbers[int(np.argmax(has_point | has_comma))].as_py()
