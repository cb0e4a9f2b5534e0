"""Columns whose family the user left to us.

Labels are Categorical, unless they are sentences. Numbers are Gaussian, unless they look like
codes. The choice is made from the running statistics, so batching does not change it.
"""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from bayesnb._data import Table, Target, cells
from bayesnb._data.words import are_sentences
from bayesnb._util import limits
from bayesnb._util.arrays import Array
from bayesnb._util.errors import show
from bayesnb._util.tags import saved
from bayesnb.families.block import Block, Context
from bayesnb.families.categorical import Categorical
from bayesnb.families.checks.plausible import Extent
from bayesnb.families.family import Family, Sufficient
from bayesnb.families.gaussian import Gaussian
from bayesnb.families.shared.level_counts import LevelCounts, count_levels
from bayesnb.families.shared.moments import Moments
from bayesnb.families.text import Text, count_words

MOST_CODES = 7
ROWS_PER_CODE = 4
MOST_SENTENCES = 100  # from this many they become word counts for good, so as not to keep every row


@saved("Candidates", "counts moments labelled measured worded")
@dataclass(frozen=True, eq=False)
class Candidates(Sufficient):
    """Both families' statistics. A column of numbers keeps its counts while they could be codes."""

    counts: LevelCounts
    moments: Moments
    labelled: Array  # (d,): has held labels
    measured: Array  # (d,): has held numbers that cannot be codes
    worded: Array  # (d,): its counts are of words

    def merge(self, other: Self, columns: pd.Index) -> Self:
        labelled, measured = self.labelled | other.labelled, self.measured | other.measured
        numeric = self.moments.n.any(axis=0) | other.moments.n.any(axis=0)
        worded = self.worded | other.worded
        for j in np.flatnonzero((labelled & measured) | (worded & numeric))[:1]:
            labels, numbers = (self, other) if self.labelled[j] else (other, self)
            values = [labels.counts.levels[j][0], float(numbers.moments.maximum[:, j].max())]
            raise cells.mixed_types(
                f"Column {show(columns[j])}", *(values if labels is self else values[::-1])
            )
        counts = self.as_words(worded).counts.merge(other.as_words(worded).counts, columns)
        measured |= ~labelled & (counts.sizes > MOST_CODES)
        moments = self.moments.merge(other.moments, columns)
        return type(self)(counts.clear(measured), moments, labelled, measured, worded)

    def place_classes(self, places: Array, n_classes: int) -> Self:
        counts = self.counts.place_classes(places, n_classes)
        moments = self.moments.place_classes(places, n_classes)
        return replace(self, counts=counts, moments=moments)

    def matches(self, other: Self) -> bool:
        counts = other.as_words(self.worded).counts
        return self.counts.matches(counts) and self.moments.matches(other.moments)

    def sentences(self, least: int) -> Array:
        """(d,): which columns hold sentences, and at least so many different ones."""
        found = np.zeros_like(self.worded)
        for j in np.flatnonzero(
            self.labelled & ~self.worded & (self.counts.sizes >= least)
        ).tolist():
            levels, counts = self.counts.column(j)
            rows = counts.sum(axis=0)
            enough = isinstance(levels[0], str) and np.count_nonzero(rows) >= least
            found[j] = enough and are_sentences(levels, rows)
        return found

    def as_words(self, which: Array) -> Self:
        """With the levels of these columns split into words."""
        if not (new := which & ~self.worded).any():
            return self
        pairs = zip(self.counts.columns(), new, strict=True)
        columns = [count_words(column) if split else column for column, split in pairs]
        counts = LevelCounts.join(columns, len(self.moments.n))
        return replace(self, counts=counts, worded=self.worded | which)

    def categorical(self) -> Array:
        sizes = self.counts.sizes
        enough = self.moments.n.sum(axis=0) >= ROWS_PER_CODE * sizes * (1 - 1e-12)
        return self.labelled | ((sizes > 0) & enough)


@saved("Chosen")
@dataclass(frozen=True, eq=False, repr=False)
class Chosen(Family[Candidates]):
    sentences: bool = field(default=True, compare=False, repr=False)  # False in a format 1 file
    measures: ClassVar[bool] = True

    def collect(self, table: Table, positions: Array, target: Target) -> Candidates:
        n_classes, numeric = len(target.classes), table.kinds[positions] == cells.NUMBER
        moments, measured = Moments.blank(n_classes, len(positions)), np.zeros_like(numeric)
        if numeric.any():
            found = Gaussian().collect(table, positions[numeric], target)
            for name, values in found.arrays().items():
                getattr(moments, name)[:, numeric] = values
            # A fractional extreme settles most measurements without counting their values.
            extremes = np.vstack([moments.minimum, moments.maximum])
            measured = (extremes != extremes.round()).any(axis=0)
        nothing = ((), np.zeros((n_classes, 0)))
        columns = [nothing] * len(positions)
        counted = count_levels(table, positions[~measured], target, MOST_CODES)
        for j, column in zip(np.flatnonzero(~measured), counted, strict=True):
            if column is None or (numeric[j] and any(level % 1 for level in column[0])):
                measured[j] = True
            else:
                columns[j] = column
        counts = LevelCounts.join(columns, n_classes)
        return Candidates(
            counts, moments, ~numeric & (counts.sizes > 0), measured, np.zeros_like(numeric)
        )

    def least_size(self, table: Table, positions: Array) -> int:
        return Categorical().least_size(table, positions[table.kinds[positions] != cells.NUMBER])

    def extent(self, statistics: Candidates) -> Extent:
        return statistics.moments.extent()._replace(measured=~statistics.categorical())

    def settle(self, statistics: Candidates, columns: pd.Index) -> Candidates:
        statistics = statistics.as_words(self.sentences & statistics.sentences(MOST_SENTENCES))
        limits.check_levels(statistics.counts.sizes * ~statistics.worded, columns)
        return statistics

    def blocks(self, statistics: Candidates, context: Context) -> list[Block]:
        statistics = statistics.as_words(self.sentences & statistics.sentences(1))
        blocks: list[Block] = []
        codes = statistics.categorical() & ~statistics.worded
        numbers = ~(codes | statistics.worded)
        for j in np.flatnonzero(statistics.worded):
            own = np.arange(len(codes)) == j
            blocks += Text().blocks(statistics.counts.select(own), context.select(own))
        if codes.any():
            counts, ordered = statistics.counts.select(codes), ~statistics.labelled[codes]
            blocks += Categorical().blocks(counts, context.select(codes), ordered)
        if numbers.any():
            blocks += Gaussian().blocks(statistics.moments.select(numbers), context.select(numbers))
        return blocks
