"""What one column holds, gathered over the whole file before any of it is converted."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import show
from bayesnb.app.reading.numbers import PATTERNS, UNITS

TRUTH_WORDS = {"true", "false"}
_CODE = r"^(0\d+|\d{16,})$"


class Survey:
    """`levels` says that any numbers will be levels, and so count towards the limit on those."""

    def __init__(self, name: str, levels: bool = False) -> None:
        self.name, self.levels, self.present = name, levels, 0
        self.numbers = dict.fromkeys(PATTERNS, 0)  # cells that are numbers, by decimal mark
        self.stray: dict[str, tuple[int, str]] = {}  # the first that is not, and its row
        self.separated: str | None = None  # a number with a point or a comma in it
        self.sample: set[str] = set()  # the numbers as they were written: all, if they are levels
        self.code: str | None = None  # digits that a number would not keep, such as 007
        self.codes = 0  # how many cells are like that
        self.widths: set[int] = set()  # of the numbers, in characters
        self.units: set[str] = set()
        self.words: Counter[str] = Counter()  # the values that are not numbers
        self.strays: Counter[str] = Counter()  # words among codes, which count as unseen
        self.head: list[pa.Array] | None = []  # its first values, until its role has been judged

    def add(self, cells: pa.Array, rows: Array) -> None:
        present = len(cells) - cells.null_count
        self.present += present
        if not present or self._add_plain_numbers(cells, present):
            return
        values, counts = pc.value_counts(cells.drop_null()).flatten()
        valid = {mark: pc.match_substring_regex(values, PATTERNS[mark]) for mark in PATTERNS}
        for mark, matches in valid.items():
            self.numbers[mark] += pc.sum(counts.filter(matches), min_count=0).as_py()
            if mark not in self.stray and not pc.all(matches).as_py():
                value = values.filter(pc.invert(matches))[0]
                self.stray[mark] = int(rows[pc.index(cells, value).as_py()]), value.as_py()
        numeric = pc.or_(*valid.values())
        numbers, others = values.filter(numeric), pc.invert(numeric)
        self.separated = self.separated or _first(numbers, "[.,]")
        self.code = self.code or _first(numbers, _CODE)
        coded = counts.filter(pc.match_substring_regex(values, _CODE))
        self.codes += pc.sum(coded, min_count=0).as_py()
        self.widths.update(pc.unique(pc.utf8_length(numbers)).to_pylist())
        if self.levels or (self.coded and not self.separated):
            self.sample.update(numbers.to_pylist())
        elif len(self.sample) < 100:
            self.sample.update(numbers[:100].to_pylist())
        units = pc.replace_substring_regex(numbers, "[^" + UNITS[1:], "")
        self.units.update(pc.unique(units).to_pylist())
        words = (each.filter(others).to_pylist() for each in (values, counts))
        self.words.update(dict(zip(*words, strict=True)))

    def check_size(self) -> None:
        if len(self.words) + len(self.sample) > limits.LEVELS:
            raise ValueError(
                f"Column {show(self.name)} has over {limits.LEVELS:,} different values, which is "
                f"past the limit. Use {flag('--drop', self.name)}, or "
                f"{flag('--family', self.name + '=text')}."
            )

    def _add_plain_numbers(self, cells: pa.Array, present: int) -> bool:
        """Once a column is known to have decimal points, a cast is all the checking it needs."""
        pointed = len(self.sample) >= 100 and self.stray.keys() == {","} and self.units == {""}
        if self.levels or not pointed:
            return False
        try:
            finite = pc.all(pc.is_finite(cells.cast("float64"))).as_py()
        except ValueError:
            return False
        self.numbers["."] += present * finite
        return finite

    @property
    def marks(self) -> list[str]:
        """The decimal marks under which every cell is a number."""
        return [mark for mark in PATTERNS if mark not in self.stray]

    @property
    def mostly_numbers(self) -> bool:
        few_words = len(self.sample) > 7 and len(self.words) <= 3  # such as a dash for each blank
        return few_words or 2 * max(self.numbers.values()) > self.present

    @property
    def first_word(self) -> tuple[int, str] | None:
        """The first text among its numbers, with the row."""
        if self.marks or not self.mostly_numbers:
            return None
        return self.stray[max(self.stray, key=self.numbers.__getitem__)]

    @property
    def whole(self) -> bool:
        """Whether the numbers in the `sample` are bare digits, or those and .0."""
        return all(re.fullmatch(r"-?\d+(\.0+)?", number) for number in self.sample)

    @property
    def graded(self) -> bool:
        """Whether it repeats a few values, of which some are words, as in 0, 1, 2 and 3+."""
        numbers, words = len(self.sample), len(self.words)
        few = numbers <= (20 if words > 3 else 11)
        short = 0 < max(map(len, self.words), default=0) <= 20  # a remark is no grade
        return few and short and 3 * (numbers + words) <= 2 * self.present

    @property
    def coded(self) -> bool:
        """One 08 among ages is a slip, but one 02134 among postcodes is not."""
        postal = len(self.widths) == 1 and min(self.widths) >= 5
        return self.codes > 0 and (postal or 5 * self.codes > self.present)

    @property
    def truths(self) -> bool:
        only_words = self.words.total() == self.present
        return only_words and {word.lower() for word in self.words} <= TRUTH_WORDS

    def set_aside(self) -> None:
        """Move text other than true and false to `strays`, as if those cells were blank."""
        self.strays = Counter({w: n for w, n in self.words.items() if w.lower() not in TRUTH_WORDS})
        self.words -= self.strays
        self.present -= self.strays.total()
        self.stray = {m: first for m, first in self.stray.items() if self.numbers[m] < self.present}

    def spellings(self, known: Iterable[str] = ()) -> dict[str, str]:
        """Each value that differs only by case from a `known` one, or else from a commoner one."""
        groups, known = defaultdict(list), set(known)
        for word in [*sorted(known), *sorted(self.words, key=lambda w: (-self.words[w], w))]:
            groups[unicodedata.normalize("NFKC", word).casefold()].append(word)
        return {
            word: first
            for first, *rest in groups.values()
            for word in rest
            if word not in known and (first in known or not known)
        }


def tally(cells: pa.Array) -> dict[str, int]:
    return dict(zip(*(each.to_pylist() for each in pc.value_counts(cells).flatten()), strict=True))


def _first(values: pa.Array, pattern: str) -> str | None:
    found = values.filter(pc.match_substring_regex(values, pattern))
    return found[0].as_py() if len(found) else None


def flag(option: str, value: str) -> str:
    """An option as it would be typed."""
    if not re.fullmatch(r"[\w.=+/:%@-]+", value):
        value = "'" + value.replace("'", "'\\''") + "'"
    return f"{option}={value}" if value.lstrip("'").startswith("-") else f"{option} {value}"
